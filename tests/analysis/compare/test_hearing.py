"""What the sound chips are set to play, by their datasheets."""

import pytest

from msxbench.analysis.compare.hearing import Ear
from tests.sources import machine


class Player:
    def __init__(self, mapper="plain"):
        self.board = machine(" ret", mapper, model="msx1").board
        self.ear = Ear(self.board)

    def out(self, port, *values):
        for value in values:
            self.board.ports.writers[port](value)

    def psg(self, register, *values):
        self.out(0xA0, register)
        self.out(0xA1, *values)


def test_a_channel_of_the_psg_has_what_its_volume_and_the_mixer_let_through():
    player = Player()
    assert player.ear.take() == {}
    for register, value in enumerate([1, 0xF1, 2, 0xF2, 3, 0xF3, 0xFF, 0b10011010, 0xEF, 0x20, 1]):
        player.psg(register, value)
    assert player.ear.take() == {
        **{"PSG A volume": 15, "PSG A tone period": 0x101},
        **{"PSG C volume": 1, "PSG C tone period": 0x303, "PSG C noise period": 31},
    }
    for register, value in enumerate([0, 0x17, 0, 0x34, 0x12, 0xFF], 8):
        player.psg(register, value)
    envelope = {"PSG B volume": 16, "PSG envelope period": 0x1234, "PSG envelope shape": 15}
    assert player.ear.take() == {**envelope, "PSG envelope restart": True}
    assert player.ear.take() == {**envelope, "PSG envelope restart": False}


@pytest.mark.parametrize(
    ("register", "values", "heard"),
    [
        (8, (1, 2, 2, 0, 0), {}),
        (8, (1, 2, 1, 0), {"PSG register 8": "01 02 01 00"}),
        (13, (1, 2, 1, 0), {"PSG register 13": "01 02 01 00"}),
        (14, (1, 2, 1, 0), {}),
    ],
)
def test_more_than_three_settings_in_a_frame_are_a_sample(register, values, heard):
    player = Player()
    player.psg(register, *values)
    assert (player.ear.playing(), player.ear.take(), player.ear.take()) == ({}, heard, {})


def test_key_clicks_and_fm():
    player = Player()
    player.out(0xAB, 15, 14)
    player.out(0x7D, 5)
    for register, value in (16, 7), (17, 0):
        player.out(0x7C, register)
        player.out(0x7D, value)
    assert player.ear.take() == {"key clicks": 2, "FM register 0": 5, "FM register 16": 7}
    assert "key clicks" not in player.ear.take()


def test_the_fifth_channel_of_the_scc_has_the_wave_of_the_fourth():
    player = Player("konami-scc")
    registers = player.board.scc.registers
    registers[:128] = range(128)
    registers[128:145] = bytes.fromhex("01f1 02f2 03f3 04f4 05f5  0f f0 09 08 f1  13 20")
    assert player.ear.take() == {
        **{"SCC 1 volume": 15, "SCC 1 period": 0x101, "SCC 1 wave": bytes(range(32)).hex()},
        **{"SCC 5 volume": 1, "SCC 5 period": 0x505, "SCC 5 wave": bytes(range(96, 128)).hex()},
        "SCC deformation": 0x20,
    }
    for value in range(4):
        player.board.scc.on_write.emit((0, 20, value))
    assert player.ear.take()["SCC register 20"] == "00 01 02 03"
