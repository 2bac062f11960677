"""`msxbench debug`: the game in a window, among the panels of a debugger."""

import argparse
from contextlib import nullcontext

from msxbench.cli import playing
from msxbench.cli.options import add_machine_arguments
from msxbench.errors import MsxbenchError
from msxbench.viewer.capture import ctrl_c_as_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_machine_arguments(parser)
    add = parser.add_argument
    add(
        "--break",
        "-b",
        dest="breakpoints",
        action="append",
        default=[],
        metavar="PLACE",
        help="stop at a symbol, an address or FILE:LINE, which 'if CONDITION', 'hits COUNT' "
        "and 'log TEXT' may follow",
    )
    add("--watch", "-w", action="append", default=[], metavar="EXPRESSION", help="show its value")
    add("--check", action="store_true", help="stop at each finding of 'check'")
    playing.add_saved_arguments(parser, "nowhere")


def main(args: argparse.Namespace) -> int:
    from msxbench.viewer.debug_player import DebugPlayer
    from msxbench.viewer.panels import prompts

    machine = playing.open_when_mended(args)
    sram, keys = playing.open_saved(args, machine, keeps_sram=False)
    session = playing.open_session(args, machine, keys)
    for text in args.breakpoints:
        prompts.add_breakpoint(session, text)
    for text in args.watch:
        session.names().read(text)  # it need not have a value yet
    if args.check:
        session.stop_on_findings = True
    if not playing.has_display():
        raise MsxbenchError(
            "there is no display for the debugger's window; without one, use 'msxbench trace', "
            "'msxbench dap' from an editor, or msxbench.debugger.Session from Python"
        )
    with (
        ctrl_c_as_request() as interrupted,
        sram or nullcontext(),
        DebugPlayer(session, sram, args.watch) as player,
    ):
        player.play(None, interrupted)
    return 130 if interrupted.is_set() else 0
