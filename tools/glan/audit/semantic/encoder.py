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
from tokenizers import Tokenizer
from transformers.utils import logging as transformers_logging

from glan.audit.semantic.compiled import Compiled, exported_folder
from glan.audit.semantic.store import VectorStore
from glan.digests import digest_of
from glan.errors import GlanError, first_line, require
from glan.files import bundled_yaml
from glan.kernels.arrays import F32, I64
from glan.runtime import Runtime

ITEM, PASSAGE = range(2)
_WORTH_EXPORTING = 50_000
"""Tokens. ONNX Runtime saves about as much time on these as an export takes."""
_WORTH_LOADING = 5000
_CPU_BATCH_TOKENS = 512
_GPU_BATCH_TOKENS = 65_536
_MOST_TOKENS = 512
_CHARS_PER_TOKEN = 8
_STORED_AT_ONCE = 2000
"""Texts. They are the most that a stopped run loses."""
_SYMMETRIC_PROMPTS = ("STS", "sts", "query")


def _load(name: str, device: str | None) -> Any:
    transformers_logging.disable_progress_bar()
    try:
        model = SentenceTransformer(name, device=device, trust_remote_code=False)
    except Exception as error:  # the Hub, transformers and torch each raise their own
        raise GlanError(
            f"The encoder {name} did not load{f' on {device}' * bool(device)}: "
            f"{first_line(error)}. Check its name, --device and the network, or give --encoder "
            "a local folder."
        ) from error
    # Most CPUs only emulate the 16-bit floats that some checkpoints are saved in.
    return model.float() if model.device.type == "cpu" else model.half()


def _prefixes(model: Any, name: str, is_paper: bool) -> tuple[str, str]:
    """The model's own prompt for comparing like with like, or else that of its family."""
    card = model.model_card_data
    card_text = getattr(model, "_model_card_text", None) or ""
    tuned_from = " ".join(re.findall(r"^base_model:\s+(?:- )?(\S+)", card_text, re.M))
    names = [name, card.base_model or "", tuned_from]
    entries = bundled_yaml("glan.audit.semantic", "encoders.yaml")
    fitting = (e for e in entries if any(re.search(e["pattern"], each) for each in names))
    family: dict[str, Any] = next(fitting, {})
    if is_paper and "paper_prefixes" in family:
        return family["paper_prefixes"][ITEM], family["paper_prefixes"][PASSAGE]
    own = (model.prompts.get(key) for key in (model.default_prompt_name, *_SYMMETRIC_PROMPTS))
    prefix = next(filter(None, own), family.get("prefix", ""))
    return prefix, prefix


class Encoder:
    def __init__(self, name: str, device: str | None, is_paper: bool, runtime: Runtime) -> None:
        self.model = _load(name, device)
        is_local = Path(name).exists()
        self.name = Path(name).resolve().name if is_local else name
        self.revision = None if is_local else self.model.model_card_data.base_model_revision
        self.prefixes = _prefixes(self.model, self.name, is_paper)
        self.on_cpu: bool = self.model.device.type == "cpu"
        self.truncated: set[int] = set()
        self._is_static = isinstance(self.model.tokenizer, Tokenizer)
        self._most_tokens = int(min(self.model.max_seq_length or _MOST_TOKENS, _MOST_TOKENS))
        if not self._is_static:
            self.model.max_seq_length = self._most_tokens
        self.digest = self._content_digest()
        self._runtime, self._store = runtime, VectorStore(self.digest)

    def _content_digest(self) -> str:
        """Of the weights, since a name may come to stand for another model."""
        weights = xxhash.xxh3_128()
        for tensor in self.model.state_dict().values():
            weights.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy())
        return digest_of(weights.hexdigest(), repr(self.model), self._most_tokens)

    def spellings(self) -> list[str]:
        """The tokens that are all letters, in lower case. A tokenizer lists common ones first."""
        tokenizer = getattr(self.model.tokenizer, "backend_tokenizer", self.model.tokenizer)
        tokens = (tokenizer.decode([number]) for number in sorted(tokenizer.get_vocab().values()))
        return list(filter(str.isalpha, dict.fromkeys(t.strip(" #").lower() for t in tokens)))

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """One token past the limit, which shows that a text is truncated."""
        if self._is_static:
            return [each.ids for each in self.model.tokenizer.encode_batch(list(texts))]
        limit = {"truncation": True, "max_length": self._most_tokens + 1}
        return list(self.model.tokenizer(list(texts), **limit)["input_ids"]) if texts else []

    def _prefixed(self, texts: Sequence[str], side: int) -> list[str]:
        return [self.prefixes[side] + t[: self._most_tokens * _CHARS_PER_TOKEN] for t in texts]

    def count_tokens(self, texts: Sequence[str], side: int) -> I64:
        counts = np.array(list(map(len, self._tokenize(self._prefixed(texts, side)))), np.int64)
        return np.minimum(counts, self._most_tokens)

    def encode(self, texts: Sequence[str], side: int, step: str | None = None) -> F32:
        """Unit vectors for items or passages. A named step reports progress."""
        prefixed = self._prefixed(texts, side)
        distinct = list(dict.fromkeys(prefixed))
        tokens = dict(zip(distinct, self._tokenize(distinct), strict=True))
        for text, ids in tokens.items():
            if len(ids) > self._most_tokens and not self._is_static:
                self.truncated.add(hash(text))
                del ids[-2]  # keeps the closing token
        vectors = self._store.get(distinct)
        missing = {text: ids for text, ids in tokens.items() if text not in vectors}
        total, done, unsaved = sum(map(len, missing.values())), 0, list[str]()
        try:
            for batch, found in self._run(missing):
                vectors.update(zip(batch, self._unit(found), strict=True))
                unsaved += batch
                if len(unsaved) >= _STORED_AT_ONCE:
                    self._store.put(unsaved, np.stack([vectors[text] for text in unsaved]))
                    unsaved = []
                done += sum(len(missing[text]) for text in batch)
                if step:
                    self._runtime.progress(step, done, total)
        finally:
            if unsaved:
                self._store.put(unsaved, np.stack([vectors[text] for text in unsaved]))
        size = self.model.get_embedding_dimension()
        return np.array([vectors[text] for text in prefixed], np.float32).reshape(-1, size)

    def _unit(self, vectors: F32) -> F32:
        """A static model gives zeros for text that it has no token for. Those match nothing."""
        vectors = vectors.astype(np.float32)
        require(
            np.isfinite(vectors).all() and (self._is_static or vectors.any(axis=1).all()),
            f"The encoder {self.name} gave a NaN or zero vector, so its scores mean nothing. "
            "Use another, or fetch it again.",
        )
        return unit(vectors)

    def _run(self, tokens: dict[str, list[int]]) -> Iterator[tuple[list[str], F32]]:
        """In batches of similar length, so that little is padding."""
        is_slow = self.on_cpu and not self._is_static
        room = _CPU_BATCH_TOKENS if is_slow else _GPU_BATCH_TOKENS
        batches: list[list[str]] = []
        for text in sorted(tokens, key=lambda text: len(tokens[text])):
            if not batches or (len(batches[-1]) + 1) * len(tokens[text]) > room:
                batches.append([])
            batches[-1].append(text)
        self.expect(sum(map(len, tokens.values())))
        if compiled := vars(self).get("_compiled"):
            found = self._runtime.map(lambda b: compiled.encode([tokens[t] for t in b]), batches)
        else:
            found = (self.model.encode(b, prompt="", batch_size=len(b)) for b in batches)
        return zip(batches, found, strict=True)

    def expect(self, tokens: int) -> bool:
        """Move to ONNX Runtime if that pays for so many tokens. Says whether it runs there."""
        worth = _WORTH_LOADING if exported_folder(self.digest).exists() else _WORTH_EXPORTING
        return self.on_cpu and not self._is_static and tokens >= worth and bool(self._compiled)

    @cached_property
    def _compiled(self) -> Compiled | None:
        checks = ["대한민국의 수도는 서울이다.", "Two, of unequal length. " * 40, "가"]
        try:
            compiled = Compiled(self.model, self.digest, checks)
        except Exception as error:  # not every architecture exports; PyTorch gives the same vectors
            self._runtime.notify(
                f"{self.name} runs on PyTorch, which is slower: {first_line(error)}."
            )
            return None
        self.model.to("meta")  # frees PyTorch's copy of the weights
        return compiled

    def seconds_for(self, tokens: int, examples: Sequence[str]) -> float:
        """From the time that the examples take, uncached."""
        self.expect(tokens)
        texts = [f"{copy} {text}" for copy in range(4 * self._runtime.workers) for text in examples]
        timed = dict(zip(texts, self._tokenize(texts), strict=True))
        timed = {text: ids[: self._most_tokens] for text, ids in timed.items()}
        started = time.perf_counter()
        list(self._run(timed))
        return (time.perf_counter() - started) * tokens / max(sum(map(len, timed.values())), 1)


def unit(vectors: F32) -> F32:
    """Each row at length 1. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[:, None]  # type: ignore[no-any-return]
