"""The bundled model-written items, which calibrate an encoder and test the layer on each run."""

import random
from typing import NamedTuple

import numpy as np

from glan.audit.planting import Host, Row
from glan.audit.semantic.encoder import ITEM, PASSAGE, Encoder
from glan.files import bundled_yaml
from glan.kernels.arrays import F64


class Planted(NamedTuple):
    form: str
    item: str
    row: Row


def examples(kind: str) -> list[str]:
    return [entry[kind] for entry in bundled_yaml("glan.audit.semantic", "examples.yaml")]


def unrelated_cosines(encoder: Encoder) -> F64:
    """By whether the item is in Latin letters, then the passage, then for each unrelated pair."""
    texts = (examples("korean"), examples("english"))
    items, passages = ([encoder.encode(own, side) for own in texts] for side in (ITEM, PASSAGE))
    is_other = ~np.eye(len(texts[0]), dtype=np.bool_)
    return np.array(
        [[(one @ other.T)[is_other] for other in passages] for one in items], np.float64
    )


def planted(item_kind: str, passage_kind: str, hosts: list[Host]) -> list[Planted]:
    """Every other one stands as the question, and the rest at the end of an answer."""
    rng, form = random.Random(0), "reworded" if passage_kind == "reworded" else "translated"
    cases = []
    for index, (item, text) in enumerate(
        zip(examples(item_kind), examples(passage_kind), strict=True)
    ):
        question, answer = rng.choice(hosts)
        row = (question, f"{answer}\n{text}") if index % 2 else (text, answer)
        cases.append(Planted(form, item, dict(zip(("question", "answer"), row, strict=True))))
    return cases
