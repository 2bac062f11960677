"""Watching bytes of VRAM, which the data port and the V9938's commands both reach."""

from collections.abc import Callable

from msxbench.hardware.board import Board
from msxbench.hardware.events import Subscription
from msxbench.hardware.video import Vdp
from msxbench.hardware.video.canvas import SHAPES, Canvas
from msxbench.hardware.video.commands import CMD, KINDS, BlockCommand, Counters

Callback = Callable[[int, int], object]  # given the address and the byte; a true result stops


def watch(board: Board, verb: str, addresses: range, callback: Callback) -> Subscription:
    """For a "read" or a "write". A command counts as a write by the instruction that starts it."""
    vdp = board.vdp

    def accessed(address: int, value: int) -> None:
        if address in addresses and callback(address, value):
            board.cpu.stop()

    def started(code: int) -> None:
        if verb == "write" and (written := _first_written(vdp, code, addresses)):
            accessed(*written)

    data = (vdp.on_read if verb == "read" else vdp.on_write).subscribe(accessed)
    commands = vdp.on_command.subscribe(started)
    # In a bulk transfer the CPU could not stop at the very instruction.
    return Subscription(data.remove, commands.remove, board.traps.bulk.hold_off().remove)


def _first_written(vdp: Vdp, code: int, addresses: range) -> tuple[int, int] | None:
    """The first of some bytes that a command will write, and its new value.

    The command is tried on copies of VRAM, one with those bytes inverted: a byte that it changes
    in neither lies outside its shape, or under a transparent part of it.
    """
    layout, span = vdp.layout, slice(addresses.start, addresses.stop)
    if layout.mode not in SHAPES or code >> 4 not in KINDS:
        return None
    vdp.sync()
    changed: set[int] = set()
    results = []
    for flip, incoming in (0x00, 0xFF), (0xFF, 0x01):
        registers, canvas = bytearray(vdp.registers), Canvas(vdp.vram, layout.mode, layout.reach)
        registers[CMD] = code
        command = KINDS[code >> 4](canvas, registers, Counters(), True)
        if not command.writes(span.start, span.stop):
            return None
        vram = canvas.vram = bytearray(vdp.vram)
        vram[span] = before = bytes(byte ^ flip for byte in vram[span])
        if isinstance(command, BlockCommand) and command.receives:  # its bytes are yet to come
            command.receive(bytearray([incoming]) * command.units_left())
        else:
            command.do(sum(command.rows))
        results.append(vram[span])
        changed.update(n for n, byte in enumerate(vram[span]) if byte != before[n])
    return (addresses[min(changed)], results[0][min(changed)]) if changed else None
