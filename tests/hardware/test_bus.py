"""What the small chips tell their observers, and what an observer of a port leaves working."""

import pytest

from tests.hardware.bare import START, bare


def test_the_psg_tells_of_each_write_and_remembers_when_its_envelope_began():
    board, told = bare(), []
    board.psg.on_write.subscribe(told.append)
    for cycle, register in (10, 13), (20, 12):
        board.cpu.run(cycle)
        board.ports.write(0xA0, register)
        board.ports.write(0xA1, 9)
    assert (told, board.psg.envelope_started) == ([(10, 13, 9), (20, 12, 9)], 10)


def test_only_the_low_half_of_port_c_chooses_a_row():
    board = bare()
    board.keys = frozenset(["space"])
    assert board.ports.read(0xAA) == 0
    rows = []
    for value in 0x78, 0x79, 0x7F:
        board.ports.write(0xAA, value)
        rows.append(board.ports.read(0xA9))
    assert rows == [0xFE, 0xFF, 0xFF]


@pytest.mark.parametrize(
    ("deformation", "offset", "restarts"),
    [(0x20, 0x89, True), (0x20, 0x8A, False), (0, 0x80, False)],
)
def test_a_period_restarts_the_sccs_rotation_if_it_is_told_to(deformation, offset, restarts):
    board = bare(cartridge=bytes(0x8000), mapper="konami-scc")
    board.scc.write(0xE0, deformation)
    board.cpu.run(10)
    board.scc.write(offset + 0x10, 1)
    assert board.scc.save()["rotating_since"] == (10 if restarts else 0)
    assert board.scc.registers[offset] == 1


def test_a_watched_port_of_the_vdp_is_seen_and_still_works():
    board, seen = bare("ld a,5 | out (0x99),a | out (0x99),a | in a,(0x99) | halt"), []
    board.watch.port_write(0x99, seen.append)
    board.watch.port_read(0x99, seen.append)
    board.cpu.run(100)
    assert (seen, board.vdp.address) == ([5, 5, 0], 0x506)


def test_an_observer_of_any_use_leaves_the_shortcuts_on():
    ports = bare().ports
    with ports.on_use.subscribe(lambda: None):
        assert (ports.inputs.watched, ports.outputs.watched) == (set(), set())


def test_a_removed_watch_on_reads_costs_nothing_any_more():
    board = bare()
    marks = bytes(board.slots.marks)
    with board.watch.read(lambda *_: None).add("bios", START, 3).add("ram", 0xFFFF):
        assert board.traps.reads_watched
    assert (board.traps.reads_watched, bytes(board.slots.marks)) == (False, marks)


def test_a_state_has_the_banks_the_sram_and_the_mapped_ram():
    for mapper in "ascii8-sram", "konami-scc":
        board, other = (bare("nop", "msx2", bytes(0x20000), mapper) for _ in range(2))
        board.slots.poke(0xC000, b"x")
        board.cartridge.write(0x7000, 3)
        board.cartridge.load_sram(b"s" * board.cartridge.mapper.sram_size)
        other.load(board.save())
        assert other.save() == board.save()


@pytest.mark.parametrize("model", ["msx1", "msx2"])
def test_ffff_is_a_register_only_while_page_3_shows_an_expanded_slot(model):
    board = bare("ld a,(0xFFFF) | ld b,a | ld (0xFFFF),a | ld a,(0xFFFF) | halt", model)
    before = board.slots.secondary[3]
    board.cpu.run(100)
    if model == "msx1":
        assert (board.cpu["a"], board.slots.secondary) == (0xFF, [0] * 4)
    else:
        assert (board.cpu["b"], board.cpu["a"]) == (before ^ 0xFF, before)
        board.slots.select(0x40)
        assert not board.slots.is_register(0xFFFF)


@pytest.mark.parametrize(("banks", "number", "shown"), [(5, 4, [0, 1]), (6, 3, [4, 5])])
def test_a_number_past_an_odd_sized_rom_loses_its_top_bits(banks, number, shown):
    image = b"".join(bytes([n]) * 0x2000 for n in range(banks))
    cartridge = bare(cartridge=image, mapper="ascii16").cartridge
    cartridge.write(0x7000, number)
    assert [bank.data[0] for bank in cartridge.banks[4:6]] == shown


def test_a_plain_rom_of_24_kb_keeps_its_three_banks_in_order():
    image = b"".join(bytes([n]) * 0x2000 for n in range(3))
    assert [bank.data[0] for bank in bare(cartridge=image).cartridge.banks[2:5]] == [0, 1, 2]


def test_a_slot_that_is_not_expanded_has_no_use_for_a_subslot():
    board = bare()
    board.slots.secondary[0] = 0xFF
    board.slots.select(0)
    assert board.slots.devices == [board.firmware] * 4
