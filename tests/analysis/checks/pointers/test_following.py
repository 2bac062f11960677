"""What is made of each access by a pointer, and when it is reported."""

import re

from msxbench.analysis.checks.memory.past import RecentPast
from msxbench.analysis.checks.pointers.following import Pointers
from msxbench.analysis.checks.pointers.origins import origins_of
from msxbench.analysis.checks.pointers.tags import Access, Tag, Way
from tests.analysis.checks.running import checker_of, holds, machine_for, part

INDEX, LOOP, FIXED = Way.INDEX, Way.LOOP, Way.FIXED
DATA = """jumps: | dw idle,idle | sines: | db 1,2,3,4 | colours: | db 5,6,7,8
    ram | shots: | ds 8 | map: | ds 30 | ball_x: | ds 8 | ball_y: | ds 8 | one: | ds 1 | two: | ds 2
    endram"""
MADE = "cartridge", 0x10


class Told:
    """The check is told of accesses by a `ld a,(hl)` at 4010h, or by one before `djnz` at 4011h."""

    def __init__(self, text="ld a,(hl) | ld a,(hl) | djnz $", **options):
        self.machine = machine_for(f"{text} || work: | ret | {DATA}")
        self.checker = checker_of([Pointers], self.machine, **options)
        self.machine.run_until(0x4010)
        self.check = part(self.checker, Pointers)
        self.findings = self.check.findings

    def tag(self, name="shots", way=LOOP, **more):
        return Tag(origins_of(self.machine.program).target(name), MADE, way, **more)

    def access(self, offset, way=LOOP, kind="write", name="shots", pc=0x4010, length=0, **more):
        tag = self.tag(name, way, **more)
        self.check._accessed(Access(tag, pc, tag.target.start + offset, kind, length))
        return self

    def offsets(self):
        return [int(re.search(r"offset (-?\d+)", one.message)[1]) for one in self.checker.findings]

    def next_frames(self, count=1):
        self.machine.board.vdp.frame += count
        self.check.end_of_frame()
        return self


def test_an_index_or_a_ring_is_reported_at_once_and_a_loop_when_it_has_ended():
    ring = {"fetched_at": MADE}
    for access, at_once, later in [
        ({"offset": 8, "way": INDEX}, [8], [8]),
        ({"offset": 8}, [], [8]),
        ({"offset": 8, **ring}, [8], [8]),
        ({"offset": 9, **ring}, [], [9]),
        ({"offset": 8, "kind": "read", **ring}, [], [8]),
        ({"offset": 8, "length": 9, **ring}, [], [8]),
        ({"offset": 8, "kind": "read", "pc": 0x4011}, [], []),  # for a round that does not come
        ({"offset": 9, "kind": "read", "pc": 0x4011}, [], [9]),
        ({"offset": 8, "pc": 0x4011}, [], [8]),
    ]:
        told = Told().access(**access)
        assert (told.offsets(), told.next_frames().offsets()) == (at_once, later), access


def test_a_loop_is_judged_by_its_farthest_access():
    assert Told().access(8).access(10).access(9).next_frames().offsets() == [10]
    assert Told().access(8).access(0).offsets() == [8]  # it has begun again
    assert Told().access(8).access(0, kind="read").offsets() == []
    told = Told().access(8)
    told.findings.on_hang.emit()
    assert told.offsets() == [8]


def test_a_pointer_in_a_variable_has_ended_its_walk_after_20_frames():
    told = Told().access(8)
    told.check._tracker.kept[0xC100] = told.tag(), 0
    assert told.next_frames(5).access(8).next_frames(15).offsets() == []
    assert told.next_frames().offsets() == [8]


def test_a_pointer_that_has_left_on_purpose_once_is_left_alone():
    def later(*first, **more):
        return Told().access(*first, **more).access(8, INDEX).offsets()

    assert [later(8, FIXED), later(7, FIXED), later(8, FIXED, "jump")] == [[], [8], [8]]
    assert later(2000, INDEX) == []


def test_an_index_that_goes_on_into_a_relative_becomes_a_note():
    def after(*offsets, name="ball_x"):
        told = Told()
        for offset in offsets:
            told.access(offset, INDEX, "read", name)
        return [(finding.is_note, finding.count) for finding in told.checker.findings]

    holds(
        after, {8: [(False, 1)], (8, 9): [(False, 2)], (8, 12): [(True, 2)], (12, 8): [(True, 2)]}
    )
    assert after(8, 46, name="shots") == [(False, 2)]


def test_an_overrun_does_damage_or_gives_a_bad_pointer():
    def effect(*accesses):
        told = Told()
        for access in accesses:
            told.findings.forget_damage()
            told.access(*access).next_frames(0)
        return bool(told.findings.damage), bool(told.findings._bad_pointer)

    write = 8, INDEX
    assert (effect(write), effect(write, write)) == ((True, False), (False, True))
    assert effect((8, INDEX, "read")) == (False, True)
    assert effect((4, INDEX, "read", "jumps")) == (True, False)
    assert effect((46, INDEX, "read")) == (False, False)  # a note


def test_a_loop_that_is_one_too_long_is_no_result_of_earlier_damage():
    def count(*access):
        told = Told().access(30, INDEX, name="map")
        told.machine.board.cpu["pc"] = 0x4011
        return len(told.access(*access).next_frames(0).offsets())

    holds(count, {8: 2, 9: 1, (8, INDEX): 1})


def test_clearing_forgets_the_walks_and_indexes_and_a_state_has_only_sound_pointers():
    told = Told().access(8).access(8, INDEX, name="ball_x")
    told.check._tracker.start()
    told.checker.clear()
    assert not told.check._tracker.is_chasing
    assert told.next_frames().access(12, INDEX, name="ball_x").offsets() == [12]

    def row(address, name="shots", stride=1):
        return [address, 0xC001, name, "cartridge", 0x10, 1, stride, 0x4011]

    told.access(8).check._tracker.kept[5] = told.tag(), 0
    sound = [row(0), row(0xFFFF)]
    told.check.load({"kept": [*sound, row(-1), row(0x10000), row(1, "gone"), row(2, stride=0)]})
    assert (told.check.save(), told.next_frames(3).offsets()) == ({"kept": sound}, [12])


def test_what_python_writes_or_calls_ends_a_pointer():
    told = Told()
    kept = told.check._tracker.kept
    kept |= dict.fromkeys(range(0xC0FF, 0xC104), (told.tag(), 0))
    told.machine.memory[0xC100:0xC102] = b"ab"
    assert list(kept) == [0xC0FF, 0xC103]
    told.access(8).check._tracker.adopt("hl", told.tag())
    kept.clear()
    looks = told.check._looks
    told.machine.system.on_call.emit("work", 1, False)
    assert (told.offsets(), told.check._looks) == ([8], looks + 1)


def test_only_a_pointer_to_several_bytes_or_into_the_rom_is_worth_following():
    def is_followed(name, ignore=()):
        told = Told(f"ld hl,{name}", ignore=ignore)
        is_watched = told.check._makers.looks_at(told.machine.board.slots.windows[2], 0x10)
        assert part(told.checker, RecentPast).wanted == is_watched
        return is_watched

    holds(is_followed, {
        "one": False, "two": True, "work": True, "(two)": False, ("two", "overrun"): True,
        ("two", ("overrun", "wrong-bank")): False,
    })  # fmt: skip
