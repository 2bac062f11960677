"""Telling a program for MSX-DOS, which every build asks, without loading the code for disks."""

from msxbench.program import Program


def program_is_for_dos(program: Program) -> bool:
    """A .com file, or a source whose first byte is at 0100h."""
    return program.is_for_dos
