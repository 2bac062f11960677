"""PSGs, BIOSes and Konami's mappers that are less lenient than ours."""

from msxbench import Machine
from msxbench.analysis.checks.flow.halts import DeadHalts
from msxbench.analysis.checks.machines.parts import InterruptsAfterCalslt, KonamiSize, PsgNumbers
from tests.analysis.checks.interrupts.cases import PAGE_2
from tests.analysis.checks.running import checker_of, found, holds, line_of, machine_for
from tests.analysis.mistakes import IDLE
from tests.sources import cartridge, lines


def test_a_psg_register_past_15_is_reported_for_each_use():
    text = "di | ld a,0x1E | out (0xA0),a | in a,(0xA2) | out (0xA1),a"
    [finding] = found([PsgNumbers], f"{text} | ld a,15 | out (160),a | in a,(0xA2)")
    assert (line_of(finding), finding.count, finding.message) == (
        "out (0xA0),a",
        2,
        "PSG register 30 does not exist: some machines take it as register 14, and on others the "
        "PSG does not answer",
    )


def test_a_konami_mapper_has_32_banks_or_64_with_an_scc():
    def said(code, mapper="konami", banks=128):
        data = cartridge(lines(f"{PAGE_2} | nop | nop | {code} | {IDLE}")).data.ljust(
            banks * 0x2000, b"\xff"
        )
        machine = Machine(data, model="msx1", mapper=mapper)
        with checker_of([KonamiSize], machine) as checker:
            machine.advance(3, picture=False)
        return [(one.where.address - 0x401A, one.count, one.message) for one in checker.findings]

    message = (
        "bank {} is chosen, but a real {} cartridge ends at {} KB, and shows bank {} instead".format
    )
    choose = "ld a,{} | ld ({}),a".format
    holds(said, {
        choose(33, 0x6000): [(2, 1, message(33, "konami", 256, 1))],
        f"{choose(33, 0x6000)} | {choose(1, 0x8000)}": [(2, 1, message(33, "konami", 256, 1))],
        "ld hl,0x8000 | ld (hl),63": [(3, 1, message(63, "konami", 256, 31))],
        (choose(64, 0x9000), "konami-scc"): [(2, 1, message(64, "konami-scc", 512, 0))],
        (choose(127, 0x7000), "konami-scc"): [(2, 1, message(127, "konami-scc", 512, 63))],
        (choose(127, 0x9000), "konami-scc"): [],  # it switches the SCC on
        (choose(64, 0x6000), "konami", 64): [], (choose(33, 0x6000), "konami", 32): [],
        (choose(33, 0x6800), "ascii8"): [],
    })  # fmt: skip


def test_a_hang_after_calslt_is_put_down_to_it_unless_the_program_has_its_own_di():
    def names(after, routine=0x47):
        call = f"ld iy,(0xFCC0) | ld ix,{routine} | ld bc,0x0407 | call 0x1C"
        return [
            one.name for one in found([InterruptsAfterCalslt, DeadHalts], f"{call} | {after}", 5)
        ]

    ours, own = ["machine-assumption"], ["di-halt"]
    holds(names, {
        "halt": ours, "halt | di": ours, "jr on | di | nop | on: | halt": ours,
        "di | nop | halt": own,
        "jr on | on: | di | halt": own, "ei | halt | jr on | on: | di | nop | halt": own,
        "nop | " * 38 + "di | nop | halt": own, "nop | " * 39 + "di | nop | halt": ours,
        ("halt", 0x138): own,  # a routine that leaves them off
    })  # fmt: skip


def test_a_psg_register_up_to_15_and_a_new_state_are_in_order():
    machine = machine_for("di | in a,(0xA2) | ld a,16 | out (0xA0),a | here: | in a,(0xA2) | jr $")
    with checker_of([PsgNumbers], machine) as checker:
        machine.run_until("here")
        machine.restore(machine.snapshot())
        machine.advance(3, picture=False)
        assert not {0xA0, 0xA1} & machine.board.ports.outputs.watched
        assert 0xA2 not in machine.board.ports.inputs.watched
    assert checker.findings == []
