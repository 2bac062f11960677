"""Choosing the dialect of a source that names none, so that no guess decides its bytes.

Marks leave a list of candidates. Those of them that can read the source must give the same output.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msxbench.assembler.dialects import OURS
from msxbench.assembler.output.build import room_to_work
from msxbench.assembler.passes.assembly import Settings
from msxbench.assembler.source.reading import Sources
from msxbench.errors import BuildError, Diagnostic
from msxbench.project.guessing.common_ground import is_common_ground
from msxbench.project.guessing.detection import Candidates, Evidence
from msxbench.project.guessing.languages import refuse_other_language, z88dk_instructions
from msxbench.project.guessing.trials import Reading, read

_NO_SLIP = 3  # one or two instructions that the Z80 lacks are as likely to be a beginner's


class Choice(NamedTuple):
    """The reading to build from, or whose errors to show. `reason` is empty if it needs none."""

    reading: Reading
    reason: str = ""
    others: Sequence[str] = ()  # that read the source, if this reading has errors


@room_to_work()
def choose(settings: Settings, sources: Sources, named: str | None) -> Choice:
    """The dialect of a source, or only its options if the user has `named` one.

    Raises a `BuildError` if the user has to choose, or if the source is not for us at all.
    """
    try:
        choice = Choice(read(settings, named, sources)) if named else _guess(settings, sources)
    except BuildError:
        refuse_other_language(settings.source, sources)
        raise
    if choice.reading.errors:
        refuse_other_language(settings.source, sources)
    return choice


def _guess(settings: Settings, sources: Sources) -> Choice:
    evidence = Evidence(settings, sources)
    candidates = evidence.candidates()
    choice = _among(candidates, evidence, settings, sources)
    if not choice.reading.errors or len(candidates.dialects) == 1 or choice.others:
        return choice
    dialects, reason = evidence.last_resort() or Candidates([])
    readings = [read(settings, name, sources) for name in dialects]
    readers = [reading for reading in readings if not reading.errors]
    _check_agreement(readers)
    if readers or len(readings) == 1:
        return Choice((readers or readings)[0], reason)
    return choice


def _among(
    candidates: Candidates, evidence: Evidence, settings: Settings, sources: Sources
) -> Choice:
    def readings(dialects: Sequence[str]) -> list[Reading]:
        tried = (read(settings._replace(patience=0), name, sources) for name in dialects)
        return [reading for reading in tried if not reading.errors]

    (likeliest, *others), reason = candidates
    first = read(settings, likeliest, sources)
    if not others:
        return Choice(first, reason)
    if not first.errors:
        is_certain = likeliest == OURS and (
            is_common_ground(first.assembly) or evidence.has_real_function()
        )
        if not is_certain:
            _check_agreement([first, *readings(others)])
        return Choice(first, reason)
    if likeliest != OURS:
        readers = readings(others)
        _check_agreement(readers)
        return Choice(readers[0] if readers else first, reason)

    # With no mark, what only others accept is more likely a slip: to pasmo, ` retz` is a label.
    layout = evidence.free_layout()
    if not layout:
        readers = [] if first.assembly.reports.is_closed else readings(others)
        return Choice(first, others=[reading.dialect for reading in readers])
    readers = readings(layout.dialects)
    if not readers:
        return _nearest(first, layout, settings, sources)
    _check_agreement([*readers, *readings(["z88dk"] if evidence.open_order() else [])])
    return Choice(readers[0], layout.reason)


def _nearest(ours: Reading, layout: Candidates, settings: Settings, sources: Sources) -> Choice:
    """Of readings that all fail, the one that shows the real faults and not the layout."""
    nearest = min(
        [ours, *(read(settings, name, sources) for name in layout.dialects)],
        key=lambda reading: reading.errors / (len(reading.assembly.trail) + 1),
    )
    z88dk, added = read(settings, "z88dk", sources), z88dk_instructions(nearest.assembly)
    if added >= _NO_SLIP and z88dk.errors <= nearest.errors - _NO_SLIP:
        return Choice(z88dk, f"{added:,} lines have instructions that z88dk adds to the Z80's")
    if not z88dk.errors and not added:
        return Choice(z88dk, layout.reason)
    others = [] if z88dk.errors else [z88dk.dialect]
    return Choice(nearest, "" if nearest is ours else layout.reason, others)


def _check_agreement(readings: Sequence[Reading]) -> None:
    if len(readings) < 2:
        return
    from msxbench.project.guessing.differences import first_difference, output_of

    by_output: dict[object, list[Reading]] = {}
    for reading in readings:
        by_output.setdefault(output_of(reading.assembly), []).append(reading)
    if len(by_output) > 1:
        first, *others = [", ".join(each.dialect for each in party) for party in by_output.values()]
        message = (
            f"the source fits several assemblers, and {first} would give other bytes than "
            f"{' or '.join(others)}; name its dialect with --dialect"
        )
        span, results = first_difference([party[0].assembly for party in by_output.values()])
        notes = [f"{names}: {text}" for names, text in zip([first, *others], results, strict=True)]
        advice = 'add --dialect NAME to the command, or dialect = "NAME" to msxbench.toml'
        raise BuildError([Diagnostic(message, span, notes=(*notes, advice))])
