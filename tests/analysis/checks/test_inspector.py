"""Reading the code around PC."""

from functools import cache

from msxbench.analysis.checks.inspector import Inspector
from tests.analysis.checks.running import holds, machine_for
from tests.sources import build, lines


@cache
def machine():
    return machine_for("")


def inspector_of(text):
    """With that code at D000h, among `ret`s."""
    code = build(lines(f"org 0xD000 | {text}")).data
    machine().memory[0xCF80:0xD080] = b"\xc9" * 128 + code.ljust(128, b"\xc9")
    return Inspector(machine().places), len(code)


def test_the_instruction_under_way_is_the_one_that_uses_the_address():
    def size(text, address):
        inspector, length = inspector_of(text)
        cpu = machine().board.cpu
        cpu["pc"], cpu["hl"], cpu["ix"] = 0xD000 + length, 0xC000, 0xC100
        instruction = inspector.accessing(address)
        assert inspector.at_access(address).pc == (instruction.address if instruction else cpu.pc)
        return instruction and instruction.size

    holds(size, {
        ("ld a,(hl)", 0xC000): 1, ("ld a,(hl)", 0xC001): None, ("ld (hl),5", 0xC000): 2,
        ("ld hl,(0xFFFF)", 0): 3, ("ld hl,(0xC200)", 0xC1FF): None, ("ld (0xC200),bc", 0xC201): 4,
        ("ld hl,(0xC200)", 0xC202): None, ("ld a,(ix+0)", 0xC100): None,  # no prefix has run
        ("ld a,(hl) | nop", 0xC000): None,
    })  # fmt: skip


def test_a_test_for_ram_stores_a_byte_and_compares_with_it():
    def is_probe(text, at=0, *reach):
        inspector, _ = inspector_of(text)
        return inspector.is_probe(inspector.decode(0xD000 + at), *reach)

    store, load = "ld (0xC000),a", "ld a,(0xC000)"
    holds(is_probe, {
        "ld a,(hl) | cpl | ld (hl),a | cp (hl)": True, ("ld (hl),a | cp (hl) | nop | nop", 4): True,
        ("ld (hl),a | cp (hl) | nop | nop | nop", 5): False,
        ("ld (hl),a | cp (hl) | nop | nop | nop", 5, 5): True,
        "ret | nop | ld (hl),a | cp (hl)": True, "ret | nop | nop | ld (hl),a | cp (hl)": False,
        f"{store} | {load} | xor b": True, f"{store} | {load} | or b": False,
        f"{load} | {load} | cp b": False,
        f"{store} | ld a,(0xC001) | cp b": False, f"{load} | ld (0xC001),a | {load} | cp b": False,
        f"{store} | {'nop | ' * 5} {load} | cp b": True,
        f"{store} | {'nop | ' * 6} {load} | cp b": False,
        f"{store} | jr z,$+2 | {load} | cp b": False, "ld (hl),b | sub (hl)": True,
        "ld (hl),b | inc l | sub (hl)": False, "ld (hl),b | ld a,(de) | cp b": False,
        "ld (ix+0),b | ld d,0 | cp (ix+0)": True,
    })  # fmt: skip


def test_an_address_may_follow_a_call_or_a_restart():
    def follows(text):
        inspector, length = inspector_of(text)
        return inspector.follows_call(0xD000 + length)

    holds(
        follows,
        {"call 0": True, "call m,0": True, "rst 8": True, "jp 0": False, "rst 8 | nop": False},
    )


def test_a_run_of_outi_ends_at_its_last_byte():
    def end(text):
        inspector, _ = inspector_of(text)
        where = inspector.unrolled_run(inspector.at(0xD000))
        return where and where.address - 0xD000

    holds(end, {"outi": 1, "ini | ds 4,0 | outi": 7, "outi | ds 5,0 | outi": 1, "nop | outi": None})
