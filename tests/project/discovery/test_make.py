"""Makefiles are read as the manual of GNU make says, and never run."""

import subprocess
from pathlib import Path

import pytest

from msxbench.project.discovery import make
from msxbench.project.discovery.make import link_command, make_commands
from msxbench.project.discovery.make_variables import TooIntricate, Variables
from msxbench.project.discovery.tree import Tree
from tests.folders import check, short, write

SETTINGS = "S = a.s lib/b.c\nE =\nN = S\nF = <$(1)|$(2)>\nT = x,y\n"
EXPANSIONS = {
    "$(S) ${S} $S": "a.s lib/b.c a.s lib/b.c a.s lib/b.c",
    "$($(N))": "a.s lib/b.c",
    "a$$b$(NONE)c": "a$bc",
    "$(S:.s=.o)": "a.o lib/b.c",
    "$(S:lib/%.c=%.o)": "a.s b.o",
    "$(dir $(S))": "./ lib/",
    "$(notdir $(S))": "a.s b.c",
    "$(basename $(S))": "a lib/b",
    "$(suffix $(S))": ".s .c",
    "$(strip  a   b )": "a b",
    "$(subst .,-,$(S))": "a-s lib/b-c",
    "$(subst (a,b),c,(a,b))": "c",
    "$(patsubst %.c,o/%.%,$(S))": "a.s o/lib/b.%",
    "$(patsubst a.s,z,$(S))": "z lib/b.c",
    "$(patsubst a%a,z,a aa ab ba)": "a z ab ba",
    "$(addprefix -I,a b)": "-Ia -Ib",
    "$(addsuffix .o,a b)": "a.o b.o",
    "$(filter %.c x,$(S) x xx)": "lib/b.c x",
    "$(filter-out %.c,$(S))": "a.s",
    "$(findstring b.,$(S))$(findstring z,$(S))": "b.",
    "$(sort b a b)": "a b",
    "$(firstword a b c) $(lastword a b c)": "a c",
    "$(foreach n,a b,$(n),o)": "a,o b,o",
    "$(if $(S),a,b) $(if $(E),a,b,c) [$(if $(E),a)]": "a b,c []",
    "$(call F,a,$(N))": "<a|S>",
    "$(wildcard *.s *.none)": "a.s b.s",
    "[$(info )]": "[]",
}


def variables():
    found = Variables(lambda pattern: {"*.s": ["a.s", "b.s"]}.get(pattern, []))
    for line in SETTINGS.splitlines():
        name, _, value = line.partition("=")
        found.assign(name.strip(), "", value)
    return found


def test_variables_and_functions():
    check(variables().expand, EXPANSIONS)


@pytest.mark.needs("make")
def test_gnu_make_expands_them_alike(project):
    lines = "".join(f"\t@echo '{text}'\n" for text in EXPANSIONS)
    project({"Makefile": f"{SETTINGS}all:\n{lines}", "a.s": "", "b.s": ""})
    shown = subprocess.check_output(["make", "-s"], text=True)
    assert list(filter(None, shown.split("\n"))) == list(EXPANSIONS.values())


def test_what_only_running_could_tell_is_marked():
    texts = "$(shell date)", "$(if $(shell x),a,b)", "$(findstring a,$(shell x))", "$(eval x)", "$_"
    check(variables().expand, dict.fromkeys(texts, "$_") | {"$(shell pwd)": ".", "$(N": "S"})


def test_conditions():
    table = {
        ("ifdef", " S"): True,
        ("ifdef", "E"): False,
        ("ifndef", "$(N)"): False,
        ("ifndef", "NONE"): True,
        ("ifeq", " ($(N), S)"): True,
        ("ifeq", "(a,b)"): False,
        ("ifneq", "(a,b)"): True,
        ("ifneq", "($(T),$(T))"): False,
        ("ifeq", "(a,b,c)"): None,
        ("ifeq", "($(shell x),a)"): None,
        ("ifeq", "'a' 'a'"): None,
    }
    check(variables().holds, table)


def test_variables_may_be_a_hundred_deep_and_give_five_million_characters():
    chain = variables()
    chain.update({f"V{n}": f"$(V{n + 1})" for n in range(100)}, V100="end")
    assert chain.expand("$(V1)") == chain.expand("$(V1)") == "end"
    with pytest.raises(TooIntricate):
        chain.expand("$(V0)")
    work = Variables(list)
    work.spend(5_000_000 - 103)
    assert work.expand("abc") == "abc"
    with pytest.raises(TooIntricate):
        work.spend(1)


def test_long_values_many_references_and_searches_count_as_work():
    for text in "$(A)" * 3, "$(NONE)" * 60, f"$(subst {'a' * 400},,{'b' * 400})":
        large = Variables(list)
        large["A"] = "a" * 1000
        large.spend(5_000_000 - 6000)
        with pytest.raises(TooIntricate):
            large.expand(text)


def commands_of(text):
    write({"Makefile": text})
    return list(make_commands(Tree(Path()), Path.cwd() / "Makefile"))


def lines_of(text):
    """A question mark stands before those that plain `make` does not run."""
    found = commands_of(text)
    return "; ".join(("" if x.is_default else "?") + " ".join(x.words) for x in found)


def test_assignments_and_branches(project):
    project({"more.mk": "A = included\ninclude more.mk Makefile"})
    table = {
        "A = a\nA += b": "a b",
        "A += b": "b",
        "A = a\nA ?= b": "a",
        "A ?= b # note": "b",
        "A = a \\\n b": "a b",
        "export A := a": "a",
        "\tA = a": "a",
        "A != date": "$_",
        "B = a\nA := $(B)\nB = b": "a",
        "B = a\nA = $(B)\nB = b": "b",
        "define A\n a\nendef": "a",
        "define A :=\na\nb\nendef": "a; b",
        "A = $(MAKE) $(CURDIR) $(MAKEFILE_LIST)": "make . Makefile",
        "M = more\n-include none.mk $(M).mk": "included",
        "ifdef B\nA = a\nelse\nA = b\nendif": "b",
        "ifndef B\nA = a\nelse\nA = b\nendif": "a",
        "ifdef B\nA = a\nendif\nA += b": "b",
        "ifdef B\nA = a\nelse ifndef B\nA += b\nelse ifndef C\nA += c\nelse\nA += d\nendif": "b",
        "ifdef B\nA = a\nelse ifdef C\nA = b\nelse\nA = c\nendif": "c",
        "ifdef B\nifndef C\nA = a\nendif\nA = b\nelse\nA += c\nendif": "c",
        "ifndef B\nifdef C\nA = a\nelse\nA = b\nendif\nendif": "b",
        "else\nendif\ninclude\ndefine\nA = a": "a",
        "ifeq ($(shell x),y)\nA = a\nelse\nA = b\nendif": "b; x a",
    }
    check(lambda head: lines_of(f"{head}\nall:\n\tx $(A)\n").removeprefix("x "), table)


def test_rules(project):
    project({"a.s": "", "b.s": "", "src/v.s": ""})
    table = {
        "a: b\n\tx\nb:\n\ty\nc:\n\tz": "y; x; ?z",
        ".PHONY: c\n.DEFAULT_GOAL = b\na:\n\tx\nb:\n\ty": "y; ?x",
        ".PHONY: c\na: ; x\n\t@-y": "x; y",
        "a:\n\tx\nA = 1\n\ty": "x",
        "a: ./b b\n./b:\n\ty $@": "y ./b",
        "a b:\n\tx $@": "x a; ?x b",
        "a:\n\tx\na:\n\ty": "y",
        "a:: b\n\tx $^": "x b",
        "o/a.x: p q p | r\n\tx $@ $< $^ $+ $? $*": "x o/a.x p p q p q p q o/a",
        "o/a.x: p/q.y\n\tx $(@D) $(@F) $(<D) $(*F)": "x o a.x p a",
        "a: p\na: q\n\tx $^": "x q p",
        "all: a.o\n%.o: %.c\n\tc $<\n%.o: %.s h\n\ts $^ $*": "s a.s h a",
        "all: a.o\n%.o: %.s\n%.o: %.s\n\ts $<": "s a.s",
        "all: g.o\ng.s:\n\tgen\n%.o: %.s\n\ts $<": "gen; s g.s",
        "all: a.rom\n%.rom: %.o\n\tl $<\n%.o: %.s\n\ts $<": "s a.s; l a.o",
        "all: a.o\n.s.o:\n\ts $< $@": "s a.s a.o",
        "a.o b.o: %.o: %.s\n\ts $< $*": "s a.s a; ?s b.s b",
        "VPATH = x:src\nall: v.o\n%.o: %.s\n\ts $<": "s src/v.s",
        "%.rom: %.s h\n\ts $< $@": "?s a.s a.rom; ?s b.s b.rom",
        "all:\n\tx\n%.rom: %.s\n\ts $<": "x",
        "N = 1\nall: a b\na: N = 2\na:\n\tx $N\nb:\n\tx $N": "x 2; x 1",
        "all: a b\na: N = 2\na:\n\tx $N\nb:\n\tx $N": "x 2; x",
        "all: a b\na: N = 1\nb: N = 2\na b: c\nc:\n\tx $N": "x 1; x 2; ?x",
        "a:\n\t$(MAKE) c b\nb:\n\ty\nc:\n\tz": "make c b; z; y",
        "a:\n\tmake -C sub b\nb:\n\ty": "make -C sub b; ?y",
        "a:\n\tcd src; make b\nb:\n\ty": "make b; ?y",
        "a:\n\techo b\nb:\n\ty": "echo b; ?y",
        "a: a\n\tx": "x",
        "A = $(A)\na:\n\tx\nb:\n\t$(A)": "x",
    }
    check(lines_of, table)


@pytest.mark.parametrize(("length", "is_followed"), [(4, True), (5, False)])
def test_a_chain_of_pattern_rules_has_at_most_four_links(project, length, is_followed):
    project({"a.0": ""})
    rules = "".join(f"%.{n + 1}: %.{n}\n\tstep{n}\n" for n in range(length))
    steps = lines_of(f"all: a.{length}\n\tend\n{rules}")
    assert steps == ("step0; step1; step2; step3; end" if is_followed else "end")


@pytest.mark.parametrize("rule", ["t{}: t{}\n", "t{}:\n\tmake t{}\n"])
def test_prerequisites_are_followed_fifty_deep(project, rule):
    project({})
    for depth, last in (50, "x"), (51, "?x"):
        rules = "".join(rule.format(n, n + 1) for n in range(depth))
        assert lines_of(f"{rules}t{depth}:\n\tx").split("; ")[-1] == last


def test_only_so_many_makefiles_are_included(project, monkeypatch):
    project({f"{n}.mk": f"A += {n}" for n in range(3)})
    monkeypatch.setattr(make, "_DEEPEST", 3)
    assert lines_of("include 0.mk 0.mk 1.mk 2.mk\nall:\n\tx $A") == "x 0 1"


def test_a_command_knows_its_place_and_its_rule(project):
    project({"inc/r.mk": "\n\nb: p\n\tcd inc && y", "p": ""})
    found = commands_of("# note\na: b\n\tx \\\n\t1\n\tz\ninclude inc/r.mk")
    assert [(short(x.file), x.line, short(x.folder), x.target, x.prerequisites) for x in found] == [
        ("inc/r.mk", 4, "inc", "b", ("p",)),
        ("Makefile", 3, ".", "a", ("b",)),
        ("Makefile", 5, ".", "a", ("b",)),
    ]


def test_the_line_that_links_stands_for_a_link_file(project):
    project({"link.mk": "\nall:\n\tsdldz80 -i g a.rel"})

    def link(text):
        write({"Makefile": text})
        return link_command(Path.cwd() / "Makefile")

    advice = "; write the link file by hand, as docs/existing-projects.md shows"
    unclear = "Makefile:1: error: this makefile has no single, plain call of sdcc or sdld "
    unclear += f"that links{advice}"
    start_up = f"Makefile:1: error: SDCC adds a start-up module of its own to this program{advice}"
    table = {
        "g: a.rel\n\tsdcc -c a.c\n\t@bin/sdldz80 -i $@ $^": (2, "-i g a.rel"),
        "include link.mk": (0, "-i g a.rel"),
        "ifeq ($(shell x),y)\nA = 1\nendif\ng:\n\tsdld a.rel": (4, "a.rel"),
        "g:\n\tsdcc --no-std-crt0 a.rel b.o -o g.ihx": (
            1,
            "-b _CODE=0x200 -b _DATA=0x8000 -i output a.rel b.o",
        ),
        "g:\n\tsdcc --no-std-crt0 --code-loc 0x4020 --data-loc=0 -Wl-b_H=0x4000 -Wl-u a.rel": (
            1,
            "-b _CODE=0x4020 -b _DATA=0 -b_H=0x4000 -i output a.rel",
        ),
        "g:\n\tsdcc -mz80 a.rel": start_up,
        "g:\n\tpasmo g.asm g.rom": unclear,
        "g:\n\tsdld a.rel\n\tsdld b.rel": unclear,
        "g:\n\tsdld $(shell ls)": unclear,
        "ifeq ($(shell x),y)\nA = b.rel\nendif\ng:\n\tsdld a.rel $A": unclear,
        "A = $(A) $(A)\ng:\n\tsdld $(A)": unclear,
    }
    check(link, table)
