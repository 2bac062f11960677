"""Which labels begin routines, and what a routine is called."""

from bisect import bisect_right
from functools import cached_property

from msxbench.analysis.profile.callstack import CodePlace
from msxbench.isa import form_of
from msxbench.machine import Machine
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Label, Location


def is_local(name: str, known: dict[str, Label]) -> bool:
    """Such as `sincos.loop`, sdas's `00101$`, or a numbered label."""
    return name.rpartition(".")[0] in known or name[0] in ".@0123456789" or name.endswith("$")


class Routines:
    """Assembly does not declare its routines, so they are told from how labels are used."""

    def __init__(self, machine: Machine) -> None:
        self._places, self._program = machine.places, machine.program
        self._is_banked = bool(machine.board.cartridge.mapper.windows)
        self._code_places: dict[Location, CodePlace] = {}
        self.locations: dict[CodePlace, Location] = {}

    @cached_property
    def _called(self) -> set[int]:
        data, placed = self._program.data, self._program.placed
        codes = {data[p.offset : p.offset + 3] for p in placed if p.size == 3 and p.kind == "code"}
        return {int.from_bytes(c[1:], "little") for c in codes if form_of(c).mnemonic == "call"}

    @cached_property
    def _with_locals(self) -> set[str]:
        return {name.rpartition(".")[0] for name in self._program.label_named}

    @cached_property
    def _files_with_locals(self) -> set[str]:
        known = self._program.label_named
        return {
            label.span.path
            for label in known.values()
            if label.span and is_local(label.name, known)
        }

    @cached_property
    def _globals(self) -> list[Label]:
        known = self._program.label_named
        labels = [label for label in known.values() if not is_local(label.name, known)]
        return sorted(labels, key=lambda label: label.address)

    def _label_at(self, where: Location) -> Label | None:
        """The program's label that is exactly here, unless it is a local one."""
        known, label = self._program.label_named, self._places.label_at(where)
        if not label or where.chip not in ("cartridge", "ram") or label.name not in known:
            return None
        return None if is_local(label.name, known) else label

    def code_place(self, where: Location) -> CodePlace:
        if where not in self._code_places:
            place = self._code_places[where] = CodePlace(where.chip, where.address)
            self.locations[place] = where
            place.has_source = self._places.placed_at(where) is not None
            if label := self._label_at(where):
                is_unreached = self._is_not_run_into(where, label)
                place.has_label = True
                place.begins = self._always_begins(label, is_unreached)
                place.begins_after_jump = place.begins or is_unreached
        return self._code_places[where]

    def _always_begins(self, label: Label, is_unreached: bool) -> bool:
        """Whether a routine begins here however it is reached: it is called, or has locals.

        In a file without local labels, a conditional jump mostly leads to a part of its own
        routine. In one with them, a label that is not local is meant to stand apart.
        """
        if label.address in self._called or label.name in self._with_locals:
            return True
        stands_apart = label.span is not None and label.span.path in self._files_with_locals
        return stands_apart and is_unreached

    def _is_not_run_into(self, where: Location, label: Label) -> bool:
        offset = where.offset if where.chip == "cartridge" else label.offset
        before = self._places.placed_at(where._replace(address=where.address - 1))
        if offset < 3 or (before and before.kind != "code"):
            return True
        for size in [before.size] if before else (1, 2, 3):
            form = form_of(self._program.data[max(offset - size, 0) : offset + 3])
            if form.size == size and not form.falls_through:
                return True
        return False

    def name(self, where: Location) -> str:
        """The label that is here, or else the address, after its 8 KB bank in a MegaROM."""
        if label := self._places.label_at(where):
            return label.name
        if where.chip in ("bios", "subrom"):
            return f"{where.chip}:{where.address:04X}h"
        bank = f"{where.bank:02X}:" if self._is_banked and where.chip == "cartridge" else ""
        return f"{bank}{where.address:04X}h"

    def around(self, place: CodePlace) -> CodePlace:
        """The start of the routine that a place is in, as far as the labels tell."""
        where = self.locations[place]
        if where.chip != "cartridge":
            return place
        index = bisect_right(self._globals, where.address, key=lambda label: label.address)
        for label in reversed(self._globals[max(0, index - 64) : index]):
            offset = where.offset - (where.address - label.address)
            if offset >= 0 and label.offset in (offset, -1):
                return self.code_place(Location(where.chip, offset // BANK_SIZE, label.address))
        return place
