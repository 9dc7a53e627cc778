"""A folder belongs to one corpus."""

import shutil

import pandas as pd
import pytest

from glan import api
from support import CASES, LEAK, make_rows, read_jsonl, snapshot, write_jsonl

EXAM = CASES / "exam.csv"


@pytest.fixture
def files(tmp_path):
    rows = {name: make_rows(4, seed) for seed, name in enumerate("abc")}
    rows["a"][1]["answer"] = LEAK
    return {name: write_jsonl(tmp_path / f"{name}.jsonl", own) for name, own in rows.items()}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def cleaned(out):
    return sorted(snapshot(out / "cleaned"))


@pytest.mark.parametrize("command", ["stats", "dedup", "audit", "clean", "build", "refresh"])
def test_another_corpus_is_refused_and_changes_nothing(command, files, out):
    api.clean(files["a"], out, benchmark=EXAM)
    before = snapshot(out)
    flags = {"benchmark": EXAM} if command in ("audit", "clean", "refresh") else {}
    with pytest.raises(api.GlanError, match=r"holds results for a\.jsonl.*--replace"):
        getattr(api, command)(files["b"], out, **flags)
    assert snapshot(out) == before


def test_a_corpus_may_be_edited_renamed_or_gain_a_source(files, out, tmp_path):
    api.clean(files["a"], out, benchmark=EXAM)
    write_jsonl(files["a"], make_rows(9, seed=9))
    api.clean([files["b"], files["a"]], out, benchmark=EXAM)
    assert cleaned(out) == ["a.jsonl", "b.jsonl"]
    pd.DataFrame(read_jsonl(files["a"])).to_parquet(tmp_path / "a.parquet")
    sources = [files["b"], tmp_path / "a.parquet", files["c"]]
    api.clean(sources, out, benchmark=EXAM, notify=(notices := []).append)
    assert cleaned(out) == ["a.parquet", "b.jsonl", "c.jsonl"] and "cleaned/a.jsonl" in notices[0]


def test_a_corpus_that_loses_a_source_keeps_its_decisions_under_replace(files, out, tmp_path):
    (tmp_path / "decisions.csv").write_text("benchmark,item,row,verdict\nexam,0,1,clean\n")
    both = [files["a"], files["b"]]
    api.refresh(both, out, benchmark=EXAM, decisions=tmp_path / "decisions.csv")
    api.clean(both, out, benchmark=EXAM)
    with pytest.raises(api.GlanError, match=r"holds results for b\.jsonl"):
        api.clean(files["a"], out, benchmark=EXAM)
    result = api.clean(files["a"], out, benchmark=EXAM, replace=True)
    assert result.kept == [0, 1, 2, 3] and cleaned(out) == ["a.jsonl"]
    assert not (out / "data").exists() and not api.card(out, check=True).stale


def test_a_namesake_from_elsewhere_is_another_corpus_unless_it_shares_rows(out, tmp_path):
    first, other, edited = (
        write_jsonl(tmp_path / folder / "train.jsonl", rows)
        for folder, rows in (("a", make_rows(50)), ("b", make_rows(50, 1)), ("c", make_rows(60)))
    )
    api.clean(first, out, benchmark=EXAM)
    with pytest.raises(api.GlanError, match=r"another train\.jsonl"):
        api.clean(other, out, benchmark=EXAM)
    api.clean(edited, out, benchmark=EXAM)
    api.clean([edited, other], out, benchmark=EXAM)
    assert cleaned(out) == ["b/train.jsonl", "c/train.jsonl"]


def test_a_clone_without_the_notes_goes_by_the_manifests(files, out):
    api.refresh(files["a"], out, benchmark=EXAM)
    (out / ".glan/notes.json").unlink()
    with pytest.raises(api.GlanError, match="--replace"):
        api.stats(files["b"], out)
    assert api.stats(write_jsonl(files["a"], make_rows(7, 7)), out).rows == 7


def test_a_file_and_the_repo_that_it_was_pushed_to_are_one_corpus(files, out, hub):
    api.refresh(files["a"], out, benchmark=EXAM)
    api.push(out, "org/corpus", yes=True)
    api.refresh("org/corpus", out, benchmark=EXAM)
    write_jsonl(files["a"], make_rows(7, 7))
    assert api.refresh(files["a"], out, benchmark=EXAM).stats.rows == 7


def test_replace_names_what_it_removes_and_keeps_what_cannot_be_computed(files, release):
    facts = (release / "manifests/facts.yaml").read_bytes()
    (release / "notes.md").write_text("mine")
    api.clean(files["a"], release, benchmark=EXAM, replace=True, notify=(notices := []).append)
    said = "\n".join(notices)
    assert all(name in said for name in ("sample.jsonl", "data/", "stats.json", "facts.yaml"))
    assert (release / ".glan/edited/1/manifests/facts.yaml").read_bytes() == facts
    assert (release / "notes.md").read_text() == "mine" and not (release / "data").exists()
    assert "demo" not in (release / "README.md").read_text("utf-8")


def test_a_folders_own_output_is_not_its_source(files, out):
    (file,) = api.clean(files["a"], out, benchmark=EXAM).files
    with pytest.raises(api.GlanError, match="is the source"):
        api.audit(file, out, benchmark=EXAM)


def test_a_folder_moves_together_with_its_inputs(files, out, tmp_path, tmp_path_factory):
    api.clean(files["a"], out, benchmark=shutil.copy(EXAM, tmp_path))
    moved = shutil.move(tmp_path, tmp_path_factory.mktemp("moved") / "project")
    write_jsonl(moved / "a.jsonl", read_jsonl(moved / "a.jsonl")[::-1])
    other = [{"question": "번개가 치고 나서 천둥소리가 늦게 들리는 까닭은 무엇인가?"}]
    assert api.clean(moved / "a.jsonl", moved / "out", benchmark=other).kept == [0, 1, 3]
