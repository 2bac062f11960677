"""A picture of how much of each frame is used, and by which routines."""

from collections import Counter
from itertools import count
from math import ceil

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from msxbench.analysis.profile.counting import Profile
from msxbench.analysis.profile.tally import FrameWork

WIDTH, HEIGHT = 1280, 520
LEFT, TOP, RIGHT, BOTTOM = 68, 84, 1000, 464  # of the plot
PAPER, GRID, FAINT, INK, ALARM = "#12151c", "#2b313d", "#8b94a7", "#e8ebf2", "#ff6b6b"
# From Paul Tol's light scheme, which people with colour blindness can tell apart too.
COLORS = ("#77aadd", "#ee8866", "#44bb99", "#eedd88", "#ffaabb", "#99ddff", "#bbcc33")
OTHERS = "#566074"
LARGEST_PART = 0.3


def _shares(profile: Profile) -> tuple[list[str], NDArray[np.float64], list[float]]:
    """The largest parts of the work and "others"; their shares of each sample, and of all.

    A part is a routine with all that it calls. One that is most of the work is split further.
    """
    routines, chains = profile.routines, profile.chains()
    work = {path: path.work for path in chains}
    largest = LARGEST_PART * sum(work.values())
    parts = {
        path: next((name for name in chain if routines[name].inclusive <= largest), chain[-1])
        for path, chain in chains.items()
        if path.work
    }
    totals: Counter[str] = Counter()
    for path, part in parts.items():
        totals[part] += path.work
    names = [name for name, _ in totals.most_common(len(COLORS))]

    def by_band(by_path: FrameWork) -> NDArray[np.float64]:
        bands = np.zeros(len(names) + 1)
        for path, cycles in by_path.items():
            bands[names.index(parts[path]) if parts.get(path) in names else -1] += cycles
        return bands

    shares = [by_band(load.by_path) / load.cycles for load in profile.samples]
    return [*names, "others"], np.array(shares), (by_band(work) / profile.cycles).tolist()


def ticks(first: int, frames: int) -> range:
    """The frames to number on the axis: round ones, with at most ten gaps between them."""
    round_numbers = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in round_numbers if 10 * step >= frames)
    return range(ceil(first / step) * step, first + frames + 1, step)


def load_picture(profile: Profile) -> NDArray[np.uint8]:
    """RGB. Where a column stands for several frames, it shows the busiest of them."""
    worst, first, frames = profile.worst_frame, profile.first_frame, profile.frames
    names, shares, means = _shares(profile)
    colors = [*COLORS[: len(names) - 1], OTHERS]
    picture = Image.new("RGB", (WIDTH, HEIGHT), PAPER)
    pen = ImageDraw.Draw(picture)
    small, large = ImageFont.load_default(15), ImageFont.load_default(22)

    def x_of(frame: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * min(frame - first, frames) / frames)

    def y_of(share: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * share)

    for percent in range(0, 101, 25):
        y = y_of(percent / 100)
        pen.line((LEFT, y, RIGHT, y), FAINT if percent == 100 else GRID)
        pen.text((LEFT - 10, y), f"{percent}%", FAINT, small, "rm")
    for frame in ticks(first, frames):
        pen.line((x_of(frame), BOTTOM, x_of(frame), BOTTOM + 5), FAINT)
        pen.text((x_of(frame), BOTTOM + 10), f"{frame:,}", FAINT, small, "mt")
    pen.text(((LEFT + RIGHT) // 2, BOTTOM + 32), "frame", FAINT, small, "mt")

    # The busiest come last, so that they are on top where two share a column.
    for index in shares.sum(axis=1).argsort(kind="stable").tolist():
        start = first + index * profile.stride
        left, right = x_of(start), max(x_of(start), x_of(start + profile.stride) - 1)
        tops = shares[index].cumsum()
        for color, top, share in zip(colors, tops, shares[index], strict=True):
            if y_of(top) < y_of(top - share):
                pen.rectangle((left, y_of(top), right, y_of(top - share) - 1), color)
        if profile.is_setup[profile.samples[index].number - first] and not all(profile.is_setup):
            column = picture.crop((left, TOP, right + 1, BOTTOM))
            picture.paste(
                Image.blend(column, Image.new("RGB", column.size, PAPER), 0.6), (left, TOP)
            )

    x, y = x_of(worst.number + 0.5), y_of(worst.share) - 4
    pen.polygon((x - 5, y - 9, x + 5, y - 9, x, y), ALARM)
    is_left = x < (LEFT + RIGHT) // 2
    label = f"worst: frame {worst.number:,}, {worst.share:.0%}"
    pen.text((x + (10 if is_left else -10), y - 6), label, ALARM, small, "lm" if is_left else "rm")
    title = f"{profile.machine.program.name}: the share of each frame used"
    pen.text((LEFT, 20), title, INK, large)

    pen.text((WIDTH - 24, TOP), "mean", FAINT, small, "rm")
    for row, (name, color, mean) in enumerate(reversed([*zip(names, colors, means, strict=True)])):
        y = TOP + 32 + 28 * row
        pen.rounded_rectangle((RIGHT + 24, y - 7, RIGHT + 38, y + 7), 3, color)
        pen.text((RIGHT + 46, y), name if len(name) < 22 else f"{name[:19]}...", INK, small, "lm")
        pen.text((WIDTH - 24, y), f"{mean:.1%}", FAINT, small, "rm")
    return np.asarray(picture)
