"""Which sprites are cut, and who is blamed."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks import NAMES, check
from msxbench.analysis.checks.chips.sprite_overflow import SpriteOverflow
from tests.analysis.checks.running import checker_of, found, holds, line_of, machine_for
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


ONLY_SPRITES = NAMES.keys() - {"sprite-overflow"}
SOLID = "ld hl,0x3800 | ld bc,8 | ld a,255 | call 0x56"
FIVE = "table: | db 50,0,0,15,50,20,0,15,50,40,0,15,50,60,0,15,52,80,0,15,208"
COPY = "ld hl,table | ld de,0xC000 | ld bc,21 | ldir"
AT_TABLE = "di | xor a | out (0x99),a | ld a,0x5B | out (0x99),a | ld bc,0x1598"


def test_the_blame_goes_to_the_last_write_of_the_sprites_y():
    def blamed(once, send, pause=""):
        text = f"{SOLID} | {COPY} | {once} | again: | {AT_TABLE} | {send} | {pause} | ei | halt"
        machine = machine_for(f"{text} | jr again || {FIVE}")
        return [line_of(one) for one in check(machine, 5, ONLY_SPRITES, machines=()).findings]

    by_hl = "ld hl,0xC000 | byte: | ld a,(hl) | out (152),a | inc hl | djnz byte"
    by_de = "ld de,0xC000 | byte: | ld a,(de) | inc de | out (152),a | djnz byte"
    move = "ld a,51 | ld (0xC010),a"
    holds(blamed, {
        ("", by_hl): ["ldir"],
        (move, by_hl): ["ld (0xC010),a"],
        (move, by_de): ["ld (0xC010),a"],
        (move, "ld hl,0xC000 | otir"): ["ld (0xC010),a"],
        (move, by_hl, "ld a,51 | ld (0xC010),a ; too late"): ["ld (0xC010),a"],
        (f"{move} ; check: ignore", by_hl): [],
        ("", "ld hl,table | otir"): ["otir"],
        (move, by_hl.replace("a,(hl)", "a,(hl) | nop | nop")): ["out (152),a"],
        (move, "ld d,0xFE | " + by_hl.replace("a,(hl)", "a,(hl) | and d")): ["out (152),a"],
    })  # fmt: skip


def test_a_checker_alone_blames_the_start_of_the_upload_that_has_the_sprite():
    def blamed(address):
        again = f"ld a,{address} | out (0x99),a | ld a,0x5B | out (153),a"
        text = f"{SOLID} | {AT_TABLE} | ld hl,table | otir | {again} || {FIVE}"
        return [line_of(finding) for finding in found(CHECKS, text, 4)]

    holds(blamed, {16: ["out (153),a"], 17: ["out (0x99),a"]})
    text = f"{SOLID} | {AT_TABLE} | ld hl,table | otir || {FIVE}"
    assert found(CHECKS, text, 4, ignore="sprite-overflow") == []


def test_a_v9938_shows_eight_sprites_scrolls_them_and_colours_each_line():
    machine = machine_for("ld a,5 | call 0x5F", model="msx2")
    machine.advance(30, picture=False)
    vdp = machine.board.vdp

    def said(count, scroll, colored_row):
        vdp.vram[0x7400:0x7700] = bytes(0x300)
        vdp.vram[0x7800], vdp.vram[0x7400 + 8 * 16 + colored_row] = 1, 8
        vdp.vram[0x7600 : 0x7604 + 4 * count : 4] = [50] * count + [216]
        vdp.registers[23] = scroll
        with checker_of(CHECKS, machine) as checker:
            checker.checks[0].end_of_frame()
        return [finding.message for finding in checker.findings]

    holds(said, {
        (8, 0, 0): [], (9, 0, 16): [],
        (9, 0, 15): ["line 51 has more than 8 sprites, so sprite 8 is cut"],
        (9, 10, 0): ["line 41 has more than 8 sprites, so sprite 8 is cut"],
    })  # fmt: skip


def test_a_sprite_that_was_placed_long_before_it_shows_is_still_traced_to_its_line():
    table = f"{AT_TABLE} | ld hl,0xC000 | otir"
    text = f"{COPY} | ld a,51 | ld (0xC010),a | {table} | ld b,9 | wait: | ei | halt | djnz wait"
    machine = machine_for(f"{text} | {SOLID} || {FIVE}")
    [finding] = check(machine, 14, ONLY_SPRITES, machines=()).findings
    assert line_of(finding) == "ld (0xC010),a"
