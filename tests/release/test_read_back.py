"""A release, read back, is its source."""

import json
import random
import shutil

import datasets
import pandas as pd
import pytest

from glan import api
from glan_qna_kr import load
from support import CASES, LEAK, ROOT, flagged_rows, make_rows, read_jsonl, shared, write_jsonl
from support.shapes import SHAPES, row_of

EXAM = CASES / "exam.csv"


def exported(source, folder, **flags):
    """Every row of sft, and why the others were left out."""
    flags = {"format": "messages", "out": folder / "train.jsonl", "release": folder / "out"} | flags
    result = api.export(source, **flags)
    held_out = []
    lines = result.out.read_text("utf-8")
    if "test" in result.other_splits:
        held_out = api.export(source, split="test", **flags).out.read_text("utf-8")
    return lines, held_out, result.removed


def assert_reads_back(source, folder, **flags):
    first = api.refresh(source, folder / "out", benchmark=EXAM, **flags)
    assert exported(folder / "out", folder) == exported(source, folder, **flags)
    second = api.refresh(folder / "out", folder / "again", benchmark=EXAM)
    assert flagged_rows(second.audit) == flagged_rows(first.audit)
    assert second.stats.answers == first.stats.answers
    for name, config in first.build.configs.items():
        assert second.build.configs[name].splits == config.splits, name
    return first


@pytest.mark.parametrize(
    "name", ["export-false-label.jsonl", "export-history.jsonl", "export-preference.json"]
)
def test_an_export_of_the_release_is_that_of_its_source(name, tmp_path):
    assert_reads_back(CASES / "training" / name, tmp_path)


def test_no_answer_labelled_false_is_exported_even_from_a_lone_raw(tmp_path):
    api.refresh(CASES / "training/export-false-label.jsonl", tmp_path / "out", benchmark=EXAM)
    (file,) = (tmp_path / "out/data/raw").iterdir()
    for source in (tmp_path / "out", file, datasets.load_dataset(str(tmp_path / "out"))):
        rows = load("sft", source=source, release=tmp_path / "out", split="all")
        answers = sorted(row["completion"][0]["content"] for row in rows)
        assert len(answers) == 2 and "56" in answers[0] and "9" in answers[1]


@pytest.mark.parametrize("seed", range(12))
def test_any_mixture_of_shapes(seed, tmp_path):
    rng = random.Random(seed)
    sources = []
    for name in "abc"[: rng.randint(1, 3)]:
        shapes = rng.sample(list(SHAPES), rng.randint(1, 3))
        rows = [row_of(rng.choice(shapes), rng) for _ in range(8)]
        rows.append(row_of(rng.choice(shapes), rng, question=LEAK))
        sources.append(write_jsonl(tmp_path / f"{name}.jsonl", rows + make_rows(1, seed)))
    assert_reads_back(sources, tmp_path)


def test_columns_that_were_named_are_remembered(tmp_path):
    rows = [
        {"q": row["question"], "a": row["answer"], "question": "번호", "messages": ["가", "나"]}
        for row in make_rows(6)
    ]
    source = write_jsonl(tmp_path / "rows.jsonl", rows)
    assert_reads_back(source, tmp_path, question_column="q", answer_column="a")


def test_each_files_own_way_of_ending_an_answer_still_counts(tmp_path):
    rows = make_rows(600)
    rows[0]["answer"] += " 그리고 나머지는"
    for row in rows[540:]:
        row["answer"] += " 그리고 나머지는"
    sources = [
        write_jsonl(tmp_path / f"{name}.jsonl", own)
        for name, own in (("a", rows[:540]), ("b", rows[540:]))
    ]
    assert assert_reads_back(sources, tmp_path).build.configs["sft"].removed == {"unfinished": 1}


def test_far_dates_beside_near_ones_keep_their_values(tmp_path):
    for name, day in (("a", "9999-12-31"), ("b", "2026-01-02")):
        frame = pd.DataFrame(make_rows(1)).assign(day=pd.Timestamp(day).as_unit("us"))
        frame.to_parquet(tmp_path / f"{name}.parquet", use_deprecated_int96_timestamps=True)
    raw = load(source=[tmp_path / "a.parquet", tmp_path / "b.parquet"], split="train")
    assert [str(day)[:10] for day in raw["day"]] == ["9999-12-31", "2026-01-02"]


def test_a_raw_that_was_edited_is_no_longer_its_source(tmp_path):
    api.refresh(make_rows(5), tmp_path / "out", benchmark=EXAM)
    (file,) = (tmp_path / "out/data/raw").iterdir()
    pd.read_parquet(file).assign(answer=LEAK).to_parquet(file)
    with pytest.raises(api.GlanError, match="these very rows"):
        exported(tmp_path / "out", tmp_path)


def test_a_release_from_0_2_0_exports_as_its_source(tmp_path):
    stored = ROOT / "tests/data/format-2"
    shutil.copytree(stored / "shapes", tmp_path / "out")
    ours, theirs = (
        exported(each, tmp_path) for each in (tmp_path / "out", stored / "shapes.jsonl")
    )
    assert ours[2] == theirs[2] == {"leak": 1, "labelled_false": 1}
    assert [json.loads(line) for line in (ours[0] + ours[1]).splitlines()] == [
        json.loads(line) for line in (theirs[0] + theirs[1]).splitlines()
    ]


@pytest.mark.parametrize(
    "name",
    [
        "glaive_toolcall_en_demo.json.gz",
        "kto_en_demo.json.gz",
        "mllm_demo.json.gz",
        "dpo_en_demo.json.gz",
    ],
)
def test_a_trainers_own_files(name, tmp_path):
    assert_reads_back(shared(f"trainers/{name}"), tmp_path)
    assert read_jsonl(tmp_path / "train.jsonl")
