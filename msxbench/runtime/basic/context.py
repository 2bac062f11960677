"""What the statements of a loader share: its progress, and the machine that it runs on."""

from dataclasses import dataclass, field
from typing import Any

from msxbench.basic.code import Code
from msxbench.basic.finding import disk_name
from msxbench.basic.words import Refused
from msxbench.msx import bios
from msxbench.runtime.basic.values import Value, string
from msxbench.runtime.dos.context import Dos


@dataclass
class Progress:
    """Plain data, which is part of the machine's state."""

    file: str = ""  # "" until there is a loader
    text: str = ""  # the file's bytes, since the program may write to the disk
    position: int = 0  # of the next operation
    stack: list[Any] = field(default_factory=list)
    variables: dict[str, Value] = field(default_factory=dict)  # such as "A%" and "B#[1, 2]"
    types: dict[str, str] = field(default_factory=dict)  # by the first letter of a name
    nesting: list[list[Any]] = field(default_factory=list)  # of the open FORs and GOSUBs
    data_position: int = 0
    random: int = 1
    calls: list[list[Any]] = field(default_factory=list)  # BIOS entries and registers, to come
    files: int = 1  # MAXFILES
    has_called: bool = False  # machine code

    def forget(self) -> None:
        """What RUN and CLEAR do."""
        self.variables, self.types, self.nesting, self.data_position = {}, {}, [], 0


class Context:
    def __init__(self, dos: Dos) -> None:
        self.dos, self.board = dos, dos.board
        self.progress, self.code = Progress(), Code()

    def file(self, name: Value, usual_suffix: str = "") -> bytes:
        drive, colon, path = string(name).upper().rpartition(":")
        if colon and drive not in ("A", "CAS"):
            raise Refused(f"{name!a} is not on drive A, which is the only one")
        volume = self.dos.volume
        data = volume.read_file(path) or volume.read_file(disk_name(path))
        if data is None and usual_suffix:
            data = volume.read_file(disk_name(f"{name}{usual_suffix}"))
        if data is None:
            raise Refused(f"there is no file {name!a} on the disk")
        return data

    def repeat(self, *arguments: Value) -> None:
        """Have the running operation run again, with these values."""
        self.progress.stack += arguments
        self.progress.position -= 1

    def call_bios(self, entry: int, **registers: int) -> None:
        """The CPU makes the call once this operation is over, and before the next."""
        self.progress.calls.append([entry, registers])

    def call_sub_rom(self, entry: int, **registers: int) -> None:
        self.call_bios(bios.EXTROM, ix=entry, **registers)

    def peek(self, address: int) -> int:
        return self.board.slots.peek(address)

    def peek_word(self, address: int) -> int:
        return self.peek(address) | self.peek(address + 1 & 0xFFFF) << 8

    def poke(self, address: int, *values: int) -> None:
        self.board.slots.poke(address, bytes(values))

    def poke_words(self, address: int, *values: int) -> None:
        for number, value in enumerate(values):
            self.poke(address + 2 * number, value & 0xFF, value >> 8 & 0xFF)
