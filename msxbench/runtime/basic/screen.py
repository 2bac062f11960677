"""The operations of a loader for screen modes, colours and VRAM."""

import struct

from msxbench.basic.words import Lacking, Refused
from msxbench.msx import bios
from msxbench.msx import work_area as area
from msxbench.msx.models import GENERATIONS
from msxbench.runtime.basic.context import Context
from msxbench.runtime.basic.values import Value, address, byte, integer, string, whole

Option = Value | None

LOGICAL_OPERATIONS = {"PSET": 0, "AND": 1, "OR": 2, "XOR": 3, "PRESET": 4}
LOGICAL_OPERATIONS |= {f"T{name}": code + 8 for name, code in LOGICAL_OPERATIONS.items()}
_BITS_IN_A_PIXEL = {5: 4, 6: 2, 7: 4, 8: 8}
_YJK_BITS = {10: 0x18, 11: 0x18, 12: 0x08}  # of R#25; these are screen 8 in all else
_INTERLACE_BITS = (0x00, 0x08, 0x04, 0x0C)  # of R#9
_PALETTE_COPIES = (0x0400, 0x2020, 0x1B80, 0x2020, 0x1B80, 0x7680, 0x7680, 0xFA80, 0xFA80)


class Screen:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._generation = context.board.parts.model.generation

    @property
    def _mode(self) -> int:
        return min(self._context.peek(area.SCRMOD), 8)

    @property
    def _page_size(self) -> int:
        return 0x10000 if self._mode >= 7 else 0x8000

    def _require(self, generation: int, what: str) -> None:
        if self._generation < generation:
            model = GENERATIONS[generation]
            raise Refused(f"{what} needs an {model}, so use --model {model.lower()}")

    def _change_register(self, register: int, mask: int, bits: int) -> None:
        value = self._context.peek(_copy_of(register)) & ~mask | bits
        self._context.call_bios(bios.WRTVDP, c=register, b=value)

    def screen(self, *given: Option) -> None:
        context = self._context
        mode, sprites, click, _baud, _printer, interlace = [*given, *[None] * 5][:6]
        if sprites is not None:
            self._change_register(1, 0x03, whole(sprites, 0, 3))
        if interlace is not None:
            self._require(1, "interlace")
            self._change_register(9, 0x0C, _INTERLACE_BITS[whole(interlace, 0, 3)])
        if mode is not None:
            self._change_mode(whole(mode, 0, 12))
        if sprites is not None:
            context.call_bios(bios.CLRSPR)
        if click is not None:
            context.poke(area.CLIKSW, byte(click))

    def _change_mode(self, mode: int) -> None:
        context = self._context
        if mode == 9:
            raise Lacking("SCREEN 9")
        if mode > 3:
            self._require(2 if mode > 8 else 1, f"SCREEN {mode}")
        context.call_bios(bios.CHGMOD, a=min(mode, 8))
        if self._generation > 0:
            context.call_sub_rom(bios.INIPLT)
        if self._generation > 1:
            self._change_register(25, 0x18, _YJK_BITS.get(mode, 0))

    def width(self, value: Value) -> None:
        context, columns = self._context, whole(value, 1, 80)
        if columns > 40:
            self._require(1, f"WIDTH {columns}")
        # Machines differ in the text screen that they start in, so a loader may count on screen 0.
        mode = 0 if columns > 32 else context.peek(area.OLDSCR)
        context.poke(area.LINL32 if mode else area.LINL40, columns)
        if self._mode < 2 and (mode, columns) != (self._mode, context.peek(area.LINLEN)):
            context.call_bios(bios.CHGMOD, a=mode)

    def color(self, *colors: Option) -> None:
        for place, color in enumerate(colors, area.FORCLR):
            if color is not None:
                self._context.poke(place, whole(color, 0, 255 if self._generation else 15))
        self._context.poke(area.ATRBYT, self._context.peek(area.FORCLR))
        self._context.call_bios(bios.CHGCLR)

    def new_palette(self) -> None:
        if self._generation:
            self._context.call_sub_rom(bios.INIPLT)

    def restore_palette(self) -> None:
        self._require(1, "COLOR=RESTORE")
        self._context.call_sub_rom(bios.RSTPLT)

    def set_palette(self, color: Option, *given: Option) -> None:
        self._require(1, "COLOR=")
        index = whole(color, 0, 15)
        copy = _PALETTE_COPIES[self._mode] + 2 * index
        red_and_blue, green = self.get_vpeek(copy), self.get_vpeek(copy + 1)
        levels = [red_and_blue >> 4 & 7, green & 7, red_and_blue & 7]
        for number, level in enumerate(given):
            if level is not None:
                levels[number] = whole(level, 0, 7)
        red, green, blue = levels
        self._context.call_sub_rom(bios.SETPLT, d=index, a=red << 4 | blue, e=green)

    def set_page(self, shown: Option, active: Option = None) -> None:
        self._require_bitmap("SET PAGE")
        if active is not None:
            self._context.poke(area.ACPAGE, self._page(active))
        if shown is not None:
            self._context.poke(area.DPPAGE, self._page(shown))
            self._context.call_sub_rom(bios.SETPAG)

    def _require_bitmap(self, what: str) -> None:
        if self._mode < 5:
            raise Refused(f"{what} needs one of the screens from 5 on")

    def _page(self, page: Option) -> int:
        last = 0x20000 // self._page_size - 1
        return self._context.peek(area.ACPAGE) & last if page is None else whole(page, 0, last)

    def set_adjust(self, x: Value, y: Value) -> None:
        self._require(1, "SET ADJUST")
        self._change_register(18, 0xFF, (-whole(y, -7, 8) & 15) << 4 | -whole(x, -7, 8) & 15)

    def _register(self, value: Value) -> int:
        """VDP(8) is the status, so the registers from 8 on have a number that is one higher."""
        number = whole(value, 0, 47)
        if number <= 8:
            return number
        self._require(1, f"VDP({number})")
        return number - 1

    def set_vdp(self, number: Value, value: Value) -> None:
        self._context.call_bios(bios.WRTVDP, c=self._register(number), b=byte(value))

    def get_vdp(self, number: Value) -> int:
        if integer(number) < 0:
            raise Lacking("reading a status register with VDP()")
        if number == 8:
            return self._context.peek(area.STATFL)
        return self._context.peek(_copy_of(self._register(number)))

    def get_base(self, table: Value) -> int:
        if byte(table) > 19:
            raise Lacking("BASE() of the screens from 4 on")
        return self._context.peek_word(area.TXTNAM + 2 * byte(table))

    def set_base(self, table: Value, start: Value) -> None:
        self.get_base(table)
        self._context.poke_words(area.TXTNAM + 2 * byte(table), address(start))
        if byte(table) // 5 == self._mode:
            self._context.call_bios(bios.SETTXT + 3 * self._mode)

    # VRAM

    def _in_vram(self, place: Value) -> int:
        start = self._page(None) * self._page_size if self._mode >= 5 else 0
        return (start + address(place)) % len(self._context.board.vdp.vram)

    def get_vpeek(self, place: Value) -> int:
        self._context.board.vdp.sync()
        return self._context.board.vdp.vram[self._in_vram(place)]

    def vpoke(self, place: Value, value: Value) -> None:
        self.fill_vram(address(place), bytes([byte(value)]))

    def set_sprite(self, number: Value, pattern: Value) -> None:
        if not self._mode:
            raise Refused("screen 0 has no sprites")
        size = 32 if self._context.peek(_copy_of(1)) & 2 else 8
        table = self._context.peek(_copy_of(6)) * 0x800 % self._page_size
        start = table + size * whole(number, 0, 2048 // size - 1)
        self.fill_vram(start, string(pattern).encode("latin-1")[:size].ljust(size, b"\0"))

    def fill_vram(self, place: int, data: bytes) -> None:
        vdp, start = self._context.board.vdp, self._in_vram(place)
        while data:
            room = len(vdp.vram) - start
            vdp.poke(start, data[:room])
            start, data = 0, data[room:]

    def copy_vram(self, operation: str, *given: Option) -> None:
        self._require_bitmap("COPY")
        if operation not in LOGICAL_OPERATIONS:
            raise Refused(f"{operation!a} is no logical operation")
        left, top, right, bottom, from_page, x, y, to_page = given
        width, height = integer(right) - integer(left), integer(bottom) - integer(top)
        source = integer(left), integer(top) + 256 * self._page(from_page)
        target = integer(x), integer(y) + 256 * self._page(to_page)
        directions = (0x04 if width < 0 else 0) | (0x08 if height < 0 else 0)
        self._context.poke_words(area.SX, *source, *target, abs(width) + 1, abs(height) + 1)
        self._context.poke(area.ARG, directions, LOGICAL_OPERATIONS[operation])
        self._context.call_sub_rom(bios.BLTVV, hl=area.SX)

    def copy_file(self, operation: str, name: Value, x: Value, y: Value, page: Option) -> None:
        """The file has a width, a height, and then the pixels with no gaps between the rows."""
        import numpy as np  # which a run with no picture does without

        self._require_bitmap("COPY")
        if operation not in ("PSET", "TPSET"):
            raise Lacking(f"COPY from a file with {operation}")
        vdp, bits = self._context.board.vdp, _BITS_IN_A_PIXEL[self._mode]
        data = self._context.file(name).ljust(4, b"\0")
        width, height = struct.unpack_from("<HH", data)
        in_file = np.unpackbits(np.frombuffer(data[4:], np.uint8)).reshape(-1, bits)
        if not 0 < width * height <= len(in_file):
            raise Refused(f"{name!a} is no picture that COPY has saved")
        picture = in_file[: width * height].reshape(height, width, bits)
        start = self._page(page) * self._page_size
        vdp.sync()
        before = np.frombuffer(bytes(vdp.vram[start : start + self._page_size]), np.uint8)
        pixels = np.unpackbits(before).reshape(256, -1, bits)
        target = pixels[whole(y, 0, 255) :, whole(x, 0, 511) :][:height, :width]
        picture = picture[: target.shape[0], : target.shape[1]]
        is_drawn = picture.any(axis=2, keepdims=True) | (operation == "PSET")
        np.copyto(target, picture, where=is_drawn)
        vdp.poke(start, np.packbits(pixels).tobytes())


def _copy_of(register: int) -> int:
    """Where the BIOS keeps what it last wrote to a register."""
    if register < 8:
        return area.RG0SAV + register
    if register > 27:
        raise Refused(f"the VDP's register {register} cannot be read")
    return area.RG8SAV + register - 8 if register < 24 else area.RG25SAV + register - 25
