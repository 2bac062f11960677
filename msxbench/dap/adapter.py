"""Requests and events. Everything runs on one thread, since the window must have the main one."""

import re
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial, partialmethod
from pathlib import Path
from queue import Empty, SimpleQueue

from msxbench.assembler.limits import FILE_BYTES
from msxbench.dap import memory, variables
from msxbench.dap.breakpoints import Wishes
from msxbench.dap.client import Client
from msxbench.dap.debuggee import WATCH_SECONDS, Debuggee, has_window, open_session
from msxbench.dap.inbox import Cancelled, Inbox
from msxbench.dap.wire import Arguments, Json, Request, Writer
from msxbench.debugger import Session, Stop
from msxbench.debugger.lines import file_key
from msxbench.debugger.reloading import BuildAttempts
from msxbench.errors import MsxbenchError, UsageError
from msxbench.files import read_file

THREAD = 1
PATIENCE = 0.5  # seconds to wait for a launch, after which breakpoints are asked for without one
_FEATURES = """
    ConfigurationDoneRequest ConditionalBreakpoints FunctionBreakpoints DataBreakpoints
    DataBreakpointBytes InstructionBreakpoints BreakpointLocationsRequest StepBack
    SteppingGranularity EvaluateForHovers SetVariable SetExpression ReadMemoryRequest
    WriteMemoryRequest DisassembleRequest LoadedSourcesRequest ExceptionInfoRequest RestartRequest
    TerminateRequest HitConditionalBreakpoints LogPoints CancelRequest
"""
_CHECK_FILTER = {
    "filter": "check",
    "label": "Hardware mistakes",
    "description": "Stop at what 'msxbench check' finds",
}
CAPABILITIES: Json = {f"supports{feature}": True for feature in _FEATURES.split()}
CAPABILITIES["exceptionBreakpointFilters"] = [_CHECK_FILTER]
_COMMAND = re.compile(r"\s*(who|hold|rewind)\s+([\w$#\[{(].*)")
_EDIT = re.compile(r"([^=<>!]+)=([^=].*)")
_REASONS = {"start": "entry", "error": "exception", "finding": "exception"}


class NotStopped(UsageError):
    """The protocol has a word of its own for this."""


class Adapter:
    """The request "stepIn" is answered by `on_step_in`, and so on. Each returns its body."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._client, self._wishes = Client(), Wishes(self.say)
        self._inbox = Inbox(SimpleQueue())
        self._debuggee: Debuggee | None = None
        self._arguments = Arguments(None)  # of the last launch that was accepted
        self._unbuilt: BuildAttempts[Session] | None = None  # a launch that waits to be mended
        self._events: list[tuple[str, Json | None]] = []  # to be sent after the response
        self._is_greeted = self._is_configured = self._is_started = self._is_over = False
        self._invite_at: float | None = None
        self._checks = False
        self._home = Path.cwd()

    def serve(self, requests: SimpleQueue[Request | None]) -> None:
        """Until the client disconnects, or None says that it has gone."""
        self._inbox = Inbox(requests)
        turn_ended = turn_seconds = 0.0
        try:
            while not self._is_over:
                is_busy = self._debuggee and (self._debuggee.is_running or self._debuggee.window)
                with suppress(Empty):
                    if (request := self._inbox.take(0 if is_busy else WATCH_SECONDS)) is None:
                        return
                    self.answer(request)
                    # A turn may be slow, so requests that have queued up do not wait for one each.
                    is_running = self._debuggee and self._debuggee.is_running
                    if not is_running or time.monotonic() - turn_ended < turn_seconds:
                        continue
                began = time.monotonic()
                self.turn()
                turn_ended = time.monotonic()
                turn_seconds = turn_ended - began
        finally:
            self._end()

    @contextmanager
    def _guarded(self, request: Request) -> Iterator[None]:
        try:
            yield
        except NotStopped as error:
            self._writer.refuse(request, str(error), "notStopped")
        except Cancelled as error:
            self._writer.refuse(request, str(error), "cancelled")
        except MsxbenchError as error:
            self._writer.refuse(request, str(error), show=request.command in ("launch", "restart"))
        except BrokenPipeError:
            raise
        except Exception as error:  # a fault of ours must not cost the user the session
            traceback.print_exc()
            self._writer.refuse(request, f"a fault in msxbench: {error!r}", show=True)
        events, self._events = self._events, []
        for event in events:
            self._writer.event(*event)

    def answer(self, request: Request) -> None:
        with self._guarded(request):
            if request.problem:
                raise UsageError(request.problem)
            name = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", request.command)
            if "_" in request.command or not (handler := getattr(self, f"on_{name}", None)):
                raise UsageError(f"the request '{request.command[:60]}' is not supported")
            arguments = Arguments(request.arguments)
            if (number := arguments.get("threadId", int, THREAD)) != THREAD:
                raise UsageError(f"there is no thread {number}")
            self._writer.respond(request, handler(arguments))

    def say(self, text: str, category: str = "console") -> None:
        self._events.append(("output", {"category": category, "output": f"{text}\n"}))

    # Running

    def turn(self) -> None:
        """What is done between requests: a frame, and a look at the files."""
        with self._guarded(Request()):
            self._invite(time.monotonic())
            if self._unbuilt and self._unbuilt.watched.changed():
                self._launch(self._arguments, self._unbuilt)
            if not (debuggee := self._debuggee):
                return
            with suppress(Cancelled):  # it is tried again
                self._reload(at_once=False)
            try:
                if stop := debuggee.turn():
                    self._stopped(stop)
            except Exception:  # which would otherwise come again in every turn
                if debuggee.is_running:
                    self._stopped(debuggee.session.pause())
                raise
            if debuggee.window and not debuggee.window.is_open:
                self._end()

    def _reload(self, at_once: bool) -> None:
        debuggee = self._debuggee
        if debuggee and debuggee.reload_if_changed(self.say, at_once, self._inbox.heed_cancel):
            self._place_breakpoints()
            if self._is_started and not debuggee.is_running:
                self._stopped(debuggee.session.stop or debuggee.session.pause())

    def _stopped(self, stop: Stop) -> None:
        self._launched.is_running = False
        hit = [wish for wish in self._wishes if wish.point in stop.breakpoints]
        reason = hit[0].reason if hit else _REASONS.get(stop.reason, stop.reason)
        body: Json = {"reason": reason, "threadId": THREAD, "allThreadsStopped": True}
        if hit:
            body["hitBreakpointIds"] = [wish.id for wish in hit]
        if stop.message:
            body["text"] = stop.message
        if reason == "exception":
            self.say("\n".join(map(str, stop.diagnostics)) or stop.message, "stderr")
        self._events.append(("stopped", body))

    @property
    def _launched(self) -> Debuggee:
        if not self._debuggee:
            raise UsageError("no program has been launched")
        return self._debuggee

    @property
    def _session(self) -> Session:
        return self._launched.session

    def _standing(self) -> Debuggee:
        if self._launched.is_running:
            raise NotStopped("the program is running")
        self._is_started = True
        return self._launched

    # Beginning and end

    def on_initialize(self, arguments: Arguments) -> Json:
        if self._is_greeted:
            raise UsageError("'initialize' may be sent only once")
        self._client = self._wishes.client = Client.of(arguments)
        self._is_greeted, self._invite_at = True, time.monotonic() + PATIENCE
        return CAPABILITIES

    def _invite(self, now: float) -> None:
        """Ask for breakpoints: after the launch if it comes first, so that they can be verified."""
        if self._invite_at is not None and now >= self._invite_at:
            self._invite_at = None
            self._events.append(("initialized", None))

    def on_launch(self, arguments: Arguments) -> None:
        if self._debuggee or self._unbuilt:
            raise UsageError("a program has been launched already")
        self._launch(arguments)

    def on_restart(self, arguments: Arguments) -> None:
        newer = arguments.part("arguments")
        if not (newer.fields or self._debuggee or self._unbuilt):
            raise UsageError("no program has been launched")
        self._launch(newer if newer.fields else self._arguments)
        self._events.append(("continued", {"threadId": THREAD}))

    def _launch(self, arguments: Arguments, attempts: BuildAttempts[Session] | None = None) -> None:
        build = partial(open_session, arguments, self._client, self._home)
        attempts = attempts or BuildAttempts(build)
        session = attempts.attempt()
        if isinstance(session, MsxbenchError):
            # Someone who has a window can mend the source meanwhile. A script must get its failure.
            can_wait = arguments.get("hotReload", bool, True) and has_window(arguments)
            if self._debuggee or not can_wait:
                raise session
            self.say(f"{session}\nIt starts once that is mended and saved.", "stderr")
            self._arguments, self._unbuilt = arguments, attempts
            return
        self._arguments, self._unbuilt = arguments, None
        window = self._debuggee.window if self._debuggee else None
        self._debuggee = Debuggee(session, arguments, window)
        self._is_started = False
        for warning in session.machine.program.warnings:
            self.say(str(warning))
        self._invite(float("inf"))
        self._place_breakpoints()
        self._start()

    def on_configuration_done(self, arguments: Arguments) -> None:
        self._is_configured = True
        self._start()

    def _start(self) -> None:
        if self._debuggee and self._is_configured and not self._is_started:
            self._is_started = True
            self._debuggee.start()

    def on_cancel(self, arguments: Arguments) -> None:
        """By now the request that it means has been answered: see `Inbox.give_way`."""

    def on_terminate(self, arguments: Arguments) -> None:
        self._end()

    def on_disconnect(self, arguments: Arguments) -> None:
        self._is_over = True
        self._end()

    def _end(self) -> None:
        debuggee, self._debuggee = self._debuggee, None
        if debuggee or self._unbuilt:
            self._events += [("exited", {"exitCode": 0 if debuggee else 1}), ("terminated", None)]
        self._unbuilt = None
        if debuggee and debuggee.window:
            debuggee.window.close()

    # Breakpoints

    @property
    def _stoppable(self) -> Session | None:
        debuggee = self._debuggee
        return debuggee.session if debuggee and not debuggee.ignores_breakpoints else None

    def _set_breakpoints(self, reason: str, arguments: Arguments) -> Json:
        self._reload(at_once=True)  # the client's lines are those of the files as they are now
        return self._wishes.replace(self._stoppable, reason, arguments)

    def _place_breakpoints(self) -> None:
        if session := self._stoppable:
            session.stop_on_findings = self._checks
            for report in self._wishes.changes(session):
                self._events.append(("breakpoint", {"reason": "changed", "breakpoint": report}))

    on_set_breakpoints = partialmethod(_set_breakpoints, "breakpoint")
    on_set_function_breakpoints = partialmethod(_set_breakpoints, "function breakpoint")
    on_set_instruction_breakpoints = partialmethod(_set_breakpoints, "instruction breakpoint")
    on_set_data_breakpoints = partialmethod(_set_breakpoints, "data breakpoint")

    def on_data_breakpoint_info(self, arguments: Arguments) -> Json:
        return variables.Values(self._session).data_breakpoint_info(arguments)

    def on_set_exception_breakpoints(self, arguments: Arguments) -> Json:
        filters = arguments.get("filters", list)
        self._checks = "check" in filters
        self._place_breakpoints()
        return {"breakpoints": [{"verified": name == "check"} for name in filters]}

    def on_breakpoint_locations(self, arguments: Arguments) -> Json:
        path, first = self._client.path_of_source(arguments), arguments.get("line", int)
        last = arguments.get("endLine", int, first)
        lines = map(self._client.line_to, self._session.code_lines(path)) if self._debuggee else ()
        return {"breakpoints": [{"line": line} for line in lines if first <= line <= last]}

    # Moving

    def on_continue(self, arguments: Arguments) -> Json:
        if not self._launched.is_running:
            self._standing().resume()
        return {"allThreadsContinued": True}

    def on_pause(self, arguments: Arguments) -> None:
        self._stopped(self._session.pause())

    def on_next(self, arguments: Arguments) -> None:
        motion = "over-instruction" if _by_instruction(arguments) else "over"
        self._standing().resume(motion)

    def on_step_in(self, arguments: Arguments) -> None:
        self._standing().resume("instruction" if _by_instruction(arguments) else "into")

    def on_step_out(self, arguments: Arguments) -> None:
        self._standing().resume("out")

    def on_step_back(self, arguments: Arguments) -> None:
        stop = self._standing().step_back(_by_instruction(arguments))
        self._stopped(stop._replace(reason="step"))  # as the protocol says, even at the start

    def on_reverse_continue(self, arguments: Arguments) -> None:
        self._standing().resume("reverse")

    # Looking

    def on_threads(self, arguments: Arguments) -> Json:
        return {"threads": [{"id": THREAD, "name": "Z80"}]}

    def on_stack_trace(self, arguments: Arguments) -> Json:
        page = arguments.page("startFrame", "levels")
        frames = memory.stack_frames(self._session, self._client)
        return {"stackFrames": frames[page], "totalFrames": len(frames)}

    def on_scopes(self, arguments: Arguments) -> Json:
        """The same for every frame: a Z80 has one set of registers, and no locals."""
        if not 0 <= (number := arguments.get("frameId", int)) <= len(self._session.stack()):
            raise UsageError(f"there is no frame {number}")
        return variables.scopes()

    def on_variables(self, arguments: Arguments) -> Json:
        return variables.Values(self._session).variables(arguments)

    def on_set_variable(self, arguments: Arguments) -> Json:
        target = variables.Values(self._session).expression_of(arguments)
        return self._assign(target, arguments.get("value", str))

    def on_set_expression(self, arguments: Arguments) -> Json:
        return self._assign(arguments.get("expression", str), arguments.get("value", str))

    def _assign(self, target: str, value: str) -> Json:
        # An editor offers the old text for editing, with the decimal in brackets after the number.
        value = re.sub(r"(?<=\w) \([-\d, ]+\)( at \w+)?\s*$", "", value)
        self._session.assign(target, value)
        if self._client.takes_invalidation:  # a register is part of a pair, and PC of the stack
            self._events.append(("invalidated", {"areas": ["all"]}))
        return variables.Values(self._session).describe(target)

    def on_evaluate(self, arguments: Arguments) -> Json:
        text, context = arguments.get("expression", str), arguments.get("context", str, "repl")
        if context == "repl" and (command := _COMMAND.fullmatch(text)):
            return {"result": self._obey(*command.groups()), "variablesReference": 0}
        if arguments.optional("context", str) == "repl" and (edit := _EDIT.fullmatch(text)):
            self._assign(*edit.groups())
            text = edit[1]
        return variables.Values(self._session).evaluate(text)

    def _obey(self, verb: str, rest: str) -> str:
        session = self._session
        if verb == "who":
            space, data = variables.Values(session).data_of(rest)
            found = self._launched.last_write(data.address, space, self._inbox.give_way)
            return str(found or "No write to it was found, and it has never changed.")
        if verb == "hold":
            session.hold(*(key for key in rest.split() if key != "none"))
        else:
            frame = session.machine.frame - session.evaluate(rest)
            self._stopped(self._launched.go_to_frame(frame))
        return ""

    def on_exception_info(self, arguments: Arguments) -> Json:
        stop = self._session.stop
        if not stop or _REASONS.get(stop.reason) != "exception":
            raise UsageError("the program has not stopped at an error")
        name = stop.diagnostics[0].name if stop.diagnostics else ""
        name = name or stop.reason
        return {"exceptionId": name, "description": stop.message, "breakMode": "always"}

    def on_read_memory(self, arguments: Arguments) -> Json:
        return memory.read_memory(self._session, arguments)

    def on_write_memory(self, arguments: Arguments) -> Json:
        return memory.write_memory(self._session, arguments)

    def on_disassemble(self, arguments: Arguments) -> Json:
        return memory.disassemble(self._session, self._client, arguments)

    def on_loaded_sources(self, arguments: Arguments) -> Json:
        return {"sources": [self._client.source(path) for path in self._launched.source_files()]}

    def on_source(self, arguments: Arguments) -> Json:
        wanted = file_key(self._client.path_of_source(arguments))
        for path in self._launched.source_files():
            if file_key(str(path)) == wanted:
                return {"content": read_file(path, FILE_BYTES).decode("utf-8-sig", "replace")}
        raise UsageError(f"{wanted} is not one of the program's sources")


def _by_instruction(arguments: Arguments) -> bool:
    return arguments.optional("granularity", str) == "instruction"
