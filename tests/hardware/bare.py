"""A board with no BIOS, for tests that need only a few instructions."""

from msxbench.hardware.board import Board, Parts
from msxbench.msx.models import MODELS
from tests.sources import build, lines

START = 0x100


def code(text, at=START):
    return build(lines(f"org {at} | {text}")).data


def bare(text="nop", model="msx1", cartridge=b"\xff" * 0x2000, mapper="plain"):
    """Its ROM has this code at `START`, where PC is. Page 3 is RAM."""
    rom = (bytes(START) + code(text)).ljust(0x8000, b"\0")
    board = Board(Parts(MODELS[model], 60, rom, bytes(0x4000), cartridge, mapper))
    board.slots.page_in(board.ram, 3)
    board.cpu["pc"], board.cpu["sp"] = START, 0xF000
    return board


def steps_of(board):
    """A list that gets the address of each step that the core really runs."""
    steps = []
    board.cpu.tracing.before_step.subscribe(lambda: steps.append(board.cpu.pc))
    return steps
