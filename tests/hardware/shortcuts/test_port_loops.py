"""Which loops are known to move bytes through a port, and what one iteration is said to do."""

import pytest

from msxbench.hardware.shortcuts.loops import loop_at, loop_start
from tests.hardware.bare import code


def memory_with(text):
    return memoryview(code(f"loop: | {text}", at=0).ljust(0x40, b"\x76"))


@pytest.mark.parametrize(
    ("text", "timing", "source", "counter", "steps"),
    [
        ("otir", (23, 2, 15), "hl", "b", {"hl": 1, "b": -1}),
        ("inir", (23, 2, 12), "hl", "b", {"hl": 1, "b": -1}),
        ("nop | outi | jp nz,loop", (34, 4, 20), "hl", "b", {"hl": 1, "b": -1}),
        ("out (0x98),a | djnz loop", (26, 2, 9), "a", "b", {"b": -1}),
        ("out (c),a | dec d | jr nz,loop", (32, 4, 11), "a", "d", {"d": -1}),
        ("out (c),e | djnz loop", (28, 3, 11), "e", "b", {"b": -1}),
        ("ld a,7 | out (0x9B),a | djnz loop", (34, 3, 17), 7, "b", {"b": -1}),
        ("xor a | out (0x98),a | djnz loop", (31, 3, 14), 0, "b", {"b": -1}),
        ("ld a,(de) | out (0x98),a | inc de | djnz loop", (41, 4, 17), "de", "b",
         {"de": 1, "b": -1}),
        ("ld a,e | out (0x98),a | dec hl | ld a,h | or l | jr nz,loop", (47, 6, 14), "e", "hl",
         {"hl": -1}),
    ],
)  # fmt: skip
def test_an_iteration(text, timing, source, counter, steps):
    loop = loop_at(memory_with(text), 0)
    assert (loop.cycles, loop.m1, loop.access_at) == timing
    assert (loop.pointer or loop.register or loop.constant) == source
    assert (loop.counter, loop.steps, loop.code) == (counter, steps, code(f"loop: | {text}", 0))
    assert loop.reads_port == (text == "inir")


@pytest.mark.parametrize(
    "text",
    [
        "out (0x99),a | djnz loop",
        "out (0x98),a | jr loop",
        "out (0x98),a | dec b | jr z,loop",
        "out (0x98),a | dec b | jr nz,$",
        "out (0x98),a | dec b | call nz,loop",
        "out (0x98),a | out (0x98),a | djnz loop",
        "out (0x98),a | dec b | djnz loop",
        "out (0x98),a | dec de | jr nz,loop",
        "out (0x98),a | inc a | djnz loop",
        "out (0x98),a | ld a,1 | djnz loop",
        "out (0x98),a | exx | djnz loop",
        "exx | dec d | exx | out (0x98),a | djnz loop",
        "out (c),a | dec c | jr nz,loop",
        "out (c),b | djnz loop",
        "ld a,(hl) | out (0x98),a | djnz loop",
        "ld a,(hl) | out (0x98),a | dec hl | djnz loop",
        "inc hl | ld a,(hl) | out (0x98),a | djnz loop",
        "out (c),e | ld a,(hl) | djnz loop",
        "inc hl | outi | jr nz,loop",
        "dec b | outi | jr nz,loop",
        "outi | xor a | jr nz,loop",
        "nop | otir",
        "out (c),e | ld a,h | dec hl | or l | jr nz,loop",
        "out (c),e | dec hl | ld a,h | or e | jr nz,loop",
        "dec hl | ld a,h | or l | out (0x98),a | jr nz,loop",
        "out (0x98),a | ds 23,0 | djnz loop",
    ],
)
def test_a_loop_whose_iterations_may_differ_is_left_to_the_core(text):
    assert loop_at(memory_with(text), 0) is None


@pytest.mark.parametrize("nops", range(4))
def test_six_outi_in_a_row_are_a_loop(nops):
    one = b"\xed\xa3" + bytes(nops)
    assert loop_at(memoryview(one * 5 + b"\xc9" * 9), 0) is None
    loop = loop_at(memoryview(b"\xc9" + one * 6 + b"\xc9"), 1)
    assert (loop.repeats, loop.cycles, loop.m1, loop.access_at) == (6, 18 + 5 * nops, 2 + nops, 15)
    assert (loop.code, loop.steps) == (one * 6, {"hl": 1, "b": -1, "pc": 2 + nops})


@pytest.mark.parametrize(
    ("body", "start"),
    [("outi", 0), ("outi | ds 19,0", 0), ("outi | ds 20,0", None), ("nop", None), ("", None)],
)
def test_a_jump_back_over_a_port_shows_where_a_short_loop_starts(body, start):
    text = f"{body} | jp nz,loop"
    assert loop_start(memory_with(text), len(code(f"loop: | {text}", 0)) - 3) == start
