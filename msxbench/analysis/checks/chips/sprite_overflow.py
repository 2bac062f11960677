"""sprite-overflow: the VDP leaves sprites out on a line that has too many."""

from functools import lru_cache

from msxbench.analysis.checks.base import Check, FinishedRun
from msxbench.analysis.checks.chips.sieves import SpriteSieve
from msxbench.analysis.checks.chips.sprite_source import placing_line
from msxbench.analysis.checks.findings import Finding, FindingKind
from msxbench.runtime.backtrace import StackSnapshot

SPRITE_OVERFLOW = FindingKind(
    "sprite-overflow",
    "more sprites on a line than the VDP shows",
    "note",
    mend="keep the sprites on other lines, or change their order in each frame",
)


@lru_cache(maxsize=16)  # sprites often stand still, or take turns
def _first_crowd(
    ys: bytes, scroll: int, height: int, limit: int, lines: int
) -> tuple[int, list[int]]:
    """The first line that has more than `limit` sprites, and their numbers; or no numbers."""
    tops = [(y - scroll + 32 & 255) - 31 for y in ys]
    shown = sorted([top for top in tops if -height < top < lines])
    for first, last in zip(shown, shown[limit:], strict=False):
        if last < first + height:
            line = max(0, last)
            return line, [number for number, top in enumerate(tops) if top <= line < top + height]
    return 0, []


class SpriteOverflow(Check):
    KINDS = (SPRITE_OVERFLOW,)

    def attach(self) -> None:
        self._vdp = self.board.vdp
        self._writers: dict[int, StackSnapshot] = {}  # by the address that each began at
        self._first: tuple[Finding, int] | None = None  # with the address of the sprite's Y
        self._is_wanted = SPRITE_OVERFLOW.name not in self.findings.ignored
        if self._is_wanted:
            sieve = SpriteSieve(self._vdp, self._upload_begins)
            self.keep(self._vdp.on_address.subscribe(sieve.address_set))

    def _upload_begins(self, address: int) -> None:
        self._writers[address] = self.inspector.at_port()

    def end_of_frame(self) -> None:
        vdp = self._vdp
        layout = vdp.layout
        if not self._is_wanted or not layout.sprites_enabled:
            return
        table, limit = layout.sprite_attribute_table, layout.sprites_per_line
        ys = vdp.vram[table : table + 128 : 4].partition(bytes([layout.sprite_terminator]))[0]
        scroll = vdp.registers[23] if vdp.v9938 else 0
        line, crowd = _first_crowd(bytes(ys), scroll, layout.sprite_height, limit, vdp.lines)
        left_out = next((number for number in crowd[limit:] if self._has_pixels(number)), None)
        if left_out is not None:
            entry = table + 4 * left_out
            start = max((at for at in self._writers if table <= at <= entry), default=None)
            finding = self.findings.add(
                SPRITE_OVERFLOW,
                self.inspector.here() if start is None else self._writers[start],
                f"line {line} has more than {limit} sprites, so sprite {left_out} is cut",
                group="all",
            )
            if finding and not self._first:
                self._first = finding, entry

    def after_run(self, run: FinishedRun) -> None:
        if not self._first:
            return
        finding, entry = self._first
        if placed := placing_line(run, finding, entry):
            finding.where, finding.span, finding.stack = placed.where, placed.span, placed.stack
        else:
            self.findings.by_key.pop(finding.key, None)

    def _has_pixels(self, number: int) -> bool:
        """Unused sprites are often left on one line, with no colour or an empty pattern."""
        vram, layout = self._vdp.vram, self._vdp.layout
        entry, size = layout.sprite_attribute_table + 4 * number, layout.sprite_size**2 // 8
        pattern = layout.sprite_pattern_table + vram[entry + 2] * 8 // size * size
        if layout.sprite_mode == 1:
            at, rows = entry + 3, 1
        else:
            at, rows = layout.sprite_colors(number), 16
        return any(vram[pattern : pattern + size]) and any(c & 15 for c in vram[at : at + rows])
