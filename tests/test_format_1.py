"""Folders that version 0.1.0 wrote still open."""

import shutil

import datasets
import pytest

from glan import api
from glan_qna_kr import load
from support import ROOT, read_jsonl
from support.chat import Chat


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/data/format-1", tmp_path / "stored"))


def sft_ids(release):
    return sorted(datasets.load_dataset(release, "sft", split="all")["id"])


def test_a_release_loads_its_rows():
    assert load(source="five", split="train").to_list() == read_jsonl("five.jsonl")
    assert sorted(load("sft", source="chat", split="all")["id"]) == sft_ids("chat")


@pytest.mark.parametrize(("name", "leaks"), [("five", 3), ("chat", 2)])
def test_its_audit_still_holds_for_its_source(name, leaks):
    for source in (name, f"{name}.jsonl"):
        result = api.export(source, release=name, format="messages", out="train.jsonl")
        assert result.removed["leak"] == leaks and len(read_jsonl("train.jsonl")) == result.rows


@pytest.mark.parametrize(("name", "leaks"), [("five", 3), ("chat", 2)])
def test_its_card_renders_and_it_can_be_pushed(name, leaks, hub):
    api.card(name)
    api.push(name, "org/corpus", yes=True)
    files = hub.files("org/corpus")
    assert f"{leaks} rows are flagged" in files["README.md"].decode()
    assert any(path.startswith("data/sft/") for path in files)


@pytest.mark.parametrize(("name", "leaks"), [("five", 3), ("chat", 2)])
def test_it_refreshes_in_place(name, leaks):
    result = api.refresh(f"{name}.jsonl", name, benchmark="exam.csv")
    assert result.audit.manifest.flagged_rows == leaks
    assert len(sft_ids(name)) == sum(s.rows for s in result.build.configs["sft"].splits.values())
    assert not api.card(name, check=True).stale


def test_a_generator_run_resumes(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", Chat.key)
    before = read_jsonl("generated/rows.jsonl")
    with Chat() as chat:
        made = api.generate(base_url=chat.url, model="model", rows=6, out="generated")
    after = read_jsonl("generated/rows.jsonl")
    assert len(after) == 6 and all(row in after for row in before)
    assert made.requests["answer"] == 2
