"""The words of a line that may be names, with their columns."""

import re
from functools import lru_cache

from msxbench.assembler.passes.assembly import Dialect

MARKS = ".@!"  # before a name, they tell its scope and are no part of it


@lru_cache(maxsize=64)
def _pattern(dialect: Dialect) -> re.Pattern[str]:
    ends = rf"(?P<comment>{dialect.comment}|/\*(?!.*\*/))"
    # To sdas, `#` starts any immediate value.
    hexadecimal = r"[$][0-9A-Fa-f]+\b" if dialect.name == "sdas" else r"[$#][0-9A-Fa-f]+\b"
    word = r"(?P<word>[.@]*[\w?][\w.?@$]*)"
    return re.compile(rf"/\*.*?\*/|{ends}|{word}|{dialect.string}|{hexadecimal}")


@lru_cache(maxsize=1 << 17)
def words_of(dialect: Dialect, line: str) -> tuple[tuple[int, str], ...]:
    """Those outside strings and comments. Columns count from 0."""
    words = []
    for match in _pattern(dialect).finditer(line):
        if match["comment"]:
            break
        if match["word"]:
            words.append((match.start(), match[0]))
    return tuple(words)


def is_in_code(dialect: Dialect, line: str, column: int) -> bool:
    """Whether a word that is typed at this column would be outside strings and comments."""
    typed = words_of(dialect, f"{line[:column]}x{line[column:]}")
    return any(start <= column < start + len(word) for start, word in typed)


def bare(word: str) -> str:
    return word.lstrip(MARKS)


def ends_with_name(text: str, name: str) -> bool:
    """Whether `name`, in any letter case, is all of `text` or its last part."""
    if not name or not text.lower().endswith(name.lower()):
        return False
    return len(text) == len(name) or text[-len(name) - 1] in MARKS + ":>"


def without_name(text: str, name: str) -> str:
    """What comes before the last part."""
    return text[: len(text) - len(name)].rstrip(".@:")
