"""LaTeX as MathML, which browsers typeset with no script and no download."""

import re

from latex2mathml.converter import convert

# Where latex2mathml's output would be set differently from TeX's.
_AS_IN_TEX = (
    (r"<mi>&#x0007E;</mi>", "<mo>∼</mo>"),
    (r"<mi>(&#x003(?:9.|A.);)</mi>", r'<mi mathvariant="normal">\1</mi>'),  # capital Greek
    (r"<mo([^>]*>&#x00(?:02F|07C);)", r'<mo lspace="0" rspace="0"\1'),  # slashes and bars
    (r"<mo>([a-zA-Z]+)</mo>", r'<mo lspace="0.17em" rspace="0">\1</mo>'),
    (r"<mi>\\arg</mi>", "<mi>arg</mi>"),
    (r"(<mi>(?:log|exp|cos|sin)</mi>)(?=<m[ins])", r'\1<mspace width="0.17em"/>'),
    (r"(&#x0003D;</mo>)<mo>(?=&#x02212;)", r'\1<mo form="prefix">'),  # the sign in "= −1"
)


def mathml(latex: str, display: str = "block") -> str:
    """One `<math>` for each part between `\\qquad`s, so that a narrow page can wrap there."""
    markup = "".join(convert(part, display=display) for part in _parts(latex) if part.strip())
    for pattern, replacement in _AS_IN_TEX:
        markup = re.sub(pattern, replacement, markup)
    return markup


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
