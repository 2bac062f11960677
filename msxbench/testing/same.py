"""`assert_same`: whether two routines do the same for every input."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import product
from typing import Any

from hypothesis import HealthCheck, Phase, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from msxbench.analysis.compare.effects import MemoryMatcher, RoutineEffects
from msxbench.analysis.compare.names import Moves
from msxbench.contracts import Contract, contract_of
from msxbench.datatypes import CType, Signature
from msxbench.errors import RunError, UsageError
from msxbench.hardware.cpu.registers import FLAGS
from msxbench.isa.registers import HALVES
from msxbench.runtime.calls.caller import Result
from msxbench.runtime.calls.functions import FunctionResult, in_order, signature_for
from msxbench.runtime.calls.routine import Routine
from msxbench.runtime.memory import Place, Pokes, name_of
from msxbench.runtime.registers import ARGUMENTS, check_inputs

FEW = 1 << 16  # so many inputs are all tried
EXAMPLES = 2000  # of more, hypothesis tries so many
_MOST_SHOWN = 8

Choices = Sequence[Any] | st.SearchStrategy[Any]


def _registers(parts: Collection[str]) -> list[str]:
    """The registers and flags that a contract's parts make up, as pairs where they can."""
    names, left = [], set(parts)
    for pair, halves in HALVES.items():
        if left.issuperset(halves):
            names.append(f"alt_{pair[:2]}" if pair.endswith("'") else pair)
            left.difference_update(halves)
    return [name for name in [*sorted(left), *names] if name in ARGUMENTS or name in FLAGS]


def _header(*routines: Routine) -> Contract | None:
    for routine in routines:
        program = routine.view.program
        label = program.label_named.get(str(routine.name))
        if label and (contract := contract_of(program, label)):
            return contract
    return None


def _all_of_type(name: str, kind: CType) -> Choices:
    if kind.kind == "float":
        return st.floats(allow_nan=False, allow_infinity=False, width=32)
    if kind.kind not in ("int", "bool"):
        raise UsageError(f"give the arguments, as nothing tells what '{name}' may be")
    return range(2) if kind.kind == "bool" else range(kind.limits[0], kind.limits[1] + 1)


def _choices(name: str, given: Any, is_axis: bool) -> Choices:
    if isinstance(given, st.SearchStrategy):
        return given
    if not is_axis or isinstance(given, str) or not isinstance(given, Iterable):
        return [given]
    values = given if isinstance(given, range) else [_plain(value) for value in given]
    if not values:
        raise UsageError(f"{name} has no values, so nothing would be compared")
    return values


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value  # from numpy


def _size(value: Any) -> tuple[float, bool]:
    return (abs(value), value < 0) if isinstance(value, int | float) else (0, False)


def _strategy(choices: Choices) -> st.SearchStrategy[Any]:
    if isinstance(choices, st.SearchStrategy):
        return choices
    if isinstance(choices, range) and choices.step == 1:
        return st.integers(choices.start, choices.stop - 1)
    return st.sampled_from(choices if isinstance(choices, range) else sorted(choices, key=_size))


def _poke(routine: Routine, place: Place, value: Any, choices: Choices) -> Any:
    """A number for a variable of two bytes fills both."""
    if not isinstance(value, int) or routine.view.type_of(place):
        return value
    size = routine.view.program.data_size_of(place)
    if size is None and isinstance(choices, range):
        size = 2 if max(choices[0], choices[-1]) > 0xFF else 1
    is_word = size == 2 and -0x8000 <= value <= 0xFFFF
    return (value & 0xFFFF).to_bytes(2, "little") if is_word else value


@dataclass
class _Pair:
    routines: tuple[Routine, Routine]
    signature: Signature | None
    inputs: dict[str, Choices]
    memory: dict[Place, Choices]
    outputs: list[str]
    ignore: list[str]

    def __post_init__(self) -> None:
        old, new = self.routines
        in_ram = old.system.setup.medium.kind != "cartridge"
        self._moves = Moves(old.view.program, new.view.program, in_ram)
        self._effects = [*map(RoutineEffects, self.routines, self._moves.variables)]
        self._matcher = MemoryMatcher(self._effects[0], self._effects[1], self._moves)

    def close(self) -> None:
        for effects in self._effects:
            effects.close()

    def _call(self, routine: Routine, values: Sequence[Any]) -> Result:
        swept = zip(self.memory.items(), values[len(self.inputs) :], strict=True)
        memory = {place: _poke(routine, place, value, all) for (place, all), value in swept}
        if self.signature:  # by position, since the parameters may have other names
            given = [bytes(v) if isinstance(v, bytearray) else v for v in values]
            return routine(*given[: len(self.inputs)], memory=memory)
        return routine(memory=memory, **dict(zip(self.inputs, values, strict=False)))

    def differences(self, values: Sequence[Any]) -> list[str]:
        old = self._call(self.routines[0], values)
        images = [bytes(old.memory)]
        old_sent = self._effects[0].sent()  # now, as both may be one routine
        try:
            new = self._call(self.routines[1], values)
        except RunError as error:
            return [f"only the new one fails: {error}"]
        images.append(bytes(new.memory))
        new_sent = self._effects[1].sent()
        found: list[tuple[str, Any, Any]] = [*self._results(old, new)]
        found += self._matcher.differences(*images)
        for what in sorted(old_sent.keys() | new_sent.keys()):
            if old_sent.get(what) != new_sent.get(what):
                found.append((what, old_sent.get(what, "nothing"), new_sent.get(what, "nothing")))
        return [
            f"{what}: old {was}, new {now}"
            for what, was, now in found
            if not any(what == n or what.startswith((f"{n}+", f"{n}.")) for n in self.ignore)
        ]

    def _results(self, old: Result, new: Result) -> Iterator[tuple[str, Any, Any]]:
        for name in self.outputs:
            was, now = getattr(old, name), getattr(new, name)
            may_point = ARGUMENTS.get(name) == 2
            if name == "value" and self.signature:
                may_point = self.signature.result.kind == "pointer"
            if repr(was) != repr(now) and not (may_point and self._moves.is_same_word(was, now)):
                yield name, was, now
        if isinstance(old, FunctionResult) and isinstance(new, FunctionResult):
            for (name, was), now in zip(old.after.items(), new.after.values(), strict=True):
                if was != now:
                    yield name, was, now

    def smallest_that_differs(self) -> Sequence[Any] | None:
        axes = [*self.inputs.values(), *self.memory.values()]
        lists = [axis for axis in axes if not isinstance(axis, st.SearchStrategy)]
        if len(lists) == len(axes) and math.prod(map(len, lists)) <= FEW:
            every = product(*(sorted(axis, key=_size) for axis in lists))
            return next((values for values in every if self.differences(values)), None)
        search = settings(
            max_examples=max(EXAMPLES, settings().max_examples),
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate, Phase.shrink],
            suppress_health_check=list(HealthCheck),
        )
        inputs = st.tuples(*map(_strategy, axes))
        try:
            return find(inputs, lambda values: bool(self.differences(values)), settings=search)
        except NoSuchExample:
            return None


def _inputs(
    old: Routine,
    signature: Signature | None,
    header: Contract | None,
    arguments: Sequence[Any],
    named: Mapping[str, Any],
) -> dict[str, Choices]:
    if signature:
        kinds = signature.parameters
        rest = [name for name in list(kinds)[len(arguments) :] if name not in named]
        named = {**named, **{name: _all_of_type(name, kinds[name]) for name in rest}}
        values = in_order(old.name, signature, arguments, named)
        return {
            name: _choices(f"'{name}'", value, kind.kind in ("int", "bool", "float"))
            for (name, kind), value in zip(kinds.items(), values, strict=True)
        }
    if header and not named:
        names = _registers(header.inputs)
        return {name: range(2 if name in FLAGS else 256 ** ARGUMENTS[name]) for name in names}
    check_inputs(list(named))
    return {name: _choices(f"'{name}'", value, True) for name, value in named.items()}


def assert_same(
    old: Routine,
    new: Routine,
    /,
    *arguments: Any,
    outputs: Iterable[str] | None = None,
    memory: Pokes | None = None,
    ignore: Iterable[str] = (),
    **inputs: Any,
) -> None:
    """Fail with the smallest input for which two routines, of one program or of two, differ.

        assert_same(old.routine("divide"), new.routine("divide"), hl=range(1000), c=range(1, 256))

    Inputs are given as for `sweep`, or as hypothesis strategies. With none, they are all values of
    the header's `in` registers or of the C parameters. Up to 65,536 combinations are all tried;
    of more, hypothesis tries 2,000.

    It compares the `outputs` (by default the header's, or the C function's value), memory, and what
    goes to the chips. Variables and pointers are compared by name, but for those in `ignore`.
    """
    __tracebackhide__ = True
    for routine in old, new:
        if not isinstance(routine, Routine):
            raise UsageError(f"assert_same takes what machine.routine(name) gives, not {routine!r}")
    signature = signature_for(old.system, old.name, arguments, inputs)
    header = _header(old, new)
    if outputs is None and not (signature or header):
        raise UsageError(
            f"{old.name} has no header; name the registers to compare, as in outputs=['a'], "
            "or say outputs=[] for only memory and the chips"
        )
    if outputs is None:
        outputs = _registers(header.outputs) if header and not signature else ["value"]
    names = _listed(outputs)
    for name in names:
        if not (signature and name == "value"):
            check_inputs([name])
    given = _inputs(old, signature, header, arguments, inputs)
    variables = {
        place: _choices(name_of(place), value, isinstance(value, range))
        for place, value in (memory or {}).items()
    }
    with closing(_Pair((old, new), signature, given, variables, names, _listed(ignore))) as pair:
        values = pair.smallest_that_differs()
        if values is None:
            return
        lines = pair.differences(values)
    places = [*given, *(name_of(place).strip("'") for place in variables)]
    shown = ", ".join(f"{name}={value!r}" for name, value in zip(places, values, strict=True))
    if len(lines) > _MOST_SHOWN:
        lines[_MOST_SHOWN:] = [f"and {len(lines) - _MOST_SHOWN:,} more"]
    head = f"{old.name} and {new.name} differ" + (f" for {shown}" if shown else "")
    raise AssertionError("\n  ".join([head, *lines]))
