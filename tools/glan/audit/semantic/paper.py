"""Candidates as the paper finds them: every item against every whole question, with no screen."""

import numpy as np
import pyarrow as pa

from glan.audit.semantic.encoder import ITEM, PASSAGE, Encoder
from glan.audit.semantic.pool import Pool
from glan.audit.semantic.screen import Targets, in_latin
from glan.audit.semantic.search import Rows
from glan.kernels.arrays import table_of, to_arrow
from glan.text.texts import strings

_DEPTH = 12


def nearest_questions(
    rows: Rows, targets: Targets, encoders: list[Encoder]
) -> tuple[pa.Table, int]:
    """A pool of each wording's nearest questions by cosine, and how many questions were read."""
    count, wordings = 0, np.arange(len(targets.wordings))
    stems = [wording.text for wording in targets.wordings]
    items = [encoder.encode(stems, ITEM, "Encoding items") for encoder in encoders]
    pool = Pool(np.full(len(wordings), _DEPTH), np.iinfo(np.int64).max, wordings)
    for first, batch in rows.read("Encoding questions"):
        questions = batch.questions
        texts = questions.texts.to_arrow()
        vectors = [encoder.encode(texts.to_pylist(), PASSAGE) for encoder in encoders]
        cosines = np.hstack(items) @ np.hstack(vectors).T / len(encoders)
        nearest = np.argsort(-cosines, axis=1, stable=True)[:, :_DEPTH]
        chosen, count = nearest.ravel(), count + len(texts)
        pool.add(
            table_of(
                wording=np.repeat(wordings, nearest.shape[1]),
                is_latin=in_latin(targets.lexicon, questions.texts)[chosen].astype(np.int64),
                score=np.take_along_axis(cosines, nearest, 1).ravel().round(5),
                is_cut=np.zeros(len(chosen), np.bool_),
                row=questions.rows[chosen] + first,
                field=strings(questions.fields[chosen]),
                text=texts.take(to_arrow(chosen)),
            )
        )
    return pool.best(), count
