"""Which accesses to a chip are suspect. The times are those of the table in docs/checks.md."""

from types import SimpleNamespace

import pytest

from msxbench.analysis.checks.chips import sieves
from msxbench.hardware.video.beam import LEFT_BORDER
from tests.analysis.checks.running import holds, machine_for

TEXT, TILES, BITMAP = (0, 0x50), (0, 0x40), (6, 0x40)  # R#0 and R#1


class Port:
    """A chip's port behind a sieve, and what both have been given."""

    def __init__(self, make):
        self.suspects, self.written, self.finding = [], [], SimpleNamespace(count=0)
        self.sieve = make(self.suspect)
        self.write = self.sieve.wrap_writer(self.written.append)
        self.read = self.sieve.wrap_reader(lambda: 77)

    def suspect(self, *details):
        self.suspects.append(details)
        return self.finding


def board_with(model="msx1", registers=TILES, r8=8):
    board = machine_for("", model=model).board
    for number, value in [*enumerate(registers), *[(8, r8)] * (model == "msx2")]:
        board.vdp.write_control(value)
        board.vdp.write_control(0x80 + number)
    return board


class Timing(Port):
    """Times count from the start of the picture."""

    def __init__(self, board=None):
        self.board = board = board or board_with()
        self.top = board.vdp.beam.top + LEFT_BORDER
        super().__init__(lambda suspect: sieves.TimingSieve(board.cpu, board.vdp, suspect, suspect))

    def at(self, time):
        self.board.cpu.time = self.top + time
        return self

    def writes(self, *times):
        for time in times:
            self.at(time).write(5)
        return self.suspects


def least_gap(model, registers, r8, time):
    board = board_with(model, registers, r8)
    return next(gap for gap in range(99) if not Timing(board).writes(time, time + gap))


def test_the_least_gap_depends_on_the_chip_the_screen_and_the_beam():
    holds(least_gap, {
        ("msx1", TILES, 0, 0): 29, ("msx1", TILES, 0, -1): 0, ("msx1", (0, 0), 0, 0): 0,
        ("msx1", TEXT, 0, 0): 20, ("msx1", TEXT, 0, -99): 20, ("msx2", TEXT, 8, 0): 20,
        ("msx2", TILES, 8, 0): 15, ("msx2", TILES, 8, -99): 15, ("msx2", TILES, 10, 0): 15,
        ("msx2", BITMAP, 8, 0): 15, ("msx2", BITMAP, 8, -99): 0, ("msx2", BITMAP, 10, 0): 0,
        ("msx2", (6, 0), 8, 0): 0,
    })  # fmt: skip


def test_an_access_after_the_picture_or_back_in_time_is_in_time():
    port = Timing()
    end = port.board.vdp.beam.end - port.top
    assert port.writes(end - 1, end, 500, 499) == []
    assert port.written == [5] * 4


def test_a_burst_is_one_suspect_and_the_rest_is_counted():
    port = Timing()
    assert port.writes(0, 12, 30, 58, 100, 114) == [(12, 29, False, 1), (14, 29, False, 1)]
    assert port.finding.count == 2
    port.sieve.forget()
    assert port.writes(120, 125)[2:] == [(5, 29, False, 1)]
    port.finding = None  # the check is switched off
    assert len(port.writes(200, 210, 220)) == 4


def test_reading_and_setting_a_read_address_are_accesses():
    port = Timing()
    port.at(0).sieve.address_set(0, True)
    port.at(10).sieve.address_set(0, False)
    assert port.at(21).read() == 77
    assert port.suspects == [(11, 29, False, 1)]


def test_the_address_must_stay_for_27_cycles_after_a_write_in_the_picture():
    def suspects(access, time, gap, registers=TILES):
        port = Timing(board_with(registers=registers)).at(time)
        {"write": lambda: port.write(0), "read": port.read, "none": list}[access]()
        if access == "none":
            port.sieve.address_set(0, False)
        port.at(time + gap).sieve.address_begun(0)
        return port.suspects

    holds(suspects, {
        ("write", 0, 26): [(26,)], ("write", 0, 27): [], ("write", 0, 0): [(0,)],
        ("write", 9, -1): [], ("write", -1, 12): [], ("write", 0, 12, TEXT): [],
        ("read", 0, 12): [], ("none", 0, 12): [],
    })  # fmt: skip


def test_a_block_counts_each_access_that_follows_one_in_the_picture():
    def block(before, first, step, count, then):
        port = Timing()
        port.writes(before)
        port.sieve.block(port.top + first, step, count)
        port.writes(then)
        return port.suspects, port.finding.count

    holds(block, {
        (0, 100, 29, 5, 245): ([], 0),
        (0, 100, 29, 5, 244): ([(28, 29, False, 1)], 0),
        (0, 100, 28, 5, 240): ([(28, 29, True, 4)], 1),
        (80, 100, 30, 5, 999): ([(20, 29, True, 1)], 0),
        (80, 100, 23, 5, 215): ([(20, 29, True, 1)], 5),
        (-999, -40, 20, 6, 999): ([(20, 29, True, 3)], 0),  # at 20, 40 and 60
        (-999, -40, 20, 4, 999): ([(20, 29, True, 1)], 0),
        (-999, -40, 20, 3, 999): ([], 0),
    })  # fmt: skip


def test_a_plain_sieve_tells_of_each_access_while_it_is_on():
    port = Port(sieves.Sieve)
    for is_on in True, False:
        assert (port.write(3), port.read()) == (None, 77)
        port.sieve.is_on = not is_on
    assert (port.suspects, port.written) == ([(), ()], [3, 3])


def test_a_psg_number_past_15_and_the_next_are_suspect():
    port, numbers = Port(sieves.NumberSieve), [0, 15, 16, 255, 15, 15, 3]
    for number in numbers:
        port.write(number)
    assert (port.suspects, port.written) == ([(0,), (16,), (255,), (15,)], numbers)


def test_only_the_mixer_with_other_top_bits_than_10_is_suspect():
    psg = board_with().psg
    port, values = Port(lambda suspect: sieves.MixerSieve(psg, suspect)), [0x7F, 0x80, 0xBF, 0xC0]
    for psg.selected in 6, 7:
        for value in values:
            port.write(value)
    assert (port.suspects, port.written) == ([(0x7F,), (0xC0,)], values * 2)


@pytest.mark.parametrize("model", ["msx1", "msx2"])
def test_a_register_is_suspect_if_it_switches_an_interrupt_or_chooses_a_status(model):
    vdp = board_with(model).vdp

    def direct(value, second):
        port = Port(lambda suspect: sieves.RegisterSieve(vdp, suspect))
        port.write(0x81)  # with no first byte, this is one
        vdp.write_control(value)
        port.write(second)
        vdp.inputs()[0x99]()
        assert port.written == [0x81, second]
        return [number for (number,) in port.suspects]

    is_v9938 = model == "msx2"
    holds(direct, {
        (0x60, 0x81): [1], (0xDF, 0x81): [], (0x10, 0x80): [0], (0xEF, 0x80): [], (0xFF, 0x82): [],
        (0xFF, 0x01): [], (0xFF, 0x7F): [], (0, 0x8F): [], (1, 0x8F): [15] * is_v9938,
        (0x60, 0x89): [1] * (not is_v9938), (0x60, 0xC1): [1] * (not is_v9938),
    })  # fmt: skip


def test_port_9b_reaches_the_register_that_r17_names():
    vdp = board_with("msx2").vdp
    port = Port(lambda suspect: sieves.IndirectSieve(vdp, suspect))
    for vdp.registers[17] in 1, 0x8F, 2:
        port.write(0x60)
    assert (port.suspects, port.written) == ([(1,), (15,)], [0x60] * 3)


def test_only_a_write_address_in_the_sprite_table_is_suspect():
    vdp, suspects = board_with().vdp, []
    vdp.write_control(0x36)
    vdp.write_control(0x85)
    sieve = sieves.SpriteSieve(vdp, suspects.append)
    for address in 0x1AFF, 0x1B00, 0x1B7F, 0x1B80:
        sieve.address_set(address, True)
        sieve.address_set(address, False)
    assert suspects == [0x1B00, 0x1B7F]
