"""The operations of a loader for text, keys, sound and ports. The BIOS does the work."""

from msxbench.msx import bios
from msxbench.msx import work_area as area
from msxbench.runtime.basic.context import Context
from msxbench.runtime.basic.values import Value, address, byte, spell, string, whole

ZONE = 14  # columns from one comma of PRINT to the next
ZERO_FLAG = 0x40
KEY_TEXT_SIZE = 16
SHOW_CURSOR, HIDE_CURSOR = "\x1by5", "\x1bx5"


class BasicConsole:
    def __init__(self, context: Context) -> None:
        self._context = context

    def print(self, value: Value) -> None:
        text = value if isinstance(value, str) else f"{spell(value)} "
        for character in text:
            self._context.call_bios(bios.CHPUT, a=ord(character))

    def print_spaces(self, count: Value) -> None:
        self.print(" " * byte(count))

    def print_tab(self, column: Value) -> None:
        self.print(" " * (byte(column) - self.get_pos()))

    def print_zone(self) -> None:
        following = (self.get_pos() // ZONE + 1) * ZONE
        if following + ZONE > self._context.peek(area.LINLEN):
            self.print("\r\n")
        else:
            self.print_tab(following)

    def get_pos(self, unused: Value = 0) -> int:
        return self._context.peek(area.CSRX) - 1

    def get_csrlin(self) -> int:
        return self._context.peek(area.CSRY) - 1

    def cls(self) -> None:
        self._context.call_bios(bios.CLS, f=ZERO_FLAG)

    def locate(self, x: Value | None, y: Value | None = None, cursor: Value | None = None) -> None:
        context = self._context
        column = min(byte(self.get_pos() if x is None else x) + 1, context.peek(area.LINLEN))
        row = min(byte(self.get_csrlin() if y is None else y) + 1, context.peek(area.CRTCNT))
        context.call_bios(bios.POSIT, h=column, l=row)
        if cursor is not None:
            self.print(SHOW_CURSOR if byte(cursor) else HIDE_CURSOR)

    def show_keys(self, is_on: bool) -> None:
        self._context.call_bios(bios.DSPFNK if is_on else bios.ERAFNK)

    def define_key(self, key: Value, text: Value) -> None:
        data = string(text).encode("latin-1")[: KEY_TEXT_SIZE - 1].ljust(KEY_TEXT_SIZE, b"\0")
        self._context.poke(area.FNKSTR + (whole(key, 1, 10) - 1) * KEY_TEXT_SIZE, *data)

    def get_inkey(self) -> str:
        dos = self._context.dos
        return chr(dos.take_key()) if dos.has_key() else ""

    def get_keys(self, typed: str, count: Value) -> str | None:
        """INPUT$, which is repeated until it has them all."""
        typed += self.get_inkey()
        if len(typed) >= whole(count, 1, 255):
            return typed
        self._context.repeat(typed, count)
        return None

    def ask(self) -> None:
        self._context.call_bios(bios.QINLIN)

    def get_typed(self) -> str:
        line = self._context.board.slots.peek_block(area.BUF, area.BUF + 255)
        return line.partition(b"\0")[0].decode("latin-1").strip()

    def get_stick(self, stick: Value) -> None:
        self._context.call_bios(bios.GTSTCK, a=whole(stick, 0, 2))

    def get_strig(self, trigger: Value) -> None:
        self._context.call_bios(bios.GTTRIG, a=whole(trigger, 0, 4))

    def answer_in_a(self) -> int:
        return int.from_bytes([self._context.board.cpu["a"]], signed=True)

    def get_time(self) -> int:
        return self._context.peek_word(area.JIFFY)

    def set_time(self, frames: Value) -> None:
        self._context.poke_words(area.JIFFY, address(frames))

    def beep(self) -> None:
        self._context.call_bios(bios.BEEP)

    def sound(self, register: Value, value: Value) -> None:
        number, data = whole(register, 0, 13), byte(value)
        if number == 7:  # BASIC keeps the directions of the PSG's two ports right
            data = data & 0x3F | 0x80
        self._context.call_bios(bios.WRTPSG, a=number, e=data)

    def out(self, port: Value, value: Value) -> None:
        self._context.board.ports.writers[address(port) & 0xFF](byte(value))

    def get_inp(self, port: Value) -> int:
        return self._context.board.ports.readers[address(port) & 0xFF]()

    def wait(self, port: Value, mask: Value, *inverted: Value) -> None:
        bits = self.get_inp(port) ^ byte(inverted[0] if inverted else 0)
        if not bits & byte(mask):
            self._context.repeat(port, mask, *inverted)
