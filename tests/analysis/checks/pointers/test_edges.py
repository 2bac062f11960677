"""Labels at the first and last byte of a bank, of the image, and of a whole that has fields."""

from unittest.mock import Mock, patch

from msxbench.analysis.checks.pointers import overruns
from msxbench.analysis.checks.pointers.banks import WrongBanks
from msxbench.analysis.checks.pointers.origins import Origins, Target, equated_variables
from msxbench.analysis.checks.pointers.overruns import Rules
from msxbench.analysis.checks.pointers.tags import Access, Tag, Way
from msxbench.msx.work_area import H_TIMI
from msxbench.program import Extent, Location
from tests.analysis.checks.running import checker_of, holds, machine_for, part
from tests.sources import build, lines

PAGE_2 = "org 0x8000 | high: | db 1"


def banks_of(text="", **options):
    return part(checker_of([WrongBanks], machine_for(text, **options)), WrongBanks)


def test_hooks_are_watched_only_in_a_rom_of_more_than_a_page_that_has_labels(monkeypatch):
    def is_watched(text, bare=False):
        monkeypatch.setattr(f"{WrongBanks.__module__}.watch_all", watch_all := Mock())
        banks_of(f"|| {text}", bare=bare)
        return ("ram", H_TIMI) in watch_all.call_args.args[2]

    holds(is_watched, {PAGE_2: True, (PAGE_2, True): False, "org 0x7FFF | db 1": False})


def test_a_label_has_a_home_from_the_first_byte_of_the_image_on():
    banks = banks_of()
    banks.places = Mock(in_rom=str.upper)
    homes = [
        banks.home(Target(name, Extent(0, at, 1, "table")))
        for name, at in zip("ab", (0, -1), strict=True)
    ]
    assert homes == ["A", None]


def test_a_label_cannot_be_away_from_a_user_in_its_own_bank():
    banks, target = banks_of(mapper="ascii8"), Target("t", Extent(0x8000, 0x8000, 1, "table"))

    def may_be_away(address, offset):
        return banks._may_be_away(Mock(address=address, offset=offset), target)

    banks._homes["t"] = Location("cartridge", 4, 0x8000)
    holds(may_be_away, {(0x9FFF, 0x9FFF): False, (0x8000, 0xA000): True, (0x6000, 0x8000): True})
    banks._homes["t"] = None
    assert not may_be_away(0x6000, 0)


def test_a_table_is_at_home_in_every_bank_that_it_reaches_into():
    banks = banks_of()
    banks._homes["t"], banks._program = Location("cartridge", 4, 0x8000), Mock(data=b"")

    def is_away(size, number, chip="cartridge"):
        banks._windows = [None] * 4 + [Mock(chip=chip, number=number)]
        return banks.is_away(Target("t", Extent(0x8000, 0x8000, size, "table")), 0x8000)

    holds(is_away, {
        (0x2000, 3): True, (0x2000, 4): False, (0x2000, 5): True, (0x2001, 5): False,
        (0x2000, 4, "ram"): True,
    })  # fmt: skip


def test_a_copy_is_compared_up_to_the_end_of_its_table_or_of_memory():
    banks = banks_of()
    banks._homes["t"] = Location("cartridge", 0, 0x4000)
    banks._cpu, banks._program = Mock(memory=bytes(0x10010)), Mock(data=bytes(4) + b"\1")

    def is_away(address, size):
        return banks.is_away(Target("t", Extent(address, 0, size, "table")), address)

    holds(is_away, {(0xC000, 4): False, (0xC000, 5): True, (0xFFFC, 5): False, (0xFFFB, 5): True})


def test_a_finding_says_what_is_in_the_cartridges_place_and_how_to_bring_that_back():
    banks, target = banks_of(), Target("t", Extent(0x4100, 0x100, 4, "table"))

    def said(chip, use):
        banks._windows, banks.findings = [Mock(chip=chip)] * 8, Mock(by_key={})
        banks.report(target, 0x4101, use, None)
        told = banks.findings.add.call_args
        assert told.kwargs["group"] == (1, chip)
        return told.args[2], told.kwargs["mend"]

    message = "t+1 (4101h) {} is in page 1, not the cartridge, so the CPU gets other bytes".format
    select = "select the cartridge's slot in page 1 first, with ENASLT"
    holds(said, {
        ("sram", "read"): (message("is read while SRAM"), "choose its bank first"),
        ("ram", "jump"): (message("is jumped to while RAM"), select),
        ("subrom", "call"): (message("is called while another ROM"), select),
    })  # fmt: skip


def image(text):
    """With no header, so that its first statement has offset 0."""
    return build(lines(f"org 0x4000 | {text}").replace("        one equ", "one equ"))


def test_the_first_and_last_instruction_of_the_image_have_their_labels():
    known = Origins(image("ld hl,t | t: | db 1,2 | last: | ld de,t"))
    assert [(placed.offset, target.name) for placed, _, target in known.uses] == [
        (0, "t"),
        (5, "t"),
    ]
    known.uses.clear()
    known._read(Origins(image("ld hl,t | t: | db 1,2")).uses[0][0]._replace(offset=5, size=9))
    assert [placed.offset for placed, _, _ in known.uses] == [5]
    equated = image("ld a,(one) | one equ 0xC000 | ram 0xC004 | v: | ds 1 | endram")
    assert equated_variables(equated) == {"one": Extent(0xC000, -1, 4, "variable")}


def test_data_that_looks_like_a_load_is_none():
    assert Origins(image("t: | db 0x21,t&255,t>>8")).uses == []


def test_a_field_stands_for_the_whole_only_from_its_first_byte_to_its_last():
    known = Origins(image("nop"))

    def name(address, kind="variable"):
        known.extents = {"a": Extent(8, -1, 4, "variable"), "a.x": Extent(address, -1, 1, kind)}
        return known.target("a.x").name

    holds(name, {7: "a.x", 8: "a", 11: "a", 12: "a.x", (8, "table"): "a.x"})


def test_of_two_labels_in_one_place_the_longer_is_meant():
    known = Origins(image("nop"))
    known.extents = {"a": Extent(8, 8, 1, "table"), "b": Extent(8, 8, 4, "table")}
    labels = [Mock(), Mock()]
    labels[0].name, labels[1].name = "ab"
    assert known._only(labels).name == "b"


def test_a_table_at_the_start_of_the_image_is_no_variable():
    machine = machine_for("")
    program = image("t: | db 1,2 | next: | db 3,4 | ram | v: | ds 2 | endram")
    rules, table = Rules(machine.places, program), Origins(program).target("t")
    assert rules._starts == {False: [(0, "t"), (2, "next")], True: [(0xC000, "v")]}
    past = Access(Tag(table, ("ram", 0), Way.INDEX), 0, 0x4002, "read")
    assert [target.name for target in rules._passed(past)] == ["next"]
    places = [rules.location(table, address) for address in (0x3FFF, 0x6000)]
    assert places == [("cartridge", 0, 0x3FFF, ""), ("cartridge", 1, 0x6000, "")]


def test_a_site_becomes_a_location_that_is_never_before_its_chip():
    holds(overruns._location, {
        (("cartridge", 0x2005), -3): ("cartridge", 1, 2, ""),
        (("cartridge", 2), -3): ("cartridge", 0, 0, ""),
        (("ram", 0xC005),): ("ram", 6, 0xC005, ""),
    })  # fmt: skip


def test_a_name_with_no_line_comes_before_all_labels():
    machine = machine_for("")
    rules = Rules(machine.places, machine.program)
    assert (rules._order("start"), rules._order("elsewhere")) == (2, 0)


def test_labels_are_passed_in_the_order_of_their_addresses():
    machine = machine_for("|| ram 0xC010 | b: | ds 2 | endram | ram 0xC000 | a: | ds 16 | endram")
    known = Origins(machine.program)
    known.extents = dict(sorted(known.extents.items(), reverse=True))
    with patch.object(overruns, "origins_of", lambda program: known):
        rules = Rules(machine.places, machine.program)
    assert rules._starts[True] == [(0xC000, "a"), (0xC010, "b")]


def test_a_place_where_nothing_is_declared_holds_no_addresses():
    machine = machine_for("|| ram | v: | ds 2 | endram")
    rules = Rules(machine.places, machine.program)
    assert not rules.holds_addresses(Target("t", Extent(0xD000, -1, 2, "variable")))


def test_loading_sp_or_a_single_byte_makes_no_pointer():
    assert Origins(image("t: | db 1,2 | ld sp,(t) | ld (ix+t-t),0")).uses == []
