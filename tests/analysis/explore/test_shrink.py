"""Which candidates the shrinker tries, and from which position."""

from itertools import islice
from unittest.mock import Mock

from msxbench.analysis.explore import shrink
from msxbench.analysis.explore.player import Fault
from msxbench.analysis.explore.shrink import Shrinker
from tests.analysis.explore.test_limits import held


class Door:
    """A player without a machine: the fault comes with the first frame of `z`."""

    is_dead = False

    def load(self, position):
        self.past, self.played, self.faults = list(position or ()), [], []

    def save(self):
        return (*self.past, *self.played)

    def play(self, hold):
        if "z" in hold.keys:
            self.faults = [Fault("door", None, sum(one.frames for one in self.save()) + 1)]
        self.played.append(hold)


def test_shrinking_keeps_the_positions_that_a_candidate_shares_with_the_best_so_far():
    door = Door()
    shrinker = Shrinker(door, held("a2 b2 c2 z1"), Fault("door", None, 7))

    def tried(text):
        shrinker._try(held(text))
        return tuple(door.past), shrinker._positions[1:], shrinker.holds

    a, ab, abc = held("a2"), held("a2 b2"), held("a2 b2 c2")
    assert tried("a2 b2 c2 y1") == ((), [a, ab, abc], held("a2 b2 c2 z1"))
    assert tried("a2 b2 d2 z1") == (ab, [a, ab, abc], held("a2 b2 c2 z1"))  # it is no smaller
    assert tried("a2 b2 z1") == (ab, [a, ab], held("a2 b2 z1"))
    assert tried("a2 b1 z1") == (a, [a], held("a2 b1 z1"))
    assert tried("a1 b1 z1") == ((), [], held("a1 b1 z1"))


def test_a_position_after_the_fault_is_not_kept():
    shrinker = Shrinker(Door(), held("a2 b2 z1"), Fault("door", None, 5))
    shrinker._positions = [None, held("a2"), held("a2 b2")]
    shrinker._player.play = lambda hold: shrinker._player.faults.append(Fault("door", None, 4))
    shrinker._try(held("a2 b2 y1"))
    assert (shrinker.holds, shrinker._positions) == (held("a2 b2"), [None, held("a2")])


def test_each_hold_is_shortened_by_itself_and_to_no_less_than_one_frame():
    shrinker = Shrinker(None, held("4 a2"), Fault("", None, 6))
    assert list(shrinker._candidates())[-3:] == [held("4 a1"), held("2 a2"), held("3 a2")]
    shrinker = Shrinker(None, held("4"), Fault("", None, 4))
    candidates = shrinker._candidates()
    assert list(islice(candidates, 2)) == [held("4"), held("2")]
    shrinker.holds = held("1")
    assert list(candidates) == [held("1")]


def test_holds_that_have_gone_meanwhile_are_not_shortened():
    shrinker = Shrinker(None, held("a1 b1 c1"), Fault("", None, 3))
    candidates = shrinker._candidates()
    assert list(islice(candidates, 8))[-1] == held("a1 b1 1")
    shrinker.holds = held("a1")
    assert list(candidates) == [held("1")]


def test_shrinking_ends_when_its_time_has_passed(monkeypatch):
    monkeypatch.setattr(shrink, "time", Mock(perf_counter=Mock(side_effect=[1, 3, 3.1])))
    shrinker = Shrinker(None, held("a1"), Fault("", None, 1))
    shrinker._try = Mock()
    shrinker.run(2)
    assert shrinker._try.call_count == 1
