import random
import re
from itertools import combinations, pairwise

import numpy as np
import pyarrow as pa
import pytest

from glan.audit.semantic.pairing import Spans, pair_pieces
from glan.audit.semantic.pieces import NUMBERS, SECTION_WORDS, cut, vocabulary_of
from glan.audit.semantic.pool import Pool, raise_floors
from glan.audit.semantic.windows import fit_windows, span_sums
from glan.kernels.arrays import offsets_of
from glan.text.texts import Texts

SPELLINGS = ["가", "가나", "가나다라", "나", "다", "ab", "b"]
VOCABULARY = vocabulary_of(SPELLINGS)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_pieces_and_words_equal_a_regular_expressions():
    rng = random.Random(0)
    strings = ["".join(rng.choices("가나다라aAb, \n😀", k=rng.randrange(40))) for _ in range(500)]
    texts, longest_first = Texts.of(strings), "|".join(sorted(SPELLINGS, key=len, reverse=True))
    found = cut(texts, VOCABULARY)
    spelled = [SPELLINGS[piece - NUMBERS] for piece in found.pieces]
    assert [spelled[a:b] for a, b in pairwise(found.text_offsets(len(strings)))] == [
        re.findall(longest_first, text.lower()) for text in strings
    ]
    words = [found.string(texts, word, word + 1) for word in range(len(found.word_bytes))]
    assert words == " ".join(strings).split()


def test_sentences_end_at_stops_and_lines_and_a_number_is_one_piece():
    texts = Texts.of(["가 나. 다 3.5 가!\n1. 나\n가。나", "1,000 1000 1.000"])
    found = cut(texts, VOCABULARY)
    sentences = [found.string(texts, *bounds) for bounds in pairwise(found.sentences)]
    assert sentences[:-1] == ["가 나.", "다 3.5 가!", "1. 나", "가。", "나"]
    assert found.pieces[-3] == found.pieces[-2] != found.pieces[-1]


def test_no_section_outgrows_the_room_for_its_sums():
    found = cut(Texts.of(["가 " * 10_000, "가. " * 10_000]), VOCABULARY)
    assert np.diff(found.sentences[found.sections]).max() <= SECTION_WORDS
    assert found.sentences[-1] == len(found.pieces) == 20_000


@pytest.mark.parametrize("seed", range(20))
def test_a_window_is_the_stretch_that_the_target_was_made_from(seed):
    rng = np.random.default_rng(seed)
    syllables = [chr(0xAC00 + n) for n in range(80)]
    text = " ".join(f"{each}{'.' * (rng.random() < 0.15)}" for each in syllables)
    found = cut(Texts.of([text]), vocabulary_of(syllables))
    vectors = rng.standard_normal((NUMBERS + 80, 256), np.float32)
    spans = [span for span in combinations(found.sentences, 2) if 4 <= span[1] - span[0] <= 30]
    first, end = spans[rng.integers(len(spans))]
    target = unit(span_sums(found.pieces, np.array([first]), np.array([end]), vectors))
    assert np.allclose(target, unit(vectors[found.pieces[first:end]].sum(axis=0)), atol=1e-5)
    start = np.searchsorted(found.sentences, rng.integers(first, end, 1), "right") - 1
    windows = fit_windows(
        found, vectors, start, start + 1, np.array([0]), target, np.array([end - first])
    )
    assert (windows.first_words[0, 1], windows.end_words[0, 1]) == (first, end)
    assert windows.scores[0, 1] == pytest.approx(1, abs=1e-3)


def test_pairing_equals_plain_numpy():
    rng = np.random.default_rng(0)
    units = unit(rng.standard_normal((50, 8), np.float32))
    weights = rng.uniform(0.1, 3, 50).astype(np.float32)
    texts = [rng.integers(50, size=rng.integers(1, 20), dtype=np.int32) for _ in range(60)]
    spans = Spans(np.concatenate(texts), offsets_of(list(map(len, texts))))
    item_of = np.sort(rng.integers(60, size=60))
    found = pair_pieces(spans, item_of, spans, units, weights)
    for pair, passage in enumerate(texts):
        sides = (texts[item_of[pair]], passage)
        cosines = (units[sides[0]] @ units[sides[1]].T).clip(0)
        bests = list(zip((cosines.max(axis=1), cosines.max(axis=0)), sides, strict=True))
        one, other = (np.average(best, weights=weights[own]) for best, own in bests)
        shares = (np.average((2 * best).clip(max=1), weights=weights[own]) for best, own in bests)
        assert found.closeness[pair] == pytest.approx(
            2 * one * other / (one + other + 1e-9), abs=1e-4
        )
        assert found.coverage[pair] == pytest.approx(min(shares), abs=1e-4)


def test_the_pool_keeps_what_ranking_every_candidate_at_once_would(monkeypatch):
    rng, depths = np.random.default_rng(0), np.full(5, 3)
    texts = rng.integers(200, size=3000)
    table = pa.table(
        {
            "wording": rng.integers(5, size=3000),
            "is_latin": texts % 2,
            "score": (texts // 4 / 100).astype(np.float32),
            "row": np.arange(3000),
            "text": texts.astype(str),
        }
    )
    whole = Pool(depths, 2, np.arange(5))
    whole.add(table)
    monkeypatch.setattr("glan.audit.semantic.pool._WORDINGS_PER_SHARE", 2)
    streamed = Pool(depths, 2, np.arange(5))
    for part in table.to_batches(300):
        wordings, scripts, scores = (part[name].to_numpy() for name in table.column_names[:3])
        floors = streamed.floors.copy()
        raise_floors(floors, 2 * wordings + scripts, scores, depths)
        streamed.add(pa.table(part.filter(scores >= floors[wordings, scripts])))
    assert streamed.best() == whole.best() and 30 < whole.best().num_rows <= 60
