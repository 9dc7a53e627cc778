"""A vector for each piece, such that a text's meaning is about the sum of its pieces' vectors.

In go a census of the corpus and an encoder. Out comes a table that is the same for any benchmark.

1. The vocabulary is the encoder's own, with the corpus's common words and Korean stems added.
2. The encoder reads each piece alone, which already puts 오리 near "duck".
3. It reads sample sentences, and ridge regression moves the pieces' vectors towards explaining
   those, so that a syllable takes on the meaning that it has in this corpus.
4. Each script's mean is removed and the space is whitened, so that a cosine is about content.
5. Rare pieces weigh more. A number gets a random vector, and so matches only itself.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse

from glan.audit.semantic.census import Census
from glan.audit.semantic.encoder import PASSAGE, Encoder, unit
from glan.audit.semantic.pieces import NUMBERS, Cut, Vocabulary, cut, vocabulary_of
from glan.kernels.arrays import F32, I32, I64, Bools, owners_of
from glan.text.texts import Texts

DIMENSIONS = 256
MOST_PIECES = 40_000
"""Of the encoder's own. Rarer ones than these are passed over."""
MOST_ADDED = 20_000
FITTED_SENTENCES = 6000
_ALWAYS_KNOWN = 1500
_FEWEST_USES = 3
_FEWEST_FITTED_PIECES = 4
_UNSEEN_SENTENCES = 200
"""Added to each script's count, so that in a small corpus no word seems to be everywhere."""
_RIDGE = 4.0
_SHRINKAGE = 0.2
"""Of the mean variance. It keeps whitening from blowing up the noise of a small corpus."""
_MOST_WEIGHT = 8.0
_NUMBER_WEIGHT = 2.0
"""A number survives translation unchanged, so it counts for two words."""
_LAST_LATIN = "\u024f"


@dataclass(frozen=True)
class Lexicon:
    spellings: list[str]
    vocabulary: Vocabulary
    rows: I32
    """For each piece, its row below. Row 0 is zero, for the pieces that have no vector."""
    vectors: F32
    is_latin: Bools
    corpus_rows: int
    """How many of the rows the corpus gave. The rest are for items' pieces."""
    # What gives a vector to a piece that the corpus lacks:
    centres: F32
    projection: F32
    new_weights: F32

    def cut(self, texts: Texts, is_item: bool) -> Cut:
        """With each piece's row in place of the piece. No benchmark changes a corpus's cut."""
        found = cut(texts, self.vocabulary)
        rows = self.rows[found.pieces]
        return found._replace(pieces=rows if is_item else rows * (rows < self.corpus_rows))

    def covering(self, texts: Texts, encoder: Encoder) -> "Lexicon":
        """With vectors for these texts' pieces too. The old rows stay as they are."""
        pieces = np.unique(cut(texts, self.vocabulary).pieces)
        pieces = pieces[self.rows[pieces] == 0]
        alone, is_latin = _alone(self.spellings, pieces, encoder, "Encoding the items' words")
        scripts = is_latin.astype(np.int64)
        vectors = unit((alone - self.centres[scripts]) @ self.projection)
        rows = self.rows.copy()
        rows[pieces] = len(self.vectors) + np.arange(len(pieces))
        return replace(
            self,
            rows=rows,
            vectors=np.vstack([self.vectors, vectors * self.new_weights[scripts, None]]),
            is_latin=np.append(self.is_latin, is_latin),
        )


def _common_words(sample: list[str], known: set[str]) -> list[str]:
    """Latin words whole. Of other words the first letters, which in Korean are the stem."""
    uses: Counter[str] = Counter()
    for word, count in Counter(re.findall(r"[^\W\d_]+", "\n".join(sample).lower())).items():
        for start in {word[:20]} if word[0] <= _LAST_LATIN else {word[:2], word[:3]}:
            uses[start] += count
    common = (word for word in uses if uses[word] >= _FEWEST_USES and word not in known)
    return sorted(common, key=lambda word: (-uses[word], word))[:MOST_ADDED]


def _always_known(spellings: list[str]) -> I64:
    """The numbers, and common Korean and English pieces. A small corpus has too few to whiten."""
    found = [np.arange(NUMBERS)]
    for word in ("[가-힣]+", "[a-z]{4,}"):
        fitting = (at for at, spelling in enumerate(spellings) if re.fullmatch(word, spelling))
        found.append(NUMBERS + np.fromiter(islice(fitting, _ALWAYS_KNOWN), np.int64))
    return np.concatenate(found)


def _alone(spellings: list[str], pieces: I64, encoder: Encoder, step: str) -> tuple[F32, Bools]:
    words = [spellings[piece - NUMBERS] for piece in pieces.tolist()]
    is_latin = np.array([word[0] <= _LAST_LATIN for word in words], np.bool_)
    return encoder.encode(words, PASSAGE, step), is_latin


def _centres(vectors: F32, is_latin: Bools, weights: Any = 1) -> F32:
    """The mean of the other scripts, then of Latin. A script with few vectors takes that of all."""
    weights = np.broadcast_to(np.float32(weights), len(vectors))
    overall = weights @ vectors / max(weights.sum(), 1e-9)
    prior = 10 * weights.sum() / max(len(weights), 1) + 1e-9
    shares = np.stack([weights * ~is_latin, weights * is_latin])
    centres = (shares @ vectors + prior * overall) / (shares.sum(axis=1)[:, None] + prior)
    return np.asarray(centres, np.float32)


def _centred(vectors: F32, is_latin: Bools, weights: Any = 1) -> F32:
    return vectors - _centres(vectors, is_latin, weights)[is_latin.astype(np.int64)]


class _Sentences(NamedTuple):
    """The sample's distinct sentences, in a seeded order."""

    texts: list[str]
    uses: Any
    """A sparse row for each, with a 1 for each row of the table that it has."""
    is_latin: Bools


def _sentences_of(sample: list[str], vocabulary: Vocabulary) -> list[str]:
    texts = Texts.of(sample)
    found = cut(texts, vocabulary)
    order = np.random.default_rng(0).permutation(len(found.sentences) - 1)
    return list(dict.fromkeys(found.string(texts, *found.sentences[at : at + 2]) for at in order))


def _counted(texts: list[str], found: Cut, rows: I32, is_latin: Bools) -> _Sentences:
    owners = owners_of(found.text_offsets(len(texts)))
    uses = scipy.sparse.csr_array(
        (np.ones(len(owners), np.float32), (owners, rows[found.pieces] - 1)),
        shape=(len(texts), NUMBERS + len(is_latin)),
    ).sign()
    words = uses[:, NUMBERS:]
    return _Sentences(texts, uses, 2 * (words @ is_latin) > words.sum(axis=1))


def _weights(sentences: _Sentences, is_latin: Bools) -> tuple[F32, F32]:
    """Each piece's IDF among its script's sentences, and that of an unseen piece in each script."""
    totals = np.bincount(sentences.is_latin, minlength=2) + _UNSEEN_SENTENCES
    among = np.append(np.full(NUMBERS, totals.sum()), totals[is_latin.astype(np.int64)])
    weights = np.log(among / (sentences.uses.sum(axis=0) + 1)).clip(0.1, _MOST_WEIGHT)
    return weights.astype(np.float32), np.log(totals).clip(max=_MOST_WEIGHT).astype(np.float32)


def _fitted(alone: F32, shares: Any, wanted: F32) -> F32:
    """The vectors nearest to `alone` whose sums, `shares @ vectors`, come near to `wanted`."""
    sums = shares @ alone
    scale = max(float((sums * wanted).sum() / max((sums * sums).sum(), 1e-9)), 0.01)
    gram = (shares @ shares.T).toarray()
    gram[np.diag_indices_from(gram)] += _RIDGE
    errors = scipy.linalg.solve(gram, wanted - scale * sums, assume_a="pos", overwrite_a=True)
    return np.asarray(alone + shares.T @ errors / scale, np.float32)


def _whitening(vectors: F32) -> F32:
    variances, axes = np.linalg.eigh(vectors.T.astype(np.float64) @ vectors)
    scaled = axes / np.sqrt(variances.clip(0) + _SHRINKAGE * variances.mean() + 1e-12)
    strongest = scaled[:, ::-1][:, :DIMENSIONS]
    return np.pad(strongest, ((0, 0), (0, DIMENSIONS - strongest.shape[1]))).astype(np.float32)


def _meanings(
    alone: F32, is_latin: Bools, weights: F32, sentences: _Sentences, count: int, encoder: Encoder
) -> tuple[F32, F32]:
    """The words' vectors, fitted to the first `count` sentences and whitened; and the whitening."""
    shares = sentences.uses[:, NUMBERS:] * weights
    shares = scipy.sparse.csr_array(shares / (np.sqrt((shares**2).sum(axis=1)) + 1e-6)[:, None])
    is_short = np.diff(shares.indptr)[:count] < _FEWEST_FITTED_PIECES
    chosen = np.argsort(is_short, stable=True)[:FITTED_SENTENCES]
    wanted = encoder.encode([sentences.texts[at] for at in chosen], PASSAGE, "Encoding a sample")
    vectors = _fitted(alone, shares[chosen], _centred(wanted, sentences.is_latin[chosen]))
    vectors = _centred(vectors, is_latin, shares.sum(axis=0))
    typical = np.vstack([shares[:30_000] @ vectors, vectors[:: len(vectors) // 4000 + 1]])
    projection = _whitening(typical)
    vectors = vectors @ projection
    return vectors / (np.median(np.linalg.norm(vectors, axis=1)) + 1e-12), projection


def tokens_to_learn(census: Census) -> int:
    """About how many the encoder will read, at four for a piece and thirty for a sentence."""
    pieces = min(int(np.count_nonzero(census.counts)), MOST_PIECES) * (1 + MOST_ADDED / MOST_PIECES)
    sentences = min(census.sentences.total(), FITTED_SENTENCES)
    return int(4 * (pieces + 2 * _ALWAYS_KNOWN) + 30 * sentences)


def make_lexicon(census: Census, encoder: Encoder, examples: list[str]) -> Lexicon:
    """`examples` show which words are common, in a language that the corpus hardly has."""
    spellings = census.spellings + _common_words(census.sample, set(census.spellings))
    vocabulary = vocabulary_of(spellings)
    texts = _sentences_of(census.sample, vocabulary)
    found = cut(Texts.of(texts + examples), vocabulary)

    commonest = np.argsort(-census.counts, stable=True)[:MOST_PIECES]
    known = (_always_known(census.spellings), commonest[census.counts[commonest] > 0], found.pieces)
    pieces = np.unique(np.concatenate(known)).astype(np.int64)
    rows = np.zeros(NUMBERS + len(spellings), np.int32)
    rows[pieces] = np.arange(1, len(pieces) + 1)

    alone, is_latin = _alone(spellings, pieces[NUMBERS:], encoder, "Encoding words")
    sentences = _counted(texts + examples, found, rows, is_latin)
    weights, new_weights = _weights(sentences, is_latin)
    words, projection = _meanings(
        unit(_centred(alone, is_latin)), is_latin, weights[NUMBERS:], sentences, len(texts), encoder
    )
    numbers = np.random.default_rng(0).standard_normal((NUMBERS, DIMENSIONS), np.float32)
    table = np.vstack([_NUMBER_WEIGHT * unit(numbers), words]) * weights[:, None]
    return Lexicon(
        spellings=spellings,
        vocabulary=vocabulary,
        rows=rows,
        vectors=np.pad(table.astype(np.float32), ((1, 0), (0, 0))),
        is_latin=np.pad(is_latin, (1 + NUMBERS, 0)),
        corpus_rows=len(table) + 1,
        centres=_centres(alone, is_latin),
        projection=projection,
        new_weights=new_weights,
    )
