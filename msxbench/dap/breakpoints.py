"""The breakpoints that a client wants. One that has no place yet waits for the next build."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

from msxbench.dap import memory
from msxbench.dap.client import Client
from msxbench.dap.wire import Arguments, Json
from msxbench.debugger import Breakpoint, Session
from msxbench.debugger.lines import file_key
from msxbench.errors import MsxbenchError, UnknownName, UsageError
from msxbench.program import Location

Maker = Callable[[Session], Breakpoint]
ACCESSES = {"write": "write", "read": "read", "readWrite": "any"}


@dataclass
class Wish:
    id: int
    reason: str  # that a stop at it is reported with
    make: Maker
    point: Breakpoint | None = None
    problem: str = ""
    reported: Json = field(default_factory=dict)


class Wishes:
    def __init__(self, on_log: Callable[[str], object]) -> None:
        self.client, self._on_log = Client(), on_log
        self._groups: dict[str, list[Wish]] = {}
        self._numbers = count(1)

    def __iter__(self) -> Iterator[Wish]:
        return (wish for group in self._groups.values() for wish in group)

    def replace(self, session: Session | None, reason: str, arguments: Arguments) -> Json:
        """Set all the breakpoints of one kind anew; those on lines, for one file."""
        wanted, group, path = arguments.parts("breakpoints"), reason, ""
        if reason == "breakpoint":
            path = self.client.path_of_source(arguments)
            group = file_key(path)
            old_form = [Arguments({"line": line}) for line in arguments.get("lines", list, [])]
            wanted = wanted or old_form
        makers = [self._maker(reason, one, path) for one in wanted]
        if session:
            session.remove(*(wish.point for wish in self._groups.get(group, []) if wish.point))
        new = self._groups[group] = [Wish(next(self._numbers), reason, make) for make in makers]
        return {"breakpoints": [self._report(wish, session) for wish in new]}

    def _maker(self, reason: str, wanted: Arguments, path: str) -> Maker:
        terms: dict[str, Any] = {
            "condition": wanted.get("condition", str, "").strip(),
            "hits": wanted.get("hitCondition", str, "").strip(),
            "log": wanted.get("logMessage", str, ""),
        }
        if reason == "breakpoint":
            line = self.client.line_from(wanted.get("line", int))
            return partial(Session.break_at_line, path=path, line=line, **terms)
        if reason == "function breakpoint":
            return partial(Session.break_at, place=wanted.get("name", str), **terms)
        if reason == "instruction breakpoint":
            return lambda session: session.break_at(_instruction(session, wanted), **terms)
        place, access = wanted.get("dataId", str), wanted.get("accessType", str, "write")
        if access not in ACCESSES:
            raise UnknownName("accessType", access, ACCESSES)
        if match := re.fullmatch(r"(\w+):(\d{1,9}):(.*)", place):
            terms["space"], terms["size"], place = match[1], int(match[2]), match[3]
        return partial(Session.watch, place=place, access=ACCESSES[access], **terms)

    def changes(self, session: Session) -> Iterator[Json]:
        """Set those that the session lacks, and report each that is not as last reported."""
        for wish in self:
            before = wish.reported
            if (now := self._report(wish, session)) != before:
                yield now

    def _report(self, wish: Wish, session: Session | None) -> Json:
        if session and wish.point not in session.breakpoints:
            try:
                wish.point = wish.make(session)
                wish.point.on_log = self._on_log
            except MsxbenchError as error:
                wish.point, wish.problem = None, str(error)
        point = wish.point
        report: Json = {"id": wish.id, "verified": bool(point and not point.problem)}
        if not session:
            report |= {"reason": "pending", "message": "no program has been launched yet"}
        elif not point or point.problem:
            report |= {"reason": "failed", "message": point.problem if point else wish.problem}
        elif point.space == "code":
            report["instructionReference"] = memory.reference(point.address)
            report |= self.client.place(point.span) if point.span else {}
        wish.reported = report
        return report


def _instruction(session: Session, wanted: Arguments) -> int | Location:
    machine = session.machine
    space, address = memory.locate(session, wanted, "instructionReference")
    if space is not machine.memory or not 0 <= address <= 0xFFFF:
        raise UsageError("the Z80 has no such address")
    # Until the program starts, the banks are not in their places.
    return machine.places.locate(address) if machine.system.started else address
