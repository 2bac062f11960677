"""Programs with one mistake about interrupts each, written as in `mistakes.py`."""

from tests.analysis.mistakes import Case

CLOBBER, RACE, FREEZE = "interrupt-clobber", "interrupt-race", "freeze"
RAM = (
    "ram | count: | ds 2 | shown: | ds 2 | flag: | ds 1 | ticks: | ds 1 | x: | ds 1 | y: | ds 1 | "
    "bank: | ds 1 | below: | ds 32 | buffer: | ds 32 | endram"
)
CLEAR = "di | ld hl,count | ld de,count+1 | ld bc,72 | ld (hl),0 | ldir"
HOOK = f"{CLEAR} | ld a,0xC3 | ld (0xFD9F),a | ld hl,tick | ld (0xFDA0),hl | ei"
KEYI = HOOK.replace("FD9F", "FD9A").replace("FDA0", "FD9B")
MODE_2 = (
    f"{CLEAR} | ld hl,0xE000 | ld de,0xE001 | ld bc,256 | ld (hl),0xE2 | ldir | ld a,0xC3 | "
    "ld (0xE2E2),a | ld hl,tick | ld (0xE2E3),hl | ld a,0xE0 | ld i,a | im 2 | ei"
)
PAGE_2 = "in a,(0xA8) | and 0xCF | or 0x10 | out (0xA8),a"
BANKS = "bank 4 | level: | ds 256,1 | bank 5 | tune: | ds 256,2"
COUNT = "tick: | ld hl,(count) | inc hl | ld (count),hl | ret"
SUM = (
    "main: | ld hl,0 | ld de,3 | ld b,200 | more: | add hl,de | djnz more | ld (shown),hl | jr main"
)
SET_FLAG = "tick: | ld a,1 | ld (flag),a | ret"
WAIT = "main: | xor a | ld (flag),a | wait: | ld a,(flag) ;! | or a | jr z,wait | jr main"
UNMARKED_WAIT = WAIT.replace(" ;!", "")
IDLE = "main: | ei | halt | jr main"
DRAW = "tick: | ld hl,0x1B00 | ld a,100 | jp 0x4D"
LEAVE = "pop af | ei | reti"
LOCK, UNLOCK = "{nop / di}", "ei | nop"


def register(number, value, mark=""):
    return f"ld a,{value} | out (0x99),a | ld a,0x80+{number} | out (0x99),a {mark}"


def case(name, text, model="msx1"):
    return Case(name, f"{text} | {RAM}", model)


def hooked(name, main, tick, model="msx1"):
    return case(name, f"{HOOK} | main: | {main} | jp main | {tick}", model)


CASES = {
    "flags": case(CLOBBER, f"""{MODE_2} | main: | ld a,(x) | cp 200 | jr z,main | jr main
        tick: | {{nop / push af}} | push hl | ld h,a | in a,(0x99) | ld a,h | pop hl
        cp a ;! | {{nop / pop af}} | ei | reti"""),
    "an alternate": case(CLOBBER, f"""{MODE_2} | exx | ld hl,buffer | exx
        main: | exx | ld (hl),1 | ld hl,buffer | exx | ld b,50 | work: | djnz work | jr main
        tick: | push af | in a,(0x99) | exx | {{nop / push hl}} | ld hl,ticks ;! | inc (hl)
        {{nop / pop hl}} | exx | {LEAVE}"""),
    "an index register over a halt": case(CLOBBER, f"""{MODE_2}
        main: | ld ix,x | halt | inc (ix+0) | jr main
        tick: | push af | {{nop / push ix}} | in a,(0x99) | ld ix,ticks ;! | inc (ix+0)
        {{nop / pop ix}} | {LEAVE}"""),
    "on a rare path": case(CLOBBER, f"""{MODE_2} | {SUM}
        tick: | push af | in a,(0x99) | ld a,(ticks) | inc a | ld (ticks),a | cp 21 | jr nz,done
        {{nop / push de}} | ld de,(count) ;! | {{nop / pop de}} | done: | {LEAVE}"""),
    "a slot": hooked(CLOBBER, f"di | {PAGE_2} | ei | ld b,0 | read: | ld a,(0x8000) | djnz read",
        """tick: | in a,(0xA8) | ld b,a | or 0x30 | out (0xA8),a ;! | ld a,b
        {nop / out (0xA8),a} | ret"""),
    "a word read through a pointer": hooked(RACE, f"""ld hl,count | {LOCK} | ld e,(hl) | inc hl
        ld d,(hl) ;! | {UNLOCK} | ld (shown),de""", COUNT),
    "the high byte first": hooked(RACE, f"""{LOCK} | ld a,(count+1) | ld (shown+1),a
        ld a,(count) ;! | {UNLOCK} | ld (shown),a""", COUNT),
    "JIFFY": hooked(RACE, f"""ld ix,0xFC9E | {LOCK} | ld l,(ix+0) | ld h,(ix+1) ;! | {UNLOCK}
        ld (shown),hl""", "tick: | ret"),
    "a count in two steps": hooked(RACE, f"""{LOCK} | ld a,(x) | ld (shown),a | ld a,(y) ;!
        {UNLOCK} | ld (shown+1),a""",
        "tick: | ld hl,x | inc (hl) | ret nz | inc hl | inc (hl) | ret"),
    "a count of 32 bits": hooked(RACE, f"""{LOCK} | ld hl,(count) | ld de,(count+2) ;! | {UNLOCK}
        ld (below),hl""", """tick: | ld hl,(count) | inc hl | ld (count),hl | ld a,h | or l
        ret nz | ld hl,(count+2) | inc hl | ld (count+2),hl | ret"""),
    "a word written in halves": hooked(RACE, f"""ld de,(count) | inc de | ld hl,count | {LOCK}
        ld (hl),e | inc hl | ld (hl),d ;! | {UNLOCK}""",
        "tick: | ld hl,(count) | ld (shown),hl | ret"),
    "a carry by the main program": hooked(RACE, f"""ld b,0 | work: | djnz work | ld hl,count
        {LOCK} | inc (hl) | jr nz,done | inc hl | inc (hl) ;! | done: | {UNLOCK}""",
        "tick: | ld hl,(count) | ld (shown),hl | ret"),
    "a lost tick": hooked(RACE, f"{LOCK} | ld a,(ticks) | dec a | ld (ticks),a ;! | {UNLOCK}",
        "tick: | ld hl,ticks | inc (hl) | ret"),
    "a lost word": hooked(RACE, f"""ld de,10 | {LOCK} | ld hl,(count) | add hl,de
        ld (count),hl ;! | {UNLOCK}""", COUNT),
    "events fetched and cleared": hooked(RACE, f"""{LOCK} | ld a,(flag) | ld b,a | xor a
        ld (flag),a ;! | {UNLOCK}""", "tick: | ld hl,flag | set 2,(hl) | ret"),
    "once in a while": hooked(RACE, f"""ld bc,50000 | burn: | dec bc | ld a,b | or c | jr nz,burn
        {LOCK} | ld a,(ticks) | add a,5 | ld (ticks),a ;! | {UNLOCK}""",
        "tick: | ld hl,ticks | inc (hl) | ret"),
    "an upload by the BIOS": hooked(RACE, """{nop / jr main} | ld hl,0x4000 | ld de,0x1800
        ld bc,768 | call 0x5C ;!""", DRAW),
    "a read of VRAM": hooked(RACE, f"""di | xor a | out (0x99),a | ld a,0x18 | out (0x99),a
        {{ei / nop}} | ex (sp),hl | ex (sp),hl | in a,(0x98) ;! | {UNLOCK}""", DRAW),
    "the PSG": hooked(RACE, f"{LOCK} | ld a,8 | out (0xA0),a | xor a | out (0xA1),a ;! | {UNLOCK}",
        "tick: | xor a | out (0xA0),a | out (0xA1),a | ret"),
    "the keyboard's row": hooked(RACE, f"""{LOCK} | in a,(0xAA) | and 0xF0 | or 3 | out (0xAA),a
        in a,(0xA9) ;! | {UNLOCK}""", "tick: | ret"),
    "the handler chooses status 0": case(RACE, f"""{KEYI} | main: | di | {register(15, 2)}
        {{ei / nop}} | nop | in a,(0x99) ;! | di | {register(15, 0)} | {UNLOCK} | jr main
        tick: | {register(15, 0)} | ret""", "msx2"),
    "status 2 for a moment": hooked(RACE, f"""di | {register(15, 2, ";!")} | {{ei / nop}}
        in a,(0x99) | di | {register(15, 0)} | ei | ld b,0 | work: | djnz work""",
        "tick: | ret", "msx2"),
    "a fill by push": hooked(RACE, f"""{LOCK} | ld (shown),sp | ld sp,buffer+4 ;! | push de
        push de | ld sp,(shown) | {UNLOCK} | ld b,0 | work: | djnz work""", "tick: | ret"),
    "a hook in two pieces": case(RACE, f"""ei | {LOCK} | ld a,0xC3 | ld (0xFD9F),a | ld hl,tick
        ld (0xFDA0),hl ;! | {IDLE} | tick: | ret"""),
    "no ei in the handler": case(FREEZE, f"""{MODE_2} | main: | halt | jr main
        tick: | push af | in a,(0x99) | pop af | {{nop / ei}} | reti ;!"""),
    "no acknowledgement": case(FREEZE, f"""{MODE_2} | {IDLE}
        tick: | push af ;! | {{nop / in a,(0x99)}} | {LEAVE}"""),
    "a line interrupt that nothing reads": case(FREEZE, f"""di | {register(19, 100)}
        {register(0, "{0x10 / 0}", ";!")} | {IDLE}""", "msx2"),
    "unhooked": case(FREEZE, f"""{HOOK} | halt | ld a,{{0xC9 / 0xC3}} | ld (0xFD9F),a ;!
        {UNMARKED_WAIT} | {SET_FLAG}"""),
    "the VDP's interrupt off": case(FREEZE, f"""{HOOK} | di | {register(1, "{0xC0 / 0xE0}", ";!")}
        ei | {UNMARKED_WAIT} | {SET_FLAG}"""),
    "a lock left set": case(FREEZE, f"""{HOOK} | ld a,{{1 / 0}} | ld (x),a | {WAIT}
        tick: | ld a,(x) | or a | ret nz | inc a | ld (flag),a | ret"""),
    "a lock left set by a handler that counts": case(FREEZE, f"""{HOOK} | {WAIT}
        tick: | ld hl,count | inc (hl) | ld a,(x) | or a | ret nz | inc a | ld (x),a | ld (flag),a
        ld a,(count) | cp 5 | {{ret z / nop}} | xor a | ld (x),a | ret"""),
    "the wrong flag, with halt": case(FREEZE, f"""{HOOK} | {WAIT.replace("wait:", "wait: | halt")}
        tick: | ld hl,ticks | inc (hl) | ld a,1 | ld ({{x / flag}}),a | ret"""),
    "JIFFY with no BIOS": case(FREEZE, f"""{MODE_2} | {{nop / im 1}} | main: | ld hl,0xFC9E
        ld a,(hl) | wait: | cp (hl) ;! | jr z,wait | jr main
        tick: | push af | in a,(0x99) | {LEAVE}"""),
    "the wrong status register": case(FREEZE, f"""main: | di | {register(15, "{1 / 2}")}
        wait: | in a,(0x99) ;! | and 0x40 | jr z,wait | {register(15, 0)} | jr main""", "msx2"),
}  # fmt: skip

_RESTORE = "tick: | ld a,5 | ld (0x7000),a | ld a,(tune) | ld a,(bank) | ld (0x7000),a | ret"
_SWITCH = "{nop / ld (bank),a} | ld (0x7000),a %s | ld (bank),a | ld a,(0x8000)"
BANKED_CASES = {
    "the bank before its variable": Case(RACE, f"""{PAGE_2} | {HOOK} | main: | ld a,4
        {_SWITCH % ";!"} | di | ld a,6 | {_SWITCH % ""} | ei | ld b,0 | work: | djnz work
        jr main | {_RESTORE} | {RAM} | {BANKS} | bank 6 | db 0"""),
    "the handler's bank paged out": Case(RACE, f"""{PAGE_2} | ld a,5 | ld (0x7000),a | {HOOK}
        main: | {LOCK} | ld a,4 | ld (0x7000),a ;! | ld a,(level) | ld a,5 | ld (0x7000),a
        {UNLOCK} | ld b,0 | work: | djnz work | jr main
        tick: | ld a,(tune) | ld (x),a | ret | {RAM} | {BANKS}"""),
}  # fmt: skip

_TITLE = "main: | halt | ld a,(flag) | or a | jr z,main | over: | jr over"
CLEAN = {
    "two bytes side by side": hooked("", "ld a,(x) | ld e,a | ld a,(y) | ld d,a | ld (shown),de",
        "tick: | ld hl,x | inc (hl) | inc hl | inc (hl) | ret"),
    "a count beside a byte of flags": hooked("", "ld a,(x) | ld hl,y | bit 0,(hl) | ld (shown),a",
        "tick: | ld hl,x | inc (hl) | inc hl | res 0,(hl) | ret"),
    "reading until it is steady": hooked("", """ld a,(count+1) | ld h,a | ld a,(count) | ld l,a
        ld a,(count+1) | cp h | jr nz,main | ld (shown),hl""", COUNT),
    "a flag that is tested and cleared": case("", f"""{HOOK} | main: | ld a,(flag) | or a
        jr z,main | xor a | ld (flag),a | jr main | {SET_FLAG}"""),
    "a lock": hooked("", """ld a,1 | ld (flag),a | ld hl,0x1800 | call 0x4D | xor a | ld (flag),a
        ld b,0 | work: | djnz work""",
        "tick: | ld a,(flag) | or a | ret nz | ld hl,0x1B00 | jp 0x4D"),
    "alternates that only the handler uses": case("", f"""{MODE_2} | {SUM}
        tick: | ex af,af' | exx | in a,(0x99) | inc hl | ld de,5 | exx | ex af,af' | ei | reti"""),
    "registers that are dead at the halt": case("", f"""{MODE_2}
        main: | halt | ld hl,x | inc (hl) | jr main
        tick: | in a,(0x99) | ld hl,ticks | inc (hl) | ei | reti"""),
    "a finished demo": case("", f"{HOOK} | {IDLE} | {COUNT}"),
    "a title that waits for one key": case("", f"""{HOOK} | {_TITLE}
        tick: | ld a,4 | call 0x141 | cp 0xDF | ret nz | ld (flag),a | ret"""),
    "a title that waits for a long tune": case("", f"""{HOOK} | {_TITLE}
        tick: | ld hl,(count) | inc hl | ld (count),hl | ld a,h | cp 30 | ret nz
        ld (flag),a | ret"""),
    "a demo that counts to its end": case("", f"""{HOOK} | main: | halt | ld hl,x | inc (hl)
        ld a,(hl) | cp 9 | jr c,main | over: | halt | jr over | tick: | ret"""),
    "a title that waits in two stages": case("", f"""{HOOK} | {_TITLE}
        tick: | ld a,(x) | or a | jr z,count_on | ld (flag),a | ret
        count_on: | ld hl,ticks | inc (hl) | ret nz | ld hl,y | inc (hl) | bit 3,(hl) | ret z
        ld a,1 | ld (x),a | ret"""),
    "a title that the handler times by JIFFY": case("", f"""{HOOK} | {_TITLE}
        tick: | ld hl,(0xFC9E) | ld a,h | cp 30 | ret nz | ld (flag),a | ret"""),
    "CHGET": case("", "main: | call 0x9F | jr main"),
}  # fmt: skip
