"""Following every path through a routine's code, to see whether it can break its contract at all.

Most routines plainly cannot, and their calls then run unchecked at full speed. Nothing here finds
fault: where the proof does not go through, calls are checked by running them.

A register holds its own name while it still has its value from the start of the call; otherwise
`CLEAN` if it follows from inputs and memory, or `DIRTY` if it may follow from anything else.

The proof ends where other code might come to show. Without a mapper, a store through a pointer
that is given or worked out is taken to go to a variable.
"""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from msxbench.contracts import ALL_FLAGS, EVERYTHING, Contract
from msxbench.isa import Form, Instruction, effects
from msxbench.isa import registers as z80
from msxbench.msx import ports

MOST_STATES = 4000
MOST_SURVEYED = 500
DEEPEST_STACK = 40  # words
CLEAN, DIRTY = "clean", "dirty"
# Two kinds of constant, both clean: a port that switches no memory, and the address of code in RAM
# or of the subslot register. Following more constants would make too many states.
SAFE_PORT, RISKY_POINTER = "safe port", "risky pointer"
_CONSTANTS = {SAFE_PORT: 1, RISKY_POINTER: 2}
_SAFE_PORTS = range(ports.VDP_DATA, ports.PSG_READ + 1)
# What is followed, with its parts in a contract. The carry often goes its own way, so "f" stands
# for the other flags.
_FOLLOWED = {name: frozenset({name}) for name in sorted(EVERYTHING - ALL_FLAGS)}
_FOLLOWED |= {"carry": frozenset({"carry"}), "f": ALL_FLAGS - {"carry"}, "carry'": _FOLLOWED["f'"]}
_CARRY_IN = {"f": "carry", "f'": "carry'"}
_OTHER_FLAGS = z80.ALL_FLAGS & ~z80.CARRY

Values = dict[str, str]
Stack = tuple[int | tuple[str, ...], ...]  # return addresses, and the values of pushed pairs
Way = tuple[int, Values, Stack]


class Verdict(Enum):
    KEPT = "no call can break the contract"
    UNKNOWN = "calls must be checked"
    STACK_IN_DOUBT = "calls must be checked, and some path returns to what was pushed"


class Outlook(Enum):
    """For the registers that a routine must keep, taking its code to stay as it is."""

    KEPT = "every path keeps them"
    UNKNOWN = "some path cannot be followed"
    MAY_BREAK = "some path changes one, though perhaps no call takes it"


class VisibleCode(NamedTuple):
    """The code as the CPU sees it."""

    at: Callable[[int], Instruction]
    is_fixed: Callable[[int], bool]  # whether it is as it was built, and not replaced by Python
    is_variable: Callable[[int], bool]  # whether writing there changes no code
    is_ram: Callable[[int], bool]
    has_mapper: bool


class Proof:
    def __init__(self, contract: Contract, code: VisibleCode) -> None:
        self._contract, self._code = contract, code
        self._dirty = {name for name, parts in _FOLLOWED.items() if parts - contract.inputs}
        self._dirty.add(DIRTY)
        self._dirty.discard("i")  # calls leave it as it stands
        self._has_header = contract != Contract()
        self._proving = True  # once false, only the stack is followed
        self._stack_in_doubt = False

    def run(self, entry: int) -> Verdict:
        waiting: list[Way] = [(entry, {name: name for name in _FOLLOWED}, ())]
        seen: set[object] = set()
        while waiting and not self._stack_in_doubt:
            address, values, stack = waiting.pop()
            state = self._state(address, values, stack)
            if state in seen:
                continue
            seen.add(state)
            if len(seen) >= MOST_STATES or not self._code.is_fixed(address):
                self._proving = False
            if len(stack) > DEEPEST_STACK:
                self._stack_in_doubt = True
            if len(seen) < 2 * MOST_STATES:
                waiting += self._step(self._code.at(address), dict(values), stack)
        if self._stack_in_doubt:
            return Verdict.STACK_IN_DOUBT
        return Verdict.KEPT if self._proving else Verdict.UNKNOWN

    def _state(self, address: int, values: Values, stack: Stack) -> object:
        """As much as matters of how a path has come to an address."""
        if self._proving and self._has_header:
            return address, *values.values(), stack
        shape = tuple(word if isinstance(word, int) else () for word in stack)
        if not self._proving:
            return address, shape
        pushed = [value for word in stack if not isinstance(word, int) for value in word]
        constants = [_CONSTANTS.get(value) for value in (*values.values(), *pushed)]
        return address, shape, *constants

    def _step(self, instruction: Instruction, values: Values, stack: Stack) -> list[Way]:
        form, does = instruction.form, effects(instruction.form)
        target, after = instruction.target, instruction.next_address
        if form.flow == "next" and "sp" in (does.load, does.store):
            return [(after, values, self._use_stack(form, values, stack))]
        if does.moves:
            _move(does.moves, values)
        else:
            self._compute(instruction, values)
        if does.sets_sp:
            self._stack_in_doubt = True
        ways: list[Way] = []
        if form.conditional or form.flow in ("next", "halt"):
            ways.append((after, values, stack))
        if form.flow == "return":
            if not stack:
                self._leave(values)
            elif isinstance(stack[-1], int):
                ways.append((stack[-1], values, stack[:-1]))
            else:
                self._stack_in_doubt = True
        elif target is not None:
            ways.append((target, values, (*stack, after) if form.flow == "call" else stack))
        elif form.jumps_by_register:  # through a table, most likely, to code that we cannot see
            self._proving = False
            if stack and not isinstance(stack[-1], int):
                self._stack_in_doubt = True
        return ways

    def _use_stack(self, form: Form, values: Values, stack: Stack) -> Stack:
        """Carry out a `push`, a `pop` or an `ex (sp)`."""
        pair, does = form.operands[-1], effects(form)
        names = ("a", "f", "carry") if pair == "af" else z80.HALVES[pair]
        old = tuple(values[name] for name in names)
        if does.load:
            if not stack or isinstance(top := stack[-1], int):
                self._stack_in_doubt = True
            elif len(top) == len(names):
                values.update(zip(names, top, strict=True))
            else:
                values.update(dict.fromkeys(names, self._mixed(*top)))
            stack = stack[:-1]
        return (*stack, old) if does.store else stack

    def _mixed(self, *values: str) -> str:
        return CLEAN if self._dirty.isdisjoint(values) else DIRTY

    def _compute(self, instruction: Instruction, values: Values) -> None:
        form, does = instruction.form, effects(instruction.form)
        reads = (values.keys() & does.reads) - (does.cancelled & does.writes) - {"f"}
        if does.flags_read & _OTHER_FLAGS:
            reads.add("f")
        without_carry = result = self._mixed(*(values[name] for name in reads))
        if does.flags_read & z80.CARRY:
            result = self._mixed(result, values["carry"])
        shows = form.flow != "next" or does.store or does.load or does.port
        if (shows and result == DIRTY) or self._may_change_code(instruction, values):
            self._proving = False
        values.update(dict.fromkeys((values.keys() & does.writes) - {"f"}, result))
        if form.mnemonic == "ld" and form.operands[1] in ("n", "nn"):
            self._note_constant(form.operands[0], instruction.values[-1], values)
        if does.flags_written & _OTHER_FLAGS == _OTHER_FLAGS:
            values["f"] = result
        elif does.flags_written:
            values["f"] = self._mixed(result, values["f"])
        if form.mnemonic in ("and", "or", "xor"):
            values["carry"] = CLEAN
        elif form.mnemonic in ("rla", "rra", "rl", "rr"):
            values["carry"] = without_carry
        elif does.flags_written & z80.CARRY:
            values["carry"] = result

    def _note_constant(self, register: str, number: int, values: Values) -> None:
        if register in ("c", "bc") and number & 0xFF in _SAFE_PORTS:
            values["c"] = SAFE_PORT
        code = self._code
        if register in z80.HALVES and code.is_ram(number) and not code.is_variable(number):
            high, _ = z80.HALVES[register]
            values[high] = RISKY_POINTER

    def _may_change_code(self, instruction: Instruction, values: Values) -> bool:
        """Whether it might switch slots or banks, or write over code."""
        does = effects(instruction.form)
        if does.writes_port:
            port = instruction.port()
            return values["c"] != SAFE_PORT if port is None else port in ports.PAGING
        if does.store == "nn":
            first = instruction.values[0]
            return not all(self._code.is_variable(first + n & 0xFFFF) for n in range(does.width))
        if does.store in ("", "sp"):
            return False
        high, _ = z80.HALVES[does.store[:2]]
        return self._code.has_mapper or values[high] == RISKY_POINTER

    def _leave(self, values: Values) -> None:
        contract = self._contract
        for name, parts in _FOLLOWED.items():
            is_changed = parts - contract.changes and values[name] != name
            if is_changed or (parts & contract.outputs and values[name] in self._dirty):
                self._proving = False


class PathSurvey(Proof):
    """Goes on where a proof would give up, to find a path that changes what must be kept."""

    def look(self, entry: int) -> Outlook:
        self._found = Outlook.KEPT
        waiting: list[Way] = [(entry, {name: name for name in _FOLLOWED}, ())]
        kept = [name for name, parts in _FOLLOWED.items() if parts - self._contract.changes]
        seen: set[object] = set()
        while waiting and self._found is not Outlook.MAY_BREAK:
            address, values, stack = waiting.pop()
            state = address, stack, *[values[name] for name in kept]
            if len(seen) > MOST_SURVEYED or self._stack_in_doubt:
                return Outlook.UNKNOWN
            if state not in seen:
                seen.add(state)
                instruction = self._code.at(address)
                if instruction.form.jumps_by_register or not self._code.is_fixed(address):
                    self._found = Outlook.UNKNOWN
                else:
                    waiting += self._step(instruction, dict(values), stack)
        return self._found

    def _leave(self, values: Values) -> None:
        for name, parts in _FOLLOWED.items():
            if parts - self._contract.changes and values[name] != name:
                self._found = Outlook.MAY_BREAK


def _move(moves: tuple[tuple[str, str], ...], values: Values) -> None:
    before = dict(values)
    for target, source in moves:
        values[target] = before[source]
        if target in _CARRY_IN:
            values[_CARRY_IN[target]] = before[_CARRY_IN[source]]
