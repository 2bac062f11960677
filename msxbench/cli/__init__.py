"""The command line. A new command is a module in `commands/` and a line in `COMMANDS`."""

import argparse
import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module

from msxbench.cli.outputs import prepare_streams
from msxbench.errors import DiagnosticError, MsxbenchError, UsageError

COMMANDS = {
    "new": "make a small working game with tests",
    "init": "write the msxbench.toml for a project that has none",
    "build": "assemble sources into a ROM, a BLOAD file or a binary",
    "run": "play a program in a window, or run it without one",
    "trace": "list every instruction that runs, or the paths of the sprites",
    "profile": "count the cycles of each routine, line and frame",
    "check": "find mistakes that run in an emulator and fail on a real MSX",
    "explore": "play by itself in search of crashes and broken invariants",
    "compare": "tell whether two builds play the same, and what was gained",
    "debug": "step through source, forwards and backwards, beside the game",
    "dap": "serve the Debug Adapter Protocol to an editor",
    "lsp": "serve the Language Server Protocol to an editor",
    "disasm": "write source that assembles back to the same bytes",
}
# Asking for the width of the terminal would cost every command 2 ms of imports.
_FORMATTER = partial(argparse.HelpFormatter, width=78)
_ENDINGS = ("SIGTERM", "SIGHUP")


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="msxbench",
        formatter_class=_FORMATTER,
        description="Assemble, run, test and debug MSX games written in Z80 assembly.",
        epilog="Start with 'msxbench run shooter' or 'msxbench new mygame'.",
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in [chosen] if chosen in COMMANDS else COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], formatter_class=_FORMATTER)
        command.description = f"{COMMANDS[name]}."
        # Only the chosen command is imported: numpy and pygame cost more than a whole build.
        if name == chosen:
            import_module(f"msxbench.cli.commands.{name}").add_arguments(command)
    return parser


@contextmanager
def _ending_as_by_ctrl_c() -> Iterator[None]:
    """Have `kill`, `timeout` and a closed terminal finish the files and leave no drafts."""

    def as_ctrl_c(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # `timeout` and shells send theirs twice
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, None)

    with ExitStack() as undoing:
        for number in [getattr(signal, name) for name in _ENDINGS if hasattr(signal, name)]:
            with suppress(ValueError):  # only the main thread has signals
                if signal.getsignal(number) is signal.SIG_DFL:  # `nohup` has it ignored
                    signal.signal(number, as_ctrl_c)
                    undoing.callback(signal.signal, number, signal.SIG_DFL)
        yield


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    prepare_streams()
    warnings.formatwarning = lambda message, *_, **__: f"msxbench: warning: {message}\n"
    gc.disable()  # importing a command makes many objects and no garbage
    parser = _parser(words[0] if words else "")
    if argv is None:  # the process is ours, and what it has imported stays
        gc.freeze()
        # A large program has millions of objects, which each full collection looks through.
        gc.set_threshold(100_000, 3, 3)
    gc.enable()
    args, rest = parser.parse_known_args(words)
    if rest and hasattr(args, "words") and not any(word.startswith("-") for word in rest):
        args.words += rest  # a DOS program's arguments, after an option
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if args.version:
        from importlib.metadata import version

        from msxbench.hardware import FORM

        print(f"msxbench {version('msxbench')} ({FORM})")
        return 0
    if not args.command:
        parser.print_help(sys.stderr)
        return 2
    from msxbench.cli.sources import TerminalUser
    from msxbench.project.user import serving

    try:
        with _ending_as_by_ctrl_c(), serving(TerminalUser(args)):
            status: int = import_module(f"msxbench.cli.commands.{args.command}").main(args)
        sys.stdout.flush()
        return status
    except DiagnosticError as error:
        print(error, file=sys.stderr)
        return 1
    except (MsxbenchError, OSError) as error:
        print(f"msxbench: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130


def run() -> None:
    """The `msxbench` command, in a process of its own."""
    status = main()
    if sys.argv[1:2] == ["build"] and status == 0:
        # Its files are closed and it has no threads. Freeing each object would take a twentieth
        # of the build's time.
        sys.stderr.flush()
        os._exit(0)
    sys.exit(status)
