"""What the audit finds of planted leaks, and what it flags without cause.

Even items and pairs are for tuning (--half 0). The docs report the odd ones.
"""

import argparse
import random
import re
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from glan.audit.items import Item

from bench import data
from bench.peers import trigrams
from glan import api
from glan.audit.benchmarks import load_benchmarks
from glan.audit.options import AuditOptions
from glan.audit.planting import PLANTS, Row, inside, plantable, written_out
from glan.audit.probes import MIN_ITEM, MIN_STEM_ALONE, make_probes
from glan.audit.verdict import overlap_can_judge, stem_is_evidence
from glan.results import AuditResult

HOSTS_PER_ITEM = 5
_CASES = ("Case", "Cases", "Flagged")
PAPER_SHARE = 20_000 / data.FULL_ROWS


def hosts(rows: int) -> list[Row]:
    """Stand-in rows, and 5,000 rows of real statutes, shuffled."""
    provisions = data.statutes()
    real = [
        (provisions[i], "\n".join(provisions[i + 1 : i + 4]))
        for i in range(0, len(provisions) - 3, 4)
    ]
    made = pq.read_table(
        data.stand_in("corpus", rows - len(real)), columns=["question", "answer"]
    ).to_pydict()
    return random.Random(0).sample(
        [*real, *zip(made["question"], made["answer"], strict=True)], rows
    )


def _stand_in_items() -> list[Item]:
    return load_benchmarks(AuditOptions(benchmark=[str(data.stand_in("exam", 35_030))]))[0].items  # type: ignore[no-any-return]


def audited(
    rows: Sequence[Row], items: Sequence[Item], **flags: Any
) -> tuple[AuditResult, set[tuple[int, int]]]:
    """The result, and each flagged item and row."""
    corpus = pa.table({"question": [row[0] for row in rows], "answer": [row[1] for row in rows]})
    exam = pa.table(
        {
            "question": [i.stem for i in items],
            "passage": [i.passage for i in items],
            "options": [list(i.options) for i in items],
        }
    )
    with tempfile.TemporaryDirectory() as out:
        result = api.audit(corpus, out, benchmark=exam, notify=print, **flags)
    flagged = result.matches.filter(result.matches["flagged"]).to_pydict()
    return result, set(zip(flagged["item"], flagged["row"], strict=True))


def _share(found: Sequence[bool]) -> str:
    return f"{np.mean(found):.1%}" if found else "-"


def _word_grams(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[i : i + 13]) for i in range(len(words) - 12)}


def _is_near(stem: str, question: str) -> bool:
    one, other = (trigrams(" ".join(text.split())) for text in (stem, question))
    return len(one & other) >= 0.8 * len(one | other)


def planted_items(items: list[Item], half: int) -> Iterator[tuple[object, ...]]:
    probes, rng, rows = (
        make_probes(items, np.zeros(len(items), int)),
        random.Random(half),
        hosts(20_000),
    )
    can_judge, free = overlap_can_judge(probes)[: len(items)], iter(range(len(rows)))
    plants = {
        kind: [
            (int(item), next(free))
            for item in plantable(kind, probes, can_judge)
            if item % 2 == half
            for _ in range(HOSTS_PER_ITEM)
        ]
        for kind in PLANTS
    }
    for kind, places in plants.items():
        for item, row in places:
            rows[row] = PLANTS[kind](items[item], rows[row], rng)
    flagged = audited(rows, items)[1]
    among_many = audited(rows, items + _stand_in_items())[1]
    for kind, places in plants.items():
        near = [_is_near(items[item].stem, rows[row][0]) for item, row in places]
        grams = [
            bool(_word_grams(items[item].text) & _word_grams("\n".join(rows[row])))
            for item, row in places
        ]
        yield (
            kind,
            len(places),
            *(_share([p in found for p in places]) for found in (flagged, among_many)),
            f"{np.mean(near) * PAPER_SHARE:.1%}",
            _share(near),
            _share(grams),
        )
    yield "items that cannot be judged", f"{(~can_judge).sum()} of {len(items)}", *[""] * 5


def false_flags(kmmlu: list[Item], half: int) -> Iterator[tuple[object, ...]]:
    rng, rows, quad = random.Random(half), hosts(20_000), data.korquad()
    sizes = make_probes(kmmlu, np.zeros(len(kmmlu), int)).stem_size
    sentences = [
        (row[0], row[1]) for row in data.tsv_rows("kornli") if row[0].strip() and row[1].strip()
    ]
    clean = [(text, text) for text in data.statutes()] + sentences
    for name, items in (
        ("KMMLU", kmmlu),
        ("KorQuAD questions", [Item(question) for question, _ in quad]),
    ):
        result, flagged = audited(clean, items)
        unjudged = result.manifest.benchmarks[0].unjudgeable_items
        yield (
            f"Nothing: {name} ({unjudged} not judged) against statutes and KorNLI",
            len(items),
            len({item for item, _ in flagged}),
        )
    passages = [(passage, passage) for passage in dict.fromkeys(passage for _, passage in quad)]
    yield (
        "Its passage alone",
        len(quad),
        len({item for item, _ in audited(passages, [Item(*pair) for pair in quad])[1]}),
    )

    chosen = list(enumerate(kmmlu))[half::2]
    plants = {
        "A stock stem alone": [(i, item.stem) for i, item in chosen if sizes[i] < MIN_ITEM],
        "One option alone": [(i, option) for i, item in chosen for option in item.options],
        "A short stem with another item's options": [
            (i, written_out(item._replace(options=other.options)))
            for i, item in chosen
            if sizes[i] < MIN_STEM_ALONE
            for other in rng.sample(kmmlu[:i] + kmmlu[i + 1 :], 12)
        ],
    }
    for name, texts in plants.items():
        made = [(text, inside(rng.choice(rows)[1], text, rng)) for _, text in texts]
        flagged = audited(made, kmmlu)[1]
        yield name, len(texts), sum((item, row) in flagged for row, (item, _) in enumerate(texts))


def _between_sentences(host: str, text: str, rng: random.Random) -> str:
    at = rng.choice([0, *(found.end() for found in re.finditer(r"[.?]\s", host))])
    return f"{host[:at]}{text} {host[at:]}"


def paraphrases(others: list[Item], half: int, size: int) -> Iterator[tuple[object, ...]]:
    from sentence_transformers import SentenceTransformer

    similar = {
        row[5].strip(): row[6].strip() for row in data.tsv_rows("korsts") if float(row[4]) >= 4
    }
    pairs = [pair for pair in similar.items() if pair[0] != pair[1]][half::2]
    model: Any = SentenceTransformer(data.ENCODER)
    first, second = (
        model.encode(list(side), normalize_embeddings=True) for side in zip(*pairs, strict=True)
    )
    items = [Item(stem) for stem, _ in pairs] + others
    can_judge = stem_is_evidence(make_probes(items, np.zeros(len(items), int)))[: len(pairs)]
    close = (first * second).sum(axis=1) >= 0.9
    rows, rng = hosts(size), random.Random(half)
    semantic: dict[str, Any] = {"layers": "semantic", "encoder": data.ENCODER}
    if size <= 20_000:
        yield (
            "False flags: the unplanted corpus",
            len(items),
            len({item for item, _ in audited(rows, items, **semantic)[1]}),
        )
        opposed = {row[0]: row[1] for row in data.tsv_rows("kornli") if row[2] == "contradiction"}
        looks = list(opposed.items())[half::2]
        flagged = audited(
            [(text, "예") for _, text in looks], [Item(stem) for stem, _ in looks], **semantic
        )[1]
        yield (
            "False flags: KorNLI contradictions",
            len(looks),
            sum((i, i) in flagged for i in range(len(looks))),
        )
    free, places = iter(rng.sample(range(size), 2 * len(pairs))), {}
    for name, put in (("between sentences", _between_sentences), ("in mid-sentence", inside)):
        places[name] = [(int(item), next(free)) for item in np.flatnonzero(close & can_judge)]
        for item, row in places[name]:
            (question, answer), text = rows[row], pairs[item][1]
            rows[row] = (
                (put(question, text, rng), answer)
                if rng.random() < 0.5
                else (question, put(answer, text, rng))
            )
    result, flagged = audited(rows, items, **semantic)
    for name, planted in places.items():
        yield (
            f"A paraphrase {name}, {size:,} rows, {len(items):,} items",
            len(planted),
            _share([place in flagged for place in planted]),
        )
    yield "Paraphrases too short to judge", int(close.sum()), int((close & ~can_judge).sum())
    print(result.manifest.method.semantic)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        default=["lexical", "semantic"],
        help="lexical, semantic, semantic-full or semantic-wide",
    )
    parser.add_argument("--half", type=int, choices=(0, 1), default=1)
    arguments = parser.parse_args()
    kmmlu, half = (
        load_benchmarks(AuditOptions(benchmark=[str(data.KMMLU)]))[0].items,
        arguments.half,
    )
    if "lexical" in arguments.parts:
        header = (
            "Planted",
            "Plants",
            "glan",
            "glan, among 35,030 more items",
            "Paper's protocol",
            "Its Jaccard on every row",
            "Word 13-grams",
        )
        data.print_table(header, planted_items(kmmlu, half))
        data.print_table(("Planted", "Cases", "Flagged"), false_flags(kmmlu, half))
    for part, size in (("semantic", 20_000), ("semantic-full", data.FULL_ROWS)):
        if part in arguments.parts:
            data.print_table(_CASES, list(paraphrases(kmmlu, half, size)))
    if "semantic-wide" in arguments.parts:
        data.print_table(_CASES, list(paraphrases(kmmlu + _stand_in_items(), half, data.FULL_ROWS)))


if __name__ == "__main__":
    main()
