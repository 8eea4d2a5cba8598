"""LaTeX as MathML, which browsers typeset with no script and no download."""

import re

from latex2mathml.converter import convert


def mathml(latex: str) -> str:
    """One `<math>` for each part between `\\qquad`s, so that a narrow page can wrap there."""
    return "".join(convert(part, display="block") for part in _parts(latex) if part.strip())


def _parts(latex: str) -> list[str]:
    """Split at each `\\qquad` that lies outside every group and environment."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r"\\[a-zA-Z]+|\\.|[{}]", latex):
        depth += token[0] in ("{", r"\begin", r"\left")
        depth -= token[0] in ("}", r"\end", r"\right")
        if token[0] == r"\qquad" and depth == 0:
            parts.append(latex[start : token.start()])
            start = token.end()
    return [*parts, latex[start:]]
