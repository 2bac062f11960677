"""Where traps are put, when they go again, and the marks that make the core call Python."""

from itertools import product

import pytest

from msxbench.hardware.cpu.core import BREAK, READ, WRITE
from msxbench.hardware.memory import banks
from msxbench.hardware.memory.banks import KNOWN, OPCODE, TRAP, WATCH_EXECUTE, WATCH_WRITE
from msxbench.hardware.shortcuts import polling
from msxbench.hardware.shortcuts.status_loops import StatusLoopFinder
from tests.hardware.bare import START, bare, code, steps_of
from tests.hardware.shortcuts.test_exactness import run_plainly


def test_the_core_stops_at_unknown_or_trapped_code_and_calls_for_writes_that_matter():
    reasons = KNOWN, OPCODE, TRAP, WATCH_EXECUTE, WATCH_WRITE, BREAK, WRITE, READ
    for chosen in product(*((0, bit) for bit in reasons)):
        known, opcode, trap, execute, write, _, _, read = chosen
        stops = BREAK if not known or trap or execute else 0
        writes = WRITE if known or opcode or write else 0
        kept = known | opcode | trap | execute | write | read
        assert banks._with_core_bits(sum(chosen), guarded=False) == kept | stops | writes
        assert banks._with_core_bits(sum(chosen), guarded=True) == kept | stops | WRITE


def trapped(board, window=0):
    """The addresses in a window whose traps are in force."""
    start = 0x2000 * window
    places = [start + offset for offset in sorted(board.slots.windows[window].traps)]
    return [at for at in places if board.slots.marks[at] & (TRAP | BREAK) == TRAP | BREAK]


@pytest.mark.parametrize(
    ("text", "offsets"),
    [
        ("neg | nop | ld a,i", []),
        ("ld r,a | ld a,r | ldir | otir | inir | halt", [0, 2, 4, 6, 8, 10]),
        ("nop | loop: | out (0x98),a | djnz loop", [1]),
        ("loop: | out (0x99),a | djnz loop", []),
    ],
)
def test_which_instructions_get_a_trap(text, offsets):
    board = bare()
    board.slots.poke(0xE100, code(f"{text} | jr $", 0xE100))
    for address in range(0xE100, 0xE110):
        board.traps.inspect(address)
    assert trapped(board, 7) == [0xE100 + offset for offset in offsets]


def test_a_trap_can_sleep_and_stays_away_if_its_code_changes_meanwhile():
    for is_rewritten in False, True:
        board, wakers = bare(), []
        board.slots.poke(0xE100, b"\x76")
        board.traps.inspect(0xE100)
        board.traps.suspend(0xE100, wakers)
        assert board.slots.marks[0xE100] == KNOWN | WRITE
        if is_rewritten:
            board.slots.poke(0xE100, b"\0")
        wakers.pop()()
        assert bool(board.slots.marks[0xE100] & TRAP) != is_rewritten
    board.slots.poke(0xE100, b"\x76")
    board.traps.inspect(0xE100)
    board.traps.remove(0xE100)
    assert (board.slots.marks[0xE100], trapped(board, 7)) == (KNOWN | WRITE, [])


def test_the_trap_on_ei_sleeps_until_an_interrupt_waits():
    board = bare("""im 1 | ld a,0x20 | out (0x99),a | ld a,0x81 | out (0x99),a | ei | di
        ld bc,2100 | busy: | dec bc | ld a,b | or c | jr nz,busy | last: | jp again
        again: | ld hl,0xC000 | ld (hl),0xFB | jp 0x10A""")
    board.cpu.run(1000)
    assert (trapped(board), len(board.traps.sleeping)) == ([], 1)
    board.cpu.run(60_000)
    assert START + 10 in trapped(board)
    assert board.traps.sleeping == []


def test_the_start_of_a_handler_is_stepped_through_so_that_no_trap_is_woken():
    for handler, sleeping in ("in a,(0x99) | ei | ret", 2), ("ds 70,0 | in a,(0x99) | ret", 0):
        board = bare("""ld a,0xD0 | ld i,a | im 2 | ld a,0x20 | out (0x99),a | ld a,0x81
            out (0x99),a | ei | loop: | halt | jr loop""")
        board.slots.poke(0xD0FF, b"\0\xc0")
        board.slots.poke(0xC000, code(handler, 0xC000))
        for address in range(0xC000, 0xC050):
            board.traps.inspect(address)
        board.cpu.run(61_000)
        assert len(board.traps.sleeping) == sleeping


def test_a_sample_tries_a_loop_a_few_times_and_then_gives_its_place_to_a_better_trap():
    board = bare("loop: | out (0x98),a | djnz loop | halt")
    board.traps.sample(START)
    board.cpu["b"], steps = 100, steps_of(board)
    board.cpu.run(3000)
    assert steps.count(START) == polling.FIRST_CREDIT + 1
    assert trapped(board) == [START, START + 4]


def test_a_proven_wait_keeps_its_trap_for_longer():
    board = bare("loop: | add a,b | jr loop")
    board.cpu["b"] = 0
    board.traps.sample(START)
    board.cpu.run(4 * 18 + 2000)
    assert (board.cpu.waited, board.traps.found_wait) == (112 * 18, True)
    board.traps.found_wait = False
    board.cpu.run(4800)
    assert (board.cpu.waited > 4500, board.traps.found_wait) == (True, False)
    board.cpu.rewind(board.cpu.snapshot(), 9000)
    board.cpu["b"], board.cpu["pc"] = 1, START
    board.cpu.run(9000 + 18 * (polling.PROVEN_CREDIT - 1))
    assert trapped(board) == [START]
    board.cpu.run(board.cpu.time + 1)
    assert trapped(board) == []


def test_a_loop_that_chooses_another_register_after_its_read_is_exact():
    boards = [
        bare("""ld a,14 | out (0xA0),a | ld a,0x5A | loop: | in a,(0xA2) | ld (0xC000),a
             xor a | out (0xA0),a | jr loop""")
        for _ in range(2)
    ]
    boards[0].traps.sample(START + 6)
    boards[0].cpu.run(4000)
    run_plainly(boards[1], boards[0].cpu.time)
    assert boards[0].save() == boards[1].save()
    assert boards[0].cpu.waited > 3500


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("nop", 1),  # a run is one itself
        ("ld a,r", 2),
        ("ld r,a", 2),
        ("ld bc,9*256+0x98 | otir", 2),
        ("ld a,(0xC000) | ld (0xC000),a", 3),
    ],
)
def test_what_shows_that_a_loop_may_not_be_as_idle_as_it_looks(text, count):
    board = bare(f"{text} | halt")
    board.watch.read(lambda *_: None).add("ram", 0xC000)
    board.watch.write(lambda *_: None).add("ram", 0xC000)
    board.cpu["hl"] = 0
    board.cpu.run(1000)
    assert board.cpu.disturbances == count


def test_what_counts_as_a_change_that_the_cores_memory_does_not_show():
    board = bare(cartridge=bytes(0x20000), mapper="konami-scc", model="msx2")
    slots = board.slots
    slots.page_in(board.cartridge, 2)
    slots.poke(0x9000, b"\x3f")
    steps = [
        (lambda: slots.store(slots.windows[6], 0, 1), 0),
        (lambda: slots.rely_on(START, KNOWN), 0),
        (lambda: slots.rely_on(0xC000, KNOWN), 1),
        (lambda: slots.poke(0xC000, b"\1"), 0),
        (lambda: slots.poke(0xC000, b"\2"), 1),
        (lambda: slots.poke(0x9800, b"\2"), 1),
        (lambda: slots.replace(slots.windows[6], bytes(0x2000)), 1),
        (lambda: slots.page_in(board.ram, 1), 1),
        (lambda: board.ram.select(1, 0), 1),
        (lambda: slots.poke(0x4000, b"\3"), 1),  # it shows twice
    ]
    for number, (step, count) in enumerate(steps):
        before = slots.changes
        step()
        assert slots.changes - before == count, number
    assert [slots.marks[at] & WRITE for at in (0x4001, 0x7FFF, 0xC001)] == [WRITE] * 3
    board.ram.select(1, 1)
    assert [slots.marks[at] & WRITE for at in (0x4001, 0x7FFF, 0xC001, 0xFFFF)] == [0, 0, 0, WRITE]
    assert [slots.marks[at] & READ for at in (0x97FF, 0x9800, 0x9FFF, 0xA000)] == [0, READ, READ, 0]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("in a,(0x99) | rrca | jr c,loop", (True, 1, 30, 3)),
        ("in a,(0x99) | rra | jr c,loop", (True, 1, 30, 3)),
        ("in a,(0x99) | and 0x20 | jr z,loop", (False, 1, 33, 3)),
        ("in a,(0x99) | ld e,d | ld d,a | rrca | jr c,loop", (True, 2, 40, 5)),
        ("in a,(0x99) | inc e | jr loop", None),
        ("in a,(0x99) | ld a,r | xor a | jr loop", None),
        ("in a,(0x99) | ld r,a | jr loop", None),
        ("in a,(0x99) | in a,(0xA9) | jr loop", None),
        ("in a,(0x99) | halt", None),
    ],
)
def test_what_a_rehearsal_proves_about_a_loop_that_reads_the_status(text, found):
    cpu = bare(f"loop: | {text} | halt", "msx2").cpu
    loop = StatusLoopFinder(cpu).find(0x0D)
    facts = loop and (loop.ignores_retrace, loop.settling, loop.iteration.cycles, loop.iteration.m1)
    assert facts == found


SELECT_2 = "ld a,2 | out (0x99),a | ld a,0x8F | out (0x99),a"


@pytest.mark.parametrize(("distance", "is_placed"), [(-17, 0), (-16, 1), (15, 1), (16, 0)])
def test_a_sample_finds_reads_of_the_status_within_16_bytes(distance, is_placed):
    for register in 2, 0:
        board = bare("in a,(0x99)", "msx2")
        board.vdp.registers[15] = register
        board.traps.sample(START - distance)
        assert (START in trapped(board)) == (is_placed and register == 2)


def test_a_read_of_the_status_that_is_no_wait_loses_its_trap_after_30_visits():
    board = bare(f"{SELECT_2} | loop: | in a,(0x99) | inc de | jr loop", "msx2")
    board.cpu.run(40)
    board.traps.sample(START + 10)
    board.cpu.run(40 + 30 * 32)
    assert START + 8 in trapped(board)
    board.cpu.run(board.cpu.time + 1)
    assert START + 8 not in trapped(board)


def test_a_routine_that_reads_the_status_is_judged_apart_for_each_caller():
    text = f"""{SELECT_2} | waits: | call look | jr waits
        counts: | call look | inc de | jr counts | ds 242,0 | far: | call look | inc de | jr far
        look: | in a,(0x99) | ret"""
    fast, plain = bare(text, "msx2"), bare(text, "msx2")
    fast.cpu.run(40)
    fast.traps.sample(START + 8 + 5 + 6 + 242 + 6 + 2)
    for entry in 8, 13, 8, 8 + 253:
        for board in fast, plain:
            run_plainly(board, 40)
            board.cpu["pc"], board.cpu["sp"] = START + entry, 0xF000
        before = fast.cpu.waited
        fast.cpu.run(fast.cpu.time + 1100)
        run_plainly(plain, fast.cpu.time)
        assert fast.save() == plain.save()
        assert (fast.cpu.waited > before + 600) == (entry == 8)


@pytest.mark.parametrize("until", [200, 333, 480])
@pytest.mark.parametrize(
    "text",
    [
        "ld hl,0xFFF8 | ld bc,20*256+0x98 | otir",
        "ld hl,0xFFF8 | ld bc,20*256+0x98 | inir",
        "ld hl,0xFFF8 | ld de,0xC000 | ld bc,20 | ldir",
        "ld hl,0 | ld de,0xFFED | ld bc,20 | ldir",
        "ld hl,0xC000 | ld (hl),1 | ld de,0xC002 | ld bc,20 | ldir",
    ],
)
def test_a_block_is_exact_at_the_end_of_memory_and_wherever_it_is_cut(text, until):
    fast, plain = bare(f"{text} | halt"), bare(f"{text} | halt")
    for cycle in until, 900:
        fast.cpu.run(cycle)
        run_plainly(plain, cycle)
        assert fast.cpu.save() == plain.cpu.save()
    assert fast.save() == plain.save()


def waiting_for_the_picture(body="in a,(0x99) | and 0x40", at=START):
    """A board in a loop that waits for the end of the vertical retrace, in ROM or RAM."""
    loop = f"loop: | {body} | jr nz,loop | halt"
    board = bare(f"{SELECT_2} | jp {at + 11} | {loop}", "msx2")
    board.slots.poke(0xE00B, code(loop, 0xE00B))
    board.cpu.run(200)
    board.traps.sample(at + 20)
    return board


@pytest.mark.parametrize("at", [START, 0xE000])
def test_a_wait_for_the_v9938_is_skipped_in_whole_iterations_once_it_has_been_seen_twice(at):
    board, plain = waiting_for_the_picture(at=at), waiting_for_the_picture(at=at)
    steps, before = steps_of(board), board.cpu.disturbances
    board.cpu.run(4000)
    run_plainly(plain, 4000)
    assert board.save() == plain.save()
    assert steps.count(at + 11) <= 4
    assert board.cpu.waited == 33 * (3800 // 33 - steps.count(at + 11))
    assert (board.cpu.disturbances - before, board.traps.found_wait) == (2, True)


def test_a_wait_whose_code_is_rewritten_is_proved_again():
    board, plain = (waiting_for_the_picture("in a,(0x99) | nop | and 0x40", 0xE000) for _ in "ab")
    for cycle in 2000, 4000:
        board.cpu.run(cycle)
        run_plainly(plain, cycle)
        assert board.save() == plain.save()
        for each in board, plain:
            each.slots.poke(0xE00D, b"\x13")  # inc de


def test_an_unrolled_run_and_a_command_block_leave_one_outi_to_the_core():
    select = "ld a,32 | out (0x99),a | ld a,0x91 | out (0x99),a | ld hl,0xC000 | ld c,0x9B"
    board = bare(f"{select} | dup 8 | outi | edup | halt", "msx2")
    board.slots.poke(0xC000, bytes([9, 1] * 4))
    steps = steps_of(board)
    board.cpu.run(1000)
    assert steps[6:] == [START + 13 + 14, START + 13 + 16]
    assert board.vdp.registers[32:41] == bytes([9, 1] * 4 + [0])


@pytest.mark.parametrize(
    "text",
    [
        "ld bc,2 | loop: | xor a | out (0x98),a | dec bc | ld a,b | or c | jr nz,loop",
        "ld de,2 | ld c,0x98 | ld b,1 | loop: | out (c),c | dec de | ld a,d | or e | jr nz,loop",
        "ld hl,0xC000 | ld de,0xD000 | ld bc,2 | ldir",
    ],
)
def test_even_one_iteration_is_taken_over_where_the_trap_is_there(text):
    board, plain = bare(f"{text} | halt"), bare(f"{text} | halt")
    for address in range(START, START + 20):
        board.traps.inspect(address)
    steps = steps_of(board)
    board.cpu.run(1000)
    run_plainly(plain, 1000)
    assert (board.save(), len(steps)) == (plain.save(), len(set(steps)))


def test_a_block_from_the_scc_is_read_through_it():
    board = bare(
        "ld hl,0x97F0 | ld bc,32*256+0x98 | otir | halt",
        cartridge=bytes(0x8000),
        mapper="konami-scc",
    )
    board.slots.page_in(board.cartridge, 2)
    board.slots.poke(0x9000, b"\x3f")
    board.cpu.run(2000)
    assert board.vdp.vram[:33] == bytes(16) + b"\xff" * 16 + b"\0"


def test_ld_r_a_in_the_registers_of_the_scc_keeps_time():
    board = bare(cartridge=b"\xed" * 0x8000, mapper="konami-scc")
    board.slots.page_in(board.cartridge, 2)
    board.slots.poke(0x9000, b"\x3f")
    board.slots.poke(0x9800, b"\x4f\xed\x4f")
    board.cpu["pc"], board.cpu["a"] = 0x97FF, 0x55
    board.cpu.run(12)
    assert (board.cpu.time, board.cpu.pc) == (22, 0x9803)
