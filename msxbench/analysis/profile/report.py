"""A profile as text, and as a file for speedscope."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from msxbench.analysis.profile.counting import Profile
from msxbench.analysis.profile.tally import FrameWork
from msxbench.errors import short_path

WAITING = "(waiting)"


def report(profile: Profile, top: int) -> Iterator[str]:
    """`top` is how many routines and lines to list; 0 is all."""
    frames, total = profile.frames, profile.cycles
    if not frames:
        yield "No frame was finished."
        return
    routines = list(profile.routines.values())
    width = max([len("routine"), *(len(routine.name) for routine in routines[: top or None])])
    yield (
        f"{'routine':{width}} {'calls':>9} {'own':>13} {'':6} {'inclusive':>13} {'':6} "
        f"{'per call':>10} {'waiting':>13}"
    )
    for r in routines[: top or None]:
        each = f"{round(r.inclusive / r.calls):,}" if r.calls else ""
        yield (
            f"{r.name:{width}} {r.calls:9,} {r.own:13,} {r.own / total:6.1%} {r.inclusive:13,} "
            f"{r.inclusive / total:6.1%} {each:>10} {f'{r.waiting:,}' if r.waiting else '':>13}"
        ).rstrip()
    if top and len(routines) > top:
        yield f"... and {len(routines) - top} more; --top 0 lists all"

    lines = [line for line in profile.lines if line.cycles][: top or None]
    width = max([len("line"), *(len(line.place) for line in lines)])
    yield f"\n{'line':{width}} {'runs':>11} {'cycles':>13}"
    for line in lines:
        counts = f"{line.runs:11,} {line.cycles:13,} {line.cycles / total:6.1%}"
        yield f"{line.place:{width}} {counts}  {line.text[:60]}"

    is_setup = np.array(profile.is_setup, np.bool_)
    load = profile.load if is_setup.all() else profile.load[~is_setup]
    low, middle, high = np.percentile(load, (0, 50, 95), method="nearest")
    yield (
        f"\nShare of a frame used: least {low:.0%}, median {middle:.0%}, mean {load.mean():.0%}, "
        f"95th percentile {high:.0%}, most {load.max():.0%}."
    )
    if full := int((load >= 1).sum()):
        yield f"No time was left in {full:,} of {len(load):,} frames."
    if len(load) < frames:
        yield (
            f"Left out: {frames - len(load):,} of {frames:,} frames, "
            "for starting up or with the display off."
        )
    worst = profile.worst_frame
    yield f"\nThe worst frame is {worst.number}, with {worst.busy:,} cycles ({worst.share:.1%}):"
    yield from profile.cause(worst)


def speedscope(profile: Profile) -> bytes:
    """The whole run and the worst frame, each as call chains weighted by their cycles."""
    routines, chains = profile.routines, profile.chains()
    numbers = {name: number for number, name in enumerate([WAITING, *routines])}
    frames: list[dict[str, Any]] = [{"name": name} for name in numbers]
    for frame, routine in zip(frames[1:], routines.values(), strict=True):
        if routine.span:
            frame |= {"file": short_path(routine.span.path), "line": routine.span.line}

    def sampled(name: str, work: FrameWork, waiting: FrameWork) -> dict[str, Any]:
        stacks = sorted(
            ((*chains[path], *leaf), cycles)
            for counts, leaf in ((work, ()), (waiting, (WAITING,)))
            for path, cycles in counts.items()
            if cycles
        )
        return {
            "type": "sampled",
            "name": name,
            "unit": "none",
            "startValue": 0,
            "endValue": sum(cycles for _, cycles in stacks),
            "samples": [[numbers[name] for name in chain] for chain, _ in stacks],
            "weights": [cycles for _, cycles in stacks],
        }

    work = {path: path.work for path in chains}
    waiting = {path: path.waiting for path in chains}
    profiles = [sampled(f"cycles of {profile.frames} frames", work, waiting)]
    if profile.frames:
        worst = profile.worst_frame
        profiles.append(sampled(f"cycles of frame {worst.number}, the worst", worst.by_path, {}))
    document = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "name": profile.machine.program.name,
        "exporter": "msxbench",
        "activeProfileIndex": 0,
        "shared": {"frames": frames},
        "profiles": profiles,
    }
    return json.dumps(document).encode()
