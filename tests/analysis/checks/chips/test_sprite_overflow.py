"""Which sprites are cut, and who is blamed."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.chips.sprite_overflow import SpriteOverflow
from tests.analysis.checks.running import checker_of
from tests.analysis.mistakes import IDLE
from tests.sources import cartridge, lines

CHECKS = [SpriteOverflow]


PATTERNS, ATTRIBUTES = 0x3800, 0x1B00


def crowding(ys, pixel=0, pattern=0, color=15, r1=0xE0):
    """Every sprite has the same pattern and colour. One byte of the pattern table is set."""
    machine = Machine(cartridge(lines(f"ld bc,{r1 << 8 | 1} | call 0x47 | {IDLE}")))
    machine.advance(3, picture=False)
    vram = machine.board.vdp.vram
    vram[PATTERNS : PATTERNS + 256] = bytes(256)
    vram[PATTERNS + pixel] = 1
    table = b"".join(bytes([y, 0, pattern, color]) for y in [*ys, 208])[:128]
    vram[ATTRIBUTES : ATTRIBUTES + len(table)] = table
    with checker_of(CHECKS, machine) as checker:
        next(check for check in checker.checks if type(check) is SpriteOverflow).end_of_frame()
    return [finding.message for finding in checker.findings]


@pytest.mark.parametrize(
    ("ys", "r1", "line", "sprite"),
    [
        ([50] * 4, 0xE0, None, None),
        ([50] * 5, 0xE0, 51, 4),
        ([50] * 4 + [57], 0xE0, 58, 4),
        ([50] * 4 + [58], 0xE0, None, None),
        ([50] * 4 + [65], 0xE2, 66, 4),
        ([50] * 4 + [66], 0xE2, None, None),
        ([50] * 4 + [81], 0xE3, 82, 4),
        ([50] * 4 + [82], 0xE3, None, None),
        ([42] + [50] * 5, 0xE0, 51, 5),
        ([50] * 4 + [208, 50], 0xE0, None, None),
        ([50] * 4 + [200] * 27 + [50], 0xE0, 51, 31),
        ([190] * 5, 0xE0, 191, 4),
        ([191] * 5, 0xE0, None, None),
        ([248] * 5, 0xE0, 0, 4),
        ([247] * 5, 0xE0, None, None),
        ([224] * 5, 0xE3, 0, 4),
        ([50] * 5, 0xF0, None, None),  # text mode
    ],
)
def test_a_sprite_starts_one_line_below_its_y(ys, r1, line, sprite):
    expected = [f"line {line} has more than 4 sprites, so sprite {sprite} is cut"]
    assert crowding(ys, r1=r1) == (expected if sprite else [])


@pytest.mark.parametrize(
    ("pixel", "pattern", "color", "r1", "count"),
    [
        (7, 0, 1, 0xE0, 1),
        (8, 0, 1, 0xE0, 0),
        (71, 9, 1, 0xE0, 0),
        (72, 9, 1, 0xE0, 1),
        (79, 9, 1, 0xE0, 1),
        (80, 9, 1, 0xE0, 0),
        (31, 7, 1, 0xE2, 0),  # large sprites ignore the low two bits of the number
        (32, 7, 1, 0xE2, 1),
        (63, 7, 1, 0xE2, 1),
        (64, 7, 1, 0xE2, 0),
        (0, 0, 0x80, 0xE0, 0),
    ],
)
def test_a_sprite_with_nothing_to_show_is_not_missed(pixel, pattern, color, r1, count):
    assert len(crowding([50] * 5, pixel, pattern, color, r1)) == count
