"""A comparison in words and pictures."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from pathlib import Path

import numpy as np

from msxbench.analysis.compare.cause import Store
from msxbench.analysis.compare.comparison import Comparison
from msxbench.analysis.compare.lockstep import Difference, Picture
from msxbench.analysis.profile.counting import Profile
from msxbench.errors import counted, is_c_source, short_path
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Program

MOST_ROWS, MOST_LINES = 12, 36
_MARK = (255, 0, 255)


def pictures(difference: Difference) -> dict[str, Picture]:
    """Both, and the old one dimmed with a mark on each pixel that differs."""
    old, new = _of_one_size(difference)
    marked = old // 4
    marked[(old != new).any(axis=2)] = _MARK
    return {"old": difference.old.picture, "new": difference.new.picture, "difference": marked}


def _of_one_size(difference: Difference) -> list[Picture]:
    both = difference.old.picture, difference.new.picture
    height, width = (max(picture.shape[axis] for picture in both) for axis in (0, 1))
    wide = [picture.repeat(width // picture.shape[1], axis=1) for picture in both]
    return [np.pad(picture, ((0, height - len(picture)), (0, 0), (0, 0))) for picture in wide]


def describe_difference(result: Comparison, difference: Difference) -> Iterator[str]:
    _, old, new = difference
    other = f" (frame {new.frame} of the new build)" if new.frame != old.frame else ""
    yield f"Different, first in frame {old.frame}{other}."
    for side, moment in ("old", old), ("new", new):
        if moment.failure:
            yield f"  The {side} build stops: {moment.failure}"
    rows, columns = np.nonzero(np.not_equal(*_of_one_size(difference)).any(axis=2))
    if len(rows):
        first, last = (int(columns.min()), int(rows.min())), (int(columns.max()), int(rows.max()))
        place = f"at {first}" if first == last else f"from {first} to {last}"
        yield f"  picture: {counted(len(rows), 'pixel')}, {place}"
    elif old.picture.shape != new.picture.shape:
        yield "  picture: it has another size"
    for what in sorted(old.heard.keys() | new.heard.keys()):
        was, now = (str(moment.heard.get(what, "off"))[:64] for moment in (old, new))
        if old.heard.get(what) != new.heard.get(what):
            yield f"  sound: {what} was {was}, and is {now}"
    yield ""
    if not result.partings:
        yield "No variable that both builds name has gone another way."
        yield from _changed_lines(result, True, "Changed lines that have run:")
        return
    cause, *later = result.partings
    yield f"The first variable to go another way is {cause.name}, in frame {cause.frame}:"
    for side, value, store in zip(("old", "new"), cause.values, cause.stores, strict=True):
        yield from _store(side, value, store, cause.frame)
    if later:
        yield "Then " + ", ".join(f"{one.name} (frame {one.frame})" for one in later) + "."


def _store(side: str, value: int, store: Store | None, frame: int) -> Iterator[str]:
    if not store:
        yield f"  {side}: {value}, which no instruction has written"
        return
    when = f" in frame {store.frame}" if store.frame != frame else ""
    yield f"  {side}: {store.value}, written{when} by {store.place}"
    if store.span:
        yield f"         {' '.join(store.span.text.split())}"


def describe_sameness(result: Comparison) -> Iterator[str]:
    yield from _verdict(result)
    old, new = result.profiles
    before, after = ({n: r.own for n, r in one.routines.items()} for one in (old, new))
    rows = [(name, before.get(name, 0), after.get(name, 0)) for name in before | after]
    rows = sorted((row for row in rows if row[1] != row[2]), key=lambda r: -abs(r[2] - r[1]))
    total = ("all work", sum(before.values()), sum(after.values()))
    yield from _table("cycles by routine", [total, *rows])
    yield ""
    yield f"Worst frame: old {_worst(old)}; new {_worst(new)}."
    was, now = (_bytes_by_bank(side.machine.program) for side in result.play.sides)
    rows = [(f"bank {n}", was[n], now[n]) for n in sorted(was | now) if was[n] != now[n]]
    yield from _table("bytes by 8 KB bank", [("all", was.total(), now.total()), *rows])
    yield ""
    if not all(side.machine.program.placed for side in result.play.sides):
        yield "Without the source of both, no lines can be compared."
        return
    title = "Changed lines that never ran, so that this says nothing of them:"
    yield from _changed_lines(result, False, title) or ["Every changed line of code has run."]


def _verdict(result: Comparison) -> Iterator[str]:
    play = result.play
    old, new = play.sides
    frames, gain = counted(old.keys.length, "frame"), len(old.dropped) - len(new.dropped)
    if not play.allowances:
        yield f"The same: picture and sound agree in all {frames}."
        return
    if gain > 0:
        yield f"The same in {frames}, except that the new build drops fewer frames: {gain} fewer."
    elif gain < 0:
        yield f"Slower: it plays the same in {frames}, but drops more frames: {-gain} more."
    else:
        yield f"The same in {frames}, except for timing."
    for name, side in ("old", old), ("new", new):
        if side.dropped:
            count = counted(len(side.dropped), "frame")
            yield f"  The {name} build drops {count}, from frame {side.dropped[0]} on."
    if lead := old.loading - new.loading:
        way = "sooner" if lead > 0 else "later"
        yield f"  The new build starts, or loads its screens, {counted(abs(lead), 'frame')} {way}."
    if any(side.dice and side.dice.has_changed for side in play.sides):
        yield "  Both were given the same random numbers from R."
    if play.torn:
        yield f"  In {counted(play.torn, 'frame')} the beam meets the drawing at another stage."


def _worst(profile: Profile) -> str:
    worst = profile.worst_frame
    return f"{worst.busy:,} cycles ({worst.share:.1%}) in frame {worst.number}"


def _table(title: str, rows: list[tuple[str, int, int]]) -> Iterator[str]:
    yield ""
    yield f"{title:30} {'old':>12} {'new':>12} {'change':>12}"
    for name, was, now in rows[:MOST_ROWS]:
        yield f"  {name:28} {was:12,} {now:12,} {now - was:+12,}"
    if len(rows) > MOST_ROWS:
        yield f"  and {len(rows) - MOST_ROWS} more"


def _bytes_by_bank(program: Program) -> Counter[int]:
    """Without source, a bank is used up to the padding at its end."""
    if not program.placed:
        banks = (program.data[at : at + BANK_SIZE] for at in range(0, len(program.data), BANK_SIZE))
        sizes = (min(len(bank.rstrip(b"\xff")), len(bank.rstrip(b"\0"))) for bank in banks)
        return Counter(dict(enumerate(sizes)))
    used: Counter[int] = Counter()
    for placed in program.placed:
        if placed.kind in ("code", "data") and placed.offset >= 0:
            start, end = placed.offset, placed.offset + placed.size
            for bank in range(start // BANK_SIZE, (end - 1) // BANK_SIZE + 1):
                used[bank] += min(end, (bank + 1) * BANK_SIZE) - max(start, bank * BANK_SIZE)
    return used


def _changed_lines(result: Comparison, have_run: bool, title: str) -> list[str]:
    old, new = (side.machine.program for side in result.play.sides)
    if not old.sources:
        return []
    found = []
    for path, file in result.coverage.files.items():
        lines = new.sources.get(path, ())
        code = [_statement(line, path) for line in lines]
        former = [_statement(line, path) for line in old.sources[_counterpart(path, old)]]
        if former == code:
            continue
        for tag, _, _, first, stop in SequenceMatcher(None, former, code).get_opcodes():
            for number in range(first + 1, stop + 1):
                if tag != "equal" and file.lines.get(number) is have_run:
                    found.append(f"  {short_path(path)}:{number}: {lines[number - 1].strip()}")
    if len(found) > MOST_LINES:
        found[MOST_LINES:] = [f"  and {len(found) - MOST_LINES} more"]
    return [title, *found] if found else []


def _statement(line: str, path: str) -> str:
    """Spacing is no change, and nor is a comment, where it is plain that it is one."""
    is_plain = not any(sign in line.partition(";")[0] for sign in "'\"{(=")
    return " ".join(
        (line.partition(";")[0] if is_plain and not is_c_source(path) else line).split()
    )


def _counterpart(path: str, old: Program) -> str:
    """The old file whose path ends most like it; failing that, the main one."""

    def likeness(other: str) -> int:
        parts = zip(Path(path).parts[::-1], Path(other).parts[::-1], strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], parts)))

    return max(old.sources, key=likeness)
