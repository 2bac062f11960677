"""Whom a finding blames, when two are one, and what is put down to an earlier one."""

from dataclasses import replace

from msxbench import Machine
from msxbench.analysis.checks import findings as findings_module
from msxbench.analysis.checks.findings import Finding, FindingKind, Findings, Variant
from msxbench.analysis.checks.memory.rom_writes import RomWrites
from msxbench.program import Location
from tests.analysis.checks.running import checker_of, found, holds, machine_for, without_files
from tests.sources import cartridge

PLAIN = FindingKind("plain", "", mend="the usual")
NOTE = FindingKind("note", "", "note")
STRAY = FindingKind("stray", "", follows_damage=True, follows_bad_pointer=True)
CRASH = FindingKind("crash", "", "crash", follows_damage=True, follows_bad_pointer=True)
HANG = FindingKind("hang", "", "hang", follows_damage=True)
CODE = "nop | nop | nop | nop ; check: ignore plain | outi | nop | outi | outi | ret | outi"


class Reporter:
    """`add` reports at an offset from the program's start."""

    def __init__(self, text=CODE, ignored=(), stop=None, **options):
        self.machine = machine_for(text, **options)
        self.machine.run_until(0x4010)
        self.findings = Findings(self.machine, frozenset(ignored), stop)
        self.findings.is_open = True

    def add(self, kind, offset=0, message="message", **more):
        return self.findings.add(kind, self.findings.inspector.at(0x4010 + offset), message, **more)

    def all(self):
        return [
            (one.name, one.where.address - 0x4010, one.count)
            for one in self.findings.by_key.values()
        ]


def test_one_name_at_one_line_is_one_finding():
    reporter = Reporter(ignored=["note"])
    for kind, offset in (PLAIN, 0), (PLAIN, 1), (STRAY, 0), (NOTE, 0), (PLAIN, 3), (STRAY, 3):
        reporter.add(kind, offset)
    first = reporter.add(PLAIN, count=5, mend="too late")
    assert reporter.all() == [("plain", 0, 6), ("plain", 1, 1), ("stray", 0, 1), ("stray", 3, 1)]
    assert (first.mend, first.cause, first.place[-10:]) == ("the usual", first.key, "test.asm:3")
    assert reporter.add(PLAIN, 2, mend="its own").mend == "its own"
    reporter.findings.is_open = False
    assert reporter.add(PLAIN) is None and reporter.findings.again(first).count == 6


def test_a_group_or_a_run_of_outi_is_one_finding():
    reporter = Reporter()
    for offset in 0, 1, 1, 0, 2:
        grouped, note = reporter.add(STRAY, offset, group=7), reporter.add(NOTE, offset, group=7)
    for offset in 4, 7, 9, 12:
        reporter.add(PLAIN, offset)
    reporter.add(STRAY, 4, group=7, may_be_meant=True)
    assert reporter.all() == [
        ("stray", 0, 5),
        ("note", 0, 5),
        ("plain", 4, 3),
        ("plain", 12, 1),
        ("stray", 4, 1),
    ]
    assert (without_files(grouped.others), note.others) == (["test.asm:4", "test.asm:5"], [])
    assert grouped.cause == ("stray", 7)
    reporter.findings.clear()
    assert reporter.add(STRAY, 1, group=7).count == 1


def test_a_finding_is_printed_with_all_that_is_known():
    where, machines = Location("ram", 6, 0xC000), (Variant("msx2", 60), Variant("msx1", 50, "2"))
    finding = Finding(
        NOTE, "words", where, None, ("at C000h",), 7, 0, 1234, None, list("abc"), "as a result"
    )
    assert (finding.place, finding.is_fatal) == ("C000h", True)
    assert str(finding) == (
        "note: words [note]\n  at C000h\n  also at a, b, c\n  1,234 times, first in frame 7\n"
        "  as a result"
    )
    finding = replace(finding, others=list("abcd"), crash="", machines=machines)
    assert finding.diagnostic.notes[1:] == (
        "also at a, b, c and 1 more",
        "in frame 7, on msx2 at 60 Hz, msx1 at 50 Hz from slot 2",
    )
    assert Reporter().add(PLAIN).diagnostic.span.column == 0


def test_what_follows_damage_within_two_frames_is_put_down_to_it():
    def after(kind, frames, first=STRAY):
        reporter = Reporter()
        cause = reporter.add(first)
        reporter.findings.does_damage(cause)
        reporter.machine.board.vdp.frame += frames
        result = reporter.add(kind, 1, "it stops")
        return (
            len(reporter.all()),
            result is cause,
            cause.count,
            cause.crash,
            reporter.findings.is_open,
        )

    crash = "as a result, in frame 2: it stops"
    holds(after, {
        (STRAY, 2): (1, True, 1, "", True), (STRAY, 3): (2, False, 1, "", True),
        (PLAIN, 0): (2, False, 1, "", True), (STRAY, 0, NOTE): (2, False, 1, "", True),
        (CRASH, 0): (1, False, 1, crash, False), (HANG, 0): (1, False, 1, crash, False),
        (HANG, 3): (2, False, 1, "", True), (CRASH, 3): (2, False, 1, "", False),
    })  # fmt: skip


def test_what_follows_a_bad_pointer_within_300_cycles_is_put_down_to_it():
    def after(kind, cycles, forgets=False):
        reporter = Reporter()
        cause = reporter.add(PLAIN)
        reporter.findings.gives_bad_pointer(cause)
        reporter.machine.board.cpu.time += cycles
        if forgets:
            reporter.findings.forget_damage()
        reporter.add(kind, 1, group=1)
        return len(reporter.all()), bool(cause.crash)

    holds(after, {
        (STRAY, 299): (1, False), (STRAY, 300): (2, False), (CRASH, 299): (1, True),
        (HANG, 0): (2, False), (STRAY, 0, True): (2, False),
    })  # fmt: skip


def test_a_true_answer_of_stop_is_remembered_and_a_hang_is_announced():
    for answer in False, True:
        reporter, hangs = Reporter(stop=lambda finding, answer=answer: answer), []
        reporter.findings.on_hang.subscribe(lambda hangs=hangs: hangs.append(1))
        assert not reporter.findings.wants_stop
        reporter.add(PLAIN)
        reporter.add(HANG)
        assert (reporter.findings.wants_stop, hangs) == (answer, [1])


def test_only_so_many_places_are_remembered(monkeypatch):
    monkeypatch.setattr(findings_module, "MOST_REMEMBERED", 2)
    reporter, sizes = Reporter(), []
    for offset in range(4):
        reporter.add(STRAY, offset)
        sizes.append(len(reporter.findings._seen))
    assert sizes == [1, 2, 3, 1]


def test_a_comment_counts_in_a_macro_and_at_its_use():
    def count(inside, outside):
        source = f"poke macro\n ld (5),a {inside}\n endm\n poke {outside}\n di\n jr $"
        machine = Machine(cartridge(source))
        with checker_of([RomWrites], machine) as checker:
            machine.advance(3, picture=False)
        return len(checker.findings)

    off = "; Check: IGNORE vdp-latch,Rom-Write"
    holds(count, {("", ""): 1, (off, ""): 0, ("", off): 0, ("; check: ignore overrun", ""): 1})


def test_code_that_was_put_in_a_variable_has_no_line():
    text = "ld hl,0xC977 | ld (room),hl | ld hl,5 | call room || ram | room: | ds 2 | endram"
    [finding] = found([RomWrites], text)
    assert (finding.span, finding.where.address) == (None, 0xC000)


def test_what_the_library_does_in_an_interrupt_is_one_finding_wherever_that_comes():
    hook = "di | ld a,0xC3 | ld (0xFD9F),a | ld hl,send_vram | ld (0xFDA0),hl"
    waits = "ei | halt | halt | halt"
    library = 'include "lib/game.asm"'
    machine = machine_for(f"{hook} | {waits} || {library}")
    reporter = Findings(machine, frozenset())
    reporter.is_open, inspector = True, reporter.inspector
    inspector.watch_interrupts()

    def report(address):
        reporter.add(PLAIN, inspector.here(), "")
        machine.board.cpu.leave_routine()

    with machine.board.watch.execute(report) as watch:
        machine.places.watch_code(watch, "send_vram")
        machine.advance(6, picture=False)
    [finding] = reporter.by_key.values()
    assert finding.count >= 3 and finding.others == []
