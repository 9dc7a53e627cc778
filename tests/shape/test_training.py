import json
import random

import datasets
import pyarrow.parquet as pq
import pytest

from glan import api
from support import CASES, LEAK, glan, make_rows, read_jsonl, shared, words, write_jsonl

EXAM = CASES / "exam.csv"


@pytest.fixture
def refreshed(tmp_path):
    """Refresh a case or some rows, and get all of `sft` in the source's order."""

    def refresh(source, **flags):
        source = CASES / source if isinstance(source, str) else source
        api.refresh(source, tmp_path / "out", benchmark=EXAM, replace=True, **flags)
        return datasets.load_dataset(str(tmp_path / "out"), "sft", split="all").sort("id").to_list()

    return refresh


@pytest.fixture
def exported(tmp_path):
    def export(name, format="messages"):
        out = tmp_path / f"{format}.jsonl"
        return read_jsonl(api.export(CASES / name, format=format, out=out, config="raw").out)

    return export


def ids(rows):
    return [row["id"] for row in rows]


@pytest.mark.parametrize("name", ["maths-endings", "plain-endings", "template", "images"])
def test_every_good_row_is_kept(name, refreshed):
    assert len(refreshed(f"training/{name}.jsonl")) == len(
        read_jsonl(CASES / f"training/{name}.jsonl")
    )


def test_tools_and_calls_survive(refreshed, exported):
    source = read_jsonl(CASES / "training/tool-calls.jsonl")
    (row,) = refreshed("training/tool-calls.jsonl")
    call, result = row["prompt"][1:]
    assert (
        call["tool_calls"][0]["function"]["name"] == "get_tide" and result["tool_call_id"] == "c1"
    )
    assert json.loads(row["tools"]) == source[0]["tools"]
    source[0]["messages"][1]["content"] = ""  # chat templates join it to other text
    assert exported("training/tool-calls.jsonl") == source


def test_a_system_column_a_context_and_choices_reach_the_prompt(refreshed, exported):
    system = refreshed("training/system-column.jsonl")[0]["prompt"][0]
    assert system == {"role": "system", "content": "영어로만 답하세요."}
    rows = read_jsonl(CASES / "records/context.jsonl")
    kept = refreshed("records/context.jsonl")
    assert ids(kept) == [1, 2]
    assert all(rows[row["id"]]["context"] in row["prompt"][0]["content"] for row in kept)
    choices = read_jsonl(CASES / "records/choices.jsonl")[0]["choices"]
    assert all(
        each in exported("records/choices.jsonl", "alpaca")[0]["instruction"] for each in choices
    )


def test_history_and_reasoning_survive(refreshed):
    alpaca = {"instruction": "둘째", "output": "답 둘.", "history": [["첫째", "답 하나."]]}
    reply = {"role": "assistant", "content": "답 셋.", "reasoning_content": "생각"}
    first, second = refreshed([alpaca, {"messages": [{"role": "user", "content": "셋째"}, reply]}])
    assert [turn["content"] for turn in first["prompt"]] == ["첫째", "답 하나.", "둘째"]
    assert second["completion"] == [reply]


def test_a_turn_of_weight_zero_carries_no_loss_in_any_format(refreshed, exported):
    (row,) = refreshed("training/weight.jsonl")
    assert [turn["content"] for turn in row["completion"]] == ["56입니다."]
    assert exported("training/weight.jsonl")[0]["messages"][1]["weight"] == 0
    for format in ("alpaca", "sharegpt"):
        with pytest.raises(api.GlanError, match=r"every row \(format 1\)"):
            exported("training/weight.jsonl", format)


def test_only_the_answer_labelled_true_is_trained_on(refreshed):
    (row,) = refreshed("training/labelled-false.jsonl")
    assert row["completion"][0]["content"] == "56입니다."


def test_a_turn_gives_its_text_and_an_image_stays_with_its_prompt(refreshed, exported):
    assert refreshed("training/text-and-turns.jsonl")[0]["completion"][0]["content"].startswith(
        "젖산균"
    )
    assert exported("training/images.jsonl") == read_jsonl(CASES / "training/images.jsonl")


def test_a_stray_end_token_is_removed_and_counted(refreshed, tmp_path):
    rows = [row | {"answer": "답은 하나<|im_end|>\n"} for row in make_rows(2)]
    assert {row["completion"][0]["content"] for row in refreshed(rows)} == {"답은 하나"}
    configs = json.loads((tmp_path / "out/manifests/build.json").read_bytes())["configs"]
    assert (configs["sft"]["trimmed_rows"], configs["raw"]["trimmed_rows"]) == (2, 0)


@pytest.mark.parametrize(
    "fault", ["DO NOT KNOW", "같은 문장을 끝도 없이 되풀이하고 있습니다. " * 30]
)
def test_a_fault_in_an_earlier_turn_drops_the_row(fault, refreshed):
    def chat(first):
        texts = [words(random.Random(first), 3), first, "그리고?", "끝입니다."]
        return {
            "messages": [
                {"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)
            ]
        }

    assert ids(refreshed([chat(fault), chat("네.")])) == [1]


def test_a_sources_test_split_is_not_trained_on_unless_named(refreshed, tmp_path):
    rows = make_rows(6)
    write_jsonl(tmp_path / "source/train.jsonl", rows[:4])
    write_jsonl(tmp_path / "source/test.jsonl", rows[4:])
    for flags, allowed in (({}, rows[:4]), ({"source_split": "test"}, rows[4:])):
        refreshed(tmp_path / "source", **flags)
        for config in ("answer-clipped", "level-stratified"):
            train = datasets.load_dataset(str(tmp_path / "out"), config)["train"]
            assert set(train["question"]) <= {row["question"] for row in allowed}
        train = datasets.load_dataset(str(tmp_path / "out"), "sft")["train"]
        assert {turns[0]["content"] for turns in train["prompt"]} <= {
            r["question"] for r in allowed
        }


def test_drop_near_removes_only_rows_near_a_kept_one(refreshed):
    text = words(random.Random(0), 60)
    rows = [{"question": text[:size], "answer": "답."} for size in (170, 185, 200)]
    assert ids(refreshed(rows)) == [0, 1, 2] and ids(refreshed(rows, drop_near=True)) == [0, 2]


def test_a_flag_does_not_spread_to_rows_that_share_only_the_question(refreshed):
    rows = [{"question": "예를 들어 줘.", "answer": answer} for answer in (LEAK, "예입니다.")]
    assert ids(refreshed(rows)) == [1]


def test_a_giant_cluster_does_not_decide_the_test_split(tmp_path):
    template = words(random.Random(0), 60)
    rows = [{"question": f"{template} {n}+{n % 7}", "answer": f"{n}."} for n in range(3000)]
    splits = api.refresh(rows, tmp_path, benchmark=EXAM).build.configs["sft"].splits
    assert splits["train"].rows >= 2940 and sum(split.rows for split in splits.values()) == 3000


def test_every_row_is_kept_or_listed_with_its_reason(demo):
    removed = pq.read_table(demo.out / "manifests/removed.parquet").to_pylist()
    for name in list(demo.build.configs)[1:]:
        kept = list(datasets.load_dataset(str(demo.out), name, split="all")["id"])
        assert sorted(kept + [line["row"] for line in removed if line["config"] == name]) == list(
            range(28)
        )


def test_a_rule_that_takes_a_fifth_shows_examples_and_its_flag(tmp_path):
    rows = make_rows(6) + [row | {"answer": "DO NOT KNOW"} for row in make_rows(4, seed=1)]
    source = write_jsonl(tmp_path / "rows.jsonl", rows)
    said = glan("refresh", source, "--benchmark", EXAM, "--out", tmp_path / "out").stdout
    assert "--no-drop-refusals" in said and said.count(": DO NOT KNOW") == 3


def test_real_questions_on_different_passages_are_no_repeats(tmp_path):
    articles = json.loads(shared("korquad/KorQuAD_v1.0_dev.json").read_bytes())["data"]
    rows = [
        {
            "instruction": qa["question"],
            "context": part["context"],
            "response": qa["answers"][0]["text"],
        }
        for article in articles
        for part in article["paragraphs"]
        for qa in part["qas"]
    ]
    removed = api.refresh(rows, tmp_path, benchmark=EXAM, config="sft").build.configs["sft"].removed
    assert removed["repeat"] == 10 and sum(removed.values()) < 0.005 * len(rows)
