"""From the reports of a pass to messages: one for each cause, at the user's own line."""

import re
from collections import Counter

from msxbench.assembler import limits
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.reports import PassReport
from msxbench.assembler.syntax.statements import Where, frame_of, line_number, span_of, statement_of
from msxbench.errors import Diagnostic, Span, is_library

_UNKNOWN = r"unknown (?:symbol|instruction) '([^']*)'"
_UNCLOSED = r"this '[^']*' has no '\.?e(?!ndmodule|ndram)\w+'"  # and so hides the lines below it
_MANY = 4  # lines with the very same error are taken to have one cause


def diagnostics_of(asm: Assembly) -> list[Diagnostic]:
    """In the order of the source."""
    if not asm.reports:
        return []
    order = {id(where): number for number, where in enumerate(asm.trail)}
    repeats: dict[object, list[PassReport]] = {}  # a macro or a repeat makes a report each time
    for report in asm.reports:
        repeats.setdefault(_line_and_kind(report), []).append(report)
    reports = [same[0] for same in repeats.values()]
    reports.sort(key=lambda report: order.get(id(report.where), len(order)))
    diagnostics, counts = [], Counter[tuple[str, str]]()
    most = {"error": limits.ERRORS, "warning": limits.WARNINGS_OF_A_KIND, "note": limits.ERRORS}
    for first, *others in _by_cause(reports):
        kind = first.severity, first.name if first.severity == "warning" else ""
        counts[kind] += 1
        if counts[kind] <= most[first.severity]:
            times = len({id(report.where) for report in repeats[_line_and_kind(first)]})
            diagnostics.append(_diagnostic(first, times, others))
    for (severity, name), count in counts.items():
        if count > most[severity]:
            message = f"{count - most[severity]:,} more {severity}s are not shown"
            diagnostics.append(Diagnostic(message, None, "note", name))
    return diagnostics


def _line_and_kind(report: PassReport) -> object:
    _, frame, index, _ = _users_line(report.where)
    return id(frame.body.lines), index, report.name or report.message


def _users_line(where: Where) -> Where:
    """The line itself, or the user's own that has brought it in from the library."""
    outer: Where | None = where
    while outer and is_library(frame_of(outer).body.path):
        outer = frame_of(outer).used_at
    return outer if outer and line_number(outer) else where


def _by_cause(reports: list[PassReport]) -> list[list[PassReport]]:
    """Each cause, followed by the reports that would go away with it."""
    errors = [report for report in reports if report.severity == "error"]
    alike = Counter(report.message for report in errors)
    unclosed = next((report for report in errors if re.match(_UNCLOSED, report.message)), None)
    failed_labels = {_label(report): report for report in errors}
    groups: dict[object, list[PassReport]] = {}
    for report in reports:
        unknown = re.match(_UNKNOWN, report.message)
        key: object = id(report)
        if unknown:
            cause = unclosed or failed_labels.get(unknown[1])
            if cause and not _is_use_of_unknown_name(cause):
                key = id(cause)
            elif not _is_indented_label(report):
                key = unknown[0]
        elif alike[report.message] >= _MANY and report is not unclosed:
            key = report.message
        group = groups.setdefault(key, [])
        group.insert(0 if key == id(report) else len(group), report)
    return list(groups.values())


def _is_indented_label(report: PassReport) -> bool:
    return report.message.endswith("a label must start in column 0")


def _is_use_of_unknown_name(report: PassReport) -> bool:
    return bool(re.match(_UNKNOWN, report.message)) and not _is_indented_label(report)


def _label(report: PassReport) -> str:
    """The name that the line of an error may have failed to define."""
    statement = statement_of(report.where)
    return statement.word if _is_indented_label(report) else statement.label


def _diagnostic(report: PassReport, times: int, others: list[PassReport]) -> Diagnostic:
    message, notes = report.message, []
    span = report.span or _span(report.where, report.token)
    own = _users_line(report.where)
    if own is not report.where and not report.span:
        notes.append(f"in the library at {span}: {span.text.strip()}")
        span = _span(own, report.token)
    if times > 1 and report.severity == "error" and own is report.where:
        notes.append(f"this line fails {times:,} times")
    if others:
        places = [str(span_of(_users_line(other.where))) for other in others[:3]]
        more = " and others" if len(others) > len(places) else ""
        errors = "error has" if len(others) == 1 else "errors have"
        notes.append(f"{len(others):,} more {errors} this cause: {', '.join(places)}{more}")
    place = _shortened(span) if span.line else None
    return Diagnostic(message, place, report.severity, report.name, tuple(notes))


def _span(where: Where, token: str) -> Span:
    """A token that a macro or define has put in is not in the line, but its operands are."""
    _, frame, index, statement = where
    written = frame.body.statements[index] if index >= 0 else statement
    return span_of(where, token, written.rest, written.word, written.label)


def _shortened(span: Span) -> Span:
    """Without a line too long to read, or the middle of a long chain of macros."""
    chain, expansion = span.expansions, None
    for link in reversed([*chain[:-1][:8], *chain[-1:]]):
        expansion = link._replace(used_at=link.used_at._replace(expansion=expansion))
    return span._replace(text=span.text if len(span.text) <= 500 else "", expansion=expansion)
