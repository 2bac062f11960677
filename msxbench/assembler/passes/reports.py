"""The errors, warnings and notes of one pass."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from msxbench.assembler.problems import Fatal, Problem
from msxbench.assembler.syntax.statements import Where
from msxbench.errors import Span


class PassReport(NamedTuple):
    """A diagnostic whose place is not yet spelt out: most are dropped with their pass."""

    severity: str
    message: str
    token: str
    where: Where
    name: str = ""
    span: Span | None = None


class Reports(list[PassReport]):
    """`here` gives the current statement, and `patience` the errors after which to give up."""

    def __init__(
        self, severities: Mapping[str, str], here: Callable[[], Where], patience: Callable[[], int]
    ) -> None:
        self._severities = severities
        self._here = here
        self._patience = patience
        self._errors_made = 0
        self.made = 0  # those that were dropped too
        self.is_closed = False  # by a limit or a missing source, whose effects are no news

    @property
    def errors(self) -> int:
        return sum(report.severity == "error" for report in self)

    def error(self, message: str, token: str = "", where: Where | None = None) -> None:
        self.add(PassReport("error", message, token, where or self._here()))

    def failed(self, problem: Problem) -> None:
        self.error(problem.message, problem.token, problem.where)

    def warn(self, name: str, message: str, token: str = "", where: Where | None = None) -> None:
        """Report something of a kind in `problems.WARNINGS`, which may count as an error."""
        severity = self._severities.get(name, "error")
        if severity != "off":
            self.add(PassReport(severity, message, token, where or self._here(), name))

    def add(self, report: PassReport) -> None:
        self.made += 1
        if self.is_closed:
            return
        self.append(report)
        if report.severity == "error":
            self._errors_made += 1
            if self._errors_made > self._patience():
                raise Fatal("there are too many errors to go on")

    def close(self, fatal: Fatal, where: Where | None = None) -> None:
        """Take a last error. Whatever is reported after it is dropped."""
        if not self.is_closed:
            where = where or self._here()
            self.append(PassReport("error", fatal.message, fatal.token, where, "", fatal.span))
        self.is_closed = True
