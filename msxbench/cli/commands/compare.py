"""`msxbench compare`."""

import argparse
from copy import copy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from msxbench.analysis.autoplay import autoplay
from msxbench.analysis.compare import report
from msxbench.analysis.compare.comparison import Comparison, compare
from msxbench.analysis.compare.lockstep import Difference
from msxbench.cli import options
from msxbench.cli.options import add_frames_argument, file_name
from msxbench.cli.outputs import show
from msxbench.cli.sources import TerminalUser, load_target
from msxbench.errors import MsxbenchError, UsageError, short_path
from msxbench.files import unused_path
from msxbench.machine import Machine
from msxbench.program import Program
from msxbench.project import revisions
from msxbench.project.targets import bundled_games
from msxbench.project.user import serving
from msxbench.render.png import write_png
from msxbench.replay import MAX_FRAMES, Replay

FRAMES = 1800


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", type=file_name, metavar="OLD", help="a TARGET, a git revision, or REVISION:PATH")
    add("new", type=file_name, nargs="?", default=".", metavar="NEW", help="likewise (default: .)")
    options.add_machine_options(parser)
    add_frames_argument(parser, f"how many to compare (default: to the replay's end, or {FRAMES})")
    options.add_seed_argument(parser)
    add(
        "--output",
        type=file_name,
        metavar="DIR",
        help="for the pictures and replays of a difference (default: a new folder, 'compared')",
    )
    parser.epilog = "The exit status is 0 if they are the same, and 1 if they differ."


def main(args: argparse.Namespace) -> int:
    replay = Replay.read(args.replay) if args.replay else None
    frames = args.frames
    if frames is None:
        frames = FRAMES if replay is None else replay.length
    if not 0 < frames <= MAX_FRAMES:
        raise UsageError(f"a comparison takes 1 to {MAX_FRAMES:,} frames, not {frames:,}")
    with TemporaryDirectory(prefix="msxbench-") as scratch:
        folders = Path(scratch).resolve() / "old", Path(scratch).resolve() / "new"

        def by_revision(text: str) -> str:
            for folder, side in zip(folders, (args.old, args.new), strict=True):
                revision = side.partition(":")[0]
                text = text.replace(f"{folder}/", f"{revision}:").replace(str(folder), revision)
            return text

        try:
            old_program = _load(args, args.old, args.new, folders[0])
            programs = old_program, _load(args, args.new, args.old, folders[1])
        except MsxbenchError as error:
            if Path(scratch).name not in str(error):
                raise
            text, advice, _ = str(error).partition("say so once with:")
            raise MsxbenchError(by_revision(text) + ("add --trust" if advice else "")) from None
        settings = options.machine_options(args, replay)
        old, new = (partial(Machine, program, **settings) for program in programs)
        for machine in old(), new():
            machine.system.require_entry()
        keys = autoplay(old(), frames, args.seed) if replay is None else replay
        show(f"Comparing {args.old} with {args.new}, with {options.keys_text(args)}.")
        result = compare(old, new, keys, frames)
        if not result.difference:
            show(by_revision("\n".join(report.describe_sameness(result))))
            return int(result.drops_more)
        show(by_revision("\n".join(report.describe_difference(result, result.difference))))
    _keep(result, result.difference, Path(args.output or unused_path(Path("compared"))))
    return 1


def _is_target(text: str) -> bool:
    return Path(text).exists() or text in bundled_games()


def _load(args: argparse.Namespace, side: str, other: str, scratch: Path) -> Program:
    own = copy(args)
    own.target = side
    if not _is_target(side):
        _take_revision(own, side, other, scratch)
    with serving(TerminalUser(own)):  # each side asks for its own consent
        return load_target(own)


def _take_revision(args: argparse.Namespace, side: str, other: str, scratch: Path) -> None:
    """A bare revision has the project where the other side has it, or else in this folder."""
    revision, _, path = side.partition(":")
    near = Path(other if Path(other).exists() else ".").resolve()
    repository = revisions.repository_of(near if near.is_dir() else near.parent)
    if not repository:
        near, repository = Path.cwd().resolve(), revisions.repository_of(Path.cwd())
    commit = revisions.commit_named(repository, revision) if repository else None
    if not repository or not commit:
        raise MsxbenchError(f"cannot find {side}: it is no file, folder or git revision")
    if not path and not _is_target(other):
        path = other.partition(":")[2]
    if path:  # as git has it
        near = ((Path.cwd() if path.startswith(("./", "../")) else repository) / path).resolve()
    if not near.is_relative_to(repository):
        raise UsageError(f"{path} is outside the repository")
    revisions.copy_revision(repository, commit, scratch)

    def in_revision(path: Path) -> Path:
        inside = path.is_relative_to(repository)
        return scratch / path.relative_to(repository) if inside else path

    args.target = str(in_revision(near))
    args.include = [str(in_revision(Path(folder).resolve())) for folder in args.include]
    if not in_revision(near).exists():
        name = near.relative_to(repository)
        raise MsxbenchError(f"{revision} has no {name}; name what it has, as {revision}:PATH")


def _keep(result: Comparison, difference: Difference, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for name, picture in report.pictures(difference).items():
        written.append(folder / f"{name}.png")
        write_png(written[-1], picture)
    for name, side, moment in zip(("old", "new"), result.play.sides, difference[1:], strict=True):
        written.append(folder / f"{name}.replay")
        side.keys.truncate(moment.frame + 1)
        side.keys.write(written[-1])
    show("\nWrote " + ", ".join(map(short_path, written)) + ".")
