"""Times glan beside its peers in one run, and prints the tables of docs/performance.md."""

import argparse
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from bench import data, inputs
from bench.interfaces import EXPORT, interfaces
from bench.job import BESIDE, Job, Rows, beside
from bench.models import models
from bench.overlap import decontaminators
from bench.timing import OUT, call, glan, peer
from glan.runtime import usable_cores


def _check(holds: object, claim: str) -> None:
    if not holds:
        sys.exit(f"The answers differ: it is false that {claim}.")


def against_peers(job: Job) -> Rows:
    answers, cores = data.WORK / "peer.npy", usable_cores()
    jaccard = job.audit("jaccard", repeats=3)
    matches = pq.read_table(OUT / "manifests/matches.parquet").sort_by(
        [("item", "ascending"), ("score", "descending"), ("row", "ascending")]
    )
    best = matches.take(np.unique(matches["item"], return_index=True)[1])
    yield beside(
        "`audit --layers jaccard`",
        jaccard,
        "scikit-learn, scipy",
        peer("scipy_product", job.corpus, job.benchmark, answers, cores),
    )
    _check(
        np.array_equal(np.load(answers), [best["score"], best["row"]]),
        "scipy gives our scores and rows",
    )
    top = peer("sparse_dot_topn", job.corpus, job.benchmark, answers, cores)
    yield beside("`audit --layers jaccard`", jaccard, "scikit-learn, sparse_dot_topn", top)
    yield beside(
        "`audit --layers jaccard,overlap`",
        job.audit("jaccard,overlap", repeats=3),
        "the jaccard layer alone",
        jaccard,
    )
    refresh = ("refresh", job.corpus, "--benchmark", job.benchmark, "--out", OUT)
    yield beside("`refresh`", glan(*refresh), "scikit-learn, sparse_dot_topn", top)
    yield "`refresh`, nothing changed", glan(*refresh, fresh=False, repeats=3), "", "", ""
    built = glan("build", job.corpus, "--out", OUT, fresh=False)
    yield beside(
        "`build`, six configs",
        built,
        "pyarrow, one read and six zstd copies",
        peer("write_copies", job.corpus, OUT, 6),
    )
    yield beside(
        "`stats`",
        glan("stats", job.corpus, "--out", OUT, repeats=3),
        "pyarrow, one read",
        peer("read", job.corpus, repeats=3),
    )
    yield beside(
        "`export --config raw`, JSON Lines",
        glan("export", job.corpus, *EXPORT, repeats=3),
        "pyarrow, one read and the bare text written",
        peer("write_text", job.corpus, OUT / "text", repeats=3),
    )
    for threshold, names in ((0.9, ("rensa", "datasketch")), (0.7, ("rensa",))):
        ours = glan("dedup", job.corpus, "--threshold", threshold, "--out", OUT, repeats=3)
        cluster = dict(
            zip(
                *pq.read_table(OUT / "manifests/clusters.parquet").to_pydict().values(), strict=True
            )
        )
        for name in names:
            yield beside(
                f"`dedup --threshold {threshold}`",
                ours,
                name,
                peer(name, job.corpus, answers, threshold),
            )
            _check(
                all(cluster.get(a, a) == cluster.get(b, b) for a, b in np.load(answers).tolist()),
                f"we find all that {name} does",
            )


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


def untuned(job: Job) -> Rows:
    yardstick: list[float] = []
    for name, (corpus, benchmark, characters) in inputs.untuned().items():
        runs = [glan(command, corpus, "--out", OUT) for command in ("stats", "dedup")]
        runs += [
            Job(corpus, benchmark).audit("jaccard,overlap"),
            glan("build", corpus, "--out", OUT),
        ]
        yardstick = yardstick or [run.seconds / characters for run in runs]
        yield (
            name,
            *(
                f"{run.seconds:.1f} s ({run.seconds / characters / pace:.1f}x)"
                for run, pace in zip(runs, yardstick, strict=True)
            ),
        )


def readers(job: Job) -> Rows:
    imports = """
from bench.peers import read
from glan.api import _corpus
_corpus([{"question": "a", "answer": "b"}], {}).info
"""
    for suffix in ("parquet", "jsonl", "csv"):
        path = str(inputs.saved(f"full.{suffix}", lambda: pq.read_table(job.corpus)))
        ours = call(imports, f"_corpus({path!r}, {{}}).info", repeats=2)
        yield beside(
            f"Read, check and fingerprint {suffix}",
            ours,
            "pyarrow's reader",
            call(imports, f"read({path!r})", repeats=2),
        )


def generator(job: Job) -> Rows:
    imports = f"""
import openai, os, sys
sys.path.append({str(data.ROOT / "tests")!r})
from glan import api
from support.chat import Chat
os.environ["OPENAI_API_KEY"], chat = Chat.key, Chat(delay=0.5).__enter__()
"""
    for concurrency, rows in ((8, 200), (32, 800)):
        flags = f"out={str(OUT)!r}, rows={rows}, concurrency={concurrency}"
        statement = f"made = api.generate(base_url=chat.url, model='model', {flags})"
        run = call(imports, f"{statement}; print(sum(made.requests.values()))")
        rate = int(run.stdout.split()[0]) / run.seconds
        yield concurrency, rows, f"{rate:.1f}", f"{rate / (concurrency / 0.5):.0%}"


PARTS: dict[str, tuple[Callable[[Job], Rows], tuple[str, ...]]] = {
    "peers": (against_peers, BESIDE),
    "pairs": (near_pairs, ("Method", "Pairs at 0.9", "Of all")),
    "readers": (readers, BESIDE),
    "models": (models, BESIDE),
    "overlap": (
        decontaminators,
        (
            "Filter",
            "Time",
            "Rows a second",
            "Verbatim",
            "Respaced",
            "Edited",
            "Worked answer",
            "Unplanted rows flagged",
        ),
    ),
    "untuned": (untuned, ("Input", "`stats`", "`dedup`", "`audit`", "`build`")),
    "generate": (generator, ("Concurrency", "Rows", "Requests a second", "Of concurrency / delay")),
    "interfaces": (interfaces, ("", "1,000 rows", "303,581 rows", "3,035,810 rows")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help=f"of {', '.join(PARTS)}; or all; the default is peers and pairs"
    )
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--benchmark", type=Path)
    arguments = parser.parse_args()
    job = Job(
        arguments.corpus or data.stand_in("corpus", data.FULL_ROWS),
        arguments.benchmark or data.stand_in("exam", 35_030),
    )
    glan("demo", "--out", OUT)  # compiles the kernels
    for name in PARTS if arguments.parts == ["all"] else arguments.parts or ["peers", "pairs"]:
        part, header = PARTS[name]
        data.print_table(header, part(job))
    shutil.rmtree(OUT)


if __name__ == "__main__":
    main()
