"""The rules of docs/pointers.md, on an access that has left the first label of each list."""

import re

from msxbench.analysis.checks.pointers.origins import origins_of
from msxbench.analysis.checks.pointers.overruns import Rules, excess, is_outside
from msxbench.analysis.checks.pointers.tags import Access, Tag, Way
from tests.analysis.checks.running import holds, machine_for, without_files

INDEX, LOOP = Way.INDEX, Way.LOOP


def declared(labels, filler):
    """From "name:size", or "name" for a second label of the same place."""
    parts = (label.partition(":") for label in labels.split())
    return " | ".join(f"{name}: | {filler(size) if size else ''}" for name, _, size in parts)


def ram(labels):
    return f"ram | before: | ds 4 | {declared(labels, 'ds {}'.format)} | endram"


def rom(labels):
    rows = declared(labels, lambda size: "db " + ",".join("1" * int(size)))
    return f"before: | db 1,1,1,1 | {rows} | code: | {'nop | ' * 9} ret"


def access_to(data, offset, way, kind="write", length=0, code="nop", pointer=0, **tag):
    machine = machine_for(f"{code} || {data}")
    name = re.search(r"before: \|.*?\| (\w+):", data)[1]
    target = origins_of(machine.program).target(name)
    made = Tag(target, ("cartridge", 0x10), way, **tag)
    access = Access(made, 0, target.start + offset, kind, length, target.start + pointer)
    return Rules(machine.places, machine.program), access


def judged(data, offset, way, kind="write", length=0, stride=1, **more):
    rules, access = access_to(data, offset, way, kind, length, stride=stride, **more)
    return rules.judge(access)


def test_an_access_is_outside_from_the_byte_before_and_after():
    def place(offset):
        _, access = access_to(ram("shots:8"), offset, INDEX)
        return is_outside(access) and excess(access)

    holds(place, {-2: 2, -1: 1, 0: False, 7: False, 8: 1, 9: 2})


def test_only_an_index_or_a_walk_in_more_than_one_value_can_be_a_mistake():
    def may_be(size, way, kind="read"):
        rules, access = access_to(ram(f"shots:{size}"), 9, way, kind)
        return rules.is_candidate(access)

    holds(may_be, {
        (1, INDEX): False, (2, INDEX): True, (2, LOOP): False, (3, LOOP): True,
        (8, Way.FIXED): False, (8, INDEX, "jump"): False,
    })  # fmt: skip


def test_an_index_is_judged_by_what_it_hits():
    many = "shots:8 a:1 b:1 c:20"
    holds(judged, {
        (ram("shots:8 map:2000"), 1031, INDEX): "error",
        (ram("shots:8 map:2000"), 1032, INDEX): "meant",
        (ram(many), 15, INDEX, "read"): "error", (ram(many), 16, INDEX, "read"): "note",
        (ram(many), 16, INDEX): "error", (ram("shots:8 map:30"), 30, INDEX, "read"): "error",
        (ram("shots:8 a:9 b:9"), 17, INDEX, "read"): "note",
        (ram("word:2 next:4"), 2, INDEX): "note", (ram("word:2 next:4"), 3, INDEX): "meant",
        (ram("word:3 next:4"), 4, INDEX): "error",
        (rom("word:2 next:4"), 3, INDEX, "read"): "error",
        (rom("word:2 a:1 b:4"), 3, INDEX, "read"): "meant",
        (rom("word:2"), 3, INDEX, "read"): "error",
        (rom("sines:8 a:1 b:1"), 18, INDEX, "read"): "error",  # code
    })  # fmt: skip


def test_an_index_may_go_on_into_a_relative():
    holds(judged, {
        (ram("ball_x:8 ball_y:8"), 11, INDEX): "error",
        (ram("ball_x:8 ball_y:8"), 12, INDEX): "note",
        (rom("sin_table:8 cos_table:8"), 12, INDEX, "read"): "meant",
        (rom("sin_table:8 cos_table:15"), 8, INDEX, "read"): "error",
        (rom("sin_table:8 cos_table:16"), 8, INDEX, "read"): "note",
        (ram("ball_x:8 ball_y:16"), 8, INDEX): "error",
        (ram("ball_x:8 a:4 ball_y:8"), 12, INDEX): "note",
        (ram("ballxxx:8 ballqqq:8"), 12, INDEX): "note",
        (ram("balxxxx:8 balqqqq:8"), 12, INDEX): "error",
        (ram("aaaxxxxxxx:8 bbbxxxxxxx:8"), 12, INDEX): "note",
        (ram("aaaaxxxxxx:8 bbbbxxxxxx:8"), 12, INDEX): "error",
    })  # fmt: skip

    def record(size, other, pointer, offset):
        return judged(ram(f"ball_x:{size} ball_y:{other}"), offset, INDEX, pointer=pointer)

    holds(record, {
        (5, 5, 5, 6): "meant", (5, 5, 5, 5): "error", (5, 5, 4, 6): "error",
        (4, 4, 4, 5): "error", (5, 6, 5, 6): "error",
    })  # fmt: skip


def test_a_loop_is_judged_by_where_it_ends():
    two, four = ram("shots:8 map:30"), ram("shots:8 a:1 b:1 c:9 d:9")
    holds(judged, {
        (two, 9, LOOP, "read"): "error", (two, 10, LOOP, "read"): "note", (two, 10, LOOP): "error",
        (two, 10, LOOP, "read", 11): "error", (two, 11, LOOP, "read", 0, 4): "error",
        (two, 12, LOOP, "read", 0, 5): "note", (two, 23, LOOP): "error", (two, 24, LOOP): "meant",
        (two, 10, LOOP, "read", 256): "note", (two, 10, LOOP, "write", 256): "error",
        (ram("shots:8 map:4"), 11, LOOP): "meant", (ram("shots:8 map:4"), 10, LOOP): "error",
        (ram("shots:8 map:4"), 10, LOOP, "write", 0, 2): "meant",
        (two, -4, LOOP): "meant", (two, -3, LOOP): "error",
        (four, 8, LOOP): "error", (four, 10, LOOP): "meant",
        (ram("shots:8 a:1 b:9"), 11, LOOP): "error",
        (ram("shots:8 map:8"), 8, LOOP): "error",
        (ram("shots:8 map:8"), 8, LOOP, "write", 0, 8): "meant",
        (ram("shots:8 map:7"), 8, LOOP, "write", 0, 8): "error",
        (ram("ball_x:8 ball_y:8"), 11, LOOP): "note", (ram("shots:8"), 11, LOOP): "error",
        (rom("sines:4"), 7, LOOP, "read"): "error", (rom("sines:4"), 8, LOOP, "read"): "note",
        (rom("sines:4"), 8, LOOP, "read", 0, 5): "error",
        (rom("sines:8 a:1"), 11, LOOP, "read"): "note",
    })  # fmt: skip


def test_a_count_that_names_the_end_is_meant():
    def counted(code, offset=8):
        return judged(ram("shots:8 lives:1 map:9"), offset, LOOP, code=code)

    holds(counted, {
        "ld bc,map-shots": "meant", "ld bc,map": "error", "ld bc,lives-shots": "error",
        "nop | " * 11 + "ld bc,map-shots": "meant", "nop | " * 12 + "ld bc,map-shots": "error",
        ("ld bc,lives-shots", -1): "error",
    })  # fmt: skip


def test_labels_may_name_the_parts_of_one_thing():
    holds(judged, {
        (ram("shots:8 spare:4"), 8, INDEX): "meant", (ram("shots:8 spare:4"), 12, INDEX): "error",
        (ram("shots:8 spare lives:4"), 8, INDEX): "error",
        (ram("shots:8 a:1 spare:4"), 9, INDEX): "meant",
        (ram("foe_1:8 foe2:4 b:4"), 12, INDEX): "meant",
        (rom("wall1:8 wall2:1"), 9, INDEX): "error",
        (ram("voice:8 voiceb:8"), 8, INDEX): "meant", (ram("voice:8 voiceb:7"), 8, INDEX): "error",
        (rom("t:8 t_end2:2"), 8, LOOP, "read"): "meant",
        (ram("all hero:8 foe:4"), 8, INDEX): "meant",
        (ram("dummy hero:8 foe:4"), 8, INDEX): "error",
        (rom("t:8 t_number:2"), 9, LOOP, "read", 10): "meant",
        (rom("t:8 t_number:2"), 9, LOOP, "write", 10): "error",
        (rom("t:8 t_number:2"), 8, LOOP, "read", 9): "error",
        (rom("t:8 t_number:2"), 9, LOOP, "read"): "error",
        (rom("t:8 tnumber:2"), 9, LOOP, "read", 10): "error",
    })  # fmt: skip

    def walked(data, length=0):
        return judged(data, 8, LOOP, "read", length, fetched_at=("ram", 0))

    holds(walked, {
        rom("t:8 t_more:4"): "meant", (rom("t:8 t_more:4"), 9): "error",
        ram("t:8 t_more:4"): "error", rom("t:8 more:4"): "error",
    })  # fmt: skip


def test_after_an_equ_only_one_element_too_far_says_anything():
    def verdict(offset, way, stride=1):
        code = "ld hl,shots | ld a,(lives) | ld a,(last)"
        machine = machine_for(f"{code} || shots equ 0xC000 | lives equ 0xC008 | last equ 0xC020")
        tag = Tag(origins_of(machine.program).target("shots"), ("ram", 0), way, stride=stride)
        rules, access = (
            Rules(machine.places, machine.program),
            Access(tag, 0, 0xC000 + offset, "write"),
        )
        return rules.judge(access), rules.describe(access)[0].split()[-1]

    holds(verdict, {
        (8, INDEX): ("note", "lives"), (9, LOOP): ("error", "lives+1"),
        (10, LOOP): ("meant", "lives+2"), (10, LOOP, 3): ("error", "lives+2"),
    })  # fmt: skip


def test_a_description_says_what_is_hit_and_how_to_mend_it():
    def described(*arguments):
        rules, access = access_to(*arguments)
        return "; ".join(rules.describe(access))

    index = "keep the index in range, or give t more bytes"
    count = "put the count right, or give t more bytes"
    holds(described, {
        (ram("t:8 map:4"), 9, INDEX): "an index goes past the end of t, which has 8 bytes: at "
        f"offset 9 it overwrites map+1; {index}",
        (ram("t:8"), -1, LOOP, "read"): "a loop goes before the start of t, which has 8 bytes: at "
        f"offset -1 it reads before+3; {count}",
        (ram("t:1"), 1, LOOP, "read", 2): "a copy goes past the end of t, which has 1 byte: at "
        f"offset 1 it reads C005h, where nothing is declared; {count}",
        (rom("t:2"), 3, INDEX, "read"): "an index goes past the end of t, which has 2 bytes: at "
        f"offset 3 it reads the code at code+1; {index}",
    })  # fmt: skip
    rules, access = access_to(ram("t:8"), 8, INDEX)
    assert without_files(rules.origin(access.tag)) == ["the pointer is made from t at test.asm:3"]
    assert rules.origin(access.tag._replace(made_at=("ram", 0xD000))) == ()


def test_a_table_holds_addresses_if_its_first_word_is_a_label():
    def is_of_addresses(data):
        rules, access = access_to(data, 0, INDEX)
        return rules.holds_addresses(access.tag.target)

    table = "before: | db 0 | t: | dw {},1".format
    holds(is_of_addresses, {table("idle"): True, table("idle+1"): False, ram("t:8"): False})


def test_what_lies_between_a_table_and_the_access_is_listed_nearest_first():
    data = "ram | a: | ds 1 | b: | ds 1 | before: | ds 2 | t: | ds 1 | c: | ds 1 | d: | ds 2"
    data += " | e: | ds 1"

    def passed(offset):
        rules, access = access_to(f"{data} | endram", offset, INDEX)
        return [target.name for target in rules._passed(access)]

    holds(passed, {
        1: ["c"], 2: ["c", "d"], 3: ["c", "d"], 4: ["c", "d", "e"], -1: ["before"], -2: ["before"],
        -3: ["before", "b"], -4: ["before", "b", "a"], -9: ["before", "b", "a"],
    })  # fmt: skip


def test_an_address_past_a_table_in_rom_is_in_that_tables_bank_whatever_is_paged_in():
    machine = machine_for("|| bank 5 | ds 9 | t: | db 1,2 | ram | v: | ds 2 | endram", "ascii8")
    rules, known = Rules(machine.places, machine.program), origins_of(machine.program)
    places = [
        rules.location(known.target(name), at)
        for name, at in [("t", 0x800C), ("t", 0xC000), ("v", 0x4000)]
    ]
    assert [(where.chip, where.bank) for where in places] == [
        ("cartridge", 5),
        ("ram", 6),
        ("cartridge", 0),
    ]
