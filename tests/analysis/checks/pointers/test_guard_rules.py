"""Where a guard is set, when it looks back, and what is made of the second look."""

from unittest.mock import MagicMock, Mock, call

import pytest

from msxbench.analysis.checks.pointers import following, guards
from msxbench.analysis.checks.pointers.following import Pointers
from msxbench.analysis.checks.pointers.guards import Guard, SecondLook
from msxbench.analysis.checks.pointers.origins import Target
from msxbench.analysis.checks.pointers.tags import Access, Tag, Way
from msxbench.hardware.memory.banks import TRAP
from msxbench.program import Extent
from tests.analysis.checks.running import checker_of, holds, machine_for, part

INDEX, LOOP = Way.INDEX, Way.LOOP
START, END = 0xC100, 0xC120
TABLE = Target("table", Extent(START, -1, END - START, "variable"))
MADE, BEGAN, FETCHED = (("cartridge", offset) for offset in (0x100, 0x200, 0x300))
CODE = """nop | store: | ld (ix+3),a | copy: | ldi | neither: | nop | ahead: | ld a,(hl) | djnz $
    fetch: | ld hl,(0xC200)"""


@pytest.fixture
def check():
    """Its rations only note what they are asked."""
    machine = machine_for(CODE)
    check = part(checker_of([Pointers], machine), Pointers)
    machine.run_until(0x4011)
    check._chases, check._uses, check._ends = Mock(), Mock(), Mock()
    check._tracker.began_at = BEGAN
    return check


def at(check, label):
    return check.machine.program.symbols[label]


def access(offset, way=LOOP, kind="read", pc=0x4011, made_at=MADE, **tag):
    return Access(Tag(TABLE, made_at, way, **tag), pc, START + offset, kind)


def learn(check, label, *arguments, **tag):
    check._guards, check._fences, check._uses, check._ends = {}, {}, Mock(), Mock()
    check._learn(used := access(*arguments, pc=at(check, label), **tag))
    return used.tag


def test_an_index_gets_a_guard_on_its_instruction_with_the_pair_that_it_uses(check):
    for label, kind, size, pair, displacement in [
        ("store", "write", 3, "ix", 3),
        ("copy", "write", 2, "de", 0),
        ("copy", "read", 2, "hl", 0),
        ("neither", "read", 1, "", 0),  # as in a copy by the BIOS
    ]:
        learn(check, label, 1, INDEX, kind)
        site, users = ("cartridge", at(check, label) - 0x4000), {at(check, label) + size}
        guard = Guard({TABLE}, {MADE, BEGAN}, users, {}, pair, displacement, 0, 0, 0)
        assert (check._guards, check._fences) == ({site: guard}, {})
        assert check._uses.mock_calls == [call.add(site)] * bool(pair)
    learn(check, "copy", 1, INDEX, fetched_at=FETCHED)
    assert [guard.makers for guard in check._guards.values()] == [{FETCHED, BEGAN}]


def test_a_loop_gets_a_fence_where_it_would_land_and_is_long_from_16_rounds(check):
    for offset, stride, past, is_long in (
        (0, 1, 0, True),
        (1, 2, 1, True),
        (0, 3, 1, False),
        (1, 7, 4, False),
    ):
        tag = learn(check, "store", offset, LOOP, "write", stride=stride)
        [(site, guard)] = check._fences.items()
        assert (site, check._ends.mock_calls) == (("ram", END + past), [call.add(site)])
        assert guard.long_loops == ({at(check, "store"): ("ix", tag)} if is_long else {})


def test_an_instruction_that_a_shortcut_runs_gets_a_fence_but_no_guard(check):
    check.board.slots.marks[at(check, "copy")] |= TRAP
    learn(check, "copy", 0, INDEX)
    assert check._uses.mock_calls == []
    learn(check, "copy", 0, LOOP)
    assert check._ends.mock_calls == [call.add(("ram", END))]


def test_a_guard_looks_back_within_1024_bytes_of_its_table_while_looks_are_left(check):
    site = "cartridge", 0x11

    def outcome(address, looks=1, doubts=0, known=(0, 0)):
        guard = check._guards[site] = Guard({TABLE}, pair="ix", displacement=3, doubts=doubts)
        guard.low, guard.high = known
        check._cpu["ix"], check._looks = address - 3, looks
        check._look_back, check._uses = Mock(), Mock()
        check._guard(0x4011)
        check._uses.spend.assert_called_once_with(site)
        if check._uses.drop.called:
            return "gives up"
        return "looks" if check._look_back.called else (guard.low, guard.high)

    nothing, other = (0, 0), (END, END + 4)
    holds(outcome, {
        START: (START, END), END - 1: (START, END), START - 1: "looks", END: "looks",
        START - 1023: "looks", START - 1024: nothing, END + 1023: "looks", END + 1024: nothing,
        (END, 1, 0, other): other, (END + 4, 1, 0, other): "looks",
        (END, -719): "looks", (END, -720): nothing, (END, 1, 1): "looks", (END, 0, 1): nothing,
        (END, 1, 2): "looks", (END, 1, 3): "gives up",
    })  # fmt: skip
    check._tracker.start()
    assert outcome(END) == nothing


def test_a_fence_looks_back_once_and_only_for_the_instructions_of_its_loop(check):
    site = "ram", END

    def outcome(user, looks):
        check._fences[site], check._looks = Guard(users={user}), looks
        check._look_back, check._ends = Mock(), Mock()
        check._fence(END, 0)
        check._ends.spend.assert_called_once_with(site)
        return check._look_back.called, check._ends.drop.called

    holds(
        outcome,
        {(0x4011, 1): (True, True), (0x4011, 0): (False, True), (0x4012, 1): (False, False)},
    )


def test_what_a_second_look_has_found_is_reported_by_its_way(check, monkeypatch):
    def outcome(*found, has_seen_end=True):
        second = Mock(has_seen_end=has_seen_end, outside=lambda targets, kept: list(found))
        monkeypatch.setattr(following, "SecondLook", lambda *arguments: second)
        told, guard, check._looks = Mock(), Guard(), 100
        check._left, check._report = told.left, told.report
        check._look_back(guard, check.inspector.here())
        assert (guard.doubts, check._looks) == (1, 40)
        return [(name, arguments[0].address - START) for name, arguments, _ in told.mock_calls]

    ahead = access(32, pc=at(check, "ahead"))
    assert outcome() == outcome(ahead) == outcome(access(32), has_seen_end=False) == []
    assert outcome(access(33, INDEX)) == outcome(access(33, fetched_at=FETCHED)) == [("left", 33)]
    assert outcome(ahead, access(34), access(33)) == [("report", 34)]
    assert outcome(access(32)) == [("report", 32)]
    check._meant.add((MADE, TABLE))
    assert outcome(access(32)) == []


def test_a_chase_costs_its_steps_and_ten_more_and_a_variable_has_its_readers_watched(check):
    tracker = check._tracker
    tracker.steps, tracker.kept = 7, {0xC201: (Tag(TABLE, MADE), START)}
    check._chase_ended(True)
    check._chase_ended(True)
    reader = "cartridge", at(check, "fetch") - 0x4000
    spent = call.spend(BEGAN, 17)
    assert check._chases.mock_calls == [spent, call.add(reader), spent]
    check._windows = check._windows[::-1]
    assert check._watched(("ram", 0x0005)) == ("ram", 0xE005)


def test_a_walk_is_given_up_when_its_chase_is_cut_short(check):
    check._report = Mock()
    for made_at in MADE, FETCHED:
        check._left(access(32, made_at=made_at), Mock())
    check._tracker.cut_off = {MADE}
    check._chase_ended(False)
    assert [one.args[0].tag.made_at for one in check._report.mock_calls] == [FETCHED]


def test_there_are_twelve_looks_at_first_and_another_each_second(check):
    assert check._looks == 12 * 60
    check.end_of_frame()
    assert check._looks == 12 * 60 + 1
    turns = [rations.mock_calls for rations in (check._chases, check._uses, check._ends)]
    assert turns == [[call.next_frame()]] * 3


NOW, PC = 100_000, 0x4011


def second_look(since=0, found=(), **tracker):
    """With the second machine `since` cycles after the guard went off."""
    look = SecondLook(Mock(), Guard(), PC, NOW, Mock(is_candidate=lambda one: one.kind == "read"))
    look._cpu = MagicMock(now=lambda: NOW + since, halted=False)
    look._tracker, look._found = Mock(**{"cut_off": set(), "paused": None} | tracker), list(found)
    return look


def test_the_access_at_the_guard_is_the_one_within_30_cycles_and_its_loop_counts_after_it():
    def outcome(since, used, *found):
        look = second_look(since, found)
        look._accessed(used)
        return look._found[len(found) :] == [used], look._guard.targets == {TABLE}

    outside, inside, elsewhere = access(32), access(31), access(33, pc=0x5000)
    nothing, found, learnt = (False, False), (True, False), (False, True)
    holds(outcome, {
        (-31, outside): nothing, (-30, outside): found, (30, outside): found,
        (31, outside): nothing, (0, inside): learnt, (31, inside): nothing,
        (0, elsewhere): nothing, (0, access(32, kind="jump")): nothing,
        (99, elsewhere, outside): found, (99, inside, outside): nothing,
        (99, elsewhere, access(32, made_at=BEGAN)): nothing,
    })  # fmt: skip


def test_a_loop_has_ended_if_its_pointer_is_dropped_and_not_if_it_is_only_interrupted():
    def outcome(since, is_whole, cut_off=(), paused=None, halted=False, found=1):
        look = second_look(since, [access(32)] * found, cut_off=set(cut_off), paused=paused)
        look._cpu.halted = halted
        look._ended(is_whole)
        assert look._cpu.stop.called == (since >= -30)
        return look.has_seen_end

    holds(outcome, {
        (-31, True): False, (-30, True): True, (0, True, (MADE,)): True,
        (0, False, (MADE,)): False, (0, False, (BEGAN,)): True, (0, True, (), "paused"): False,
        (0, True, (), "paused", True): True, (0, False, (), None, False, 0): False,
    })  # fmt: skip


def test_a_long_loop_is_joined_while_its_pointer_is_in_the_table():
    def is_joined(address, pc=PC, is_chasing=False):
        look = second_look(is_chasing=is_chasing)
        look._guard.long_loops[PC] = "de", Tag(TABLE, MADE)
        look._cpu = {"de": address}
        look._join_loop(pc)
        return look._tracker.mock_calls == [call.adopt("de", Tag(TABLE, MADE))]

    holds(is_joined, {
        START - 1: False, START: True, END - 1: True, END: False,
        (START, PC + 1): False, (START, PC, True): False,
    })  # fmt: skip


def test_the_second_machine_runs_to_just_after_now_and_on_through_a_loop(monkeypatch):
    def last_cycles(way, is_chasing):
        monkeypatch.setattr(guards, "Tracker", Mock(return_value=Mock(is_chasing=is_chasing)))
        look = second_look(found=[access(32, way)])
        look._past = past = MagicMock()
        look.outside({}, {})
        past.twin_at.assert_called_once_with(NOW - 12_000)
        assert look._tracker.mock_calls == [call.stop(is_whole=look._cpu.halted), call.forget()]
        return [one.args[1] - NOW for one in past.run.call_args_list]

    holds(last_cycles, {
        (LOOP, True): [-2500, 30, 30_000], (LOOP, False): [-2500, 30], (INDEX, True): [-2500, 30],
    })  # fmt: skip


def test_an_access_inside_its_table_is_learnt_and_a_state_ends_the_chase(check):
    check._accessed(access(0, INDEX))
    assert list(check._guards) == [("cartridge", 0x11)]
    check._tracker.start()
    check.load(None)
    assert not check._tracker.is_chasing
