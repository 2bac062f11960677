"""The distinct instructions that have run, each with a number."""

from typing import NamedTuple

from msxbench.analysis.kinds import TAKE_INTERRUPT, kind_of
from msxbench.hardware.cpu.steps import SiteTable
from msxbench.hardware.events import Event
from msxbench.hardware.memory.banks import Bank
from msxbench.isa import Instruction, decode, form_of
from msxbench.program import Location
from msxbench.runtime.places import Places

INTERRUPT = 0  # the number of the site that stands for taking an interrupt


class Site(NamedTuple):
    """An instruction in its place. Code that changes makes several sites in one place."""

    location: Location
    instruction: Instruction


class Sites(list[Site]):
    """A list that grows as instructions are met. `kind` has one of the `kinds` for each."""

    def __init__(self, places: Places | None = None) -> None:
        """With `places`, a site in RAM tells which of a program's files it was in."""
        super().__init__([Site(Location("empty", 0, 0), decode(b"\xff"))])
        self.kind = bytearray([TAKE_INTERRUPT])
        self.tables: list[dict[Bank, SiteTable]] = [{} for _ in range(8)]
        self.on_load: Event[[]] = places.on_load if places else Event()
        self._places = places
        self._numbers: dict[tuple[Location, bytes], int] = {}

    def number_of(self, bank: Bank, address: int, code: bytes) -> int:
        """`code` may go on after the instruction."""
        where, form = Location(bank.chip, bank.number, address), form_of(code)
        if self._places and (file := self._places.file_at(where)):
            where = where._replace(file=file)
        number = self._numbers.setdefault((where, code[: form.size]), len(self))
        if number == len(self):
            self.append(Site(where, decode(code, address)))
            self.kind.append(kind_of(form))
        return number
