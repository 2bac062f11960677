"""What typical instructions read and write, from Zilog's manual."""

from msxbench.isa import FORMS, decode, effects

FORM_NAMED = {str(form): form for form in FORMS}
S, Z, H, P, N, C, ALL = 0x80, 0x40, 0x10, 0x04, 0x02, 0x01, 0xFF
HL, SP = {"pointers": "h l"}, {"pointers": "sp", "width": 2}

# What is read, what is written, and all else that is not nothing.
KNOWN = {
    "nop": ("", "", {}),
    "ld b,c": ("c", "b", {"moves": "b=c"}),
    "ld a,i": ("i", "a f", {"flags_written": ALL - C}),
    "ld sp,hl": ("h l", "sp", {"sets_sp": True}),
    "ld b,(hl)": ("h l", "b", {"load": "hl", "width": 1, **HL}),
    "ld (hl),h": ("h l", "", {"store": "hl", "width": 1, "pointers": "l"}),
    "ld a,(ix+d)": ("ixh ixl", "a", {"load": "ix+d", "width": 1, "pointers": "ixh ixl"}),
    "ld (iy+d),n": ("iyh iyl", "", {"store": "iy+d", "width": 1, "pointers": "iyh iyl"}),
    "ld a,(nn)": ("", "a", {"load": "nn", "width": 1}),
    "ld (nn),de": ("d e", "", {"store": "nn", "width": 2}),
    "ex de,hl": ("d e h l", "d e h l", {"moves": "d=h e=l h=d l=e"}),
    "push af": ("a f sp", "sp", {"store": "sp", "sp_change": -2, "flags_read": ALL, **SP}),
    "ret z": ("f sp", "sp", {"load": "sp", "sp_change": 2, "flags_read": Z, **SP}),
    "jp (hl)": ("h l", "", {}),
    "jp pe,nn": ("f", "", {"flags_read": P}),
    "inc bc": ("b c", "b c", {}),
    "inc b": ("b", "b f", {"flags_written": ALL - C}),
    "add a,a": ("a", "a f", {"flags_written": ALL}),
    "add hl,de": ("d e h l", "h l f", {"flags_written": ALL - S - Z - P}),
    "xor a": ("a", "a f", {"cancelled": "a", "flags_written": ALL}),
    "xor b": ("a b", "a f", {"flags_written": ALL}),
    "and a": ("a", "a f", {"flags_written": ALL}),
    "sbc hl,hl": ("h l f", "h l f", {"cancelled": "h l", "flags_read": C, "flags_written": ALL}),
    "sbc a,b": ("a b f", "a f", {"flags_read": C, "flags_written": ALL}),
    "daa": ("a f", "a f", {"flags_read": C + H + N, "flags_written": ALL - N}),
    "in a,(n)": ("", "a", {"port": "n", "reads_port": True}),
    "in b,(c)": ("c", "b f", {"port": "c", "reads_port": True, "flags_written": ALL - C}),
    "out (n),a": ("a", "", {"port": "n", "writes_port": True}),
    "out (c),b": ("b c", "", {"port": "c", "writes_port": True}),
}


def test_typical_instructions_have_exactly_these_effects():
    for text, (reads, writes, others) in KNOWN.items():
        found = effects.__wrapped__(FORM_NAMED[text])._asdict()
        found["moves"] = frozenset(f"{to}={source}" for to, source in found["moves"])
        expected = {"reads": reads, "writes": writes, **others}
        for name, value in found.items():
            if isinstance(value, frozenset):
                assert value == set(expected.get(name, "").split()), (text, name)
            else:
                assert (value or None) == expected.get(name), (text, name)


def test_an_instruction_that_is_cut_off_is_its_first_byte():
    for code in b"\xed", b"\xdd\xcb\x01", b"\x01\x02":
        assert decode(code).form.code == code[:1]


def test_an_unused_opcode_does_nothing_and_always_goes_on():
    form = decode(b"\xed\x00").form
    assert (form.code, form.conditional, form.canonical) == (b"\xed\x00", False, False)


def test_a_form_has_zeros_where_its_values_belong():
    assert all(form.code[at] == 0 for form in FORMS for _, at in form.values)
