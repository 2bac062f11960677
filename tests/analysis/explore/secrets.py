"""Cartridges that crash after some particular keys, each keeping track of them in another way."""

from msxbench.msx.keys import KEY_NAMES
from tests.sources import cartridge, lines

# Returns in a the number of a key that has gone down, or 255. It reads the matrix and the joystick.
_NEW_KEY = """
    new_key: | ei | halt | push bc | push de | push hl | ld hl,rows | ld de,255 | di
    row: | ld a,d | cp 11 | jr z,stick
    in a,(0aah) | and 0f0h | or d | out (0aah),a | in a,(0a9h) | jr compare
    stick: | ld a,14 | out (0a0h),a | in a,(0a2h) | or 0c0h
    compare: | cpl | ld b,(hl) | ld (hl),a | xor b | and (hl) | jr z,next
    ld c,a | ld a,d | add a,a | add a,a | add a,a | dec a
    find: | inc a | rr c | jr nc,find | ld e,a
    next: | inc hl | inc d | ld a,d | cp 12 | jr nz,row
    ld a,e | pop hl | pop de | pop bc | ei | inc a | jr z,new_key | dec a | ret
    ram | rows: | ds 12 | count: | ds 1 | noise: | ds 2 | endram
"""
_START = "ld hl,rows | ld b,15 | clear: | ld (hl),0 | inc hl | djnz clear"


def by_branches(keys, crash="di | halt"):
    steps = "".join(f"call new_key | cp {KEY_NAMES.index(key)} | jr nz,again\n" for key in keys)
    return cartridge(lines(f"{_START} | again: | {steps} {crash} | {_NEW_KEY}"))


def by_table(keys, crash="di | halt"):
    """It also stirs each key into a number that means nothing."""
    return cartridge(
        lines(f"""{_START} | again: | call new_key | ld c,a
        ld hl,(noise) | add hl,hl | add a,l | ld l,a | ld (noise),hl
        ld a,(count) | ld e,a | ld d,0 | ld hl,table | add hl,de
        ld a,c | sub (hl) | sub 1 | sbc a,a | inc e | and e | ld (count),a
        cp {len(keys)} | jr nz,again | {crash} | jr again
        table: | db {",".join(str(KEY_NAMES.index(key)) for key in keys)} | {_NEW_KEY}""")
    )


def by_flag(keys, crash="di | halt"):
    """It takes any keys, and notes whether one was wrong."""
    return cartridge(
        lines(f"""{_START} | again: | ld hl,table | ld bc,{len(keys)}*256
        more: | call new_key | sub (hl) | jr z,right | ld c,1
        right: | inc hl | djnz more | dec c | jr z,again | {crash}
        table: | db {",".join(str(KEY_NAMES.index(key)) for key in keys)} | {_NEW_KEY}""")
    )


def by_pointer(text, crash="jp 0"):
    """Characters from the BIOS, with all of the state in a register."""
    return cartridge(
        lines(f"""again: | ld hl,word | more: | call 9fh | cp (hl) | jr nz,again
        inc hl | ld a,(hl) | or a | jr nz,more | {crash} | word: | db "{text}",0""")
    )


def by_history(keys, crash="di | halt"):
    """It keeps the last few keys, and compares them all from the oldest on."""
    return cartridge(
        lines(f"""{_START} | ld hl,last | ld b,{len(keys)}
        blank: | ld (hl),255 | inc hl | djnz blank
        again: | call new_key | ld hl,last+1 | ld de,last | ld bc,{len(keys) - 1} | ldir | ld (de),a
        ld hl,last | ld de,table | ld b,{len(keys)}
        more: | ld a,(de) | cp (hl) | jr nz,again | inc hl | inc de | djnz more | {crash}
        table: | db {",".join(str(KEY_NAMES.index(key)) for key in keys)} | {_NEW_KEY}
        ram | last: | ds 5 | endram""")
    )
