"""What `msxbench explore` asks of the search, and what it does with each discovery."""

from argparse import Namespace
from pathlib import Path
from unittest.mock import ANY, Mock, call

import pytest

from msxbench.cli.commands import (
    explore,
)
from msxbench.errors import Diagnostic
from msxbench.replay import Replay
from tests.cli.stand_ins import command, replace


@pytest.fixture
def work(machine, monkeypatch):
    work = replace(monkeypatch, explore, "Game", "Search", "tqdm", "time", "usual_mend")
    work.time.monotonic.side_effect, work.usual_mend.return_value = [10, 12.5], "so"
    work.search = work.Search.return_value = Mock(
        frames=1000, instructions=7, was_interrupted=False
    )
    work.tqdm.return_value.__exit__.return_value = False
    return work


def explored(work, line, capsys, *discoveries):
    def run(seconds, progress):
        for found in discoveries:
            if found is KeyboardInterrupt:
                raise found
            yield found

    work.search.run.side_effect = run
    status, out, _ = command(f"explore {line}", capsys)
    return status, out.splitlines()


def discovery(keys="", is_fatal=False, slot=None):
    replay = Replay({1: keys} if keys else {}, 9)
    return Mock(replay=replay, is_fatal=is_fatal, slot=slot, diagnostic=Diagnostic("bad"))


EXTENT = "1,000 frames played, 7 instructions reached"


def test_finding_nothing(work, machine, capsys):
    machine.replay = Mock(sram=b"s")
    line = "--seconds 5 --jobs 2 --seed 3 --ignore a --invariants i.py"
    assert explored(work, line, capsys) == (0, [f"found nothing in 2.5 s: {EXTENT}"])
    work.Game.assert_called_once_with(machine.setup, {"sram": b"s"}, Path("i.py"), {"a"})
    work.Search.assert_called_once_with(work.Game(), machine.replay, 2, 3)
    assert work.tqdm.call_args == call(total=5, bar_format=ANY, disable=None, leave=False, file=ANY)
    bar = work.tqdm()
    bar.n, (seconds, progress) = 1, work.search.run.call_args.args
    progress(3)
    assert bar.mock_calls[-2:] == [call.set_postfix_str(EXTENT, refresh=False), call.update(2)]
    assert (seconds, work.tqdm.monitor_interval) == (5, 0)


def test_it_stops_at_the_first_finding_that_needs_a_key(work, capsys):
    found = discovery(), discovery(), discovery("up", slot="2"), discovery("down")
    status, lines = explored(work, "", capsys, *found)
    assert lines[:4] == [
        "error: bad", "  after 9 frames, with no keys; see it with --replay crash.replay",
        "  to mend it: so", "",
    ]  # fmt: skip
    assert lines[5::4] == [
        "  after 9 frames, with no keys",
        "  after 9 frames, with the keys up; see it with --replay crash-2.replay --slot 2",
    ]
    assert (status, lines[-1]) == (1, f"3 findings in 2.5 s: {EXTENT}")
    assert Replay.read("crash-2.replay").keys_at(1) == {"up"}


@pytest.mark.parametrize(
    ("option", "names", "status", "ending"),
    [
        ("", ["a"], 1, "2 findings in 2.5 s"),
        ("--keep-going", ["a", "a-2", "a-3"], 130, "3 findings in 2.5 s, until Ctrl-C"),
    ],
)
def test_only_keep_going_gets_past_a_crash_with_a_file_for_each(
    work, capsys, option, names, status, ending
):
    Path("a").touch()
    found = discovery(), discovery(is_fatal=True), discovery("up"), KeyboardInterrupt
    result, lines = explored(work, f"-o a {option}", capsys, *found)
    assert (result, lines[-1]) == (status, f"{ending}: {EXTENT}")
    assert sorted(path.name for path in Path().iterdir()) == names


def test_the_output_is_no_input(work, capsys):
    assert explored(work, "-o i.py --invariants i.py", capsys) == (2, [])


@pytest.mark.parametrize(("count", "ending"), [(12, ""), (13, " and 1 more")])
def test_twelve_keys_of_a_discovery_are_shown(count, ending):
    replay = Namespace(length=40, changes={n: {"b", "a"} for n in range(count)} | {30: set()})
    text = explore._describe(Namespace(replay=replay, diagnostic=Diagnostic("bad")), None)
    assert text == f"error: bad\n  after 40 frames, with the keys {'a+b, ' * 11}a+b{ending}\n"
