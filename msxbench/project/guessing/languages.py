"""Naming what a file is written in, when no dialect could assemble it."""

import re
from pathlib import Path

from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Fatal
from msxbench.assembler.source.reading import Sources
from msxbench.assembler.syntax.statements import span_of
from msxbench.errors import BuildError, Diagnostic, Span

_BASIC = (
    r"rem\b|'|print|screen|cls\b|colou?r|key\s*o|goto|gosub|for\s*\w+\s*=|def(?:int|\s*usr|\s*fn)"
    r"|[bc]?load\s*\"|v?poke|clear|dim\b|data\b|locate|width|input|if.*then|[a-z]\w*[$%!#]?\s*="
)
_C = (
    r"[ \t]*#\s*include\s*[<\"][^>\"]*\.h[>\"]"
    r"|(?:(?:static|unsigned|const|inline)\s+)*(?:void|int|char|u8|uint8_t)[\s*]+\w+\s*\([^;]*\)\s*\{"
)
_BY_SUFFIX = {".c": "C", ".h": "C", ".cpp": "C++", ".bas": "BASIC", ".pas": "Pascal"}
_TOKENISED = 0xFF  # the first byte of a program that BASIC has saved


def refuse_other_language(source: Path, sources: Sources) -> None:
    """Raise the one error for a file that is not assembly."""
    try:
        data = sources.data(source)
    except Fatal:
        return
    language = _language(source.suffix.lower(), data[:20_000])
    if not language:
        return
    if language == "BASIC":
        advice = "msxbench has no BASIC"
    else:
        advice = "build it with its own compiler, and give msxbench the ROM"
    message = f"this is a {language} program, not assembly; {advice}"
    raise BuildError([Diagnostic(message, Span(str(source), 1))]) from None


def z88dk_instructions(asm: Assembly) -> int:
    """On how many lines a reading has failed at instructions such as those that z88dk adds."""
    return len(
        {str(span_of(each.where)) for each in asm.reports if "no instruction" in each.message}
    )


def _language(suffix: str, data: bytes) -> str:
    # After the first byte comes the address of the second line, and BASIC starts at 8000h.
    if len(data) > 2 and data[0] == _TOKENISED and data[2] in (0x80, 0x81, 0xC0) and 0 in data:
        return "BASIC"
    text = data.decode("utf-8-sig", "replace")
    lines = [line for line in text.splitlines() if line.strip()]
    basic = [line for line in lines if re.match(rf"\s*\d+\s*(?:{_BASIC})", line, re.IGNORECASE)]
    if basic and 3 * len(basic) >= len(lines):
        return "BASIC"
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    is_assembly = re.search(r"(?im)^[\w:]*[ \t]+(?:ld|org|db)\s", text)
    return "C" if re.search(f"(?m)^(?:{_C})", text) and not is_assembly else ""
