"""A subject's domain, from the words of its label."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from glan.corpus.batch import Batch
from glan.files import bundled_yaml
from glan.tables.spreadsheet import csv_bytes
from glan.text.labels import UNMAPPED, label_key

_WEIGHTS = {"decides": 6.0, "steers": 4.2, "names": 3.0, "hints": 1.0}
_PREPOSITIONS = {"of", "in", "for", "on", "with", "to", "through", "using"}
_APPLICATION = 0.7
"""The weight of what follows a preposition: "Statistics for Nurses" is statistics."""
_HEAD = 1.2
"""The weight of the last word before one, since English puts the head noun last."""
_SURE_MARGIN = 1.5


class Guess(NamedTuple):
    domain: str
    unsure: bool


@cache
def _lexicon() -> dict[str, tuple[str, float]]:
    return {
        term: (domain, _WEIGHTS[strength])
        for domain, groups in bundled_yaml("glan.domains", "lexicon.yaml").items()
        for strength, terms in groups.items()
        for term in terms.split()
    }


def _look_up(phrase: str) -> tuple[str, float] | None:
    """The exact term, or else the one whose wildcard stands for the fewest letters."""
    last_word = phrase.rfind("_") + 1
    forms = [phrase]
    for cut in range(min(len(phrase) - last_word, 40)):
        forms += [phrase[: len(phrase) - cut] + "*", *([] if last_word else ["*" + phrase[cut:]])]
    return next(filter(None, map(_lexicon().get, forms)), None)


def _votes(words: list[str]) -> Iterator[tuple[str, float]]:
    start, applied, voted = 0, False, False
    while start < len(words):
        ends = range(min(start + 3, len(words)), start, -1)
        end, found = next(
            ((e, hit) for e in ends if (hit := _look_up("_".join(words[start:e])))),
            (start + 1, None),
        )
        if found:
            is_head = end == len(words) or words[end] in _PREPOSITIONS
            phrase = 1.5 if end - start > 1 else 1
            yield (
                found[0],
                found[1] * phrase * (_APPLICATION if applied else _HEAD if is_head else 1),
            )
            voted = voted or found[1] > _WEIGHTS["hints"]
        applied, start = applied or (voted and words[start] in _PREPOSITIONS), end


def guess_domain(label: str) -> Guess:
    scores: dict[str, float] = {}
    for domain, weight in _votes(re.findall(r"[a-z]+", label_key(label))):
        held = scores.get(domain, 0)
        scores[domain] = max(held, weight) + 0.3 * min(held, weight)
    ranked = sorted(scores.items(), key=lambda pair: -pair[1]) + [(UNMAPPED, 0.0)] * 2
    return Guess(ranked[0][0], ranked[0][1] - ranked[1][1] < _SURE_MARGIN)


def _count_subjects(batch: Batch) -> Counter[str]:
    return Counter(batch.roles.subject.drop_null().to_pylist())


class SubjectScan:
    scanner = staticmethod(_count_subjects)

    def __init__(self) -> None:
        self.rows: Counter[str] = Counter()
        self._spellings: dict[str, str] = {}

    def merge(self, partial: Counter[str], first_row: int) -> None:
        for subject, rows in partial.items():
            if key := label_key(subject):
                self.rows[self._spellings.setdefault(key, subject.strip())] += rows

    def guesses(self) -> dict[str, Guess]:
        return {subject: guess_domain(subject) for subject in self.rows}


def map_csv(guesses: Mapping[str, Guess], rows: Mapping[str, int]) -> bytes:
    """Unsure labels first, and the largest first, since those repay checking."""
    order = sorted(
        guesses, key=lambda subject: (not guesses[subject].unsure, -rows[subject], subject)
    )
    lines = ((s, guesses[s].domain, "yes" if guesses[s].unsure else "", rows[s]) for s in order)
    return csv_bytes(("subject", "domain", "unsure", "rows"), lines)
