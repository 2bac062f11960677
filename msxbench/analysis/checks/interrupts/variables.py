"""Races for a variable: a word that is used in halves, and an update that is lost.

Two accesses of the main program are run three times: with the interrupt before them, between them
and after them. It is a race if the middle run has an outcome that neither of the others has.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from msxbench.analysis.checks.interrupts.sample import STACK_REACH, Mistake, Sample
from msxbench.analysis.checks.interrupts.trace import Trace
from msxbench.analysis.checks.interrupts.twin import watch_place
from msxbench.analysis.checks.pointers.origins import name_as_written
from msxbench.hardware.device import State
from msxbench.isa import effects
from msxbench.isa.table import SHIFTS
from msxbench.runtime.places import is_program

NEAR_HALF = 12  # instructions from one half of a word to the other
NEAR_UPDATE = 200  # from a load to its store
NEAR_TAKING = 5  # from a load to the store that clears what was taken
RETRY_CYCLES = 400
# Low bytes from which a count carries or borrows: in binary, in BCD, in digits, and in a clock.
CARRYING = (0xFF, 0x00, 0x99, 9, 59, 49)
_PAIRS = {("c", "b"), ("e", "d"), ("l", "h")}


class Suspect(NamedTuple):
    what: str  # "read" or "written" in halves, or "updated"
    first: int
    second: int
    address: int
    size: int


class Effect(NamedTuple):
    loaded: tuple[int, ...]  # by the main program
    seen: bytes  # by the handler, if it has read every byte
    left: bytes


def variable_races(sample: Sample) -> Iterator[Mistake]:
    trace = sample.trace
    for suspect in _suspects(sample):
        if not is_program(trace.where(suspect.second)):
            continue  # the BIOS's own variables are its own affair
        point = trace.last_open(suspect.first, suspect.second)
        if point is None or not sample.is_new(suspect.what, suspect.second, point):
            continue
        if report := _RaceTrial(sample, suspect, point).confirm():
            yield report


def carry_races(sample: Sample) -> Iterator[Mistake]:
    """The program counts a word with `inc (hl)`: what does it do when the low byte goes round?"""
    trace, twin = sample.trace, sample.twin
    counts = np.flatnonzero(trace.is_main & (trace.load == trace.store) & (trace.load >= 0))
    for index in trace.first_at_each_site(counts[sample.known.reads[trace.load[counts]]]):
        address, mnemonic = int(trace.load[index]), trace.instruction(index).form.mnemonic
        is_word = address in sample.known.words and mnemonic in ("inc", "dec")
        if is_word and sample.is_exposed(index) and sample.is_new("carry", index, index):
            sample.go_to(index)
            twin.board.slots.poke(address, b"\xff" if mnemonic == "inc" else b"\0")
            yield from variable_races(Sample(twin, sample.known, twin.save(), None, False))


def _suspects(sample: Sample) -> Iterator[Suspect]:
    trace, known = sample.trace, sample.known
    loads = np.flatnonzero(trace.is_main & known.writes[trace.load])
    stores = np.flatnonzero(trace.is_main & (known.reads | known.writes)[trace.store])
    for what, accesses, addresses in ("read", loads, trace.load), ("written", stores, trace.store):
        for first in trace.first_at_each_site(accesses):
            address, width = int(addresses[first]), int(trace.width[first])
            if width == 2 and what == "written":
                continue
            if trace.instruction(first).form.flow == "repeat" and trace.registers["bc"][first] > 4:
                continue
            near = trace.main_from(first + 1)[:NEAR_HALF]
            for other in address + width, address - width:
                halves = near[(addresses[near] == other) & (trace.width[near] == width)]
                is_shared = (known.writes if what == "read" else known.reads)[other & 0xFFFF]
                # The high byte of a count is written only when the low one carries.
                is_shared |= what == "read" and other > address
                if len(halves) and is_shared and not _is_next_turn(trace, first, int(halves[0])):
                    yield Suspect(what, first, int(halves[0]), min(address, other), 2 * width)
    for first in trace.first_at_each_site(loads):
        address, near = int(trace.load[first]), trace.main_from(first + 1)[:NEAR_UPDATE]
        later = near[(trace.store[near] == address) | (trace.load[near] == address)]
        if len(later) and trace.store[first] != address and trace.load[later[0]] != address:
            second = int(later[0])
            if not _is_random(trace, [first, *near[near < second].tolist()]):
                yield Suspect("updated", first, second, address, int(trace.width[second]))


def _is_random(trace: Trace, update: list[int]) -> bool:
    """Both sides may stir the seed of random numbers: one value is as good as another."""
    forms = [trace.instruction(index).form for index in update]
    shifts = any(form.mnemonic in (*SHIFTS, "rlca", "rrca", "rla", "rra") for form in forms)
    mixes = any(form.mnemonic == "xor" and form.operands != ("a",) for form in forms)
    return (shifts and mixes) or any(form.operands == ("a", "r") for form in forms)


def _is_next_turn(trace: Trace, first: int, second: int) -> bool:
    """Whether a loop has come round between two accesses, other than one that copies bytes."""
    between = [at for at in trace.main_from(first)[:NEAR_HALF].tolist() if at < second]
    jumps = [at for at in between if trace.instruction(at).form.flow == "jump"]
    return any(trace.pc[at + 1] <= trace.pc[second] < trace.pc[first] for at in jumps)


def _register_of(trace: Trace, index: int) -> str:
    """Where a loaded byte ends up, or where a stored one is from."""
    form = trace.instruction(index).form
    is_load = bool(effects(form).load)
    if form.mnemonic != "ld":
        return ""
    register = form.operands[0 if is_load else 1]
    beside = min(index + 1, trace.length - 1) if is_load else max(index - 1, 0)
    for target, source in effects(trace.instruction(beside).form).moves:
        if register == "a" == (source if is_load else target):
            return target if is_load else source
    return register


class _RaceTrial:
    def __init__(self, sample: Sample, suspect: Suspect, point: int) -> None:
        self._sample, self._suspect, self._point = sample, suspect, point
        self._trace, self._twin = sample.trace, sample.twin
        self._span = slice(suspect.address, suspect.address + suspect.size)

    def confirm(self) -> Mistake | None:
        suspect, twin = self._suspect, self._twin
        self._sample.go_to(suspect.first)
        start, value = twin.save(), bytes(twin.cpu.memory[self._span])
        is_word = suspect.what == "updated" or self._is_word()
        plain = self._run(start, value, self._point)
        if plain is None:
            return None
        if is_word and (report := self._judge(start, value, plain)):
            return report
        for other in self._other_values(value, plain, is_word):
            middle = self._run(start, other, self._point)
            if middle and (report := self._judge(start, other, middle)):
                return report
        return None

    def _other_values(self, value: bytes, plain: Effect, is_word: bool) -> list[bytes]:
        """The bad moment may need a value that comes only once in a while."""
        if self._suspect.what == "updated":
            return [bytes([byte]) * len(value) for byte in (0, 0xFF, 2)]
        if self._suspect.what == "written":
            return [bytes(byte ^ 1 for byte in plain.left)] if is_word and plain.seen else []
        if len(value) == 4:
            is_counting = plain.left[:2] != value[:2] and plain.left[2:] == value[2:]
            return [low * 2 + value[2:] for low in (b"\xff", b"\0")] if is_counting else []
        is_counting = plain.left[0] != value[0] and plain.left[1] == value[1]
        if is_counting or (is_word and plain.left == value):
            borrowing = [bytes([0, 1])] if is_word else []  # to 00FFh, by way of a seeming zero
            return [bytes([low, value[1]]) for low in CARRYING] + borrowing
        return []

    def _is_word(self) -> bool:
        """Two bytes side by side may as well be two variables."""
        suspect, trace, places = self._suspect, self._trace, self._sample.places
        if suspect.size == 4:
            return False  # unless a carry shows it
        if suspect.address in self._sample.known.words:
            return True
        halves = _register_of(trace, suspect.first), _register_of(trace, suspect.second)
        label = places.label_at(places.locate(suspect.address))
        placed = places.placed_at(places.locate(suspect.address))
        if label and placed:
            return placed.size == 2
        is_split = places.label_at(places.locate(suspect.address + 1))
        return not is_split and (halves in _PAIRS or halves[::-1] in _PAIRS)

    def _judge(self, start: State, value: bytes, middle: Effect) -> Mistake | None:
        suspect = self._suspect
        before = self._run(start, value, suspect.first)
        after = self._run(start, value, suspect.second + 1)
        if before is None or after is None:
            return None
        if suspect.what == "read":
            is_race = middle.loaded not in (before.loaded, after.loaded)
            is_race = is_race and not self._reads_again(start, value)
        elif suspect.what == "written":
            is_race = bool(middle.seen) and middle.seen not in (value, before.seen, after.seen)
        elif self._is_taking():
            is_race = middle[::2] not in (before[::2], after[::2])
        else:
            is_race = middle.left not in (before.left, after.left)
        return self._report(value, middle, after) if is_race else None

    def _is_taking(self) -> bool:
        """Whether the value is fetched and cleared in one go, whatever it is."""
        between = self._trace.main_from(self._suspect.first)[: NEAR_TAKING + 1].tolist()
        if self._suspect.second not in between:
            return False
        between = between[: between.index(self._suspect.second)]
        return all(self._trace.instruction(index).form.flow == "next" for index in between)

    def _run(self, start: State, value: bytes, point: int) -> Effect | None:
        """With the interrupt before one instruction. None if the program takes another path."""
        twin, trace, suspect = self._twin, self._trace, self._suspect
        cpu, loaded, seen = twin.cpu, list[int](), dict[int, int]()
        twin.load(start)
        twin.board.slots.poke(suspect.address, value)
        path = trace.main_from(suspect.first)[: NEAR_UPDATE + 1].tolist()
        path = path[: path.index(suspect.second) + 1]
        for index in [*path, suspect.second + 1]:
            if index == point and not self._interrupt(seen):
                return None
            if index > suspect.second:
                break
            if cpu.pc != trace.pc[index]:
                return None
            if index in (suspect.first, suspect.second) and trace.load[index] >= 0:
                address = int(trace.load[index])
                loaded += cpu.memory[address : address + int(trace.width[index])]
            twin.run_undisturbed(cpu.time + 1)
        read = bytes(seen[at] for at in sorted(seen)) if len(seen) == suspect.size else b""
        return Effect(tuple(loaded), read, bytes(cpu.memory[self._span]))

    def _interrupt(self, seen: dict[int, int]) -> bool:
        """Also where interrupts are off, which stands for the nearest place where they are on."""
        twin, suspect = self._twin, self._suspect

        def read(address: int, value: int) -> None:
            seen.setdefault(address, value)

        twin.cpu.allow_interrupt()
        with twin.board.watch.read(read) as watch:
            for address in range(suspect.address, suspect.address + suspect.size):
                watch_place(watch, twin.places.locate(address & 0xFFFF))
            return twin.deliver()

    def _reads_again(self, start: State, value: bytes) -> bool:
        """A program may read until it gets the same twice, before it does anything with it."""
        twin, address = self._twin, self._trace.load[self._suspect.first]
        self._run(start, value, self._point)
        after = twin.record(lambda: twin.run_undisturbed(twin.cpu.time + RETRY_CYCLES))
        is_local = (after.store >= after.sp[:-1]) & (after.store < after.sp[:-1] + STACK_REACH)
        is_use = ((after.store >= 0) & ~is_local) | (after.port_out >= 0)
        is_again = after.load == address
        first_use = int(is_use.argmax()) if is_use.any() else after.length
        return bool(is_again[:first_use].any())

    def _report(self, value: bytes, middle: Effect, after: Effect) -> Mistake:
        sample, suspect = self._sample, self._suspect
        places, first = sample.places, self._trace.where(suspect.first)
        name = name_as_written(places, suspect.address, first)
        name = name or places.name_or_address(places.locate(suspect.address))
        if suspect.what == "read":
            half = 0 if self._trace.load[suspect.first] == suspect.address else suspect.size // 2
            torn = _number(bytes(middle.loaded[half:] + middle.loaded[:half]))
            piece = "byte" if suspect.size == 2 else "word"
            message = (
                f"{name} is read a {piece} at a time with interrupts on, so as it goes from "
                f"{_number(value)} to {_number(middle.left)} it can be read as {torn}"
            )
            mend = "load it with one instruction, or between di and ei"
        elif suspect.what == "written":
            message = (
                f"{name} is written a byte at a time with interrupts on, so as it goes from "
                f"{_number(value)} to {_number(after.seen or after.left)} the handler can read "
                f"{_number(middle.seen)}"
            )
            mend = "store it with one instruction, or between di and ei"
        else:
            message = (
                f"{name} is loaded and then stored with interrupts on, so what an interrupt "
                "between the two does to it is lost"
            )
            mend = "change it with one instruction, or between di and ei"
        verb = "reads" if suspect.what == "written" else "writes"
        users = [sample.known.users.get((verb, suspect.address + byte)) for byte in (0, 1)]
        where = users[0] or users[1]
        handler = sample.handler_at(where) if where else "the handler"
        group = suspect.what, suspect.address
        other_side = f"{handler} {verb} it"
        return sample.race(suspect.second, self._point, message, mend, other_side, group)


def _number(data: bytes) -> str:
    return f"{data[::-1].hex().upper()}h"
