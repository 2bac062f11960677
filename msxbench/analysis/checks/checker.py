"""`Checker`: all the checks that watch a running machine."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from msxbench.analysis.checks.base import AttachedChecks, Check
from msxbench.analysis.checks.findings import Finding, Findings
from msxbench.analysis.checks.flow.pace import Pace
from msxbench.analysis.checks.flow.runaway import Runaways
from msxbench.analysis.checks.registry import CHECKS, known_names
from msxbench.errors import MsxbenchError
from msxbench.hardware.device import State
from msxbench.hardware.memory.banks import BANK_MASK
from msxbench.machine import Machine


class CheckFailed(AssertionError):
    """Raised by `assert_clean`, with the `findings` that failed it."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        lines = []
        for finding in self.findings:
            lines.append(str(finding))
            if finding.mend:
                lines.append(f"  to mend it: {finding.mend}")
        return "\n".join(lines)


class Checker(AbstractContextManager["Checker"]):
    """Looks for mistakes in whatever the machine runs, until `close()`.

        with Checker(machine, ignore=["vdp-latch"]) as checker:
            machine.run_frames(60)
        checker.assert_clean()

    `stop(finding)` is asked each time that one occurs, and a true answer stops the run as a watch
    does. With `hangs`, a plain endless loop with interrupts off is a `di-halt` too. What the
    checker knows of RAM goes into the machine's snapshots; its findings do not. If the program is
    already running, all RAM counts as written.
    """

    def __init__(
        self,
        machine: Machine,
        ignore: Iterable[str] | str = (),
        stop: Callable[[Finding], object] | None = None,
        hangs: bool = False,
    ) -> None:
        self.ignored = known_names(ignore) | known_names(machine.program.ignored_checks)
        self._machine, self._stop = machine, stop
        self._attach(hangs)

    def _attach(self, hangs: bool) -> None:
        machine, system, board = self._machine, self._machine.system, self._machine.board
        self._findings = Findings(machine, self.ignored, self._stop)
        self._attached = attached = AttachedChecks(machine, self._findings)
        keep = attached.watches.enter_context
        keep(self._findings.inspector.watch_interrupts())
        for check_class in CHECKS:
            attached.need(check_class)
        self.checks = list(attached.by_class.values())
        self._frame_checks = [
            check for check in self.checks if type(check).end_of_frame is not Check.end_of_frame
        ]
        attached.need(Pace).hangs = hangs
        init = system.setup.medium.init
        bank = board.cartridge.banks[init >> 13]
        keep(board.watch.execute(self._enter)).add(bank.chip, bank.number << 13 | init & BANK_MASK)
        keep(board.watch.execute(self._reboot)).add("bios", 0)
        keep(system.on_frame_end.subscribe(self._end_of_frame))
        keep(machine.on_build_change.subscribe(self._follow_build))
        name = "checker"  # of its part of a snapshot
        while name in system.saved_observers:
            name += "+"
        system.saved_observers[name] = self
        attached.watches.callback(system.saved_observers.pop, name)
        self._has_started = False
        self.load(None)

    def _follow_build(self) -> None:
        found, hangs = self._findings.by_key, self._attached.need(Pace).hangs
        self.close()
        self._attach(hangs)
        self._findings.by_key.update(found)

    def close(self) -> None:
        """Stop watching. The findings stay."""
        self._attached.watches.close()
        for check in self.checks:
            check.forget()

    def __exit__(self, *details: object) -> None:
        self.close()

    @property
    def findings(self) -> list[Finding]:
        """In the order in which they were first made."""
        return list(self._findings.by_key.values())

    @property
    def errors(self) -> list[Finding]:
        """The findings that are no notes."""
        return [finding for finding in self.findings if not finding.is_note]

    @property
    def last(self) -> Finding | None:
        """The finding that occurred last, which may not be the newest."""
        return self._findings.last

    def take(self, finding: Finding) -> None:
        """Add a finding that was made on another machine."""
        self._findings.by_key.setdefault(finding.key, finding)

    def report_hangs(self) -> None:
        """From now on, as with `hangs`; unless the program has come to such an end already."""
        pace = self._attached.need(Pace)
        pace.hangs = not pace.is_at_end

    def clear(self) -> None:
        """Drop the findings so far."""
        self._findings.clear()
        for check in self.checks:
            check.forget()

    def assert_clean(self, notes: bool = False) -> None:
        """Raise `CheckFailed` if there are findings, counting notes only if asked to."""
        __tracebackhide__ = True
        failures = self.findings if notes else self.errors
        if failures:
            raise CheckFailed(failures)

    def explains(self, error: MsxbenchError) -> bool:
        """Whether the error that the machine raised is accounted for by a finding."""
        if cause := self._findings.damage:
            pc = self._machine.board.cpu.pc
            self._findings.crashed(cause, f"the program crashes, at {pc:04X}h")
            return True
        return self._attached.need(Runaways).explain_refusal()

    def _enter(self, address: int) -> None:
        if self._machine.system.started and not self._has_started:
            sp = self._machine.board.cpu["sp"]
            self._has_started = self._findings.is_open = True
            self._findings.inspector.stack_tops.add(sp)
            for check in self.checks:
                check.program_starts(sp)

    def _reboot(self, address: int) -> None:
        if self._has_started:
            message = "the program jumps to 0000h, which restarts the machine"
            self._attached.need(Runaways).report(message)
            self._has_started = self._findings.is_open = False

    def _end_of_frame(self) -> bool:
        self._findings.wants_stop = False
        if self._findings.is_open:
            for check in self._frame_checks:
                check.end_of_frame()
        return self._findings.wants_stop

    def save(self) -> State:
        """What the checks know, for a snapshot of the machine."""
        parts = {check.STATE_KEY: check.save() for check in self.checks if check.STATE_KEY}
        return {"started": self._has_started, "open": self._findings.is_open, **parts}

    def load(self, state: State | None) -> None:
        """Go back to what `save` gave. With None, the checks begin anew."""
        started, parts = self._machine.system.started, state or {}
        try:
            self._has_started = bool(parts.get("started", started))
            self._findings.is_open = bool(parts.get("open", started))
            for check in self.checks:
                check.load(parts.get(check.STATE_KEY))
                check.forget()
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"the checker's part is damaged ({error})") from error
        self._findings.forget_damage()
        self._findings.inspector.interrupts = ()
