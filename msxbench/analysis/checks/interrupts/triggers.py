"""Where it pays to look ahead: at instructions that seem to use what the handler uses."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from msxbench.analysis.checks.interrupts.hooks import HOOKS
from msxbench.analysis.checks.interrupts.sample import Knowledge
from msxbench.analysis.checks.interrupts.settings import SETTINGS
from msxbench.msx.ports import VDP_CONTROL

_OUT, _LD_A, _LD_C, _LD_BC, _LD_SP, _LD_SP_HL = 0xD3, 0x3E, 0x0E, 0x01, 0x31, 0xF9
_PREFIXES = (0xDD, 0xED, 0xFD)
# Loads of an address, and from or to one.
_WITH_ADDRESS = (0x01, 0x11, 0x21, 0x22, 0x2A, 0x32, 0x3A, 0x43, 0x4B, 0x53, 0x5B)
_CHOOSES_STATUS = re.compile(bytes([_LD_A, 0x8F, _OUT, VDP_CONTROL]))


def _is_one_of(code: bytes, values: Iterable[int]) -> NDArray[np.bool_]:
    """For each byte. It is ten times as quick as `np.isin`."""
    table = bytearray(256)
    for value in values:
        table[value] = 1
    return np.frombuffer(code.translate(table), bool)


def suspect_bytes(code: bytes, known: Knowledge, is_bios: bool) -> bytes:
    """For each byte of a bank, whether such an instruction may start there. Data may match too."""
    data = code + b"\0\0"
    ports = [setting.port for setting in SETTINGS if setting.name in known.choosers]
    found = _is_one_of(code, (_OUT, _LD_C, _LD_BC)) & _is_one_of(data[1:-1], ports)
    if not is_bios:
        loads = np.flatnonzero(_is_one_of(code, _WITH_ADDRESS))
        operands = np.frombuffer(data, np.uint8)
        address = operands[loads + 1] | operands[loads + 2].astype(np.intp) << 8
        is_hook = (address >= HOOKS.start) & (address < HOOKS.stop)
        is_named = np.zeros(len(code), bool)
        is_named[loads] = known.reads[address] | known.writes[address] | is_hook
        found |= is_named | _is_one_of(code, (_LD_SP, _LD_SP_HL))
        found[:-1] |= is_named[1:] & _is_one_of(code[:-1], _PREFIXES)
        found[[choice.start() for choice in _CHOOSES_STATUS.finditer(code)]] = True
    return found.tobytes()
