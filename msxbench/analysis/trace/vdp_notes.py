"""What each instruction did to the VDP, in a few words."""

from collections.abc import Callable

from msxbench.hardware.board import Board
from msxbench.hardware.events import Subscription
from msxbench.hardware.io.ports import Reader
from msxbench.msx.ports import VDP_CONTROL

STATUS_POINTER, COMMAND_REGISTER = 15, 46
_COMMANDS = b"STOP ? ? ? POINT PSET SRCH LINE LMMV LMMM LMCM LMMC HMMV HMMM YMMM HMMC".split()


def note_vdp(board: Board, note: Callable[[bytes], None]) -> Subscription:
    vdp = board.vdp
    digits = 5 if vdp.v9938 else 4

    def wrote(address: int, value: int) -> None:
        note(b"VRAM[%0*X]=%02X" % (digits, address, value))

    def read(address: int, value: int) -> None:
        note(b"VRAM[%0*X] is %02X" % (digits, address, value))

    def latched(value: int) -> None:
        note(b"VDP latch=%02X" % value)

    def addressed(address: int, for_writing: bool) -> None:
        note(b"VRAM %s address=%0*X" % (b"write" if for_writing else b"read", digits, address))

    def set_register(index: int, value: int) -> None:
        words = b"VDP R#%d=%02X" % (index, value)
        if index == COMMAND_REGISTER:
            words += b" " + _COMMANDS[value >> 4]
        note(words)

    def set_palette(color: int, value: int) -> None:
        note(b"VDP palette[%d] byte=%02X" % (color, value))

    def noting_status(reader: Reader) -> Reader:
        def read_status() -> int:
            value = reader()
            note(b"VDP S#%d is %02X" % (vdp.registers[STATUS_POINTER] if vdp.v9938 else 0, value))
            return value

        return read_status

    return Subscription(
        board.watch.wrap_reader(VDP_CONTROL, noting_status).remove,
        vdp.on_write.subscribe(wrote).remove,
        vdp.on_read.subscribe(read).remove,
        vdp.on_latch.subscribe(latched).remove,
        vdp.on_address.subscribe(addressed).remove,
        vdp.on_register.subscribe(set_register).remove,
        vdp.on_palette.subscribe(set_palette).remove,
    )
