"""Single steps of the tracker, at the limits of a chase, a trail and the address space."""

import pytest

from msxbench.analysis.checks.pointers.origins import Target
from msxbench.analysis.checks.pointers.tags import Access, Tag, Way
from msxbench.analysis.checks.pointers.tracker import Tracker
from msxbench.hardware.memory.banks import TRAP
from msxbench.program import Extent
from msxbench.runtime.calls.caller import RETURN
from tests.analysis.checks.running import holds, machine_for
from tests.sources import build

PC = 0xD000
TABLE = Target("table", Extent(0xC100, -1, 32, "variable"))
TAG, OTHER = Tag(TABLE, ("cartridge", 1)), Tag(TABLE, ("cartridge", 2))
LOOP = TAG._replace(way=Way.LOOP)


class Bench:
    """The tracker looks at one instruction in RAM, which the CPU does not run."""

    def __init__(self):
        self.machine = machine_for("")
        self.machine.run_until(0x4010)
        self.cpu, self.tracker = self.machine.board.cpu, None

    def begin(self, targets=(), **tags):
        if self.tracker:
            self.tracker.forget()
        self.accesses, self.ends = [], []
        system = self.machine.system
        self.tracker = Tracker(system, dict(targets), self.accesses.append, self.ends.append)
        self.tracker.start()
        self.tracker._tags.update(tags)
        return self.tracker

    def step(self, text="", pc=PC, **registers):
        if text:
            self.machine.memory[pc : pc + 4] = build(f" org {pc}\n {text}").data.ljust(4, b"\0")
        for name, value in {"pc": pc, "sp": 0xE000, **registers}.items():
            self.cpu[name] = value
        self.tracker._step()
        return self.tracker._tags


@pytest.fixture
def bench():
    return Bench()


def test_a_chase_is_whole_after_100_idle_steps_and_cut_short_after_800(bench):
    def ends(steps, last_use):
        tracker = bench.begin(h=TAG)
        assert (tracker.steps, tracker._last_use) == (0, 0)
        tracker.steps, tracker._last_use = steps - 1, last_use
        bench.step("nop")
        return list(bench.ends)

    holds(ends, {(100, 0): [], (101, 0): [True], (800, 799): [], (801, 799): [False]})


def test_an_interrupt_counts_as_25_idle_steps_and_ends_a_chase_that_has_had_as_many(bench):
    tracker = bench.begin(h=TAG)
    tracker.steps, tracker._last_use = 35, 10
    tracker._pause()
    assert (tracker.paused, bench.ends) == (None, [True])
    tracker = bench.begin(h=TAG)
    tracker.steps, tracker._last_use, tracker._pushed = 34, 10, {0xDFFF: OTHER}
    tracker._pause()
    assert (tracker.still_about(), bench.ends) == ({TAG.made_at, OTHER.made_at}, [True])
    tracker._resume(bench.cpu.pc)
    assert (tracker.steps - tracker._last_use, tracker._tags) == (49, {"h": TAG})


def test_a_new_pointer_prolongs_a_chase_only_in_its_first_100_steps(bench):
    def last_use(steps):
        tracker = bench.begin({("ram", PC): TABLE})
        tracker.steps, tracker._last_use = steps, 50
        assert bench.step("ld hl,0xC100") == {"h": Tag(TABLE, ("ram", PC))}
        return tracker._last_use

    holds(last_use, {99: 99, 100: 50})


def test_a_copy_by_the_bios_is_one_access_and_uses_up_both_pointers(bench):
    def copied(pc, **registers):
        bench.begin(h=TAG._replace(stride=4), d=TAG, b=OTHER)
        assert bench.step(pc=pc, **registers) == {"b": OTHER}
        return bench.accesses

    assert copied(0x5C, hl=0xFFFE, bc=4) == [Access(LOOP, 0x5C, 1, "read", 4)]
    assert copied(0x59, de=0xC100, bc=1) == [Access(LOOP, 0x59, 0xC100, "write", 1)]
    assert copied(0x5C, bc=0) == []


def test_a_count_of_0_copies_all_of_memory_and_only_a_long_copy_drops_its_pointer(bench):
    def block(text, count):
        bench.begin(h=TAG, a=OTHER)
        tags = bench.step(text, hl=0xC100, de=0xE100, bc=count)
        [access] = bench.accesses
        return access.address, access.length, "h" in tags

    holds(block, {
        ("ldir", 0): (0xC0FF, 0x10000, False), ("lddr", 33): (0xC0E0, 33, False),
        ("ldir", 32): (0xC11F, 32, True), ("otir", 0x4000): (0xC13F, 64, True),
    })  # fmt: skip


def test_an_instruction_that_a_shortcut_has_run_is_in_a_loop(bench):
    def way(before, mark):
        bench.begin(h=TAG._replace(way=before))
        bench.step("ld a,(hl)")
        bench.machine.board.slots.marks[PC] = mark
        bench.step()
        return bench.accesses[-1].tag.way

    holds(way, {
        (Way.FIXED, 0): Way.FIXED, (Way.FIXED, TRAP): Way.LOOP, (Way.INDEX, TRAP): Way.INDEX,
    })  # fmt: skip


def test_a_trail_holds_48_steps_and_a_loops_stride_is_counted_once(bench):
    def moved(text, tag, **registers):
        bench.begin(h=tag)
        return bench.step(text, **registers)["h"]

    steps = tuple(range(49))
    assert moved("inc hl", TAG._replace(trail=steps[:47])).trail == (*steps[:47], PC)
    assert moved("inc hl", TAG._replace(trail=steps[:48])).trail == steps[:48]
    assert moved("add hl,de", TAG._replace(trail=steps), de=1).trail == (*steps[1:], PC)
    assert moved("inc hl", TAG._replace(trail=(1, PC, 2, 3))).stride == 3
    assert moved("inc hl", LOOP._replace(trail=(1, PC, 2, 3))).stride == 1
    assert moved("add hl,de", TAG._replace(trail=(PC,)), de=0xFFFB).stride == 5
    assert moved("ldi", TAG._replace(trail=(PC,))).stride == 1
    assert moved("ld l,a", TAG._replace(trail=(PC,)), hl=0xC1FE, af=0x0300).stride == 5


def test_adding_a_pointer_in_a_loop_is_a_walk_byte_by_byte(bench):
    for text, source, target in ("add hl,de", "d", "h"), ("add a,d", "d", "a"):
        bench.begin(**{source: TAG._replace(trail=(PC,))})
        assert bench.step(text)[target] == LOOP._replace(trail=(PC,))


def test_a_store_replaces_what_was_known_of_its_bytes(bench):
    tracker = bench.begin(h=TAG)
    tracker.kept.update({0xC200: (OTHER, 0), 0xC201: (OTHER, 0), 0xC202: (OTHER, 0)})
    tracker._pushed.update(dict.fromkeys([0xC1FF, 0xC200, 0xC201], OTHER))
    tracker._stored[0xC200] = OTHER
    bench.step("ld (0xC200),hl")
    assert (list(tracker.kept), list(tracker._pushed)) == ([0xC202], [0xC1FF])
    assert tracker._stored == {0xC201: TAG}
    bench.step("push de", sp=0xC202)
    assert tracker._stored == {}


def test_addresses_wrap_round_at_64_kb(bench):
    tracker = bench.begin(h=TAG, ixh=OTHER)
    tracker._pushed.update({0: OTHER, 1: TAG})
    assert bench.step("ld de,(0)")["d"] == TAG
    assert bench.step("ld bc,(0xFFFF)")["b"] == OTHER
    bench.step("ld (0xFFFF),hl")
    assert tracker._pushed == {1: TAG}
    tracker._pushed.update({0: OTHER})
    bench.step("ld (0),a")
    bench.step("push hl", sp=0)
    assert tracker._pushed == {1: TAG, 0xFFFF: TAG}
    bench.step("ld a,(ix+2)", ix=0xFFFF)
    assert bench.accesses == [Access(OTHER, PC, 1, "read", 0, 0xFFFF)]


def test_a_return_to_python_ends_the_chase(bench):
    def ends(address):
        bench.begin(h=TAG)
        bench.machine.memory[0xE000:0xE002] = address.to_bytes(2, "little")
        bench.step("ret")
        return list(bench.ends)

    holds(ends, {RETURN: [True], 0x4010: []})


def test_a_constant_in_a_pair_is_known_until_the_pair_changes(bench):
    def numbers(text):
        tracker = bench.begin(ixh=TAG)
        tracker._numbers.update(["hl", "de"])
        bench.step(text)
        return sorted(tracker._numbers)

    holds(numbers, {
        "ld bc,3": ["bc", "de", "hl"], "ld b,3": ["de", "hl"], "ld e,3": ["hl"],
        "add hl,de": ["de"], "pop de": ["hl"], "exx": [],
    })  # fmt: skip


def test_a_pointer_from_a_table_is_made_at_its_low_byte():
    machine = machine_for("ld hl,(0x4100) || org 0x4100 | dw t | ram | t: | ds 4 | endram")
    machine.run_until(0x4010)
    tracker = Tracker(machine.system, {}, print, bool)
    assert (tracker.began_at, tracker.steps) == (("", 0), 0)
    tracker._step()
    assert tracker._tags["h"].made_at == ("cartridge", 0x100)
