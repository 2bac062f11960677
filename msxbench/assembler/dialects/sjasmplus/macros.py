"""Macros and repeats."""

import re

from msxbench.assembler import limits
from msxbench.assembler.dialects.sjasmplus import defines
from msxbench.assembler.dialects.sjasmplus.defines import ID, name_and_rest, split_arguments
from msxbench.assembler.directives import macros
from msxbench.assembler.directives.data import named, operands
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Fatal, Problem, quoted
from msxbench.assembler.syntax.expressions import Parser
from msxbench.assembler.syntax.statements import Block, Directive, Statement


def _macro(asm: Assembly, statement: Statement, block: Block) -> None:
    name, rest = (statement.label, statement.rest) if statement.label else name_and_rest(statement)
    parameters = asm.dialect.split(rest)
    for parameter in parameters:
        if not re.fullmatch(ID, parameter) or parameters.count(parameter) > 1:
            raise Problem(f"{quoted(parameter)} cannot be the name of a parameter", parameter)
    defines.expect_parameters(asm, parameters)

    def call(asm: Assembly, statement: Statement) -> None:
        values = split_arguments(statement.rest)
        if len(parameters) == 1 and not values:
            values = [""]
        given = macros.matched(name, parameters, values)
        if "=" in statement.rest and re.match(rf"{ID}\s*=(?!=)", statement.rest):
            pairs = [value.partition("=") for value in values]
            given = {key.strip(): "".join(split_arguments(value)) for key, _, value in pairs}
            if given.keys() != set(parameters):
                raise Problem(f"the parameters of '{name}' are {', '.join(parameters)}", name)
        with macros.own_labels(asm):
            macros.expand(asm, block, {**asm.frame.arguments, **given}, name)

    macros.define_macro(asm, name, call)


def _repeat(asm: Assembly, statement: Statement) -> None:
    block = asm.frame.take_block(("dup", "macro"), ("edup", "endm"), statement.word)
    count, counter = operands(asm, statement, 1, 2)
    name = counter and asm.candidates(counter)[0]
    for index in macros.rounds(asm, asm.now(count), block):
        if name:
            asm.define(name, index, variable=True)
        macros.expand(asm, block, block.arguments)


def _while(asm: Assembly, statement: Statement) -> None:
    written = asm.frame.body.statements[asm.frame.index - 1]
    block = asm.frame.take_block(("dup", "macro"), ("edup", "endm"), statement.word)
    guard = operands(asm, statement, 1, 2)[1]
    most = asm.now(guard) if guard else 100_000
    for _ in range(most + 1):
        asm.spend(limits.STEPS_TO_READ)
        # The defines in the condition may change from round to round.
        condition = asm.dialect.statements[asm.dialect.substitute(asm, written.text)]
        if not asm.now(operands(asm, condition, 1, 2)[0]):
            return
        macros.expand(asm, block, block.arguments)
    raise Fatal(f"this 'while' has not ended after {most:,} rounds", statement.word)


def _repeat_statement(asm: Assembly, statement: Statement) -> None:
    """`.3 nop` and `.(n+1) nop`."""
    parser = Parser(asm.dialect, f"{statement.word[1:]} {statement.rest}")
    if parser.rest:  # and not the dot of `:.:`
        count = asm.now(parser.operand())
        macros.repeat_line(asm, count, parser.rest, statement.word)


REPEAT_STATEMENT = Directive(_repeat_statement)
DIRECTIVES = {
    **named("macro", macros.opener(_macro, "macro", "endm", labelled=True)),
    **named("endm", macros.closer("endm")),
    **named("dup rept", Directive(_repeat, role="dup")),
    **named("while", Directive(_while, role="dup")),
    **named("edup endr endw", macros.closer("edup")),
}
