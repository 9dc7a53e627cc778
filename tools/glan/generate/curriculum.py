"""What the model plans, and how homework is drawn from it."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from itertools import count
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

LEVELS = tuple(range(100, 1000, 100))
SUBJECTS_ASKED = 10
_MOST_CONCEPTS = 5
_DRAWS = 300


class _Reply(BaseModel):
    model_config = ConfigDict(
        str_strip_whitespace=True, json_schema_extra={"additionalProperties": False}
    )


def _not_empty(members: list[Any]) -> list[Any]:
    if not members:
        raise ValueError("the list is empty")
    return members


_SEVERAL = AfterValidator(_not_empty)
"""Checked here, since Azure excludes `minItems` and `maxItems` from strict schemas."""


class Subject(_Reply):
    subject: str
    level: Annotated[int, Field(json_schema_extra={"enum": list(LEVELS)})]
    subtopics: Annotated[list[str], _SEVERAL]


class Subjects(_Reply):
    subjects: Annotated[list[Subject], _SEVERAL]


class Session(_Reply):
    name: str
    concepts: Annotated[list[str], _SEVERAL]


class Syllabus(_Reply):
    sessions: Annotated[list[Session], _SEVERAL]


@dataclass(frozen=True)
class Homework:
    subject: str
    number: int
    """Among the subject's."""
    level: int
    sessions: list[str]
    concepts: list[str]


class Assigner:
    """Hands out homework so that subjects and levels stay even, and no concepts recur together."""

    def __init__(
        self, courses: dict[str, tuple[Subject, Syllabus]], earlier: Sequence[Homework], seed: int
    ) -> None:
        self._courses, self._seed = courses, seed
        self._numbers = {(work.subject, work.number) for work in earlier}
        self._used = {frozenset(work.concepts) for work in earlier}
        self._levels = Counter(work.level for work in earlier)
        self._pairs = Counter((work.subject, work.level) for work in earlier)
        given = Counter(work.subject for work in earlier)
        self._queue = [(given[name], rank, name) for rank, name in enumerate(courses)]
        self._counters = {name: count() for name in courses}
        heapify(self._queue)

    def next(self) -> Homework | None:
        while self._queue:
            given, rank, name = heappop(self._queue)
            number = next(n for n in self._counters[name] if (name, n) not in self._numbers)
            if drawn := self._draw(name, number):
                own = self._courses[name][0].level
                level = min(
                    LEVELS,
                    key=lambda each: (self._levels[each], self._pairs[name, each], abs(each - own)),
                )
                self._levels[level] += 1
                self._pairs[name, level] += 1
                heappush(self._queue, (given + 1, rank, name))
                return Homework(name, number, level, *drawn)
        return None

    def _draw(self, name: str, number: int) -> tuple[list[str], list[str]] | None:
        rng, sessions = (
            random.Random(f"{self._seed} {name} {number}"),
            self._courses[name][1].sessions,
        )
        for _ in range(_DRAWS):
            chosen = rng.sample(sessions, min(rng.randint(1, 2), len(sessions)))
            pool = [concept for session in chosen for concept in session.concepts]
            more = rng.sample(pool, min(rng.randint(0, _MOST_CONCEPTS - len(chosen)), len(pool)))
            concepts = frozenset(
                filter(None, [rng.choice(session.concepts) for session in chosen] + more)
            )
            if concepts and concepts not in self._used:
                self._used.add(concepts)
                return [session.name for session in chosen], sorted(concepts)
        return None
