"""What a board holds before its first instruction."""

import gc
import weakref

import pytest

from msxbench.hardware.board import Board, Parts
from msxbench.hardware.cpu.record import name_registers
from msxbench.hardware.device import NEVER
from msxbench.msx.models import MODELS
from tests.hardware.video.rig import Rig

BLANK_VDP = {
    **{"address": 0, "buffer": 0, "latch": 0, "latched": False, "status": 0, "frame": 0},
    **{"checked": 0, "changes": [], "last_changes": [], "hz": 60},
    **{"top": 42 * 228, "last_top": (42 - 262) * 228},
}


def board_of(model, mapper="plain"):
    return Board(Parts(model, 60, bytes(0x8000), bytes(0x4000), bytes(0x8000), mapper))


def test_a_tms9918():
    blank = {"vram": bytes(0x4000), "registers": bytes(8)}
    vdp = Rig(at_vsync=True).vdp
    assert vdp.save() == BLANK_VDP | blank
    assert (vdp.irq, vdp.command_running, vdp.record_picture, vdp.palette) == (0, 0, 0, bytes(32))


def test_a_v9938():
    state = Rig("msx2", at_vsync=True).vdp.save()
    assert state.pop("palette")[-6:] == bytes([0x65, 2, 0x55, 5, 0x77, 7])
    assert state.pop("engine") == dict.fromkeys(
        ["tick", "step", "source_x", "x", "count", "found", "ready", "handed_over"], 0
    )
    assert state == {
        **BLANK_VDP,
        **{"vram": bytes(0x20000), "registers": bytes(21) + b"\x3b\x05" + bytes(41)},
        **{"vsync": 0, "lines": 192, "last_lines": 192, "unsupported": ""},
        **dict.fromkeys(["shift_event", "line_event", "second_flag"], NEVER),
        **dict.fromkeys(["last_drop", "shift", "blink_start", "collision_x", "collision_y"], 0),
        **dict.fromkeys(["line_flag", "overscan", "missed_start", "palette_latched"], False),
        **{"slots_before": 0, "slots_change": 0},
    }


@pytest.mark.parametrize(("hz", "at_vsync", "r9"), [(50, False, 2), (50, True, 0), (60, False, 0)])
def test_a_v9938_starts_at_60_hz_unless_the_bioss_start_is_skipped(hz, at_vsync, r9):
    vdp = Rig("msx2", hz, at_vsync).vdp
    assert (vdp.registers[9], vdp.hz) == (r9, 50 if r9 else 60)


def test_the_other_chips():
    board = board_of(MODELS["msx2+"], "konami-scc")
    state = board.save()
    registers = name_registers(state["cpu"]["registers"])
    assert {name for name, value in registers.items() if value == 0xFFFF} == {
        *("af", "bc", "de", "hl", "ix", "iy", "sp", "alt_af", "alt_bc", "alt_de", "alt_hl")
    }
    assert set(registers.values()) == {0, 0xFFFF}
    assert state["slots"] == {"primary": 0, "secondary": [0] * 4}
    assert state["psg"] == {"registers": bytes(16), "selected": 0, "envelope_started": 0}
    assert (state["ppi"], state["reset_status"]) == ({"port_c": 0}, {"status": 0xFF})
    scc = b"\xff" * 128 + bytes(10) + b"\x0f" * 5 + bytes(2)
    assert state["cartridge"]["scc"] == {"registers": scc, "rotating_since": 0}
    clock = {"selected": 0, "mode": 8, "counted_to": 0}
    nibbles = [0] * 6 + [2, 1, 0, 1] + [0] * 13 + [1] + [0] * 28
    assert state["clock"] == clock | {"nibbles": nibbles}
    assert (board.psg.joysticks, board.ppi.rows) == ([0, 0], [0xFF] * 16)
    assert (board.cpu.listening, board.cpu.tracing.is_on, board.cpu.halted) == (True, False, False)


def test_ram_has_its_models_pattern_and_a_state_keeps_only_what_is_not_blank():
    model = MODELS["msx1"]._replace(ram_pattern=b"abc")
    banks = board_of(model).save()["ram"]["banks"]
    assert b"".join(banks.values()) == (b"abc" * 0x6000)[:0x10000]
    blank = board_of(model._replace(ram_pattern=b"\xff"))
    assert blank.save()["ram"] == {"banks": {}}
    blank.ram.load({"banks": {"7": banks["7"]}})
    assert blank.save()["ram"] == {"banks": {"7": banks["7"]}}
    blank.ram.load({"banks": {}})
    assert blank.save()["ram"] == {"banks": {}}


def test_a_state_brings_the_mapper_the_reset_flag_and_the_scc_along():
    board, other = (board_of(MODELS["msx2+"], "konami-scc") for _ in range(2))
    board.ports.write(0xF4, 0x01)
    board.ports.write(0xFE, 5)
    board.slots.page_in(board.cartridge, 2)
    board.slots.poke(0x9000, b"\x3f")
    board.slots.poke(0x9801, b"\x12")
    other.load(board.save())
    assert (other.ports.read(0xF4), other.ram.segments) == (0x7F, [3, 2, 5, 0])
    assert (other.cartridge.read(0x9901), len(other.ram.banks)) == (0x12, 8)


def test_a_dropped_board_is_freed_with_the_callbacks_of_its_core():
    board = board_of(MODELS["msx1"])
    board.cpu.run(100)
    left = [weakref.ref(part) for part in (board.slots, board.ports, board.cpu.core)]
    del board
    gc.collect()
    assert [part() for part in left] == [None] * 3
