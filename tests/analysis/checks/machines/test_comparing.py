"""From what two runs have seen to a finding."""

from msxbench.analysis.checks.findings import Finding, Variant
from msxbench.analysis.checks.machines.comparing import FIND_RAM, compare, needs_more_ram
from msxbench.analysis.checks.machines.trial import MACHINE_ASSUMPTION, EmptyUse, TrialReport
from msxbench.program import Location
from tests.analysis.checks.running import holds, machine_for

HOME, EU, SMALL = Variant("msx1", 60), Variant("msx1-eu", 50), Variant("msx1-16k", 60)


def at(address, frame=5, count=0):
    return Finding(
        MACHINE_ASSUMPTION, "", Location("cartridge", 0, address), None, ("at",), frame, 0, count
    )


def use(address, verb="reads", is_search=False, is_paged=False):
    return EmptyUse(verb, address, is_search, at(0x4020), at(0x4010) if is_paged else None)


def report(variant, *uses, **more):
    return TrialReport(variant, {one[:3]: one for one in uses}, **more)


def told(other, home=None, first_key=40):
    findings = compare(home or report(HOME), other, first_key)
    assert all(finding.count == 1 for finding in findings)
    return [(one.where.address, one.message, *one.stack[:-1], *one.machines) for one in findings]


def test_from_another_slot_the_first_new_use_of_an_empty_one_is_blamed():
    slot, subslot = HOME._replace(slot="2"), HOME._replace(slot="2-1")
    said = "with the cartridge in {}, this pages in a slot that is empty, and the program {} there"
    assert told(report(slot, use(0x8000, is_search=True), use(0x8100), use(0x8200))) == [
        (0x4020, said.format("slot 2", "reads 8100h"), slot)
    ]
    assert told(report(subslot, use(0x8100, "runs", is_paged=True))) == [
        (0x4010, said.format("subslot 2-1", "runs 8100h"), "that is used at 4020h", subslot)
    ]
    assert told(report(slot, use(0x8100)), report(HOME, use(0x8100))) == []
    assert told(report(slot, use(0x8100, is_paged=True)._replace(at=None))) == []  # switched off
    hangs = report(slot, failure="hangs", failed_at=at(0x4030))
    assert told(hangs) == [
        (0x4030, "the program works from slot 1, but from slot 2 it hangs", slot)
    ]
    assert told(hangs, report(HOME, failure="hangs")) == []


def test_ram_that_another_machine_lacks_is_told_by_where_it_was_expected():
    def said(variant, one):
        [finding] = compare(report(HOME), report(variant, one), 40)
        return finding.where.address, finding.message, finding.stack[:-1], finding.mend

    assert said(SMALL, use(0xBFFF)) == (
        0x4020,
        "the program reads BFFFh, where a machine with 16 KB of RAM has nothing",
        (),
        "keep variables from C000h up, or declare those that lie below",
    )
    no_ram = "in a slot that has no RAM if that is in slot"
    taken = 0x4010, "this takes the program's own RAM away if that is in slot 2", (), FIND_RAM
    paged = ("that slot is paged in at 4010h",)
    assert said(SMALL, use(0xC000)) == (
        0x4020,
        f"the program reads C000h {no_ram} 0-2",
        (),
        FIND_RAM,
    )
    assert said(SMALL, use(0xBFFF, is_paged=True))[1:3] == (
        f"the program reads BFFFh {no_ram} 0-2",
        paged,
    )
    assert (
        said(EU, use(0xC000, is_paged=True))
        == said(EU, use(0x8000, "runs", is_paged=True))
        == taken
    )


def test_an_empty_slot_counts_only_where_the_good_machine_has_ram():
    def count(one, home_uses=(), bad=None, **home):
        return len(told(report(EU, one, **bad or {}), report(HOME, *home_uses, **home)))

    low, test = use(0x100), use(0x100, "writes", is_search=True)
    assert [count(low), count(low, ram_pages={0}), count(low, last_ram_pages={0})] == [0, 1, 1]
    assert [count(use(0x4000)), count(use(0x8000)), count(use(0xFF00))] == [0, 1, 1]
    assert count(use(0x8000), [use(0xBFFF)]) == 0
    assert count(use(0x8000), [use(0xBFFF, is_search=True)]) == 1
    # A test for RAM counts if the program then finds none.
    assert [count(test, ram_pages={0}), count(test, last_ram_pages={0})] == [1, 1]
    assert count(test._replace(verb="reads"), ram_pages={0}) == 0
    for has_found in "ram_pages", "last_ram_pages":
        assert count(test, bad={has_found: {0}}, ram_pages={0}) == 0
    assert count(use(0x8000)._replace(at=None)) == 0


def test_the_home_machine_may_be_the_one_that_lacks_the_ram():
    def machines(one):
        return [found[-1] for found in told(report(EU), report(HOME, one))]

    assert machines(use(0x8100, "writes", is_paged=True)) == [HOME]
    assert machines(use(0x8100, "writes")) == machines(use(0x8100, is_paged=True)) == []


def test_a_failure_after_the_first_key_is_only_a_note():
    for frame, is_note in (40, False), (41, True):
        failed = report(EU, failure="hangs", failed_at=at(0x4030, frame))
        [finding] = compare(report(HOME), failed, 40)
        assert (finding.message, finding.is_note) == (
            "the program runs on msx1 at 60 Hz, but on msx1-eu at 50 Hz it hangs",
            is_note,
        )
    assert told(failed, report(HOME, failure="hangs")) == []


def test_a_game_is_slow_if_it_misses_ten_times_as_many_frames_at_60_hz():
    def slow(at_50, at_60, is_home_50=True, failure=""):
        runs = [
            report(EU, overruns=[at(1, count=at_50)], frames=100, failure=failure),
            report(HOME, overruns=[at(2, count=1), at(3, count=at_60 - 1)], frames=100),
        ]
        findings = compare(*(runs if is_home_50 else runs[::-1]), 40)
        return [(one.where.address, one.is_note, *one.machines) for one in findings]

    holds(slow, {
        (1, 10): [(3, False, HOME)], (2, 19): [], (0, 9): [(3, True, HOME)],
        (0, 50, True, "hangs"): [],
        (1, 10, False): [(3, False, HOME)], (0, 9, False): [],
    })  # fmt: skip
    at_60 = report(HOME, overruns=[at(2, count=30)], frames=100)
    assert told(at_60, report(EU))[0][1] == (
        "the main loop fits in a frame at 50 Hz, but at 60 Hz it misses 30 of 100: it is still "
        "here as the next one begins"
    )
    assert told(at_60, report(SMALL)) == []


def test_a_program_may_be_meant_for_more_ram():
    def needs(variant=SMALL, other=None, text="", model="msx1", **home):
        setup = machine_for(text, model=model).setup
        return needs_more_ram(setup, report(HOME, **home), other or report(variant))

    assert [needs(low_ram_bytes=255), needs(low_ram_bytes=256)] == [False, True]
    assert [needs(ram_pages={3}), needs(ram_pages={2})] == [False, True]
    assert [needs(text=f"|| ram {at} | ds 1 | endram") for at in (0xC000, 0xBFFF)] == [False, True]
    for variant in EU, SMALL._replace(slot="2"), Variant("own", 60):
        assert not needs(variant, low_ram_bytes=999)
    test = use(0x8000, "writes", is_search=True)
    assert needs(other=report(SMALL, test, failure="hangs"), low_ram_bytes=1)
    assert not needs(other=report(SMALL, test, failure="hangs"))
    assert not needs(other=report(SMALL, test), low_ram_bytes=1)
    for one in use(0x8000, "writes"), use(0x8000, is_search=True):
        assert not needs(other=report(SMALL, one, failure="hangs"), low_ram_bytes=1)
    plain, mapped = Variant("msx2-64k", 60), Variant("msx2-eu", 50)
    assert needs(plain, model="msx2", uses_mapper=True) and not needs(plain, model="msx2")
    assert not needs(mapped, model="msx2", uses_mapper=True) and not needs(plain, uses_mapper=True)
