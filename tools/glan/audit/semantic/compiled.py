"""An encoder on ONNX Runtime, one batch to a core.

It stays in float32. Eight-bit weights are twice as fast, but move some vectors to a cosine of 0.87
from the true ones, and make a score depend on the rest of its batch.
"""

import shutil
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch

from glan.files import cache_folder
from glan.kernels.arrays import F32

_TOLERANCE = 1e-4


class _Pipeline(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any, mask: Any) -> Any:
        return self.model({"input_ids": ids, "attention_mask": mask})["sentence_embedding"]


def exported_folder(digest: str) -> Path:
    return cache_folder("encoders") / digest


def _export(model: Any, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        sample = model.tokenizer(
            ["길이가 서로 다른 두 문장", "예"], padding=True, return_tensors="pt"
        )
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _Pipeline(model).eval(),
                (sample["input_ids"], sample["attention_mask"]),
                str(draft / "model.onnx"),
                input_names=["ids", "mask"],
                dynamic_axes={name: {0: "texts", 1: "tokens"} for name in ("ids", "mask")},
                dynamo=False,
                opset_version=17,
            )
        with suppress(OSError):  # another process was first
            draft.replace(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


class Compiled:
    def __init__(self, model: Any, digest: str, checks: list[str]) -> None:
        """Raises if the model does not export, or then encodes `checks` differently."""
        folder = exported_folder(digest)
        if not folder.exists():
            _export(model, folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, ["CPUExecutionProvider"]
        )
        self._padding = model.tokenizer.pad_token_id
        ids = model.tokenizer(checks, truncation=True, max_length=model.max_seq_length)["input_ids"]
        if not np.allclose(self.encode(ids), model.encode(checks, prompt=""), atol=_TOLERANCE):
            raise ValueError("its export gives other vectors")

    def encode(self, ids: list[list[int]]) -> F32:
        sizes = np.array([len(tokens) for tokens in ids])
        mask = np.arange(sizes.max()) < sizes[:, None]
        padded = np.full(mask.shape, self._padding, np.int64)
        padded[mask] = np.concatenate(ids)
        return np.asarray(
            self._session.run(None, {"ids": padded, "mask": mask.astype(np.int64)})[0]
        )
