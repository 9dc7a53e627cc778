"""Other spellings of a problem's formulas."""

import re

from pylatexenc.latex2text import LatexNodes2Text

_SYNONYMS = (
    (r"\\frac\b", r"\\dfrac"),
    (r"\\[dt]frac\b", r"\\frac"),
    (r"\\leq\b", r"\\le"),
    (r"\\le\b", r"\\leq"),
    (r"\\geq\b", r"\\ge"),
    (r"\\ge\b", r"\\geq"),
    (r"\\neq\b", r"\\ne"),
    (r"\\rightarrow\b", r"\\to"),
    (r"\\to\b", r"\\rightarrow"),
    (r"\\cdot\b", r"\\times"),
    (r"\\[lc]dots\b", r"\\dots"),
    (r"\\mathrm\b", r"\\text"),
    (r"\\mathbf\b", r"\\boldsymbol"),
    (r"\\(?:left|right)\b|\\displaystyle\b", ""),
    (r"\^\{\\prime \\prime\}", "''"),
    (r"\^\{\\prime\}", "'"),
    (r"([_^])\{(\w)\}", r"\1\2"),
    (r"([_^])(\w)", r"\1{\2}"),
)
_EITHER = re.compile("|".join(f"(?:{pattern})" for pattern, _ in _SYNONYMS))
_LOST_BY_PYLATEXENC = (
    (r"(?<!\\)%", r"\\%"),
    (r"\\[dt]frac\b", r"\\frac"),
    (r"\\over\b", "/"),
    (r"\\(cot|csc|sec|det)\b", r"\1"),
    (r"\\sqrt\[(\w)\]", r"{}^\1\\sqrt"),
)
"""Without these, it would write another formula, such as 12 for a half."""
_RAISED = str.maketrans("0123456789n", "⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_TO_TEXT = LatexNodes2Text()


def _synonym(found: re.Match[str]) -> str:
    for pattern, other in _SYNONYMS:
        if re.fullmatch(pattern, found[0]):
            return re.sub(pattern, other, found[0])
    return found[0]


def in_other_latex(text: str) -> str:
    """Each command as its synonym, and `$x$` as `\\(x\\)`."""
    return re.sub(r"(?<![\\$])\$([^$]+)\$", r"\\(\1\\)", _EITHER.sub(_synonym, text))


def in_unicode(text: str) -> str:
    """By pylatexenc, which knows nothing of our rules. Digits are then raised and lowered."""
    for pattern, known in _LOST_BY_PYLATEXENC:
        text = re.sub(pattern, known, text)
    plain: str = _TO_TEXT.latex_to_text(text)
    plain = re.sub(r"\^(\d+|n\b)", lambda found: found[1].translate(_RAISED), plain)
    return re.sub(r"_(\d+)", lambda found: found[1].translate(_LOWERED), plain)
