"""Whoever has asked for a program: they are told what was chosen, and asked for consent."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class User:
    """As Python and pytest have it: there is nobody to ask. A front end may know better."""

    command = "run"  # for the commands that a message suggests
    starts_programs = False  # Python may only want to call a routine

    def tell(self, text: str) -> None:
        print(f"msxbench: {text}", file=sys.stderr)

    def tell_choice(self, text: str) -> None:
        self.tell(text)

    def consents(self, question: str) -> bool:
        return False


_user: ContextVar[User | None] = ContextVar("user", default=None)


def current_user() -> User:
    return _user.get() or User()


@contextmanager
def serving(user: User) -> Iterator[None]:
    token = _user.set(user)
    try:
        yield
    finally:
        _user.reset(token)


def printable(text: str) -> str:
    """A project's words must not move the cursor, or hide a part of themselves."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
