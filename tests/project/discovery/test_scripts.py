"""The commands of shell scripts, batch files, READMEs and editors' tasks, and what they ask for."""

import json
from pathlib import Path

from msxbench.project.discovery import shell
from msxbench.project.discovery.assemblers import AssemblerCall, call_of
from msxbench.project.discovery.shell import matches, readme_commands, script_commands, split
from msxbench.project.discovery.tasks import task_commands
from msxbench.project.discovery.tree import Tree
from tests.folders import check, short, write


def read(name, text, reader=script_commands):
    write({name: text})
    return list(reader(Tree(Path()), Path.cwd() / name))


def shown(commands):
    """Each once, as in "src> pasmo a.asm". The current folder is a dot."""
    lines = []
    for each in commands:
        place = "" if each.folder == Path.cwd() else f"{short(each.folder)}> "
        lines.append(place + " ".join(each.words).replace(str(Path.cwd()), "."))
    return "; ".join(dict.fromkeys(lines))


def test_a_line_is_split_into_commands_and_words():
    table = {
        "a 'b c' d\"e f\"": [["a", "b c", "de f"]],
        'a \\"b\\"': [["a", '"b"']],
        "; a | b && (c)": [["a"], ["b"], ["c"]],
        'a >log 2>&1 <"x y" b': [["a", "b"]],
        "a b#c # d": [["a", "b#c"]],
        "": [],
    }
    check(lambda line: list(split(line)), table)


def test_shell_scripts(project):
    project({"src/a.s": "", "src/b.s": "", "env.sh": "cd src\nA=set\nhidden\n. build.sh"})
    table = {
        "A=1; export B=$A$A\nx $B ${A}": "x 11 1",
        "A=1\nA+=2\nB+=3\nA=$A$B\nx $A": "x 123",
        "A=1 B=2 x y": "x y",
        "A=1\nx ${A:-2} ${B:-3} ${B=4}": "x 1 3 4",
        "A=s/a.b.s\nx ${A%.*} ${A%.s} ${A%.t}": "x s/a.b s/a.b s/a.b.s",
        "x $1 $@ $NONE $(date) `date` ${#A}": "x $* $* $_ $_ $_ $_",
        "$PASMO a": "pasmo a",
        "x $PWD $(pwd) `pwd` $(dirname $0)": "x . . . .",
        "x \\\n y": "x y",
        "x 'a #'; y": "x a #; y",
        "x # ; y\n# a; b": "x",
        "time wine x y": "x y",
        "A=1\nif t; then\nA=2\nfi\nx $A": "t; fi; x 1; x 2",
        "if t; then A=1; else A=2; fi; x $A": "t; fi; x 2; x 1",
        "A=0\nif t; then A=1; elif u; then A=2; fi\nx $A": "t; elif u; fi; x 2; x 1",
        "A=1\nx\nif t; then A=2; fi\nB=$A\ny $B": "x; t; fi; y 1; y 2",
        "if t; then\nfi\nA=1\nx $A": "t; fi; x 1",
        "if t\nif u\nelse\nA=1\nfi\nelse\nB=2\nfi\nx $A $B": "t; u; fi; x $_ 2; x $_ $_",
        "else\nfi\nA=1\nx $A": "fi; x 1",
        "A=1\n[ t ] && A=2\nx $A": "[ t ]; x 1; x 2",
        "for f in a src/*.s; do\nx $f\ndone\ny": "x a; x src/a.s; x src/b.s; done; y",
        "for f in *.none; do x $f; done": "x $_; done",
        "for f; do x; done": "for f; x; done",
        "x f in a": "x f in a",
        "cd SRC; x; cd ..; y": "src> x; y",
        "cd src; cd a; cd b; cd -; x": "src/a> x",
        "cd -; x": "x",
        "pushd src; x; popd; y; popd": "src> x; y; popd",
        "cd $NONE; x": "x",
        "cd; x": "cd; x",
        "w\n. env.sh\nx $A": "w; . env.sh; x set",
        "cat env.sh\nx $A": "cat env.sh; x $_",
    }
    check(lambda text: shown(read("build.sh", text)), table)


def test_batch_files(project):
    project({"src/a.s": "", "vars.bat": "set A=set"})
    table = {
        "@SET Name=a \r\nx %NAME% !name!": "x a a",
        'set "A=b c"\nx %A%': "x b c",
        "set A=1\nset A=\nx [%A%]": "x []",
        "set /p A=name?\nx %A% %NONE% %%f %1 %~n1": "x $_ $_ $_ $* $*",
        "%SjASM% a": "sjasm a",
        "x %cd% %~dp0a": "x . ./a",
        "rem x\n:: y\n:label\nremake": "remake",
        "x ^\n y": "x y",
        'x "lib\\" y': "x lib/ y",
        "start /wait x": "x",
        "if exist a x y": "x y",
        "set A=1\nif %1==d set A=2\nx %A%": "x 1; x 2",
        "if a==b (\nset A=1\n) else (\nset A=2\n)\nx %A%": "x 2; x 1",
        "if a==b (\nset A=1\n)\nset B=2\nx %A% %B%": "x $_ 2; x 1 2",
        ")\nx": "x",
        "cd src\nx\ncd..\ny": "src> x; y",
        "cd /d %~dp0src\nx": "src> x",
        "call vars\nx %A%": "vars; x set",
    }
    check(lambda text: shown(read("make.bat", text)), table)


def test_a_command_has_the_number_of_its_first_line(project):
    project({})
    assert [each.line for each in read("a.sh", "\nx \\\ny \\\nz\nw\\")][:2] == [2, 5]
    found = read("README", "Type `x 1` or `y`:\n\n    $ z 2\n", readme_commands)
    assert [(each.line, each.words) for each in found] == [
        (1, ["x", "1"]),
        (1, ["y"]),
        (3, ["z", "2"]),
    ]


def test_a_huge_script_is_read_only_in_part(project, monkeypatch):
    project({f"{n}.sh": f". {n + 1}.sh\nA{n}=1" for n in range(1, 11)})
    assert shown(read("a.sh", ". 1.sh\nx $A9 $A10")) == ". 1.sh; x 1 $_"
    text = "\n" * 1999 + "x\ny"
    assert shown(read("a.sh", text)) == shown(read("README", text, readme_commands)) == "x"
    numbers = [str(n) for n in range(51)]
    found = read("a.sh", f"for f in {' '.join(numbers)}; do $f")
    assert [each.words[0] for each in found] == numbers[:50] * 2
    monkeypatch.setattr(shell, "_MOST_COMMANDS", 2)
    assert shown(read("a.sh", "x; y; z")) == "x; y"


def test_a_pattern_has_at_most_three_stars(project):
    folder = project({"a/b/c.s": "", "a/b/a.s": ""})
    table = {"*/*\\*.s": ["a/b/a.s", "a/b/c.s"], "*/*/*.*": [], "\0*": []}
    check(lambda pattern: matches(pattern, folder), table)


def tasks(*found, **top):
    return read(".vscode/tasks.json", json.dumps({"tasks": found, **top}), task_commands)


def test_tasks(project):
    project({"src/a/b": ""})
    top = "${workspaceFolder}"
    assert shown(tasks({"command": "x a | y", "args": []}, 7, {})) == "x a; y"
    assert tasks({"command": "my x", "args": ["a b"]})[0].words == ["my x", "a b"]
    assert tasks({"command": "x -a", "args": [{"value": "b"}]})[0].words == ["x", "-a", "b"]
    assert shown(tasks({"command": "x ${workspaceFolderBasename}${/}${file}"})) == "x game/$_"
    for cwd, expected in (f"{top}/src/a", "src/a> x ../../g"), ("${fileDirname}", "x ./g"):
        assert shown(tasks({"command": f"x {top}/g", "options": {"cwd": cwd}})) == expected
    assert shown(tasks({"command": "x", "windows": {"command": "y"}, "osx": 1})) == "x; y"
    assert shown(tasks(build_systems=[{"cmd": ["x", "a"]}], shell_cmd="y b")) == "y b; x a"
    assert len(tasks(*[{"command": "x"}] * 200)) == 199  # the file itself counts as one


def test_the_default_task_is_the_default_build(project):
    project({})
    groups = [{"kind": "build", "isDefault": True}, {"kind": "test", "isDefault": True}]
    groups += [{"kind": "build"}, "build"]
    every = [{"command": "x", "group": group} for group in groups]
    assert [each.is_default for each in tasks(*every)] == [True, False, False, False]
    assert [each.is_default for each in tasks(*every[1:])] == [True] * 3


def test_a_file_of_tasks_may_have_comments_and_loose_commas(project):
    folder = project({})
    text = '\n/* a\n*/ {"cmd": // b\n"x //y,]\tz",}'
    (found,) = read("a.sublime-build", text.replace("\t", " "), task_commands)
    assert (found.words, found.line, found.folder) == (["x", "//y,]", "z"], 4, folder)
    (found,) = read("a.sublime-build", text, task_commands)
    assert (found.words, found.line) == (["x", "//y,]", "z"], 1)
    assert read("tasks.json", "[]", task_commands) == read("tasks.json", "{", task_commands) == []


def call(dialect, sources="g.asm", output=None, options="", **more):
    return AssemblerCall(dialect, sources.split(), output, options.split(), **more)


CALLS = {
    "C:\\bin\\PASMO.EXE -v --name n g.asm o s": call("pasmo", output="o"),
    "pasmo --msx --nocase -I a -Ib g.asm": call(
        "pasmo", options="--nocase", format="bload", include=["a", "b"]
    ),
    "pasmo -E A --equ B=2 -E C=$_ g.asm": call(
        "pasmo", defines={"A": "0FFFFh", "B": "2"}, doubts=["-E C"]
    ),
    "pasmo --tap g.asm o": None,
    "pasmo $* g.asm o": call("pasmo", output="o"),
    "pasmo $_ g.asm $_": call("pasmo", doubts=["$_"]),
    "pasmo $* $_": call("pasmo", "$*", "$_"),
    "pasmo g $*": call("pasmo", "g", "$*"),
    "pasmo -I": call("pasmo", "", include=[""]),
    "sjasm --msx -r g.asm o": call("sjasm", output="o", options="--msx -r"),
    "sjasmplus --lst=l -DA --raw=o g.asm h.asm": call(
        "sjasmplus", "g.asm h.asm", "o", defines={"A": ""}
    ),
    "asmsx -o out/g.rom g.asm": call("asmsx", output="out/g.rom"),
    "asmsx -o g.game g.asm": call("asmsx", output="g.game"),
    "asmsx -o ./games g.asm": call("asmsx"),
    "asmsx -o a.games g.asm": call("asmsx"),
    "gasm80 -l l g.asm -o game": call("gasm80", output="game"),
    "z80asm -b -r 16 --origin=8 g.asm h.asm": call("z88dk", options="-r16 -r8 h.asm"),
    "z80asm -x g.asm": call(None),
    "zma -b g.asm": call("zma", options="-b"),
    "java -Xmx1g -jar glass.jar g.asm o": call("glass", output="o"),
    "java -cp lib nl.grauw.glass.Assembler g.asm": call("glass"),
    "java -cp lib -jar glass.jar g.asm": call("glass"),
    "java -jar": None,
    "java glass g.asm": None,
    "java -jar mdl.jar -dialect tniasm045 -I a -equ A=1 -so -quiet x g.asm h.asm -bin o": call(
        "tniasm", output="o", include=["a"], defines={"A": "1"}, doubts=["-so"]
    ),
    "mdl g.asm -bin o": call(None, output="o"),
    "mdl -x -bin o": call(None, "-x", "o"),
    "mdl g.asm -po": None,
    "z80dasm g.rom": None,
    "sdasz80 g.s": None,
}


def test_what_an_assemblers_command_line_asks_for():
    check(lambda line: call_of(line.split()), CALLS)
