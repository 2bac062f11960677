"""Handing messages to pygls. Its own loop drops a malformed one, and the client waits for ever."""

import json
import re
from collections.abc import Container, Generator, Iterable
from contextlib import suppress
from typing import Any

from lsprotocol import types
from lsprotocol.types import ErrorCodes, LSPErrorCodes
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol, lsp_method

_ID = re.compile(rb'"id"\s*:\s*(\d{1,9}|"[\w-]{0,100}")')


class Protocol(LanguageServerProtocol):
    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(
        self, params: types.DidChangeTextDocumentParams
    ) -> Generator[Any, Any, None]:
        """`Documents` keeps the text. pygls would fit the edit's range to its own idea of lines."""
        yield self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE], (params,), None


def cancelled_in(frames: Iterable[object]) -> set[int | str]:
    """The requests that the client has given up, by the messages that are still waiting."""
    numbers = set()
    for frame in frames:
        if isinstance(frame, bytes) and b"cancelRequest" in frame:
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                fields = json.loads(frame)
                if fields["method"] == types.CANCEL_REQUEST:
                    numbers.add(fields["params"]["id"])
    return numbers


def _refuse(protocol: LanguageServerProtocol, number: object, code: int, text: str) -> None:
    error = {"code": int(code), "message": text}
    protocol._send_data({"jsonrpc": "2.0", "id": number, "error": error})


def deliver(
    protocol: LanguageServerProtocol, frame: bytes | str, cancelled: Container[object] = ()
) -> None:
    """Have one of the results of `read_frames` handled, or else answer it with an error."""
    if isinstance(frame, str):
        return _refuse(protocol, None, ErrorCodes.ParseError, frame)
    try:
        fields: Any = json.loads(frame.decode())
    except (ValueError, RecursionError) as error:
        found = _ID.search(frame)
        number = json.loads(found[1].lstrip(b"0") or b"0") if found else None
        return _refuse(protocol, number, ErrorCodes.ParseError, f"this is not JSON: {error}")
    fields = fields if isinstance(fields, dict) else {}
    number, method = fields.get("id"), fields.get("method")
    number = number if type(number) in (int, str) else None
    is_response = "method" not in fields and ("result" in fields or "error" in fields)
    has_bad_id = "id" in fields and number is None
    is_call = isinstance(method, str) and not has_bad_id
    if fields.get("jsonrpc") != "2.0" or not (is_response or is_call):
        problem = "a message is an object with 'jsonrpc' 2.0, a 'method' and perhaps an 'id'"
        return _refuse(protocol, number, ErrorCodes.InvalidRequest, problem)
    if is_call and method != "exit" and (state := _wrong_state(protocol, str(method))):
        return _refuse(protocol, number, *state) if number is not None else None
    if is_call and number is not None and number in cancelled:
        return _refuse(protocol, number, LSPErrorCodes.RequestCancelled, "it was cancelled")
    if is_call:
        fields.setdefault("params", None)  # or pygls stumbles over an unknown method
    try:
        message = protocol.structure_message(fields)
    except JsonRpcException:
        if is_call:
            _refuse(protocol, number, ErrorCodes.InvalidParams, f"wrong 'params' for {method}")
        return None
    protocol.handle_message(message)
    return None


def _wrong_state(protocol: LanguageServerProtocol, method: str) -> tuple[ErrorCodes, str] | None:
    if protocol._shutdown:
        return ErrorCodes.InvalidRequest, "the server has been shut down"
    if method != "initialize" and not hasattr(protocol, "server_capabilities"):
        return ErrorCodes.ServerNotInitialized, "'initialize' must come first"
    return None
