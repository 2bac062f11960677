"""Where the panels go. The smaller the window, the more of them share a place as tabs."""

from typing import NamedTuple

from pygame import Rect

from msxbench.viewer.paint import Font

GAP = 4

_GAME = ("Game",)
_CODE = ("Source", "Disassembly", "Files")
_VIDEO = ("Sprites", "Patterns", "Names", "Map", "Palette", "VDP")
_BYTES = ("Memory", "VRAM")
_VALUES = ("Watch", "Breakpoints")
_REPORTS = ("Last write", "Sound", "Log")
_CPU = ("Registers", "Stack")


class Pane(NamedTuple):
    area: Rect
    titles: tuple[str, ...]  # of the panels that share it


def _top(area: Rect, height: float) -> tuple[Rect, Rect]:
    first = Rect(area.x, area.y, area.width, int(height))
    return first, Rect(area.x, first.bottom + GAP, area.width, area.height - first.height - GAP)


def _left(area: Rect, width: float) -> tuple[Rect, Rect]:
    first = Rect(area.x, area.y, int(width), area.height)
    return first, Rect(first.right + GAP, area.y, area.width - first.width - GAP, area.height)


def arrange(area: Rect, font: Font, lines: int) -> list[Pane]:
    """`lines` is the height of the machine's picture."""
    columns, rows, row = area.width // font.width, area.height // font.height, font.height

    def game_above(column: Rect, share: float) -> tuple[Rect, Rect]:
        return _top(column, min(column.width * lines / 256 + 1.5 * row, column.height * share))

    below: tuple[str, ...]
    if columns >= 150 and rows >= 38:
        left, rest = _left(area, area.width * 0.375)
        game, left = game_above(left, 0.58)
        video, load = _top(left, left.height - 5 * row)
        rest, writes = _top(rest, rest.height - 10 * row)
        middle, right = _left(rest, rest.width - 38 * font.width)
        code, memory = _top(middle, middle.height * 0.72)
        registers, right = _top(right, 8 * row)
        stack, values = _top(right, right.height * 0.36)
        places = [(game, _GAME), (video, _VIDEO), (load, ("Load",))]
        places += [(code, _CODE), (memory, _BYTES)]
        places += [(registers, ("Registers",)), (stack, ("Stack",)), (values, _VALUES)]
        places += [(writes, _REPORTS)]
    elif columns >= 88:
        left, right = _left(area, area.width * 0.44)
        game, video = game_above(left, 0.6)
        code, rest = _top(right, right.height * 0.58)
        below = (*_CPU, *_VALUES, *_BYTES, *_REPORTS)
        places = [(game, _GAME), (video, (*_VIDEO, "Load")), (code, _CODE), (rest, below)]
    else:
        game, rest = game_above(area, 0.4)
        code, rest = _top(rest, rest.height * 0.5)
        below = (*_CPU, *_VALUES, *_BYTES, *_REPORTS, *_VIDEO, "Load")
        places = [(game, _GAME), (code, _CODE), (rest, below)]
    return [Pane(*place) for place in places]
