"""`msxbench check`."""

import argparse
import shlex
import sys
from pathlib import Path

from tqdm import tqdm

from msxbench.analysis import kept
from msxbench.analysis.checks import NAMES, Finding, Outcome, check
from msxbench.analysis.checks.machines.trials import model_names
from msxbench.analysis.checks.sarif import sarif
from msxbench.analysis.checks.session import FRAMES
from msxbench.analysis.coverage.measuring import Coverage
from msxbench.analysis.workers import cores
from msxbench.cli import options
from msxbench.cli.outputs import check_outputs, show, warning_if_not_kept
from msxbench.errors import counted
from msxbench.machine import Machine
from msxbench.msx.models import MODELS
from msxbench.render.png import write_png

_BAR = "checking {percentage:3.0f}%|{bar}| {elapsed}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_machine_arguments(parser)
    options.add_frames_argument(
        parser, f"how long to run (default: the replay's length, or {FRAMES})"
    )
    options.add_ignore_argument(parser)
    options.add_seed_argument(parser)
    parser.add_argument(
        "--machines",
        metavar="all|NAME,...",
        help=f"the models to play it all on as well: {', '.join(MODELS)} "
        "(default: its first seconds, on each that it is meant for)",
    )
    parser.add_argument(
        "--format", choices=("text", "sarif"), default="text", help="sarif is for CI to read"
    )
    parser.add_argument("--record", metavar="FILE", help="save the keys as a replay")
    parser.add_argument("--screenshot", metavar="FILE.png", help="save the last frame")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    names = "".join(f"  {name:20}{summary}\n" for name, summary in NAMES.items())
    parser.epilog = (
        f"checks:\n{names}\n"
        "To switch one off for a line, end it with '; check: ignore NAME'; for a project,\n"
        "put 'NAME = false' under [checks] in msxbench.toml. The exit status is 1 if\n"
        "anything but notes is found."
    )


def main(args: argparse.Namespace) -> int:
    if args.machines is not None:
        model_names(args.machines)  # a wrong name is told before a long build
    machine = options.open_machine(args)
    outputs = {"--record": args.record, "--screenshot": args.screenshot}
    check_outputs(outputs, [*machine.program.files, args.replay, args.bios])
    coverage = Coverage(branches=False)
    coverage.watch(machine)
    hashes = kept.source_hashes(machine.program)
    outcome = _check_with_bar(machine, args)
    findings = sorted(outcome.findings, key=lambda finding: finding.is_note)
    keys = args.replay or args.record
    with warning_if_not_kept("the findings are"):
        keys = keys or _keep_keys(machine, outcome)
        kept.keep_findings(
            machine.program, hashes, findings, lambda found: _advice(found, args, keys)
        )
    if args.format == "sarif":
        rom = next(iter(machine.program.files), None)
        failure = "interrupted" if outcome.was_interrupted else str(outcome.error or "")
        show(sarif(findings, lambda found: _advice(found, args, keys), rom, failure))
    else:
        for finding in findings:
            advice = "".join(f"  {line}\n" for line in _advice(finding, args, keys))
            show(f"{finding}\n{advice}")
        _show_summary(machine, args, outcome, coverage)
    if args.record:
        outcome.replay.write(args.record)
    if args.screenshot:
        write_png(args.screenshot, machine.screen())
    if outcome.was_interrupted:
        raise KeyboardInterrupt
    if outcome.error:
        raise outcome.error
    return 1 if outcome.errors else 0


def _check_with_bar(machine: Machine, args: argparse.Namespace) -> Outcome:
    tqdm.monitor_interval = 0  # its thread would keep the workers from being forks
    with tqdm(total=1, bar_format=_BAR, disable=None, leave=False, file=sys.stderr) as bar:

        def progress(frames: int, total: int) -> None:
            bar.total = total
            bar.update(frames)

        play = args.frames, args.ignore, args.seed
        return check(machine, *play, True, args.machines, cores(), progress)


def _keep_keys(machine: Machine, outcome: Outcome) -> Path | None:
    if not outcome.findings:
        return None
    path = kept.folder_of(machine.program) / "keys.replay"
    path.parent.mkdir(parents=True, exist_ok=True)
    outcome.replay.write(path)
    return path


def _advice(finding: Finding, args: argparse.Namespace, keys: str | Path | None) -> list[str]:
    """The usual mend, and the command that shows the mistake."""
    settings = {name: getattr(args, name) for name in ("model", "hz", "mapper", "slot", "bios")}
    words = ["msxbench", "debug"]
    if args.target:
        words.append(f"./{args.target}" if args.target.startswith("-") else args.target)
    words += [f"-D{define}" for define in args.defines]
    words += [f"-I{folder}" for folder in args.include]
    if finding.machines:
        settings |= finding.machines[0]._asdict() | {"bios": None}
        span = finding.span
        settings["break"] = str(span) if span else f"0x{finding.where.address:04X}"
    else:
        words.append("--check")
    for name, value in (settings | {"dialect": args.dialect, "replay": keys}).items():
        if value:
            words += [f"--{name}", str(value)]
    lines = [f"to mend it: {finding.mend}"] if finding.mend else []
    return [*lines, f"to see it: {shlex.join(words)}"]


def _show_summary(
    machine: Machine, args: argparse.Namespace, outcome: Outcome, coverage: Coverage
) -> None:
    others = [f"slot {one.slot}" if one.slot else one.model for one in outcome.machines]
    if others:
        show(f"Played on {machine.model}, and tried on {', '.join(others)}.")
    if args.machines:
        for name, reason in outcome.left_out.items():
            show(f"Not tried on {name}: {reason}.")
    keys = options.keys_text(args)
    lines = [ran for file in coverage.files.values() for ran in file.lines.values()]
    reach = f", which ran {sum(lines):,} of {len(lines):,} lines of code" if lines else ""
    seconds = outcome.frames / machine.hz
    show(f"Checked {outcome.frames:,} frames ({seconds:.1f} s) with {keys}{reach}.")
    show(_verdict(outcome))


def _verdict(outcome: Outcome) -> str:
    errors, notes = len(outcome.errors), len(outcome.findings) - len(outcome.errors)
    found = counted(errors, "error") if errors else "no errors"
    if notes:
        found += f" and {counted(notes, 'note')}"
    if outcome.was_interrupted:
        return f"Found {found} before Ctrl-C."
    if outcome.error or any(finding.is_fatal for finding in outcome.findings):
        return f"Found {found} before the program stopped."
    return f"Found {found}."
