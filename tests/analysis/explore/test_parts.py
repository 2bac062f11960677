"""The explorer's small parts, on values that can be worked out by hand."""

from collections import Counter

import numpy as np
import pytest

from msxbench.analysis.autoplay import autoplay, start_keys
from msxbench.analysis.explore import holds, novelty, shrink, spelling
from msxbench.analysis.explore.holds import Hold
from msxbench.analysis.explore.spelling import Spell
from msxbench.replay import Replay
from tests.sources import lines, machine

IDLE = lines("ei | idle: | halt | jr idle")
PLACE = "cartridge", 5


def held(*pairs):
    return tuple(Hold(frozenset(keys), frames) for keys, frames in pairs)


@pytest.mark.parametrize(
    ("frames", "left"),
    [
        (0, []),
        (1, [("a", 1)]),
        (5, [("a", 5)]),
        (6, [("a", 5), ("", 1)]),
        (99, [("a", 5), ("", 4)]),
    ],
)
def test_cutting_joins_what_is_alike_and_drops_what_is_empty(frames, left):
    assert holds.cut(held(("a", 2), ("b", 0), ("a", 3), ("", 4)), frames) == held(*left)


def test_a_replay_becomes_holds():
    assert holds.from_replay(Replay({2: "a", 5: ""}, 9)) == held(("", 2), ("a", 3), ("", 4))


def test_shrinking_goes_by_halves_and_counts_keys_first():
    assert [shrink._halves(number) for number in (1, 2, 13)] == [[], [1], [6, 3, 1]]
    assert shrink._size(held(("ab", 3), ("", 4), ("c", 2))) == (3, 9, 5)


def test_every_value_of_a_cell_is_new_once():
    seen, cell, values = novelty.SeenValues(), np.full(256, 9), np.arange(256).astype(np.uint8)
    seen.add(cell[::3], values[::3])
    assert seen.are_new(cell, values).tolist() == [value % 3 != 0 for value in range(256)]
    assert seen.count(np.array([8, 9])).tolist() == [0, 86]


def test_cells_are_ram_and_registers_but_no_rom():
    m = machine(IDLE)
    m.run_until("idle")
    m.memory[0xC000], m.board.cpu["bc"] = 7, 0x1234
    cells = novelty.cells(m)
    assert len(cells) == novelty.CELLS == 65536 + 22
    assert not cells[:0x8000].any()
    assert cells[[0xC000, 0x10000, 0x10001]].tolist() == [7, 0x34, 0x12]


def test_code_is_new_once_until_it_is_forgotten():
    m = machine(lines("again: | ld a,1 | jr again"))
    m.run_until("start")
    code, at = novelty.NewCode(m), m.registers.pc - 0x4000
    for _ in range(2):
        m.run_frames(1)
        assert sorted(code.take()) == [("cartridge", at), ("cartridge", at + 2)]
        m.run_frames(1)
        assert code.take() == []
        code.forget()


@pytest.mark.parametrize(
    ("backwards", "word", "latest"), [(False, "abxx", "b"), (True, "xxab", "a")]
)
def test_a_word_is_filled_up_and_typed_with_return(backwards, word, latest):
    task = Spell(("x",), 4, 3, ("a", "b"), backwards)
    taps = [held(([key], 3), ("", 3)) for key in [*word, "return"]]
    assert task.holds("x") == sum(taps, ()) and task.latest == latest
    assert holds.length(task.holds("")) == 30


@pytest.mark.parametrize(
    ("known", "before", "scores", "sequels"),
    [
        ("", 0, [0, 1, 0, 0], [("b", True), ("b", False)]),
        ("d", 1, [2, 2, 2, 1], [("da", False)]),
        ("d", 1, [2, 2, 2, 2, 1], []),
        ("d", 1, [2, 1, 1], []),
        ("d", 2, [2, 1, 1, 1], []),
        ("d", 2, [1, 1, 1, 2], [("dd", False)]),
        ("d", 3, [1, 1, 1, 2], []),
        ("dd", 1, [2, 1, 1, 1], []),
    ],
)
def test_the_next_letter_is_the_one_that_scores_best(known, before, scores, sequels):
    task = Spell((), 3, 1, tuple(known), best={PLACE: before} if known else {})
    by_key = {key: Counter({PLACE: score}) for key, score in zip("abcde", scores, strict=False)}
    found = spelling._sequels(task, by_key)
    assert [("".join(one.known), one.backwards) for one in found] == sequels
    assert all(one.best == {PLACE: max(scores)} for one in found)


def test_each_word_is_typed_from_the_same_start():
    m, frames = machine(IDLE), []

    def run(m, hold):
        frames.append(m.frame)
        m.run_frames(1)
        return "b" not in hold.keys

    spelt = spelling.Speller(m, run).spell(m.system.save(), Spell(("a", "b"), 1, 1))
    assert frames == [0, 1, 2, 3, 0, 1, 2, 3, 0] and spelt.suspects == ["b"]


def test_a_game_is_started_with_four_taps_of_space():
    m = machine(IDLE)
    replay = start_keys(m)
    assert holds.from_replay(replay) == held(("", 40), *[(["space"], 6), ("", 34)] * 4)
    assert replay.sha1 == m.identity["sha1"]


def test_autoplay_taps_and_steers_as_a_player_can():
    m = machine(IDLE)
    replay = autoplay(m, 20_000)
    assert replay.length == 20_000 and replay == autoplay(m, 20_000, seed=0)
    played = holds.from_replay(replay)[9:-1]
    assert {hold.frames for hold in played[::2]} == set(range(4, 11))
    assert {hold.frames for hold in played[1::2]} == set(range(4, 31))
    steering = [hold.keys & {"left", "right", "up", "down"} for hold in played]
    assert {len(keys) for keys in steering} == {0, 1, 2}
    assert {"left", "right"} not in steering and {"up", "down"} not in steering
    assert any("joy1-up" in hold.keys for hold in played)
    assert 0.85 < np.mean(["space" in hold.keys for hold in played[::2]]) < 0.95
