"""Stand-ins for the names of columns that formulaic or Python would trip over.

To them, `gain %` and `gain $` are one variable, `class` is a keyword, `Sepal.Length` is an
attribute, and a column named C hides the function. An alias spells its name out in hexadecimal,
so no two names share one, and it can be read back without a table.
"""

import keyword
import re
import unicodedata

from conjugacy.tables.formulas.functions import FUNCTIONS
from conjugacy.tables.quoting import is_attribute, quoted

CONTRASTS = frozenset(["Treatment", "Sum", "Helmert", "Diff", "Poly"])

_ALIAS = r"_column_((?:[0-9a-f]{2})*)_"
_PIECE = re.compile(
    r"`(?P<quoted>[^`]*)`"
    r"|\bQ\(\s*(?P<mark>['\"])(?P<asked>.*?)(?P=mark)\s*\)"
    r"|'[^']*'|\"[^\"]*\""
    r"|(?<![\w.])(?P<word>[^\W\d](?:[\w.]|[^\0-\x7f\s])*)"
)


def alias(name: str) -> str:
    """The name itself, if it is harmless."""
    harmless = _is_variable(name) and name not in FUNCTIONS and not re.search(_ALIAS, name)
    return name if harmless else f"_column_{name.encode(errors='surrogatepass').hex()}_"


def with_aliases(formula: str) -> str:
    """The formula, with each column that needs an alias under it."""

    def replaced(match: re.Match[str]) -> str:
        if match["word"]:
            return _word(match["word"], formula[: match.start()].rstrip(), formula[match.end() :])
        name = match["asked"] if match["quoted"] is None else match["quoted"]
        return match[0] if name is None else f" {alias(name)} "

    return _PIECE.sub(replaced, formula)


def as_typed(text: str) -> str:
    """Part of a formula, with its columns as a user would type them."""
    return re.sub(_ALIAS, lambda match: quoted(_name(match)), text)


def as_label(text: str) -> str:
    """The name of a column or a term, in which only what is computed needs backticks."""
    return as_typed(re.sub(rf"(?<![^:]){_ALIAS}(?![^:\[])", _name, text))


def _name(match: re.Match[str]) -> str:
    return bytes.fromhex(match[1]).decode(errors="surrogatepass")


def _is_variable(name: str) -> bool:
    stable = unicodedata.normalize("NFKC", name) == name  # as Python reads names
    one_word = bool(re.fullmatch(r"\w+", name))  # as formulaic does
    return stable and one_word and name.isidentifier() and not keyword.iskeyword(name)


def _is_inside_c(before: str) -> bool:
    """Whether the innermost bracket left open is that of C()."""
    opened: list[str] = []
    for bracket in re.findall(r"\w*\(|\)", before):
        opened = opened[:-1] if bracket == ")" else [*opened, bracket]
    return opened[-1:] in (["C("], ["factor("])


def _word(word: str, before: str, after: str) -> str:
    """A column's alias; a function, a setting or a keyword at work stays as it is."""
    if word == "as.factor":
        return "factor"
    head, dot, rest = word.partition(".")
    if dot and head in ("np", "contr"):
        return word
    if re.match(r"\s*([(\[]|=(?!=))", after) or is_attribute(word):
        return alias(head) + dot + rest if dot else word
    if word in ("TRUE", "FALSE") and before.endswith("="):
        return word.capitalize()
    if word in CONTRASTS and before.endswith((",", "=")) and _is_inside_c(before):
        return word
    if keyword.iskeyword(word):
        operand = not re.search(r"[\w)\]`'\"]$", before) and not re.match(r"\s*[\w`%'\"]", after)
        return alias(word) if operand and word.islower() else word
    return alias(word)
