"""Times glan beside its peers in one run, and prints the tables of docs/performance.md."""

import argparse
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench import data, inputs
from bench.interfaces import EXPORT, SIZES, interfaces
from bench.job import BESIDE, Job, Rows, beside
from bench.models import semantic
from bench.overlap import FILTERS_HEADER, filters
from bench.review import review_page
from bench.timing import OUT, glan, peer
from glan.audit.benchmarks.loading import load_benchmarks
from glan.runtime import usable_cores


def _check(holds: object, claim: str) -> None:
    if not holds:
        sys.exit(f"The answers differ: it is false that {claim}.")


def _stems(job: Job) -> Path:
    """Every benchmark's stems in one file, for the peers."""
    stems = [item.stem for found in load_benchmarks(job.benchmarks) for item in found.items]
    pq.write_table(pa.table({"question": stems}), data.WORK / "stems.parquet")
    return data.WORK / "stems.parquet"


def against_peers(job: Job) -> Rows:
    answers, read = data.WORK / "peer.npy", peer("read", job.corpus, repeats=3)
    audit = job.auditing("audit")
    yield beside("`audit`", audit, "pyarrow, one read", read)
    top = peer("sparse_dot_topn", job.corpus, _stems(job), answers, usable_cores())
    jaccard = job.auditing("audit", "--layers=jaccard")
    yield beside("`audit --layers jaccard`", jaccard, "scikit-learn, sparse_dot_topn", top)
    yield beside("`refresh`", job.auditing("refresh", repeats=2), "the same", top)
    yield "`refresh`, nothing changed", job.auditing("refresh", fresh=False), "", "", ""
    built = glan("build", job.corpus, "--out", OUT, fresh=False)
    copies = peer("write_copies", job.corpus, OUT, len(list(OUT.glob("data/*"))))
    yield beside("`build`", built, "pyarrow, one read and a zstd copy for each config", copies)
    copy = peer("copy", job.corpus, OUT / "copy.parquet", repeats=2)
    both = replace(copy, seconds=audit.seconds + 1.5 * copy.seconds)
    yield beside("`clean`", job.auditing("clean"), "the audit, and 1.5 copies by pyarrow", both)
    leaking = replace(job, corpus=inputs.with_leaks(job.corpus, _stems(job)))
    yield beside("`clean`, where a row in 500 leaks", leaking.auditing("clean"), "the same", both)
    yield beside(
        "`stats`", glan("stats", job.corpus, "--out", OUT, repeats=3), "pyarrow, one read", read
    )
    yield beside(
        "`export --config raw`, JSON Lines",
        glan("export", job.corpus, *EXPORT, repeats=3),
        "pyarrow, one read and the bare text written",
        peer("write_text", job.corpus, OUT / "text", repeats=3),
    )
    ours = glan("dedup", job.corpus, "--out", OUT, repeats=3)
    clusters = pq.read_table(OUT / "manifests/clusters.parquet").to_pydict()
    cluster = dict(zip(clusters["row"], clusters["cluster"], strict=True))
    yield beside("`dedup`", ours, "rensa", peer("rensa", job.corpus, answers, 0.9))
    _check(
        all(cluster.get(a, a) == cluster.get(b, b) for a, b in np.load(answers).tolist()),
        "we find all that rensa does",
    )


def exact_jaccard(job: Job) -> Rows:
    """sparse_dot_topn does less than the job, so our scores are checked against scipy's."""
    answers, one = data.WORK / "peer.npy", replace(job, benchmarks=(_stems(job),))
    ours = one.auditing("audit", "--layers=jaccard")
    matches = pq.read_table(OUT / "manifests/matches.parquet")
    best = matches.group_by("item").aggregate([("score", "max")]).sort_by("item")["score_max"]
    theirs = peer("scipy_product", job.corpus, *one.benchmarks, answers, usable_cores())
    differing = np.count_nonzero(np.load(answers)[0] != best.to_numpy())
    name = f"scikit-learn, scipy: {differing} of {len(best):,} best scores differ"
    yield beside("`audit --layers jaccard`", ours, name, theirs)


def near_pairs(job: Job) -> Rows:
    """A corpus may have no near pair, so the search is also checked on one that has thousands."""
    corpus, answers = data.WORK / "near.parquet", data.WORK / "peer.npy"
    pq.write_table(inputs.near_copies(job.corpus), corpus)
    found = {}
    for name in ("scipy_pairs", "rensa", "datasketch"):
        peer(name, corpus, answers, 0.9)
        found[name] = set(map(tuple, np.load(answers).tolist()))
    for method in ("exact", "minhash"):
        glan("dedup", corpus, "--method", method, "--out", OUT)
        pairs = pq.read_table(OUT / "manifests/duplicates.parquet").to_pydict()
        found[f"glan, {method}"] = set(zip(pairs["row_a"], pairs["row_b"], strict=True))
    every = found["scipy_pairs"]
    _check(every and every == found["glan, exact"], "we find exactly the pairs that scipy does")
    return ((name, len(pairs), f"{len(pairs) / len(every):.1%}") for name, pairs in found.items())


def shapes(job: Job) -> Rows:
    """The same text in other shapes."""
    flat = job.auditing("audit")
    for name, corpus in (
        ("chat, in Parquet", inputs.chat(job.corpus)),
        ("chat, in JSON Lines", inputs.chat(job.corpus, "jsonl")),
    ):
        shaped = replace(job, corpus=corpus).auditing("audit")
        yield beside(f"`audit` of {name}", shaped, "two columns, in Parquet", flat)


def dedup_at_scale(job: Job) -> Rows:
    plain, templated = (
        glan("dedup", corpus, "--out", OUT, repeats=2)
        for corpus in (data.stand_in("corpus", 100_000), inputs.one_template(100_000))
    )
    yield "100,000 ordinary rows", plain
    yield "100,000 rows of one template", templated
    for copies in (10, 100):
        corpus = inputs.many_questions(copies)
        yield f"{copies * data.FULL_ROWS:,} questions", glan("dedup", corpus, "--out", OUT)


PARTS: dict[str, tuple[Callable[[Job], Rows], tuple[str, ...]]] = {
    "peers": (against_peers, BESIDE),
    "shapes": (shapes, BESIDE),
    "exact": (exact_jaccard, BESIDE),
    "pairs": (near_pairs, ("Method", "Pairs at 0.9", "Of all")),
    "scale": (dedup_at_scale, ("`dedup` of", "Time and memory")),
    "filters": (filters, FILTERS_HEADER),
    "semantic": (semantic, BESIDE),
    "review": (review_page, ("", "Time")),
    "interfaces": (interfaces, ("", *(f"{rows:,} rows" for rows in SIZES))),
}


def _job(arguments: argparse.Namespace) -> Job:
    exams = (data.PUBLIC / "exams/licence-exams.parquet", data.PUBLIC / "exams/mmlu.parquet")
    if arguments.stand_in:
        corpus, exam = data.stand_in("corpus", data.FULL_ROWS), data.stand_in("exam", 35_030)
        return Job("The stand-in", corpus, (exam,))
    corpus = arguments.corpus or inputs.real_text()
    return Job(corpus.name, corpus, (arguments.benchmark,) if arguments.benchmark else exams)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; or all; or else peers")
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--benchmark", type=Path)
    parser.add_argument("--stand-in", action="store_true", help="in place of real text")
    arguments = parser.parse_args()
    data.WORK.mkdir(exist_ok=True)
    job = _job(arguments)
    glan("demo", "--out", OUT)  # compiles the kernels
    print(job.name)
    for name in PARTS if arguments.parts == ["all"] else arguments.parts or ["peers"]:
        part, header = PARTS[name]
        data.print_table(header, part(job))
    shutil.rmtree(OUT)


if __name__ == "__main__":
    main()
