"""Labels in other banks, and variables, as the arguments of calls and sweeps."""

import numpy as np
import pytest

import msxbench
from msxbench import ContractError, Machine, RunError, UsageError, assemble

BANKED = """ cartridge s, "{mapper}"
 ram
pointer: ds 2
 endram
s: jr s
first: ld a,(hl)
 ret
; in:       hl  a byte
; out:      a   its value
; clobbers: de, hl
checked: ld de,.read
 push de
 ret
.read: ld a,(hl)
 ret
pointed: ld hl,(pointer)
 jr first
 bank 5
five: db 55
five_too: db 56
far: ld a,(hl)
 ret
 bank 6
six: db 66
"""
VARIABLES = """ cartridge s
 ram
speed: ds 1
lives: ds 1
score: ds 2
enemy:
.x: ds 1
.y: ds 1
table: ds 4
last: ds 1
 endram
loose equ 0D000h
tight equ 0D010h
beside equ 0D011h
s: jr s
get: ld a,(speed)
 add a,b
 ld hl,(score)
 ld de,(loose)
 ld ix,lives
 inc (ix)
 ld c,(ix)
 ret
; out:      a   the speed
; clobbers: f, hl
careless: ld hl,.go
 push hl
 ret
.go: ld a,(speed)
 cp 200
 ret nz
 inc d
 ret
hang: ld a,(speed)
 cp 3
 jr z,$
 ret
"""


def machine_of(folder, text, **options):
    (folder / "case.asm").write_text(text)
    return Machine(assemble(folder / "case.asm"), **options)


@pytest.fixture(params=[False, True], ids=["plain", "contracts"])
def m(request, tmp_path):
    return machine_of(tmp_path, VARIABLES, contracts=request.param)


@pytest.fixture
def banked(tmp_path):
    return machine_of(tmp_path, BANKED.format(mapper="ascii8"))


@pytest.mark.parametrize("contracts", [False, True])
@pytest.mark.parametrize("mapper", ["ascii8", "ascii16", "konami", "konami-scc"])
def test_a_label_brings_its_bank(tmp_path, mapper, contracts):
    m = machine_of(tmp_path, BANKED.format(mapper=mapper), contracts=contracts)
    m.run_until("s")
    shown = list(m.board.slots.windows)
    at_power_on = m.memory[m.program.symbols["six"]]
    for name in "first", "checked":
        routine = m.routine(name)
        for label, value in ("six", 66), ("five", 55), ("six", 66):
            assert m.call(name, hl=label).a == routine(hl=label).a == value
            assert routine.sweep(hl=label, bc=range(300)).a.tolist() == [value] * 300
        assert routine(hl=m.program.symbols["six"]).a == at_power_on != 66
    assert m.call("pointed", memory={"pointer": "six"}).a == 66
    assert m.routine("pointed")(memory={"pointer": "five"}).a == 55
    assert m.routine("pointed").sweep(memory={"pointer": "six"}).a.tolist() == [66]
    assert m.call("far", hl="five_too").a == m.routine("far")(hl="five_too").a == 56
    assert m.board.slots.windows == shown


def test_two_banks_for_one_window_are_refused(banked):
    m = banked
    m.run_until("s")
    shown = list(m.board.slots.windows)
    first = m.routine("first")
    for call in (
        lambda: m.call("first", hl="five", de="six"),
        lambda: m.call("far", hl="six"),
        lambda: m.call("first", hl="five", memory={"pointer": "six"}),
        lambda: first(hl="five", de="six"),
        lambda: first.sweep(hl="five", de="six"),
        lambda: m.routine("far")(hl="six"),
    ):
        with pytest.raises(UsageError, match=r"'six' at 8000h cannot be paged in.*'f(ive|ar)'"):
            call()
    assert m.board.slots.windows == shown
    assert first(hl="six").a == 66


def test_a_label_in_rom_is_read_from_its_bank_and_never_written(banked):
    assert (banked.memory["five"], banked.call("first").memory["six"]) == (55, 66)
    with pytest.raises(UsageError, match="different banks"):
        banked.memory["five":"six"]
    banked.board.slots.page_in(banked.board.ram, 2)
    with pytest.raises(UsageError, match="is in ROM"):
        banked.memory["six"] = 1


def test_a_stand_in_cannot_hand_back_a_label_that_is_paged_out(banked):
    banked.replace("first", lambda: {"hl": "six"})
    with pytest.raises(UsageError, match="switches no banks"):
        banked.call("pointed")


def test_ranges_for_variables_are_axes_after_the_registers(m):
    memory = {"speed": range(-2, 254), "lives": 4, "score": range(0, 65536, 4099)}
    swept = m.routine("get").sweep(memory=memory, b=[0, 9])
    b, speed, score = np.ix_([0, 9], memory["speed"], memory["score"])
    assert swept.a.shape == (2, 256, 16)
    assert (swept.a == (speed + b) % 256).all()
    assert (swept.hl == score).all()
    assert (swept.c == 5).all()
    assert (swept.inputs["speed"] == speed).all()


def test_memory_after_a_sweep_of_a_variable(m):
    swept = m.routine("get").sweep(memory={"lives": range(10, 13)})
    assert swept.memory["lives"].tolist() == swept.c.tolist() == [11, 12, 13]


def test_a_variable_of_no_declared_size_is_as_wide_as_its_values(m):
    get = m.routine("get")
    assert get.sweep(memory={"loose": range(250, 260)}).de.tolist() == [*range(250, 260)]
    assert get.sweep(memory={0xD000: range(2), 0xD001: 1}).de.tolist() == [256, 257]


@pytest.mark.parametrize(
    ("memory", "cause"),
    [
        ({"speed": range(257)}, "does not fit"),
        ({"tight": range(257)}, "does not fit"),
        ({"speed": range(0)}, "a range of 1 to"),
        ({"score": range(1 << 70)}, "a range of 1 to"),
        ({"table": range(4)}, "only a byte or a word"),
        ({"speed": [1, 2]}, "more than 'speed' holds"),
        ({"speed": np.arange(256)}, "more than 'speed' holds"),
        ({"enemy": range(3), "enemy.y": range(3)}, "overlaps"),
        ({"get": range(3)}, "is in ROM"),
    ],
)
def test_what_a_sweep_refuses(m, memory, cause):
    with pytest.raises(UsageError, match=cause):
        m.routine("get").sweep(memory=memory)


def test_a_failure_names_the_value_of_the_variable(tmp_path):
    m = machine_of(tmp_path, VARIABLES, contracts=True)
    for values in range(256), range(190, 210):
        with pytest.raises(ContractError, match=r"(?s)changes d.*with b=0, speed=200"):
            m.routine("careless").sweep(b=[0, 1], memory={"speed": values})
    with pytest.raises(RunError, match="with speed=3"):
        m.routine("hang", max_cycles=1000).sweep(memory={"speed": range(9)})


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("speed", range(256)),
        ("score", range(2)),
        ("table", range(5)),
        ("loose", range(9)),
        ("last", bytes(2000)),
    ],
)
def test_nothing_spills_from_a_call_or_an_assignment(m, place, value):
    before = bytes(m.memory)
    with pytest.raises(UsageError):
        m.memory[place] = value
    with pytest.raises(UsageError):
        m.routine("get")(memory={place: value})
    with pytest.raises(UsageError):
        m.call("get", memory={place: value})
    assert bytes(m.memory) == before


def test_contents_that_fit_are_stored(m):
    m.memory["table"], m.memory["enemy"], m.memory[0xD100] = range(4), [8, 9], range(3)
    assert m.memory["enemy":"last"] == bytes([8, 9, 0, 1, 2, 3])
    assert m.memory.read(0xD100, 3) == b"\0\1\2"
    assert m.routine("get").sweep(memory={"score": [1, 2]}).hl.tolist() == [0x201]


@pytest.mark.filterwarnings("error")
def test_contents_for_variables_side_by_side_are_stored(m):
    result = m.routine("get")(b=0, memory={"speed": [7, 8]})
    assert (result.a, result.c) == (7, 9)
    m.memory["speed"] = [5, 6]
    assert m.memory.read("speed", 2) == bytes([5, 6])


def test_every_error_of_the_manual_is_imported_from_the_package():
    names = "BuildError RunError ContractError Unsupported UsageError UnknownName"
    for name in names.split():
        assert issubclass(getattr(msxbench, name), msxbench.MsxbenchError)
