import random
import unicodedata

import numpy as np
import pyarrow as pa
import pytest

from glan.text.normalise import blank, composed, readable
from glan.text.scripts import SCRIPTS, scripts
from glan.text.texts import Texts, lengths
from glan.text.trigrams import shingle_all
from glan.text.validity import invalid
from support import SPACES, awkward_text, trigrams

EVERY_CHARACTER = [chr(code) for code in range(0x30000) if not 0xD800 <= code < 0xE000]


def strings(texts):
    return [texts.string(row) for row in range(texts.rows)]


@pytest.mark.parametrize("frame", ["{}", "가{}나다", "a{}", "∈{}  "])
def test_composing_equals_nfc_for_every_character(frame):
    texts = [frame.format(char) for char in EVERY_CHARACTER]
    assert strings(composed(Texts.of(texts))) == [
        unicodedata.normalize("NFC", text) for text in texts
    ]


def test_trigrams_equal_python_sets():
    rng = random.Random(0)
    texts = [
        "",
        "가",
        "가나",
        "\0\0\0",
        *(f"{s}가{s}{s}나{s}" for s in SPACES),
        *(awkward_text(rng) for _ in range(2000)),
    ]
    keys, offsets = shingle_all(composed(Texts.of(texts)))
    for row, text in enumerate(texts):
        own = keys[offsets[row] : offsets[row + 1]].tolist()
        spelled = ["".join(chr(key >> shift & 0x1FFFFF) for shift in (42, 21, 0)) for key in own]
        assert sorted(spelled) == sorted(trigrams(text))


def test_validity_equals_pythons_decoder():
    rng = random.Random(1)
    edges = [
        0,
        0x41,
        0x7F,
        0x80,
        0x8F,
        0x90,
        0x9F,
        0xA0,
        0xBF,
        0xC0,
        0xC2,
        0xDF,
        0xE0,
        0xEA,
        0xED,
        0xF0,
        0xF4,
        0xF5,
    ]
    for _ in range(20_000):
        data = (
            rng.choice([b"", "가나".encode()])
            + bytes(rng.choices(edges, k=rng.randint(0, 4)))
            + rng.choice([b"", b"a", b"abcd"])
        )
        is_valid = data.decode(errors="ignore").encode() == data
        texts = Texts.over(b"ok" + data, np.array([0, 2, 2 + len(data)]))
        assert invalid(texts).tolist() == [False, not is_valid], data


def test_lengths_of_a_sliced_array_count_characters():
    assert lengths(
        Texts.from_arrow(pa.array(["skipped", "가😀a", "", None, "é"]).slice(1))
    ).tolist() == [3, 0, 0, 1]


def test_blank_means_empty_or_any_spaces():
    texts = Texts.of([" 가", "\u3000a", "".join(SPACES), "", "\0", "."])
    assert np.flatnonzero(blank(texts)).tolist() == [2, 3]


@pytest.mark.parametrize(
    "written",
    [r"\uac00\ub098 \ud83d\ude00", "&#44032;&#xB098; 😀", "가나\u3164😀", r"\\uac00나 😀"],
)
def test_escaped_text_reads_as_the_text_that_it_stands_for(written):
    assert readable(Texts.of([written])).string(0) == "가나 😀"


def test_scripts_go_by_shares_of_letters():
    texts = ["가나다라 a 123", "가나다 ab", "abcd 가", "ひらがな", "123"]
    assert [SCRIPTS[index] for index in scripts(Texts.of(texts))] == [
        "hangul",
        "mixed",
        "english",
        "other",
        "other",
    ]


def test_a_million_backslashes_before_an_entity_are_read():
    run = "\\" * 1_000_000
    assert readable(Texts.of([f"{run}&amp;{run}uac00"])).string(0) == f"{run}&가"
