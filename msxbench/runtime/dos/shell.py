"""Starting a .com file, and following a batch file. There is no prompt."""

import re
from collections.abc import Callable

from msxbench.disks import names
from msxbench.disks.fat import Entry
from msxbench.errors import MsxbenchError, Unsupported
from msxbench.runtime.dos.context import CallFailed, Dos, standard_handles
from msxbench.runtime.dos.paths import Paths
from msxbench.runtime.dos.resident import DOS_ENTRY, PROGRAM_START, dos_2_memory, page_0
from msxbench.runtime.dos.segments import Segments

STACK_TOP = DOS_ENTRY - 6
LARGEST_PROGRAM = STACK_TOP - 2 - PROGRAM_START
LONGEST_ARGUMENTS = 126
LONGEST_BATCH = 1 << 16  # bytes
_FIRST_FCB, _SECOND_FCB, _ARGUMENTS = 0x5C, 0x6C, 0x80
# They change only how the prompt's screen looks, or how the disk is buffered.
_PASSED_OVER = ("", "REM", "MODE", "PATH", "VER", "VERIFY", "BUFFERS", "PAUSE", "A:")
_LACKING = ("COPY", "DATE", "DIR", "FORMAT", "IF", "MD", "MKDIR", "MOVE", "REN", "RENAME", "TIME")


class Shell:
    def __init__(
        self, dos: Dos, paths: Paths, segments: Segments | None, start_basic: Callable[[str], None]
    ) -> None:
        self._dos, self._paths, self._segments = dos, paths, segments
        self._start_basic = start_basic

    def install(self) -> None:
        """RAM in all pages, with the entries in page 0."""
        dos = self._dos
        model = dos.board.parts.model
        if model.ram_start:
            raise MsxbenchError(f"MSX-DOS needs 64 KB of RAM, and the model {model.name} has less")
        dos.memory.show(dos.board.ram, 0, 1, 2)
        segments = None if self._is_for_dos_1() else self._segments
        for address, data in (page_0() | (dos_2_memory() if segments else {})).items():
            dos.memory.write(address, data)
        if segments:
            segments.start_program()

    def _is_for_dos_1(self) -> bool:
        """A real machine starts the MSX-DOS whose files the disk has."""
        has = self._dos.volume.entry_of
        if has("MSXDOS2.SYS") or has("NEXTOR.SYS"):
            return False
        return has("MSXDOS.SYS") is not None

    def start_program(self, path: str, code: bytes | None, arguments: str) -> None:
        """With no `code`, it is in memory already."""
        dos, variables = self._dos, self._dos.variables
        if len(arguments) >= LONGEST_ARGUMENTS:
            raise MsxbenchError(f"arguments under DOS have under {LONGEST_ARGUMENTS} characters")
        self.install()
        if code is not None:
            require_room(path, code)
            dos.load(path.rpartition("\\")[2], 0, PROGRAM_START, code)
        tail = f" {arguments}" if arguments else ""
        first, second, *_ = *arguments.split(), "", ""
        dos.memory.write(_FIRST_FCB, _unopened_fcb(first))
        dos.memory.write(_SECOND_FCB, _unopened_fcb(second))
        dos.memory.write(_ARGUMENTS, bytes([len(tail)]) + tail.encode("latin-1", "replace"))
        variables.environment |= {"PROGRAM": f"A:\\{path}", "PARAMETERS": tail}
        variables.transfer_address, variables.handles = _ARGUMENTS, standard_handles()
        dos.memory.set_number(STACK_TOP - 2, 0)  # so that `ret` ends it
        dos.cpu["sp"], dos.cpu["pc"] = STACK_TOP - 2, PROGRAM_START
        dos.cpu.interrupts_enabled = True

    def end_program(self, code: int) -> None:
        dos = self._dos
        dos.variables.exit_code = code
        dos.cpu["sp"], dos.cpu["pc"] = STACK_TOP, dos.symbols["next_command"]

    def next_command(self) -> None:
        """Start the next program, or come back here once the command's text is on the screen."""
        dos, variables = self._dos, self._dos.variables
        if not variables.commands:
            variables.has_finished = True
            dos.cpu["pc"] = dos.symbols["finished"]
            return
        dos.cpu["sp"], dos.cpu["pc"] = STACK_TOP, dos.symbols["next_command"]
        line = variables.commands.pop(0)
        try:
            self._run(line)
        except CallFailed as refusal:
            reason = refusal.code.name.replace("_", " ").lower()
            raise MsxbenchError(f"the command '{line}' fails: {reason}") from None

    def _run(self, line: str) -> None:
        dos = self._dos
        word, rest = re.split(r"\s+|(?=/)|$", line.strip().removeprefix("@"), maxsplit=1)
        command = word.upper()
        if command in _PASSED_OVER or command.startswith((";", "#", "'")):
            pass
        elif command == "ECHO":
            if rest.upper() not in ("ON", "OFF"):
                dos.print(rest.encode("latin-1", "replace") + b"\r\n")
        elif command == "CLS":
            dos.print(b"\f")
        elif command == "SET":
            name, value = re.split(r"\s*=\s*|\s+|$", rest, maxsplit=1)
            dos.variables.environment[name.upper()] = value
        elif command in ("CD", "CHDIR"):
            self._paths.change_directory(rest)
        elif command == "TYPE":
            entry = self._find(rest, [""])
            text = dos.volume.read(entry) if entry else b"File not found\r\n"
            dos.print(text.partition(b"\x1a")[0])
        elif command in ("DEL", "ERA", "ERASE"):
            directory, pattern = self._paths.walk(rest)
            for entry in list(dos.volume.entries(directory)):
                if entry.is_file and names.matches(names.packed(pattern), entry.name):
                    dos.volume.delete(entry)
        elif command == "EXIT":
            dos.variables.commands.clear()
        elif command == "BASIC":
            self._start_basic(rest.strip('"'))
        elif command in _LACKING:
            raise Unsupported(f"the built-in DOS lacks the command {command}, in '{line}'")
        elif entry := self._find(word, [".COM", ".BAT"]):
            self._run_file(entry, word, rest)
        elif dos.variables.commands:
            dos.print(b"Bad command or file name\r\n")  # and the batch file goes on
        else:
            raise MsxbenchError(f"there is no program {command} on the disk, for '{line}'")

    def _find(self, path: str, suffixes: list[str]) -> Entry | None:
        directory, last = self._paths.walk(path)
        for suffix in [""] if "." in last else suffixes:
            entry = self._dos.volume.find(directory, names.packed(last + suffix))
            if entry and entry.is_file:
                return entry
        return None

    def _run_file(self, entry: Entry, path: str, arguments: str) -> None:
        dos, name = self._dos, names.unpacked(entry.name)
        if name.endswith(".BAT"):
            # As under MSX-DOS, a batch file does not return to the one that has started it.
            text = dos.volume.read(entry, 0, LONGEST_BATCH).partition(b"\x1a")[0]
            words = [path, *arguments.split(), *[""] * 9]
            script = text.removeprefix(b"\xef\xbb\xbf").decode("latin-1")
            script = re.sub(r"%([0-9])", lambda found: words[int(found[1])], script)
            dos.variables.commands = [line for line in re.split("[\r\n]", script) if line.strip()]
        elif name.endswith(".COM"):
            parts = self._paths.parts_of(self._paths.walk(path)[0])
            self.start_program("\\".join([*parts, name]), dos.volume.read(entry), arguments)
        else:
            self._start_basic(path)


def require_room(name: str, code: bytes) -> None:
    if len(code) > LARGEST_PROGRAM:
        raise MsxbenchError(
            f"{name} has {len(code):,} bytes, and MSX-DOS has room for {LARGEST_PROGRAM:,}"
        )


def _unopened_fcb(argument: str) -> bytes:
    found = re.match(r"(?:([A-Za-z]):)?([^/,;=+]*)", argument)
    assert found  # both of its parts may be empty
    drive = ord(found[1].upper()) - ord("@") if found[1] else 0
    return bytes([drive]) + names.packed(found[2])
