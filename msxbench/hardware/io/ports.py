"""The I/O bus. An MSX decodes only the low byte of a port's address; an open port reads FFh."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from msxbench.hardware.cpu.core import Core
from msxbench.hardware.device import Device
from msxbench.hardware.events import Event, Subscription
from msxbench.hardware.video.chip import Vdp
from msxbench.msx.ports import VDP_CONTROL, VDP_DATA

Reader = Callable[[], int]
Writer = Callable[[int], None]
Handler = TypeVar("Handler", Reader, Writer)


def _open_bus() -> int:
    return 0xFF


def _ignore(value: int) -> None:
    pass


class Handlers(Generic[Handler]):
    """One direction of the bus: a handler for each port, inside the wrappers of its observers."""

    def __init__(self, own: list[Handler]) -> None:
        self._own: list[Handler] = own
        self._wrappers: dict[int, list[tuple[Callable[[Handler], Handler], bool]]] = {}
        self.wired: list[Handler] = list(own)  # what the CPU reaches
        self.is_wrapped = bytearray(256)
        self.watched: set[int] = set()  # the ports of which no shortcut may leave out an access

    def wrap(self, port: int, wrap: Callable[[Handler], Handler], quiet: bool) -> Subscription:
        """Put `wrap(handler)` in the place of a port's handler; see `Watches.wrap_reader`."""
        wrappers = self._wrappers.setdefault(port, [])

        def unwrap() -> None:
            wrappers.remove((wrap, quiet))
            self._rewire(port)

        wrappers.append((wrap, quiet))
        self._rewire(port)
        return Subscription(unwrap)

    def _rewire(self, port: int) -> None:
        self.wired[port] = self._own[port]
        self.is_wrapped[port] = bool(self._wrappers[port])
        self.watched.discard(port)
        for wrap, quiet in self._wrappers[port]:
            self.wired[port] = wrap(self.wired[port])
            if not quiet:
                self.watched.add(port)


class PortListener:
    """Is told of each access to any port, just before it."""

    def before_read(self, port: int) -> None:
        raise NotImplementedError

    def before_write(self, port: int, value: int) -> None:
        raise NotImplementedError


class Ports:
    def __init__(self, core: Core, devices: Iterable[Device], vdp: Vdp) -> None:
        self._vdp = vdp
        self.listener: PortListener | None = None
        self.owners: dict[int, Device] = {}
        own_readers: list[Reader] = [_open_bus] * 256
        own_writers: list[Writer] = [_ignore] * 256
        for device in devices:
            for port, reader in device.inputs().items():
                own_readers[port], self.owners[port] = reader, device
            for port, writer in device.outputs().items():
                own_writers[port], self.owners[port] = writer, device
        self.inputs, self.outputs = Handlers(own_readers), Handlers(own_writers)
        self.readers: list[Reader] = self.inputs.wired
        self.writers: list[Writer] = self.outputs.wired
        # Before the CPU uses any chip's port. Unlike a watch, this leaves the shortcuts on.
        self.on_use: Event[[]] = Event(self._rewire_use)
        self._use_wrappers: list[Subscription] = []
        self._callbacks = _ReadCall(self), _WriteCall(self)
        core.connect_ports(*self._callbacks)

    def read(self, port: int) -> int:
        if self.listener is not None:
            self.listener.before_read(port)
        if port == VDP_CONTROL and not self.inputs.is_wrapped[port]:
            return self._vdp.read_status()
        return self.readers[port]()

    def write(self, port: int, value: int) -> None:
        if self.listener is not None:
            self.listener.before_write(port, value)
        # Most accesses are the VDP's, and when compiled, a call by name is a third quicker.
        if port == VDP_DATA and not self.outputs.is_wrapped[port]:
            self._vdp.write_data(value)
        elif port == VDP_CONTROL and not self.outputs.is_wrapped[port]:
            self._vdp.write_control(value)
        else:
            self.writers[port](value)

    def _rewire_use(self) -> None:
        while self._use_wrappers:
            self._use_wrappers.pop().remove()
        if self.on_use.callbacks:
            for port in self.owners:
                self._use_wrappers.append(self.inputs.wrap(port, self._telling, quiet=True))
                self._use_wrappers.append(self.outputs.wrap(port, self._telling, quiet=True))

    def _telling(self, handler: Callable[..., Any]) -> Callable[..., Any]:
        callbacks = self.on_use.callbacks

        def handle(*value: int) -> Any:
            for callback in callbacks:
                callback()
            return handler(*value)

        return handle


class _ReadCall:
    """The core calls an object sooner than a compiled function."""

    def __init__(self, ports: Ports) -> None:
        self._ports = ports

    def __call__(self, address: int) -> int:
        return self._ports.read(address & 255)


class _WriteCall:
    def __init__(self, ports: Ports) -> None:
        self._ports = ports

    def __call__(self, address: int, value: int) -> None:
        self._ports.write(address & 255, value)
