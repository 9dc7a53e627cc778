import itertools
import random

import numpy as np
import pyarrow as pa
import pytest
import torch
from sentence_transformers import SentenceTransformer

from glan import api
from glan.audit import scan
from glan.audit.planting import as_batch
from glan.audit.semantic import encoder as encoding
from glan.audit.semantic.passages import rank_passages
from glan.audit.semantic.pool import PassagePool
from glan.audit.semantic.screen import make_screen
from glan.audit.semantic.wording import lexical_scores
from glan.runtime import Runtime
from support import ENCODER, EXAM, SAMPLE, as_rows, make_rows, read_jsonl, words

STEM = "철새는 계절이 바뀌면 먹이를 찾아 먼 거리를 이동한다."
PARAPHRASE = "철새들은 계절이 변하면 먹이를 구하려고 먼 거리를 이동합니다."
ENGLISH = "intfloat/e5-small-v2"
ONE_ITEM = pa.table({"question": [STEM]})


@pytest.fixture(scope="module")
def model():
    return SentenceTransformer(ENCODER)


@pytest.fixture(autouse=True)
def loaded_once(model, monkeypatch, own_cache):
    def load(name, **options):
        return model if name == ENCODER else SentenceTransformer(name, **options)

    monkeypatch.setattr(encoding, "SentenceTransformer", load)


def flagged(result, layer="semantic"):
    return {
        (m["item"], m["row"], m["field"])
        for m in result.matches.to_pylist()
        if m["flagged"] and m["layer"] == layer
    }


def test_the_demos_paraphrase_is_found_by_this_layer_alone(tmp_path):
    result = api.audit(SAMPLE, tmp_path, benchmark=EXAM, encoder=ENCODER)
    assert (3, 22, "answer") in flagged(result) - flagged(result, "overlap")
    assert result.manifest.flagged_rows == 4
    report = result.manifest.method.semantic
    (used,) = report.encoders
    assert report.passages_encoded == report.passages and report.budget is None
    assert (
        used.line_source == "calibrated" and used.unrelated_p99 < used.line < used.identical_median
    )


def test_scores_equal_a_plain_encode(model, tmp_path):
    questions = ["한 남자가 기타를 친다", PARAPHRASE, "물은 섭씨 백 도에서 끓는다"]
    stems = [STEM, "기타를 연주하는 사람"]
    result = api.audit(
        as_rows(questions),
        tmp_path,
        benchmark=pa.table({"question": stems}),
        layers="semantic",
        encoder=ENCODER,
    )
    cosines = (
        model.encode(stems, normalize_embeddings=True)
        @ model.encode(questions, normalize_embeddings=True).T
    )
    assert result.matches["row"].to_pylist() == [1, 0]
    assert result.matches["score"].to_pylist() == pytest.approx(cosines.max(axis=1), abs=1e-4)


def test_a_small_budget_goes_to_the_suspicious_passage_in_every_row_that_has_it(tmp_path):
    rows = make_rows(3000)
    for row in (17, 2999):
        rows[row]["answer"] += f" {PARAPHRASE} 그렇습니다."
    result = api.audit(
        rows, tmp_path, benchmark=ONE_ITEM, layers="semantic", encoder=ENCODER, budget=300
    )
    report = result.manifest.method.semantic
    assert flagged(result) == {(0, 17, "answer"), (0, 2999, "answer")}
    assert report.tokens <= report.budget == 300 and report.passages_encoded < report.passages / 100


def test_one_item_of_common_wording_does_not_take_the_whole_budget(tmp_path):
    rng, common = random.Random(0), "대통령령으로 정하는 바에 따라 장관에게 신고하여야 한다"
    respaced = ("".join(char + " " * rng.randrange(2) for char in common) for _ in range(300))
    rows = [{"question": "질문", "answer": answer} for answer in respaced]
    rows[150]["answer"] = PARAPHRASE
    exam = pa.table({"question": [STEM, common]})
    result = api.audit(
        rows, tmp_path, benchmark=exam, layers="semantic", encoder=ENCODER, budget=1000
    )
    assert (0, 150, "answer") in flagged(result)


def test_the_pool_keeps_what_ranking_every_passage_at_once_would():
    rng = random.Random(0)
    rows = [(row["question"], row["answer"]) for row in make_rows(600)]
    stems = [" ".join(rng.choice(rows)[1].split()[:6]) for _ in range(40)]
    screen = make_screen(stems, as_batch(rows))
    whole, streamed = PassagePool(screen, None), PassagePool(screen, 1000)
    whole.merge(whole.scanner(as_batch(rows)), 0)
    for first in range(0, len(rows), 20):
        streamed.merge(streamed.scanner(as_batch(rows[first : first + 20])), first)
    kept, wanted = (pool.ranked().best(30) for pool in (streamed, whole))
    assert streamed.overflowed and kept.texts == wanted.texts
    assert sorted(kept.places["row"].to_pylist()) == sorted(wanted.places["row"].to_pylist())


def test_the_path_for_a_gpu_encodes_everything_whatever_the_budget(tmp_path, monkeypatch):
    on_cpu = api.audit(SAMPLE, tmp_path, benchmark=EXAM, encoder=ENCODER)
    monkeypatch.setattr(encoding.Encoder, "on_gpu", True)
    monkeypatch.setattr("glan.tables.records.SHARD_ROWS", 5)
    assert (
        api.audit(read_jsonl(SAMPLE), tmp_path, benchmark=EXAM, encoder=ENCODER, budget=1).matches
        == on_cpu.matches
    )


def test_a_stopped_run_resumes_from_the_cache(model, monkeypatch):
    texts, seen, encode = [words(random.Random(n), 8) for n in range(400)], [], model.encode
    monkeypatch.setattr(
        model, "encode", lambda batch, **options: seen.extend(batch) or encode(batch, **options)
    )

    def stop(step, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    notes = []
    with pytest.raises(KeyboardInterrupt):
        encoding.Encoder(ENCODER, False, Runtime(1, progress=stop, notify=notes.append)).encode(
            texts, 1, "Encoding"
        )
    assert "will take about" in notes[0] and 100 < len(seen) < 400
    encoding.Encoder(ENCODER, False, Runtime()).encode(texts, 1)
    assert sorted(seen) == sorted(texts)


def test_onnx_gives_pytorchs_vectors(model, monkeypatch):
    texts, notes = [row["answer"] for row in read_jsonl(SAMPLE)], []
    expected = model.encode(texts, normalize_embeddings=True)
    monkeypatch.setattr(encoding, "_WORTH_EXPORTING", 0)
    encoder = encoding.Encoder(ENCODER, False, Runtime(notify=notes.append))
    assert np.allclose(encoder.encode(texts, 1), expected, atol=1e-5)
    assert encoder._compiled and not notes
    assert (
        len(encoder.truncated)
        == sum(len(model.tokenizer(text)["input_ids"]) > 128 for text in texts)
        > 0
    )


def test_a_nan_vector_is_an_error(tmp_path):
    broken = SentenceTransformer(ENGLISH)
    with torch.no_grad():
        next(broken.parameters()).fill_(float("nan"))
    broken.save(str(tmp_path / "broken"))
    with pytest.raises(api.GlanError, match="NaN"):
        api.audit(SAMPLE, tmp_path / "out", benchmark=EXAM, encoder=tmp_path / "broken")


def test_an_encoder_that_does_not_load_is_an_error(tmp_path):
    with pytest.raises(api.GlanError, match="did not load"):
        api.audit(SAMPLE, tmp_path / "out", benchmark=EXAM, encoder=tmp_path)


def test_an_ensemble_scores_the_mean_cosine(tmp_path):
    def score(*encoders):
        rows = [{"question": PARAPHRASE, "answer": "네"}]
        return (
            api.audit(rows, tmp_path, benchmark=ONE_ITEM, layers="semantic", encoder=encoders)
            .matches["score"][0]
            .as_py()
        )

    assert score(ENCODER, ENGLISH) == pytest.approx((score(ENCODER) + score(ENGLISH)) / 2, abs=2e-4)


def test_the_papers_protocol_samples_rows_and_uses_its_prefixes(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "PAPER_ROWS", 20)
    rows = as_rows(f"{STEM} {n}" for n in range(80))
    result = api.audit(rows, tmp_path, benchmark=ONE_ITEM, protocol="paper", encoder=ENGLISH)
    method = result.manifest.method
    assert (method.coverage.rows, method.coverage.miss_one, method.semantic.passages) == (
        20,
        0.75,
        20,
    )
    assert method.semantic.encoders[0].prefixes == ("query: ", "passage: ")
    assert method.semantic.encoders[0].identical_median < 0.99
    assert sorted(row for _, row, _ in flagged(result, "jaccard")) == sorted(
        np.random.default_rng(0).choice(80, 20, replace=False)
    )


def test_the_screen_splits_sentences_and_scores_like_plain_sets():
    batch = as_batch(
        [("첫째 문장입니다. 둘째 문장은 3.5입니다!", f"1. 목록의 한 줄\n{PARAPHRASE}")]
    )
    screen = make_screen([STEM], batch)
    table, count = rank_passages(screen, batch)
    plain = [row["text"] for row in table.to_pylist() if not row["fitted"]]
    assert count == 5 and plain[1:] == [
        "첫째 문장입니다.",
        "둘째 문장은 3.5입니다!",
        "1. 목록의 한 줄",
        PARAPHRASE,
    ]

    def features(text):
        letters = [char for char in text if char.isalnum()]
        return {*letters, *itertools.pairwise(letters)}

    one, other = features(STEM), features(PARAPHRASE)
    even = screen._replace(weights=np.ones_like(screen.weights), totals=np.array([float(len(one))]))
    assert lexical_scores(even, np.array([0]), [PARAPHRASE])[0] == pytest.approx(
        len(one & other) / (len(one) * len(other)) ** 0.5
    )
