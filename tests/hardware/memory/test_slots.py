"""Slots seen from Python: peeks, pokes, subslots, events, and code that is rewritten."""

import pytest

from msxbench.hardware.memory.banks import KNOWN, OPCODE, Chip
from msxbench.hardware.memory.mappers import plain_address
from msxbench.msx.mappers import MAPPERS
from tests.hardware.bare import bare
from tests.hardware.memory.test_paging import numbered_rom


def with_cartridge(mapper, banks=16):
    board = bare(cartridge=numbered_rom(banks), mapper=mapper)
    for page in 1, 2:
        board.slots.page_in(board.cartridge, page)
    return board


def test_a_chip_is_padded_to_whole_banks_and_has_no_others():
    chip = Chip("rom", 0x2001, b"\1" * 0x2001)
    assert (chip.count, chip[1].data, chip[1].number) == (2, b"\1" + b"\xff" * 0x1FFF, 1)
    assert Chip("rom", 0x2000, bytes(0x2000)).count == 1
    for number in -1, 2:
        with pytest.raises(KeyError):
            chip[number]


def test_page_in_sets_just_that_pages_bits_of_both_registers():
    board = bare(model="msx2")
    slots, (slot, subslot) = board.slots, board.parts.model.ram_slot
    slots.secondary[slot] = 0x55
    slots.select(0x55)
    slots.page_in(board.ram, 2)
    assert (slots.primary, slots.secondary[slot]) == (0x45 | slot << 4, 0x45 | subslot << 4)
    assert [device is board.ram for device in slots.devices] == [False, False, True, False]


@pytest.mark.parametrize(("page", "start"), [(None, 0xC000), (2, 0x8000), (1, 0x4000), (0, 0)])
def test_where_the_ram_in_view_starts(page, start):
    board = bare()
    if page is not None:
        board.slots.page_in(board.ram, page)
    assert board.slots.ram_start() == start


def test_the_subslot_register_hides_the_last_byte_of_ram_and_does_not_harm_it():
    board = bare(model="msx2")
    slots, bank = board.slots, board.ram.chip[7]
    register = slots.secondary[3] ^ 0xFF
    slots.poke(0xFFFE, b"ab")
    assert slots.peek_block(0xFFFE, 0x10000) == bytes([ord("a"), register])
    assert slots.contents(bank)[-3:] == b"\xffab"
    slots.select(0)
    assert slots.contents(bank)[-2:] == b"ab"
    slots.page_in(board.ram, 3)
    slots.replace(bank, bytes(0x1FFF) + b"c")
    assert (slots.peek(0xFFFF), slots.contents(bank)[-2:]) == (register, b"\0c")
    assert [slots.is_register(address) for address in (0xFFFE, 0xFFFF)] == [False, True]
    assert not bare().slots.is_register(0xFFFF)


def test_every_switch_is_told_of_and_counted_and_one_that_changes_nothing_is_not():
    board, told = with_cartridge("ascii8"), []
    slots = board.slots
    slots.on_paging.subscribe(lambda: told.append(slots.peek(0x9000)))
    before = slots.changes
    for bank in 5, 5, 6:
        slots.poke(0x7000, bytes([bank]))
    for _ in range(2):
        board.ports.write(0xA8, 0xC0)
    assert (told, slots.changes - before) == ([5, 6, 0xFF], 3)


def test_a_poke_is_told_of_first_and_watches_do_not_see_it():
    board, told = bare(), []
    board.slots.on_poke.subscribe(lambda *span: told.append((*span, board.slots.peek(0xC001))))
    board.watch.write(lambda *access: told.append(access)).add("ram", 0xC001)
    board.slots.poke(0xC000, b"abc")
    assert (told, board.slots.peek_block(0xC000, 0xC004)) == ([(0xC000, 0xC003, 0xFF)], b"abc\xff")


def test_the_sccs_registers_cover_the_rom_while_bank_3f_is_chosen():
    slots = with_cartridge("konami-scc").slots
    assert not slots.has_registers(0, 0x10000)
    slots.poke(0x9000, b"\xbf")
    slots.poke(0x9900, b"\x12")
    assert slots.peek_block(0x97FF, 0x9802) == bytes([15, 0x12, 0xFF])
    spans = (0x97FF, 0x9800), (0x97FF, 0x9801), (0x9FFF, 0xA001), (0xA000, 0xA001)
    assert [slots.has_registers(*span) for span in spans] == [False, True, True, False]
    assert [slots.is_writable(a) for a in (0x8FFF, 0x9000, 0x9800, 0xA000)] == [0, 1, 1, 0]
    assert [slots.is_writable(a) for a in (0x0000, 0xC000)] == [False, True]


def test_code_in_ram_is_known_until_its_bytes_change():
    board = bare()
    slots, bank = board.slots, board.ram.chip[6]

    def known_after(change):
        slots.poke(0xC010, b"\xed\x4f")
        board.traps.inspect(0xC010)
        change()
        marks = [bank.marks[0x10] & KNOWN, bank.marks[0x11] & OPCODE, 0x10 in bank.traps]
        return [bool(mark) for mark in marks]

    assert known_after(lambda: slots.poke(0xC00F, b"\0\xed\x4f\0")) == [True, True, True]
    assert known_after(lambda: slots.poke(0xC010, b"\0")) == [False, True, False]
    assert known_after(lambda: slots.poke(0xC011, b"\0")) == [False, False, False]
    assert known_after(lambda: slots.replace(bank, slots.contents(bank))) == [True, True, True]
    assert known_after(lambda: slots.replace(bank, bytes(0x2000))) == [False, False, False]


@pytest.mark.parametrize(
    ("mapper", "banks", "register", "value", "size"),
    [
        ("ascii8-sram", 16, 0x7000, 16, 0x2000),
        ("ascii8-sram", 17, 0x7000, 32, 0x2000),
        ("ascii16-sram", 16, 0x7000, 0x10, 0x800),
        ("ascii16-sram", 64, 0x7000, 0x20, 0x800),
    ],
)
def test_sram_repeats_and_is_written_only_in_page_2(mapper, banks, register, value, size):
    board = with_cartridge(mapper, banks)
    slots, cartridge = board.slots, board.cartridge
    assert not slots.is_writable(0x8000)
    for address in 0x6000, register, 0x7800:
        slots.poke(address, bytes([value]))
    slots.poke(0x4000, b"x")
    slots.poke(0x8001, b"y")
    slots.poke(0xBFFF, b"z")
    assert cartridge.sram == b"\xffy" + b"\xff" * (size - 3) + b"z"
    assert slots.peek_block(0x4000, 0x6000) == cartridge.sram * (0x2000 // size)
    assert [cartridge.is_writable(a) for a in (0x5FFF, 0x8000, 0xBFFF, 0xC000)] == [0, 1, 1, 0]
    cartridge.load_sram(b"q" * size)
    assert slots.peek(0x9FFF) == ord("q")
    for wrong in b"q" * (size + 1), [0] * size:
        with pytest.raises(ValueError, match=f"^this cartridge has {size} bytes of SRAM$"):
            cartridge.load_sram(wrong)


@pytest.mark.parametrize("mapper", ["konami", "ascii8", "ascii16", "neo8", "neo16", "ascii16-x"])
def test_page_in_shows_a_bank_and_a_state_keeps_it(mapper):
    board, other = with_cartridge(mapper), with_cartridge(mapper)
    board.cartridge.page_in(6, 4)
    other.load(board.save())
    assert board.slots.peek(0x9000) == other.slots.peek(0x9000) == 6
    assert other.slots.peek(0x5000) == 0
    assert (board.cartridge.sram is None) == (MAPPERS[mapper].sram_size == 0)


@pytest.mark.parametrize(
    ("mapper", "writes", "number"),
    [
        ("neo8", [(0x7000, 0x23), (0x7001, 0xF1)], 0x123),
        ("neo8", [(0xB001, 0x0F), (0x3002, 0xFF)], 0xFFF),
        ("ascii16-x", [(0x7FFF, 0x22)], 0xF22),
        ("ascii16-x", [(0x7F00, 0x22), (0xB100, 0x01)], 0x101),
    ],
)
def test_a_wide_mapper_has_twelve_bits_and_its_registers_in_every_page(mapper, writes, number):
    cartridge = with_cartridge(mapper).cartridge
    for address, value in writes:
        cartridge.write(address, value)
    assert cartridge.selected[cartridge.register_at(0x7000)] == number


@pytest.mark.parametrize(
    ("size", "headers", "address"),
    [
        (0x4000, {0: "4142 0080"}, 0x8000),
        (0x4000, {0: "4142 ff7f"}, 0x4000),
        (0x4001, {0: "4142 0080"}, 0x4000),
        (0x4000, {0: "4142 0000 0000 0000 1080"}, 0x8000),
        (0x4000, {0: "4142 0000 0000 0000 0000 1080"}, 0x4000),
        (0x4000, {0: "4142 1040 1080"}, 0x4000),
        (0x8000, {0x4000: "4142 0080"}, 0x4000),
        (0x8000, {0x4000: "4142 ff7f"}, 0),
        (0x8001, {0x4000: "4142 0080"}, 0),
        (0x8000, {0: "4142 1040", 0x4000: "4142 1040"}, 0x4000),
        (0x8001, {0: "4142 1040", 0x4000: "4142 1040"}, 0),
        (0xC000, {0: "4142 1040"}, 0x4000),
        (0xC001, {0: "4142 1040"}, 0),
    ],
)
def test_where_a_plain_rom_starts(size, headers, address):
    image = bytearray(size)
    for at, header in headers.items():
        data = bytes.fromhex(header)
        image[at : at + len(data)] = data
    assert plain_address(bytes(image)) == address


def test_the_memory_mapper_reads_back_with_ones_and_resets_to_segment_0():
    board = bare(model="msx2")
    count = board.parts.model.ram_size // 0x4000
    ports = range(0xFC, 0x100)
    assert [board.ports.read(port) for port in ports] == [256 - count + n for n in (3, 2, 1, 0)]
    board.slots.poke(0xC000, b"a")
    board.slots.poke(0xE000, b"b")
    board.slots.page_in(board.ram, 1)
    board.ports.write(0xFD, count)
    assert (board.slots.peek(0x4000), board.slots.peek(0x6000)) == tuple(b"ab")
    board.slots.secondary[:] = 1, 1, 1, 1
    board.reset_paging()
    assert (board.slots.primary, board.slots.secondary, board.ram.segments) == (0, [0] * 4, [0] * 4)


@pytest.mark.parametrize(
    ("part", "name", "value", "message"),
    [
        ("ram", "banks", {"1": b"short"}, "a bank of RAM is not 8 KB"),
        ("ram", "banks", {"1": [0] * 0x2000}, "a bank of RAM is not 8 KB"),
        ("ram", "banks", {"8": bytes(0x2000)}, "8 is not a number from 0 to 7"),
        ("ram", "banks", None, "a part is missing or of the wrong type"),
        ("slots", "secondary", [0] * 3, r"\[0, 0, 0\] is not a list of 4 numbers"),
        ("slots", "primary", 256, "256 is not a number from 0 to 255"),
        ("cpu", "registers", bytes(43), "the registers are not a Z80's"),
        ("cpu", "registers", [0] * 44, "the registers are not a Z80's"),
    ],
)
def test_a_damaged_board_is_refused(part, name, value, message):
    board = bare()
    state = board.save()
    state[part][name] = value
    with pytest.raises(ValueError, match=message):
        board.load(state)


def test_a_state_has_real_keys_and_one_time():
    board = bare()
    state = board.save()
    with pytest.raises(ValueError, match="a key that does not exist"):
        board.load(state | {"keys": ["any"]})
    board.load(state | {"keys": ["space"], "cpu": state["cpu"] | {"time": 59736 + 999}})
    assert board.keys == {"space"}
    with pytest.raises(ValueError, match="disagree about the time"):
        board.load(state | {"cpu": state["cpu"] | {"time": 59736 + 1000}})
    with pytest.raises(ValueError, match="disagree about the time"):
        board.load(state | {"vdp": state["vdp"] | {"top": (1 << 18) - 192 * 228 - 34}})
