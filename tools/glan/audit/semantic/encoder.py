"""A sentence-transformers model that caches what it encodes."""

import re
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import xxhash
from sentence_transformers import SentenceTransformer
from transformers.utils import logging as transformers_logging

from glan.audit.semantic.compiled import Compiled, exported_folder
from glan.audit.semantic.store import VectorStore
from glan.errors import GlanError, first_line, require
from glan.files import bundled_yaml, digest_of
from glan.kernel import Array
from glan.runtime import Runtime

_WORTH_EXPORTING = 30_000
"""Tokens. An export takes about as long as PyTorch needs for these."""
_CPU_BATCH_TOKENS = 512
_GPU_BATCH_TOKENS = 65_536
_CHARS_PER_TOKEN = 16


def _published(name: str) -> dict[str, Any]:
    entries = bundled_yaml("glan.audit.semantic", "encoders.yaml")
    return next((entry for entry in entries if re.search(entry["pattern"], name)), {})


class Encoder:
    def __init__(self, name: str, paper: bool, runtime: Runtime) -> None:
        transformers_logging.disable_progress_bar()
        try:
            self.model: Any = SentenceTransformer(name, trust_remote_code=False)
        except Exception as error:  # the Hub, transformers and torch each raise their own
            raise GlanError(
                f"The encoder {name} did not load: {first_line(error)}. "
                "Check its name and the network, or give --encoder a local folder."
            ) from error
        is_local = Path(name).exists()
        self.name = Path(name).resolve().name if is_local else name
        self.revision = None if is_local else self.model.model_card_data.base_model_revision
        entry, variant = _published(self.name), "paper_" * paper
        self.prefixes: tuple[str, str] = tuple(entry.get(f"{variant}prefixes", ("", "")))
        self.published_line: float | None = entry.get(f"{variant}line")
        self.truncated: set[int] = set()
        self._runtime, self._digest = runtime, self._content_digest()
        self._store = VectorStore(self._digest)

    @property
    def on_gpu(self) -> bool:
        return bool(self.model.device.type == "cuda")

    def _content_digest(self) -> str:
        """Of the weights, since a name may come to stand for another model."""
        weights = xxhash.xxh3_128()
        for tensor in self.model.state_dict().values():
            weights.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy())
        return digest_of(
            weights.hexdigest(),
            repr(self.model),
            self.model.max_seq_length,
            len(self.model.tokenizer),
        )

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        most = self.model.max_seq_length
        texts = [text[: most * _CHARS_PER_TOKEN] for text in texts]
        return (
            list(self.model.tokenizer(texts, truncation=True, max_length=most + 1)["input_ids"])
            if texts
            else []
        )

    def encode(self, texts: Sequence[str], side: int, step: str | None = None) -> Array:
        """Unit vectors for items (side 0) or corpus text (1). A named step reports progress."""
        most = self.model.max_seq_length
        prefixed = [(self.prefixes[side] + text)[: most * _CHARS_PER_TOKEN] for text in texts]
        distinct = list(dict.fromkeys(prefixed))
        tokens = dict(zip(distinct, self.tokenize(distinct), strict=True))
        for text, ids in tokens.items():
            if len(ids) > most:
                self.truncated.add(hash(text))
                del ids[-2]  # keeps the closing token
        vectors = self._store.get(distinct)
        missing = sorted(
            (text for text in distinct if text not in vectors), key=lambda text: len(tokens[text])
        )
        total, done = sum(len(tokens[text]) for text in missing), 0
        for batch, found in self._run(missing, tokens, total, step):
            norms = np.linalg.norm(found, axis=1, keepdims=True)
            require(
                np.isfinite(norms).all() and norms.all(),
                f"The encoder {self.name} gave a NaN or zero vector, so its scores mean nothing. "
                "Use another, or fetch it again.",
            )
            unit = (found / norms).astype(np.float32)
            self._store.put(batch, unit)
            vectors.update(zip(batch, unit, strict=True))
            done += sum(len(tokens[text]) for text in batch)
            if step:
                self._runtime.progress(step, done, total)
        return np.stack([vectors[text] for text in prefixed])

    def _run(
        self, texts: list[str], tokens: dict[str, list[int]], total: int, step: str | None
    ) -> Iterator[tuple[list[str], Array]]:
        batches: list[list[str]] = []
        for text in texts:
            room = _GPU_BATCH_TOKENS if self.on_gpu else _CPU_BATCH_TOKENS
            if not batches or (len(batches[-1]) + 1) * len(tokens[text]) > room:
                batches.append([])
            batches[-1].append(text)
        worthwhile = total >= _WORTH_EXPORTING or (
            total > 2000 and exported_folder(self._digest).exists()
        )
        compiled = self._compiled if worthwhile and not self.on_gpu else None

        def encoded(chosen: list[list[str]]) -> Iterator[Array]:
            if compiled:
                return self._runtime.map(
                    lambda batch: compiled.encode([tokens[t] for t in batch]), chosen
                )
            return (self.model.encode(batch, prompt="", batch_size=len(batch)) for batch in chosen)

        middle = len(batches) // 2
        timed, started = batches[middle : middle + 4 * self._runtime.workers], time.perf_counter()
        del batches[middle : middle + len(timed)]
        yield from zip(timed, list(encoded(timed)), strict=True)
        if step and batches:
            rate = sum(len(tokens[text]) for batch in timed for text in batch) / (
                time.perf_counter() - started
            )
            seconds = total / rate
            duration = f"{seconds / 60:.0f} minutes" if seconds > 100 else f"{seconds:.0f} seconds"
            self._runtime.notify(
                f"{step}: {total:,} tokens with {self.name} will take about {duration}."
            )
        yield from zip(batches, encoded(batches), strict=True)

    @cached_property
    def _compiled(self) -> Compiled | None:
        checks = ["대한민국의 수도는 서울이다.", "Two, of unequal length. " * 40, "가"]
        try:
            return Compiled(self.model, self._digest, checks)
        except Exception as error:  # not every architecture exports; PyTorch gives the same vectors
            self._runtime.notify(
                f"{self.name} runs on PyTorch, which is slower: {first_line(error)}."
            )
            return None
