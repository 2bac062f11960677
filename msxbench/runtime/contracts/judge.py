"""Checking one call against its contract, by running it again with other garbage in the registers.

The call that counts has garbage in each register that is no input. It is run again with every bit
of that flipped, and once more with zeros, which no flipping would tell from other values. A
routine's first few calls get many more tries, for results that take two registers to go wrong.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from hashlib import blake2b
from math import inf
from typing import NamedTuple, NoReturn

from msxbench.contracts import ALTERNATES
from msxbench.errors import ContractError, Diagnostic, MsxbenchError, is_library
from msxbench.hardware.cpu.registers import (
    MASKS,
    SNAPSHOT_SIZE,
    Registers,
    as_bits,
    as_snapshot,
    value_in,
)
from msxbench.hardware.device import State
from msxbench.runtime.calls.paging import routine_name
from msxbench.runtime.calls.rerun import Call, Rerun, TracedStep
from msxbench.runtime.contracts import explain
from msxbench.runtime.contracts.bits import ALL_BITS, mask_of, names_of
from msxbench.runtime.contracts.proof import Verdict
from msxbench.runtime.contracts.terms import Terms
from msxbench.runtime.registers import ARGUMENTS
from msxbench.runtime.system import System

MOST_STEPPED = 3_000_000  # cycles of a call that are searched for the instruction to blame
STEPPED_IN_CASE = 50_000  # and where nothing points to the stack, or nothing has gone wrong yet
SLACK = 10_000  # cycles by which a repeated call may overrun, to show its other result
THOROUGH_CALLS, THOROUGH_TRIES = 4, 16
USUAL_STACK = 128  # bytes
_ROW = 256  # bytes of memory that are compared at once
_NO_EXTREMES = bytes([0x55, *range(1, 255), 0xAA])
_ONES = as_bits(b"\1" * SNAPSHOT_SIZE)
_SINGLY = [MASKS[name] for name, size in ARGUMENTS.items() if size == 1 or "alt" in name]


class Ending(NamedTuple):
    """All that a call leaves behind. `chips` is None if it is known to have used none."""

    registers: int
    cycles: int
    memory: bytes
    chips: State | None

    @classmethod
    def of(cls, system: System, cycles: int, used_chips: bool = True) -> "Ending":
        cpu, chips = system.board.cpu, None
        if used_chips:
            chips = system.board.save()
            del chips["cpu"], chips["ram"]
        return cls(as_bits(cpu.snapshot()), cycles, cpu.memory.tobytes(), chips)


Attempt = Callable[[Call], Ending]


def _garbage(seed: int) -> int:
    digest = blake2b(as_snapshot(seed), digest_size=SNAPSHOT_SIZE).digest()
    return as_bits(digest.translate(_NO_EXTREMES))


class Judge:
    """For one routine. `attempt` is a quicker way to repeat a call than on a twin, if any."""

    def __init__(
        self, system: System, terms: Terms, interrupts: bool, attempt: Attempt | None = None
    ) -> None:
        self._system, self._terms, self._attempt = system, terms, attempt or self._on_twin
        # An interrupt handler may keep its own state in the alternate registers.
        ours = ALL_BITS & ~mask_of(ALTERNATES) if interrupts else ALL_BITS
        self.undeclared = ours & ~mask_of(terms.contract.inputs) & ~MASKS["i"]
        self.kept = ours & ~mask_of(terms.contract.changes)
        self.outputs = mask_of(terms.contract.outputs)
        self._thorough_calls: float = THOROUGH_CALLS  # that are left
        self._scratch: set[int] = set()  # addresses that the routine writes and then reads back

    @cached_property
    def _rerun(self) -> Rerun:
        return Rerun(self._system)

    def _on_twin(self, call: Call) -> Ending:
        self._rerun.begin(call)
        outcome = Ending.of(self._rerun.system, self._rerun.finish(call))
        self._rerun.system.tape.require_end()
        return outcome

    def with_garbage(self, entry: bytes, given: int) -> bytes:
        """The garbage follows from the inputs, so that the same call always has the same result."""
        bits, free = as_bits(entry), self.undeclared & ~given
        return as_snapshot(bits & ~free | _garbage(bits & ALL_BITS & ~free) & free)

    def _others(self, entry: int) -> Iterator[int]:
        """The same inputs, with other values in the rest of the registers."""
        if not self.undeclared:
            return
        zeros = entry & ~self.undeclared
        yield entry ^ self.undeclared
        yield zeros
        if self._thorough_calls > 0:
            yield zeros | self.undeclared
            yield zeros | _ONES & self.undeclared
            for number in range(THOROUGH_TRIES):
                yield zeros | _garbage(entry & ALL_BITS ^ number) & self.undeclared

    def check_ahead(self, call: Call) -> None:
        """Before a call, since a return that goes astray may run on for long."""
        if self._terms.verdict is Verdict.STACK_IN_DOUBT:
            self.check_stack(call, failed=False)

    def check(self, call: Call, outcome: Ending) -> None:
        """Raise `ContractError` if a call that has returned broke the contract."""
        entry = as_bits(call.entry)
        if value_in(outcome.registers, "sp") != value_in(entry, "sp") + 2:
            self.check_stack(call, failed=True)
        elif call.answers:  # until now, it could be followed only as far as the first stand-in
            self.check_ahead(call)
        self._check_kept(call, outcome)
        for other in self._others(entry):
            if self._difference(call, outcome, other):
                # The machine itself has watches and drawing, which a fair comparison leaves out.
                outcome = self._attempt(call)
                if self._difference(call, outcome, other):
                    self._thorough_calls = inf  # so that it fails again when Hypothesis asks
                    self._blame_dependence(call, outcome, other)
        self._thorough_calls -= 1

    def check_failure(self, call: Call) -> None:
        """Raise `ContractError` if that says more than the error with which a call has ended."""
        self.check_stack(call, failed=True)
        if not self.undeclared:
            return
        entry = as_bits(call.entry)
        # Its author may have counted on registers that are zero, or small.
        zeros = entry & ~self.undeclared
        for other in zeros, zeros | _ONES & self.undeclared:
            again = call._replace(entry=as_snapshot(other))
            try:
                outcome = self._attempt(again)
            except MsxbenchError:
                continue
            if self._difference(again, outcome, entry):
                self._blame_dependence(again, outcome, entry)

    def check_stack(self, call: Call, failed: bool) -> None:
        is_likely = failed and self._terms.verdict is Verdict.STACK_IN_DOUBT
        steps = self._rerun.steps_of(call, MOST_STEPPED if is_likely else STEPPED_IN_CASE)
        if fault := explain.stack_fault(steps, self._rerun.system.places, failed):
            what, culprit = fault
            self._fail(call, f"unbalances the stack: {what}", culprit)

    def _check_kept(self, call: Call, outcome: Ending) -> None:
        if changed := (outcome.registers ^ as_bits(call.entry)) & self.kept:
            self.check_stack(call, failed=False)
            whole = sum(bits for bits in _SINGLY if bits & changed) & self.kept
            culprit = explain.who_changed(self._rerun.steps_of(call, MOST_STEPPED), whole)
            names = ", ".join(names_of(whole))
            self._fail(call, f"changes {names}, which is not in its 'out' or 'clobbers'", culprit)

    def _difference(self, call: Call, outcome: Ending, entry: int) -> str:
        """What comes out otherwise when the call starts with other registers, if anything."""
        again = call._replace(entry=as_snapshot(entry), max_cycles=outcome.cycles + SLACK)
        try:
            other = self._attempt(again)
        except MsxbenchError:
            return "what it does"
        self._check_kept(again, other)
        if differs := (other.registers ^ outcome.registers) & self.outputs:
            return f"its result in {', '.join(names_of(differs))}"
        if addresses := self._differing_variables(call, outcome.memory, other.memory):
            what = f"what it writes to {addresses[0]:04X}h"
            name = self._system.places.name_at(self._system.places.locate(addresses[0]))
            return f"{what} ({name})" if name else what
        if other.cycles != outcome.cycles:
            return "the time that it takes"
        if outcome.chips and other.chips and other.chips != outcome.chips:
            return "what it sends to the chips"
        return ""

    def _differing_variables(self, call: Call, one: bytes, other: bytes) -> list[int]:
        """Garbage may be kept on the stack or in a variable, so long as it is fetched again."""
        sp = Registers[int](call.entry).sp
        low = max(0, sp - USUAL_STACK)
        if one[sp:] == other[sp:] and one.startswith(memoryview(other)[:low]):
            return []
        found = [at for at in _differences(one, other) if not low <= at < sp]
        if not self._scratch.issuperset(found):
            self._scratch |= self._read_back(call, found)
        return [address for address in found if address not in self._scratch]

    def _read_back(self, call: Call, addresses: list[int]) -> set[int]:
        rerun, written, read = self._rerun, set[int](), set[int]()
        rerun.begin(call)
        watch = rerun.system.board.watch
        with (
            watch.write(lambda address, _: written.add(address)) as writes,
            watch.read(lambda address, _: read.update(written & {address})) as reads,
        ):
            for where in map(rerun.system.places.locate, addresses):
                writes.add(where.chip, where.offset)
                reads.add(where.chip, where.offset)
            rerun.finish(call)
        return read

    def _blame_dependence(self, call: Call, outcome: Ending, other: int) -> NoReturn:
        call = call._replace(max_cycles=outcome.cycles + SLACK)
        self.check_stack(call._replace(entry=as_snapshot(other)), failed=False)
        entry, what = as_bits(call.entry), self._difference(call, outcome, other)
        # Give registers their first value back one by one, and keep those that it takes.
        for bits in _SINGLY:
            fewer = other & ~bits | entry & bits
            if fewer != other and (still := self._difference(call, outcome, fewer)):
                other, what = fewer, still
        is_carry = self._difference(call, outcome, entry ^ MASKS["carry"] & (entry ^ other))
        names = "the carry flag" if is_carry else ", ".join(names_of(entry ^ other))
        twin = list(self._rerun.steps_of(call._replace(entry=as_snapshot(other)), MOST_STEPPED))
        culprit, is_use = explain.who_used(self._rerun.steps_of(call, MOST_STEPPED), twin)
        if not is_use and what.endswith(f" in {names}"):
            self._fail(call, f"returns without setting {names}, which it declares 'out'", culprit)
        self._fail(call, f"depends on {names}, which is no declared input, for {what}", culprit)

    def _fail(self, call: Call, what: str, culprit: TracedStep | None) -> NoReturn:
        notes, span, label = list[str](), None, self._terms.label
        if culprit:
            backtrace = self._rerun.backtrace(culprit)
            notes, span = list(backtrace.lines()), backtrace.span
        if label:
            notes.append(f"its header is above {label}")
        notes.append(f"it was called with {Registers[int](call.entry)}")
        # A routine that has jumped into the library has no line on the stack.
        if not span or (label and is_library(span.path) and not is_library(label.path)):
            span = label
        message = f"{routine_name(call.routine)} {what}"
        diagnostic = Diagnostic(message, span, name="contract", notes=tuple(notes))
        raise ContractError([diagnostic]) from None


def _differences(one: bytes, other: bytes) -> Iterator[int]:
    for start in range(0, len(one), _ROW):
        end = start + _ROW
        if one[start:end] != other[start:end]:
            yield from (at for at in range(start, end) if one[at] != other[at])
