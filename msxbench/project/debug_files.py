"""What other tools write beside a binary, and whether it is of that build."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from msxbench.errors import MsxbenchError, short_path
from msxbench.files import digest, read_file
from msxbench.msx.cartridge import header_offset
from msxbench.msx.memory import word_at
from msxbench.program import Label, Program
from msxbench.project import records

_LARGEST = 16 << 20
_SUFFIXES = (".noi", ".sym", ".symbol", ".NOI", ".SYM")
_TO_MAIN = 0xCD, 0xC3, 0x21, 0x11  # call, jp, ld hl and ld de
_FARTHEST_UNCALLED = 0x100  # bytes into a ROM, for a `main` that its header or a `jr` leads to
_ONE_BUILD = 5  # seconds that may pass between a tool's symbols and its finished ROM
_NUMBER = r"(?P<value>(?:0x|[$#]|&h)[0-9a-f]{1,8}|[0-9a-f]{1,9}h|\d{1,10})"
_EQU = rf"(?P<name>[^\s:;]+):?\s+(?:%?equ|=)\s+{_NUMBER}"  # openMSX, sjasmplus, pasmo and others
_OFFSET = r"(?:\s*; offset (?P<offset>[0-9a-f]{1,6})h\s*$)?"  # our own addition to that
_NOICE = rf"def\s+(?P<name>\S+)\s+{_NUMBER}"
_EMULICIOUS = r"(?P<bank>[0-9a-f]{2,4}):(?P<value>[0-9a-f]{4})\s+(?P<name>[^\s;]+)"


def described_binary(data: bytes, binary: Path) -> Program:
    """A program that was not assembled here, with what the files beside it say."""
    if program := _from_compiler(data, binary):
        return program
    program = Program(data, name=binary.name, files=[binary.resolve()])
    if symbol_file := _beside(binary, data):
        program.symbols, program.labels = _read(symbol_file, len(data))
        program.files = [*program.files, symbol_file.resolve()]
    return program


def _from_compiler(data: bytes, path: Path) -> Program | None:
    """With the files of SDCC or z88dk, if there are any. Those of another build are an error
    beside the binary. In another folder they may well be of a later one, and are only passed over.
    """
    from msxbench.project.c.finding import linker_files, renamed_files

    binary = path.resolve()
    named, symbol_files = list(linker_files(binary)), _candidates(binary)
    found = named if named or symbol_files else list(renamed_files(binary))
    if not found or any(_stamp(_text(file)) == digest(data) for file in symbol_files):
        return None
    from msxbench.project.c.sdcc import OtherBuild

    problem = None
    for files in found:
        program = Program(data, name=path.name)
        try:
            if _read_compiler_files(program, files):
                program.files = list(dict.fromkeys([binary, *files.values()]))
                return program
        except MsxbenchError as error:
            if not named:
                continue
            is_beside = any(file.parent == binary.parent for file in files.values())
            if is_beside or not isinstance(error, OtherBuild):
                raise
            problem = problem or error
    if problem:
        warnings.warn(f"symbols are not used: {problem}", stacklevel=2)
    return None


def _read_compiler_files(program: Program, files: dict[str, Path]) -> bool:
    from msxbench.project.c import finding, sdcc, sources, z88dk

    folder = next(iter(files.values())).parent
    text = sources.text_of(files[".map"]) if ".map" in files else ""
    is_verified = False
    if z88dk.ENTRY.match(text.lstrip()):
        if not re.search(r"^_main\s", text, re.MULTILINE):
            return False  # of assembly, whose addresses need not be final
        z88dk.read_map(program, files[".map"], text, sources.SourceFiles(folder))
    else:
        if "ASxxxx Linker" not in text[:200] and "Hexadecimal" not in text[:200]:
            files.pop(".map", None)  # such as the map of a level
        listings = finding.listings_near(folder, text)
        if not files.keys() & {".cdb", ".map"}:
            symbols = sources.text_of(files[".noi"]) if ".noi" in files else ""
            if "DEF s__CODE " not in symbols or "DEF _main " not in symbols:
                return False
        reader = sdcc.SdccReader(program, files, listings, sources.SourceFiles(folder))
        reader.read()
        is_verified = reader.is_verified
    if not is_verified and not _fits_program(program):
        described_by = next(files[suffix] for suffix in (".cdb", ".noi", ".map") if suffix in files)
        raise sdcc.OtherBuild(described_by, program.name)
    return True


def _fits_program(program: Program) -> bool:
    """With no bytes to compare: the start-up code must call `main`, or jump to it."""
    main = program.symbols.get("main")
    if main is not None and header_offset(program.data) is not None:
        address = main.to_bytes(2, "little")
        if not any(bytes([opcode]) + address in program.data for opcode in _TO_MAIN):
            return program.label_named["main"].offset < _FARTHEST_UNCALLED
    return _fits_code({label.address for label in program.labels}, program.data) is not False


def _candidates(rom: Path) -> list[Path]:
    """The symbol files with the ROM's name, the newest first."""
    paths = [path for path in map(rom.with_suffix, _SUFFIXES) if path.is_file() and path != rom]
    return sorted(paths, key=lambda path: path.stat().st_mtime, reverse=True)


def _text(path: Path) -> str:
    return read_file(path, _LARGEST).decode("utf-8-sig", "replace")


def _stamp(text: str) -> str:
    from msxbench.assembler.output.symbol_files import STAMP  # a bare ROM needs no assembler

    return text.partition(STAMP)[2][:40]


def _outdated(text: str, rom: bytes) -> str:
    """The record that these symbols are not for this ROM."""
    symbols = "\n".join(text.splitlines()).encode()  # git may change the ends of lines
    return f"{digest(symbols)} is not for {digest(rom)}"


def record_outdated(rom: Path, program: Program) -> None:
    """After a build, remember which symbol files without a hash it has left behind."""
    for path in _candidates(rom):
        text = _text(path) if path.stat().st_size <= _LARGEST else ""
        if not _stamp(text) and any(
            (program.symbols.get(label.name, label.address) - label.address) & 0xFFFF
            for label, _ in _entries(text)
        ):
            records.record(path, _outdated(text, program.data))


def _beside(rom: Path, data: bytes) -> Path | None:
    """The symbol file with the ROM's name, unless it is of another build."""
    texts = {path: _text(path) for path in _candidates(rom)}
    if not texts:
        return None
    for path, text in texts.items():
        if _stamp(text) == digest(data):
            return path
    for path, text in texts.items():
        if not _stamp(text) and records.fact_about(path) != _outdated(text, data):
            fits = _fits_code({label.address for label, _ in _entries(text)}, data)
            is_recent = rom.stat().st_mtime - path.stat().st_mtime <= _ONE_BUILD
            if fits or (fits is None and is_recent):
                return path
    warnings.warn(
        f"{short_path(next(iter(texts)))} seems to be of another build than {rom.name}, "
        "so its symbols are not used; write it again with the ROM",
        stacklevel=2,
    )
    return None


def _fits_code(addresses: set[int], rom: bytes) -> bool | None:
    """Whether symbols fit the code that a cartridge starts with, or None if that does not tell.

    They do if the routines that it calls have names. They do not if some have none, and many
    names point into the middle of an instruction.
    """
    from msxbench.assembler.output.disassembly import Stretch, reachable_code

    header = header_offset(rom)
    if header is None:
        return None
    entry = word_at(rom, header + 2)
    origin = 0x8000 if entry >= 0x8000 and len(rom) <= 0x4000 else 0x4000
    is_banked = len(rom) > 0xC000  # then only the first bank is seen
    size = min(len(rom) - header, 0x2000 if is_banked else 0x8000)
    code = reachable_code(Program(rom), Stretch(header, size, origin, [entry], min(size, 4)))
    starts = {instruction.address for instruction in code}
    called = starts & {each.target for each in code if each.form.flow == "call"}
    routines = called | {entry}
    unnamed = routines - addresses
    middles = addresses & {each.address + n for each in code for n in range(1, each.size)}
    if len(middles) * 6 > len(addresses & starts):
        return False if len(unnamed) * 20 > len(routines) else None
    return True if called and not unnamed and not is_banked else None


def _entries(text: str) -> Iterator[tuple[Label, int]]:
    """Each symbol and its bank, from lines of any of the formats."""
    forms = _EQU + _OFFSET, _NOICE, _EMULICIOUS
    patterns = [re.compile(rf"\s*{form}\s*(?:;|$)", re.IGNORECASE) for form in forms]
    for line in text.splitlines():
        equ, noi, banked = (pattern.match(line[:1000]) for pattern in patterns)
        if banked:
            yield Label(banked["name"], int(banked["value"], 16)), int(banked["bank"], 16)
        elif match := equ or noi:
            digits = match["value"].lower()
            value = int(digits.strip("$#&h"), 10 if digits.isdigit() else 16)
            bank, value = divmod(value, 0x10000) if noi else (0, value)
            offset = int(equ["offset"], 16) if equ and equ["offset"] else -1
            yield Label(match["name"], value, offset), bank


def _read(path: Path, rom_size: int) -> tuple[dict[str, int], list[Label]]:
    """The symbols of a file. Those that can be addresses in a cartridge or RAM are labels too."""
    entries = list(_entries(_text(path)))
    in_rom = [(bank, label.address) for label, bank in entries if 0x4000 <= label.address < 0xC000]
    from msxbench.project.c.images import bank_size_of  # too slow to load for every build

    size = bank_size_of(in_rom, rom_size) if any(bank for bank, _ in in_rom) else 0
    labels = []
    for (name, address, offset, _), bank in entries:
        if 0x4000 <= address <= 0xFFFF:
            offset = bank * size + address % size if size else offset
            is_in_rom = address < 0xC000 and offset < rom_size
            labels.append(Label(name, address, offset if is_in_rom else -1))
    return {label.name: label.address for label, _ in entries}, labels
