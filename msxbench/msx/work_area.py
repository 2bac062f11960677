"""Variables of the BIOS and of BASIC, under their standard names."""

USRTAB = 0xF39A  # the addresses of USR0 to USR9
LINL40, LINL32, LINLEN, CRTCNT = 0xF3AE, 0xF3AF, 0xF3B0, 0xF3B1
TXTNAM = 0xF3B3  # five table addresses for each of screens 0 to 3
CLIKSW, CSRY, CSRX = 0xF3DB, 0xF3DC, 0xF3DD
RG0SAV, RG8SAV, RG25SAV = 0xF3DF, 0xFFE7, 0xFFFA
STATFL = 0xF3E7
FORCLR = 0xF3E9  # followed by the background's and the border's
ATRBYT = 0xF3F2
PUTPNT, GETPNT, KEYBUF = 0xF3F8, 0xF3FA, 0xFBF0
KEYBUF_SIZE = 40
BUF = 0xF55E  # the line that was typed
SX, ARG = 0xF562, 0xF56F  # of a V9938 command
VALTYP, DSCTMP, DAC = 0xF663, 0xF698, 0xF7F6  # the argument of USR: its type, string or number
MEMSIZ, STKTOP = 0xF672, 0xF674
FNKSTR = 0xF87F
DPPAGE, ACPAGE = 0xFAF5, 0xFAF6
BOTTOM, HIMEM = 0xFC48, 0xFC4A
JIFFY = 0xFC9E
SCRMOD, OLDSCR = 0xFCAF, 0xFCB0
SAVENT = 0xFCBF  # the start address of the last BLOAD file
SLTTBL = 0xFCC5  # copies of the four subslot registers
H_KEYI, H_TIMI = 0xFD9A, 0xFD9F  # the hooks that each interrupt calls
HOOK_SIZE = 5
