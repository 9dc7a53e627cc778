import datasets
import pandas as pd
import pytest

from glan import api
from support import EXAM, make_rows, read_csv, read_jsonl, rows_read, write_jsonl

QUESTION, ANSWER = "지시문\n\n자료", "답변입니다."
LEAK = read_csv(EXAM)[0]["question"]


def turn(role, content):
    return {"role": role, "content": content}


SHAPES = {
    "alpaca": {"instruction": "지시문", "input": "자료", "output": ANSWER},
    "alpaca without input": {"instruction": QUESTION, "input": "", "output": ANSWER},
    "prompt": {"prompt": QUESTION, "completion": ANSWER},
    "chat prompt": {"prompt": [turn("user", QUESTION)], "completion": [turn("assistant", ANSWER)]},
    "messages": {"messages": [turn("user", QUESTION), turn("assistant", ANSWER)]},
    "parts": {
        "messages": [turn("user", [{"type": "text", "text": QUESTION}]), turn("assistant", ANSWER)]
    },
    "sharegpt": {
        "conversations": [{"from": "human", "value": QUESTION}, {"from": "gpt", "value": ANSWER}]
    },
}
CONVERSATION = [
    turn("system", "도우미입니다."),
    turn("user", "안녕?"),
    turn("assistant", "반갑습니다."),
    turn("user", "질문?"),
    turn("assistant", ANSWER),
]


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_its_question_and_answer(shape, suffix, tmp_path):
    path = write_jsonl(tmp_path / f"rows.{suffix}", [SHAPES[shape]])
    if suffix == "csv":
        pd.DataFrame([SHAPES[shape]]).to_csv(path)
    assert api.stats(path, tmp_path / "out").sample == {"question": QUESTION, "answer": ANSWER}


def test_other_columns_can_be_named(tmp_path):
    rows = [{"Q": QUESTION, "A": ANSWER, "question": "다른 것"}]
    assert (
        api.stats(rows, tmp_path, question_column="q", answer_column="A").sample["question"]
        == QUESTION
    )


@pytest.mark.parametrize("position", range(6))
def test_every_turn_is_audited(position, tmp_path):
    turns = [*CONVERSATION, turn("user", "고마워요.")]
    turns[position] = turn(turns[position]["role"], LEAK)
    result = api.audit([SHAPES["messages"], {"messages": turns}], tmp_path, benchmark=EXAM)
    flagged = {
        (m["layer"], m["row"], m["field"]) for m in result.matches.to_pylist() if m["flagged"]
    }
    is_answer = turns[position]["role"] == "assistant"
    assert flagged == (
        {("overlap", 1, "answer")}
        if is_answer
        else {("overlap", 1, "question"), ("jaccard", 1, "question")}
    )


def test_a_conversation_keeps_its_turns(tmp_path):
    rows, out = [{"messages": CONVERSATION}, SHAPES["messages"]], tmp_path / "release"
    result = api.refresh(rows, out, benchmark=EXAM)
    assert list(result.build.configs) == ["raw", "sft"]
    assert api.stats(out, tmp_path / "again").source.fingerprint == result.stats.source.fingerprint
    api.export(out, format="messages", out=tmp_path / "chat.jsonl", config="raw")
    assert read_jsonl(tmp_path / "chat.jsonl") == rows
    flat = api.export(out, format="alpaca", out=tmp_path / "alpaca.jsonl", config="raw")
    assert (flat.rows, flat.removed) == (1, {"format": 1})


def test_without_tags_the_other_configs_are_made(tmp_path):
    rows = [{"instruction": row["question"], "output": row["answer"]} for row in make_rows(10)]
    build = api.refresh(rows, tmp_path, benchmark=EXAM).build
    assert build.configs["answer-clipped"].columns == [
        "question",
        "answer",
        "id",
        "clipped",
        "length_bucket",
    ]
    assert build.left_out == {
        "tag-masked": "the source has no subject or subtopics",
        "level-stratified": "the source has no level column",
    }


@pytest.mark.parametrize("change", [{"question": " \u3000\n"}, {"answer": None}, {"answer": ""}])
def test_an_empty_row_stays_in_raw_and_is_counted_elsewhere(change, tmp_path):
    rows = make_rows(5)
    rows[3] |= change
    configs = api.refresh(rows, tmp_path, benchmark=EXAM).build.configs
    assert rows_read(tmp_path) == rows
    assert all(config.removed["empty"] == 1 for name, config in configs.items() if name != "raw")


@pytest.mark.parametrize("level", ["hard", 300.5, True, "1e999999999", "[" * 5000])
def test_a_level_that_is_no_integer_is_an_ordinary_column(level, tmp_path):
    rows = [row | {"level": level} for row in make_rows(5)]
    result = api.refresh(
        write_jsonl(tmp_path / "rows.jsonl", rows), tmp_path / "out", benchmark=EXAM
    )
    assert not result.stats.levels and "level-stratified" in result.build.left_out
    assert [row["level"] for row in rows_read(tmp_path / "out")] == [level] * 5


def test_raw_has_every_column_and_the_other_configs_carry_them(tmp_path):
    rows = [{"id": f"r{n}", "tags": ["a"], **row} for n, row in enumerate(make_rows(9))]
    configs = api.build(rows, tmp_path).configs
    assert (
        configs["raw"].columns == [*make_rows(1)[0], "id", "tags"] and rows_read(tmp_path) == rows
    )
    first = datasets.load_dataset(str(tmp_path), "answer-clipped")["train"][0]
    assert (first["id"], first["source_id"], first["tags"]) == (0, "r0", ["a"])


def test_a_missing_column_lists_those_found(tmp_path):
    with pytest.raises(api.GlanError, match=r"no question column.*found 'text'.*--question-column"):
        api.stats([{"text": "글"}], tmp_path)
