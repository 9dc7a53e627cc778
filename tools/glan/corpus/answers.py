"""What is wrong with each row's answers, if anything."""

from typing import NamedTuple

import numpy as np

from glan.corpus.roles import Roles
from glan.kernels.arrays import Bools, chosen_from, marks_of, offsets_of
from glan.manifest.common import SourceInfo
from glan.text.endings import Endings, find_endings, unfinished
from glan.text.loops import first_repeats
from glan.text.refusals import refusals
from glan.text.texts import Texts


class Faults(NamedTuple):
    loops: Bools
    refuses: Bools
    """Both in any assistant turn that carries loss."""
    endings: Endings
    """Of the last answer. Only the whole file can say which are unfinished."""


def find_faults(roles: Roles, answers: Texts, had_end_token: Bools) -> Faults:
    loops, refuses, turns = first_repeats(answers) >= 0, refusals(answers), roles.turns
    endings = find_endings(answers, had_end_token | refuses)
    if len(turns.rows):
        trained = turns.of_role("assistant") & ~turns.without_loss
        trained[turns.last(trained, answers.rows)[marks_of(turns.rows[trained], answers.rows)]] = (
            False
        )
        earlier = turns.where(trained)
        texts = Texts.from_arrow(earlier.content)
        loops[earlier.rows[first_repeats(texts) >= 0]] = True
        refuses[earlier.rows[refusals(texts)]] = True
    return Faults(loops, refuses, endings)


def unfinished_rows(parts: list[Endings], source: SourceInfo) -> Bools:
    """From every batch's endings. Each file has its own conventions and its own token limit."""
    every = Endings(*map(np.concatenate, zip(*parts, strict=True)))
    starts = offsets_of(source.original_files or [file.rows for file in source.files]).tolist()
    spans = map(slice, starts, starts[1:])
    return np.concatenate([unfinished(chosen_from(every, span)) for span in spans])
