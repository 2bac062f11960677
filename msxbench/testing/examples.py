"""Making each example of a Hypothesis test start from the same machines."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from hypothesis import HealthCheck, Phase, settings

from msxbench.machine import Machine
from msxbench.program import Program
from msxbench.runtime.calls.routine import Routine
from msxbench.runtime.calls.standins import StandIn, stand_ins
from msxbench.testing import private
from msxbench.testing.helpers import parts_of_fixture

STATELESS_FIXTURES = ("routine", "golden")


def _checkpoint(machine: Machine) -> Callable[[], None]:
    snapshot, replay, replaced = machine.snapshot(), machine.replay, stand_ins(machine.system)

    def go_back() -> None:
        if stand_ins(machine.system) != replaced:
            for stand_in in stand_ins(machine.system):
                stand_in.remove()
            for stand_in in replaced:
                stand_in.install(machine.system)
        machine.restore(snapshot)
        machine.replay = replay

    return go_back


def _is_ours(value: object) -> bool:
    parts = parts_of_fixture(value)
    return bool(parts) and all(isinstance(p, Machine | Routine | Program | StandIn) for p in parts)


def _settings_for(item: pytest.Function, theirs: settings) -> settings:
    """Hypothesis warns of fixtures that are not reset between examples. Ours are, but a warning
    about any other stays.
    """
    given = item.funcargs.items()
    ours = {name for name, value in given if _is_ours(value) or name in STATELESS_FIXTURES}
    if not ours:
        return theirs
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    others = set(private.own_arguments(item)) - ours - parameters.keys()
    scopes = private.fixture_scopes(item)
    quiet = {HealthCheck.too_slow, *theirs.suppress_health_check}
    if all(scopes.get(name) != "function" for name in others):
        quiet.add(HealthCheck.function_scoped_fixture)
    # The time of an example says more about the number of its frames than about the program.
    is_usual = theirs.deadline == settings.get_profile("default").deadline
    return settings(
        theirs,
        # Its explanations are lines of Python, which would be ours.
        phases=[phase for phase in theirs.phases if phase is not Phase.explain],
        suppress_health_check=list(quiet),
        deadline=None if is_usual else theirs.deadline,
    )


@contextmanager
def separate_examples(
    item: pytest.Function,
    made: Iterable[Machine],
    before: Callable[[], None],
    after: Callable[[], None],
) -> Iterator[None]:
    """Before each example, machines go back to how they are now: those that the test's fixtures
    give, and those that they have just `made`, which may be inside other objects.
    """
    test = getattr(item.obj, "__func__", item.obj)
    inner, theirs = test.hypothesis.inner_test, private.hypothesis_settings(test)
    given = (part for value in item.funcargs.values() for part in parts_of_fixture(value))
    machines = {*made, *(part for part in given if isinstance(part, Machine))}
    checkpoints = [_checkpoint(machine) for machine in machines]

    @functools.wraps(inner)
    def example(*arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        for go_back in checkpoints:
            go_back()
        before()
        result = inner(*arguments, **keywords)
        after()
        return result

    test.hypothesis.inner_test = example
    private.set_hypothesis_settings(test, _settings_for(item, theirs))
    try:
        yield
    finally:
        test.hypothesis.inner_test = inner
        private.set_hypothesis_settings(test, theirs)
    for go_back in checkpoints:  # a wider fixture goes on to other tests
        go_back()
