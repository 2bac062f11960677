"""The instructions that z80asm makes of several, and its other names for the Z80's own."""

import re

from msxbench.isa.registers import HALVES

_PAIRS = {pair: HALVES[pair] for pair in ("bc", "de", "hl", "ix", "iy")}
_CONDITIONS = {"eq": "z", "ne": "nz", "ltu": "c", "geu": "nc", "v": "pe", "nv": "po"}
_STEPPING = re.compile(r"\((bc|de|hl)([-+])\)|\((hl)([id])\)")
_BY_LIBRARY = re.compile(
    r"add (?:bc|de|hl),a|add sp,.+|sub hl,(?:bc|de|hl|sp)|call \((?:hl|ix|iy)\)"
).fullmatch


def _table() -> dict[str, str]:
    """In the keys and the results, `n` stands for a value and `(x)` for an indexed operand."""
    table = {
        "add bc,n": "push hl : ld hl,n : add hl,bc : ld bc,hl : pop hl",
        "add de,n": "push hl : ld hl,n : add hl,de : ld de,hl : pop hl",
        "add hl,n": "push de : ld de,n : add hl,de : pop de",
        "cpl a": "cpl",
        "neg a": "neg",
        "djnz b,n": "djnz n",
        "ex hl,de": "ex de,hl",
        "ex af',af": "ex af,af'",
        "ex bc,hl": "push hl : push bc : pop hl : pop bc",
        "ex hl,bc": "ex bc,hl",
        "jp (bc)": "push bc : ret",
        "jp (de)": "push de : ret",
        "ld hl,sp": "ld hl,0 : add hl,sp",
        "ld de,sp": "ex de,hl : ld hl,sp : ex de,hl",
        "ld hl,sp+n": "ld hl,n : add hl,sp",
        "ld de,sp+n": "ex de,hl : ld hl,(n)&255 : add hl,sp : ex de,hl",
        "ld de,hl+n": "push hl : ld de,(n)&255 : add hl,de : ex de,hl : pop hl",
        "ld hl,(hl)": "push af : ld a,(hl) : inc hl : ld h,(hl) : ld l,a : pop af",
        "ld (hl),hl": "push af : ld a,h : ld (hl),l : inc hl : ld (hl),a : pop af : dec hl",
        "ld hl,(de)": "ex de,hl : ld de,(hl) : ex de,hl",
        "ld (de),hl": "ex de,hl : ld (hl),de : ex de,hl",
        "ld (de),n": "ex de,hl : ld (hl),n : ex de,hl",
    }
    for pair in "bc", "de", "hl":
        high, low = HALVES[pair]
        table[f"rl {pair}"] = f"rl {low} : rl {high}"
        table[f"rr {pair}"] = f"rr {high} : rr {low}"
        table[f"sra {pair}"] = f"sra {high} : rr {low}"
        table[f"ld {pair},(x)"] = f"ld {low},(x) : ld {high},(x+1)"
        table[f"ld (x),{pair}"] = f"ld (x),{low} : ld (x+1),{high}"
        table[f"neg {pair}"] = (
            f"push af : ld a,{high} : cpl : ld {high},a : ld a,{low} : cpl : ld {low},a : "
            f"inc {pair} : pop af"
        )
    for pair in "bc", "de":
        high, low = HALVES[pair]
        load = f"ld {low},(hl) : inc hl : ld {high},(hl)"
        store = f"ld (hl),{low} : inc hl : ld (hl),{high}"
        table |= {f"ld {pair},(hl)": f"{load} : dec hl", f"ld {pair},(hl+)": f"{load} : inc hl"}
        table |= {f"ld (hl),{pair}": f"{store} : dec hl", f"ld (hl+),{pair}": f"{store} : inc hl"}
        for word in "and", "or", "xor":
            table[f"{word} hl,{pair}"] = (
                f"push af : ld a,h : {word} {high} : ld h,a : "
                f"ld a,l : {word} {low} : ld l,a : pop af"
            )
    for to, (high, low) in _PAIRS.items():
        for source, (other_high, other_low) in _PAIRS.items():
            if to != source and {to, source} <= {"hl", "ix", "iy"}:
                table[f"ld {to},{source}"] = f"push {source} : pop {to}"
            elif to != source:
                table[f"ld {to},{source}"] = f"ld {high},{other_high} : ld {low},{other_low}"
    for register in "abcdehl":
        table[f"in {register},(bc)"] = f"in {register},(c)"
        table[f"out (bc),{register}"] = f"out (c),{register}"
    for register, swapped in zip("bcdehl", "bchlde", strict=True):
        table[f"ld {register},(de)"] = f"ex de,hl : ld {swapped},(hl) : ex de,hl"
        table[f"ld (de),{register}"] = f"ex de,hl : ld (hl),{swapped} : ex de,hl"
    return table


_TABLE = _table()
_NO_VALUE = re.compile(
    r"[abcdehl]|af'?|(?:bc|de|hl)'?|sp|i[xy][hl]?|\((?:bc|de|hl|sp)[-+id]?\)|\(c\)"
).fullmatch


def needs_library(mnemonic: str, operands: list[str]) -> bool:
    """Whether z80asm would call a routine of its own library for it."""
    return bool(_BY_LIBRARY(f"{mnemonic} {','.join(map(_plain, operands))}"))


def _plain(operand: str) -> str:
    return "".join(operand.lower().split())


def expansion(mnemonic: str, operands: list[str]) -> list[str] | None:
    """The instructions, as text, that one stands for. They may be synthetic in their turn."""
    plain = [_plain(operand) for operand in operands]
    if mnemonic in ("ldi", "ldd") and len(plain) == 2:
        sign = "+" if mnemonic == "ldi" else "-"
        stepping = [f"{p[:-1]}{sign})" if p in ("(bc)", "(de)", "(hl)") else "" for p in plain]
        if any(stepping):
            return ["ld " + ",".join(s or o for s, o in zip(stepping, operands, strict=True))]
    is_conditional = len(plain) == (1 if mnemonic == "ret" else 2)
    if mnemonic in ("jp", "jr", "call", "ret") and is_conditional and plain[0] in _CONDITIONS:
        return [f"{mnemonic} " + ",".join([_CONDITIONS[plain[0]], *operands[1:]])]

    shapes = []
    meanings: dict[str, str] = {}
    for operand, text in zip(operands, plain, strict=True):
        if _NO_VALUE(text):
            shapes.append(text)
        elif re.fullmatch(r"\(i[xy](?:[-+].*)?\)", text):
            shapes.append("(x)")
            meanings |= {"(x)": operand, "(x+1)": f"{operand[:-1]}+1)"}
        elif re.match(r"(?:sp|hl)[-+]", text):
            shapes.append(f"{text[:2]}+n")
            meanings["n"] = operand[2:].strip()
        else:
            shapes.append("(n)" if re.fullmatch(r"\([^()]*\)", text) else "n")
            meanings["n"] = operand
    if lines := _TABLE.get(f"{mnemonic} {','.join(shapes)}"):
        return [
            re.sub(r"\(x(?:\+1)?\)|\bn\b", lambda match: meanings[match[0]], line)
            for line in lines.split(" : ")
        ]
    for index, text in enumerate(plain):
        match = _STEPPING.fullmatch(text)
        if match and _PAIRS.keys().isdisjoint(plain):
            pair = match[1] or match[3]
            step = "inc" if (match[2] or match[4]) in "+i" else "dec"
            still = [*operands[:index], f"({pair})", *operands[index + 1 :]]
            return [f"{mnemonic} {','.join(still)}", f"{step} {pair}"]
    return None
