"""The sprite scanner finds what drawing every pixel by the data sheets' rules finds."""

import pytest

from msxbench.hardware.video.layout import layout_of
from msxbench.hardware.video.sprites import ANY_HIT, FIRST_HIT, NO_HIT, NO_LINE, SpriteScanner
from tests.hardware.video import cases
from tests.hardware.video.rig import CONTROL, DATA, LINE, SCREENS, Rig


def pixels_of(vram, screen, size, scale, number, row, clear_collides):
    """The x of those pixels in a row of a sprite that can collide."""
    attributes, colors, patterns = cases.SPRITE_TABLES[screen]
    _, x, pattern, color = vram[attributes + 4 * number :][:4]
    color = vram[colors + 16 * number + row // scale] if colors else color & 0x8F
    if color & 0x60 or not (color & 15 or clear_collides):
        return set()
    start = patterns + 8 * (pattern & 0xFC if size == 16 else pattern) + row // scale
    bits = f"{vram[start]:08b}{vram[start + 16]:08b}"[:size] if size == 16 else f"{vram[start]:08b}"
    left = x - 32 if color & 0x80 else x
    xs = {left + n for n in range(size * scale) if bits[n // scale] == "1"}
    return xs & set(range(256))


def drawn(vram, screen, size, scale, scroll, lines, clear_collides):
    attributes, colors, _ = cases.SPRITE_TABLES[screen]
    end, most = (216, 8) if colors else (208, 4)
    ys = list(vram[attributes : attributes + 128 : 4])
    count = ys.index(end) if end in ys else 32
    full = hit = None
    for line in lines:
        rows = [(n, (line + scroll - y - 1) % 256) for n, y in enumerate(ys[:count])]
        rows = [(n, row) for n, row in rows if row < size * scale]
        if len(rows) > most and not full:
            full = line, rows[most][0]
        seen, twice = set(), set()
        for number, row in rows[:most] if not hit and len(rows) > 1 else []:
            xs = pixels_of(vram, screen, size, scale, number, row, clear_collides)
            twice, seen = twice | seen & xs, seen | xs
        if twice:
            hit = line, min(twice)
    return min(count, 31), full, hit


@pytest.mark.parametrize("screen", "24")
@pytest.mark.parametrize("sizes", range(4))
def test_random_crowds_of_sprites(screen, sizes):
    rng, vram = cases.generator("scanner", screen, sizes), bytearray(0x4000)
    size, scale = 8 << (sizes >> 1), 1 + (sizes & 1)

    def poke(address, data):
        vram[address : address + len(data)] = data

    for case in range(cases.count(30)):
        is_v9938 = screen == "4" or case % 2 == 1
        registers = bytearray(SCREENS[screen])
        registers[1] |= sizes
        scanner = SpriteScanner(vram, layout_of(bytes(registers), is_v9938))
        scanner.scroll = rng.choice([0, rng.randrange(256)])
        cases.place_sprites(rng, screen, poke)
        top = vram[cases.SPRITE_TABLES[screen][0]] - scanner.scroll & 255
        first = min(top + rng.randrange(12), 205) if case % 3 else 0
        lines = range(first, first + rng.randrange(1, 9) if case % 3 else 213)
        last, full, hit = drawn(vram, screen, size, scale, scanner.scroll, lines, not is_v9938)
        for hits in FIRST_HIT, ANY_HIT, NO_HIT:
            scanner.scan(lines.start, lines.stop, hits)
            assert scanner.last == last
            assert (scanner.full_line, scanner.left_out) == (full or (NO_LINE, scanner.left_out))
            assert (scanner.hit_line != NO_LINE) == (hit is not None and hits != NO_HIT)
            if hit and hits == FIRST_HIT:
                assert (scanner.hit_line, scanner.hit_x) == hit


def two_squares(first, second, pattern=b"\xff" * 8):
    """Each is its attributes. Returns the scanner after a whole frame."""
    vram = bytearray(0x4000)
    vram[0x1B00:0x1B09], vram[0x3800:0x3808] = [*first, *second, 208], pattern
    scanner = SpriteScanner(vram, layout_of(bytes(SCREENS["2"]), False))
    scanner.scan(0, 193, FIRST_HIT)
    return (scanner.hit_line, scanner.hit_x) if scanner.hit_line != NO_LINE else None


@pytest.mark.parametrize(
    ("first", "second", "hit"),
    [
        ((9, 50, 0, 1), (16, 57, 0, 1), (17, 57)),
        ((9, 50, 0, 1), (17, 57, 0, 1), None),
        ((9, 50, 0, 1), (16, 58, 0, 1), None),
        ((9, 50, 0, 1), (9, 89, 0, 0x81), (10, 57)),
        ((9, 50, 0, 1), (9, 90, 0, 0x81), None),
        ((9, 255, 0, 1), (9, 250, 0, 1), (10, 255)),
        ((9, 25, 0, 0x81), (9, 25, 0, 0x81), (10, 0)),
        ((9, 24, 0, 0x81), (9, 25, 0, 0x81), None),
        ((248, 9, 0, 1), (248, 9, 0, 1), (0, 9)),
        ((247, 9, 0, 1), (248, 9, 0, 1), None),
    ],
)
def test_corners_touch(first, second, hit):
    assert two_squares(first, second) == two_squares(second, first) == hit


def test_pixels_past_the_right_edge_do_not_touch():
    assert two_squares((9, 255, 0, 1), (9, 255, 0, 1), b"\x40" * 8) is None


@pytest.mark.parametrize(("late", "collides"), [(-1, False), (0, True)])
@pytest.mark.parametrize("as_block", [False, True])
def test_a_line_sees_the_tables_as_they_are_when_it_begins(late, collides, as_block):
    rig = Rig()
    rig.screen("2")
    rig.vdp.poke(0x3800, b"\x80")
    rig.vdp.poke(0x1B00, bytes([49, 7, 0, 1, 49, 7, 0, 1, 208]))
    moves = rig.vdp.beam.top + 50 * LINE + late
    if as_block:
        rig.seek(0x1B00)
        rig.wait(moves - 5 * 100)
        rig.vdp.write_block(bytes([49, 7, 0, 1, 49, 8, 0]), rig.time, 100)
    else:
        rig.seek(0x1B05)
        rig.wait(moves)
        rig.out(DATA, 8)
    rig.wait(10 * LINE)
    assert rig.read(CONTROL) == (0x22 if collides else 0x02)


@pytest.mark.parametrize(
    ("colors", "sizes", "hit"),
    [
        ("01 01 01", 0, (10, 50)),
        ("41 21 01", 0, (12, 50)),
        ("00 81 01", 0, (12, 50)),
        ("00 00 01", 1, (14, 50)),
        ("00" * 7 + "01", 0, (17, 50)),
        ("00" * 15 + "01", 3, (40, 50)),
        ("00", 0, None),
    ],
)
def test_in_mode_2_each_row_has_its_own_colour_and_flags(colors, sizes, hit):
    vram, registers = bytearray(0x4000), bytearray(SCREENS["4"])
    registers[1] |= sizes
    vram[0x1E00:0x1E0D] = [100, 0, 0, 0, *[9, 50, 0, 0] * 2, 216]
    vram[0x1C10:0x1C30] = b"\1" * 16 + bytes.fromhex(colors).ljust(16, b"\0")
    vram[0x3800:0x3820] = b"\xff" * 32
    scanner = SpriteScanner(vram, layout_of(bytes(registers), True))
    scanner.scan(0, 193, FIRST_HIT)
    assert (scanner.hit_line, scanner.hit_x) == (hit or (NO_LINE, scanner.hit_x))


def test_the_first_hit_is_the_highest_and_then_the_leftmost_whichever_pair_makes_it():
    pairs = [(20, 10), (9, 90), (9, 50), (30, 5)]
    for order in pairs, pairs[::-1]:
        vram = bytearray(0x4000)
        vram[0x1B00:0x1B21] = [*(n for y, x in order for n in [y, x, 0, 1] * 2), 208]
        vram[0x3800] = 0x80
        scanner = SpriteScanner(vram, layout_of(bytes(SCREENS["2"]), False))
        scanner.scan(5, 193, FIRST_HIT)
        assert (scanner.hit_line, scanner.hit_x) == (10, 50)


def five_on_line_50():
    rig = Rig(at_vsync=True)
    rig.screen("2")
    rig.vdp.poke(0x1B00, bytes([49, 0, 0, 0] * 5 + [208]))
    return rig, rig.vdp.beam.top + 50 * LINE


def test_the_status_is_promised_to_stay_until_the_line_that_changes_it():
    rig, line = five_on_line_50()
    rig.wait(line - 10 * LINE)
    assert (rig.vdp.peek_status(), rig.vdp.steady_until(CONTROL)) == (5, line)
    rig.wait(10 * LINE)
    assert (rig.vdp.steady_until(CONTROL), rig.vdp.peek_status()) == (0, 0x44)


@pytest.mark.parametrize(
    ("index", "value", "cycle", "is_flagged"),
    [
        *((1, 0x80, -LINE + 23, False), (1, 0x80, -LINE + 24, True)),  # taken once a line
        *((5, 0x37, -1, False), (5, 0x37, 0, True), (7, 1, -1, True)),
    ],
)
def test_when_a_register_takes_the_sprites_away(index, value, cycle, is_flagged):
    rig, line = five_on_line_50()
    rig.vdp.poke(0x1B80, b"\xd0")
    rig.wait(line + cycle)
    rig.register(index, value)
    rig.wait(3 * LINE)
    assert bool(rig.read(CONTROL) & 0x40) == is_flagged
