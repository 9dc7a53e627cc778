"""What the audit finds of real translations and rephrasings, among real look-alikes."""

import csv
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from bench import data, real
from bench.job import Rows
from glan.audit.planting import Host, inside

HEADER = ("A row holds", "Cases", "Flagged", "For review")
CLEAN_HEADER = ("Benchmark, in the unplanted rows", "Items", "Flagged items", "Pairs for review")
ROWS = 20_000
_CLOSE = 0.9
"""The encoder's cosine from which a paraphrase counts as close."""


class Case(NamedTuple):
    form: str
    benchmark: str
    item: int
    row: Host


def _korsts(half: int) -> list[tuple[str, str]]:
    """Pairs that the STS benchmark's annotators scored 4 or more, one for each first sentence."""
    lines = (line for line in data.tsv_rows("korsts", ("sts-test", "sts-dev")) if len(line) == 7)
    pairs = {line[5]: line[6] for line in lines if float(line[4]) >= 4 and line[5] != line[6]}
    return list(pairs.items())[half::2]


@cache
def reworded(half: int) -> dict[str, list[tuple[str, str]]]:
    """Each item with its rewording, by benchmark."""
    english, korean = (
        [row["question"] for row in real.records(f"reworded/gsm8k-{name}")][half::2]
        for name in ("test", "korean")
    )
    arena = [(row["english"], row["korean"]) for row in real.records("reworded/arena-hard")][
        half::2
    ]
    return {
        "gsm8k": list(zip(english, korean, strict=True)),
        "gsm8k-in-korean": list(zip(korean, english, strict=True)),
        "arena-hard": arena,
        "arena-hard-in-korean": [pair[::-1] for pair in arena],
        "korsts": _korsts(half),
    }


def clean_rows(half: int, size: int) -> list[Host]:
    """Answers to this half's own prompts are left out, since many restate the prompt."""
    rng, own = random.Random(0), {korean for _, korean in reworded(half)["arena-hard"]}
    rows = real.answered("korean-word-problems") + real.answered("gsm8k-train") + real.code_alpaca()
    answers = [text[:6000] for asked, text in real.answered("korean-answers") if asked not in own]
    questions = rng.sample(data.statutes(), ROWS - len(rows))
    rows += [(question, answers[at % len(answers)]) for at, question in enumerate(questions)]
    if size > ROWS:
        made = pq.read_table(data.stand_in("corpus", data.FULL_ROWS)).slice(0, size - ROWS)
        rows += zip(made["question"].to_pylist(), made["answer"].to_pylist(), strict=True)
    return rows


def renumbered(text: str, rng: random.Random) -> str | None:
    """With one of its numbers changed, wherever that stands."""
    if not (numbers := re.findall(r"(?<![\d.,])\d+(?![\d]|[.,]\d)", text.split("Answer:")[0])):
        return None
    old = rng.choice(numbers)
    return re.sub(rf"(?<![\d.,]){old}(?![\d]|[.,]\d)", str(int(old) + rng.randint(1, 9)), text)


def cases_of(half: int, hosts: list[Host]) -> Iterator[Case]:
    rng, pairs = random.Random(half), reworded(half)
    by_script = {
        is_korean: [host for host in hosts if bool(re.search("[가-힣]", host[0])) == is_korean]
        for is_korean in (False, True)
    }

    def row(text: str, place: str) -> Host:
        question, answer = rng.choice(by_script[bool(re.search("[가-힣]", text))])
        put = inside if place == "in mid-sentence" else real.between_sentences
        if place == "as the question":
            return text, answer
        if rng.random() < 0.5:
            return put(question, text, rng), answer
        return question, put(answer, text, rng)

    for name in ("gsm8k", "gsm8k-in-korean", "arena-hard", "arena-hard-in-korean"):
        for place in ("as the question", "inside other text"):
            for item, (_, text) in enumerate(pairs[name]):
                yield Case(f"{name}, translated, {place}", name, item, row(text, place))
    for item, record in enumerate(real.records("reworded/gsm8k-rephrased")[half::2]):
        yield Case("gsm8k, rephrased", "gsm8k", item, row(record["text"], "as the question"))
    for place in ("between sentences", "in mid-sentence"):
        for item, (_, text) in enumerate(pairs["korsts"]):
            yield Case(f"korsts, paraphrased, {place}", "korsts", item, row(text, place))
    for item, (_, text) in enumerate(pairs["gsm8k"]):
        if changed := renumbered(text, rng):
            form = "No leak: gsm8k, translated, with one number changed"
            yield Case(form, "gsm8k", item, row(changed, "as the question"))


def _close_paraphrases(half: int) -> set[int]:
    from sentence_transformers import SentenceTransformer

    model, texts = SentenceTransformer(data.ENCODER), zip(*_korsts(half), strict=True)
    one, other = (model.encode(list(own), normalize_embeddings=True) for own in texts)
    return {item for item, cosine in enumerate((one * other).sum(axis=1)) if cosine >= _CLOSE}


def _benchmark_files(half: int) -> list[Path]:
    paths = []
    for name, pairs in reworded(half).items():
        paths.append(data.WORK / f"{name}.parquet")
        pq.write_table(pa.table({"question": [item for item, _ in pairs]}), paths[-1])
    return [*paths, data.PUBLIC / "exams/licence-exams.parquet"]


def rewordings(half: int, size: int = ROWS, encoder: str = data.ENCODER) -> Iterator[Rows]:
    """Two tables from one audit: the planted rows, and the others."""
    clean = clean_rows(half, size)
    cases = list(cases_of(half, clean[:ROWS]))
    rows = real.as_table([case.row for case in cases] + clean)
    result = real.audited(rows, _benchmark_files(half), encoder=encoder)
    flagged, review = (real.pairs_of(result, verdict) for verdict in ("flagged", "review"))
    close = _close_paraphrases(half)
    forms: dict[str, list[real.Pair]] = {}
    for number, case in enumerate(cases):
        forms.setdefault(case.form, []).append((case.benchmark, case.item, number))
        if case.benchmark == "korsts" and case.item in close:
            forms.setdefault(f"{case.form}, close", []).append(forms[case.form][-1])
    yield (
        (
            form,
            len(own),
            *(real.share(len(found & set(own)), len(own)) for found in (flagged, review)),
        )
        for form, own in forms.items()
    )
    items = Counter(name for name, _ in {pair[:2] for pair in flagged if pair[2] >= len(cases)})
    doubts = Counter(name for name, _, number in review if number >= len(cases))
    yield ((b.name, b.items, items[b.name], doubts[b.name]) for b in result.manifest.benchmarks)


def templates(half: int) -> Rows:
    """Real word problems that share a template. The rows are the other half, in Korean."""
    problems = real.records("reworded/arithmetic")
    items, others = problems[half::2], problems[1 - half :: 2]
    rows = [(other["korean"], "") for other in others] + real.answered("korean-word-problems")
    exam = pa.table({"question": [item["english"] for item in items]})
    flagged = real.pairs_of(real.audited(real.as_table(rows), exam, layers="all"))

    def numbers(problem: dict[str, str]) -> set[str]:
        """The set holds some problems twice, once with 2,479 and once with 2479."""
        return set(re.findall(r"\d+(?:\.\d+)?", problem["english"].replace(",", "")))

    own = [(item, row) for _, item, row in flagged if row < len(others)]
    wrong = {item for item, row in own if numbers(items[item]) != numbers(others[row])}
    yield "The same template with other numbers", len(items), len(wrong)


def in_english(half: int, encoder: str) -> Rows:
    """For an encoder that knows no Korean: rephrasings among GSM8K's training set."""
    exam = pa.table({"question": [item for item, _ in reworded(half)["gsm8k"]]})
    planted = [(each["text"], "") for each in real.records("reworded/gsm8k-rephrased")[half::2]]
    rows = real.as_table(planted + real.answered("gsm8k-train") + real.code_alpaca())
    flagged = real.pairs_of(real.audited(rows, exam, encoder=encoder))
    yield "A rephrased GSM8K item", len(planted), sum(item == row for _, item, row in flagged)
    wrong = {item for _, item, row in flagged if row >= len(planted)}
    yield "Nothing: GSM8K's training set and CodeAlpaca (items)", len(planted), len(wrong)


def _mmlu_subject(subject: str, kind: str) -> tuple[list[list[str]], list[str]]:
    folder = data.PUBLIC / "reworded/mmlu"
    with (folder / f"{subject}_test.csv").open(encoding="utf-8", newline="") as file:
        items = list(csv.reader(file))
    lines = (folder / f"{subject}_test_{kind}_filtered_question.jsonl").read_bytes().splitlines()
    return items, [json.loads(line)["text"] for line in lines]


def yang(encoder: str = data.ENCODER) -> Rows:
    """F1 on pairs: 100 items with their rewrites, and 100 pairs among 15 random items.

    As in Yang et al., an empty rewrite counts as found.
    """
    for subject in ("abstract_algebra", "sociology"):
        scores = []
        for kind in ("rephrase_english", "chinese"):
            items, rewrites = _mmlu_subject(subject, kind)
            drawn = random.Random(0).sample(range(len(items)), 15)
            negatives = [(a, b) for at, a in enumerate(drawn) for b in drawn[at + 1 :]][:100]
            rows = [(text, "") for text in rewrites[:100]]
            exam = pa.table({"question": [i[0] for i in items], "choices": [i[1:5] for i in items]})
            found = real.pairs_of(real.audited(real.as_table(rows), exam, encoder=encoder))
            hits = {item for _, item, row in found if item == row}
            hits |= {item for item, text in enumerate(rewrites[:100]) if not text}
            rows = [("\n".join(items[item][:5]), "") for item in drawn]
            found = real.pairs_of(real.audited(real.as_table(rows), exam, encoder=encoder))
            false = len({(item, drawn[row]) for _, item, row in found} & set(negatives))
            scores.append(f"{2 * len(hits) / (len(hits) + 100 + false):.3f}")
        yield subject, *scores
