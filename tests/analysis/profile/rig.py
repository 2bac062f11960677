"""Small programs to profile, and their cycles."""

from msxbench import Machine
from msxbench.program import Program
from tests.sources import cartridge, lines

IDLE = "idle: | ei | halt | jr idle"
# From Zilog's timings and a wait state for each M1 cycle.
CALL, RET, LD_B, DJNZ, DJNZ_END = 18, 11, 8, 14, 9
DELAY = "delay: | ld b,200 | spin: | djnz spin | ret"
DELAY_CYCLES = LD_B + 199 * DJNZ + DJNZ_END + RET
FRAME = 228 * 262


def started(text, bare=False, mapper="plain", **options):
    program = cartridge(lines(text), mapper)
    machine = Machine(Program(program.data) if bare else program, **{"model": "msx1", **options})
    machine.run_until(program.symbols["start"])
    return machine, program.symbols
