"""Answers that decline to answer."""

from glan.kernels.arrays import Bools, to_arrow
from glan.text.normalise import composed
from glan.text.texts import Texts, lengths, matching

_REFUSAL_CHARS = 400
"""A longer answer that opens with an apology usually goes on to answer."""

_CANNOT = r"수(가|는)? ?없|어렵습니다|불가능합니다|못합니다|않겠습니다"
_REFUSAL_HINT = f"{_CANNOT}|모르겠|(?i:know|can.?t|cannot|able)"
"""Every refusal has one of these, and the full pattern is slow to compile."""
_REFUSAL = "|".join(
    [
        r"^\W*DO NOT KNOW\b|DO NOT KNOW\W*$",
        rf"^\W*(정말 )?(죄송|미안|유감)[^\n]{{0,160}}({_CANNOT}|모르겠)",
        r"^\W*(저는|저로서는|AI|인공지능|(이|그|해당) (질문|요청))[^\n]{0,80}"
        rf"(답변|대답|답|도움|도와|응답|정보)[^\n]{{0,12}}(드릴|드리기|할|하기|줄) ?({_CANNOT})",
        r"^\W*(잘 )?모르겠습니다\W*$",
        r"(?i:^\W*(I(.m| am) sorry|I apologi[sz]e|sorry|as an AI)"
        r"[^\n]{0,160}(can.?t|cannot|unable|not able))",
        r"(?i:^\W*I (can.?t|cannot|am unable to|do not know|don.t know)\b)",
    ]
).replace(r"\W", r"[^\pL\pN]")


def refusals(answers: Texts) -> Bools:
    found = lengths(answers) <= 3 * _REFUSAL_CHARS  # decomposed Hangul is up to three times as long
    short = composed(Texts.from_arrow(answers.to_arrow().filter(to_arrow(found))))
    hinted = matching(short, _REFUSAL_HINT, lengths(short) <= _REFUSAL_CHARS)
    found[found] = matching(short, _REFUSAL, hinted)
    return found
