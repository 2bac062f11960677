"""The call stack of a profile, shown one jump, call or return at a time."""

import pytest

from msxbench.analysis import kinds
from msxbench.analysis.profile.callstack import CallStack, CodePlace

TOP = 0xF000
FACTS = {
    "label": ["has_label", "has_source"],
    "unreached": ["has_label", "has_source", "begins_after_jump"],
    "routine": ["has_label", "has_source", "begins_after_jump", "begins"],
    "inside": ["has_source"],
    "bare": [],
}


def place(address, what="inside", chip="cartridge"):
    made = CodePlace(chip, address)
    for fact in FACTS[what]:
        setattr(made, fact, True)
    return made


class Run:
    """It starts in the routine at 4000h. Routines go by their addresses, and SP by its depth."""

    def __init__(self, *calls):
        self.main = place(0x4000, "routine")
        self.stack = CallStack(place(0x4002), TOP, self.around)
        self.sp = TOP
        for origin, target in calls:
            self.call(origin, target)

    def around(self, where):
        return self.main if where.address < 0x4100 else place(where.address & 0xFF00, "routine")

    def do(self, kind, origin, target, change=0):
        origin, target = (place(one) if isinstance(one, int) else one for one in (origin, target))
        self.sp += change
        self.stack.follow(kind, origin, 3, target, self.sp)
        return [frame.routine.address for frame in self.stack.frames]

    def call(self, origin, target):
        return self.do(kinds.CALL, origin, target, -2)

    def ret(self, target, change=0):
        return self.do(kinds.RETURN, 0x7FFF, target, 2 + change)


def nested():
    return Run((0x4010, 0x5000), (0x5010, 0x6000))


def test_a_return_ends_the_routine_that_was_to_come_back_there():
    run = nested()
    assert [frame.return_address for frame in run.stack.frames[1:]] == [0x4013, 0x5013]
    assert run.ret(0x5013) == [0x4000, 0x5000]
    assert run.ret(0x4013) == [0x4000]
    assert nested().do(kinds.INDIRECT_JUMP, 0x6001, place(0x5013, "unreached"), +2)[-1] == 0x5000
    assert Run((0x4010, 0x4000)).do(kinds.INDIRECT_JUMP, 0x4001, place(0x4013, chip="ram"), +2) == [
        0x4000
    ]
    assert nested().ret(0x4013, +2) == [0x4000]
    assert nested().do(kinds.INDIRECT_JUMP, 0x6001, 0x5013, +2) == [0x4000, 0x5000]
    assert nested().do(kinds.INDIRECT_JUMP, 0x6001, 0x5013, +1) == [0x4000, 0x5000]
    assert nested().do(kinds.INDIRECT_JUMP, 0x6001, 0x5013) == [0x4000, 0x5000, 0x6000]


def test_a_return_address_may_be_moved_on_but_not_to_another_routine():
    assert nested().ret(0x5015) == [0x4000, 0x5000]
    assert nested().ret(0x4015, +2) == [0x4000]
    run = nested()
    run.do(kinds.JUMP, 0x6001, place(0x6800, "routine"))
    assert run.ret(0x5015) == [0x4000, 0x5000]
    assert nested().ret(place(0x7000, "routine")) == [0x4000, 0x5000, 0x7000]
    assert nested().ret(0x6005, -2) == [0x4000, 0x5000, 0x6000]  # `push` and `ret`
    assert nested().ret(place(0x6005, "label"), -2) == [0x4000, 0x5000, 0x6000, 0x6005]


@pytest.mark.parametrize(("depth", "is_found"), [(15, True), (16, False)])
def test_a_moved_return_address_is_looked_for_in_15_frames(depth, is_found):
    run = Run(*[(0x4010, 0x5000 + 0x100 * n) for n in range(20)])
    for frame in run.stack.frames:
        frame.saved_sp = True
    assert len(run.ret(0x4020, 2 * depth - 2)) == (21 - depth if is_found else 21)


def test_a_return_from_the_first_routine_starts_anew_where_it_lands():
    assert Run().ret(0x4345) == [0x4300]
    assert Run().ret(0x4345, -1) == [0x4300]
    assert nested().ret(place(0x4345, "routine"), +2) == [0x4345]
    assert Run().ret(0x4345, -2) == [0x4000]
    assert nested().ret(0x4345, +4) == [0x4300]
    assert nested().ret(0x4345, +2) == [0x4000]


JUMPS = [
    # what is there, and whether it begins a routine: after jp, after jp (hl), after a branch
    ("routine", True, True, True),
    ("unreached", True, True, False),
    ("label", False, True, False),
    ("inside", False, False, False),
    ("bare", False, True, False),
]


@pytest.mark.parametrize(("what", "direct", "indirect", "branch"), JUMPS)
def test_which_jumps_begin_a_routine(what, direct, indirect, branch):
    ways = (kinds.JUMP, direct), (kinds.INDIRECT_JUMP, indirect), (kinds.PLAIN, branch)
    for kind, begins in ways:
        found = nested().do(kind, 0x6001, place(0x7000, what))
        assert found[2:] == ([0x6000, 0x7000] if begins else [0x6000])


def test_outside_all_calls_any_label_takes_the_place_of_the_last():
    for kind in kinds.JUMP, kinds.PLAIN, kinds.SAVE_SP:
        assert Run().do(kind, 0x4001, place(0x7000, "label")) == [0x7000]
        assert Run().do(kind, 0x4001, place(0x7000, "label"), -1) == [0x4000, 0x7000]
        assert Run().do(kind, 0x4001, 0x7000) == [0x4000]


def test_a_jump_to_another_chip_begins_a_routine_and_one_inside_the_firmware_never_does():
    assert nested().do(kinds.JUMP, 0x6001, place(0xC000, chip="ram"))[-2:] == [0x6000, 0xC000]
    for chip in "bios", "subrom":
        origin, target = place(0x4D, chip=chip), place(0x200, "routine", chip)
        assert nested().do(kinds.JUMP, origin, target)[-1] == 0x6000


@pytest.mark.parametrize(("chip", "begins"), [("cartridge", True), ("ram", True), ("bios", False)])
def test_what_has_been_called_is_known_as_a_routine(chip, begins):
    Run().call(0x4010, target := place(0x5000, "bare", chip))
    assert (target.begins, target.has_label, target.begins_after_jump) == (begins, begins, True)


def test_a_loop_through_routines_does_not_grow_the_stack_but_one_through_a_call_does():
    first, second, third = (place(at, "routine") for at in (0x5000, 0x6000, 0x7000))
    run = Run((0x4010, first))
    run.do(kinds.JUMP, 0x5001, second)
    assert run.do(kinds.JUMP, 0x6001, third) == [0x4000, 0x5000, 0x6000, 0x7000]
    assert run.do(kinds.JUMP, 0x7001, second) == [0x4000, 0x5000, 0x6000]
    assert run.do(kinds.JUMP, 0x6001, second, +2) == [0x4000, 0x5000, 0x6000]
    assert run.do(kinds.JUMP, 0x6001, first, -2) == [0x4000, 0x5000]
    run.call(0x5001, second)
    assert run.do(kinds.JUMP, 0x6001, first) == [0x4000, 0x5000, 0x6000, 0x5000]
    run = Run()
    run.do(kinds.JUMP, 0x4001, first, -2)
    assert run.do(kinds.JUMP, 0x5001, run.main) == [0x4000]


def test_a_routine_that_has_popped_its_return_address_lasts_while_its_own_code_runs():
    for address, is_own in (0x5FFF, False), (0x6000, True), (0x60FF, True), (0x6100, False):
        assert (0x6000 in nested().do(kinds.JUMP, 0x6001, address, +2)) == is_own
        assert (0x6000 in nested().do(kinds.CALL, address, 0x7000, +1 - 2)) == is_own
        assert 0x6000 in nested().call(address, 0x7000)
    assert nested().do(kinds.INDIRECT_JUMP, 0x6001, place(0x6005, "label"), +2) == [0x4000, 0x5000]
    assert nested().do(kinds.JUMP, 0x6001, 0x7000, +6) == [0x4000]


def test_code_just_before_the_call_is_the_callers_though_the_routine_is_near():
    for origin, address, is_own in (0x5020, 0x5017, True), (0x5020, 0x5018, False):
        assert (0x5000 in Run((origin, 0x5000)).do(kinds.JUMP, 0x5001, address, +2)) == is_own
    assert Run((0x5000, 0x5000)).do(kinds.JUMP, 0x5001, 0x5002, +2) == [0x4000, 0x5000]


def test_loading_sp_ends_what_is_left_behind_or_starts_another_stack():
    def loaded(change):
        return nested().do(kinds.LOAD_SP, 0x6001, 0x6004, change)

    assert loaded(0) == loaded(-1024) == [0x4000, 0x5000, 0x6000]
    assert loaded(1) == loaded(2) == [0x4000, 0x5000]
    assert loaded(3) == [0x4000]
    assert loaded(4) == loaded(-1025) == [0x6000]
    run = Run()
    run.do(kinds.LOAD_SP, 0x4001, 0x4004, -10)
    assert (run.stack.top().sp, run.stack.top().path.entries) == (TOP - 10, 1)


def test_a_routine_that_has_saved_sp_may_move_it_anywhere():
    run = nested()
    run.do(kinds.SAVE_SP, 0x6001, 0x6005)
    assert run.do(kinds.LOAD_SP, 0x6005, 0x6008, +100) == [0x4000, 0x5000, 0x6000]
    assert run.do(kinds.JUMP, 0x6008, 0x7000) == [0x4000, 0x5000, 0x6000]


def test_an_interrupt_has_a_path_of_its_own_and_returns_to_what_it_came_before():
    run = nested()
    assert run.do(kinds.TAKE_INTERRUPT, 0x6005, place(0x38, chip="bios"), -2)[-1] == 0x38
    assert (run.stack.top().path.depth, run.stack.top().return_address) == (1, 0x6005)


def test_each_chain_is_one_path_and_counts_its_entries():
    run, leaf = Run(), place(0x5000)
    for _ in range(2):
        run.call(0x4010, leaf)
        run.call(0x5010, leaf)
        run.ret(0x4013, +2)
    found = [(p.routine.address, p.depth, p.entries, p.work, p.waiting) for p in run.stack.paths]
    assert found == [(0x4000, 1, 1, 0, 0), (0x5000, 2, 4, 0, 0)]


def test_a_path_has_at_most_64_routines():
    run = Run(*[(0x4010, 0x5000 + n) for n in range(65)])
    assert [path.depth for path in run.stack.paths] == [*range(1, 65), 64, 64]
    assert run.stack.top().path.parent.routine.address == 0x5000 + 61


def test_calls_that_never_return_lose_the_oldest_frames():
    leaf = place(0x5000)
    stack = CallStack(leaf, TOP, lambda where: where)
    for depth in range(1, 8193):
        assert len(stack.frames) == depth
        stack.follow(kinds.CALL, leaf, 3, leaf, TOP - 2 * depth)
    assert (len(stack.frames), stack.frames[0].sp, stack.frames[1].sp) == (4097, TOP, TOP - 8194)
