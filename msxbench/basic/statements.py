"""From the lines of a loader to its code.

As in BASIC, a statement that cannot be run is an error only when the program comes to it.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from msxbench.basic.code import Code
from msxbench.basic.expressions import DEEPEST, Expressions
from msxbench.basic.listing import BasicLine, read_lines
from msxbench.basic.words import Lacking, Refused, Words, number_of

# Statements that are a keyword and so many expressions.
_PLAIN = {"POKE": (2, 2), "VPOKE": (2, 2), "OUT": (2, 2), "SOUND": (2, 2), "WAIT": (2, 3)}
_PLAIN |= {"WIDTH": (1, 1)}
_WITH_OPTIONS = {"CLEAR": 2, "SCREEN": 6, "LOCATE": 3}
_TYPES = {"DEFINT": "%", "DEFSNG": "!", "DEFDBL": "#", "DEFSTR": "$"}
_DATA_ITEM = re.compile(r'(?:^|,) *(?:"([^"]*)"?[^,]*|([^,]*))')


@lru_cache(maxsize=16)
def translate(data: bytes, path: str) -> Code:
    code = Code()
    for line in read_lines(data, path):
        code.begin_line(line)
        _note_data(code, line)
        _Statements(code, Words(line.text)).block()
    return code


def _note_data(code: Code, line: BasicLine) -> None:
    for word in Words(line.text):
        if word.kind == "data":
            for quoted, bare in _DATA_ITEM.findall(word.text):
                code.data.append((line.number, quoted or bare.strip()))


class _Statements(Expressions):
    def block(self) -> None:
        """Statements up to an ELSE or the end of the line."""
        code, words = self.code, self.words
        while words.next.kind != "end" and not words.is_at("ELSE"):
            if words.take(":"):
                continue
            start = code.add("begin")
            try:
                self._statement()
                if not words.ends_statement:
                    raise words.wanted("the end of the statement")
            except Refused as refusal:
                del code.operations[start + 1 :]
                code.add("refuse", refusal)
                self._depth = 0
                while not words.ends_statement:
                    words.pop()

    def _statement(self) -> None:
        code, words = self.code, self.words
        if words.take("LET") or words.next.kind == "name":
            name, indices = self.variable()
            self._assigned()
            code.add("store", name, count=indices + 1)
        elif words.next.kind == "data":
            words.pop()
        elif keyword := words.take(*_PLAIN):
            code.add(keyword.lower(), count=self.arguments(*_PLAIN[keyword]))
        elif keyword := words.take(*_WITH_OPTIONS):
            code.add(keyword.lower(), count=self.options(_WITH_OPTIONS[keyword]))
        elif keyword := words.take("CLS", "BEEP", "END", "NEW", "RETURN"):
            code.add({"NEW": "end", "RETURN": "go_back"}.get(keyword, keyword.lower()))
        elif keyword := words.take("GOTO", "GOSUB"):
            code.add(keyword.lower(), self._line_number())
        elif keyword := words.take("VDP", "BASE"):
            self.in_brackets()
            self._assigned()
            code.add(f"set_{keyword.lower()}", count=2)
        elif keyword := words.take(*_TYPES):
            self._define_types(_TYPES[keyword])
        elif keyword := words.take(*_OWN_SYNTAX):
            _OWN_SYNTAX[keyword](self)
        elif words.take("CALL"):
            name = self._spell_rest()
            if name != "TURBO" or not words.take("ON", "OFF"):  # a compiler, which only adds speed
                raise Lacking(f"CALL {name}")
        elif words.next.kind == "keyword" and words.next.text[0].isalpha():
            keyword = words.pop().text
            if keyword == "PUT":
                raise Lacking(f"PUT {words.next.text}")
            raise Lacking("INTERVAL" if keyword == "INT" else keyword)
        else:
            raise words.wanted("a statement")

    def _spell_rest(self) -> str:
        """A name that may have keywords in it, such as TPSET."""
        name = ""
        while self.words.next.text[:1].isalpha() and not self.words.ends_statement:
            if name and self.words.is_at("ON", "OFF", "STOP"):
                break
            name += self.words.pop().text
        return name

    def _assigned(self) -> None:
        self.words.expect("=")
        self.expression()

    def _line_number(self) -> float:
        return number_of(self.words.expect_kind("number", "a line number"))

    def _items(self) -> Iterator[None]:
        """One turn for each item of a list with commas."""
        yield
        while self.words.take(","):
            yield

    def _define_types(self, suffix: str) -> None:
        for _ in self._items():
            first = last = self.words.expect_kind("name", "a letter")
            if self.words.take("-"):
                last = self.words.expect_kind("name", "a letter")
            self.code.add("define_type", first[0], last[0], suffix)

    def _if(self) -> None:
        self._depth += 1
        if self._depth >= DEEPEST:
            raise Refused(f"IF is nested more than {DEEPEST} deep")
        self.expression()
        self.words.take(",")
        self.words.expect("THEN", "GOTO")
        over_then = self.code.add("jump_unless", count=1)
        self._branch()
        over_else = self.code.add("jump")
        self.code.land_here(over_then)
        if self.words.take("ELSE"):
            self._branch()
        self.code.land_here(over_else)
        self._depth -= 1

    def _branch(self) -> None:
        if self.words.next.kind == "number":
            self.code.add("goto", self._line_number())
        self.block()

    def _for(self) -> None:
        name = self.words.expect_kind("name", "a variable")
        self._assigned()
        self.code.add("store", name, count=1)
        self.words.expect("TO")
        self.expression()
        if self.words.take("STEP"):
            self.expression()
        else:
            self.code.add("push", 1)
        self.code.add("begin_loop", name, count=2)

    def _next(self) -> None:
        if self.words.ends_statement:
            self.code.add("end_loop", "")
        while not self.words.ends_statement:
            self.code.add("end_loop", self.words.expect_kind("name", "a variable"))
            self.words.take(",")

    def _on(self) -> None:
        words = self.words
        if words.take("ERROR", "STOP"):
            # Every error ends the run, and nothing stops a loader: the handlers are never used.
            words.expect("GOTO", "GOSUB")
            self._line_number()
            return
        if words.is_at("KEY", "STRIG", "SPRITE", "INT"):
            raise Lacking(f"ON {'INTERVAL' if words.is_at('INT') else words.next.text}")
        self.expression()
        keyword = words.expect("GOTO", "GOSUB")
        lines = [self._line_number() for _ in self._items()]
        self.code.add("choose", keyword, lines, count=1)

    def _stop(self) -> None:
        if not self.words.take("ON", "OFF", "STOP"):
            self.code.add("end")

    def _read(self) -> None:
        for _ in self._items():
            name, indices = self.variable()
            self.code.add("read")
            self.code.add("convert", name, count=1)
            self.code.add("store", name, count=indices + 1)

    def _restore(self) -> None:
        self.code.add("restore", 0 if self.words.ends_statement else self._line_number())

    def _dim(self) -> None:
        for _ in self._items():
            self.code.add("drop", count=self.variable()[1])

    def _def(self) -> None:
        if self.words.is_at("FN"):
            raise Lacking("DEF FN")
        self.words.expect("USR")
        number = self.usr_number()
        self._assigned()
        self.code.add("define_usr", number, count=1)

    def _bload(self) -> None:
        words = self.words
        self.expression()
        option = ""
        if words.take(",") and words.next.kind == "name" and words.next.text in ("R", "S"):
            option = words.pop().text
            words.take(",")
        self.code.add("bload", option, count=1 + self.options(1))

    def _run(self) -> None:
        if self.words.ends_statement:
            self.code.add("restart", None)
        elif self.words.next.kind == "number":
            self.code.add("restart", self._line_number())
        else:
            self.expression()
            self._take_r()
            self.code.add("run", count=1)

    def _load(self) -> None:
        self.expression()
        if not self._take_r():
            raise Lacking("LOAD without ,R")
        self.code.add("run", count=1)

    def _take_r(self) -> bool:
        return bool(self.words.take(",")) and self.words.expect_kind("name", "'R'") == "R"

    def _print(self) -> None:
        code, words = self.code, self.words
        ends_line = True
        while not words.ends_statement:
            if words.is_at("#", "USING"):
                raise Lacking(f"PRINT {words.next.text}")
            ends_line = not words.is_at(";", ",", "TAB(", "SPC(")
            if words.take(","):
                code.add("print_zone")
            elif keyword := words.take("TAB(", "SPC("):
                self.expression()
                words.expect(")")
                code.add("print_tab" if keyword == "TAB(" else "print_spaces", count=1)
            elif not words.take(";"):
                self.expression()
                code.add("print", count=1)
        if ends_line:
            code.add("print", "\r\n")

    def _input(self) -> None:
        if self.words.is_at("#"):
            raise Lacking("INPUT #")
        if self.words.next.kind == "string":
            self.code.add("print", self.words.pop().text)
            self.words.expect(";")
        name, indices = self.variable()
        self.code.add("ask")
        self.code.add("get_typed")
        self.code.add("convert", name, count=1)
        self.code.add("store", name, count=indices + 1)

    def _color(self) -> None:
        code, words = self.code, self.words
        if words.is_at("SPRITE"):
            raise Lacking("COLOR SPRITE")
        if not words.take("="):
            if words.ends_statement:
                code.add("new_palette")
            else:
                code.add("color", count=self.options(3))
        elif keyword := words.take("NEW", "RESTORE"):
            code.add(f"{keyword.lower()}_palette")
        else:
            words.expect("(")
            code.add("set_palette", count=self.options(4))
            words.expect(")")

    def _key(self) -> None:
        if keyword := self.words.take("ON", "OFF"):
            self.code.add("show_keys", keyword == "ON")
        elif self.words.is_at("(", "LIST"):
            raise Lacking("KEY LIST" if self.words.is_at("LIST") else "KEY()")
        else:
            self.code.add("define_key", count=self.arguments(2, 2))

    def _set(self) -> None:
        # The name runs into a number or a variable that follows it: SETPAGE0,1.
        word = self.words.next
        if word.kind == "name" and word.text.startswith("PAGE"):
            self.words.pop()
            self.words.put_back(word.text.removeprefix("PAGE"))
            self.code.add("set_page", count=self.options(2))
        elif word.text == "ADJUST":
            self.words.pop()
            self.code.add("set_adjust", count=self.in_brackets(2, 2))
        else:
            raise Lacking(f"SET {self._spell_rest()}")

    def _copy(self) -> None:
        """Only a picture from a file or from VRAM, to VRAM."""
        words = self.words
        is_from_vram = words.is_at("(")
        if is_from_vram:
            self.in_brackets(2, 2)
            words.expect("-")
            self.in_brackets(2, 2)
            self._page()
        else:
            self.expression()
        if not words.take("TO") or not words.is_at("("):
            raise Lacking("this form of COPY")
        self.in_brackets(2, 2)
        self._page()
        operation = self._spell_rest() if words.take(",") else "PSET"
        if is_from_vram:
            self.code.add("copy_vram", operation, count=8)
        else:
            self.code.add("copy_file", operation, count=4)

    def _page(self) -> None:
        if self.words.take(","):
            self.options(1)
        else:
            self.code.add("push", None)

    def _time(self) -> None:
        self._assigned()
        self.code.add("set_time", count=1)

    def _max(self) -> None:
        self.words.expect("FILES")
        self._assigned()
        self.code.add("set_files", count=1)

    def _sprite(self) -> None:
        if not self.words.take("$"):
            raise Lacking("SPRITE")
        self.in_brackets()
        self._assigned()
        self.code.add("set_sprite", count=2)

    def _motor(self) -> None:
        self.words.take("ON", "OFF")


_OWN_SYNTAX: dict[str, Callable[[_Statements], None]] = {
    keyword: getattr(_Statements, f"_{keyword.lower()}")
    for keyword in (
        "IF", "FOR", "NEXT", "ON", "STOP", "READ", "RESTORE", "DIM", "DEF", "BLOAD", "RUN", "LOAD",
        "PRINT", "INPUT", "COLOR", "KEY", "SET", "COPY", "TIME", "MAX", "MOTOR", "SPRITE",
    )
}  # fmt: skip
