"""What an instruction does to the flow of control and to the stack pointer.

These are plain numbers, which both numpy and compiled code are quick with.
"""

from msxbench.isa import Form

PLAIN, BRANCH, DJNZ, REPEAT, HALT = 0, 1, 2, 3, 4  # a branch is a jump on a flag
# From here on they matter to the call stack.
CALL, RETURN, JUMP, INDIRECT_JUMP, TAKE_INTERRUPT, LOAD_SP, SAVE_SP = 5, 6, 7, 8, 9, 10, 11
_BY_FLOW = {"repeat": REPEAT, "halt": HALT, "call": CALL, "return": RETURN}


def kind_of(form: Form) -> int:
    if form.flow == "jump":
        if form.conditional:
            return DJNZ if form.mnemonic == "djnz" else BRANCH
        return INDIRECT_JUMP if form.jumps_by_register else JUMP
    if form.mnemonic in ("ld", "add") and "sp" in form.operands:
        return LOAD_SP if form.operands[0] == "sp" else SAVE_SP
    return _BY_FLOW.get(form.flow, PLAIN)
