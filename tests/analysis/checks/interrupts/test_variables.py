"""Words that are used in halves, and updates that are lost."""

from msxbench.analysis.checks.interrupts import variables
from msxbench.analysis.checks.interrupts.variables import carry_races, variable_races
from tests.analysis.checks.interrupts.sampling import lines_of, own_sample, told
from tests.analysis.checks.running import holds

COUNT = "ld hl,(count) | inc hl | ld (count),hl"
READ, TICK = "ld hl,(count)", "ld hl,ticks | inc (hl)"


def suspects(main, tick):
    sample = own_sample(main, tick, "ld hl,count | ld de,below")
    found = variables._suspects(sample)
    return [(one.what, one.first, one.second, one.address - 0xC000, one.size) for one in found]


def test_two_halves_are_suspect_if_they_are_near_and_the_handler_shares_them():
    low, high, first = "ld a,(count)", "ld a,(count+1)", "ld (count),a"
    holds(suspects, {
        (f"{low} | {high}", COUNT): [("read", 0, 1, 0, 2)],
        (f"{high} | {'nop | ' * 11} {low}", COUNT): [("read", 0, 12, 0, 2)],
        (f"{high} | {'nop | ' * 12} {low}", COUNT): [],
        (f"{low} | {high}", READ): [], (f"{low} | ld hl,(count+1)", COUNT): [],
        (f"{low} | {high}", first): [("read", 0, 1, 0, 2)],
        (f"{high} | {low}", "ld (count+1),a"): [],
        (f"{READ} | ld hl,(count+2)", COUNT): [("read", 0, 1, 0, 4)],
        (f"{first} | ld (count+1),a", READ): [("written", 0, 1, 0, 2)],
        (f"{first} | ld (count+1),a", "ld a,(count) | ld (count+1),a"): [],
        (f"{first} | ld (count+1),a", "ld a,(count+1) | ld (count),a"): [("written", 0, 1, 0, 2)],
        ("ld (count),hl | ld (count+2),hl", f"{READ} | ld hl,(count+2)"): [],
        ("ld bc,4 | ldir", COUNT): [("read", 1, 2, 0, 2)], ("ld bc,5 | ldir", COUNT): [],
        ("ld b,2 | again: | ld a,(hl) | inc hl | djnz again", COUNT): [("read", 1, 4, 0, 2)],
        (f"jr in | again: | {high} | jr idle | in: | {low} | jr again", COUNT): [],
        (f"{low} | jr on | on: | {high}", COUNT): [("read", 0, 2, 0, 2)],
        (f"jr in | again: | {high} | jr idle | in: | {low} | call again", COUNT):
            [("read", 1, 3, 0, 2)],
    })  # fmt: skip


def test_a_load_and_then_a_store_are_suspect_unless_they_stir_a_seed():
    update = "ld a,(ticks) | {} | ld (ticks),a".format

    def span(main):
        return [found[1:3] for found in suspects(main, TICK) if found[0] == "updated"]

    holds(span, {
        update("nop | " * 199): [(0, 200)], update("nop | " * 200): [],
        update("ld a,(ticks)"): [(1, 2)], "ld hl,ticks | inc (hl) | ld (hl),a": [],
        "ld hl,ticks | ld a,(hl) | inc (hl)": [], update("rlca | xor 5"): [],
        update("srl a | xor b"): [],
        update("rlca"): [(0, 2)], update("xor 5"): [(0, 2)], update("rlca | xor a"): [(0, 3)],
        update("ld a,r"): [], update("nop") + " | ld a,r": [(0, 2)],
    })  # fmt: skip


def said(main, tick=COUNT, setup=""):
    return [one[1:3] for one in told(variable_races, own_sample(main, tick, setup))]


def test_a_race_tells_the_values_and_the_handlers_line():
    def torn(piece, old, new, seen):
        message = f"count is read a {piece} at a time with interrupts on, so as it goes from {old}"
        return [
            (f"{message} to {new} it can be read as {seen}", "the handler, at tick+8, writes it")
        ]

    wide = f"{COUNT} | ld a,h | or l | jr nz,done | ld hl,(shown) | inc hl | ld (shown),hl | done:"
    holds(said, {
        "ld a,(count) | ld a,(count+1)": torn("byte", "00FFh", "0100h", "01FFh"),
        ("ld a,(count+1) | ld a,(count)", COUNT.replace("inc", "dec")):
            torn("byte", "0000h", "FFFFh", "00FFh"),
        ("ld hl,(shown) | ld hl,(count)", wide): [],  # the handler has not written the high word
        ("ld hl,(count) | ld hl,(shown)", wide):
            torn("word", "0000FFFFh", "00010000h", "0001FFFFh"),
        ("ld a,5 | ld (count),a | ld (count+1),a", READ): [(
            "count is written a byte at a time with interrupts on, so as it goes from 0000h to "
            "0505h the handler can read 0005h", "the handler, at tick+4, reads it")],
        ("xor a | ld (count),a | ld (count+1),a", READ): [(
            "count is written a byte at a time with interrupts on, so as it goes from 0101h to "
            "0000h the handler can read 0100h", "the handler, at tick+4, reads it")],
        ("ld a,(ticks) | inc a | ld (ticks),a", TICK): [(
            "ticks is loaded and then stored with interrupts on, so what an interrupt between the "
            "two does to it is lost", "the handler, at tick+7, writes it")],
    })  # fmt: skip


def count(main, tick=COUNT, setup=""):
    return len(said(main, tick, setup))


def test_two_bytes_are_a_word_by_their_label_their_use_or_their_registers():
    def both(address):
        return f"ld hl,{address} | inc (hl) | inc hl | inc (hl)"

    def pair(address, first, second):
        return count(f"ld hl,{address} | {first} | inc hl | {second}", both(address), zero)

    zero = "ld hl,0 | ld (0xD200),hl"
    holds(pair, {
        ("count", "ld a,(hl)", "ld a,(hl)"): 1, ("x", "ld e,(hl)", "ld d,(hl)"): 0,
        ("below", "ld e,(hl)", "ld d,(hl)"): 0, ("below+31", "ld e,(hl)", "ld d,(hl)"): 0,
        ("0xD200", "ld e,(hl)", "ld d,(hl)"): 1, ("0xD200", "ld b,(hl)", "ld c,(hl)"): 1,
        ("0xD200", "ld e,(hl)", "ld b,(hl)"): 0, ("0xD200", "add a,(hl)", "ld d,(hl)"): 0,
        ("0xD200", "ld a,(hl) | ld e,a", "ld a,(hl) | ld d,a"): 1,
        ("0xD200", "ld a,(hl) | ld e,b", "ld d,(hl)"): 0,
        ("0xD200", "ld c,(hl) | ld e,a", "ld d,(hl)"): 0,
    })  # fmt: skip
    write = "ld de,0x0505 | ld hl,0xD200 | {} | ld (hl),a | inc hl | ld (hl),d".format
    halves = "ld a,(0xD200) | ld a,(0xD201)"
    holds(count, {
        (write("ld a,e"), halves, zero): 1, (write("ld a,d"), halves, zero): 0,
        (write("ld a,d"), "ld hl,(0xD200)", zero): 1,
        ("ld a,5 | ld (count),a | ld (count+1),a", "ld a,(count+1) | ld (count),a"): 0,
    })  # fmt: skip


def test_rare_values_are_tried_only_where_they_can_come():
    halves = "ld a,(x) | ld a,(y)"
    clock = "ld hl,x | inc (hl) | ld a,(hl) | cp {} | jr nz,$+6 | ld (hl),0 | inc hl | inc (hl)"
    rare = "ld hl,ticks | ld a,(hl) | ld (hl),a | cp {} | jr nz,done | ld (hl),77 | done:".format
    word = "ld hl,(count) | ld a,h | cp 1 | jr nz,done | dec hl | done: | ld (count),hl"
    update = "ld a,(ticks) | jr $+2 | ld (ticks),a"
    holds(count, {
        (halves, clock.format(60)): 1, (halves, clock.format(61)): 0,
        (update, rare(255)): 1, (update, rare(2)): 1, (update, rare(5)): 0,
        (update, rare(0), "ld a,9 | ld (ticks),a"): 1,
        ("ld a,(count) | ld a,(count+1)", word): 1,
        ("ld a,(count) | ld a,(count+1)", "ld hl,0 | ld (count),hl", "ld hl,0x505 | ld (count),hl"):
            1,
    })  # fmt: skip


def test_a_program_may_read_again_before_it_uses_the_value():
    halves, again = "ld a,(count) | ld a,(count+1)", "nop | " * 12 + "ld a,(count)"
    holds(count, {
        f"{halves} | {again}": 0, f"{halves} | ld (x),a | {again}": 1,
        f"{halves} | out (0),a | {again}": 1, f"{halves} | ld (0),a | {again}": 1,
        (f"{halves} | ld (0xE000),a | ld (0xE07F),a | {again}", COUNT, "ld sp,0xE000"): 0,
        (f"{halves} | ld (0xE080),a | {again}", COUNT, "ld sp,0xE000"): 1,
        f"{halves} | ld b,40 | djnz $ | {again}": 1,
    })  # fmt: skip


def test_taking_a_value_and_clearing_it_loses_what_comes_between():
    take = "ld a,(flag) | {} | xor a | ld (flag),a".format
    event = "ld hl,flag | set 2,(hl)"
    holds(count, {
        (take("nop | " * 3), event): 1, (take("nop | " * 4), event): 0, (take("jr $+2"), event): 0,
        (take("nop") + " | jr $+2", event): 1, (f"di | {take('nop')} | ei", event): 0,
    })  # fmt: skip


def test_a_word_that_is_counted_in_place_is_tried_as_it_carries():
    def blamed(change, tick=READ, **options):
        main = f"ld hl,count | {change} | jr nz,done | inc hl | dec (hl) | done: | halt"
        return lines_of(carry_races, own_sample(main, tick, "ld a,5 | ld (count),a", **options))

    holds(blamed, {
        "inc (hl)": ["dec (hl)"], "dec (hl) | ld a,(hl) | inc a": ["dec (hl)"], "sla (hl)": [],
        ("inc (hl)", "ld a,(count) | ld a,(count+1)"): [],
    })  # fmt: skip
    assert blamed("inc (hl)", was_waiting=True) == []


def test_a_torn_word_is_told_low_byte_last_whichever_is_read_first():
    [(message, _)] = said("ld a,(count+1) | ld a,(count)", COUNT, "ld hl,0x12FF | ld (count),hl")
    assert message.endswith("from 12FFh to 1300h it can be read as 1200h")
