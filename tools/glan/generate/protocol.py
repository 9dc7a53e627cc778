"""Disciplines to subjects, syllabi, questions and answers. No stored reply is asked for again."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict
from itertools import chain, zip_longest
from math import ceil
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from glan.generate.curriculum import SUBJECTS_ASKED, Assigner, Homework, Subject, Subjects, Syllabus
from glan.generate.endpoint import Endpoint, without_reasoning
from glan.generate.inputs import Prompts
from glan.generate.journal import Journal
from glan.generate.options import GenerateOptions
from glan.runtime import Runtime
from glan.text.labels import label_key
from glan.text.refusals import refusals
from glan.text.texts import Texts

Plan = TypeVar("Plan", bound=BaseModel)
JSON_ATTEMPTS = 3
SPARE_HOMEWORK = 0.5
"""How much more than --rows may be tried, to replace what is left out."""
_ROWS_PER_SUBJECT = 4
_ENDINGS = {
    "length": "truncated",
    "content_filter": "filtered",
    "refusal": "refused",
    "too_long": "too_long",
}


class _Stopped(Exception):
    pass


def _fault(reply: dict[str, Any]) -> str | None:
    text = reply["text"].strip()
    if reply["finish"] in _ENDINGS or not text:
        return _ENDINGS.get(reply["finish"], "empty")
    try:
        return "refused" if refusals(Texts.of([text]))[0] else None
    except UnicodeError:
        return "malformed"


def _row(entry: dict[str, Any]) -> dict[str, Any]:
    """A journal from 0.1.0 may still hold reasoning."""
    texts = {"question": entry["row"]["question"], "answer": entry["text"]}
    return dict(entry["row"]) | {
        name: without_reasoning(text).strip() for name, text in texts.items()
    }


def _parsed(kind: type[Plan], text: str) -> Plan | None:
    with suppress(ValidationError):
        return kind.model_validate_json(text[text.find("{") : text.rfind("}") + 1])  # may be fenced
    return None


class Generator:
    def __init__(
        self,
        options: GenerateOptions,
        disciplines: list[str],
        prompts: Prompts,
        journal: Journal,
        runtime: Runtime,
    ) -> None:
        self._options, self._prompts, self._journal, self._runtime = (
            options,
            prompts,
            journal,
            runtime,
        )
        self._disciplines = disciplines[: ceil(options.rows / _ROWS_PER_SUBJECT)]
        self._subject_count = min(
            ceil(options.rows / _ROWS_PER_SUBJECT), SUBJECTS_ASKED * len(self._disciplines)
        )
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._asked = {label_key(e["text"]) for e in self._stored("question") if not e["fault"]}
        self.sent: Counter[str] = Counter()

    def _stored(self, stage: str) -> list[dict[str, Any]]:
        return [entry for key, entry in list(self._journal.entries.items()) if key[0] == stage]

    def remaining_requests(self) -> dict[str, int]:
        if len(self.rows()) >= self._options.rows:
            return {}
        wanted = {"subjects": len(self._disciplines), "syllabus": self._subject_count}
        counts = {
            stage: total - len({e["key"][1] for e in self._stored(stage)})
            for stage, total in wanted.items()
        }
        counts["answer"] = self._options.rows - len(self.rows())
        counts["question"] = counts["answer"] - len(self._unanswered())
        return {
            stage: max(counts[stage], 0) for stage in ("subjects", "syllabus", "question", "answer")
        }

    def rows(self) -> list[dict[str, Any]]:
        answered = (entry for entry in self._stored("answer") if not entry["fault"])
        ordered = sorted(answered, key=lambda entry: tuple(entry["key"][:0:-1]))
        return [_row(entry) for entry in ordered]

    def left_out(self) -> dict[str, int]:
        return dict(
            Counter(
                entry["fault"] for entry in self._journal.entries.values() if entry.get("fault")
            )
        )

    def tokens(self) -> dict[str, int]:
        used = [
            entry["tokens"] for entry in list(self._journal.entries.values()) if "tokens" in entry
        ]
        return {
            "prompt": sum(pair[0] for pair in used),
            "completion": sum(pair[1] for pair in used),
        }

    def run(self) -> None:
        if not self.remaining_requests():
            return
        self._endpoint, self._spent = Endpoint(self._options), sum(self.tokens().values())
        self._subjects_of(
            self._disciplines[0]
        )  # alone, so that a bad key or model costs one request
        listed = self._each(self._subjects_of, self._disciplines, "Listing subjects")
        distinct: dict[str, tuple[str, Subject]] = {}
        for discipline, subject in filter(None, chain.from_iterable(zip_longest(*listed))):
            if subject.subject:
                distinct.setdefault(label_key(subject.subject), (discipline, subject))
        chosen = list(distinct.values())[: self._subject_count]
        self._context = {
            subject.subject: _course(discipline, subject) for discipline, subject in chosen
        }
        syllabi = self._each(
            lambda name: self._plan("syllabus", name, Syllabus, self._context[name]),
            list(self._context),
            "Writing syllabi",
        )
        courses = {
            subject.subject: (subject, syllabus)
            for (_, subject), syllabus in zip(chosen, syllabi, strict=True)
            if syllabus
        }
        earlier = [Homework(**entry["homework"]) for entry in self._stored("question")]
        self._assigner, self._waiting = (
            Assigner(courses, earlier, self._options.seed),
            self._unanswered(),
        )
        self._made, self._active, self._tried = len(self.rows()), 0, len(earlier)
        self._each(lambda _: self._work(), range(self._options.concurrency), None)

    def _each(self, work: Callable[[Any], Any], jobs: Iterable[Any], step: str | None) -> list[Any]:
        """Replies in flight are still stored when a request fails, and no new one is sent."""

        def guarded(job: Any) -> Any:
            try:
                return work(job)
            except _Stopped:
                return None
            except BaseException:
                self._stop.set()
                raise

        pool = ThreadPoolExecutor(self._options.concurrency)
        try:
            futures = [pool.submit(guarded, job) for job in jobs]
            for done, _ in enumerate(as_completed(futures), 1):
                if step:
                    self._runtime.progress(step, done, len(futures))
            return [future.result() for future in futures]
        except BaseException:
            self._stop.set()
            raise
        finally:
            pool.shutdown(wait=False)

    def _reply(
        self,
        key: tuple[Any, ...],
        variables: dict[str, Any],
        judge: Callable[[str], str | None],
        schema: Any = None,
        **notes: Any,
    ) -> dict[str, Any]:
        if key in self._journal.entries:
            return self._journal.entries[key]
        if self._stop.is_set():
            raise _Stopped
        reply = self._endpoint.ask(self._prompts.render(key[0], variables), schema)
        with self._lock:
            self.sent[key[0]] += 1
            self._spent += sum(reply["tokens"])
            self._runtime.progress("Tokens used", self._spent, None)
        return self._journal.add(key, **reply, **notes, fault=_fault(reply) or judge(reply["text"]))

    def _plan(
        self, stage: str, name: str, kind: type[Plan], variables: dict[str, Any]
    ) -> Plan | None:
        for attempt in range(JSON_ATTEMPTS):
            reply = self._reply(
                (stage, name, attempt),
                variables,
                lambda text: None if _parsed(kind, text) else "malformed",
                kind.model_json_schema(),
            )
            if not reply["fault"]:
                return _parsed(kind, reply["text"])
        return None

    def _subjects_of(self, discipline: str) -> list[tuple[str, Subject]]:
        listed = self._plan("subjects", discipline, Subjects, {"discipline": discipline})
        return [(discipline, subject) for subject in listed.subjects] if listed else []

    def _unanswered(self) -> list[dict[str, Any]]:
        return [
            e
            for e in self._stored("question")
            if not e["fault"] and ("answer", *e["key"][1:]) not in self._journal.entries
        ]

    def _jobs(self) -> Iterator[dict[str, Any] | Homework]:
        """A stored question to answer, or new homework, while rows are still needed."""
        while True:
            with self._lock:
                job: dict[str, Any] | Homework | None = None
                if self._made + self._active < self._options.rows:
                    if self._waiting:
                        job = self._waiting.pop()
                    elif self._tried < self._options.rows * (1 + SPARE_HOMEWORK):
                        job, self._tried = self._assigner.next(), self._tried + 1
                if job is None:
                    return
                self._active += 1
            yield job

    def _work(self) -> None:
        for job in self._jobs():
            asked = self._question(job) if isinstance(job, Homework) else job
            made = not asked["fault"] and not self._answer(asked)["fault"]
            with self._lock:
                self._made, self._active = self._made + made, self._active - 1
                self._runtime.progress("Making rows", self._made, self._options.rows)

    def _question(self, work: Homework) -> dict[str, Any]:
        def repeated(text: str) -> str | None:
            with self._lock:
                is_new = label_key(text) not in self._asked
                self._asked.add(label_key(text))
            return None if is_new else "repeated"

        course = self._context[work.subject] | {"level": work.level}
        variables = course | {"sessions": work.sessions, "concepts": work.concepts}
        return self._reply(
            ("question", work.subject, work.number),
            variables,
            repeated,
            homework=asdict(work),
            course=course,
        )

    def _answer(self, asked: dict[str, Any]) -> dict[str, Any]:
        variables = asked["course"] | {"question": without_reasoning(asked["text"]).strip()}
        row = {name: variables[name] for name in ("question", "subject", "level", "subtopics")}
        return self._reply(("answer", *asked["key"][1:]), variables, lambda text: None, row=row)


def _course(discipline: str, subject: Subject) -> dict[str, Any]:
    subtopics = ", ".join(topic.replace(",", "") for topic in subject.subtopics if topic)
    return {
        "discipline": discipline,
        "subject": subject.subject,
        "level": subject.level,
        "subtopics": subtopics,
    }
