"""Tracing and profiling the shooter: here, and with openMSX's cputrace and conditions."""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from msxbench import Machine, Program
from msxbench.analysis.profile.counting import Profile
from msxbench.analysis.trace.text import trace
from msxbench.msx.timing import CPU_HZ
from msxbench.project.targets import load
from msxbench.replay import Replay
from tools import openmsx
from tools.benchmark import running
from tools.benchmark.rows import Row, best_of, require_same

PLAN = running.PLAY[:13]
REPEATS = 3
# The least that a profile needs; it is evaluated before every instruction, and is never true.
COUNT = "set id [debug set_condition {[incr ::runs([reg pc])] < 0} {}]\n"
REPORT = "debug remove_condition $id\nnote runs {*}[array get ::runs]\n"


def _best(program: Program, work: Callable[[Machine], object]) -> float:
    machines = [running.started(program) for _ in range(REPEATS)]
    return best_of(REPEATS, lambda: work(machines.pop()))


def _addresses(path: Path, column: int) -> list[bytes]:
    with path.open("rb") as lines:
        return [line.split()[column].upper() for line in lines if b"AF=" in line]


def _replay_of(plan: running.Plan, first_frame: int) -> Replay:
    replay = Replay(length=first_frame)
    for keys, frames in plan:
        replay.append(keys, frames)
    return replay


def _trace(program: Program, folder: Path) -> Row:
    ours, theirs = folder / "ours.txt", folder / "theirs.txt"

    def write(machine: Machine) -> None:
        replay = _replay_of(PLAN, machine.frame)
        machine.play(replay)
        with ours.open("wb") as stream:
            trace(machine, replay.length - machine.frame, stream)

    times = []
    for _ in range(REPEATS):
        machine = running.started(program)
        ours.unlink(missing_ok=True)
        before = time.perf_counter()
        write(machine)
        times.append(time.perf_counter() - before)

    machine = Machine(program, bios=openmsx.CBIOS)
    clock = "note time [clock microseconds]\n"
    script = f"{running.script_of(machine, running.START)}{clock}set cputrace on\n"
    script += f"{running.script_of(machine, PLAN)}set cputrace off\n{clock}"
    peer_times = []
    for _ in range(REPEATS):
        theirs.unlink(missing_ok=True)
        [before], [after] = openmsx.run(script, rom=program.data, console=theirs).numbers("time")
        peer_times.append((after - before) / 1e6)
    addresses = _addresses(ours, 2)
    require_same("the trace's addresses", addresses, _addresses(theirs, 0))
    rates = len(addresses) / min(times), len(addresses) / min(peer_times)
    return Row("text trace to a file", *rates, "lines/s", "openMSX", 2.5)


def _trace_process(program: Program, folder: Path) -> Row:
    """The same play from power-on, from the start of each program to its end."""
    rom, keys = folder / "shooter.rom", folder / "keys.replay"
    ours, theirs = folder / "ours.txt", folder / "theirs.txt"
    rom.write_bytes(program.data)
    machine = Machine(rom, bios=openmsx.CBIOS)
    script = (
        f"set cputrace on\n{running.script_of(machine, running.START + PLAN)}set cputrace off\n"
    )
    _replay_of(running.START + PLAN, 0).write(keys)
    command = [sys.executable, "-m", "msxbench", "trace", str(rom), "--bios", str(openmsx.CBIOS)]
    command += ["--replay", str(keys), "--from", "0", "-o", str(ours)]

    def seconds(work: Callable[[], object], output: Path) -> float:
        output.unlink(missing_ok=True)
        return best_of(1, work)

    run = partial(subprocess.run, command, check=True)
    run_peer = partial(openmsx.run, script, rom=program.data, console=theirs)
    times = [(seconds(run, ours), seconds(run_peer, theirs)) for _ in range(REPEATS)]
    addresses = _addresses(ours, 2)
    require_same("the trace's addresses", addresses, _addresses(theirs, 0))
    our_rate, their_rate = (len(addresses) / min(column) for column in zip(*times, strict=True))
    return Row("the same, whole process", our_rate, their_rate, "lines/s", "openMSX", 2)


def _profile(program: Program) -> Row:
    profiles = []

    def count(machine: Machine) -> None:
        with Profile(machine) as profile:
            running.play(machine, PLAN)
        profiles.append((profile, profile.routines, profile.lines))

    ours = _best(program, count)
    profile, _, lines = profiles[-1]
    machine = running.started(program)
    script = COUNT + running.script_of(machine, PLAN) + REPORT
    theirs, out = min(
        (running.on_openmsx(machine, script) for _ in range(REPEATS)), key=lambda r: r[0]
    )
    [numbers] = out.numbers("runs")
    by_address, runs = dict(zip(numbers[::2], numbers[1::2], strict=True)), Counter[object]()
    for placed in program.placed:
        # openMSX goes on evaluating the condition while the CPU is halted.
        if placed.kind == "code" and program.data[placed.offset - 1] != 0x76:
            runs[placed.span[:2]] += by_address.get(placed.address, 0)
    counted = {line.span[:2]: line.runs for line in lines if line.span and line.span[:2] in runs}
    require_same("how often each line ran", counted, dict(+runs))
    seconds = profile.cycles / CPU_HZ
    return Row("exact profile", seconds / ours, seconds / theirs, "× real time", "openMSX", 8)


def rows() -> Iterator[Row]:
    program = load("shooter")
    with tempfile.TemporaryDirectory() as folder:
        yield _trace(program, Path(folder))
        yield _trace_process(program, Path(folder))
    yield _profile(program)
