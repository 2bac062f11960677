"""The chips wired together, as a model's record says."""

from collections.abc import Callable
from typing import NamedTuple

from msxbench.hardware.cpu.core import Core
from msxbench.hardware.cpu.processor import Cpu
from msxbench.hardware.device import Clock, Device, State, checked, checked_list
from msxbench.hardware.io.ports import Ports
from msxbench.hardware.io.ppi import Ppi
from msxbench.hardware.io.reset_status import ResetStatus
from msxbench.hardware.io.rtc import Rtc
from msxbench.hardware.memory.banks import BLANK, Chip
from msxbench.hardware.memory.mappers import make_cartridge
from msxbench.hardware.memory.ram import MappedRam, Ram
from msxbench.hardware.memory.slots import ALL_WINDOWS, SlotDevice, Slots
from msxbench.hardware.shortcuts.traps import Traps
from msxbench.hardware.sound.psg import Psg
from msxbench.hardware.video import make_vdp
from msxbench.hardware.watches import Watches
from msxbench.msx.keys import KEYBOARD_ROWS, PLACES, pressed_lines
from msxbench.msx.memory import BANK_SIZE, Slot
from msxbench.msx.models import Model

# The chips that a model may list, by the name under which a state keeps them.
DEVICES: dict[str, Callable[[Clock], Device]] = {"clock": Rtc, "reset_status": ResetStatus}


class Parts(NamedTuple):
    """What a board is made from."""

    model: Model
    hz: int
    bios: bytes
    subrom: bytes
    cartridge: bytes
    mapper: str = "plain"
    slot: Slot = Slot(1)  # the cartridge's
    at_vsync: bool = False  # power on with the beam where openMSX has it, not at a frame's start


def _rom(chip: Chip, nothing: Chip) -> SlotDevice:
    return SlotDevice([chip[n] if n < chip.count else nothing[0] for n in ALL_WINDOWS])


def _layout(contents: dict[Slot, SlotDevice], nothing: Chip) -> list[list[SlotDevice]]:
    """One device for each primary slot, or four if it is expanded."""
    layout = [[_rom(nothing, nothing)] for _ in range(4)]
    for (primary, subslot), device in contents.items():
        if subslot is not None and len(layout[primary]) == 1:
            layout[primary] = [_rom(nothing, nothing) for _ in range(4)]
        layout[primary][subslot or 0] = device
    return layout


class Board:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        core = Core()
        self.cpu = cpu = Cpu(core)
        self.now = cpu.now
        model = parts.model
        nothing = Chip("empty", BANK_SIZE, BLANK)
        bios = Chip("bios", len(parts.bios), parts.bios)
        subrom = Chip("subrom", len(parts.subrom), parts.subrom)
        self.cartridge = make_cartridge(parts.mapper, parts.cartridge, nothing[0], cpu)
        self.ram = (MappedRam if model.has_memory_mapper else Ram)(model, nothing[0])
        chips = nothing, bios, subrom, self.cartridge.chip, self.cartridge.sram_chip, self.ram.chip
        self.chips = {chip.name: chip for chip in chips}

        self.firmware = _rom(bios, nothing)
        contents = {model.own_slots[0]: self.firmware, model.ram_slot: self.ram}
        contents[parts.slot] = self.cartridge
        if model.sub_rom_slot is not None:
            contents[model.sub_rom_slot] = _rom(subrom, nothing)
        self.slots = slots = Slots(core, _layout(contents, nothing), nothing[0])

        self.vdp = make_vdp(model.vdp, parts.hz, cpu, parts.at_vsync)
        self.psg = Psg(cpu)
        self.ppi = Ppi(cpu, slots)
        self.scc = self.cartridge.scc
        self._devices: dict[str, Device] = {
            "cartridge": self.cartridge,
            "ram": self.ram,
            "vdp": self.vdp,
            "psg": self.psg,
            "ppi": self.ppi,
        }
        for name in model.devices:
            self._devices[name] = DEVICES[name](cpu)
        self.ports = Ports(core, self._devices.values(), self.vdp)
        self.traps = Traps(cpu, slots, self.ports, self.vdp)
        self.watch = Watches(self.traps, self.chips)
        cpu.attach(slots, self.vdp, self.traps, self.watch.at_breakpoint)
        self._keys: frozenset[str] = frozenset()

    def reset_paging(self) -> None:
        """Slot 0 and segment 0 everywhere, as at power-on."""
        self.slots.secondary[:] = 0, 0, 0, 0
        self.slots.select(0)
        if isinstance(self.ram, MappedRam):
            for page in range(4):
                self.ram.select(page, 0)

    @property
    def keys(self) -> frozenset[str]:
        """The keys and joystick lines that are held down, by their canonical names."""
        return self._keys

    @keys.setter
    def keys(self, keys: frozenset[str]) -> None:
        if keys != self._keys:
            lines = pressed_lines(keys)
            self.ppi.rows[:KEYBOARD_ROWS] = [bits ^ 0xFF for bits in lines[:KEYBOARD_ROWS]]
            self.psg.joysticks[:] = lines[KEYBOARD_ROWS:]
            self._keys = keys

    def save(self) -> State:
        return {
            "cpu": self.cpu.save(),
            "slots": {"primary": self.slots.primary, "secondary": list(self.slots.secondary)},
            "keys": sorted(self._keys),
            **{name: device.save() for name, device in self._devices.items()},
        }

    def load(self, state: State) -> None:
        """Take on a saved state. A damaged one raises `ValueError`, perhaps half way through."""
        try:
            self.cpu.load(state["cpu"])
            self.slots.secondary[:] = checked_list(state["slots"]["secondary"], 4)
            self.slots.select(checked(state["slots"]["primary"]))
            for name, device in self._devices.items():
                device.load(state[name])
            if not PLACES.keys() >= set(state["keys"]):
                raise ValueError("it holds a key that does not exist")
            self.keys = frozenset(state["keys"])
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"a part is missing or of the wrong type ({error})") from error
        if not -1000 < self.vdp.next_event - self.cpu.time < 1 << 18:
            raise ValueError("its chips disagree about the time")
