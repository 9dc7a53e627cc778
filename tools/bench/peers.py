"""What people use today, each given its best. One runs per process: `peers.py NAME ARGS...`."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

PEERS: dict[str, Callable[..., None]] = {}


def peer(function: Callable[..., None]) -> Callable[..., None]:
    PEERS[function.__name__] = function
    return function


def batches(path: str, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    yield from pq.ParquetFile(path, pre_buffer=False).iter_batches(4096, columns=columns)


def texts(path: str, column: str = "question") -> Iterator[str]:
    for batch in batches(path, [column]):
        yield from (" ".join(normalize("NFC", text).split()) for text in batch[column].to_pylist())


def trigrams(text: str) -> set[str]:
    return {text[i : i + 3] for i in range(len(text) - 2)}


@peer
def read(corpus: str) -> None:
    for _ in batches(corpus):
        pass


@peer
def write_copies(corpus: str, out: str, copies: str) -> None:
    writers: list[pq.ParquetWriter] = []
    for batch in batches(corpus):
        paths = (Path(out) / f"{copy}.parquet" for copy in range(int(copies)))
        writers = writers or [pq.ParquetWriter(p, batch.schema, compression="zstd") for p in paths]
        for writer in writers:
            writer.write_batch(batch)
    for writer in writers:
        writer.close()


@peer
def copy(corpus: str, out: str) -> None:
    with pq.ParquetWriter(out, pq.read_schema(corpus)) as writer:
        for batch in batches(corpus):
            writer.write_batch(batch)


@peer
def write_text(corpus: str, out: str) -> None:
    """Less than an export: the questions and answers reach the disk, but not as JSON."""
    with Path(out).open("wb") as file:
        for batch in batches(corpus, ["question", "answer"]):
            file.write(batch.serialize())
        os.fsync(file.fileno())


def _trigram_matrices(benchmark: str) -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import CountVectorizer

    vectoriser = CountVectorizer(
        analyzer="char", ngram_range=(3, 3), lowercase=False, binary=True, dtype=np.int32
    )
    return vectoriser.fit_transform(texts(benchmark)), vectoriser


@peer
def sparse_dot_topn(corpus: str, benchmark: str, out: str, threads: str) -> None:
    """Each item's largest intersection. That is less than the job: its best Jaccard may differ."""
    from sparse_dot_topn import sp_matmul_topn

    items, vectoriser = _trigram_matrices(benchmark)
    rows = vectoriser.transform(texts(corpus))
    best = sp_matmul_topn(items, rows.T.tocsr(), top_n=1, n_threads=int(threads)).tocoo()
    np.save(out, np.stack([best.row, best.col, best.data]))


@peer
def scipy_product(corpus: str, benchmark: str, out: str, threads: str) -> None:
    """Each item's exact best Jaccard and lowest row."""
    from concurrent.futures import ThreadPoolExecutor

    items, vectoriser = _trigram_matrices(benchmark)
    questions = list(texts(corpus))
    by_trigram = vectoriser.transform(questions).T.tocsr()
    row_sizes = np.array([len(trigrams(question)) for question in questions], np.int32)

    def best(start: int) -> Any:
        block = items[start : start + 16]
        shared = (block @ by_trigram).toarray()
        scores = shared / np.maximum(np.diff(block.indptr)[:, None] + row_sizes - shared, 1)
        return np.stack([scores.max(axis=1), scores.argmax(axis=1)])

    with ThreadPoolExecutor(int(threads)) as pool:
        np.save(out, np.hstack(list(pool.map(best, range(0, items.shape[0], 16)))))


@peer
def scipy_pairs(corpus: str, out: str, threshold: str) -> None:
    """Every pair at the threshold, in quadratic time."""
    rows = _trigram_matrices(corpus)[0]
    sizes, by_trigram, pairs = np.diff(rows.indptr), rows.T.tocsr(), []
    for start in range(0, rows.shape[0], 256):
        shared = (rows[start : start + 256] @ by_trigram).toarray()
        scores = shared / np.maximum(sizes[start : start + 256, None] + sizes - shared, 1)
        pairs.append(np.argwhere(np.triu(scores >= float(threshold), start + 1)) + np.r_[start, 0])
    np.save(out, np.concatenate(pairs))


def _save_verified(
    candidates: list[tuple[int, int]], questions: list[str], threshold: float, out: str
) -> None:
    pairs = []
    for a, b in candidates:
        one, other = trigrams(questions[a]), trigrams(questions[b])
        if one and len(one & other) / len(one | other) >= threshold:
            pairs.append((a, b))
    np.save(out, np.array(pairs, np.int64).reshape(-1, 2))


@peer
def rensa(corpus: str, out: str, threshold: str) -> None:
    from rensa import RMinHash, RMinHashLSH

    line, questions, candidates = float(threshold), list(texts(corpus)), []
    index = RMinHashLSH(threshold=line, num_perm=128, num_bands=8 if line >= 0.85 else 16)
    for row, text in enumerate(questions):
        sketch = RMinHash(num_perm=128, seed=0)
        sketch.update([text[i : i + 3] for i in range(len(text) - 2)])
        candidates += [(earlier, row) for earlier in index.query(sketch)]
        index.insert(row, sketch)
    _save_verified(candidates, questions, line, out)


@peer
def datasketch(corpus: str, out: str, threshold: str) -> None:
    from datasketch import MinHash, MinHashLSH
    from xxhash import xxh32_intdigest

    questions, candidates = list(texts(corpus)), []
    index = MinHashLSH(float(threshold), 128)
    shingled = ([trigram.encode() for trigram in trigrams(text)] for text in questions)
    for row, sketch in enumerate(
        MinHash.generator(shingled, num_perm=128, hashfunc=xxh32_intdigest)
    ):
        candidates += [(earlier, row) for earlier in index.query(sketch)]
        index.insert(row, sketch)
    _save_verified(candidates, questions, float(threshold), out)


if __name__ == "__main__":
    PEERS[sys.argv[1]](*sys.argv[2:])
