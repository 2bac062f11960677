"""What all of the drive's calls work on, and the part of it that goes into a state."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NoReturn

from msxbench.disks import names
from msxbench.disks.fat import ROOT, Entry, Volume
from msxbench.disks.sectors import Sectors
from msxbench.hardware.board import Board
from msxbench.hardware.device import State, checked, checked_list
from msxbench.hardware.events import Event
from msxbench.msx.work_area import GETPNT, KEYBUF, KEYBUF_SIZE, PUTPNT
from msxbench.runtime.dos.memory import DosMemory
from msxbench.runtime.dos.resident import resident

Calls = dict[int, Callable[[], object]]  # by their number, which a program gives in C
CONSOLE, NOWHERE = 0, 1  # in the place of a directory entry, for a handle of a device
DEVICES = {b"CON": CONSOLE, b"NUL": NOWHERE, b"AUX": NOWHERE, b"PRN": NOWHERE, b"LST": NOWHERE}
MOST_TEXT = 1 << 20  # of what a program prints, the last so many bytes are kept


class Error(IntEnum):
    """The error codes of MSX-DOS 2. Their names are their messages."""

    INVALID_SUB_FUNCTION_NUMBER = 0xB8
    ENVIRONMENT_STRING_TOO_LONG = 0xBF
    INVALID_ENVIRONMENT_STRING = 0xC0
    INVALID_DEVICE_OPERATION = 0xC1
    FILE_HANDLE_NOT_OPEN = 0xC2
    INVALID_FILE_HANDLE = 0xC3
    NO_SPARE_FILE_HANDLES = 0xC4
    FILE_ACCESS_VIOLATION = 0xC6
    END_OF_FILE = 0xC7
    FILE_ALREADY_IN_USE = 0xCA
    FILE_EXISTS = 0xCB
    DIRECTORY_EXISTS = 0xCC
    DIRECTORY_NOT_EMPTY = 0xD0
    READ_ONLY_FILE = 0xD1
    DUPLICATE_FILENAME = 0xD3
    DISK_FULL = 0xD4
    DIRECTORY_NOT_FOUND = 0xD6
    FILE_NOT_FOUND = 0xD7
    INVALID_FILENAME = 0xDA
    INVALID_DRIVE = 0xDB
    INVALID_MSX_DOS_CALL = 0xDC  # never given, but call 66h explains it
    SECTOR_NOT_FOUND = 0xF9


class CallFailed(Exception):
    """A call fails, and tells the program why."""

    def __init__(self, code: Error) -> None:
        self.code = code


class NeedsKey(Exception):
    """A call is to be made again after the next interrupt."""


def standard_handles() -> dict[str, list[int]]:
    devices = CONSOLE, CONSOLE, CONSOLE, NOWHERE, NOWHERE
    return {str(number): [device, 0, 0, number] for number, device in enumerate(devices)}


@dataclass
class DosState:
    """All that DOS knows beside the machine's memory and the disk."""

    transfer_address: int = 0x0080
    directory: int = ROOT
    last_error: int = 0
    exit_code: int = -1  # of the last program that has ended
    has_finished: bool = False  # nothing is left to run
    clock: int = 0  # seconds by which a program has set it forward
    boot_calls: int = 0  # how often the boot sector was called
    found_place: int = 0  # of the last search with an FCB, and its pattern
    pattern: bytes = names.ANY_NAME
    whole_path: str = ""  # of the last search of DOS 2
    # The place of the file's entry, the position in it, the mode, and a number that copies share.
    handles: dict[str, list[int]] = field(default_factory=standard_handles)
    environment: dict[str, str] = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)  # what is left of the batch file
    segments: bytes = b""  # who has each of the mapper's
    text: bytearray = field(default_factory=bytearray)
    unprinted: int = 0  # how much of its end is not yet on the screen
    line: bytes = b""  # that is being typed
    unread: bytes = b""  # of a line that a handle has begun to read

    def save(self) -> State:
        return {
            **vars(self),
            "handles": {number: list(handle) for number, handle in self.handles.items()},
            "environment": dict(self.environment),
            "commands": list(self.commands),
            "text": bytes(self.text),
        }

    def load(self, state: State) -> None:
        for name, plain in DosState().save().items():
            if type(state[name]) is not type(plain):
                raise ValueError(f"the drive's {name} is of the wrong type")
            setattr(self, name, state[name])
        self.handles = {
            str(checked(int(number), 64)): checked_list(handle, 4, 1 << 32)
            for number, handle in state["handles"].items()
        }
        self.environment = {str(name): str(value) for name, value in state["environment"].items()}
        self.commands, self.text = list(map(str, state["commands"])), bytearray(state["text"])
        checked(self.unprinted, len(self.text) + 1)
        checked(self.transfer_address, 0x10000)
        checked(self.last_error)
        checked(abs(self.clock), 1 << 32)
        checked(len(self.pattern) - 11, 1)


class Dos:
    def __init__(self, board: Board, image: bytes, fail: Callable[[str], NoReturn]) -> None:
        self.board, self.cpu, self.memory = board, board.cpu, DosMemory(board)
        self.volume = Volume(Sectors(image))
        self.variables = DosState()
        self.symbols = resident().symbols
        self.fail = fail  # with an error for the user, which names the caller's line
        # Bytes of a file are in memory: its name, their offset in it, their address and number.
        self.on_load: Event[[str, int, int, int]] = Event()

    def load(self, name: str, offset: int, address: int, data: bytes) -> None:
        self.memory.write(address, data)
        if data:
            self.on_load.emit(name, offset, address, min(len(data), 0x10000 - address))

    def load_part(self, entry: Entry, offset: int, address: int, size: int) -> int:
        """Returns how many bytes the file had there."""
        data = self.volume.read(entry, offset, size)
        self.load(names.unpacked(entry.name), offset, address, data)
        return len(data)

    def answer(self, value: int) -> None:
        """As CP/M does: in A and L, with B and H clear."""
        self.cpu["a"], self.cpu["b"], self.cpu["hl"] = value, 0, value

    def give(self, **registers: int) -> None:
        for name, value in registers.items():
            self.cpu[name] = value

    def set_carry(self, carry: bool) -> None:
        self.cpu["f"] = self.cpu["f"] & ~1 | carry

    def has_key(self) -> bool:
        return self.memory.number(GETPNT) != self.memory.number(PUTPNT)

    def take_key(self) -> int:
        """The next in the BIOS's buffer."""
        if not self.has_key():
            raise NeedsKey
        place = self.memory.number(GETPNT)
        self.memory.set_number(GETPNT, KEYBUF + (place + 1 - KEYBUF) % KEYBUF_SIZE)
        return self.memory.number(place, 1)

    def require_drive(self, number: int) -> None:
        """0 is the current drive, and 1 is A."""
        if number > 1:
            raise CallFailed(Error.INVALID_DRIVE)

    def print(self, text: bytes) -> None:
        variables = self.variables
        variables.text += text
        del variables.text[:-MOST_TEXT]
        variables.unprinted = min(variables.unprinted + len(text), len(variables.text))
