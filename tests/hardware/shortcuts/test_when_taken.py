"""When a shortcut is taken, how much it leaves to the core, and when it must not be."""

import pytest

from tests.hardware.bare import START, bare, code, steps_of
from tests.hardware.shortcuts.test_exactness import run_plainly

OTIR = "ld hl,0xC000 | ld bc,100*256+0x98 | otir | halt"
INIR = "ld hl,0xC000 | ld bc,100*256+0x98 | inir | halt"
LDIR = "ld hl,0xC000 | ld de,0xD000 | ld bc,1000 | ldir | halt"


def iterations(board, at, cycles=30_000):
    steps = steps_of(board)
    board.cpu.run(board.cpu.time + cycles)
    return steps.count(START + at)


@pytest.mark.parametrize(("text", "at", "count"), [(OTIR, 6, 100), (INIR, 6, 100), (LDIR, 9, 1000)])
def test_the_core_runs_only_the_last_iteration_unless_bulk_is_off(text, at, count):
    assert iterations(bare(text), at) == 1
    board = bare(text)
    board.traps.bulk.hold_off()
    assert iterations(board, at) == count


@pytest.mark.parametrize(("text", "at"), [(OTIR, 15), (INIR, 12)])
def test_a_block_is_told_of_with_the_cycle_of_its_first_access(text, at):
    board, blocks = bare(text), []
    board.traps.on_block.subscribe(lambda *block: blocks.append(block))
    board.cpu.run(5000)
    assert blocks == [(11 + 11 + at, 23, 99)]


@pytest.mark.parametrize(("text", "kind"), [(OTIR, "port_write"), (INIR, "port_read")])
def test_a_watch_on_the_port_sees_every_byte(text, kind):
    board, seen = bare(text), []
    getattr(board.watch, kind)(0x98, seen.append)
    board.cpu.run(5000)
    assert len(seen) == 100


@pytest.mark.parametrize(
    ("text", "kind", "address"),
    [
        *((OTIR, "read", 0xC000), (OTIR, "read", 0xC032), (INIR, "write", 0xC000 + 98)),
        *((LDIR, "read", 0xC000 + 998), (LDIR, "write", 0xD000), (LDIR, "write", 0xD000 + 998)),
    ],
)
def test_a_watch_on_one_byte_of_a_block_sees_it_at_the_right_cycle(text, kind, address):
    seen = []
    for run in lambda board, until: board.cpu.run(until), run_plainly:
        board = bare(text)
        watch = getattr(board.watch, kind)(lambda *_, now=board.now: seen.append(now()))
        watch.add("ram", address)
        run(board, 30_000)
    assert seen == [seen[1]] * 2


def test_a_breakpoint_that_is_set_later_inside_a_loop_sees_every_iteration():
    board, seen = bare("again: | ld b,50 | loop: | out (0x98),a | djnz loop | jr again"), []
    board.cpu.run(5000)
    board.cpu["pc"] = START
    board.watch.execute(seen.append).add("bios", START + 4)
    board.cpu.run(board.cpu.time + 8 + 50 * 26 - 5)
    assert len(seen) == 50


def test_a_loop_in_ram_that_is_rewritten_is_no_longer_taken_for_what_it_was():
    boards = bare(), bare()
    for board, run in zip(boards, [lambda b, until: b.cpu.run(until), run_plainly], strict=True):
        board.slots.poke(0xC000, code("ld b,50 | out (0x98),a | nop | djnz $-3 | halt", 0xC000))
        for opcode in 0x00, 0x3C:  # nop, inc a
            board.slots.poke(0xC004, bytes([opcode]))
            board.cpu["pc"], board.cpu["a"] = 0xC000, 1
            run(board, board.cpu.time + 3000)
    assert boards[0].vdp.vram[49:53] == bytes([1, 1, 2, 3])
    assert boards[0].save() == boards[1].save()


def test_a_loop_too_short_to_pay_loses_its_trap_for_a_while():
    board, blocks = bare("again: | ld bc,3*256+0x98 | otir | jr again"), []
    board.traps.on_block.subscribe(lambda *block: blocks.append(block))
    board.cpu.run(4000)
    assert len(blocks) == 5  # of its six tries, one found only a last iteration
    board.cpu.run(200_000)  # each of some eight samples wakes it for one more try
    assert 5 < len(blocks) < 15


SET_R17 = "ld a,{} | out (0x99),a | ld a,0x91 | out (0x99),a | ld hl,0xC000 | ld bc,{}*256+0x9B"


@pytest.mark.parametrize(
    ("pointer", "count", "is_observed", "is_taken"),
    [
        *((32, 15, False, True), (31, 15, False, False), (32, 15, True, False)),
        *((32, 32, False, True), (32, 33, False, False)),
        *((0x80 | 44, 99, True, True), (0x80 | 23, 99, False, False)),
    ],
)
def test_a_block_for_the_v9938s_registers_must_stay_among_those_of_commands(
    pointer, count, is_observed, is_taken
):
    board = bare(SET_R17.format(pointer, count) + " | otir | halt", "msx2")
    board.slots.poke(0xC000, bytes(100))
    if is_observed:
        board.vdp.on_command.subscribe(lambda code: None)
    assert (iterations(board, 14, 4000) == 1) == is_taken


WAITS = {
    "on RAM": ("ld a,(0xC000)", True),
    "on a key": ("ld a,8 | out (0xAA),a | in a,(0xA9)", True),
    "on a joystick": ("ld a,14 | out (0xA0),a | in a,(0xA2)", True),
    "on no chip": ("in a,(0x10)", True),
    "with the stack": ("push hl | pop hl", True),
    "counting in RAM": ("ld hl,0xFFFE | inc (hl) | xor a", False),
    "counting at its start": ("ld hl,0xC000 | inc (hl) | xor a", False),
    "clicking": ("ld a,15 | out (0xAB),a", False),
    "writing to no chip": ("out (0x10),a", False),
    "reading VRAM": ("in a,(0x98)", False),
    "reading R": ("ld a,r | xor a", False),
    "choosing 65 times": ("ld b,65 | many: | out (0xA0),a | djnz many", False),
}


@pytest.mark.parametrize("name", WAITS)
def test_which_loops_are_skipped_as_waits(name):
    text, is_skipped = WAITS[name]
    fast, plain = (bare(f"loop: | {text} | jr loop") for _ in range(2))
    fast.cpu.run(20_001)
    run_plainly(plain, fast.cpu.time)
    assert fast.save() == plain.save()
    assert fast.cpu.waited > 14_000 if is_skipped else fast.cpu.waited == 0


@pytest.mark.parametrize(
    "observe",
    [
        lambda board: board.traps.skip_waits.hold_off(),
        lambda board: board.watch.port_read(0xA9, lambda value: None),
        lambda board: board.watch.port_write(0xAA, lambda value: None),
        lambda board: board.watch.read(lambda *_: None).add("bios", START),
        lambda board: board.watch.execute(lambda _: None).add("bios", START),
    ],
)
def test_an_observed_wait_is_not_skipped(observe):
    board = bare(f"loop: | {WAITS['on a key'][0]} | jr loop")
    board.cpu.run(10_000)
    before = board.cpu.waited
    with observe(board):
        board.cpu.run(12_000)
        assert board.cpu.waited == before > 0


STATUS_WAIT = """ld a,2 | out (0x99),a | ld a,0x8F | out (0x99),a
    loop: | call look | and 0x40 | jr nz,loop | halt
    look: | in a,(0x99) | push af | pop af | ret"""


@pytest.mark.parametrize(
    "observe",
    [
        lambda board: board.traps.skip_waits.hold_off(),
        lambda board: board.watch.port_read(0x99, lambda value: None),
        lambda board: board.watch.port_write(0x99, lambda value: None),
        lambda board: board.watch.read(lambda *_: None).add("bios", START + 12),
        lambda board: board.watch.write(lambda *_: None).add("ram", 0xEFFC),
    ],
)
def test_an_observed_wait_for_the_v9938_is_not_skipped(observe):
    board = bare(STATUS_WAIT, "msx2")
    board.cpu.run(9000)
    before = board.cpu.waited
    with observe(board):
        board.cpu.run(12_000)
    assert board.cpu.waited == before > 0
    board.cpu.run(15_000)


def test_samples_grow_rarer_until_a_wait_is_found():
    traps = bare().traps
    intervals = [traps.sample(START) for _ in range(15)]
    assert intervals[:2] == [5000 * 11 // 8, 5000 * 11 // 8 * 11 // 8]
    assert intervals[-2:] == [400_000] * 2
    traps.found_wait = True
    assert [traps.sample(START), traps.sample(START)] == intervals[:2]


@pytest.mark.parametrize("address", [0xDFFF, 0xDFFE])
@pytest.mark.parametrize(("second", "cycles"), [(0x4F, 11), (0x5F, 11), (0x44, 10)])
def test_ld_r_a_keeps_time_even_across_two_banks_and_after_a_rewrite(address, second, cycles):
    board = bare()
    for opcode, expected in (0x44, 10), (second, cycles):
        board.slots.poke(address, bytes([0xED, opcode]))
        board.cpu["pc"], board.cpu["a"], start = address, 0x55, board.cpu.time
        board.cpu.run(start + 1)
        assert board.cpu.time - start == expected
