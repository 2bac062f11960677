"""What to write instead: the ends of messages about the mistakes that newcomers make."""

import re
from collections.abc import Sequence

from msxbench.isa.table import CONDITIONS, FORMS

_BYTE = "[abcdehl]"
_PAIR = "(?:bc|de|hl|ix|iy|sp)"
_CONDITION = f"(?:{'|'.join(CONDITIONS)})"
_ADDRESS = r"\(n\)"
_MEMORY = r"\(.*\)"
_ON_A = "(?:add|adc|sub|sbc|and|or|xor|cp)"
# Patterns for a mnemonic and the shapes of its operands; the first that matches counts.
# {0} is the mnemonic, and {1} and {2} are the operands as written.
_FOR_INSTRUCTIONS = {
    "ld [^,]*": "'ld' takes a target and a source, as in 'ld a,b'",
    "ld n,.*": "the target comes first, and memory is all in brackets: 'ld (score+1),a'",
    r"ld \(c\),.*|ld .*,\(c\)": "(c) is a port, for 'in' and 'out'; memory is (bc)",
    rf"ld (?:{_ADDRESS}|\(bc\)|\(de\)),(?:n|{_BYTE}|{_MEMORY})|ld {_MEMORY},{_MEMORY}": (
        "go through A: 'ld a,{2}' and 'ld {1},a'"
    ),
    f"ld {_BYTE},{_MEMORY}|ld [ir],.*|ld {_BYTE},[ir]": "go through A: 'ld a,{2}' and 'ld {1},a'",
    f"ld {_PAIR},{_BYTE}": "load each half, as in 'ld l,a' and 'ld h,0'",
    f"ld {_BYTE},{_PAIR}": "name one half of the pair, or write '({2})' for the byte it points at",
    "ld hl,sp": "write 'ld hl,0' and 'add hl,sp'",
    "ld sp,.*": "SP is loaded from a number, an address, hl, ix or iy",
    f"ld {_PAIR},{_MEMORY}|ld {_MEMORY},{_PAIR}": "move one byte at a time, through A",
    f"(?:push|pop) (?:{_BYTE}|f)": "the stack takes pairs: af, bc, de, hl, ix or iy",
    "(?:push|pop) .*": "go through a pair: af, bc, de, hl, ix or iy",
    f"(?:inc|dec) (?:n|{_ADDRESS})": "for a variable, point HL at it and write '{0} (hl)'",
    "(?:inc|dec) .*,.*": "'{0}' steps by one; repeat it, or use 'add' or 'sub'",
    "cp hl,.*": "compare pairs with 'or a' and 'sbc hl,de'",
    f"(?:add|adc|sub|sbc) (?:hl|ix|iy),(?:n|{_BYTE}|{_MEMORY})": (
        "put the value in DE or BC first, as in 'ld de,5' and '{0} {1},de'"
    ),
    f"{_ON_A} (?:a,)?{_MEMORY}": "point HL at the byte, and use (hl)",
    f"{_ON_A} (?:[bcdehln]|{_MEMORY}),.*": "the result goes to A, so start with 'ld a,{1}'",
    f"{_ON_A} .*": "bytes are worked on in A, as in 'add a,b', and pairs in HL, as in 'add hl,de'",
    f"(?:jp|jr|call) n,{_CONDITION}": "the condition comes first: '{0} {2},{1}'",
    "jr (?:po|pe|p|m),n": "'jr' knows only z, nz, c and nc; write 'jp {1},{2}'",
    "djnz .*,.*": "'djnz' always counts in B, and takes only a label",
    f"(?:jp|jr|call) \\(?{_PAIR}\\)?": "only 'jp (hl)', 'jp (ix)' and 'jp (iy)' go by a register",
    "(?:jp|jr|call) .*,.*|ret .*": f"the conditions are {', '.join(CONDITIONS)}",
    f"(?:bit|set|res) (?:{_BYTE}|{_MEMORY}),n": "the bit's number comes first: '{0} {2},{1}'",
    "(?:bit|set|res) .*": "it takes a number from 0 to 7, and an 8-bit register or (hl)",
    "(?:rlc?|rrc?|sla|sra|srl) .*": "it moves an 8-bit register or (hl) by one bit; repeat it",
    f"out {_BYTE},.*": "the port comes first, as in 'out (98h),a' or 'out (c),b'",
    "out .*": "go through A, as in 'out (98h),a', or put the port in C for 'out (c),b'",
    "in .*": "write 'in a,(port)', or put the port in C for 'in b,(c)'",
    "ex .*": "there are 'ex de,hl', 'ex (sp),hl' and 'ex af,af''; or use 'push' and 'pop'",
}
_OTHER_WORDS = {
    "mov mvi move lda ldx sta load": "the Z80 copies with 'ld'",
    "jmp goto bra": "the Z80 jumps with 'jp' or 'jr'",
    "jz je beq": "write 'jp z,label'",
    "jnz jne bne": "write 'jp nz,label'",
    "jsr gosub": "write 'call'",
    "rts return": "write 'ret'",
    "cmp": "write 'cp'",
    "not": "write 'cpl'",
    "shl lsl": "write 'sla'",
    "shr lsr": "write 'srl'",
    "mul div": "the Z80 has no such instruction; add or shift, or call a routine",
    "resb rb": "reserve space with 'ds'",
}


def for_instruction(mnemonic: str, shapes: Sequence[str], texts: Sequence[str]) -> str:
    if not any(form.operands for form in FORMS if form.mnemonic == mnemonic):
        return f"; '{mnemonic}' takes no operand"
    for pattern, advice in _FOR_INSTRUCTIONS.items():
        if re.fullmatch(pattern, f"{mnemonic} {','.join(shapes)}"):
            return "; " + advice.format(mnemonic, *[text[:60] for text in texts], "")
    return ""


def for_word(word: str) -> str:
    """For an instruction of another processor or language."""
    for words, advice in _OTHER_WORDS.items():
        if word.lower() in words.split():
            return f"; {advice}"
    return ""


def for_line(text: str) -> str:
    """For a statement that starts with no word."""
    if match := re.match(r"[#%](include|define|ifn?def|if|else|endif|macro)\b", text):
        return f"; write '{match[1]}', indented"
    return "; a comment starts with ';'" if text[:1] in "#*'-" else ""


def for_symbol(name: str) -> str:
    if re.fullmatch(rf"{_BYTE}|{_PAIR}|af|i[xy][hl]", name.lower()):
        if not (name.islower() or name.isupper()):
            return f"; the register is written '{name.lower()}' or '{name.upper()}'"
        return "; a register cannot be part of a value, except as in (ix+5) and (iy+5)"
    if name.lower() in CONDITIONS:
        return f"; a condition comes first, and then the label: 'jp {name},label'"
    if re.fullmatch(r"[a-f][\da-f]{1,3}h", name, re.IGNORECASE):
        return f"; a number starts with a digit, so write '0{name}'"
    return ""


def for_value(text: str, size: int) -> str:
    """For an operand that is too large for so many bytes."""
    if text[:1] in ("'", '"'):
        return "; put text in a 'db' with a label, and use the label"
    if size > 1:
        return ""
    if re.match(r"\([\w.+ ]+\)", text):
        return "; brackets only group here: read memory with 'ld a,(address)', or through (hl)"
    if re.fullmatch(r"[A-Za-z_.][\w.]*", text):
        return f"; if it is an address, 'ld a,({text})' reads it and 'dw' stores it"
    return "; use a word, or take a part with 'low' or 'high'"


def for_rest(rest: str) -> str:
    """For text that stands where a value should begin or end."""
    if match := re.match(r"&([hb]?)([\da-f]+)\b", rest, re.IGNORECASE):
        prefix = "0b" if match[1].lower() == "b" else "0x"
        return f"; write '{prefix}{match[2]}'"
    if rest == "?":
        return "; reserve space with 'ds'"
    if re.match(r"dup\b", rest, re.IGNORECASE):
        return "; write 'ds COUNT,VALUE'"
    if rest[:1] == ")":
        return "; it closes no bracket"
    if re.match(r"[\w\"'$#(]", rest):
        return "; put a comma between operands, and ';' before a comment"
    return ""
