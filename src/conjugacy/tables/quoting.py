"""How names are written in formulas and in messages."""

import re
from collections.abc import Iterable


def quoted(name: str) -> str:
    """In backticks, if a formula needs them."""
    bare = name.isidentifier() or re.fullmatch(r"(?!np\.|contr\.)[A-Za-z][\w.]*", name)
    return name if bare and not is_attribute(name) else f"`{name}`"


def is_attribute(word: str) -> bool:
    """Whether a dotted word is a column's attribute, unlike the name `Sepal.Length`."""
    return word.endswith((".values", ".cat.codes"))


def listed(items: Iterable[object], most: int = 12) -> str:
    """The first few items, quoted, for a message."""
    texts = [repr(str(item)[:60]) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more
