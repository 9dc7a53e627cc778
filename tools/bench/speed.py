"""Times glan beside its peers in one run, and prints the tables of docs/performance.md."""

import argparse
import json
import random
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench import data, inputs
from bench.timing import OUT, Timing, call, glan, peer, timed
from glan.audit.benchmarks import load_benchmarks
from glan.audit.options import AuditOptions
from glan.audit.planting import PLANTS
from glan.runtime import usable_cores

Rows = Iterator[tuple[object, ...]]
CONFIGS = ("raw", "answer-clipped", "answer-bucketed", "tag-masked", "level-stratified", "sft")
BESIDE = ("Job", "glan", "Peer", "Peer's time", "Peer / glan")
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass(frozen=True)
class Job:
    corpus: Path
    benchmark: Path

    def audit(self, layers: str, *more: object, **options: int) -> Timing:
        return glan(
            "audit",
            self.corpus,
            "--benchmark",
            self.benchmark,
            "--layers",
            layers,
            "--out",
            OUT,
            *more,
            **options,
        )


def _beside(name: str, ours: Timing, peer_name: str, theirs: Timing) -> tuple[object, ...]:
    return name, ours, peer_name, theirs, f"{theirs.seconds / ours.seconds:.2f}"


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
    yield _beside(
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
    yield _beside("`audit --layers jaccard`", jaccard, "scikit-learn, sparse_dot_topn", top)
    yield _beside(
        "`audit --layers jaccard,overlap`",
        job.audit("jaccard,overlap", repeats=3),
        "the jaccard layer alone",
        jaccard,
    )
    refresh = ("refresh", job.corpus, "--benchmark", job.benchmark, "--out", OUT)
    yield _beside("`refresh`", glan(*refresh), "scikit-learn, sparse_dot_topn", top)
    yield "`refresh`, nothing changed", glan(*refresh, fresh=False, repeats=3), "", "", ""
    built = glan("build", job.corpus, "--out", OUT, fresh=False)
    yield _beside(
        "`build`, six configs",
        built,
        "pyarrow, one read and six zstd copies",
        peer("write_copies", job.corpus, OUT, 6),
    )
    yield _beside(
        "`stats`",
        glan("stats", job.corpus, "--out", OUT, repeats=3),
        "pyarrow, one read",
        peer("read", job.corpus, repeats=3),
    )
    for threshold, names in ((0.9, ("rensa", "datasketch")), (0.7, ("rensa",))):
        ours = glan("dedup", job.corpus, "--threshold", threshold, "--out", OUT, repeats=3)
        cluster = dict(
            zip(
                *pq.read_table(OUT / "manifests/clusters.parquet").to_pydict().values(), strict=True
            )
        )
        for name in names:
            yield _beside(
                f"`dedup --threshold {threshold}`",
                ours,
                name,
                peer(name, job.corpus, answers, threshold),
            )
            _check(
                all(cluster.get(a, a) == cluster.get(b, b) for a, b in np.load(answers).tolist()),
                f"we find all that {name} does",
            )


def _command_and_function(command: str, *arguments: object, fresh: bool) -> str:
    """One run gives both: the whole process, and the time inside its function in `glan.api`."""
    code = f"""
import sys, time
from glan import api
from glan.cli.main import main
function = api.{command}
def timed(**flags):
    started, result = time.perf_counter(), function(**flags)
    spent.append(time.perf_counter() - started)
    return result
api.{command}, spent = timed, []
assert main() == 0
print(spent[0])
"""
    run = timed(sys.executable, "-c", code, command, *arguments, fresh=fresh)
    return (
        f"{run.seconds:.1f} s ({float(run.stdout.splitlines()[-1]):.1f} s), {run.gigabytes:.2f} GB"
    )


def _every_interface(corpus: Path, benchmark: Path) -> Iterator[tuple[str, object]]:
    auditing, target = ("--benchmark", benchmark), (corpus, "--out", OUT)
    yield "`stats`", _command_and_function("stats", *target, fresh=True)
    yield "`dedup`", _command_and_function("dedup", *target, fresh=False)
    yield "`audit`", _command_and_function("audit", *target, *auditing, fresh=False)
    yield "`build`", _command_and_function("build", *target, fresh=False)
    yield "`refresh`", _command_and_function("refresh", *target, *auditing, fresh=True)
    shutil.rmtree(OUT / "assets")
    yield "`card`", _command_and_function("card", OUT, fresh=False)
    yield (
        "`domains`",
        _command_and_function("domains", corpus, "--out", OUT / "domains.csv", fresh=False),
    )
    export = ("--config", "raw", "--format", "messages", "--out", OUT / "rows.jsonl")
    yield "`export --config raw`", _command_and_function("export", corpus, *export, fresh=False)
    (OUT / "rows.jsonl").unlink()
    for name in CONFIGS:
        yield (
            f"`load_dataset`, {name}",
            call(
                "import datasets; datasets.disable_progress_bars()",
                f"datasets.load_dataset({str(OUT)!r}, {name!r})",
                fresh=False,
            ),
        )
        shutil.rmtree(OUT / ".datasets")
    for turn in ("first", "repeated"):
        yield (
            f"`load()`, {turn}",
            call(
                "import glan_qna_kr",
                f"glan_qna_kr.load('answer-clipped', source={str(corpus)!r})",
                fresh=False,
            ),
        )


def interfaces(job: Job) -> Rows:
    small = (data.stand_in("corpus", 1000), data.stand_in("exam", 1000))
    sizes = (
        small,
        (job.corpus, job.benchmark),
        (data.stand_in("corpus", 10 * data.FULL_ROWS), job.benchmark),
    )
    columns = [dict(_every_interface(*size)) for size in sizes]
    yield "`--help`", glan("--help", repeats=3), "", ""
    yield from ((name, *(column[name] for column in columns)) for name in columns[0])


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
    imports = "from bench.peers import read; from glan.api import _corpus; _corpus([{'question': 'a', 'answer': 'b'}], {}).info"
    for suffix in ("parquet", "jsonl", "csv"):
        path = str(inputs.saved(f"full.{suffix}", lambda: pq.read_table(job.corpus)))
        ours, theirs = (
            call(imports, statement, repeats=2)
            for statement in (f"_corpus({path!r}, {{}}).info", f"read({path!r})")
        )
        yield _beside(f"Read, check and fingerprint {suffix}", ours, "pyarrow's reader", theirs)


def models(job: Job) -> Rows:
    rows = inputs.saved("tokens.parquet", lambda: pq.read_table(job.corpus).slice(0, 20_000))
    imports = f"from glan import api; from glan.shape.tokens import load_tokenizer; import glan_qna_kr, matplotlib.figure, pyarrow.parquet as pq; tokenizer = load_tokenizer({TOKENIZER!r})._chat"
    build = f"api.build({str(rows)!r}, {str(OUT)!r}, config='answer-clipped'"
    without = call(imports, build + ")")
    whole = call(imports, f"{build}, max_answer_tokens=1024, tokenizer={TOKENIZER!r})")
    batches = f"pq.ParquetFile({str(rows)!r}).iter_batches(1000)"
    encode = f"for b in {batches}: tokenizer([a for a in b['answer'].to_pylist() if len(a.encode()) >= 1024])"
    yield _beside(
        "What a token budget adds",
        Timing(whole.seconds - without.seconds, whole.gigabytes, ""),
        "the tokenizer's batch encoding",
        call(imports, encode),
    )

    imports = f"import os; from bench import data; from glan.audit.semantic.encoder import Encoder, Runtime; os.environ['GLAN_CACHE'] = {str(OUT)!r}"
    imports += "; encoder = Encoder(data.ENCODER, False, Runtime()); texts = list(dict.fromkeys(data.statutes()))[:2000]"
    plain = call(imports, "encoder.model.encode(texts)")
    yield _beside(
        "Encoding 2,000 provisions",
        call(imports + "; encoder._compiled", "encoder.encode(texts, 1)"),
        "`SentenceTransformer.encode`",
        plain,
    )

    imports = f"from glan.api import _corpus; from glan.audit.scan import *; from glan.audit.benchmarks import load_benchmarks; from glan.audit.semantic.pool import PassagePool; from glan.audit.semantic.screen import make_screen; corpus = _corpus({str(job.corpus)!r}, {{}}); options = AuditOptions(benchmark={str(job.benchmark)!r}); found = load_benchmarks(options)"
    screen = "pool = PassagePool(make_screen([i.stem for i in found[0].items], corpus.head(2000)), options.budget); corpus.sweep([pool], ''); pool.ranked()"
    lexical = call(
        imports, "corpus.sweep(Audit(corpus, found, options, 'full', 0).scans, '')", repeats=2
    )
    yield _beside(
        "The semantic screen",
        call(imports, screen, repeats=2),
        "the jaccard and overlap scans",
        lexical,
    )


def _peer_inputs(folder: Path, corpus: pa.Table, texts: list[str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name in ("rows", "evals"):
        (folder / name).mkdir(parents=True)
    keys = {"eval_key": "exam", "split": "test"}
    items = (
        {"eval_instance_index": i, "doc_id": i + 1, "fingerprint": str(i), "question": text} | keys
        for i, text in enumerate(texts)
    )
    (folder / "evals/items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    joined = pc.binary_join_element_wise(corpus["question"], corpus["answer"], "\n").to_pylist()
    for shard in range(cores := usable_cores()):
        with (folder / f"rows/{shard}.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(
                json.dumps({"id": row, "text": joined[row]}, ensure_ascii=False) + "\n"
                for row in range(shard, len(joined), cores)
            )


def decontaminators(job: Job) -> Rows:
    """Real items are planted in the first rows. datatrove reads only 20,000 rows."""
    python, folder, rng = (
        data.WORK / "peers/bin/python",
        data.WORK / "decontaminators",
        random.Random(0),
    )
    if not python.exists():
        subprocess.run(["python3.12", "-m", "venv", python.parents[1]], check=True)
        subprocess.run(
            [
                python,
                "-m",
                "pip",
                "install",
                "-q",
                "decontaminate",
                "datatrove",
                "spacy",
                "regex",
                "xxhash",
                "orjson",
                "pyahocorasick",
            ],
            check=True,
        )
    real, made = load_benchmarks(AuditOptions(benchmark=[str(data.KMMLU), str(job.benchmark)]))
    corpus = pq.read_table(job.corpus, columns=["question", "answer"])
    kinds, hosts = (
        ("in_answer", "respaced", "edited", "worked"),
        zip(*corpus.slice(0, 800).to_pydict().values(), strict=True),
    )
    planted = [PLANTS[kind](item, next(hosts), rng) for kind in kinds for item in real.items]
    corpus = pa.concat_tables(
        [
            pa.table(list(zip(*planted, strict=True)), corpus.column_names),
            corpus.slice(len(planted)),
        ]
    )

    def row(name: str, run: Timing, rows: int, flagged: set[int]) -> tuple[object, ...]:
        found = np.isin(np.arange(len(planted)), list(flagged)).reshape(len(kinds), -1)
        return (
            name,
            run,
            f"{rows / run.seconds:,.0f}",
            *(f"{share:.0%}" for share in found.mean(axis=1)),
            f"{len(flagged) - found.sum():,} of {rows - len(planted):,}",
        )

    ours = Job(inputs.saved("planted.parquet", lambda: corpus), job.benchmark).audit(
        "overlap", "--benchmark", data.KMMLU, repeats=2
    )
    yield row(
        "glan",
        ours,
        corpus.num_rows,
        set(
            pq.read_table(OUT / "manifests/matches.parquet", filters=pc.field("flagged"))[
                "row"
            ].to_pylist()
        ),
    )
    for name, rows in (
        ("decon", corpus.num_rows),
        ("aho_corasick", corpus.num_rows),
        ("datatrove", 20_000),
    ):
        _peer_inputs(folder, corpus.slice(0, rows), [item.text for item in real.items + made.items])
        run = timed(python, Path(__file__).with_name("decontaminators.py"), name, folder)
        yield row(name, run, rows, set(json.loads(run.stdout.splitlines()[-1])))


def generator(job: Job) -> Rows:
    imports = f"import os, sys; sys.path.append({str(data.ROOT / 'tests')!r}); from support.chat import Chat; from glan import api; import openai"
    imports += "; os.environ['OPENAI_API_KEY'] = Chat.key; chat = Chat(0.5).__enter__()"
    for concurrency, rows in ((8, 200), (32, 800)):
        statement = f"print(sum(api.generate(base_url=chat.url, model='model', out={str(OUT)!r}, rows={rows}, concurrency={concurrency}).requests.values()))"
        run = call(imports, statement)
        rate = int(run.stdout.split()[0]) / run.seconds
        yield concurrency, rows, f"{rate:.1f}", f"{rate / (concurrency / 0.5):.0%}"


PARTS: dict[str, tuple[Callable[[Job], Rows], tuple[str, ...]]] = {
    "peers": (against_peers, BESIDE),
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
        "parts", nargs="*", help=f"of {', '.join(PARTS)}; the default is peers, or give all"
    )
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--benchmark", type=Path)
    arguments = parser.parse_args()
    job = Job(
        arguments.corpus or data.stand_in("corpus", data.FULL_ROWS),
        arguments.benchmark or data.stand_in("exam", 35_030),
    )
    glan("demo", "--out", OUT)  # compiles the kernels
    for name in PARTS if arguments.parts == ["all"] else arguments.parts or ["peers"]:
        part, header = PARTS[name]
        data.print_table(header, part(job))
    shutil.rmtree(OUT)


if __name__ == "__main__":
    main()
