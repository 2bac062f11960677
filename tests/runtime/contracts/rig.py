"""A machine with one routine, `subject`, under a header."""

from msxbench import Machine
from tests import sources

HEADER = "; in: a\n; out: hl\n; clobbers: af\n"


def build(body, header=HEADER, start="cartridge idle", **options):
    """Instructions are set apart by |, and ! marks the one that is to blame."""
    lines = [line.strip().replace("!", " ; blame") for line in body.split("|")]
    code = "".join(f"{'' if ':' in line else ' '}{line}\n" for line in lines)
    variables = " ram\nkept: ds 2\n endram\n"
    source = f" {start}\n{variables}idle: di\nrest: jr rest\n{header}subject:\n{code}"
    return Machine(sources.build(source), **{"contracts": True, **options})
