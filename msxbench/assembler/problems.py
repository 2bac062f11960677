"""What goes wrong in a statement, before it is given a place and becomes a diagnostic."""

from typing import Any

from msxbench.errors import Span

# Likely mistakes that still give bytes. Each is an error, unless the dialect's own assembler
# lets it through or the project lowers it.
WARNINGS = {
    "truncated": "a value is cut to fit",
    "mnemonic-label": "an instruction, directive or macro in column 0 is taken for a label",
    "stray-end": "an endif, endm or the like closes nothing",
    "unclosed-block": "a block is still open at the end of the source",
    "redefined": "a symbol or define is given a second value",
    "negative-size": "a negative amount of space is reserved",
    "address-overflow": "the address runs past FFFFh",
    "overflow": "code runs past the limit that its `org` gives",
    "overlap": "bytes are placed over earlier ones",
    "output-again": "`output` begins a file again, and so drops its bytes",
    "ram-data": "a variable in RAM is given a value, which nothing would store",
    "two-instructions": "`sub a,b` and the like are taken for two instructions",
    "register-name": "a symbol has the name of a register, which an instruction takes instead",
    "brackets": "brackets look like memory where the instruction reads none",
    "macro-argument": "an operator in a macro takes only a part of an argument",
    "shared-ram": "a variable has the address of another, or of code",
    "ifdef-symbol": "`ifdef` asks about a symbol, but sees only defines",
    "after-end": "code follows `end`, and is left out",
    "undeclared-global": "a name from another module is used without `.globl`",
    "no-device": "`page`, `slot` or `mmu` stands where there is no `device`",
    "unknown-escape": "a backslash in a string is followed by no known escape",
    "unrelocatable": "a value in relocatable code cannot be put in the relocation table",
    "spectrum-memory": "bytes are taken from where a ZX Spectrum device has contents of its own",
    "unsettled": "the dialect's own assembler stops before all values have settled",
    "extra-text": "text after a statement is ignored",
    "ignored": "a directive has no effect here",
    "user": "the source itself asks for a warning",
}


class Problem(Exception):
    """A statement cannot be assembled. `token` is the text to underline."""

    def __init__(self, message: str, token: str = "", where: Any = None) -> None:
        super().__init__(message)
        self.message = message
        self.token = token
        self.where = where  # a `Where`, if the fault is not in the current statement


class Fatal(Exception):
    """A limit is passed or a file is missing, so that going on would only add false errors."""

    def __init__(self, message: str, token: str = "", span: Span | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.token = token
        self.span = span  # if the fault is not in the current statement


def quoted(text: str) -> str:
    """Source text for a message: in quotes, and short."""
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"
