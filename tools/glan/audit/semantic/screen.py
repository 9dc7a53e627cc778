"""The cheap search for meaning, which reads every sentence of every field.

Each sentence, and each short field whole, looks up its nearest anchors in each benchmark. For
the wordings of those anchors, the best window around it becomes a *candidate*. What a sentence
proposes depends on it and on one benchmark alone, so neither batching nor another benchmark can
change it.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import faiss
import numpy as np
import pyarrow as pa

from glan.audit.lexical.thresholds import LIMITS
from glan.audit.semantic.census import texts_of
from glan.audit.semantic.encoder import Encoder, unit
from glan.audit.semantic.lexicon import DIMENSIONS, Lexicon
from glan.audit.semantic.pairing import Spans
from glan.audit.semantic.pieces import NUMBERS, Cut
from glan.audit.semantic.pool import raise_floors
from glan.audit.semantic.windows import fit_windows, span_sums, without_repeats
from glan.audit.semantic.wordings import Wording
from glan.corpus.batch import Batch
from glan.kernels.arrays import (
    F32,
    I32,
    I64,
    Bools,
    chosen_from,
    marks_of,
    offsets_of,
    ranks_in_runs,
    spans_of,
    starts_of_runs,
    table_of,
    to_arrow,
)
from glan.text.numbers import with_digits
from glan.text.texts import Texts, slices_of, strings

_NEIGHBOURS = 4
_WINDOWS_PER_SECTION = 4
_FEWEST_PIECES = 3
_WHOLE_FIELD_SENTENCES = 10
_QUERY_WORDS = 20
"""In a longer sentence, a short item would be drowned by the rest."""
_QUERIES_AT_ONCE = 16_384
_HELD_AT_ONCE = 400_000
_CODE_BYTES = 32


class Targets(NamedTuple):
    """What is looked for. The arrays have an element for each wording."""

    wordings: Sequence[Wording]
    lexicon: Lexicon
    vectors: F32
    spans: Spans
    is_latin: Bools

    @classmethod
    def of(cls, wordings: Sequence[Wording], lexicon: Lexicon, encoder: Encoder) -> "Targets":
        texts = Texts.of(with_digits(wording.text) for wording in wordings)
        lexicon = lexicon.covering(texts, encoder)
        return cls(wordings, lexicon, *_item_vectors(texts, lexicon), in_latin(lexicon, texts))


class _Anchors(NamedTuple):
    """One benchmark's."""

    index: Any
    wordings: I64
    offsets: I64
    """For each anchor, into `wordings`."""


class _Queries(NamedTuple):
    """In ascending order."""

    first_sentences: I64
    end_sentences: I64
    first_words: I64
    end_words: I64


def summed(lexicon: Lexicon, texts: Texts, is_item: bool = False) -> Cut:
    """Cut as every sum is taken: a sentence counts each of its pieces once."""
    found = lexicon.cut(texts, is_item)
    kept = without_repeats(found.pieces, found.sentence_offsets(), len(lexicon.vectors))
    return found._replace(pieces=kept)


def _item_vectors(texts: Texts, lexicon: Lexicon) -> tuple[F32, Spans]:
    found = summed(lexicon, texts, is_item=True)
    offsets = found.text_offsets(texts.rows)
    sums = span_sums(found.pieces, offsets[:-1], offsets[1:], lexicon.vectors)
    return unit(sums), Spans(found.pieces, offsets)


def _latin_leads(lexicon: Lexicon, pieces: I32) -> I64:
    """Before each piece, by how many the Latin pieces outnumber those of other scripts."""
    return offsets_of(np.where(lexicon.is_latin[pieces], 1, -1 * (pieces > NUMBERS)))


def in_latin(lexicon: Lexicon, texts: Texts) -> Bools:
    found = summed(lexicon, texts, is_item=True)
    return np.diff(_latin_leads(lexicon, found.pieces)[found.text_offsets(texts.rows)]) > 0


def seconds_to_screen(sentences: int, wordings: Sequence[Wording], benchmarks: int) -> float:
    """On one core of 2025, roughly."""
    anchors = len({anchor for wording in wordings for anchor in wording.anchors})
    return sentences * (4e-6 + 10e-6 * benchmarks + 0.5e-9 * anchors)


@cache
def _empty_index() -> Any:
    """Four bits for every four dimensions. The space is white, so random vectors can train it."""
    index = faiss.IndexPQ(DIMENSIONS, 2 * _CODE_BYTES, 4, faiss.METRIC_INNER_PRODUCT)
    index.train(unit(np.random.default_rng(0).standard_normal((4000, DIMENSIONS), np.float32)))
    return index


def _anchors_of(wordings: Sequence[Wording], numbers: I64, lexicon: Lexicon) -> _Anchors:
    """A text that many items share is no anchor. A wording that has no other is its own."""
    chosen = {number: dict.fromkeys(wordings[number].anchors) for number in numbers.tolist()}
    uses = Counter(anchor for own in chosen.values() for anchor in own)
    kept: dict[str, list[int]] = {}
    for number, own in chosen.items():
        for anchor in [a for a in own if uses[a] < LIMITS.stock_shared_by] or [
            wordings[number].text
        ]:
            kept.setdefault(anchor, []).append(number)
    coded: Any = faiss.clone_index(_empty_index())
    vectors = _item_vectors(Texts.of(map(with_digits, kept)), lexicon)[0]
    coded.add(vectors)
    members = np.array([number for own in kept.values() for number in own], np.int64)
    index: Any = faiss.IndexRefineFlat(faiss.IndexPQFastScan(coded), faiss.swig_ptr(vectors))
    index.k_factor = 4
    index = faiss.deserialize_index(faiss.serialize_index(index))  # a copy that owns its parts
    return _Anchors(index, members, offsets_of(list(map(len, kept.values()))))


def _queries(found: Cut) -> _Queries:
    """Each sentence, a long one in parts, and each short section whole."""
    counts, words = np.diff(found.sections), np.diff(found.sentences)
    short = np.flatnonzero((counts > 1) & (counts <= _WHOLE_FIELD_SENTENCES))
    parts = -(-words // _QUERY_WORDS) * (np.diff(found.sentence_offsets()) >= _FEWEST_PIECES)
    single = np.repeat(np.arange(len(parts)), parts)
    part = np.arange(len(single)) - offsets_of(parts)[single]
    starts, ends = (
        found.sentences[single] + words[single] * each // parts[single] for each in (part, part + 1)
    )
    whole = (found.sections[short], found.sections[short + 1])
    columns = np.hstack(
        [[*whole, *found.sentences[list(whole)]], [single, single + 1, starts, ends]]
    )
    return _Queries(*columns[:, np.argsort(columns[0], stable=True)].copy())


def _nearest(every: Sequence[_Anchors], sums: F32) -> tuple[I64, I64]:
    """Distinct pairs of a query and a wording, by query."""
    faiss.omp_set_num_threads(1)  # batches are spread over the cores already
    vectors, keys = unit(sums), []
    for anchors in every:
        nearest = anchors.index.search(vectors, _NEIGHBOURS)[1]
        queries, hits = np.nonzero(nearest >= 0)[0], nearest[nearest >= 0]
        counts = np.diff(anchors.offsets)[hits]
        wordings = anchors.wordings[spans_of(anchors.offsets[hits], counts)]
        keys.append(np.repeat(queries, counts) << 32 | wordings)
    ordered = np.sort(np.concatenate(keys))
    distinct = ordered[starts_of_runs(ordered)]
    return distinct >> 32, distinct & 0xFFFFFFFF


def _best_of_each_section(windows: I64, scores: F32) -> I64:
    """Several sentences of one field lead to one wording, mostly by overlapping windows."""
    keys = (2 * windows[0] + windows[1]) << 32 | windows[2]
    places = windows[3] << 32 | windows[4]
    order = np.lexsort((places, -scores, keys))
    order = order[starts_of_runs(keys[order], places[order])]
    return order[ranks_in_runs(starts_of_runs(keys[order])) < _WINDOWS_PER_SECTION]


class Screen(NamedTuple):
    lexicon: Lexicon
    vectors: F32
    sizes: I64
    anchors: list[_Anchors]

    @classmethod
    def of(cls, targets: Targets, groups: Sequence[I64]) -> "Screen":
        """`groups` holds the numbers of the wordings to look for, by benchmark."""
        anchors = [
            _anchors_of(targets.wordings, own, targets.lexicon) for own in groups if len(own)
        ]
        return cls(targets.lexicon, targets.vectors, np.diff(targets.spans.offsets), anchors)

    def _windows(self, found: Cut, floors: F32, depths: I64) -> tuple[I64, F32]:
        """Rows of wording, whether in Latin, section, first word and end word; and the scores."""
        every, table, floors = _queries(found), self.lexicon.vectors, floors.copy()
        leads = _latin_leads(self.lexicon, found.pieces)[found.words]
        windows, scores = np.empty((5, 0), np.int64), np.empty(0, np.float32)
        sections = np.searchsorted(found.sections, every.first_sentences, "right") - 1
        starts = np.unique(np.searchsorted(sections, sections[::_QUERIES_AT_ONCE]))
        for start, stop in pairwise([*starts, len(sections)]):
            first, end, first_word, end_word = chosen_from(every, slice(start, stop))
            sums = span_sums(found.pieces, found.words[first_word], found.words[end_word], table)
            queries, wordings = _nearest(self.anchors, sums)
            low, high, fitted = fit_windows(
                found, table, first[queries], end[queries], wordings, self.vectors, self.sizes
            )
            is_latin, fitted = (leads[high] > leads[low]).astype(np.int64), fitted.round(4)
            kept = fitted >= floors[wordings[:, None], is_latin]
            kept[:, 1] &= fitted[:, 1] > fitted[:, 0]
            hits = np.nonzero(kept)[0]
            owners = sections[start + queries[hits]]
            new = np.stack([wordings[hits], is_latin[kept], owners, low[kept], high[kept]])
            best = _best_of_each_section(new, fitted[kept])
            windows, scores = (
                np.hstack([windows, new[:, best]]),
                np.append(scores, fitted[kept][best]),
            )
            if len(scores) > _HELD_AT_ONCE or stop == len(sections):
                raise_floors(floors, 2 * windows[0] + windows[1], scores, depths)
                kept = scores >= floors[windows[0], windows[1]]
                windows, scores = windows[:, kept], scores[kept]
        return windows, scores

    def candidates(self, floors: F32, depths: I64, batch: Batch) -> pa.Table:
        """Those that may enter a pool with these floors and depths."""
        texts = texts_of(batch)
        found = summed(self.lexicon, texts)
        windows, scores = self._windows(found, floors, depths)
        wordings, is_latin, sections, first_words, end_words = windows
        fields = found.texts[sections]
        distinct, field_of = np.unique(fields, return_inverse=True)
        is_bound = marks_of(found.sentences, len(found.words))
        return table_of(
            wording=wordings,
            is_latin=is_latin,
            score=scores,
            is_cut=~(is_bound[first_words] & is_bound[end_words]),
            row=batch.fields.rows[fields],
            field=strings(batch.field_names(distinct)).take(to_arrow(field_of)),
            text=slices_of(texts, found.word_bytes[first_words], found.word_ends[end_words - 1]),
        )
