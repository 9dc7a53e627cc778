import json
import random

import pytest

from glan import api
from glan.tables.records import MAX_DEPTH
from support import CASES, LEAK, flagged_rows, glan, make_rows, rows_read, words, write_jsonl

EXAM = CASES / "exam.csv"


def audit(source, tmp_path, **flags):
    return api.audit(source, tmp_path / "out", benchmark=EXAM, **flags)


def nested(rng, depth=0):
    kind = rng.choice("od" if depth == 0 else "ttoodlln" if depth < 4 else "tn")
    if kind in "od":
        keys = rng.sample(["a", "b", "messages", "content", "role", "question", "level", "id"], 3)
        return {key: nested(rng, depth + 1) for key in keys}
    if kind == "l":
        return [nested(rng, depth + 1) for _ in range(rng.randrange(3))]
    return words(rng, 2) if kind == "t" else rng.choice([None, True, 7, 0.5])


def plant(value, rng):
    """Put the leak into one string. False if there is none."""
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in rng.sample(keys, len(keys)):
        if isinstance(value[key], str):
            value[key] += f" {LEAK}"
            return True
        if isinstance(value[key], dict | list) and plant(value[key], rng):
            return True
    return False


@pytest.mark.parametrize("seed", range(25))
def test_an_item_in_any_string_is_flagged_and_clean_changes_nothing_else(seed, tmp_path):
    rng = random.Random(seed)
    rows = [nested(rng) for _ in range(rng.choice([1, 2, 40]))]
    source = write_jsonl(tmp_path / "rows.jsonl", rows)
    assert (
        api.clean(source, tmp_path / "a", benchmark=EXAM).files[0].read_bytes()
        == source.read_bytes()
    )
    planted = {at for at, row in enumerate(rows) if rng.random() < 0.7 and plant(row, rng)}
    for given in (rows, write_jsonl(source, rows)):
        assert flagged_rows(audit(given, tmp_path)) == planted


@pytest.mark.parametrize(
    ("name", "flags", "rows"),
    [
        ("context.jsonl", {}, {0}),
        ("reasoning.jsonl", {}, {0, 1, 2}),
        ("choices.jsonl", {}, {0, 1}),
        ("instruction-input.jsonl", {}, {0}),
        ("instruction-input.jsonl", {"question_column": "instruction"}, {0}),
        ("empty-output.json", {}, {2}),
    ],
)
def test_leaks_outside_the_question_and_answer(name, flags, rows, tmp_path):
    assert flagged_rows(audit(CASES / "records" / name, tmp_path, **flags)) == rows


@pytest.mark.parametrize("name", ["xtuner.jsonl", "mixed-keys.jsonl", "messages-from-datasets.csv"])
def test_unusual_conversations_are_read_whole(name, tmp_path):
    source = tmp_path / name
    original = (CASES / "records" / name).read_text("utf-8")
    source.write_text(original.replace("젖산균이", LEAK), "utf-8")
    assert api.clean(source, tmp_path / "out", benchmark=EXAM).removed == {"leak": 1}


@pytest.mark.parametrize(
    ("name", "column", "text"),
    [
        ("query-response.jsonl", "answer", "젖산균이 당을 분해해 젖산을 만들기 때문입니다."),
        ("list-answer.json", "answer", "[1, 2]"),
        ("null-instruction.jsonl", "question", "김치가 익으면서 신맛이 나는 까닭을 설명해 주세요."),
        ("text-level.jsonl", "level", "Level 5"),
    ],
)
def test_roles_are_found_without_flags(name, column, text, tmp_path):
    api.refresh(CASES / "records" / name, tmp_path, benchmark=EXAM)
    assert rows_read(tmp_path)[0][column] == text


@pytest.mark.parametrize("step", [1, -1])
def test_a_tool_call_is_read_before_or_after_a_plain_row(step, tmp_path):
    lines = (CASES / "records/call-after-plain-row.jsonl").read_bytes().splitlines(keepends=True)
    (tmp_path / "rows.jsonl").write_bytes(b"".join(lines[::step]))
    fields = audit(tmp_path / "rows.jsonl", tmp_path).manifest.source.fields
    assert fields["messages[].tool_calls[].function.arguments"] == 1


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"q": LEAK}),
        "".join(f"&#{ord(char)};" for char in LEAK),
        LEAK.replace(" ", "\u3164"),
        LEAK.replace(" ", "&nbsp;"),
    ],
)
def test_escaped_text_is_matched_and_named_by_its_path(text, tmp_path):
    call = {"role": "assistant", "tool_calls": [{"function": {"arguments": text}}]}
    matches = audit([{"messages": [{"role": "user", "content": "안녕"}, call]}], tmp_path).matches
    assert matches.filter(matches["flagged"])["field"].to_pylist() == [
        "messages[1].tool_calls[0].function.arguments"
    ]


def test_several_sources_make_one_corpus(tmp_path):
    first = write_jsonl(tmp_path / "a.jsonl", make_rows(3))
    (tmp_path / "b.csv").write_text(f"chosen,rejected\n가,나\n다,{LEAK}\n", "utf-8")
    result = audit([first, tmp_path / "b.csv"], tmp_path)
    assert flagged_rows(result) == {4}
    assert [(f.name, f.first_row) for f in result.manifest.source.files] == [
        ("a.jsonl", 0),
        ("b.csv", 3),
    ]
    assert [source.by_benchmark for source in result.manifest.sources] == [{}, {"exam": 1}]
    said = glan("audit", first, tmp_path / "b.csv", "--benchmark", EXAM, "--out", tmp_path / "out")
    assert "in the fields answer, chosen, level, question, rejected" in said.stdout


def test_bad_records_are_counted_and_the_first_ten_named(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"a": "b"}\n' + "{oops\n" * 25)
    with pytest.raises(api.GlanError, match="25 records") as raised:
        audit(tmp_path / "rows.jsonl", tmp_path)
    assert "line 11" in str(raised.value) and "line 12" not in str(raised.value)


@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 5000, 200_000])
def test_nesting_has_a_stated_limit(depth, tmp_path):
    (tmp_path / "rows.jsonl").write_text(f'{{"a": {"[" * depth}"x"{"]" * depth}}}\n')
    done = glan("audit", tmp_path / "rows.jsonl", "--benchmark", EXAM, "--out", tmp_path / "out")
    assert done.returncode == 2 and str(MAX_DEPTH) in done.stderr and "line 1" in done.stderr


def test_corpus_text_cannot_drive_the_terminal(tmp_path):
    source = write_jsonl(tmp_path / "rows.jsonl", [{"\x1b[2J[red]x": "글"}])
    for command in (["stats"], ["audit", "--benchmark", EXAM]):
        done = glan(*command, source, "--out", tmp_path / "out")
        assert "\x1b" not in done.stdout + done.stderr and "[red]x" in done.stdout + done.stderr


def test_a_negative_seed_is_refused(tmp_path):
    with pytest.raises(api.GlanError, match="--seed must be 0 or more"):
        api.build(make_rows(3), tmp_path, seed=-1)
