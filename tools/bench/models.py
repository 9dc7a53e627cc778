"""The steps that run a tokenizer or an encoder."""

import pyarrow.parquet as pq

from bench import inputs
from bench.job import Job, Rows, beside
from bench.timing import OUT, Timing, call

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _token_budget(job: Job) -> tuple[object, ...]:
    rows = str(inputs.saved("tokens.parquet", lambda: pq.read_table(job.corpus).slice(0, 20_000)))
    imports = f"""
import matplotlib.figure, pyarrow.parquet as pq
from glan import api
from glan.shape.tokens import load_tokenizer
tokenizer = load_tokenizer({TOKENIZER!r})._chat
"""
    build = f"api.build({rows!r}, {str(OUT)!r}, config='answer-clipped'"
    without = call(imports, build + ")")
    whole = call(imports, f"{build}, max_answer_tokens=1024, tokenizer={TOKENIZER!r})")
    encode = f"""
for batch in pq.ParquetFile({rows!r}).iter_batches(1000):
    tokenizer([a for a in batch["answer"].to_pylist() if len(a.encode()) >= 1024], verbose=False)
"""
    added = Timing(whole.seconds - without.seconds, whole.gigabytes, "")
    return beside(
        "What a token budget adds", added, "the tokenizer's batch encoding", call(imports, encode)
    )


def _encoding() -> tuple[object, ...]:
    imports = f"""
import os
from bench import data
from glan.audit.semantic.encoder import Encoder, Runtime
os.environ["GLAN_CACHE"] = {str(OUT)!r}
encoder, texts = Encoder(data.ENCODER, False, Runtime()), [*dict.fromkeys(data.statutes())][:2000]
"""
    ours = call(imports + "encoder._compiled", "encoder.encode(texts, 1)")
    plain = call(imports, "encoder.model.encode(texts)")
    return beside("Encoding 2,000 provisions", ours, "`SentenceTransformer.encode`", plain)


def _screening(job: Job) -> tuple[object, ...]:
    imports = f"""
from glan.api import _corpus
from glan.audit.benchmarks import load_benchmarks
from glan.audit.scan import Audit, AuditOptions
from glan.audit.semantic.pool import PassagePool
from glan.audit.semantic.screen import make_screen
corpus, options = _corpus({str(job.corpus)!r}, {{}}), AuditOptions(benchmark={str(job.benchmark)!r})
found = load_benchmarks(options)
"""
    screen = """
screen = make_screen([item.stem for item in found[0].items], corpus.head(2000))
corpus.sweep([pool := PassagePool(screen, options.budget)], "")
pool.ranked()
"""
    lexical = call(
        imports, "corpus.sweep(Audit(corpus, found, options, 'full', 0).scans, '')", repeats=2
    )
    return beside(
        "The semantic screen",
        call(imports, screen, repeats=2),
        "the jaccard and overlap scans",
        lexical,
    )


def models(job: Job) -> Rows:
    yield from (_token_budget(job), _encoding(), _screening(job))
