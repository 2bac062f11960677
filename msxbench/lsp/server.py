"""The protocol's requests and notifications, each handed to the module that answers it."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from msxbench.errors import MsxbenchError, UsageError, counted
from msxbench.lsp import navigation, renaming
from msxbench.lsp.costs import cycles_of
from msxbench.lsp.documents import Document, path_of
from msxbench.lsp.editor import Cursor, Editor
from msxbench.lsp.hover import hover
from msxbench.lsp.names.index import Place

Locations = list[types.Location] | None
_MOST_SYMBOLS = 5000


def _initialize(editor: Editor, params: types.InitializeParams) -> None:
    editor.documents.codec = editor.workspace.position_codec


def _changed(editor: Editor, path: Path) -> None:
    editor.programs.note_change(path)
    editor.must_publish.add(path)
    editor.is_behind = True


def _open(editor: Editor, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if path := path_of(item.uri):
        editor.look_around()
        editor.documents[path] = Document(path, item.uri, item.text, item.version)
        editor.results.note_version(path)
        _changed(editor, path)


def _change(editor: Editor, params: types.DidChangeTextDocumentParams) -> None:
    path = path_of(params.text_document.uri)
    if path and path in editor.documents:
        for change in params.content_changes:
            editor.documents.edit(path, change)
        editor.documents[path].version = params.text_document.version
        _changed(editor, path)


def _save(editor: Editor, params: types.DidSaveTextDocumentParams) -> None:
    path = path_of(params.text_document.uri)
    if path and path in editor.documents:
        editor.documents[path].note_saving()
        editor.results.note_version(path)
        editor.look_around()
        editor.programs.note_saving(editor.documents.sources())
        _changed(editor, path)


def _close(editor: Editor, params: types.DidCloseTextDocumentParams) -> None:
    path = path_of(params.text_document.uri)
    if path and editor.documents.pop(path, None):
        editor.programs.forget(path)
        editor.is_behind = True


def _definition(editor: Editor, params: object, at: Cursor) -> Locations:
    index, places = at.analysis.index, [each.name.place for each in at.names]
    if not places and (file := navigation.included_file(index, at.path, at.line)):
        places = [Place(file, 0, 0, 0)]
    return navigation.locations(index, editor.documents, places) or None


def _references(editor: Editor, params: types.ReferenceParams, at: Cursor) -> Locations:
    places = [place for each in at.names for place in each.name.uses]
    if params.context.include_declaration:
        places += [place for each in at.names for place in each.name.definitions]
    return navigation.locations(at.analysis.index, editor.documents, places) if at.names else None


def _highlight(editor: Editor, params: object, at: Cursor) -> list[types.DocumentHighlight] | None:
    if not at.names:
        return None
    name = at.names[0].name
    places = [place for place in (*name.definitions, *name.uses) if place.path == at.path]
    found = navigation.locations(at.analysis.index, editor.documents, places)
    return [types.DocumentHighlight(location.range) for location in found]


def _hover(editor: Editor, params: object, at: Cursor) -> types.Hover | None:
    text = hover(at)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None


def _prepare_rename(editor: Editor, params: object, at: Cursor) -> types.Range | None:
    if not at.names:
        return None
    renaming.check_can_rename(at.analysis, at.names[0].name)
    return editor.documents.range(at.names[0].place, at.analysis.index.lines[at.path])


def _rename(editor: Editor, params: types.RenameParams) -> types.WorkspaceEdit:
    editor.look_around()
    at, documents = editor.cursor(params.text_document.uri, params.position), editor.documents
    if not at or not at.names:
        raise UsageError("there is no name of the program here")
    name = at.names[0].name
    new, places = renaming.rename(at.analysis, name, params.new_name, documents.sources())
    changes: dict[str, list[types.TextEdit]] = {}
    for place in sorted(places):
        lines = places[place].lines[place.path]
        if not documents.knows_column(place, lines):
            raise UsageError(f"{place.path.name} is not in UTF-8; open it, and rename again")
        edit = types.TextEdit(documents.range(place, lines), new)
        changes.setdefault(documents.uri(place.path), []).append(edit)
    return types.WorkspaceEdit(changes=changes)


def _outline(editor: Editor, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    found = editor.analysis_of(params.text_document.uri)
    return navigation.outline(*found, editor.documents) if found else []


def _search(editor: Editor, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    texts, symbols = editor.documents.sources(), {}
    if not editor.documents and editor.workspace.root_path:
        editor.programs.open_folder(Path(editor.workspace.root_path), texts)
    for path in dict.fromkeys([*editor.documents, *editor.programs.by_file]):
        editor.programs.of(path, texts)
    for program in editor.programs.all:
        if program.analysis:
            for symbol in navigation.search(program.analysis, editor.documents, params.query):
                symbols[symbol.name, symbol.location.uri, symbol.location.range.start.line] = symbol
    query = params.query.lower()
    ranked = sorted(symbols.values(), key=lambda s: (query not in s.name.lower(), len(s.name)))
    return ranked[:_MOST_SYMBOLS]


def _complete(editor: Editor, params: types.CompletionParams) -> types.CompletionList:
    found, items = editor.analysis_of(params.text_document.uri), []
    if found and found[1] in editor.documents:
        line, column = editor.documents.position(found[1], params.position)
        items = navigation.completions(found[0].index, editor.documents, found[1], line, column)
    return types.CompletionList(is_incomplete=False, items=items)


def _hints(editor: Editor, params: types.InlayHintParams) -> list[types.InlayHint]:
    found = editor.analysis_of(params.text_document.uri)
    if not found:
        return []
    analysis, path = found
    lines, hints = analysis.build.program.sources.get(str(path), ()), []
    for line in range(params.range.start.line, min(params.range.end.line + 1, len(lines))):
        cycles = cycles_of(analysis.costs.lines.get((path, line), ()))
        labels = [str(cycles)] if cycles.taken else []
        if routine := analysis.costs.routine(path, line):
            labels.append(f"{counted(routine[0], 'byte')}, {routine[1]} cycles")
        for label in labels:
            end = editor.documents.end_of(path, line, lines)
            hints.append(types.InlayHint(end, label, padding_left=True))
    return hints


def _lenses(editor: Editor, params: types.CodeLensParams) -> list[types.CodeLens]:
    path, lenses = path_of(params.text_document.uri), []
    if not path or path not in editor.documents:
        return []
    editor.look_around()
    for routine in editor.results.routines(path, editor.documents[path].lines):
        title = (
            f"{routine.inclusive:.1%} of the frame ({routine.own:.1%} its own), "
            f"{counted(routine.calls, 'call')} in {counted(routine.frames, 'frame')}"
        )
        start = types.Position(routine.line - 1, 0)
        lenses.append(types.CodeLens(types.Range(start, start), types.Command(title, "")))
    return lenses


_HANDLERS: dict[str, Callable[..., object]] = {
    types.INITIALIZE: _initialize,
    types.TEXT_DOCUMENT_DID_OPEN: _open,
    types.TEXT_DOCUMENT_DID_CHANGE: _change,
    types.TEXT_DOCUMENT_DID_SAVE: _save,
    types.TEXT_DOCUMENT_DID_CLOSE: _close,
    types.TEXT_DOCUMENT_RENAME: _rename,
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: _outline,
    types.WORKSPACE_SYMBOL: _search,
    types.TEXT_DOCUMENT_COMPLETION: _complete,
    types.TEXT_DOCUMENT_INLAY_HINT: _hints,
    types.TEXT_DOCUMENT_CODE_LENS: _lenses,
}
_AT_CURSOR: dict[str, Callable[..., object]] = {
    types.TEXT_DOCUMENT_DEFINITION: _definition,
    types.TEXT_DOCUMENT_REFERENCES: _references,
    types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: _highlight,
    types.TEXT_DOCUMENT_HOVER: _hover,
    types.TEXT_DOCUMENT_PREPARE_RENAME: _prepare_rename,
}
_OPTIONS = {types.TEXT_DOCUMENT_COMPLETION: types.CompletionOptions(trigger_characters=["."])}


def new_server() -> Editor:
    editor = Editor(version("msxbench"))
    for method in _HANDLERS | _AT_CURSOR:
        editor.feature(method, _OPTIONS.get(method))(partial(_answer, editor, method))
    return editor


def _answer(editor: Editor, method: str, params: Any) -> object:
    try:
        if method in _HANDLERS:
            return _HANDLERS[method](editor, params)
        at = editor.cursor(params.text_document.uri, params.position)
        return _AT_CURSOR[method](editor, params, at) if at else None
    except MsxbenchError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None
