"""Times every command and public method: `python -m tools.benchmark.survey [GAME ...]`.

It prints a table of CPU milliseconds, each from one run that starts with no BIOS cached.
`Session` stands in for `debug`, which needs a window. The game in C needs sdcc.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from msxbench import Machine, assemble
from msxbench.analysis.checks import check
from msxbench.analysis.profile import profile
from msxbench.debugger import Session
from tools.benchmark.survey.editors import debug_adapter, language_server
from tools.benchmark.survey.games import GAMES

_COMMANDS = (
    "build",
    "build --sym ../out.sym",
    "build --list ../out.lst",
    "run --headless --frames 600",
    "run --headless --frames 60 --save-state ../out.state",
    "run --headless --frames 60 --state ../out.state",
    "trace --frames 60 -o ../out.txt",
    "profile --frames 600",
    "check --frames 600",
    "compare . . --frames 600",
    "disasm -o ../out.s",
)


def _command(folder: Path, words: str) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, command = spent(), [sys.executable, "-m", "msxbench", *words.split()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if "error:" in done.stderr:
        raise RuntimeError(f"{words}: {done.stderr}")
    return spent() - start


def _commands(folder: Path) -> Iterator[tuple[str, float]]:
    for words in _COMMANDS:
        if "--list" in words and (folder / "main.c").exists():
            continue
        yield f"`{words.replace(' --headless', '').replace('../', '')}`", _command(folder, words)
    yield "`explore --seconds 1`", _command(folder, "explore --seconds 1 --jobs 1")
    (folder / "msxbench.toml").unlink()
    yield "`init`", _command(folder, "init")
    yield "`new`", _command(folder.parent, "new other")


def _steps(folder: Path) -> Iterator[str]:
    """Does each thing, and then names it."""
    program = assemble(folder)
    yield "`assemble`"
    assemble(folder)
    yield "the same again"
    machine = Machine(program)
    yield "`Machine`"
    machine.run_until("play")
    yield "`run_until` the main loop"
    machine.run_frames(600)
    yield "`run_frames(600)`"
    snapshots = [machine.snapshot() for _ in range(100)]
    yield "100 `snapshot`"
    for snapshot in snapshots:
        machine.restore(snapshot)
    yield "100 `restore`"
    machine.screenshot(folder / "out.png")
    yield "`screenshot`"
    machine.record_sound(600)
    yield "`record_sound(600)`"
    for _ in range(1000):
        machine.memory["lives"] = machine.memory["lives"]
    yield "1,000 reads and writes of `memory`"
    routine = machine.routine("new_game")
    routine()
    yield "`routine`, and one call"
    for _ in range(100):
        machine.call("new_game")
    yield "100 `call`"
    profile(machine, frames=60)
    yield "`profile`, 60 frames"
    check(machine, frames=60)
    yield "`check`, 60 frames"
    session = Session(folder)
    session.break_at("play")
    session.resume()
    session.stack()
    yield "`Session`, to a breakpoint"
    session.remove(*session.breakpoints)
    session.run_frames(600)
    yield "its `run_frames(600)`"
    for _ in range(10):
        session.step_back()
    yield "10 `step_back`"
    session.last_write("lives")
    yield "`last_write`"
    session.variables()
    session.disassemble("play")
    yield "`variables` and `disassemble`"
    session.reload()
    yield "`reload`"


def _methods(folder: Path) -> Iterator[tuple[str, float]]:
    start = time.process_time()
    for name in _steps(folder):
        yield name, time.process_time() - start
        start = time.process_time()


def _survey(name: str) -> list[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as top:
        os.environ["XDG_CACHE_HOME"] = os.environ["XDG_DATA_HOME"] = top
        folder = Path(top, "game")
        GAMES[name](folder)
        groups = _methods, language_server, debug_adapter, _commands
        return [timing for jobs in groups for timing in jobs(folder)]


def main() -> None:
    names = sys.argv[1:] or list(GAMES)
    table: dict[str, dict[str, float]] = {}
    for name in names:
        with ProcessPoolExecutor(1) as pool:  # so that each game starts with nothing cached
            for job, seconds in pool.submit(_survey, name).result():
                table.setdefault(job, {})[name] = seconds
    print(f"| CPU ms | {' | '.join(names)} |\n|---{'|--:' * len(names)}|")
    for job, times in table.items():
        cells = [f"{1000 * times[name]:,.0f}" if name in times else "" for name in names]
        print(f"| {job} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
