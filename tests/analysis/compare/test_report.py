"""The words and pictures of a comparison."""

from types import SimpleNamespace as Record

import numpy as np
import pytest

from msxbench.analysis.compare.cause import Parting, Store
from msxbench.analysis.compare.lockstep import Difference, Moment
from msxbench.analysis.compare.report import describe_difference, describe_sameness, pictures
from msxbench.analysis.coverage.measuring import FileCoverage


def side(sources=None, placed=(), data=b"", dropped=(), loading=0, dice=None):
    placed = [Record(kind=kind, offset=offset, size=size) for kind, offset, size in placed]
    program = Record(sources=sources or {}, placed=placed, data=data)
    machine, keys = Record(program=program), Record(length=60)
    return Record(machine=machine, keys=keys, dropped=dropped, loading=loading, dice=dice)


def profile(**own):
    routines = {name: Record(own=cycles) for name, cycles in own.items()}
    return Record(routines=routines, worst_frame=Record(busy=1234, share=0.125, number=len(own)))


def result(old=None, new=None, profiles=None, lines=None, partings=(), allowances=False, torn=0):
    return Record(
        play=Record(sides=(old or side(), new or side()), allowances=allowances, torn=torn),
        profiles=profiles or (profile(), profile()),
        coverage=Record(files={path: FileCoverage(ran) for path, ran in (lines or {}).items()}),
        partings=partings,
    )


def test_the_whole_report_of_the_same():
    unplaced = [("variable", 5, 9), ("padding", 9, 9), ("code", -1, 9)]
    old = side({"a.asm": ["nop", "ret"]}, [("code", 0, 4), ("data", 0x4000, 1), *unplaced])
    new = side(
        {"a.asm": ["nop", " di "]}, [("code", 0x1FFC, 6), ("data", 0x4000, 1), ("data", 0x7FFF, 1)]
    )
    profiles = profile(same=1, less=1010, gone=20), profile(same=1, less=1000, new=2000, also=0)
    assert list(describe_sameness(result(old, new, profiles, {"a.asm": {1: False, 2: False}}))) == [
        "The same: picture and sound agree in all 60 frames.",
        "",
        "cycles by routine                       old          new       change",
        "  all work                            1,031        3,001       +1,970",
        "  new                                     0        2,000       +2,000",
        "  gone                                   20            0          -20",
        "  less                                1,010        1,000          -10",
        "",
        "Worst frame: old 1,234 cycles (12.5%) in frame 3; new 1,234 cycles (12.5%) in frame 4.",
        "",
        "bytes by 8 KB bank                      old          new       change",
        "  all                                     5            8           +3",
        "  bank 1                                  0            2           +2",
        "  bank 3                                  0            1           +1",
        "",
        "Changed lines that never ran, so that this says nothing of them:",
        "  a.asm:2: di",
    ]


def test_without_source_a_bank_is_used_up_to_its_padding():
    old = side(placed=[("code", 0, 1)], data=b"\1" * 0x4000)
    new = side(data=b"\0\xff\1".ljust(0x2000, b"\xff") + b"\1\0\1\1\0")
    assert [" ".join(line.split()) for line in describe_sameness(result(old, new))][-5:] == [
        *("all 1 7 +6", "bank 0 1 3 +2", "bank 1 0 4 +4", ""),
        "Without the source of both, no lines can be compared.",
    ]


@pytest.mark.parametrize(("count", "after"), [(11, ""), (12, "  and 1 more")])
def test_a_table_has_twelve_rows(count, after):
    profiles = profile(), profile(**{f"r{n}": 100 - n for n in range(count)})
    said = list(describe_sameness(result(profiles=profiles)))
    assert (said[14].split()[0], said[15]) == ("r10", after)


def verdict(old, new, torn=0):
    said = list(describe_sameness(result(old, new, allowances=True, torn=torn)))
    return said[: said.index("")]


def test_verdicts_with_allowances():
    assert verdict(side(dice=Record(has_changed=False)), side()) == [
        "The same in 60 frames, except for timing."
    ]
    assert verdict(side(dropped=[4, 9], loading=3), side(dropped=[5], loading=2), torn=1) == [
        "The same in 60 frames, except that the new build drops fewer frames: 1 fewer.",
        "  The old build drops 2 frames, from frame 4 on.",
        "  The new build drops 1 frame, from frame 5 on.",
        "  The new build starts, or loads its screens, 1 frame sooner.",
        "  In 1 frame the beam meets the drawing at another stage.",
    ]
    assert verdict(side(), side(dropped=[5], loading=2, dice=Record(has_changed=True))) == [
        "Slower: it plays the same in 60 frames, but drops more frames: 1 more.",
        "  The new build drops 1 frame, from frame 5 on.",
        "  The new build starts, or loads its screens, 2 frames later.",
        "  Both were given the same random numbers from R.",
    ]


def changed(old, new, path="a.asm"):
    """What is said of a file's changed lines, none of which has run."""
    old, new = (side(sources, [("code", 0, 1)]) for sources in (old, {path: new}))
    lines = {path: dict.fromkeys(range(1, 50), False)}
    said = list(describe_sameness(result(old, new, lines=lines)))
    return said[len(said) - said[::-1].index("") :]


@pytest.mark.parametrize(
    ("path", "old", "new", "is_change"),
    [
        ("a.asm", "ld a,1 ; (one)", "  ld   a,1 ; two", False),
        ("a.asm", "ld a,1 ; one", "ld a,2 ; one", True),
        ("a.asm", "db ';',1", "db ';',2", True),
        ("a.C", "break; x", "break; y", True),
        ("a.h", "break; x", "break;  x", False),
    ],
)
def test_spacing_and_plain_comments_are_no_change(path, old, new, is_change):
    said = changed({path: ["nop", old, "ret"]}, ["nop", new, "ret"], path)
    assert said[-1] == (
        f"  {path}:2: {new}" if is_change else "Every changed line of code has run."
    )


def test_a_file_is_compared_with_the_old_one_whose_path_ends_most_like_it():
    old = {"o/main.asm": ["di"], "o/x/a.asm": ["ei"], "o/y/a.asm": ["ret"]}
    assert len(changed(old, ["ret"], "n/y/a.asm")) == len(changed(old, ["di"], "n/y/b.asm")) == 1


def test_36_changed_lines_are_listed():
    assert changed({"a.asm": []}, ["nop"] * 36)[36:] == ["  a.asm:36: nop"]
    assert changed({"a.asm": []}, ["nop"] * 37)[36:] == ["  a.asm:36: nop", "  and 1 more"]


def screen(*dots, width=4, height=3):
    picture = np.zeros((height, width, 3), np.uint8)
    for x, y in dots:
        picture[y, x, 1] = 200
    return picture


def test_the_whole_report_of_a_difference():
    old = Moment(7, screen((3, 0)), {"tone": 1, "same": 2, "wave": "a" * 65})
    new = Moment(9, screen((1, 2)), {"noise": 3, "same": 2, "tone": 4}, "it crashes")
    store = Store(0, 6, 11, "move (a.asm:3)", Record(text="  ld  (x),a"))
    partings = [Parting("x", 6, (1, 2), (store, None)), *[Parting(n, 7, (), ()) for n in "yz"]]
    assert list(describe_difference(result(partings=partings), Difference(8, old, new))) == [
        "Different, first in frame 7 (frame 9 of the new build).",
        "  The new build stops: it crashes",
        "  picture: 2 pixels, from (1, 0) to (3, 2)",
        "  sound: noise was off, and is 3",
        "  sound: tone was 1, and is 4",
        f"  sound: wave was {'a' * 64}, and is off",
        "",
        "The first variable to go another way is x, in frame 6:",
        "  old: 11, written by move (a.asm:3)",
        "         ld (x),a",
        "  new: 2, which no instruction has written",
        "Then y (frame 7), z (frame 7).",
    ]
    partings = [Parting("x", 7, (1, 2), (None, store._replace(span=None)))]
    *_, last = describe_difference(result(partings=partings), Difference(8, old, new))
    assert last == "  new: 11, written in frame 6 by move (a.asm:3)"


def test_with_no_variable_to_blame_the_changed_lines_that_ran_are_listed():
    old, new = side({"a.asm": ["nop"]}), side({"a.asm": ["di", "ei"]})
    difference = Difference(1, Moment(0, screen(), {}), Moment(0, screen(width=8), {}))
    made_up = result(old, new, lines={"a.asm": {1: False, 2: True}})
    assert list(describe_difference(made_up, difference)) == [
        "Different, first in frame 0.",
        "  picture: it has another size",
        "",
        "No variable that both builds name has gone another way.",
        "Changed lines that have run:",
        "  a.asm:2: ei",
    ]


def test_pictures_of_two_sizes_are_compared_at_the_larger():
    old, new = screen((0, 0), (1, 1)), screen((0, 0), (1, 0), (2, 1), (7, 3), width=8, height=4)
    found = pictures(Difference(1, Moment(0, old, {}), Moment(0, new, {})))
    expected = screen((0, 0), (1, 0), (2, 1), width=8, height=4) // 4
    expected[1, 3] = expected[3, 7] = 255, 0, 255
    assert np.array_equal(found["difference"], expected)
    assert found["old"] is old and found["new"] is new
