"""The console calls. Keys come from the BIOS's buffer, and text goes to its CHPUT.

Not done: Ctrl-C, Ctrl-S and Ctrl-P, and editing a line with more than Backspace.
"""

from msxbench.msx.work_area import KEYBUF_SIZE
from msxbench.runtime.dos.context import Calls, Dos, NeedsKey

BACKSPACE, RETURN, END_OF_TEXT = 0x08, 0x0D, 0x1A


class Console:
    def __init__(self, dos: Dos) -> None:
        self._dos, self._cpu, self._memory = dos, dos.cpu, dos.memory
        self.calls: Calls = {
            0x01: self._input,
            0x02: lambda: dos.print(bytes([dos.cpu["e"]])),
            0x03: lambda: dos.answer(END_OF_TEXT),  # nothing is connected to AUX or the printer
            0x04: lambda: dos.answer(0),
            0x05: lambda: dos.answer(0),
            0x06: self._direct,
            0x07: lambda: dos.answer(dos.take_key()),
            0x08: lambda: dos.answer(dos.take_key()),
            0x09: self._print_string,
            0x0A: self._input_line,
            0x0B: lambda: dos.answer(0xFF if dos.has_key() else 0),
        }

    def next_character(self) -> None:
        variables = self._dos.variables
        self._dos.set_carry(not variables.unprinted)
        if variables.unprinted:
            self._cpu["a"] = variables.text[-variables.unprinted]
            variables.unprinted -= 1

    def _input(self) -> None:
        key = self._dos.take_key()
        self._dos.print(bytes([key]))
        self._dos.answer(key)

    def _direct(self) -> None:
        if self._cpu["e"] == 0xFF:
            self._dos.answer(self._dos.take_key() if self._dos.has_key() else 0)
        else:
            self._dos.print(bytes([self._cpu["e"]]))

    def _print_string(self) -> None:
        address = self._cpu["de"]
        text, dollar, _ = self._memory.read(address, 0x10000 - address).partition(b"$")
        if not dollar:
            self._dos.fail(f"the text at {address:04X}h, for DOS call 09h, has no '$' at its end")
        self._dos.print(text)

    def _line(self, longest: int) -> bytes:
        dos, variables = self._dos, self._dos.variables
        for _ in range(KEYBUF_SIZE):
            key = dos.take_key()
            if key == RETURN:
                line, variables.line = variables.line, b""
                dos.print(b"\r")
                return line
            if key == BACKSPACE and variables.line:
                variables.line = variables.line[:-1]
                dos.print(b"\b \b")
            elif key >= ord(" ") and len(variables.line) < longest:
                variables.line += bytes([key])
                dos.print(bytes([key]))
        raise NeedsKey

    def _input_line(self) -> None:
        address = self._cpu["de"]
        longest = self._memory.number(address, 1)
        line = self._line(longest)
        self._memory.write(address + 1, bytes([len(line)]) + (line + b"\r")[:longest])

    def read(self, size: int) -> bytes:
        """For a handle, which gets whole lines with their ends."""
        variables = self._dos.variables
        if not variables.unread:
            variables.unread = self._line(255) + b"\r\n"
            self._dos.print(b"\n")
        data, variables.unread = variables.unread[:size], variables.unread[size:]
        return data
