"""Our own dialect: sjasmplus's, but refusing what is more likely a mistake than meant."""

from collections.abc import Sequence

from msxbench.assembler.dialects.sjasmplus import defines, fakes, mistakes, structs
from msxbench.assembler.dialects.sjasmplus.grammar import grammar
from msxbench.assembler.dialects.sjasmplus.language import DIRECTIVES, Sjasmplus, with_warning
from msxbench.assembler.directives import control, msx
from msxbench.assembler.directives.data import named, perform
from msxbench.assembler.passes import variables
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax import advice, instructions
from msxbench.assembler.syntax.instructions import Operand
from msxbench.assembler.syntax.statements import Action, Kind, Statement

_BRACKETS_ONLY_GROUP = ("bit", "set", "res", "rst", "im", "in", "out")


def _is_defined(asm: Assembly, statement: Statement) -> bool:
    name = statement.rest
    if defines.is_defined(asm, statement):
        return True
    if asm.symbols.find(asm.candidates(name)):
        message = (
            f"'{statement.word}' sees only defines, and {quoted(name)} is a symbol; "
            f"write 'if {name}' to test its value, or 'if exist {name}'"
        )
        asm.reports.warn("ifdef-symbol", message, name)
    return False


def _end(asm: Assembly, statement: Statement) -> None:
    mistakes.check_end(asm)
    control.end(asm, statement)


class Msxbench(Sjasmplus):
    name = "msxbench"
    grammar = grammar(real=True)
    directives = DIRECTIVES | control.both_ways("ifdef", "ifndef", _is_defined) | named("end", _end)
    lenient = frozenset({"ignored"})
    last_folder_first = False
    include_order = Dialect.include_order
    ctrl_z = Dialect.ctrl_z
    fixed_passes = 0
    skip = staticmethod(mistakes.check_skipped)

    def compile(self, statement: Statement) -> tuple[bytes | Action, Kind]:
        word, rest = statement.word.lower(), statement.rest
        if word in ("ds", "defs") and len(self.text_of(rest) or b"") > 1:
            raise Problem(f"'{word}' reserves space; store text with 'db'", rest)
        if word in ("dg", "defg") and set(rest) - set(" \t'\"") == {"0", "1"}:
            raise Problem(f"'{word}' takes 0 for a set bit; write '.', or use 'db %0101'", rest)
        if not word:
            return self._without_word, "data"
        return super().compile(statement)

    def _without_word(self, asm: Assembly, statement: Statement) -> None:
        mistakes.refuse_macro_in_column_0(asm, statement)
        if not statement.label and (hint := advice.for_line(statement.rest)):
            raise Problem(f"unexpected {quoted(statement.rest)}{hint}", statement.rest)
        super().compile(statement)  # which says what is unexpected

    def unknown(self, asm: Assembly, statement: Statement) -> None:
        if not structs.find(asm, statement.word):
            mistakes.refuse_macro_in_column_0(asm, statement)
            if hint := mistakes.advice_for_unknown(asm, statement):
                if statement.label:
                    asm.label(statement.label)
                raise Problem(f"unknown instruction {quoted(statement.word)}{hint}", statement.word)
        super().unknown(asm, statement)

    def encode(self, mnemonic: str, rest: str, *each: Sequence[Operand]) -> bytes | Action:
        if len(each) > 1:
            if not instructions.resolve(self, mnemonic, each[-1]):  # so name all of the line
                return instructions.encode(self, mnemonic, [o for part in each for o in part])
            is_plain = mnemonic in ("push", "pop") or "" in self.split(rest)
            if not is_plain and any(len(operands) == 1 for operands in each):
                encoded = instructions.encode(self, mnemonic, *each)
                return with_warning(encoded, "two-instructions", _several(mnemonic, each), rest)
            return super().encode(mnemonic, rest, *each)
        encoded = instructions.encode(self, mnemonic, *each)
        if "(" in rest and mnemonic not in _BRACKETS_ONLY_GROUP and "B" not in self.syntax:
            return self._with_bracket_check(encoded, mnemonic, each[0])
        return encoded

    def _with_bracket_check(
        self, encoded: bytes | Action, mnemonic: str, operands: Sequence[Operand]
    ) -> bytes | Action:
        shape, _, text = operands[-1]
        is_value = shape == "n" or (shape == "(n)" and not instructions.exists(mnemonic, operands))
        if not is_value or "(" not in text:
            return encoded
        is_jump = mnemonic in fakes.JUMPS
        is_word = is_jump or operands[0].shape in (*fakes.HALVES, "sp")

        def run(asm: Assembly, _: Statement) -> None:
            if is_jump and shape == "(n)":
                mistakes.check_jump(asm, mnemonic, text)
            else:
                mistakes.check_brackets(asm, text, is_word=is_word)
            perform(asm, encoded)

        return run

    def substitute(self, asm: Assembly, text: str) -> str:
        result = super().substitute(asm, text)
        if result != text:
            mistakes.check_library_label(asm, text, result)
            mistakes.check_arguments(asm, text, result, super().substitute)
        return result

    def define_label(self, asm: Assembly, label: str) -> str:
        name = super().define_label(asm, label)
        if f"{label}:" not in asm.statement.text and label.lower() not in self._no_labels:
            asm.state(mistakes.BareLabels).append((label, name, asm.where))
        return name

    def link(self, asm: Assembly) -> None:
        super().link(asm)
        mistakes.check_bare_labels(asm)
        mistakes.check_register_names(asm)
        variables.check_sharing(asm)
        variables.check_places(asm)
        bload = asm.state(msx.MsxLayout).bload
        if bload and bload.image:
            bload.image.exclusive = True
        if bload or asm.mapper:
            mistakes.check_phase_is_closed(asm)


def _several(mnemonic: str, each: Sequence[Sequence[Operand]]) -> str:
    written = [f"{mnemonic} {','.join(o.text for o in operands)}" for operands in each]
    operands = [operand for operands in each for operand in operands]
    shapes, texts = [o.shape for o in operands], [o.text for o in operands]
    if len(shapes) == 2 and instructions.usual_spellings(mnemonic, operands):
        hint = f"; write {quoted(written[1])}"
    elif len(shapes) == 2:
        hint = advice.for_instruction(mnemonic, shapes, texts)
    else:
        hint = ""
    hint = hint or "; if both are meant, put ':' between them"
    return f"this would be {quoted(written[0])} and then {quoted(written[1])}{hint}"
