"""A loader's statements become operations on a stack. The syntax is MSX-BASIC's.

An operation is spelt as its name, its fixed values in brackets, and /N if it takes N values from
the stack. One that pushes a value is spelt as that value, and one that is left out as a dash.
"""

import re

from msxbench.basic.statements import translate
from tests.folders import check


def spelt(operation):
    name, fixed, taken, _ = operation
    values = [f"{x:g}" if isinstance(x, float) else "-" if x is None else str(x) for x in fixed]
    if name == "push":
        return repr(fixed[0]) if isinstance(fixed[0], str) else values[0]
    return name + (f"({','.join(values)})" if fixed else "") + (f"/{taken}" if taken else "")


def code(line):
    """A colon stands where each statement but the first begins."""
    operations = translate(f"10 {line}".encode(), "a.bas").operations
    return " ".join(map(spelt, operations[1:])).replace(" begin ", " : ")


def postfix(expression):
    text = code(f"X={expression}").removesuffix(" store(X)/1")
    return re.sub(r"operate\((.+?)\)/2", r"\1", text)


def test_operators_bind_as_in_basic():
    table = {
        "1IMP2EQV3XOR4OR5AND6": "1 2 3 4 5 6 AND OR XOR EQV IMP",
        "1AND2=3+4MOD5\\6*7^8": "1 2 3 4 5 6 7 8 ^ * \\ MOD + = AND",
        "1-2-3": "1 2 - 3 -",
        "1+2*3-4": "1 2 3 * + 4 -",
        "(1-2)/3": "1 2 - 3 /",
        "1><2=<3=>4": "1 2 <> 3 <= 4 >=",
        "-2^2*3": "2 2 ^ function(-)/1 3 *",
        "NOT1=2AND+3": "1 2 = function(NOT)/1 3 AND",
    }
    check(postfix, table)


def test_values_and_functions():
    table = {
        "&h7FFF+&H8000+&HFFFF": "32767 -32768 + -1 +",
        "&O17+&b11": "15 3 +",
        "1.5D2#+.5!+7%": "150 0.5 + 7 +",
        "\"a:'b": repr("a:'b"),
        "ab1$(1,2)": "1 2 fetch(AB1$)/2",
        "A(1,2,3,4,5,6,7,8)": "1 2 3 4 5 6 7 8 fetch(A)/8",
        "MID$(A$,1)": "fetch(A$) 1 function(MID$)/2",
        "MID$(A$,1,2)": "fetch(A$) 1 2 function(MID$)/3",
        "PEEK(1)": "1 get_peek/1",
        "STICK(0)": "0 get_stick/1 answer_in_a",
        "INKEY$": "get_inkey",
        "INPUT$(2)": "'' 2 get_keys/2",
        "USR(1)": "1 usr(0)/1 answer_of_usr",
        "USR9(1)": "1 usr(9)/1 answer_of_usr",
    }
    check(postfix, table)


STATEMENTS = {
    "LET A(1)=2::B=3": "1 2 store(A)/2 : 3 store(B)/1",
    "POKE 1,2:WAIT 1,2,3:WIDTH 4": "1 2 poke/2 : 1 2 3 wait/3 : 4 width/1",
    "SCREEN ,2:CLEAR:LOCATE 1,,": "- 2 screen/2 : - clear/1 : 1 - - locate/3",
    "CLS:NEW:RETURN:STOP:BEEP' why:END": "cls : end : go_back : end : beep",
    "GO TO 5:GOSUB 6": "goto(5) : gosub(6)",
    "VDP(1)=2:TIME=3:MAXFILES=4": "1 2 set_vdp/2 : 3 set_time/1 : 4 set_files/1",
    "DEFINT AB-YZ,C": "define_type(A,Y,%) define_type(C,C,%)",
    "DATA 1:CALL TURBO ON:MOTOR OFF:STOP ON:ON ERROR GOTO 5:CLS": "begin : begin : begin cls",
    "IF A THEN 5": "fetch(A) jump_unless(5)/1 goto(5) jump(5)",
    "IF A,GOTO 5 ELSE 6": "fetch(A) jump_unless(5)/1 goto(5) jump(6) goto(6)",
    "IF A THEN CLS:END ELSE BEEP": "fetch(A) jump_unless(8)/1 : cls : end jump(10) : beep",
    "FOR I=1 TO 2": "1 store(I)/1 2 1 begin_loop(I)/2",
    "FOR I=1 TO 2 STEP 3": "1 store(I)/1 2 3 begin_loop(I)/2",
    "NEXT:NEXT I,J": "end_loop() : end_loop(I) end_loop(J)",
    "ON A GOSUB 5,6": "fetch(A) choose(GOSUB,[5.0, 6.0])/1",
    "READ A,B$(1)": "read convert(A)/1 store(A)/1 1 read convert(B$)/1 store(B$)/2",
    "RESTORE:RESTORE 5": "restore(0) : restore(5)",
    "DIM A(1,2),B": "1 2 drop/2 drop",
    "DEFUSR=1:DEF USR2=3": "1 define_usr(0)/1 : 3 define_usr(2)/1",
    'BLOAD"A"': "'A' - bload()/2",
    'BLOAD"A",R': "'A' - bload(R)/2",
    'BLOAD"A",S,5': "'A' 5 bload(S)/2",
    'BLOAD"A",B': "'A' fetch(B) bload()/2",
    'BLOAD"A","R"': "'A' 'R' bload()/2",
    "RUN:RUN 5": "restart(-) : restart(5)",
    'RUN"A",R:LOAD"B",R': "'A' run/1 : 'B' run/1",
    "?": "print(\r\n)",
    "PRINT 1,2": "1 print/1 print_zone 2 print/1 print(\r\n)",
    "PRINT 1;:PRINT TAB(2)SPC(3)": "1 print/1 : 2 print_tab/1 3 print_spaces/1",
    "INPUT A": "ask get_typed convert(A)/1 store(A)/1",
    'INPUT "Who";A$(1)': "print(Who) 1 ask get_typed convert(A$)/1 store(A$)/2",
    "COLOR:COLOR 1,,3": "new_palette : 1 - 3 color/3",
    "COLOR=NEW:COLOR=RESTORE": "new_palette : restore_palette",
    "COLOR=(1,,3,):COLOR=(1,2)": "1 - 3 - set_palette/4 : 1 2 set_palette/2",
    'KEY ON:KEY OFF:KEY 1,"a"': "show_keys(True) : show_keys(False) : 1 'a' define_key/2",
    "SETPAGE1,2:SET PAGE A": "1 2 set_page/2 : fetch(A) set_page/1",
    "SET ADJUST(1,2)": "1 2 set_adjust/2",
    "COPY(1,2)-(3,4)TO(5,6)": "1 2 3 4 - 5 6 - copy_vram(PSET)/8",
    "COPY(1,2)-(3,4),0 TO(5,6),1,TPSET": "1 2 3 4 0 5 6 1 copy_vram(TPSET)/8",
    'COPY"A"TO(5,6),,XOR:CLS': "'A' 5 6 - copy_file(XOR)/4 : cls",
    'SPRITE$(1)="a"': "1 'a' set_sprite/2",
}


def test_statements():
    check(code, STATEMENTS)


def refusal(line):
    operations = translate(f"10 {line}".encode(), "a.bas").operations
    return next(str(each.fixed[0]) for each in operations if each.name == "refuse")


def test_good_basic_that_is_no_part_of_a_loader_is_named():
    table = {
        "circle(1,1),5": "CIRCLE",
        "PUT SPRITE 0": "PUT SPRITE",
        "_MUSIC ON": "CALL MUSIC",
        "CALL TURBO": "CALL TURBO",
        "CALL ON STOP": "CALL ON",
        "INTERVAL ON": "INTERVAL",
        "ON INTERVAL=5 GOSUB 10": "ON INTERVAL",
        "ON KEY GOSUB 10": "ON KEY",
        "A=POINT(1,1)": "POINT",
        "DEF FNA=1": "DEF FN",
        'LOAD"A"': "LOAD without ,R",
        'LOAD"A",S': "LOAD without ,R",
        "PRINT USING A$": "PRINT USING",
        "INPUT #1,A": "INPUT #",
        "COLOR SPRITE(1)=2": "COLOR SPRITE",
        "KEY LIST": "KEY LIST",
        "KEY(1) ON": "KEY()",
        "SET TITLE 1": "SET TITLE",
        'SET "PAGE"': "SET PAGE",
        "COPY A TO B": "this form of COPY",
        "COPY A(1)": "this form of COPY",
        "SPRITE ON": "SPRITE",
    }
    lacking = "{} needs BASIC itself; only the statements of loaders are run".format
    check(refusal, {line: lacking(what) for line, what in table.items()})


def test_a_mistake_says_what_was_expected():
    end = "the end of the statement"
    table = {
        "5": "a statement, not '5'",
        "+": "a statement, not '+'",
        "CLS 1": f"{end}, not '1'",
        "POKE 1": "',', not the end of the line",
        "POKE 1,2,3": f"{end}, not ','",
        "KEY 1": "',', not the end of the line",
        "KEY 1,2,3": f"{end}, not ','",
        "TIME=1,2": f"{end}, not ','",
        "MAXFILES=1,2": f"{end}, not ','",
        "COLOR 1,2,3,4": f"{end}, not ','",
        "SET PAGE 1,2,3": f"{end}, not ','",
        'BLOAD"A",R,1,2': f"{end}, not ','",
        "COLOR=(1,2,3,4,5)": "')', not ','",
        "SET ADJUST(1,2,3)": "')', not ','",
        "COPY(1,2,3)": "')', not ','",
        "COPY(1,2)-(1,2,3)": "')', not ','",
        "COPY A TO(1,2,3)": "')', not ','",
        "A(1,2,3,4,5,6,7,8,9)=1": "')', not ','",
        "A=(1,2)": "')', not ','",
        "A=TO": "a value, not 'TO'",
        "A=*": "a value, not '*'",
        "A=USR10(1)": "'(', not '10'",
        "A=USRA(1)": "'(', not 'A'",
        "IF 1 CLS": "'THEN' or 'GOTO', not 'CLS'",
        "GOTO A": "a line number, not 'A'",
        "FOR 1": "a variable, not '1'",
    }
    check(refusal, {line: f"expected {text}" for line, text in table.items()})
    assert code("A=1+&H10000 CLS:END") == "refuse(&H10000 does not fit in 16 bits) : end"


def test_nesting_has_a_limit_which_each_statement_meets_by_itself():
    deepest = "A=" + "(" * 49 + "1" + ")" * 49
    assert code(f"{deepest}:A=(*:{deepest}").endswith(": 1 store(A)/1")
    assert code(deepest) == "1 store(A)/1"
    assert refusal(deepest.replace("1", "(1)")) == "an expression is nested more than 50 deep"
    assert "refuse" not in code("IF 1 THEN " * 49)
    assert refusal("IF 1 THEN " * 50) == "IF is nested more than 50 deep"
    assert "refuse" not in code("IF 1 THEN IF 2 THEN 5 ELSE 6 ELSE A=" + deepest[3:-1])


def test_lines_and_data_are_known_by_their_numbers():
    found = translate(b'20 DATA 1, a b ,"c,:" x,:CLS\n10 CLS\n30 REM', "a.bas")
    assert found.data == [(20, "1"), (20, "a b"), (20, "c,:"), (20, "")]
    assert found.starts == {10: 0, 20: 2, 30: 5}
    assert [operation.line.number for operation in found.operations] == [10, 10, 20, 20, 20]
