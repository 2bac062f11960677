"""The listing: each statement with its address, bytes and T-states on an MSX."""

from collections.abc import Iterator
from pathlib import Path

from msxbench.assembler.output.build import Build
from msxbench.assembler.output.sourcemap import SourceMap
from msxbench.errors import short_path
from msxbench.isa.decoding import cycles_text

_BYTES_A_ROW = 4
_MOST_ROWS = 8


def _row(line: str, address: str, code: str = "", t_states: str = "", text: str = "") -> str:
    return f"{line:>7} {address:>7}  {code:<12} {t_states:>5}  {text}".rstrip() + "\n"


def listing(build: Build) -> Iterator[str]:
    """Lines of text. A + after the line number marks the expansion of a macro or repeat."""
    asm = build.assembly
    yield _row("line", "address", "bytes", "T", "source")
    path: Path | None = None
    last = None
    for where, number, address, size in SourceMap(asm, build.image).statements():
        start, frame, index, statement = where
        body, segment = frame.body, asm.emitter.segments[number]
        if body.path is not path and body.path != path:  # the first is far quicker
            path = body.path
            yield f"; {short_path(path)}\n"
        line = body.numbers[index]
        if line == len(body.lines) and not body.lines[-1]:
            continue  # only the end of the last line
        is_written = statement is body.statements[index] and not frame.what
        text = body.lines[line - 1] if is_written else statement.text
        if is_written and last == (frame, line):
            text = ""  # a further statement of the same line
        last = frame, line
        code = bytes(asm.emitter.stream[start : start + size]) if segment.image else b""
        is_banked = segment.region and segment.region.number >= 0 and asm.mapper != "plain"
        bank = f"{segment.region.number:02X}:" if segment.region and is_banked else ""
        rows = range(0, min(len(code), _BYTES_A_ROW * _MOST_ROWS), _BYTES_A_ROW)
        if statement.kind in ("space", "padding"):
            rows = rows[:1]
        cells = [code[at : at + _BYTES_A_ROW].hex(" ").upper() for at in rows] or [""]
        yield _row(
            f"{line}{'+' if frame.start else ' '}",
            f"{bank}{address:04X}" if size or statement.place else "",
            cells[0],
            cycles_text(code) if statement.kind == "code" else "",
            text,
        )
        for at, cell in zip(rows[1:], cells[1:], strict=True):
            yield _row("", f"{bank}{address + at & 0xFFFF:04X}", cell)
        if len(code) > len(rows) * _BYTES_A_ROW:
            yield _row("", "", f"({size:,} bytes)")
