"""Text cut into sentences, words and pieces, as fast as it can be read.

A *piece* is the longest run of letters that a vocabulary has, or a number. With the vocabulary
{철새, 는, 이동, 한다}:

    "철새는 3번 이동한다."  ->  one sentence of three words: 철새 는 | 3 | 이동 한다

번 is not in the vocabulary, so it is passed over. The screen needs only the same pieces for the
same words, so this stands in for the encoder's tokenizer, which is thirty times slower.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glan.kernels.arrays import I32, I64, U16, U32, U64
from glan.kernels.compiling import inline, kernel
from glan.kernels.hash_tables import power_of_two, slot_of
from glan.kernels.words import GOLDEN, Word, i64, mix, u64
from glan.text.folding import fold_all, fold_table, is_digit
from glan.text.sentences import ends_sentence
from glan.text.texts import Texts, decode, longest

NUMBERS = 4096
"""Numbers are hashed to the pieces below this one."""
SECTION_WORDS = 2048
"""A longer text is cut into sections, which bounds the memory that a window's search needs."""
_SENTENCE_WORDS = 64
"""Text without stops, such as code or a transcript, is cut here."""
_WORD_LETTERS = 200


class Vocabulary(NamedTuple):
    """A hash table of every piece and every start of one."""

    keys: U64
    pieces: I32
    """For each slot, the piece's number, or -1 for a mere start."""


class Cut(NamedTuple):
    """Each level gives its members' offsets into the level below."""

    pieces: I32
    words: I64
    sentences: I64
    sections: I64
    texts: I64
    """For each section, the text that it is part of."""
    word_bytes: I64
    """For each word, where it starts in the texts' data."""
    word_ends: I64

    def text_offsets(self, count: int) -> I64:
        """Each text's offset into the pieces."""
        sections = np.searchsorted(self.texts, np.arange(count + 1))
        return self.words[self.sentences[self.sections[sections]]]

    def sentence_offsets(self) -> I64:
        """Each sentence's offset into the pieces."""
        return self.words[self.sentences]

    def string(self, texts: Texts, first_word: int, end_word: int) -> str:
        return str(
            texts.data[self.word_bytes[first_word] : self.word_ends[end_word - 1]].data, "utf-8"
        )


@inline
def _extended(key: Word, letter: int) -> Word:
    return (key + u64(letter)) * GOLDEN | u64(1)


@kernel
def _vocabulary(letters: U16, offsets: I64) -> Vocabulary:
    keys = np.zeros(power_of_two(2 * len(letters) + 2), np.uint64)
    pieces = np.full(len(keys), -1, np.int32)
    for piece in range(len(offsets) - 1):
        key = u64(0)
        for at in range(offsets[piece], offsets[piece + 1]):
            key = _extended(key, letters[at])
            keys[slot_of(keys, key)] = key
        if key and pieces[slot_of(keys, key)] < 0:
            pieces[slot_of(keys, key)] = NUMBERS + piece
    return Vocabulary(keys, pieces)


def vocabulary_of(spellings: Sequence[str]) -> Vocabulary:
    """Spelling `i` becomes the piece `NUMBERS + i`."""
    return _vocabulary(*fold_all(Texts.of(spellings)))


@inline
def _number_at(codes: U32, at: int, end: int, table: U16) -> tuple[int, int]:
    """The piece of the number that starts here, and where it ends. 1,000 is 1000."""
    key = u64(0)
    while at < end:
        is_inside = at + 1 < end and is_digit(table[codes[at + 1]])
        if is_digit(table[codes[at]]):
            key = _extended(key, table[codes[at]])
        elif is_inside and codes[at] == ord("."):
            key = _extended(key, ord("."))
        elif not (is_inside and codes[at] == ord(",")):
            break
        at += 1
    return i64(mix(key) % u64(NUMBERS)), at


@inline
def _piece_at(codes: U32, at: int, end: int, table: U16, vocabulary: Vocabulary) -> tuple[int, int]:
    """The longest piece that starts here, or -1, and where it ends."""
    if is_digit(table[codes[at]]):
        return _number_at(codes, at, end, table)
    piece = -1
    piece_end = at + 1
    key = u64(0)
    while at < end and table[codes[at]]:
        key = _extended(key, table[codes[at]])
        slot = slot_of(vocabulary.keys, key)
        if vocabulary.keys[slot] == 0:
            break
        at += 1
        if vocabulary.pieces[slot] >= 0:
            piece = i64(vocabulary.pieces[slot])
            piece_end = at
    return piece, piece_end


@inline
def _width(code: int) -> int:
    return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)


@inline
def _word_end(codes: U32, start: int, count: int) -> int:
    """At a space, or after a full-width stop, which takes none."""
    end = start + 1
    while end < min(count, start + _WORD_LETTERS) and codes[end] > 32:
        if codes[end - 1] in (0x3002, 0xFF01, 0xFF1F):
            break
        end += 1
    return end


@kernel
def _cut(texts: Texts, table: U16, vocabulary: Vocabulary) -> Cut:
    """Every array is made for the worst case. Pages that are never written cost no memory."""
    most_words = len(texts.data) // 2 + len(texts.offsets)
    pieces = np.empty(len(texts.data), np.int32)
    words = np.empty(most_words, np.int64)
    word_bytes = np.empty(most_words, np.int64)
    word_ends = np.empty(most_words, np.int64)
    sentences = np.empty(most_words, np.int64)
    sections = np.empty(most_words, np.int64)
    owners = np.empty(most_words, np.int64)
    words[0] = sentences[0] = sections[0] = 0  # numba's np.zeros would write every page
    decoded = np.empty(longest(texts.offsets) + 2, np.uint32)
    codes = decoded[1:]
    piece_count = word = sentence = section = 0
    for text in range(len(texts.offsets) - 1):
        count = decode(texts, text, decoded)
        codes[count] = ord("\n")
        byte = texts.offsets[text]
        at = 0
        while at <= count:
            if codes[at] <= 32:
                is_end = codes[at] == ord("\n")
                byte += 1
                at += 1
            else:
                end = _word_end(codes, at, count)
                word_bytes[word] = byte
                for code in codes[at:end]:
                    byte += _width(code)
                word_ends[word] = byte
                while at < end:
                    piece, at = _piece_at(codes, at, end, table, vocabulary)
                    if piece >= 0:
                        pieces[piece_count] = piece
                        piece_count += 1
                word += 1
                words[word] = piece_count
                is_end = ends_sentence(codes, end) or word - sentences[sentence] == _SENTENCE_WORDS
            if is_end and word > sentences[sentence]:
                sentence += 1
                sentences[sentence] = word
            is_full = word - sentences[sections[section]] > SECTION_WORDS - _SENTENCE_WORDS
            if is_end and sentence > sections[section] and (is_full or at > count):
                owners[section] = text
                section += 1
                sections[section] = sentence
    return Cut(
        pieces[:piece_count],
        words[: word + 1],
        sentences[: sentence + 1],
        sections[: section + 1],
        owners[:section],
        word_bytes[:word],
        word_ends[:word],
    )


def cut(texts: Texts, vocabulary: Vocabulary) -> Cut:
    return _cut(texts, fold_table(), vocabulary)
