import random
import re
from itertools import pairwise

import pytest

from glan.text.folding import as_string, fold_all, fold_table, is_digit
from glan.text.signs import fold_with_places, with_signs
from glan.text.spellings import readings
from glan.text.texts import Texts

GLOSS = re.compile(r"[(（] *[債\U00020000][債\U00020000 ,·-]*[)）]")
TABLE = re.compile(r"\\begin\{(?:array|tabular)\}\{[lcr| ]*\}")
PATTERNS = {spelling: re.compile(" *".join(map(re.escape, spelling))) for spelling in readings()}


def folded_slowly(text):
    letters, at = "", 0
    while at < len(text):
        if "가" <= letters[-1:] <= "힣" and (gloss := GLOSS.match(text, at)):
            at = gloss.end()
            continue
        found = [(at + 1, text[at], 0)]
        found += [(table.end(), "", 1)] if (table := TABLE.match(text, at)) else []
        for spelling, pattern in PATTERNS.items():
            if spelling[0] == text[at] and (match := pattern.match(text, at)):
                may_be_escape = re.fullmatch(r"\\[nrt]..?", spelling)
                if not (may_be_escape and re.match("[a-z]", text[match.end() :])):
                    found.append((match.end(), readings()[spelling], 1))
        at, reading, _ = max(found, key=lambda each: (each[0], each[2]))
        letters += "".join(chr(code) for char in reading if (code := fold_table()[ord(char)]))
    return letters


def letters_of(codes, offsets):
    return [as_string(codes[start:end]) for start, end in pairwise(offsets)]


def test_both_readers_equal_reading_one_spelling_at_a_time():
    rng = random.Random(0)
    pieces = [
        *readings(),
        *[*"가힣aZn9\\ .é①😀\U00020000Ａ(債)", "(債)", r"\begin{array}{l|c}"] * 25,
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(80))) for _ in range(400)]
    signed = with_signs(Texts.of(texts))
    expected = list(map(folded_slowly, texts))
    assert letters_of(*fold_all(Texts.of(texts))) == expected
    assert letters_of(signed.codes, signed.offsets) == expected


@pytest.mark.parametrize(
    "spellings",
    [
        ["① ＡbC 가·나, 12!", "⑴abc(가ㆍ나)１２"],
        ["채무(債務)의 변제（辨濟）", "채무의 변제"],
        ["[header] How to swim [title] Float.", "How to swim. Float."],
        [r"$\dfrac{\pi}{2} \le \sqrt[3]{x}$", "π/2 ≤ ∛x", "pi/2 <= ³√(x)"],
        [r"5 \mathrm{~cm}", "5㎝"],
        ["㉠ 갑 ㈎ 을", "ㄱ. 갑 (가) 을"],
        [r"if x:\n\tans = 1\nelse:", "if x:\n\tans = 1\nelse:"],
    ],
)
def test_other_spellings_have_the_same_letters(spellings):
    assert len(set(letters_of(*fold_all(Texts.of(spellings))))) == 1


def test_signs_stand_between_the_letters():
    signed = with_signs(Texts.of([r"$\frac{x-1}{2} \leq 3$ cats"]))
    assert letters_of(signed.signs, signed.gaps)[:5] == ["\f${}{", "-", "}/{", "} ≤ ", "$ "]
    assert signed.in_formula.tolist() == [True] * 4 + [False] * 5


def test_each_letter_knows_its_character():
    letters, places = fold_with_places(r"① 물(水)은 \pi")
    assert (letters, places.tolist()) == ("물은pi", [2, 6, 8, 8])


def test_python_cannot_call_a_kernels_helper():
    fold_all(Texts.of(["1"]))
    with pytest.raises(TypeError, match="Only a kernel"):
        is_digit(3)
