"""Small programs with one planted mistake each, and how to mend it.

`{wrong / right}` is the only difference between a program and its clean twin. The line that should
be blamed ends in `;!`.
"""

import re
from functools import cache
from typing import NamedTuple

from msxbench import Machine
from msxbench.analysis.checks import check
from msxbench.program import Program
from tests.sources import cartridge, lines

IDLE = "idle: | ei | halt | jr idle"
VARIABLES = "ram | first: | ds 16 | counter: | ds 1 | pointer: | ds 2 | buffer: | ds 64 | endram"
AT_VRAM = "di | xor a | out (0x99),a | ld a,0x58 | out (0x99),a"
# Every turn goes on long enough to meet the picture.
EACH_FRAME = f"again: | ei | halt | ld d,200 | turn: | {AT_VRAM} | ld hl,0x4000 | ld bc,0x2098"
NEXT_TURN = "dec d | jr nz,turn | jr again"
OWN_SLOT = (
    "call 0x138 | rrca | rrca | and 3 | ld c,a | ld b,0 | ld hl,0xFCC1 | add hl,bc | or (hl) | "
    "ld c,a | inc hl | inc hl | inc hl | inc hl | ld a,(hl) | and 0x0C | or c"
)
PAGE_2 = "org 0x8100 | table: | db 1,2,3"
FILL = "ld a,32 | out (0x99),a | ld a,0x91 | out (0x99),a | ld hl,fill | ld bc,0x0F9B"
FILL_DATA = "fill: | dw 0,0,0,0,256,200 | db 0x55,0,0xC0"
UNTIL_READY = (
    "ready: | ld a,2 | out (0x99),a | ld a,0x8F | out (0x99),a | in a,(0x99) | rra | jr c,ready | "
    "xor a | out (0x99),a | ld a,0x8F | out (0x99),a | ret"
)
SPRITES = (
    "ld hl,0x3800 | ld bc,8 | ld a,255 | call 0x56 | ld hl,table | ld de,0x1B00 | ld bc,21 | "
    "call 0x5C ;!"
)
BURN = "burn: | dec bc | ld a,b | or c | jr nz,burn | ret"


class Case(NamedTuple):
    name: str
    text: str
    model: str = "msx1"

    def program(self, planted):
        chosen = re.sub(r"\{(.*?) / (.*?)\}", lambda both: both[1 if planted else 2], self.text)
        return cartridge(lines(chosen))

    def findings(self, planted, bare=False):
        return _findings(self, planted, bare)


@cache
def _findings(case, planted, bare):
    program = Program(case.program(planted).data) if bare else case.program(planted)
    # The runs from other slots take most of the time, so only some cases have them.
    has_slots = case.name == "slot-assumption" or (planted and not bare and case.name == "runaway")
    frames = 24 if case.model == "msx2" or case.name == "frame-overrun" else 9
    machines = [case.model] if has_slots else []
    # So does looking ahead at interrupts, which must raise no alarm in the clean twins.
    ignore = ["interrupt-race", "interrupt-clobber"] if planted or bare else []
    outcome = check(Machine(program, model=case.model), frames, ignore, machines=machines)
    assert outcome.error is None
    return outcome.findings


CASES = {
    "otir": Case(
        "vram-too-fast", f"{EACH_FRAME} | {{otir ;! / byte: | outi | jp nz,byte}} | {NEXT_TURN}"
    ),
    "one cycle short": Case(
        "vram-too-fast",
        f"{EACH_FRAME} | outi | {{nop | nop / inc hl | nop}} | outi ;! | {NEXT_TURN}",
    ),
    "only in the picture": Case(
        "vram-too-fast",
        f"again: | ei | halt | {AT_VRAM} | ld bc,{{1000 / 1}} | call burn | ld bc,0x8098 | "
        f"ld hl,0x4000 | otir ;! | jr again | {BURN}",
    ),
    "only with the display on": Case(
        "vram-too-fast", f"call {{0x44 / 0x41}} | {EACH_FRAME} | otir ;! | {NEXT_TURN}"
    ),
    "reading": Case(
        "vram-too-fast",
        f"{EACH_FRAME} | in a,(0x98) | {{nop / nop | nop | nop | nop}} | in a,(0x98) ;! | "
        + NEXT_TURN,
    ),
    "V9938 in text mode": Case(
        "vram-too-fast",
        f"xor a | call 0x5F | {EACH_FRAME} | outi | {{ / nop}} | outi ;! | {NEXT_TURN}",
        "msx2",
    ),
    "V9938 with the display off": Case(
        "vram-too-fast",
        f"ld a,{{2 / 5}} | call 0x5F | call 0x41 | {EACH_FRAME} | out (0x98),a | out (0x98),a ;! | "
        + NEXT_TURN,
        "msx2",
    ),
    "latch": Case(
        "vdp-latch", f"{{ei / di}} | xor a | out (0x99),a ;! | ld a,0x87 | out (0x99),a | {IDLE}"
    ),
    "ei too early": Case(
        "vdp-latch",
        f"di | xor a | out (0x99),a | {{ei | ld a,0x87 / ld a,0x87 | ei}} | "
        f"out (0x99),a ;! | {IDLE}",
    ),
    "a branch": Case(
        "uninitialised-read",
        f"{{ / ld (counter),a}} | ld a,(counter) ;! | ld b,a | cp 3 | jr z,idle | {IDLE} | "
        + VARIABLES,
    ),
    "a counter": Case(
        "uninitialised-read",
        f"ld hl,counter | {{ / ld (hl),255}} | inc (hl) ;! | {IDLE} | {VARIABLES}",
    ),
    "only fetched": Case(
        "uninitialised-read",
        f"{{ / ld (counter),a}} | ld a,(counter) ;! | ld (buffer),a | {IDLE} | {VARIABLES}",
    ),
    "paging itself out": Case(
        "slot-assumption", f"di | {{ld a,0xF4 / in a,(0xA8)}} | out (0xA8),a ;! | {IDLE}"
    ),
    "half a pointer": Case(
        "uninitialised-read",
        f"ld hl,0x4000 | {{ld (pointer),a / ld (pointer),hl}} | ld hl,(pointer) ;! | ld a,(hl) | "
        f"{IDLE} | {VARIABLES}",
    ),
    "through a copy": Case(
        "uninitialised-read",
        "ld ix,first | ld (ix+2),1 | ld hl,first | ld de,buffer | ld bc,16 | ldir | call pause | "
        f"ld a,(buffer+{{3 / 2}}) ;! | or a | jr z,idle | {IDLE} | pause: | ei | halt | ret | "
        + VARIABLES,
    ),
    "one bit": Case(
        "uninitialised-read",
        f"ld hl,counter | set 2,(hl) | ld a,(hl) ;! | and {{6 / 4}} | add a,a | {IDLE} | "
        + VARIABLES,
    ),
    "by the BIOS": Case(
        "uninitialised-read",
        f"ld hl,{{buffer / start}} | ld de,0x1800 | ld bc,32 | call 0x5C ;! | {IDLE} | {VARIABLES}",
    ),
    "variable in ROM": Case(
        "rom-write", f"ld ({{lives / counter}}),a ;! | {IDLE} | lives: | db 3 | {VARIABLES}"
    ),
    "null pointer": Case("rom-write", f"ld ix,{{0 / 0xC000}} | ld (ix+5),1 ;! | {IDLE}"),
    "by a jump into the BIOS": Case(
        "rom-write",
        f"call fetch | {IDLE} | fetch: | ld hl,0 | ld de,{{start / 0xC000}} | ld bc,4 | jp 0x59 ;!",
    ),
    "small stack": Case(
        "stack-overflow",
        f"ld sp,top | ld b,{{20 / 5}} | call deep | ld sp,0xF380 | {IDLE} | deep: | dec b | "
        "call nz,deep ;! | ret | ram | score: | ds 2 | area: | ds 32 | top: | endram",
    ),
    "leak": Case(
        "stack-overflow",
        f"ld sp,0xC100 | ld b,100 | leak: | push hl ;! | {{ / pop hl}} | djnz leak | "
        f"ld sp,0xF380 | {IDLE} | {VARIABLES}",
    ),
    "variables with no declaration": Case(
        "stack-overflow",
        "ld a,3 | ld (0xC0F1),a | ld sp,0xC100 | ld b,{8 / 6} | call deep | ld a,(0xC0F1) | "
        f"ld sp,0xF380 | {IDLE} | deep: | dec b | call nz,deep ;! | ret",
    ),
    "stack in ROM": Case("stack-overflow", "ld sp,{0x7000 / 0xE000} | push hl ;! | jr $"),
    "clearing too much": Case(
        "stack-overflow",
        "ld sp,0xD000 | ld hl,0xE000 | ld de,0xE001 | ld bc,{0x1390 / 0x137F} | ld (hl),0 | "
        f"ldir ;! | {IDLE}",
    ),
    "work area": Case("stack-overflow", f"ld ({{0xF700 / 0xF3DB}}),a ;! | {IDLE}"),
    "halt": Case("di-halt", f"{{di / ei}} | halt ;! | {IDLE}"),
    "polling": Case(
        "di-halt",
        f"ld hl,0xFC9E | ld a,(hl) | {{di / ei}} | wait: | cp (hl) ;! | jr z,wait | {IDLE}",
    ),
    "missing ret": Case(
        "runaway", f"call draw | {IDLE} | draw: | inc a | {{ / ret}} | shape: | db 1,2,3,4 ;!"
    ),
    "unwritten RAM": Case(
        "runaway", f"ld a,0xC9 | ld (0xC000),a | call {{0xC100 / 0xC000}} ;! | {IDLE}"
    ),
    "a jump to RAM": Case("runaway", f"xor a | jp {{z / nz}},0xD000 ;! | {IDLE}"),
    "a bad table": Case("runaway", f"ld hl,{{0xD000 / idle}} | jp (hl) ;! | {IDLE}"),
    "a missing pop": Case(
        "runaway", f"call work | {IDLE} | work: | ld hl,0xD000 | push hl | {{ / pop hl}} | ret ;!"
    ),
    "into the padding": Case("runaway", f"ld hl,{{0x7000 / idle}} | jp (hl) ;! | {IDLE}"),
    "into the BIOS": Case("runaway", f"ld hl,{{0x3456 / idle}} | push hl | ret ;! | {IDLE}"),
    "restart": Case("runaway", f"xor a | jp {{z / nz}},0 ;! | {IDLE}"),
    "port A as output": Case(
        "psg-direction", f"ld a,7 | out (0xA0),a | ld a,{{0xFF / 0xBF}} | out (0xA1),a ;! | {IDLE}"
    ),
    "through WRTPSG": Case(
        "psg-direction", f"ld a,7 | ld e,{{0x38 / 0xB8}} | call 0x93 ;! | {IDLE}"
    ),
    "second command": Case(
        "vdp-busy",
        f"ld a,5 | call 0x5F | di | call ready | {FILL} | otir | {{ / call ready}} | {FILL} | "
        f"otir ;! | {IDLE} | {UNTIL_READY} | {FILL_DATA}",
        "msx2",
    ),
    "slot 1": Case(
        "slot-assumption",
        f"{{ld a,1 / {OWN_SLOT}}} | ld h,0x80 | call 0x24 ;! | ld a,(table) | {IDLE} | {PAGE_2}",
    ),
    "no subslots": Case(
        "slot-assumption",
        f"{{call 0x138 | rrca | rrca | and 3 / {OWN_SLOT}}} | ld h,0x80 | call 0x24 ;! | "
        f"ld a,(table) | {IDLE} | {PAGE_2}",
    ),
    "a look at slot 1": Case(
        "slot-assumption",
        f"{{ld a,1 / {OWN_SLOT}}} | ld hl,0x4000 | call 0x0C | cp 'A' | jr z,idle | "
        f"halt ;! | {IDLE}",
    ),
    "PSG register 16": Case(
        "machine-assumption",
        f"di | ld a,{{16 / 15}} | out (0xA0),a ;! | in a,(0xA2) | {IDLE}",
    ),
    "five sprites": Case(
        "sprite-overflow",
        f"{SPRITES} | {IDLE} | table: | db 50,0,0,15,50,20,0,15,50,40,0,15,50,60,0,15 | "
        "db {57 / 58},80,0,15,208",
    ),
    "slow loop": Case(
        "frame-overrun",
        "again: | ei | halt | ld bc,{2400 / 1700} | call burn | jr again | "
        "burn: | dec bc | ld a,b | or c | jr nz,burn | ret",
    ),
    "slow loop that polls": Case(
        "frame-overrun",
        "again: | ei | ld hl,0xFC9E | ld a,(hl) | wait: | cp (hl) | jr z,wait | "
        f"ld bc,{{2400 / 1700}} | call burn | jr again | {BURN}",
    ),
}
