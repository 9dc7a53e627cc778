"""Items as folded text in flat arrays, with what a kernel needs to look for them.

A *probe* is one distinct item of a benchmark, or one distinct passage. Its *parts* are its stems,
then its options. An item without options has its answer as one further part.

    Item("물의 끓는점은?", options=("100도", "0도"), answer="100도")
    parts 물의끓는점은 | １００도 | ０도, with one stem, two options, and part 1 as the answer
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from glan.audit.benchmarks.items import Item
from glan.audit.lexical.grams import part_grams, size_of
from glan.audit.lexical.stock import count_others, listed_stock, shared_stock
from glan.errors import require
from glan.kernels.arrays import (
    I32,
    I64,
    U8,
    U16,
    U64,
    Bools,
    marks_of,
    offsets_of,
    owners_of,
    spans_of,
    to_numpy,
)
from glan.kernels.compiling import kernel
from glan.kernels.words import mix, u64
from glan.text.folding import fold_all, is_digit
from glan.text.normalise import readable
from glan.text.texts import Texts

MAX_LETTERS = 1 << 30
_SHOWS_ITS_OWN_STOCK = 5000
"""Items. With more, a benchmark repeats every phrase of stock.yaml often enough to find it."""
_MOST_REWORDINGS = 20
_LONGEST_FREE_ANSWER = 200
"""Characters. A longer answer without options is a worked solution, which a row would reword."""


class Probes(NamedTuple):
    # For each letter:
    codes: U16
    stock: Bools
    starts_word: Bools
    # For each part, and one past the last:
    offsets: I64
    # For each probe, and for `parts` one past the last:
    parts: I64
    """Its first part."""
    stems: I64
    """How many of its parts are stems."""
    options: I64
    answer: I64
    """The part that is its right answer, or -1."""
    passage: I64
    """The part that is its passage, or -1."""
    shares_stem: Bools
    """Whether a different item of the benchmark has the same stem."""
    is_follow_up: Bools
    # For each part:
    sizes: I64
    own_sizes: I64
    """Without stock wording."""
    words: I64


class Indexed(NamedTuple):
    """One benchmark's probes."""

    probes: Probes
    of_item: I64
    """Each item's probe. Passages come after all of those."""
    grams: U64
    others: U8
    """For each letter's gram, how many other items have it."""


def _parts(item: Item) -> tuple[str, ...]:
    is_text = len(item.answer) <= _LONGEST_FREE_ANSWER and item.answer not in ("", "0", "1")
    return (*item.stems, *(item.options or [item.answer] * is_text))


def make_probes(items: Sequence[Item]) -> Indexed:
    numbers: dict[tuple[Any, ...], int] = {}
    of_item = np.array(
        [numbers.setdefault((*item[:4], item.turn > 0), len(numbers)) for item in items]
    )
    distinct = [items[index] for index in np.unique(of_item, return_index=True)[1].tolist()]
    passages = dict.fromkeys(item.passage for item in distinct if item.passage)
    distinct += [Item((text,)) for text in passages]
    probe_of_passage = {text: probe for probe, text in enumerate(passages, len(numbers))}

    texts = list(map(_parts, distinct))
    codes, offsets, starts_word = _fold_words(Texts.of(text for own in texts for text in own))
    require(len(codes) < MAX_LETTERS, f"A benchmark may have {MAX_LETTERS:,} letters at most.")
    parts = offsets_of(list(map(len, texts)))
    stems = np.array([len(item.stems) for item in distinct])
    options = np.array([len(item.options) for item in distinct])
    within = np.array(
        [_answer_index(item, len(own)) for item, own in zip(distinct, texts, strict=True)]
    )
    answer = np.where(within >= 0, parts[:-1] + stems + within, -1)
    passage = np.array([probe_of_passage.get(item.passage, -1) for item in distinct])
    is_follow_up = np.array([item.turn > 0 for item in distinct])

    hashes, is_numeric = _describe_parts(codes, offsets)
    probe_of_part = owners_of(parts)
    is_stem = np.arange(len(hashes)) - parts[probe_of_part] < stems[probe_of_part]
    stem_keys = np.add.reduceat(hashes * is_stem, parts[:-1])
    option_keys = np.add.reduceat(hashes * ~is_stem, parts[:-1]) * (options > 0)
    answer_keys = np.where((options > 0) & (answer >= 0), hashes[answer], option_keys)
    groups = _groups_of_repeats(stem_keys, answer_keys)

    grams = part_grams(codes, offsets)
    others = count_others(grams, np.repeat(groups[probe_of_part], np.diff(offsets)))
    stock = shared_stock(codes, others)
    bare = np.flatnonzero(is_numeric & ~is_stem)
    stock[spans_of(offsets[bare], np.diff(offsets)[bare])] = True
    if len(numbers) < _SHOWS_ITS_OWN_STOCK:
        asking = np.flatnonzero(is_stem & (probe_of_part < len(numbers)))
        stock[listed_stock("phrases", codes, offsets, asking)] = True
    stock[listed_stock("follow_ups", codes, offsets, parts[:-1][is_follow_up])] = True
    probes = Probes(
        codes,
        stock,
        starts_word,
        offsets,
        parts,
        stems,
        options,
        answer,
        np.where(passage >= 0, parts[passage], -1),
        _has_several(stem_keys, groups + (passage + 1) * 2 * len(groups)),
        is_follow_up,
        *_measure_parts(codes, stock, starts_word, offsets),
    )
    return Indexed(probes, of_item, grams, others)


def _fold_words(parts: Texts) -> tuple[U16, I64, Bools]:
    """The parts folded, their offsets, and which letters start a word."""
    words = pc.utf8_split_whitespace(readable(parts).to_arrow())
    codes, bounds = fold_all(Texts.from_arrow(words.values))
    return codes, bounds[to_numpy(words.offsets)], marks_of(bounds, len(codes) + 1)[:-1]


def _groups_of_repeats(stem_keys: U64, answer_keys: U64) -> I32:
    """Exams reword a question over the years, so items with one right answer count as repeats.

    That does not hold for an answer that many stems have, such as "True" or "3".
    """
    _, answer_of = np.unique(answer_keys, return_inverse=True)
    _, firsts, pair_of = np.unique(stem_keys + answer_keys, return_index=True, return_inverse=True)
    is_common = (np.bincount(answer_of[firsts], minlength=len(answer_of)) > _MOST_REWORDINGS)[
        answer_of
    ]
    return np.where(is_common | (answer_keys == 0), len(firsts) + pair_of, answer_of).astype(
        np.int32
    )


def _answer_index(item: Item, parts: int) -> int:
    """Among the parts after the stems."""
    if item.options:
        return item.options.index(item.answer) if item.answer in item.options else -1
    return 0 if parts > len(item.stems) else -1


def _has_several(keys: U64, values: I64) -> Bools:
    """Whether each key also occurs with another value."""
    _, firsts, key_of = np.unique(keys, return_index=True, return_inverse=True)
    differing = np.bincount(key_of, values != values[firsts][key_of]) > 0
    return differing[key_of]


@kernel
def _describe_parts(codes: U16, offsets: I64) -> tuple[U64, Bools]:
    """Each part's hash, and whether it is only a number with its unit, or labels such as ㄱ, ㄴ."""
    hashes = np.zeros(len(offsets) - 1, np.uint64)
    is_numeric = np.zeros(len(hashes), np.bool_)
    for part in range(len(hashes)):
        digits = rest = 0
        for code in codes[offsets[part] : offsets[part + 1]]:
            hashes[part] = mix(hashes[part] + u64(code))
            if is_digit(code) or 0x1100 <= code <= 0x1112:
                digits += 1
            else:
                rest += size_of(code)
        is_numeric[part] = digits > 0 and rest <= 8
    return hashes, is_numeric


@kernel
def _measure_parts(
    codes: U16, stock: Bools, starts_word: Bools, offsets: I64
) -> tuple[I64, I64, I64]:
    sizes = np.zeros(len(offsets) - 1, np.int64)
    own_sizes = np.zeros(len(offsets) - 1, np.int64)
    words = np.zeros(len(offsets) - 1, np.int64)
    for part in range(len(sizes)):
        for i in range(offsets[part], offsets[part + 1]):
            sizes[part] += size_of(codes[i])
            own_sizes[part] += 0 if stock[i] else size_of(codes[i])
            words[part] += starts_word[i]
    return sizes, own_sizes, words


def join_probes(every: Sequence[Probes]) -> Probes:
    """Several benchmarks' probes, numbered through them in turn."""
    letters = offsets_of([len(probes.codes) for probes in every])
    parts = offsets_of([len(probes.sizes) for probes in every])
    shifted = [
        probes._replace(
            offsets=probes.offsets[:-1] + letter,
            parts=probes.parts[:-1] + part,
            answer=np.where(probes.answer >= 0, probes.answer + part, -1),
            passage=np.where(probes.passage >= 0, probes.passage + part, -1),
        )
        for probes, letter, part in zip(every, letters, parts, strict=False)
    ]
    joined = Probes(*map(np.concatenate, zip(*shifted, strict=True)))
    return joined._replace(
        offsets=np.append(joined.offsets, letters[-1]), parts=np.append(joined.parts, parts[-1])
    )
