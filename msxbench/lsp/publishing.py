"""The assembler's messages and the findings of `check`, as an editor's diagnostics."""

from pathlib import Path

from lsprotocol import types

from msxbench.errors import Diagnostic, Span
from msxbench.lsp.documents import Documents, readable, saved_lines
from msxbench.lsp.names.index import Place
from msxbench.lsp.programs import OpenProgram, Programs
from msxbench.lsp.results import Results

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}
_STEPS = "if a step of the project makes that file, run 'msxbench build' once; the editor runs none"


def diagnostics_by_file(
    documents: Documents, programs: Programs, results: Results
) -> dict[Path, list[types.Diagnostic]]:
    found: dict[Path, list[types.Diagnostic]] = {path: [] for path in documents}

    def add(diagnostic: Diagnostic, source: str, fallback: Path) -> None:
        span = diagnostic.span or Span(str(fallback), 1)
        converted = _converted(documents, diagnostic, span, source)
        in_file = found.setdefault(Path(span.path).resolve(), [])
        if converted not in in_file:
            in_file.append(converted)

    lines = {path: document.lines for path, document in documents.items()}
    for program in programs.all:
        first_open = next(path for path, each in programs.by_file.items() if each is program)
        for diagnostic in _with_notes(program):
            add(diagnostic, "msxbench", first_open)
        for body in program.analysis.asm.bodies.values() if program.analysis else ():
            lines.setdefault(body.path, list(body.lines))
    for path, problems in programs.problems.items():
        for diagnostic in problems:
            add(diagnostic, "msxbench", path)
    for path, its_lines in lines.items():
        for finding in results.findings(path, its_lines):
            add(finding, "msxbench check", path)
    return found


def _with_notes(program: OpenProgram) -> list[Diagnostic]:
    """A note with no line of its own, such as the one on the dialect, goes with the first error."""
    diagnostics, notes = [], []
    for each in program.diagnostics:
        if program.project.steps and "cannot find the file" in each.message:
            each = each._replace(notes=(*each.notes, _STEPS))
        if each.span or each.severity != "note":
            diagnostics.append(each)
        else:
            notes.append(each.message)
    for number, each in enumerate(diagnostics):
        if each.severity == "error":
            diagnostics[number] = each._replace(notes=(*each.notes, *notes))
            break
    return diagnostics


def _range(documents: Documents, span: Span) -> types.Range:
    path, line = Path(span.path).resolve(), max(span.line - 1, 0)
    text = span.text
    if not text:
        lines = documents[path].lines if path in documents else saved_lines(path)
        text = lines[line] if line < len(lines) else ""
    if span.column:
        place = Place(path, line, span.column - 1, span.length)
    else:
        place = Place(path, line, len(text) - len(text.lstrip()), len(text.strip()))
    return documents.range_in(place, text)


def _converted(
    documents: Documents, diagnostic: Diagnostic, span: Span, source: str
) -> types.Diagnostic:
    related = []
    for what, used_at in span.expansions:
        location = types.Location(documents.uri(Path(used_at.path)), _range(documents, used_at))
        related.append(types.DiagnosticRelatedInformation(location, f"in {what}"))
    return types.Diagnostic(
        range=_range(documents, span),
        message=readable("\n".join([diagnostic.message, *diagnostic.notes])),
        severity=_SEVERITIES[diagnostic.severity],
        code=diagnostic.name or None,
        source=source,
        related_information=related or None,
    )
