"""`msxbench profile`."""

import argparse

from msxbench.analysis import kept
from msxbench.analysis.profile.counting import Profile
from msxbench.analysis.profile.report import report, speedscope
from msxbench.cli import options, starting
from msxbench.cli.outputs import check_outputs, show, warning_if_not_kept
from msxbench.errors import MsxbenchError
from msxbench.files import write_file

FRAMES, TOP = 600, 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_machine_arguments(parser)
    options.add_frames_argument(
        parser, f"how many frames to count (default: to the replay's end, or {FRAMES})"
    )
    parser.add_argument(
        "--top",
        type=options.whole_number,
        default=TOP,
        metavar="N",
        help=f"how many routines and lines to list; 0 is all (default: {TOP})",
    )
    parser.add_argument("--picture", metavar="FILE.png", help="draw the load over time")
    parser.add_argument("--speedscope", metavar="FILE.json", help="write a flame graph's data")
    starting.add_arguments(parser, "random")
    parser.epilog = (
        "Cycles are MSX T-states. 'own' is a routine's work and 'inclusive' adds what it calls; "
        "time in halt or in a loop that only polls is 'waiting'."
    )


def main(args: argparse.Namespace) -> int:
    machine = options.open_machine(args)
    outputs = {"--picture": args.picture, "--speedscope": args.speedscope}
    check_outputs(outputs, [*machine.program.files, args.replay, args.bios])
    hashes = kept.source_hashes(machine.program)
    frames, keys = starting.begin(machine, args, "random", FRAMES)
    failure: BaseException | None = None
    with Profile(machine) as profile:
        try:
            machine.run_frames(frames)
        except (MsxbenchError, KeyboardInterrupt) as error:
            failure = error
    ending = ", until Ctrl-C" if isinstance(failure, KeyboardInterrupt) else ""
    show(
        f"{machine.program.name}: {profile.frames:,} frames from frame {profile.first_frame}, "
        f"{profile.cycles:,} cycles, with {keys}{ending}.\n"
    )
    show("\n".join(report(profile, args.top)))
    if profile.frames:
        with warning_if_not_kept("the profile is"):
            kept.keep_profile(profile, hashes)
    if args.speedscope:
        write_file(args.speedscope, speedscope(profile))
    if args.picture and (profile.frames or not failure):
        from msxbench.analysis.profile.load_picture import load_picture
        from msxbench.render.png import write_png

        write_png(args.picture, load_picture(profile))
    if failure:
        raise failure
    return 0
