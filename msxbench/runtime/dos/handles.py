"""The calls of MSX-DOS 2 that take a file handle in B, or give one."""

from msxbench.disks import names
from msxbench.disks.fat import READ_ONLY, Entry
from msxbench.msx.work_area import LINLEN
from msxbench.runtime.dos.console import Console
from msxbench.runtime.dos.context import CONSOLE, DEVICES, NOWHERE, CallFailed, Calls, Dos, Error
from msxbench.runtime.dos.paths import Paths

MOST_HANDLES = 64
PLACE, POSITION, MODE, SHARED = range(4)  # the fields of a handle
NO_WRITE, NO_READ = 1, 2


class Handles:
    def __init__(self, dos: Dos, paths: Paths, console: Console) -> None:
        self._dos, self._cpu, self._memory = dos, dos.cpu, dos.memory
        self._paths, self._console = paths, console
        self.calls: Calls = {
            0x43: self._open,
            0x44: self._create,
            0x45: self._close,
            0x46: self._handle,  # ensure: all was written at once
            0x47: lambda: self._add(list(self._handle())),
            0x48: self._read,
            0x49: self._write,
            0x4A: self._seek,
            0x4B: self._control,
            0x4C: self._test,
            0x52: self._delete,
            0x53: lambda: paths.rename(self._entry(), dos.variables.directory),
            0x55: lambda: paths.attributes(self._entry()),
            0x56: lambda: paths.date(self._entry()),
        }

    def _handle(self) -> list[int]:
        number = self._cpu["b"]
        if number >= MOST_HANDLES:
            raise CallFailed(Error.INVALID_FILE_HANDLE)
        if str(number) not in self._dos.variables.handles:
            raise CallFailed(Error.FILE_HANDLE_NOT_OPEN)
        return self._dos.variables.handles[str(number)]

    def _is_device(self) -> bool:
        return self._handle()[PLACE] in (CONSOLE, NOWHERE)

    def _entry(self) -> Entry:
        if self._is_device():
            raise CallFailed(Error.INVALID_DEVICE_OPERATION)
        return self._dos.volume.entry_at(self._handle()[PLACE])

    def _add(self, handle: list[int]) -> None:
        handles = self._dos.variables.handles
        number = next((n for n in range(MOST_HANDLES) if str(n) not in handles), None)
        if number is None:
            raise CallFailed(Error.NO_SPARE_FILE_HANDLES)
        handles[str(number)], self._cpu["b"] = handle, number

    def _add_new(self, place: int, mode: int) -> None:
        taken = {handle[SHARED] for handle in self._dos.variables.handles.values()}
        self._add([place, 0, mode, min(set(range(MOST_HANDLES + 1)) - taken)])

    def _opens_device(self) -> bool:
        device = DEVICES.get(self._paths.locate(self._cpu["de"])[1][:8].rstrip())
        if device is not None:
            self._add_new(device, self._cpu["a"])
        return device is not None

    def _open(self) -> None:
        if not self._opens_device():
            entry = self._paths.entry()
            if not entry.is_file:
                raise CallFailed(Error.DIRECTORY_EXISTS)
            is_read_only = entry.attributes & READ_ONLY
            self._add_new(entry.place, self._cpu["a"] | (NO_WRITE if is_read_only else 0))
            self._dos.variables.whole_path = names.unpacked(entry.name)

    def _create(self) -> None:
        if not self._opens_device():
            entry = self._paths.create(*self._paths.locate(self._cpu["de"]), self._cpu["b"])
            if entry.is_file:
                self._add_new(entry.place, self._cpu["a"])
            else:
                self._cpu["b"] = 0xFF

    def _close(self) -> None:
        self._handle()
        del self._dos.variables.handles[str(self._cpu["b"])]

    def _delete(self) -> None:
        entry = self._entry()
        self._close()
        self._paths.delete(entry)

    def _move_to(self, position: int) -> None:
        shared = self._handle()[SHARED]
        for handle in self._dos.variables.handles.values():
            if handle[SHARED] == shared:
                handle[POSITION] = position & 0xFFFFFFFF

    def _read(self) -> None:
        cpu, (place, position, mode, _) = self._cpu, self._handle()
        address, wanted, size = cpu["de"], cpu["hl"], 0
        if mode & NO_READ:
            raise CallFailed(Error.FILE_ACCESS_VIOLATION)
        if place == CONSOLE:
            data = self._console.read(wanted)
            self._memory.write(address, data)
            size = len(data)
        elif place != NOWHERE:
            size = self._dos.load_part(self._entry(), position, address, wanted)
            self._move_to(position + size)
        cpu["hl"] = size
        if wanted and not size:
            raise CallFailed(Error.END_OF_FILE)

    def _write(self) -> None:
        place, position, mode, _ = self._handle()
        if mode & NO_WRITE:
            raise CallFailed(Error.FILE_ACCESS_VIOLATION)
        data = self._memory.read(self._cpu["de"], self._cpu["hl"])
        if place == CONSOLE:
            self._dos.print(data)
        elif place != NOWHERE and data:
            self._dos.volume.write(self._entry(), position, data)
            self._move_to(position + len(data))

    def _seek(self) -> None:
        cpu, handle = self._cpu, self._handle()
        origins = 0, handle[POSITION], 0 if self._is_device() else self._entry().size
        if cpu["a"] >= len(origins):
            raise CallFailed(Error.INVALID_SUB_FUNCTION_NUMBER)
        self._move_to(origins[cpu["a"]] + (cpu["de"] << 16 | cpu["hl"]))
        cpu["de"], cpu["hl"] = divmod(handle[POSITION], 0x10000)

    def _control(self) -> None:
        cpu, (place, position, _, _) = self._cpu, self._handle()
        is_at_end = not self._is_device() and position >= self._entry().size
        match cpu["a"]:
            case 0 | 1 if self._is_device():
                cpu["de"] = 0xA3 if place == CONSOLE else 0xA0
            case 0:
                cpu["de"] = 0x40 if is_at_end else 0
            case 2:
                is_ready = self._dos.has_key() if place == CONSOLE else not is_at_end
                cpu["e"] = 0xFF if is_ready else 0
            case 3:
                cpu["e"] = 0xFF
            case 4:  # the screen's rows and columns, from CRTCNT and LINLEN
                cpu["de"] = self._memory.number(LINLEN) if place == CONSOLE else 0
            case _:
                raise CallFailed(Error.INVALID_SUB_FUNCTION_NUMBER)

    def _test(self) -> None:
        self._cpu["b"] = 0xFF if self._paths.entry().place == self._handle()[PLACE] else 0
