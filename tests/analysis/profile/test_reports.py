"""Reports of a profile, from numbers that are easy to work out."""

from types import SimpleNamespace as Record

import numpy as np
import pytest

from msxbench.analysis.profile.counting import BudgetExceeded, Profile, profile
from msxbench.analysis.profile.load_picture import ticks
from msxbench.analysis.profile.report import report
from msxbench.errors import UsageError
from tests.sources import lines, machine


def made_up(is_setup=(True, False, False, False)):
    return Record(
        frames=4,
        cycles=10_000,
        routines={
            "main": Record(name="main", calls=0, own=6000, inclusive=9000, waiting=1000),
            "draw": Record(name="draw", calls=2, own=3000, inclusive=3000, waiting=0),
        },
        lines=[
            Record(place="a.asm:1", runs=1, cycles=0, text="nop"),
            Record(place="a.asm:2", runs=1000, cycles=5000, text="x" * 61),
        ],
        is_setup=is_setup,
        load=np.array([1, 0.2, 0.3, 1]),
        worst_frame=Record(number=3, busy=2500, share=1),
        cause=lambda worst: ["why"],
    )


def test_the_whole_report():
    assert "\n".join(report(made_up(), 0)).splitlines() == [
        "routine     calls           own            inclusive          per call       waiting",
        "main            0         6,000  60.0%         9,000  90.0%                    1,000",
        "draw            2         3,000  30.0%         3,000  30.0%      1,500",
        "",
        "line           runs        cycles",
        "a.asm:2       1,000         5,000  50.0%  " + "x" * 60,
        "",
        "Share of a frame used: least 20%, median 30%, mean 50%, 95th percentile 100%, most 100%.",
        "No time was left in 1 of 3 frames.",
        "Left out: 1 of 4 frames, for starting up or with the display off.",
        "",
        "The worst frame is 3, with 2,500 cycles (100.0%):",
        "why",
    ]


def test_top_says_how_many_are_left_out():
    assert list(report(made_up(), 1))[2] == "... and 1 more; --top 0 lists all"
    assert list(report(made_up(), 2)) == list(report(made_up(), 0))


@pytest.mark.parametrize("is_setup", [False, True])
def test_frames_that_are_all_alike_all_count(is_setup):
    text = "\n".join(report(made_up([is_setup] * 4), 0))
    assert "in 2 of 4 frames" in text and "Left out" not in text


@pytest.mark.parametrize(
    ("first", "frames", "numbers"),
    [
        (0, 10, range(11)),
        (1, 11, range(2, 13, 2)),
        (0, 21, range(0, 21, 5)),
        (7, 51, range(10, 51, 10)),
    ],
)
def test_the_axis_has_round_numbers(first, frames, numbers):
    assert ticks(first, frames) == numbers


@pytest.mark.parametrize(
    "frames_of",
    [lambda p: p.frames, lambda p: len(p.load), lambda p: round(p.cycles / (228 * 262))],
    ids=["frames", "load", "cycles"],
)
def test_whichever_result_is_read_first_is_up_to_date(frames_of):
    m = machine(lines("ei | idle: | halt | jr idle"))
    m.run_frames(20)
    with Profile(m) as counted:
        m.run_frames(3)
        assert frames_of(counted) == 3


def test_a_profile_and_its_budget_in_words():
    # 100 iterations of 14 cycles but the last of 9, 8 for `ld b` and 11 for `ret`.
    text = "di | again: | inc c | call work | jr again | work: | ld b,100 | djnz $ | ret"
    m = machine(lines(text))
    m.run_frames(4)
    result = profile(m, 3)
    said = list(report(result, top=1))
    name, calls, *_, each = said[1].split()
    assert (name, int(calls)) == ("work", pytest.approx(3 * 59736 / (1414 + 36), abs=2))
    assert int(each.replace(",", "")) == pytest.approx(1414, rel=0.02)
    assert said[2] == "... and 1 more; --top 0 lists all"
    assert said[4].endswith("djnz $")
    # The first frame may start a few cycles late, and then does not count as full.
    assert said[6] in {f"No time was left in {full} of 3 frames." for full in (2, 3)}
    busiest = max(result.busy)
    result.assert_frame_budget(cycles=busiest + 1)
    for budget, words in ({}, "100%"), ({"share": 0.5}, "50%"), ({"cycles": 999}, "999 cycles"):
        with pytest.raises(BudgetExceeded, match=f"the budget is {words}"):
            result.assert_frame_budget(**budget)
    for share in 0, 1.01:
        with pytest.raises(UsageError, match="from 0 to 1"):
            result.assert_frame_budget(share)
    assert list(report(profile(m, 0), 1)) == ["No frame was finished."]


def test_percentiles_and_the_width_of_the_names_that_are_shown():
    counted = made_up([False] * 101)
    counted.frames, counted.load = 101, np.arange(101) / 100
    counted.routines["draw"].name = "a_very_long_name"
    assert next(report(counted, 1)).startswith("routine     calls")
    summary = "least 0%, median 50%, mean 50%, 95th percentile 95%, most 100%."
    assert f"\nShare of a frame used: {summary}" in report(counted, 1)
