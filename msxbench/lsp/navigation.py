"""Definitions, references, the outline, the search for symbols, and completion."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lsprotocol import types

from msxbench.assembler.syntax.symbols import HIDDEN
from msxbench.lsp.documents import Documents
from msxbench.lsp.names.index import Index, Name, Place
from msxbench.lsp.names.noting import Scope
from msxbench.lsp.names.words import is_in_code, without_name
from msxbench.lsp.programs import Analysis

_SYMBOL, _ITEM = types.SymbolKind, types.CompletionItemKind
_KINDS = {
    "label": (_SYMBOL.Function, _ITEM.Function),
    "constant": (_SYMBOL.Constant, _ITEM.Constant),
    "variable": (_SYMBOL.Variable, _ITEM.Variable),
    "structure": (_SYMBOL.Struct, _ITEM.Struct),
    "field": (_SYMBOL.Field, _ITEM.Field),
    "module": (_SYMBOL.Module, _ITEM.Module),
    "macro": (_SYMBOL.Method, _ITEM.Method),
    "parameter": (_SYMBOL.TypeParameter, _ITEM.TypeParameter),
    "define": (_SYMBOL.Constant, _ITEM.Constant),
}
_TYPED = re.compile(r"[\w.?@]*$")
_BEFORE_THE_VERB = re.compile(r"(?:[\w.?@$]+:*|\s*[\w.?@$]+:+)?\s*")


def locations(index: Index, documents: Documents, places: Sequence[Place]) -> list[types.Location]:
    return [
        types.Location(documents.uri(place.path), documents.range(place, index.lines[place.path]))
        for place in sorted(set(places))
    ]


def included_file(index: Index, path: Path, line: int) -> Path | None:
    """The file that an `include` on this line has brought in."""
    for (_, frame, number, _), _ in index.asm.scopes:
        if number == 0 and frame.used_at and not frame.what:
            _, outer, at, statement = frame.used_at
            is_here = at >= 0 and (outer.body.path, outer.body.numbers[at] - 1) == (path, line)
            if is_here and "include" in statement.word.lower():
                return frame.body.path
    return None


def _symbol_kind(analysis: Analysis, name: Name) -> types.SymbolKind:
    extent = analysis.build.program.extents.get(analysis.index.full_name(name))
    if name.kind == "label" and extent and extent.kind != "routine":
        return _SYMBOL.Variable
    return _KINDS[name.kind][0]


def _is_listed(name: Name) -> bool:
    return name.kind != "parameter" and bool(name.place.length) and not name.text.isdigit()


def _owner(index: Index, name: Name) -> Name | None:
    """The routine, structure or module that a name is part of."""
    scope = index.scopes.get(name.place[:2])
    keys = name.keys or [key for key, module in index.modules.items() if module is name]
    if not keys:
        return None
    outer = without_name(keys[0], name.text)
    if name.marks or name.kind == "field":
        owner = index.by_key.get(outer) or (scope and index.by_key.get(scope.parent))
        if owner and owner is not name:
            return owner
    return index.modules.get(outer) or index.by_key.get(outer)


def outline(analysis: Analysis, path: Path, documents: Documents) -> list[types.DocumentSymbol]:
    index = analysis.index
    lines = index.lines.get(path, [])
    entries = [
        (place, name)
        for name in index.names
        if _is_listed(name)
        for place in name.definitions
        if place.path == path
    ]
    entries.sort(key=lambda entry: entry[0])
    top: list[types.DocumentSymbol] = []
    around: list[tuple[Name, types.DocumentSymbol]] = []  # the outermost first

    def close(before_line: int) -> None:
        name, symbol = around.pop()
        is_one_line = name.kind in ("constant", "variable", "define", "field")
        last = symbol.range.end.line if is_one_line else before_line - 1
        # A macro ends at its `endm`, and so does a label in it.
        last = min([last, *(outer.last_line for outer, _ in around if outer.last_line)])
        last = name.last_line or last
        last = max(last, symbol.range.end.line, *(c.range.end.line for c in symbol.children or ()))
        end = documents.end_of(path, last, lines)
        symbol.range = types.Range(symbol.range.start, end)

    for place, name in entries:
        owner = _owner(index, name)
        while around and around[-1][0] is not owner and around[-1][0].last_line <= place.line:
            close(place.line)
        selection = documents.range(place, lines)
        symbol = types.DocumentSymbol(
            name=name.marks + name.text,
            kind=_symbol_kind(analysis, name),
            range=types.Range(types.Position(place.line, 0), selection.end),
            selection_range=selection,
        )
        if around:
            around[-1][1].children = [*(around[-1][1].children or ()), symbol]
        else:
            top.append(symbol)
        around.append((name, symbol))
    while around:
        close(len(lines))
    return top


def search(
    analysis: Analysis, documents: Documents, query: str
) -> Iterator[types.SymbolInformation]:
    """The names that have the letters of the query in its order."""
    index = analysis.index
    for name in filter(_is_listed, index.names):
        full_name = index.full_name(name)
        letters = iter(full_name.lower())
        if all(letter in letters for letter in query.lower()):
            yield types.SymbolInformation(
                name=full_name,
                kind=_symbol_kind(analysis, name),
                location=locations(index, documents, [name.place])[0],
            )


def _spellings(index: Index, key: str, name: Name, scope: Scope, typed: str) -> Iterator[str]:
    """The shortest way to write a symbol in a scope, and a longer one if the user has begun it."""
    shown = index.asm.symbols.spellings.get(key, key).rpartition(HIDDEN)[2]
    ways = [name.marks + name.text]
    for dot in reversed([at for at, letter in enumerate(shown) if letter == "."]):
        ways += [shown[dot:], shown[dot + 1 :]]
    is_first = True
    for way in dict.fromkeys([*ways, shown, "@" + shown]):
        is_wanted = is_first or ("." in typed[1:] and way.lower().startswith(typed.lower()))
        if way and is_wanted and index.key_of(way, scope) == key:
            is_first = False
            yield way


def completions(
    index: Index, documents: Documents, path: Path, line: int, column: int
) -> list[types.CompletionItem]:
    text = documents[path].lines[line]
    scope = index.scope_at(path, line)
    if not is_in_code(scope.dialect, text, column):
        return []
    typed = _TYPED.findall(text[:column])[0]
    start = column - len(typed)
    span = documents.range(Place(path, line, start, len(typed)), documents[path].lines)
    is_verb = _BEFORE_THE_VERB.fullmatch(text[:start]) is not None
    found: dict[str, tuple[types.CompletionItemKind, str | None]] = {}
    if is_verb:
        for word in *scope.dialect.mnemonics, *scope.dialect.directives:
            if re.fullmatch(r"\.?[a-z]\w*", word):
                found[word.upper() if typed.isupper() else word] = _ITEM.Keyword, None
    for word, name in (index.macros | index.parameters.get((path, line), {})).items():
        if is_verb or name.kind != "macro":
            found[word] = _KINDS[name.kind][1], " ".join([name.kind, ", ".join(name.parameters)])
    for key, name in index.by_key.items():
        if (is_verb and name.kind != "structure") or name.text[:1].isdigit():
            continue
        value = index.value(key)
        detail = f"${value:04X}" if isinstance(value, int) and value >= 0 else None
        for way in _spellings(index, key, name, scope, typed):
            found[way] = _KINDS[name.kind][1], detail
    # Editors disagree about whether a dot is part of a word, so each item says what it replaces.
    has_scope = "." in typed or "@" in typed
    stem = typed[: max(typed.rfind("."), typed.rfind("@")) + 1].lower()
    items = []
    for word, (kind, detail) in found.items():
        if word.lower().startswith(stem):
            edit = types.TextEdit(span, word) if has_scope else None
            items.append(types.CompletionItem(word, kind=kind, detail=detail, text_edit=edit))
    return items
