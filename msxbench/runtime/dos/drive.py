"""Drive A: the traps of its ROM and of MSX-DOS, and how a machine with one starts.

Not emulated: a disk controller's registers, the time that a disk takes, and a second drive.
"""

from collections.abc import Callable
from typing import NoReturn

from msxbench.disks.fat import DiskFull, Volume
from msxbench.disks.sectors import Sectors
from msxbench.disks.writes import pack_writes
from msxbench.errors import MsxbenchError, Unsupported
from msxbench.hardware.board import Board
from msxbench.hardware.device import State
from msxbench.hardware.memory.ram import MappedRam
from msxbench.runtime.dos import resident as entries
from msxbench.runtime.dos.console import Console
from msxbench.runtime.dos.context import CallFailed, Calls, Dos, DosState, Error, NeedsKey
from msxbench.runtime.dos.control_blocks import FAIL_WITH_1, ControlBlocks
from msxbench.runtime.dos.handles import Handles
from msxbench.runtime.dos.memory import slot_byte
from msxbench.runtime.dos.paths import Paths
from msxbench.runtime.dos.resident import BOOT_ENTRY, BOOT_SECTOR, drive_memory, is_resident
from msxbench.runtime.dos.segments import Segments
from msxbench.runtime.dos.services import Services
from msxbench.runtime.dos.shell import Shell
from msxbench.runtime.dos.starting import first_command, has_own_boot_code, programs

TRAP_CYCLES, CALL_CYCLES = 100, 400  # of any trap, and more for a call of DOS, whatever it does
_FIRST_OF_DOS_2 = 0x31
_BOOT_STACK = 0xC200
_PHYDIO = 0x0144
_MOST_AT_ONCE = 100  # commands; a batch file may start itself
_LACKING = {0x54: "HMOVE", 0x60: "FORK", 0x61: "JOIN", 0x67: "FORMAT", 0x68: "RAMD"}


class Drive:
    start_loader: Callable[[str], None]  # takes over where a real machine would start BASIC

    def __init__(self, board: Board, image: bytes, fail: Callable[[str], NoReturn]) -> None:
        self._board, self._cpu, self._slot = board, board.cpu, slot_byte(board.parts.slot)
        self.dos = dos = Dos(board, image, fail)
        self._symbols, self.on_load = dos.symbols, dos.on_load
        console, paths, services = Console(dos), Paths(dos), Services(dos)
        segments = Segments(dos, board.ram) if isinstance(board.ram, MappedRam) else None
        self.shell = shell = Shell(dos, paths, segments, self._start_basic)
        self._calls: Calls = {
            0x00: lambda: shell.end_program(0),
            0x62: lambda: shell.end_program(board.cpu["b"]),
            **console.calls,
            **services.calls,
            **paths.calls,
            **ControlBlocks(dos).calls,
            **Handles(dos, paths, console).calls,
        }
        self._packed_at: tuple[Sectors, int] | None = None
        self._packed = b""
        self._set_ram_traps(console, services, segments)
        self._set_rom_traps(services)

    # Traps

    def _set_ram_traps(
        self, console: Console, services: Services, segments: Segments | None
    ) -> None:
        memory, board = self.dos.memory, self._board
        named: dict[str, Callable[[], None]] = {
            "bdos": self._call,
            "next_character": console.next_character,
            "read_slot": memory.read_slot,
            "write_slot": memory.write_slot,
            "enable_slot": memory.enable_slot,
            "open_slot": memory.open_slot,
            "close_slot": memory.close_slot,
            "warm_boot": lambda: self.shell.end_program(0),
            "next_command": self.shell.next_command,
            "boot_return": self._call_boot_sector,
            "physical_io": services.disk_io,
            "show_disk_rom": lambda: memory.show(board.cartridge, 1),
            "show_ram": lambda: memory.show(board.ram, 1),
            "transfer": self._transfer,
        }
        self._in_ram = {}
        if segments:
            named["extended_bios"] = segments.extended_bios
            named["open_segment"] = segments.open_segment
            named["close_segment"] = segments.close_segment
            for number, routine in enumerate(segments.routines):
                self._in_ram[self._symbols["mapper_routines"] + 3 * number] = routine
        self._in_ram |= {self._symbols[f"trap_{name}"]: work for name, work in named.items()}
        watch = board.watch.execute(self._at_ram_trap)
        for address in self._in_ram:
            watch.add("ram", address)

    def _set_rom_traps(self, services: Services) -> None:
        give, watch = self.dos.give, self._board.watch
        self._in_rom: dict[int, Callable[[], None]] = {
            entries.DSKIO: services.disk_io,
            entries.DSKCHG: lambda: give(a=0, b=1, f=0x44),  # it is the same disk
            entries.GETDPB: services.get_parameters,
            entries.CHOICE: lambda: give(hl=0),
            entries.DSKFMT: lambda: self.dos.fail("the built-in disk ROM lacks DSKFMT (401Ch)"),
            entries.FORMAT: lambda: self.dos.fail("the built-in disk ROM lacks FORMAT (4025h)"),
            entries.START_BASIC: lambda: self._start_basic("AUTOEXEC.BAS"),
            entries.GETSLT: lambda: give(a=self._slot),
        }
        in_rom = watch.execute(self._at_rom_trap)
        for address in self._in_rom:
            in_rom.add("cartridge", address - 0x4000)
        in_rom.add("cartridge", entries.ROM_INIT + 2 - 0x4000, 0x4000)
        watch.execute(self._at_phydio).add("bios", _PHYDIO)
        watch.execute(self._at_hook).add("ram", entries.H_PHYD)

    def _at_ram_trap(self, address: int) -> None:
        if address in self._in_ram and is_resident(self._board.slots, address):
            self._trap(address, self._in_ram[address])

    def _at_rom_trap(self, address: int) -> None:
        if address not in self._in_rom:
            self.dos.fail(
                f"the program has jumped to {address:04X}h in the disk ROM, which is no entry. "
                "Either it has crashed, or it needs the inner code of one maker's ROM"
            )
        self._trap(address, self._in_rom[address])

    def _at_phydio(self, address: int) -> None:
        self._cpu["pc"] = entries.H_PHYD
        self._cpu.skip(11, 1)

    def _at_hook(self, address: int) -> None:
        """Going straight there needs nothing of page 0, and leaves interrupts on."""
        hook = entries.physical_io_hook(self._slot)
        if self._board.slots.peek_block(address, address + len(hook)) == hook:
            self._cpu["pc"] = self._symbols["physical_io"]
            self._cpu.skip(11, 1)

    def _trap(self, address: int, work: Callable[[], None]) -> None:
        """The work takes the place of one instruction of one byte, unless it jumps."""
        if self._cpu.pc != address:
            return
        work()
        if self._cpu.pc == address:
            self._cpu["pc"] = address + 1
        self._board.slots.changes += 1  # so that a `Routine` puts all back
        self._cpu.skip(TRAP_CYCLES, 1)

    def _call(self) -> None:
        cpu, number, variables = self._cpu, self._cpu["c"], self.dos.variables
        if number in _LACKING:
            self.dos.fail(f"the built-in DOS lacks the call {number:02X}h (_{_LACKING[number]})")
        if number not in self._calls:
            self.dos.fail(f"the program makes the call {number:02X}h, which MSX-DOS does not have")
        try:
            self._calls[number]()
            if number >= _FIRST_OF_DOS_2:
                cpu["a"] = 0
        except NeedsKey:
            cpu["pc"] = self._symbols["bdos_wait"]
            return
        except CallFailed as refusal:
            self._refuse(number, refusal.code)
        except DiskFull:
            self._refuse(number, Error.DISK_FULL)
        cpu.skip(CALL_CYCLES, 0)
        # Programs test the flags without looking at A, as they are after `or a`.
        cpu["f"] = cpu["a"] & 0x80 if cpu["a"] else 0x44
        if variables.unprinted and cpu.pc == self._symbols["bdos"]:
            cpu["pc"] = self._symbols["bdos_print"]

    def _refuse(self, number: int, code: Error) -> None:
        self.dos.variables.last_error = code.value
        if number >= 0x2F:
            self._cpu["a"] = code
            if number in (0x48, 0x49):
                self._cpu["hl"] = 0  # bytes that were moved
        elif number == 0x27:
            self._cpu["a"] = 1
        else:
            self.dos.answer(1 if number in FAIL_WITH_1 else 0xFF)

    def _transfer(self) -> None:
        """`ldir`, with RAM in page 1."""
        cpu, memory = self._cpu, self.dos.memory
        memory.write(cpu["de"], memory.read(cpu["hl"], cpu["bc"]))
        cpu["hl"], cpu["de"] = cpu["hl"] + cpu["bc"] & 0xFFFF, cpu["de"] + cpu["bc"] & 0xFFFF
        cpu["bc"] = 0

    # Starting

    def install(self) -> None:
        """Set up what the disk ROM of a real machine does as it starts."""
        ram_slot = slot_byte(self._board.parts.model.ram_slot)
        for address, data in drive_memory(self.volume.geometry, ram_slot, self._slot).items():
            self.dos.memory.write(address, data)

    def boot(self, command: str) -> None:
        """Start the disk, with a command in the place of its own if one is given."""
        if command or not has_own_boot_code(self.volume):
            self._start_command(command)
        else:
            self._call_boot_sector()

    def _call_boot_sector(self) -> None:
        """First with carry clear, and if it returns again with carry set and RAM in page 0."""
        cpu, memory, variables = self._cpu, self.dos.memory, self.dos.variables
        variables.boot_calls += 1
        if variables.boot_calls > 2:
            self._start_command("")
            return
        is_second = variables.boot_calls == 2
        if is_second:
            self.shell.install()
        else:
            memory.write(BOOT_SECTOR, self.volume.sectors.sector(0))
            memory.write(entries.SECTOR_BUFFER, self.volume.sectors.sector(0))
        memory.show(self._board.cartridge, 1)
        memory.set_number(_BOOT_STACK - 2, self._symbols["boot_return"])
        cpu["sp"], cpu["pc"] = _BOOT_STACK - 2, BOOT_ENTRY
        cpu["hl"], cpu["de"] = entries.DISK_ERROR_HANDLER, entries.SHOW_RAM
        cpu["a"], cpu["f"] = 0, int(is_second)
        cpu.interrupts_enabled = True

    def _start_command(self, command: str) -> None:
        variables = self.dos.variables
        variables.commands = [command or first_command(self.volume) or self._nothing_starts()]
        self.shell.next_command()
        # Those that take no time are done at once, so that the start is a program's first step.
        for _ in range(_MOST_AT_ONCE):
            if self._cpu.pc != self._symbols["next_command"] or variables.unprinted:
                break
            self.shell.next_command()

    def _nothing_starts(self) -> NoReturn:
        message = "the disk starts nothing: it has no boot code, AUTOEXEC.BAT or AUTOEXEC.BAS"
        if found := programs(self.volume):
            message += f"; name one of {', '.join(found[:20])} with --args (arguments= in Python)"
        raise MsxbenchError(message)

    def _start_basic(self, name: str) -> None:
        if not name:
            raise Unsupported("the command BASIC names no file, and there is no BASIC to type in")
        self.dos.variables.commands.clear()
        self.dos.memory.show(self._board.firmware, 0, 1)
        self.dos.memory.show(self._board.ram, 2)
        self.start_loader(name)

    @property
    def output(self) -> str:
        return self.dos.variables.text.decode("cp437").replace("\r", "")

    @property
    def exit_code(self) -> int | None:
        variables = self.dos.variables
        return max(variables.exit_code, 0) if variables.has_finished else None

    # The disk

    @property
    def volume(self) -> Volume:
        return self.dos.volume

    def insert(self, image: bytes) -> None:
        self.dos.volume = Volume(Sectors(image))

    def kept(self) -> bytes:
        """What was written, packed. The window asks in every frame."""
        sectors = self.volume.sectors
        if self._packed_at != (sectors, sectors.version):
            self._packed_at, self._packed = (sectors, sectors.version), pack_writes(self.volume)
        return self._packed

    def save(self) -> State:
        written = {str(number): data for number, data in self.volume.sectors.written.items()}
        return {"written": written, **self.dos.variables.save()}

    def restore(self, state: State | None) -> None:
        """With no state, as from a machine that had no drive, nothing was written."""
        if state is None:
            state = {"written": {}, **DosState().save()}
        try:
            written = {int(number): data for number, data in state["written"].items()}
            self.volume.sectors.replace_written(written)
            self.dos.variables.load(state)
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"a part of the drive is missing ({error})") from error
