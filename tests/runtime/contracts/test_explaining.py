"""Each way to break a contract is caught on its line, by a call, a routine and a sweep alike."""

from itertools import count

import pytest

from msxbench import Machine, RunError, assemble
from msxbench.errors import ContractError
from tests.runtime.contracts.rig import HEADER, build

WAYS = {
    "call": lambda m: m.call("subject", a=5, max_cycles=20_000),
    "routine": lambda m: m.routine("subject", 20_000)(a=5),
    "small sweep": lambda m: m.routine("subject", 20_000).sweep(a=[5]),
    "large sweep": lambda m: m.routine("subject", 20_000).sweep(a=[5] * 300),
}
every_way = pytest.mark.parametrize("call", WAYS.values(), ids=WAYS)


def changes(names):
    return f"changes {names}, which is not in its 'out' or 'clobbers'"


def depends(names, what):
    return f"depends on {names}, which is no declared input, for {what}"


def unbalances(what, returner):
    return f"unbalances the stack: {what} at {returner} ("


LEAVES_2 = "it leaves 2 bytes on it, and returns"
# One of each kind, which a call, a routine and a sweep must all find.
KINDS = [
    ("ld hl,1 | ex af,af'! | ret", changes("af'")),
    ("ld l,a | ld h,a | ld b,0! | ret", changes("b")),
    ("ld l,a | ld h,0 | add hl,de! | ret", depends("d", "its result in h")),
    ("ld hl,0 | ld a,e | or a! | ret z | inc l | ret", depends("e", "its result in l")),
    ("ld l,a | ret!", "returns without setting h, which it declares 'out'"),
    ("ld hl,0 | ld (kept),de! | ret", depends("d", "what it writes to C001h (kept+1)")),
    ("ld hl,0 | ld a,7 | out (0a0h),a | ld a,e | out (0a1h),a! | ret",
     depends("e", "what it sends to the chips")),
    ("ld hl,0 | ld a,e | or a! | wait: ret z | jr wait", depends("e", "what it does")),
    ("ld hl,0 | bit 0,e! | ret z | ret", depends("e", "the time that it takes")),
    ("ld hl,0 | push hl! | ret", unbalances(LEAVES_2, "subject+4")),
    ("ld hl,far | jp (hl) | far: push ix! | ret", unbalances(LEAVES_2, "far+2")),
    ("ld hl,far | jp (hl) | far: pop hl | push hl | push hl! | ret", unbalances(LEAVES_2, "far+3")),
]  # fmt: skip
OTHERS = [
    ("ld hl,1 | ld d,a! | ld e,a | inc d | ret", changes("de")),
    ("ld hl,1 | inc b | dec b | inc c | inc b | dec c | dec b | dec b! | ret", changes("b")),
    ("ld hl,1 | call inner | ret | inner: inc iy! | ret", changes("iyl")),
    ("ld hl,1 | push bc | push de | pop bc! | pop de | ret", changes("bc, de")),
    ("ld hl,1 | ld a,e | or a | ret nz | inc b! | ret", changes("b")),
    ("adc a,a! | ld l,a | ld h,a | ret", depends("the carry flag", "its result in hl")),
    ("ld hl,0 | ret z! | inc l | ret", depends("f", "its result in l")),
    ("ld hl,0 | bit 3,c! | ret z | inc l | nop | ret", depends("c", "its result in l")),
    ("ld hl,0 | ld a,e | inc a! | ret nz | inc l | ret", depends("e", "its result in l")),
    ("ld hl,0 | ld a,e | dec a! | ret nz | inc l | ret", depends("e", "its result in l")),
    ("ld a,b | xor c! | and 4 | ld l,a | ld h,a | ret", depends("b", "its result in hl")),
    ("ld a,b | sub a | ld l,a | add a,b! | ld h,a | ret", depends("b", "its result in h")),
    ("ld hl,0 | push de | pop af | jr c,over! | inc l | over: ret",
     depends("e", "its result in l")),
    ("ld hl,0 | ld a,e | ld (0D0FFh),a! | ret", depends("e", "what it writes to D0FFh")),
    ("ld hl,0 | ld a,e | ld (0D100h),a! | ret", depends("e", "what it writes to D100h")),
    ("ld hl,0 | ld a,(kept) | ld a,e | ld (kept),a! | ret",
     depends("e", "what it writes to C000h")),
    ("ld l,a | inc h! | ret", depends("h", "its result in h")),
    ("ld a,c | and 1! | ld l,a | ld h,0 | ret", depends("c", "its result in l")),
    ("ld hl,0 | push iy | push ix | push bc | push de | exx | push bc | push de | exx"
     " | ld iy,0 | ld ix,141h | call 1Ch | push hl! | ret", "unbalances the stack: it leaves 14"),
    ("ld hl,0 | ld a,e | ld (0F37Fh),a! | ret", depends("e", "what it writes to F37Fh")),
    ("ld hl,0 | ld a,e | dec a! | wait: ret z | jr wait", depends("e", "what it does")),
    ("ld hl,10h | push hl! | ret", unbalances(LEAVES_2, "subject+4")),
    ("ld hl,kept | push hl! | ret", unbalances(LEAVES_2, "subject+4")),
    ("ld hl,idle+2 | push hl! | ret", unbalances(LEAVES_2, "subject+4")),
    ("ld hl,0 | push de | push bc! | ret",
     unbalances("it leaves 4 bytes on it, and returns", "subject+5")),
    ("call inner | ret | inner: push af! | ret", unbalances(LEAVES_2, "inner+1")),
    ("ld hl,0 | pop af! | ret",
     unbalances("it takes 2 bytes too many off it, and returns", "subject+4")),
    ("ld hl,0 | inc sp! | ret",
     unbalances("it takes 1 byte too many off it, and returns", "subject+4")),
    ("ld hl,0 | ex (sp),hl! | ret",
     unbalances("its return address is gone when it returns", "subject+4")),
    ("pop af! | ld hl,0 | ret",
     unbalances("it takes 2 bytes too many off it, and returns", "subject+4")),
    ("ld hl,0 | dec sp | ret!",
     unbalances("it leaves 1 byte on it, and returns", "subject+4")),
    ("pop hl | ld hl,0 | push hl! | ret",
     unbalances("its return address is gone when it returns", "subject+5")),
    ("ld hl,0 | push de | pop af | scf | rla | jr z,over! | inc l | over: ret",
     depends("e", "its result in l")),
    ("pop hl | push bc! | jp (hl)", "unbalances the stack"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("way", "body", "message"),
    [(way, *kind) for kind in KINDS for way in WAYS] + [("call", *other) for other in OTHERS],
    ids=count(),
)
def test_a_broken_contract_names_its_line(way, body, message):
    with pytest.raises(ContractError) as raised:
        WAYS[way](build(body))
    [diagnostic] = raised.value.diagnostics
    assert diagnostic.message.startswith(f"'subject' {message}"), body
    assert "blame" in diagnostic.span.text, str(diagnostic)


@every_way
@pytest.mark.parametrize(
    "body",
    [
        "ld l,a | ld h,0 | ret",
        "push bc | ld b,a | ld hl,0 | loop: inc l | djnz loop | pop bc | ret",
        "ld (kept),de | ld e,a | ld d,0 | ex de,hl | ld de,(kept) | ret",
        "exx | push hl | ld l,a | ld h,0 | ex (sp),hl | exx | pop hl | ret",
        "ld hl,far | push hl | ret | far: ld l,a | ld h,0 | ret",
        "ld hl,far | jp (hl) | far: ld l,a | ld h,0 | ret",
        "call text | db 5 | ret | text: ex (sp),hl | ld a,(hl) | inc hl | ex (sp),hl"
        " | ld l,a | ld h,0 | ret",
        "call inner | rst 0 | inner: pop hl | ld l,a | ld h,0 | ret",
        "ld l,a | ld a,b | xor b | ld h,a | ret",
        "ld l,a | ld h,0 | call 4dh | ret",
    ],
)
def test_a_kept_contract_passes_however_it_is_kept(call, body):
    assert set(_as_list(call(build(body)).hl)) == {5}


def _as_list(values):
    return [values] if isinstance(values, int) else values


def test_a_fault_on_one_input_in_thousands_is_found_and_named():
    body = "ld a,h | cp 12h | ret nz | ld a,l | cp 34h | ret nz | inc c | ret"
    subject = build(body, "; in: hl\n; clobbers: af\n").routine("subject")
    subject.sweep(hl=range(0x1234))
    with pytest.raises(ContractError, match=r"(?s)changes c.*with hl=4660"):
        subject.sweep(hl=range(65536))


def test_the_error_has_the_calls_that_were_under_way_and_no_others():
    body = (
        "ld hl,1 | call over | call outer | ret | over: ret"
        " | outer: push af | call inner | pop af | ret | inner: push af | ld b,0 | pop af | ret"
    )
    with pytest.raises(ContractError) as raised:
        build(body).call("subject", a=5)
    at, first, second, header, given = raised.value.diagnostics[0].notes
    assert at.startswith("at inner+1 ")
    assert first.startswith("called from outer+1 ") and second.startswith("called from subject+6 ")
    assert header.startswith("its header is above") and header.endswith("test.asm:10")
    assert given.startswith("it was called with af=05")


def test_a_sweep_has_exact_cycles():
    body = "ld hl,loop | ld b,a | jp (hl) | loop: djnz loop | ret"
    swept = (
        build(body, "; in: a\n; clobbers: b, hl\n").routine("subject").sweep(a=[*range(256)] * 2)
    )
    # ld hl 11, ld b 5, jp 5, djnz 14 when taken and else 9, ret 11
    assert (swept.cycles.min(), swept.cycles.max()) == (41, 41 + 255 * 14)


def test_the_stack_must_balance_without_a_header_too():
    assert build("ld b,c | ret", header="").call("subject", c=3).b == 3
    with pytest.raises(ContractError, match="leaves 2 bytes"):
        build("push bc | ret", header="").call("subject", bc=0)


def test_a_push_is_blamed_though_the_return_comes_long_after():
    machine = build("push bc! | ld hl,5000 | wait: dec hl | ld a,h | or l | jr nz,wait | ret")
    with pytest.raises(ContractError, match=r"leaves 2 bytes.*\n.*blame"):
        machine.call("subject", max_cycles=200_000)


def test_a_bare_rom_has_its_stack_watched():
    program = build("push bc | ret").program
    with pytest.raises(ContractError, match="leaves 2 bytes"):
        Machine(program.data, contracts=True).call(program.symbols["subject"], bc=0)


@every_way
def test_code_in_ram_is_held_to_its_header(call):
    with pytest.raises(ContractError, match="changes b"):
        call(build("ld hl,0 | ld b,a | ret", start="org 9000h"))


@every_way
def test_a_routine_in_another_bank_is_held_to_its_header(call):
    header = f" bank 9,8000h\n{HEADER}"
    with pytest.raises(ContractError, match=r"depends on c.*\n.*blame"):
        call(build("add a,c! | ld l,a | ld h,a | ret", header, 'cartridge idle,"ascii8"'))


def test_an_interrupt_during_a_call_breaks_no_contract():
    machine = build("ld hl,far | jp (hl) | far: ei | halt | ld l,a | ld h,0 | ret")
    assert machine.call("subject", a=5, interrupts=True).hl == 5


def test_a_routine_that_never_returns_says_so():
    with pytest.raises(RunError, match="did not return"):
        build("jr subject").call("subject", max_cycles=10_000)


def test_contracts_can_be_switched_off():
    assert build("ld b,a | ret", contracts=False).call("subject", a=9).b == 9


def test_a_register_that_is_no_input_may_be_given_to_see_it_kept():
    assert build("ld hl,far | jp (hl) | far: ret").call("subject", bc=77).bc == 77


def test_the_same_call_has_the_same_garbage():
    subject = build("ld hl,far | jp (hl) | far: ret").routine("subject")
    assert subject(a=1).ix == subject(a=1).ix != subject(a=2).ix


@every_way
def test_python_that_stands_in_is_called_once_a_call(call):
    machine = build("call inner | out (10h),a | ret | inner: ret")
    asked, written = [], []
    machine.replace("inner", lambda a: asked.append(a) or {"hl": len(asked)})
    machine.replace_port(0x10, write=written.append)
    calls = max(_as_list(call(machine).hl))
    assert asked == written == [5] * calls


def test_garbage_that_reaches_a_stand_in_is_a_dependence():
    machine = build("ld hl,0 | call inner | ret | inner: ret")
    machine.replace("inner", lambda de: None)
    with pytest.raises(ContractError, match="depends on"):
        machine.call("subject", a=1)


def test_a_bios_entry_has_the_header_of_its_routine():
    machine = build("ret")
    machine.call("WRTVRM", hl=0x100, a=7)
    assert machine.call("RDVRM", hl=0x100).a == 7


@pytest.mark.parametrize(
    ("dialect", "start", "rest"),
    [
        ("sdas", " .area CODE (ABS)\n .org 0x9000", " .globl _twice\n_twice::\n add a,a\n ret"),
        ("pasmo", " ORG 9000H", "_twice ADD A,A\n RET"),
        ("tniasm", " org 9000h", "_twice: add a,a | ret"),
    ],
)
def test_a_header_is_read_in_another_dialect(tmp_path, dialect, start, rest):
    header = "; in:       a\r\n; out:      a"
    (tmp_path / "a.asm").write_bytes(f"{start}\r\n{header}\r\n{rest}\r\n".encode())
    machine = Machine(assemble(tmp_path / "a.asm", dialect=dialect), contracts=True)
    with pytest.raises(ContractError, match="changes f"):
        machine.call("_twice", a=1)
