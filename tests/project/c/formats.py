"""The files of SDCC's tools, written by their formats, and a short way to spell a type of C."""


def spelt(kind):
    """Such as "*u8", "[3]i16" or "{x@0 u8, f@1 u8:0+3}2", where the last number is the size."""
    if kind is None:
        return "?"
    if kind.kind == "int":
        bits = ":{}+{}".format(*kind.bits) if kind.bits else ""
        return f"{'i' if kind.signed else 'u'}{8 * kind.size}{bits}"
    if kind.kind == "pointer":
        assert kind.size == 2
        is_structure = kind.target and kind.target.kind == "struct"
        return "*struct" if is_structure else f"*{spelt(kind.target)}"
    if kind.kind == "array":
        return f"[{kind.size / kind.target.size:g}]{spelt(kind.target)}"
    if kind.kind == "struct":
        fields = (f"{name}@{at} {spelt(of)}" for name, (at, of) in kind.fields.items())
        return f"{{{', '.join(fields)}}}{kind.size}"
    return f"{kind.kind}{kind.size}" + (f" {spelt(kind.target)}" if kind.target else "")


def listing(text, in_c=True):
    """From lines of source. One with an address is as in "3|CDr00r00|call _f"."""
    rows = ["; File Created by SDCC", *text.split("\n")] if in_c else text.split("\n")
    lines = []
    for number, row in enumerate(rows, 1):
        address, data, source = row.split("|") if "|" in row else ("", "", row)
        head = f"      {address:0>6} {data}" if address else ""
        cycles = "[10]" if data and not source.startswith(".") else ""
        lines.append(f"{head:30}{cycles}"[:34].ljust(34) + f"{number:5} {source}\n")
    return "".join(lines)


def noi(**symbols):
    return "".join(f"DEF {name} {at:#x}\n" for name, at in symbols.items()) + "LOAD game.ihx\n"


def linker_map(modules=(), **symbols):
    lines = ["ASxxxx Linker V03.00", *(f"     {at:08X}  {name}" for name, at in symbols.items())]
    return "\n".join([*lines, *(["Files Linked", *modules] if modules else [])]) + "\n"


def record(address, data, kind=0):
    body = bytes([len(data), address >> 8, address & 0xFF, kind]) + data
    return f":{body.hex().upper()}{-sum(body) & 0xFF:02X}\n"


def intel_hex(chunks):
    """From bytes by their addresses, which may have a bank above their 16 bits."""
    lines = (
        record(0, (at >> 16).to_bytes(2), 4) + record(at & 0xFFFF, data)
        for at, data in chunks.items()
    )
    return "".join(lines) + ":00000001FF\n"
