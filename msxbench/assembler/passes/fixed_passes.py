"""Assemblers that stop after so many passes, and then store values that have not settled.

Our passes go on until all is settled. Where that may have made a difference, the source is run
again in the other's way, with each forward reference taken from the pass before.
"""

from collections.abc import Callable, Sequence

from msxbench.assembler import limits
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.fitting import statement_at
from msxbench.assembler.passes.resolving import resolve_bytes, resolve_symbols
from msxbench.assembler.problems import Fatal
from msxbench.assembler.syntax.statements import Where
from msxbench.assembler.syntax.symbols import Later, Symbols, Value


class _Impatient(Symbols):
    has_missed = False

    def look_up(self, names: Sequence[str], written: str, where: Where) -> Value:
        value = super().look_up(names, written, where)
        if not isinstance(value, Later):
            return value
        self.has_missed |= not any(n in self.values or n in self.earlier_values for n in names)
        return self.guess(value)


def may_be_unsettled(asm: Assembly, passes: int) -> bool:
    """A quick test, which spares most sources the slow one."""
    symbols, fixed = asm.symbols, asm.first_dialect.fixed_passes
    if not fixed or "relocations" in asm.waiting.facts:  # those are found from values that wait
        return False
    values, earlier = symbols.values, symbols.earlier_values
    needed_early = symbols.guessed if fixed > 2 else symbols.awaited
    return (
        passes >= fixed
        or (fixed == 2 and bool(asm.waiting.guesses))
        or symbols.has_chains
        or not needed_early.isdisjoint(symbols.waited)
        or any(earlier.get(name, values[name]) != values[name] for name in symbols.waited)
    )


def check_settled(settled: Assembly, run: Callable[[Assembly], None]) -> None:
    dialect, asm = settled.first_dialect, None
    done, most, longest = 0, dialect.fixed_passes, 0
    while done < most:
        settings = settled.settings._replace(patience=limits.ERRORS_WHILE_GUESSING)
        asm = Assembly(dialect, settings, settled.sources, asm, _Impatient)
        symbols = asm.symbols
        assert isinstance(symbols, _Impatient)
        try:
            run(asm)
        except Fatal:
            return
        resolve_symbols(asm)
        done, longest = done + 1, max(longest, len(asm.emitter.stream))
        if done == most - 1 and symbols.has_missed:
            most = min(most + 1, dialect.fixed_passes + dialect.extra_passes)
    assert asm
    resolve_bytes(asm)
    if asm.emitter.stream != settled.emitter.stream or (
        dialect.keeps_old_bytes and longest > len(asm.emitter.stream)
    ):
        pairs = enumerate(zip(asm.emitter.stream, settled.emitter.stream, strict=False))
        first = next((at for at, (a, b) in pairs if a != b), len(settled.emitter.stream))
        message = (
            f"{dialect.name} stops after {done} passes, when the bytes here have "
            "not settled; define what they depend on further up"
        )
        settled.reports.warn("unsettled", message, where=statement_at(settled, first))
