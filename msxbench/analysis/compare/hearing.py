"""A frame's sound as what the chips were set to play, whenever in the frame that was."""

from collections import defaultdict
from functools import partial

from msxbench.hardware.board import Board
from msxbench.hardware.sound import scc
from msxbench.hardware.sound.psg import ENVELOPE_SHAPE, MIXER, PORT_A, Write
from msxbench.msx.memory import word_at
from msxbench.msx.ports import FM_ADDRESS, FM_DATA

Heard = dict[str, object]  # such as {"PSG A tone period": 254}; silence is empty
_MOST_SETTINGS = 3  # of a register in one frame; more than that is a sample being played
_NOISE, _VOLUMES, _ENVELOPE_PERIOD = 6, 8, 11
_BY_ENVELOPE = 0x10


class Ear:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._written: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
        self._fm: dict[int, int] = {}
        self._fm_selected = self._clicks = 0
        board.psg.on_write.subscribe(partial(self._note, "PSG"))
        board.ppi.on_click.subscribe(self._click)
        if board.scc:
            board.scc.on_write.subscribe(partial(self._note, "SCC"))
        board.watch.port_write(FM_ADDRESS, self._select_fm)
        board.watch.port_write(FM_DATA, self._write_fm)

    def _note(self, chip: str, write: Write) -> None:
        _, register, value = write
        values = self._written[chip, register]
        if not values or values[-1] != value:
            values.append(value)

    def _click(self, write: Write) -> None:
        self._clicks += 1

    def _select_fm(self, register: int) -> None:
        self._fm_selected = register

    def _write_fm(self, value: int) -> None:
        self._fm[self._fm_selected] = value

    def playing(self) -> Heard:
        fm = {f"FM register {number}": value for number, value in self._fm.items() if value}
        return self._psg() | self._scc() | fm

    def take(self) -> Heard:
        """What sounds now, and what has been played since the last time."""
        heard = self.playing()
        for (chip, register), values in self._written.items():
            if len(values) > _MOST_SETTINGS and (chip != "PSG" or register < PORT_A):
                heard[f"{chip} register {register}"] = bytes(values).hex(" ")
        if self._clicks:
            heard["key clicks"] = self._clicks
        self._written.clear()
        self._clicks = 0
        return heard

    def _psg(self) -> Heard:
        registers = self._board.psg.registers
        heard: Heard = {}
        for number, channel in enumerate("ABC"):
            volume = registers[_VOLUMES + number] & 0x1F
            if not volume:
                continue
            heard[f"PSG {channel} volume"] = min(volume, _BY_ENVELOPE)
            if not registers[MIXER] >> number & 1:
                heard[f"PSG {channel} tone period"] = word_at(registers, 2 * number) & 0xFFF
            if not registers[MIXER] >> number & 8:
                heard[f"PSG {channel} noise period"] = registers[_NOISE] & 0x1F
            if volume & _BY_ENVELOPE:
                heard["PSG envelope period"] = word_at(registers, _ENVELOPE_PERIOD)
                heard["PSG envelope shape"] = registers[ENVELOPE_SHAPE] & 15
                heard["PSG envelope restart"] = ("PSG", ENVELOPE_SHAPE) in self._written
        return heard

    def _scc(self) -> Heard:
        heard: Heard = {}
        if not self._board.scc:
            return heard
        registers = self._board.scc.registers
        for number in range(5):
            volume = registers[scc.VOLUMES + number] & 15
            if volume and registers[scc.ENABLE] >> number & 1:
                name, wave = f"SCC {number + 1}", min(number, 3) * scc.WAVE_LENGTH
                heard[f"{name} volume"] = volume
                heard[f"{name} period"] = word_at(registers, scc.PERIODS + 2 * number) & 0xFFF
                heard[f"{name} wave"] = registers[wave : wave + scc.WAVE_LENGTH].hex()
                heard["SCC deformation"] = registers[scc.DEFORMATION]
        return heard
