"""Folders that version 0.2.0 wrote still open."""

import shutil
from pathlib import Path

import datasets
import pyarrow.parquet as pq
import pytest

from glan import api
from glan_qna_kr import load
from support import ROOT, flagged_rows, make_rows, read_jsonl, snapshot, write_jsonl

SOURCES = ["a.jsonl", "b.parquet"]
KEPT = [0, 1, 2, 3, 4, 5, 6, 9]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/data/format-2", tmp_path / "stored"))


def sft_ids(release):
    return sorted(datasets.load_dataset(release, "sft", split="all")["id"])


def test_a_release_loads_and_exports():
    assert sorted(load("sft", source="release", split="all")["id"]) == sft_ids("release") == KEPT
    for source in ("release", SOURCES):
        result = api.export(source, release="release", format="messages", out="train.jsonl")
        assert result.removed == {"leak": 2, "repeat": 1}


def test_its_card_renders_and_it_can_be_pushed(hub):
    api.card("release")
    api.push("release", "org/corpus", yes=True)
    assert "2 rows are flagged" in hub.files("org/corpus")["README.md"].decode()


def test_a_refresh_keeps_its_decisions_facts_and_data():
    before = snapshot("release/data")
    result = api.refresh(SOURCES, "release", benchmark="exam.csv")
    assert flagged_rows(result.audit) == {7, 8} and not result.audit.lapsed_decisions
    assert snapshot("release/data") == before
    assert "# A stored release" in Path("release/README.md").read_text("utf-8")


def test_a_second_clean_keeps_its_decisions():
    result = api.clean(SOURCES, "result", benchmark="exam.csv", drop_repeats=True)
    assert result.kept == KEPT and read_jsonl("result/cleaned/a.jsonl") == read_jsonl("a.jsonl")


def test_its_cleaned_files_stay_until_the_flags_change():
    before = snapshot("result/cleaned")
    api.stats(SOURCES, "result", notify=(notices := []).append)
    assert snapshot("result/cleaned") == before and not notices
    lines = pq.read_table("result/manifests/removed.parquet").to_pylist()
    assert [(line["row"], line["source_row"]) for line in lines] == [(7, 1), (8, 2), (10, 4)]
    kept = read_jsonl("a.jsonl")
    api.audit(SOURCES, "result", benchmark=[{"question": kept.pop(4)["question"]}])
    assert read_jsonl("result/cleaned/a.jsonl") == kept
    assert pq.read_table("result/cleaned/b.parquet").num_rows == 2


def test_its_benchmark_is_audited_again_when_rows_are_added():
    write_jsonl(Path("a.jsonl"), make_rows(1) + read_jsonl("a.jsonl"))
    result = api.refresh(
        SOURCES, "release", benchmark=[{"question": "아무 데도 없는 긴 질문입니다"}]
    )
    assert flagged_rows(result.audit) == {8, 9} and not result.audit.unflagged


def test_it_belongs_to_its_corpus():
    with pytest.raises(api.GlanError, match=r"holds results for a\.jsonl, b\.parquet"):
        api.clean("shapes.jsonl", "result", benchmark="exam.csv")
