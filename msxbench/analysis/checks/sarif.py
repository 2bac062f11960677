"""Findings as SARIF 2.1.0, which CI services show beside the lines of a change."""

import json
import os
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msxbench.analysis.checks.findings import Finding
from msxbench.analysis.checks.registry import KINDS, usual_mend

SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# In a message, brackets make a link and braces a placeholder.
_AS_TEXT = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def sarif(
    findings: Sequence[Finding],
    advice: Callable[[Finding], Sequence[str]],
    rom: Path | None = None,
    failure: str = "",
) -> str:
    """A finding with no line is placed in the `rom`. `failure` is what cut the run short."""
    invocation: dict[str, Any] = {"executionSuccessful": not failure}
    if failure:
        invocation["toolExecutionNotifications"] = [{"level": "error", "message": _text(failure)}]
    rules = [_rule(name) for name in KINDS]
    driver = {"name": "msxbench", "version": version("msxbench"), "rules": rules}
    results = [_result(finding, advice(finding), rom) for finding in findings]
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _text(text: str) -> dict[str, str]:
    return {"text": text.translate(_AS_TEXT)}


def _rule(name: str) -> dict[str, Any]:
    kind = KINDS[name]
    rule = {
        "id": name,
        "shortDescription": _text(kind.summary),
        "defaultConfiguration": {"level": "note" if kind.severity == "note" else "error"},
    }
    if mend := usual_mend(name):
        rule["help"] = _text(mend)
    return rule


def _uri(path: Path) -> str:
    path = path.absolute()
    if path.is_relative_to(Path.cwd()):
        return quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))
    return path.as_uri()


def _result(finding: Finding, advice: Sequence[str], rom: Path | None) -> dict[str, Any]:
    result: dict[str, Any] = {
        "ruleId": finding.name,
        "ruleIndex": list(KINDS).index(finding.name),
        "level": "note" if finding.is_note else "error",
        "message": _text("\n".join([finding.message, *finding.diagnostic.notes, *advice])),
    }
    place: dict[str, Any] = {}
    if span := finding.span:
        place["artifactLocation"] = {"uri": _uri(Path(span.path))}
        place["region"] = {"startLine": span.line, "snippet": {"text": span.text}}
    else:
        place["address"] = {"absoluteAddress": finding.where.address}
        if rom:
            place["artifactLocation"] = {"uri": _uri(rom)}
    return result | {"locations": [{"physicalLocation": place}]}
