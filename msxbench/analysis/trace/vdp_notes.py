"""What each instruction did to the VDP, in a few words."""

from collections.abc import Callable
from functools import partial

from msxbench.hardware.board import Board
from msxbench.hardware.events import Subscription
from msxbench.hardware.io.ports import Reader
from msxbench.msx.ports import VDP_CONTROL

STATUS_POINTER, COMMAND_REGISTER = 15, 46
_COMMANDS = b"STOP ? ? ? POINT PSET SRCH LINE LMMV LMMM LMCM LMMC HMMV HMMM YMMM HMMC".split()


def note_vdp(board: Board, note: Callable[..., None]) -> Subscription:
    """`note` is `LineWriter.note`."""
    vdp = board.vdp
    digits = b"@@@@@" if vdp.v9938 else b"@@@@"
    writing, reading = b"VRAM write address=" + digits, b"VRAM read address=" + digits

    def set_address(address: int, for_writing: bool) -> None:
        note(writing if for_writing else reading, address)

    def set_register(index: int, value: int) -> None:
        words = b"VDP R#%d=@@" % index
        if index == COMMAND_REGISTER:
            words += b" " + _COMMANDS[value >> 4]
        note(words, value)

    def set_palette(color: int, value: int) -> None:
        note(b"VDP palette[%d] byte=@@" % color, value)

    def noting_status(reader: Reader) -> Reader:
        def read_status() -> int:
            number, value = vdp.registers[STATUS_POINTER] if vdp.v9938 else 0, reader()
            note(b"VDP S#%d is @@" % number, value)
            return value

        return read_status

    return Subscription(
        board.watch.wrap_reader(VDP_CONTROL, noting_status).remove,
        vdp.on_write.subscribe(partial(note, b"VRAM[" + digits + b"]=%%")).remove,
        vdp.on_read.subscribe(partial(note, b"VRAM[" + digits + b"] is %%")).remove,
        vdp.on_latch.subscribe(lambda value: note(b"VDP latch=@@", value)).remove,
        vdp.on_address.subscribe(set_address).remove,
        vdp.on_register.subscribe(set_register).remove,
        vdp.on_palette.subscribe(set_palette).remove,
    )
