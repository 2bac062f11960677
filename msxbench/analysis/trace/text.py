"""A line of text for every instruction that runs."""

from typing import BinaryIO

from msxbench.analysis.sites import Site, Sites
from msxbench.analysis.trace.lines import LineWriter
from msxbench.analysis.trace.vdp_notes import note_vdp
from msxbench.errors import brief
from msxbench.files import is_abandoned
from msxbench.machine import Machine
from msxbench.msx.memory import PAGE_SIZE

TEXT_WIDTH, SYMBOL_WIDTH = 52, 21


class _Wording:
    """The middle of each site's line: its address, its symbol and its instruction."""

    def __init__(self, machine: Machine) -> None:
        self._places, self.sites = machine.places, Sites(machine.places)
        self._is_banked = bool(machine.board.cartridge.mapper.windows)
        self._is_c = any(path.lower().endswith(".c") for path in machine.program.sources)

    def __call__(self, number: int) -> bytes:
        return self._text(self.sites[number]).encode().ljust(TEXT_WIDTH)

    def _text(self, site: Site) -> str:
        where, instruction = site
        form = instruction.form
        is_address = form.flow != "next" or "(nn)" in form.operands

        def name_of(value: int) -> str | None:
            place = self._places.locate(value)
            name = self._places.name_at(place)
            if "+" in name:
                return name if is_address and self._places.placed_at(place) else None
            return name if is_address or value >= PAGE_SIZE else None

        symbol = self._places.name_at(where)
        if not symbol:
            is_banked = self._is_banked and where.chip == "cartridge"
            symbol = f"bank:{where.bank}" if is_banked else f"({where.chip})"
        text = f" {where.address:04X} {symbol:{SYMBOL_WIDTH}} {instruction.text(name_of)} "
        if self._is_c:  # where an instruction says little about its line
            line = brief(self._places.span_at(where))
            return f"{text:{TEXT_WIDTH}}{line:{SYMBOL_WIDTH}} "
        return text


def trace(machine: Machine, frames: int, stream: BinaryIO) -> None:
    """Run to the end of `frames` more frames, and write a line of UTF-8 for each instruction.

    If the machine stops with an error, the lines up to there are written first.
    """
    wording, last = _Wording(machine), machine.frame + frames
    with (
        LineWriter(machine.board, wording.sites, wording, stream) as lines,
        note_vdp(machine.board, lines.note),
        machine.system.on_frame_end.subscribe(lambda: is_abandoned(stream)),
    ):
        while machine.frame < last and not is_abandoned(stream):
            machine.advance(last, picture=False)
    if machine.frame < last:  # nobody reads on, but an error must still be found
        machine.advance(last, picture=False)
