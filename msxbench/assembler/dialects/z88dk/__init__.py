"""z80asm, the assembler and linker of z88dk."""
