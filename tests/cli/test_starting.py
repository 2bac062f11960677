"""Which keys `trace` and `profile` press, and where they begin."""

from unittest.mock import Mock, PropertyMock, call

import pytest

from msxbench.cli import (
    starting,
)
from msxbench.errors import Diagnostic, RunError
from tests.cli.stand_ins import arguments


def begin(machine, line, keys="none"):
    machine.reset_mock()
    return starting.begin(machine, arguments(f"trace {line}"), keys, 9)


def test_the_keys_and_the_length(machine, monkeypatch):
    monkeypatch.setattr(starting, "autoplay", lambda _, frames, seed: (frames, seed))
    monkeypatch.setattr(starting, "start_keys", lambda _: "taps")
    machine.frame, machine.replay = 5, Mock(length=30)
    for line, default, expected, played in [
        ("--frames 0", "none", (0, "no keys"), []),
        ("--keys start", "random", (9, "taps of Space at the start"), [call("taps")]),
        ("--seed 4", "random", (9, "random keys (--seed 4)"), [call((3600 + 9, 4))]),
        ("--from 20 --frames 2", "random", (2, "random keys (--seed 0)"), [call((22, 0))]),
        ("--replay r", "random", (25, "the keys of r"), []),
        ("--replay r --frames 3", "random", (3, "the keys of r"), []),
    ]:
        assert (begin(machine, line, default), machine.play.call_args_list) == (expected, played)
    machine.frame = 99
    assert begin(machine, "--replay r")[0] == 1


def test_it_begins_at_a_frame_a_symbol_or_an_address(machine):
    machine.program.symbols = {"0ah": 1}
    begin(machine, "--from 20")
    assert machine.mock_calls == [call.run_frames(20)]
    for text, place in ("go", "go"), ("0ah", "0ah"), ("0Bh", 11), ("$10", 16), ("&H10", 16):
        begin(machine, f"--from {text}")
        assert machine.mock_calls == [call.run_until(place, 3600)]
    machine.replay, machine.run_until.side_effect = (
        Mock(length=5000),
        RunError([Diagnostic("never")]),
    )
    with pytest.raises(RunError, match=r"never\n +if it takes keys to get there"):
        begin(machine, "--from go")
    assert machine.mock_calls == [call.run_until("go", 5000)]


@pytest.mark.parametrize(("chip", "more"), [("ram", [call.run_until(0x9000, 3600)]), ("bios", [])])
def test_by_default_it_begins_when_the_program_itself_has_started(machine, chip, more):
    system = machine.system
    type(system).started = PropertyMock(side_effect=[False, False, True])
    system.loaders_entry = Mock(chip=chip, address=0x9000)
    begin(machine, "")
    to_init = call.run_until(system.setup.medium.init, 3600)
    assert machine.mock_calls == [call.system.require_entry(), to_init, to_init, *more]
