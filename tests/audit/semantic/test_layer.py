import copy
import random
import shutil

import numpy as np
import pyarrow as pa
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding

from glan import api
from glan.audit import auditing
from glan.audit.semantic import encoder as encoding
from glan.audit.semantic import screen, search, store
from glan.files import cache_folder
from glan.runtime import Runtime
from support import ENCODER, EXAM, SAMPLE, as_rows, flagged_pairs, read_jsonl, words

PROBLEM = (
    "A florist sells 24 roses on Monday and three times as many on Tuesday. Each rose costs "
    "$2. How much money does the florist take in over the two days?"
)
IN_KOREAN = (
    "꽃집 주인이 월요일에 장미 {}송이를 팔고 화요일에는 그 세 배를 팝니다. 장미 한 송이는 "
    "2달러입니다. 꽃집 주인은 이틀 동안 얼마를 벌까요?"
)
HOSTS = [{"question": row["question"], "answer": row["answer"]} for row in read_jsonl(SAMPLE)[:12]]
STEM = "철새는 계절이 바뀌면 먹이를 찾아 먼 거리를 이동한다."
PARAPHRASE = "철새들은 계절이 변하면 먹이를 구하려고 먼 거리를 이동합니다."
ENGLISH = "intfloat/e5-small-v2"
ONE_ITEM = pa.table({"question": [STEM]})


@pytest.fixture(scope="module")
def model():
    return SentenceTransformer(ENCODER)


@pytest.fixture(autouse=True)
def loaded_once(model, monkeypatch):
    def load(name, **options):
        return copy.deepcopy(model) if name == ENCODER else SentenceTransformer(name, **options)

    monkeypatch.setattr(encoding, "SentenceTransformer", load)


def audit(rows, stems, out, **options):
    exam = pa.table({"question": stems})
    return api.audit(rows, out, benchmark=exam, **{"layers": "semantic"} | options)


def encoder(name=ENCODER, **runtime):
    return encoding.Encoder(str(name), None, False, Runtime(**runtime))


def test_the_demos_paraphrase_and_translation_are_found_by_this_layer_alone(tmp_path):
    result = api.demo(tmp_path, layers="all").audit
    lexical = flagged_pairs(result, "overlap") | flagged_pairs(result, "jaccard")
    assert flagged_pairs(result, "semantic") - lexical == {(3, 22), (10, 26)}
    report = result.manifest.method.semantic
    assert report.recall["translated"].flagged > report.recall["translated"].planted / 2
    assert "Every item (Korean 10, English 1) was compared" in (tmp_path / "README.md").read_text()


def test_a_translation_is_flagged_both_ways_and_other_numbers_go_to_review(tmp_path):
    korean = IN_KOREAN.format(24)
    rows = [*HOSTS, *as_rows([korean, IN_KOREAN.format(35)])]
    rows += [{"question": "질문", "notes": [f"{HOSTS[0]['answer']} {korean} {HOSTS[1]['answer']}"]}]
    result = audit(rows, [PROBLEM], tmp_path)
    assert [(m["row"], m["field"], m["reason"]) for m in result.matches.to_pylist()] == [
        (12, "question", "translated"),
        (13, "question", "other_numbers"),
        (14, "notes[0]", "translated"),
    ]
    assert flagged_pairs(audit(HOSTS + as_rows([PROBLEM]), [korean], tmp_path)) == {(0, 12)}


def test_a_paraphrase_is_found_in_mid_sentence_and_in_every_row_that_has_it(tmp_path):
    text = f"교과서의 설명을 그대로 옮겨 보면 {PARAPHRASE[:-1]} 라고 적혀 있는 것을 볼 수 있습니다."
    rows = HOSTS + [{"question": f"{n}번", "answer": text} for n in range(30)]
    assert flagged_pairs(audit(rows, [STEM], tmp_path)) == {(0, row) for row in range(12, 42)}


def test_many_rewordings_of_one_item_do_not_hide_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_DEPTH", 8)
    sellers = ["꽃집 주인", "꽃 장수", "플로리스트", "꽃가게 주인", "꽃집 사장"]
    texts = [
        IN_KOREAN.format(24).replace("꽃집 주인", seller).replace("벌까요", verb)
        for seller in sellers
        for verb in ("벌까요", "버나요", "벌었을까요", "받을까요")
    ]
    found = flagged_pairs(audit(HOSTS + as_rows(texts), [PROBLEM], tmp_path))
    assert found == {(0, row) for row in range(12, 32)}


def test_a_stock_stem_is_judged_with_its_options(tmp_path):
    options = ["Whales breathe air with lungs", "Frogs are reptiles", "Penguins can fly south"]
    exam = pa.table({"question": ["Which of the following is true?"], "choices": [options]})
    stem = "다음 중 옳은 것은 무엇인가?"
    whole = f"{stem}\nA. 고래는 폐로 공기를 호흡한다\n"
    whole += "B. 개구리는 파충류이다\nC. 펭귄은 남쪽으로 날 수 있다"
    result = api.audit(HOSTS + as_rows([stem, whole]), tmp_path, benchmark=exam, layers="semantic")
    assert flagged_pairs(result) == {(0, 13)}


def test_neither_batches_nor_another_benchmark_change_a_result(tmp_path, monkeypatch):
    def matches(out, *more):
        found = api.audit(
            read_jsonl(SAMPLE), tmp_path / out, benchmark=[EXAM, *more], layers="semantic"
        )
        return [m for m in found.matches.to_pylist() if m["benchmark"] == "sample-exam"]

    alone = matches("alone")
    monkeypatch.setattr("glan.tables.shard.SHARD_ROWS", 5)
    assert matches("both", pa.table({"question": [PROBLEM, STEM]})) == alone


def test_scores_equal_a_plain_encode(model, tmp_path):
    questions = ["한 남자가 기타를 친다", PARAPHRASE, "물은 섭씨 백 도에서 끓는다"]
    stems = [STEM, "한 남자가 기타를 연주한다"]
    result = audit(as_rows(questions), stems, tmp_path)
    one, other = (model.encode(texts, normalize_embeddings=True) for texts in (stems, questions))
    assert result.matches["row"].to_pylist() == [1, 0]
    assert result.matches["score"].to_pylist() == pytest.approx((one @ other.T).max(1), abs=1e-4)


def test_a_budget_goes_to_the_likeliest_and_says_what_it_left(tmp_path):
    rows, notes = HOSTS + as_rows([PARAPHRASE, IN_KOREAN.format(24)]), []
    result = audit(rows, [STEM, PROBLEM], tmp_path, budget=60, notify=notes.append)
    report = result.manifest.method.semantic
    assert result.manifest.flagged_rows == 1 and 0 < report.tokens <= report.budget == 60
    assert report.candidates_unread and "unread that may be leaks" in notes[-1]


def test_it_says_how_long_it_will_take_and_a_stopped_screen_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr("glan.tables.shard.SHARD_ROWS", 2)
    monkeypatch.setattr(search, "_SAVED_EVERY", 0)
    shutil.rmtree(cache_folder("screens"), ignore_errors=True)
    rows, notes, screened = as_rows([PARAPHRASE]) + HOSTS, [], []
    candidates = screen.Screen.candidates

    def counted(self, floors, depths, batch):
        if len(floors) == 1:
            screened.append(batch.question.string(0))
            if len(screened) == 5:
                raise KeyboardInterrupt
        return candidates(self, floors, depths, batch)

    monkeypatch.setattr(screen.Screen, "candidates", counted)
    with pytest.raises(KeyboardInterrupt):
        audit(rows, [STEM], tmp_path, notify=notes.append, threads=1)
    assert "will take about" in notes[0]
    assert flagged_pairs(audit(rows, [STEM], tmp_path)) == {(0, 0)}
    assert screened.count(PARAPHRASE) == 1


def test_stopped_encoding_resumes_from_a_bounded_cache(own_cache, monkeypatch):
    texts, totals = [words(random.Random(n), 8) for n in range(200)], []

    def stop(step, done, total):
        totals.append(total)
        if done > total / 2 and len(set(totals)) == 1:
            raise KeyboardInterrupt

    stopping = encoder(progress=stop)
    with pytest.raises(KeyboardInterrupt):
        stopping.encode(texts, 1, "Encoding")
    stopping.encode(texts, 1, "Encoding")
    assert 0 < totals[-1] < totals[0] / 2
    monkeypatch.setattr(store, "_MOST_BYTES", 50 * 384 * 4)
    stopping.encode(["하나 더"], 1)
    assert len(store.VectorStore(stopping.digest).get(texts)) == 49


def test_onnx_gives_pytorchs_vectors(model, own_cache):
    texts, notes = [row["answer"] for row in read_jsonl(SAMPLE)], []
    compiled = encoder(notify=notes.append)
    assert compiled.expect(10**6) and not notes
    assert np.allclose(
        compiled.encode(texts, 1), model.encode(texts, normalize_embeddings=True), atol=1e-5
    )
    too_long = sum(len(model.tokenizer(text)["input_ids"]) > 128 for text in texts)
    assert len(compiled.truncated) == too_long > 0


def test_a_static_model_works(model, tmp_path):
    weights = model[0].auto_model.embeddings.word_embeddings.weight.detach()[:, :64].clone()
    static = StaticEmbedding(copy.deepcopy(model.tokenizer), embedding_weights=weights)
    SentenceTransformer(modules=[static]).save(str(tmp_path / "static"))
    rows = HOSTS + as_rows([STEM.replace("바뀌면", "바뀔 때")])
    assert flagged_pairs(audit(rows, [STEM], tmp_path / "out", encoder=tmp_path / "static")) == {
        (0, 12)
    }


def test_a_checkpoint_keeps_its_prompt_and_runs_in_float32(tmp_path):
    saved = SentenceTransformer(ENGLISH, prompts={"query": "Own: "}).to(torch.bfloat16)
    saved.save(str(tmp_path / "tuned"))
    loaded = encoder(tmp_path / "tuned")
    assert loaded.prefixes == ("Own: ", "Own: ") and loaded.model.dtype == torch.float32


@pytest.mark.parametrize("name", ["multilingual-e5-small-ko", "KoE5", "e5-base-unsupervised"])
def test_e5_under_another_name_gets_its_prefix(name, tmp_path):
    SentenceTransformer(ENGLISH).save(str(tmp_path / name))
    assert encoder(tmp_path / name).prefixes == ("query: ", "query: ")


def test_e5_flags_a_rephrasing_and_not_another_question_on_its_topic(tmp_path):
    rephrased = (
        "On Monday a florist sells 24 roses, and on Tuesday triple that amount. If every rose is "
        "priced at $2, what are the florist's earnings for both days?"
    )
    other = "A florist arranges roses and tulips for a wedding. Which flowers last longer in water?"
    assert flagged_pairs(
        audit(as_rows([other, rephrased]), [PROBLEM], tmp_path, encoder=ENGLISH)
    ) == {(0, 1)}


def test_a_nan_vector_is_an_error(tmp_path):
    broken = SentenceTransformer(ENGLISH)
    with torch.no_grad():
        next(broken.parameters()).fill_(float("nan"))
    broken.save(str(tmp_path / "broken"))
    with pytest.raises(api.GlanError, match="NaN"):
        api.audit(SAMPLE, tmp_path / "out", benchmark=EXAM, encoder=tmp_path / "broken")


def test_an_encoder_or_a_device_that_does_not_load_is_an_error(tmp_path):
    for options in ({"encoder": tmp_path}, {"encoder": ENGLISH, "device": "cuda:99"}):
        with pytest.raises(api.GlanError, match="did not load"):
            api.audit(SAMPLE, tmp_path / "out", benchmark=EXAM, **options)


def test_an_ensemble_scores_the_mean_cosine(tmp_path):
    def score(*encoders):
        rows, stems = as_rows(["Birds migrate in winter"]), ["Birds fly south in winter"]
        return audit(rows, stems, tmp_path, encoder=encoders).matches["score"][0].as_py()

    assert score(ENCODER, ENGLISH) == pytest.approx((score(ENCODER) + score(ENGLISH)) / 2, abs=2e-4)


def test_an_encoder_that_reads_no_korean_is_pointed_out(tmp_path):
    audit(HOSTS, [PROBLEM], tmp_path, encoder=ENGLISH, notify=(notes := []).append)
    assert "does not compare Korean with English" in notes[-1]


def test_the_papers_protocol_samples_rows_and_uses_its_prefixes(tmp_path, monkeypatch):
    monkeypatch.setattr(auditing, "PAPER_ROWS", 20)
    rows = as_rows(
        f"{STEM} {'가나다라마바사아자'[n // 9]}{'가나다라마바사아자'[n % 9]}" for n in range(80)
    )
    result = api.audit(rows, tmp_path, benchmark=ONE_ITEM, protocol="paper", encoder=ENGLISH)
    method = result.manifest.method
    assert (method.coverage.rows, method.coverage.miss_one) == (20, 0.75)
    assert method.semantic.passages == method.semantic.passages_encoded == 20
    assert method.semantic.encoders[0].prefixes == ("query: ", "passage: ")
    sampled = np.random.default_rng(0).choice(80, 20, replace=False)
    assert flagged_pairs(result, "jaccard") == {(0, row) for row in sampled}
