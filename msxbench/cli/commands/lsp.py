"""`msxbench lsp`: the Language Server Protocol on standard input and output."""

import argparse
import logging
import sys

from pygls.io_ import StdoutWriter

from msxbench.dap.frames import own_streams, read_ahead, read_frames
from msxbench.lsp.server import new_server
from msxbench.project.user import User, serving


class _SilentUser(User):
    """Never consents, and is not told of each choice."""

    def tell_choice(self, text: str) -> None:
        pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Clients add this by themselves.
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)
    parser.epilog = (
        "An editor starts this command and talks to it on standard input and output; it opens no "
        "port. It runs none of a project's steps, and writes no file."
    )


def main(args: argparse.Namespace) -> int:
    incoming, outgoing = own_streams()
    if incoming.isatty():
        print("msxbench: this command is for an editor; try 'msxbench build'", file=sys.stderr)
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # the client has been told
    server = new_server()
    server.protocol.set_writer(StdoutWriter(outgoing))
    with serving(_SilentUser()):
        server.serve(read_ahead(read_frames(incoming)))
    return 0
