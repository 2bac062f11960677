"""The requests that wait, which a long job looks through for one that calls it off."""

from collections import deque
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic

from msxbench.dap.wire import Request

PATIENCE = 1.0  # seconds that a job may keep another request waiting


class Cancelled(Exception):
    """Ends a long job from however deep inside it."""


class Inbox:
    """None in the queue says that the client has gone."""

    def __init__(self, queue: SimpleQueue[Request | None]) -> None:
        self._queue = queue
        self._waiting: deque[Request | None] = deque()
        self._present: Request | None = None
        self._began = 0.0

    def take(self, seconds: float) -> Request | None:
        """Raises `Empty` if none comes in that time."""
        if not self._waiting:
            self._waiting.append(self._queue.get(timeout=seconds))
        self._present, self._began = self._waiting.popleft(), monotonic()
        return self._present

    def heed_cancel(self) -> None:
        """Raise `Cancelled` if the client calls off a request that is not answered, or leaves."""
        with suppress(Empty):
            while True:
                self._waiting.append(self._queue.get_nowait())
        waiting = list(filter(None, self._waiting))
        unanswered = [request.seq for request in filter(None, [self._present, *waiting])]
        for request in waiting:
            arguments = request.arguments if isinstance(request.arguments, dict) else {}
            if request.command == "cancel" and arguments.get("requestId") in unanswered:
                raise Cancelled("it was cancelled")
            if request.command in ("disconnect", "terminate") and self._is_overdue():
                raise Cancelled("the session is ending")

    def give_way(self) -> None:
        """As `heed_cancel`, and also if the present request has held up another for long."""
        self.heed_cancel()
        if any(self._waiting) and self._is_overdue():
            raise Cancelled("it was given up, since another request was waiting")

    def _is_overdue(self) -> bool:
        return monotonic() - self._began > PATIENCE
