"""What following a routine's paths can tell without running it."""

from msxbench import Machine
from msxbench.contracts import EVERYTHING, Contract, parts_named
from msxbench.isa import decode
from msxbench.runtime.contracts import proof
from msxbench.runtime.contracts.proof import Outlook, PathSurvey, Proof, Verdict, VisibleCode
from msxbench.runtime.contracts.terms import outlook_of, terms_of
from tests.sources import build, lines, machine

KEPT, UNKNOWN, IN_DOUBT = Verdict.KEPT, Verdict.UNKNOWN, Verdict.STACK_IN_DOUBT
ANY = Contract()


def header(inputs, outputs="", clobbers="af"):
    given, results = parts_named(*inputs.split()), parts_named(*outputs.split())
    return Contract(given, results, results | parts_named(*clobbers.split()))


def visible(code, has_mapper=False, fixed=0x100):
    """At address 0, with RAM from C000h on. `code` is in hex."""
    data = bytes.fromhex(code).ljust(0x200, b"\xc9")
    return VisibleCode(
        lambda at: decode(data[at : at + 4], at),
        lambda at: at < fixed,
        lambda at: 0xC000 <= at < 0xFFFF,
        lambda at: at >= 0xC000,
        has_mapper,
    )


def verdict(code, contract=ANY, **options):
    return Proof(contract, visible(code, **options)).run(0)


def test_garbage_is_followed_through_registers_flags_and_the_stack():
    for what, code, contract, expected in [
        ("ld l,a", "6f", header("a", "l"), KEPT),
        ("ld l,b", "68", header("a", "l"), UNKNOWN),
        ("an output that is not set", "", header("a", "l"), UNKNOWN),
        ("ld b,a", "47", header("a"), UNKNOWN),
        ("xor a", "af", header("", "a carry zero"), KEPT),
        ("ld a,i", "ed57", header("", "a"), KEPT),
        ("and b: the carry is clear", "a0", header("", "carry"), KEPT),
        ("add a,b", "80", header("a", "carry"), UNKNOWN),
        ("add a,a", "87", header("a", "carry zero"), KEPT),
        ("adc a,a", "8f", header("a", "a"), UNKNOWN),
        ("rla: the new carry", "17", header("a", "carry"), KEPT),
        ("rla: the old carry", "17", header("a", "a"), UNKNOWN),
        ("inc a keeps the carry", "3c", header("a", "carry"), UNKNOWN),
        ("inc a sets the others", "3c", header("a", "zero"), KEPT),
        ("scf keeps the others", "37", header("a", "zero"), UNKNOWN),
        ("xor a; add hl,de", "af 19", header("", "zero", "af hl"), UNKNOWN),
        ("ret z", "c8", header("a"), UNKNOWN),
        ("or a; ret z", "b7 c8", header("a"), KEPT),
        ("scf; ret c", "37 d8", header("a"), KEPT),
        ("or a; ret z; inc b", "b7 c8 04", header("a"), UNKNOWN),
        ("halt; inc b", "76 04", header("a"), UNKNOWN),
        ("ld a,(hl)", "7e", header(""), UNKNOWN),
        ("ld (0C000h),a", "3200c0", header(""), UNKNOWN),
        ("out (98h),a", "d398", header(""), UNKNOWN),
        ("push bc; inc b; pop bc", "c5 04 c1", header(""), KEPT),
        ("push af; or a; pop af", "f5 b7 f1", header("a", "", ""), KEPT),
        ("push bc; pop af", "c5 f1", header("bc", "a carry"), KEPT),
        ("push bc; pop af", "c5 f1", header("b", "carry"), UNKNOWN),
        ("push bc; ex (sp),hl; pop de", "c5 e3 d1", header("bc hl", "de hl"), KEPT),
        ("ex af,af'; or a; ex af,af'", "08 b7 08", header("carry", "carry", "af af'"), KEPT),
        ("scf; ex af,af'", "37 08", header("a", "carry", "af af'"), UNKNOWN),
        ("call; the routine has inc b", "cd0400 c9 04", header(""), UNKNOWN),
        ("call; inc b after it", "cd0500 04 c9", header(""), UNKNOWN),
        ("one way of two sets l", "b7 2801 6f", header("a", "l"), UNKNOWN),
        ("the other way sets l", "68 b7 2803 c30800 6f", header("a", "l"), UNKNOWN),
    ]:
        assert verdict(code, contract) is expected, what


def test_the_stack_is_followed_on_every_path():
    for what, code, expected in [
        ("push bc", "c5", IN_DOUBT),
        ("pop bc", "c1", IN_DOUBT),
        ("call; pop bc", "cd0400 c9 c1", IN_DOUBT),
        ("ld sp,hl", "f9", IN_DOUBT),
        ("jp (hl)", "e9", UNKNOWN),
        ("call; jp (hl)", "cd0400 c9 e9", UNKNOWN),
        ("push bc; jp (hl)", "c5 e9", IN_DOUBT),
        ("out (0A8h),a; push on one way", "d3a8 2801 c5", IN_DOUBT),
        ("forty words", "c5" * 40 + "c1" * 40, KEPT),
        ("one more", "c5" * 41 + "c1" * 41, IN_DOUBT),
        ("jr $", "18fe", KEPT),
    ]:
        assert verdict(code) is expected, what


def test_a_store_is_safe_only_where_it_cannot_bring_other_code():
    assert (verdict("77"), verdict("77", has_mapper=True)) == (KEPT, UNKNOWN)
    assert verdict("c5 c1", has_mapper=True) is verdict("22fdff") is KEPT
    assert verdict("210060 77") is verdict("0eff 77") is KEPT
    assert verdict("21ffff e5 2100c0 2802 e3 00 e1 77") is UNKNOWN
    assert (verdict("00", fixed=2), verdict("00", fixed=1)) == (KEPT, UNKNOWN)


def test_a_proof_gives_up_after_so_many_states_and_the_stack_after_twice_as_many(monkeypatch):
    monkeypatch.setattr(proof, "MOST_STATES", 5)
    assert [verdict("00" * count) for count in (3, 4)] == [KEPT, UNKNOWN]
    assert [verdict("00" * count + "c5") for count in (7, 8)] == [IN_DOUBT, UNKNOWN]


def test_a_survey_looks_only_for_a_path_that_changes_what_must_be_kept(monkeypatch):
    def outlook(code, **options):
        contract = Contract(changes=EVERYTHING - {"b"})
        return PathSurvey(contract, visible(code, **options)).look(0)

    for what, code, expected in [
        ("out (0A8h),a; inc c", "d3a8 0c", Outlook.KEPT),
        ("a loop", "3d 20fd", Outlook.KEPT),
        ("one way has inc b", "2801 04", Outlook.MAY_BREAK),
        ("jp (hl)", "e9", Outlook.UNKNOWN),
        ("one way has jp (hl), the other inc b", "2802 04 c9 e9", Outlook.MAY_BREAK),
        ("pop de", "d1", Outlook.UNKNOWN),
    ]:
        assert outlook(code) is expected, what
    assert outlook("00", fixed=1) is Outlook.UNKNOWN
    monkeypatch.setattr(proof, "MOST_SURVEYED", 3)
    assert [outlook("00" * count) for count in (3, 4)] == [Outlook.KEPT, Outlook.UNKNOWN]


def test_only_code_that_is_as_it_was_built_is_relied_on():
    source = """org 9000h | plain: | ld ix,1234h | ld (value),a | ld (0A000h),a | ret
        value: | db 0
        patches: | ld (plain),a | ret | into_rom: | ld (0),a | ret | last: | ld (0FFFFh),a | ret
        in_data: | db 0C9h | nowhere: | jp 0A000h | calls: | call plain | ret"""
    m = Machine(build(lines(source)))
    m.memory[0xA000] = 0xC9

    def verdicts(*names):
        return [terms_of(m.system, name, m.places.address_of(name)).verdict for name in names]

    assert verdicts("plain", "calls") == [KEPT, KEPT]
    assert verdicts("patches", "into_rom", "last", "in_data", "nowhere") == [UNKNOWN] * 5
    m.replace("plain", lambda: None)
    assert verdicts("calls") == [UNKNOWN]
    assert outlook_of(m.system, ANY, m.places.address_of("calls")) is Outlook.UNKNOWN


def test_a_pointer_may_reach_a_mapper_and_a_foreign_bios_is_never_relied_on():
    for mapper, expected in ("plain", KEPT), ("ascii8", UNKNOWN):
        m = machine(lines("ld (hl),a | ret"), mapper)
        assert terms_of(m.system, "start", m.places.address_of("start")).verdict is expected
    assert terms_of(m.system, 0x141, 0x141).verdict is KEPT
    m.system.use_firmware(m.setup.firmware._replace(is_builtin=False))
    assert terms_of(m.system, 0x141, 0x141) == (ANY, None, UNKNOWN)
