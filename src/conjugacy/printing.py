"""Users' text, made safe to print."""

import re

# Control characters, line separators, direction overrides, lone surrogates and non-characters.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out whatever would steer a terminal or break a line: ESC becomes `\\x1b`."""
    return _INVISIBLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
