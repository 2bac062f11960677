"""Reading a backtrace from the words on the stack, and following one exactly."""

import pytest

from msxbench import Machine
from msxbench.hardware.memory.banks import Bank
from msxbench.isa import decode
from msxbench.program import Location
from msxbench.runtime.backtrace import (
    Backtrace,
    CallTracker,
    StackReader,
    StackSnapshot,
    frame_at,
    read_stack,
)
from msxbench.runtime.backtrace.reach import Reach
from msxbench.runtime.places import Places
from tests.sources import cartridge, lines, machine


def at_probe(text, mapper="plain"):
    m = machine(lines(f"ld sp,0xE000 | {text}"), mapper, model="msx1")
    m.run_until("probe")
    return m


def said(backtrace):
    return [line.partition(" (")[0] for line in backtrace.lines()]


CALLERS = [
    ("call one | one: | call probe | probe: | jr $", ["one", "start+3"]),
    ("ld hl,after | push hl | jr probe | db 0xCD,0,0 | after: | nop | probe: | jr $", []),
    ("ld hl,after | push hl | jr probe | rst 8 | after: | jr $ | probe: | jr $", ["start+9"]),
    ("ld hl,after | push hl | jr probe | rst 8 | nop | nop | after: | nop | probe: | jr $", []),
    ("ld hl,0 | push hl | inc hl | push hl | ld hl,0x7001 | push hl | probe: | jr $", []),
    ("call one | dec sp | dec sp | call probe | one: | ret | probe: | jr $", ["start+8"]),
    ("call one | jr $ | one: | ds 254,0x3B | probe: | jr $", ["start+3"]),
    ("call one | jr $ | one: | ds 256,0x3B | probe: | jr $", []),
]


@pytest.mark.parametrize(("text", "callers"), CALLERS)
def test_a_word_is_a_return_address_if_a_call_stands_before_it(text, callers):
    assert said(read_stack(at_probe(text).places)) == [
        "at probe",
        *(f"called from {name}" for name in callers),
    ]


def test_the_stack_ends_at_its_top():
    m = at_probe("call one | one: | call probe | probe: | jr $")
    tops = (0xDFFB, 3), (0xDFFC, 1), (0xDFFE, 2), (0xDFFF, 2), (0xE000, 3)
    assert [(top, len(read_stack(m.places, top).frames)) for top, _ in tops] == list(tops)
    frames = read_stack(m.places).frames
    assert [(f.kind, f.stack_address) for f in frames] == [
        ("here", None),
        ("call", 0xDFFC),
        ("call", 0xDFFE),
    ]
    assert str(frames[1]) == f"one ({frames[1].span})"


def test_a_snapshot_is_read_with_the_banks_that_it_had():
    text = "ld a,2 | ld (0x6800),a | jp far | probe: | xor a | ld (0x6800),a | end: | jr $"
    m = at_probe(f"{text} | bank 2,0x6000 | nop | far: | call probe", "ascii8")
    reader = StackReader(m.places)
    snapshot = reader.here()
    m.run_until("end")
    assert said(reader.backtrace(snapshot)) == ["at probe", "called from far"]
    assert said(read_stack(m.places)) == ["at end"]
    assert (str(reader.decode(0x14010)), reader.word(0x14011)) == ("ld sp,$E000", 0xE000)


@pytest.mark.parametrize("wait", ["halt | jr waits", "jr $"])
def test_an_interrupt_that_was_seen_is_a_frame_and_its_saved_registers_are_not(wait):
    hook = "ld a,0xC3 | ld (0xFD9A),a | ld hl,probe | ld (0xFD9B),hl"
    text = f"di | {hook} | ld hl,back | ld iy,back | call main | back: | jr $ | main: | ei"
    m = machine(lines(f"{text} | waits: | {wait} | probe: | ret"), model="msx1")
    m.run_until("waits")
    reader = StackReader(m.places)
    with reader.watch_interrupts():
        m.run_until(0x38)
        time = m.cycles
        assert not reader.interrupts[1:]
        m.run_until("probe")
    assert (reader.in_interrupt(), reader.interrupt_time) == (True, time)
    found = reader.backtrace(reader.here())
    assert said(found) == ["at probe", "interrupted waits", "called from start+19"]
    assert said(found.callers()) == said(found)[1:]
    m.advance(cycle=m.cycles + 20_000)
    assert not reader.in_interrupt()
    assert reader.here().pc == m.program.symbols["waits"]


@pytest.mark.parametrize(
    ("tail", "jump"),
    [
        ("jp 0x93", "one"),
        ("xor a | jr nz,$ | jr on | ret | on: | jp z,0x93", "on"),
        ("ds 199,0 | jp 0x93", "one+199"),
        ("ds 200,0 | jp 0x93", None),
        ("ld hl,0x93 | jp (hl) | jp 0x93", None),
    ],
)
def test_the_jump_with_which_a_routine_went_into_the_bios_is_a_frame(tail, jump):
    m = at_probe(f"probe: | call one | jr $ | one: | {tail}")
    m.run_until(0x93)
    between = [f"reached from {jump}"] if jump else []
    assert said(read_stack(m.places)) == ["at WRTPSG in the BIOS", *between, "called from probe"]


def test_a_backtrace_leaves_out_the_bios_and_joins_what_repeats():
    places = at_probe("probe: | nop").places
    ours, bios, nowhere = (
        Location("cartridge", 0, 0x4010),
        Location("bios", 0, 0x93),
        Location("empty", 0, 0x8000),
    )

    def backtrace(*steps):
        return Backtrace(places, [frame_at(places, *step) for step in steps])

    found = backtrace(
        (nowhere,), (bios, "call"), (bios, "interrupt"), *[(ours, "call")] * 2, (bios,)
    )
    assert found.lines() == (
        "at 8000h",
        "interrupted WRTPSG in the BIOS",
        f"called from {places.describe(ours)}, 2 deep",
    )
    assert (found.blamed, found.span.line) == (ours, 3)
    only_bios = backtrace((bios,), (bios, "call"))
    assert (len(only_bios.frames), only_bios.blamed, only_bios.span) == (1, None, None)
    assert str(frame_at(places, nowhere)) == frame_at(places, nowhere).name
    long = [(ours, kind) for kind in ("call", "jump")] * 6
    assert [len(backtrace(*long).lines()), backtrace(*long).lines()[-1][:7]] == [12, "reached"]
    assert backtrace(*long, (ours,)).lines()[11:] == ("...",)


def test_a_call_is_over_if_only_the_code_after_it_leads_to_where_the_program_is():
    def returned_to(routine, inner):
        # call 5; nop; halt; and the routine
        code = bytes.fromhex("cd0500 00 c9" + routine).ljust(400, b"\0")
        reach = Reach(lambda address: decode(code[address : address + 4], address))
        return reach.returned_to(decode(code), inner)

    assert [returned_to("c9", inner) for inner in ([3], [5], [99], [3, 4, 5], [3, 99])] == [
        *(0, None, None, 1, 0)
    ]
    assert returned_to("e5 00 c9", [3]) == returned_to("00" * 299 + "c9", [3]) == 0
    for routine in "e9", "e5 c9", "00" * 300 + "c9", "cd0300 c9":
        assert returned_to(routine, [3]) is None


def test_a_return_address_that_is_popped_may_be_pushed_back_a_little_further_on():
    here, places = Location("cartridge", 0, 0x4010), Machine(cartridge(" ret")).places
    call, pop, push, load = (decode(bytes.fromhex(c), 0x4010) for c in ("cd0000", "e1", "e5", "f9"))

    def kept(top, off=pop, on=push):
        tracker = CallTracker(places)
        tracker.follow(here, None, 0, 0xFFFE, 0x1234)
        tracker.follow(here, call, 0xFFFE, 0xFFFC)
        tracker.follow(here, off, 0xFFFC, 0xFFFE)
        tracker.follow(here, on, 0xFFFE, 0xFFFC, top)
        frames = tracker.backtrace(here, tracker.innermost).frames
        assert (frames[-1].kind, frames[-1].stack_address) == ("interrupt", 0xFFFE)
        tracker.follow(here, load, 0xFFFC, 0)
        assert tracker.innermost is None
        return len(frames) == 3

    assert [kept(0x4013 + by) for by in (-1, 0, 255, 256)] == [False, True, True, False]
    assert not kept(0x4013, off=load)
    assert not kept(0x4013, on=load)


def made_up(m, pc, words, interrupts=(), windows=None):
    """The backtrace of a stack at D000h. Words are labels or numbers."""
    numbers = [m.program.symbols.get(word, word) for word in (pc, *words)]
    stack = b"".join(number.to_bytes(2, "little") for number in numbers[1:])
    windows = windows or tuple(m.board.slots.windows)
    interrupts = tuple((0xD000 + 2 * index, numbers[1 + index]) for index in interrupts)
    snapshot = StackSnapshot(numbers[0], 0xD000, windows, stack, interrupts)
    frames = StackReader(m.places).backtrace(snapshot).frames[1:]
    return [(frame.kind, m.places.name_or_address(frame.where)) for frame in frames]


@pytest.fixture(scope="module")
def calls():
    return at_probe(
        """probe: | jr $ | one: | call anywhere | back: | nop | later: | jr $
        anywhere: | jp (hl) | two: | call leaf | left: | call anywhere | over: | jr $ | leaf: | ret
        three: | call leaf | past: | call probe | ret | tail: | jp 0x93
        four: | call tail | done: | ret
        no_call: | ld hl,0 | loaded: | ret"""
    )


def test_the_bios_saves_ten_words_under_an_interrupt(calls):
    interrupted = ("interrupt", "later")
    assert made_up(calls, "probe", ["back", *[0] * 9, "later"], [10]) == [interrupted]
    found = made_up(calls, "probe", ["back", *[0] * 10, "later", "back"], [11])
    assert found == [("call", "one"), interrupted, ("call", "one")]
    ram = (calls.board.slots.windows[7], *calls.board.slots.windows[1:])
    assert made_up(calls, "probe", ["back", "later"], [1], ram) == [("call", "one"), interrupted]


def test_a_call_that_is_over_takes_those_further_in_with_it(calls):
    assert made_up(calls, "over", ["back", "left", "left"]) == []
    assert made_up(calls, "probe", ["past"]) == [("call", "three")]
    assert made_up(calls, "probe", ["loaded", "later"]) == []


def test_only_a_call_is_followed_to_its_jump_into_the_bios(calls):
    assert made_up(calls, 0x93, ["done"]) == [("jump", "tail"), ("call", "four")]
    assert made_up(calls, 0x93, ["four"], [0]) == [("interrupt", "four")]
    assert made_up(calls, "probe", ["done"]) == [("call", "four")]


def test_an_interrupt_inside_a_handler_is_kept_and_one_that_is_over_is_not():
    m = at_probe("probe: | jr $")
    m.advance(cycle=m.cycles + 1)
    reader, cpu = StackReader(m.places), m.board.cpu

    def interrupt_at(sp):
        cpu["sp"], cpu["pc"] = sp, 0x38
        m.memory.set_word(sp, 0x4013)
        with reader.watch_interrupts():
            m.advance(cycle=m.cycles + 1)
        return [0xE000 - at for at, _ in reader.interrupts]

    assert [interrupt_at(0xE000 - depth) for depth in (0, 20, 41)] == [[0], [20], [20, 41]]
    assert reader.in_interrupt()
    assert [interrupt_at(0xE000 - 100 * n) for n in range(1, 5)][-1] == [41, 100, 200, 300, 400]


def test_a_handler_in_a_cartridge_is_watched_too():
    rom = bytearray(0x8000)
    rom[0x4000:0x4004] = b"AB\x10\x40"
    m = Machine(bytes(rom), model="msx1")
    m.run_until(0x4010)
    m.advance(cycle=m.cycles + 1)
    m.board.slots.page_in(m.board.cartridge, 0)
    m.board.cpu["pc"], reader = 0x38, StackReader(m.places)
    with reader.watch_interrupts():
        m.advance(cycle=m.cycles + 1)
    assert len(reader.interrupts) == 1


def test_with_no_line_of_the_users_the_librarys_will_do():
    places = Machine("breakout", model="msx1").places
    where = places.in_rom("wait_frame")
    assert Backtrace(places, [frame_at(places, where)]).span == places.span_at(where)


def test_half_a_word_at_the_top_is_no_return_address():
    m = at_probe("probe: | jr $")
    reader, windows = StackReader(m.places), tuple(m.board.slots.windows)
    reader.stack_tops.add(0xD001)
    snapshot = StackSnapshot(0x4013, 0xD000, windows, b"\x13\x40", ((0xD000, 0x13),))
    assert len(reader.backtrace(snapshot).frames) == 1


def test_a_handler_is_under_way_from_its_first_instruction():
    m = at_probe("probe: | ei | jr $")
    reader = StackReader(m.places)
    with reader.watch_interrupts():
        m.run_until(0x38)
    assert reader.in_interrupt()


def test_a_call_from_the_first_bytes_of_a_bank_that_has_been_paged_out():
    text = "ld a,2 | ld (0x6800),a | jp far | probe: | xor a | ld (0x6800),a | end: | jr $"
    m = at_probe(f"{text} | bank 2,0x6000 | far: | call probe", "ascii8")
    snapshot = StackReader(m.places).here()
    m.run_until("end")
    assert said(StackReader(m.places).backtrace(snapshot)) == ["at probe", "called from far"]


def test_a_call_inside_the_bios_is_data_unless_it_leads_out(calls):
    def with_bios(code):
        bios = Bank("bios", 0, bytes.fromhex(code).ljust(0x2000, b"\0"))
        places = Places(calls.board, calls.program, calls.setup.firmware, False)
        places.placed_at = lambda where: None
        snapshot = StackSnapshot(
            0x4013, 0xD000, (bios, *calls.board.slots.windows[1:]), b"\3\0", ()
        )
        return [frame.where.address for frame in StackReader(places)._callers(snapshot)]

    assert (with_bios("cd1000"), with_bios("cd1340")) == ([], [0])
