"""Which label an operand was made from."""

from msxbench.analysis.checks.pointers.origins import (
    Origins,
    equated_variables,
    last_word,
    name_as_written,
)
from tests.analysis.checks.running import holds, machine_for
from tests.sources import cartridge

DATA = """org 0x4300 | speeds: | db 1,2,3,4 | colours: | db 5,6 | work: | ret
    ram | foes: | .x: | ds 1 | .y: | ds 3 | lives: | ds 1 | endram"""


def origins(text, mapper="plain"):
    return Origins(machine_for(text, mapper).program)


def uses(text, more="", mapper="plain"):
    found = origins(f"{text} || {DATA} | {more}", mapper).uses
    return [target.name for placed, _, target in found if "idle" not in placed.span.text]


def test_an_operand_comes_from_a_label_that_its_line_names():
    holds(uses, {
        "ld hl,speeds": ["speeds"], "ld hl,0x4300": [], "ld ix,speeds+4": ["speeds"],
        "ld hl,speeds+5": [], "ld de,speeds-256": ["speeds"], "ld de,speeds-257": [],
        "ld hl,0x4300 ; speeds": [], "ld a,(colours)": ["colours"], "ld (lives),a": [],
        "ld sp,lives": [], "call work": ["work"], "jp nz,work": ["work"],
        "ld bc,colours-speeds": [], "ld hl,speeds+colours-speeds": ["colours"],
        "ld hl,speeds+(colours-speeds)/2": [], "ld hl,foes.y": ["foes"], "ld (ix+1),3": [],
        "ld h,speeds>>8": ["speeds"], "ld a,speeds/256": ["speeds"], "ld h,(speeds>>8)+1": [],
        "ld h,0x43+0*speeds": [], "ld h,0x43+0*speeds ; high": [],
        ("ld hl,speeds", "speeds_too equ speeds"): ["speeds"],
    })  # fmt: skip


def test_a_macros_argument_counts_unless_the_line_has_a_label_of_its_own():
    def names(body):
        source = f"point macro to\n {body}\n.own: ret\n endm\n point speeds\nspeeds: db 1,2\n"
        return [target.name for _, _, target in Origins(cartridge(source)).uses]

    assert names("ld hl,to+1") == ["speeds"]
    assert "speeds" not in names("ld hl,.own+1")


def test_loads_of_a_pair_are_listed_by_the_address_of_its_high_byte():
    fetches = origins("ld hl,(0xC000) | ld a,(0xC002) | ld ix,(0xC004) | ld (0xC006),hl").fetches
    assert {at: [one.address for one in all] for at, all in fetches.items()} == {
        0xC001: [0x4010],
        0xC005: [0x4016],
    }


def test_a_routine_is_known_by_its_address_if_no_other_bank_has_one_there():
    banks = (
        "bank 4 | one: | ret | two: | ret | three: | db 0 | bank 5 | other: | ret | data: | db 0"
    )
    known = origins(f"|| {banks}", "ascii8")
    assert [known.routine_at(at) for at in (0x8000, 0x8002, 0x8003)] == [None] * 3
    assert known.routine_at(0x8001).name == "two"


def test_a_line_of_c_is_read_by_its_values_alone():
    def names(code):
        program = machine_for(f"{code} || {DATA}").program
        code = [one for one in program.placed if 0x4010 <= one.address < program.symbols["idle"]]
        span = code[0].span._replace(path="main.c", text="x = y[i];")
        known = Origins(program)
        known.uses.clear()
        known._read(code[0]._replace(size=sum(one.size for one in code), span=span))
        return [(placed.address - 0x4010, placed.size, one.name) for placed, _, one in known.uses]

    halves = "add a,{} | ld l,a | {} ld a,0 | adc a,0x43".format
    holds(names, {
        "nop | ld hl,0x4304 | ld ix,0x4300": [(1, 3, "colours"), (4, 4, "speeds")],
        "ld hl,0x4301": [], halves(4, ""): [(5, 2, "colours")], halves(1, ""): [],
        halves(6, ""): [],  # a routine
        halves(4, "nop | " * 7): [(12, 2, "colours")], halves(4, "nop | " * 8): [],
    })  # fmt: skip


def test_an_address_has_the_name_that_its_line_gives_it():
    machine = machine_for(
        "ld a,(first+0*other) ; second || first equ 5 | second equ 6 | other equ 7"
    )
    here = machine.places.locate(0x4010)
    names = [name_as_written(machine.places, address, here) for address in (5, 6, 7)]
    assert names == ["first", "", "other"]
    assert name_as_written(machine.places, 5, machine.places.locate(0xD000)) == ""
    assert [last_word(name) for name in ("a.b.Loop", "1$")] == ["loop", ""]


def test_an_equ_that_is_loaded_reaches_to_the_next_variable():
    def sizes(code, a=0xC000, b=0xC010, more=""):
        program = machine_for(f"{code} || one equ {a} | two equ {b} | {more}").program
        return {name: tuple(extent) for name, extent in equated_variables(program).items()}

    both, one = "ld a,(one) | ld ix,two", {"one": (0xC000, -1, 16, "variable")}
    declared = "ram {} | real: | ds 4 | endram".format
    holds(sizes, {
        both: one, (both, 0xBFFF): {}, (both, 0xF37E, 0xF380): {},
        (both, 0xF37E, 0xF37F): {"one": (0xF37E, -1, 1, "variable")},
        "ld a,(one) | ld sp,two": {}, "ld a,(one) | call two": {}, "ld a,(one) | ld b,two&0": {},
        "ld a,(one) | ld hl,0 ; two": {}, "ld a,(one) | jr idle | dw two,two": {},
        ("ld a,(one)", 0xC000, 0, declared(0xC010)): one,
        (both, 0xC000, 0xC010, declared(0xC000)): {},
        (both, 0xC003, 0xC010, declared(0xC000)): {},
        (both, 0xC004, 0xC010, declared(0xC000)): {"one": (0xC004, -1, 12, "variable")},
    })  # fmt: skip
