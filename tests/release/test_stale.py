"""Whatever rests on the flags follows them, and the command says so."""

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from glan import api
from support import CASES, EXAM, LEAK, SAMPLE, make_rows, read_jsonl, snapshot, write_jsonl

CASE_EXAM = CASES / "exam.csv"
ROWS = make_rows(5)
ROWS[1]["answer"] = LEAK
ROWS.append(ROWS[0])
OTHER = pa.table({"question": [ROWS[4]["question"]]})


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "rows.jsonl", ROWS)


@pytest.fixture
def out(source, tmp_path):
    api.refresh(source, tmp_path / "out", benchmark=CASE_EXAM)
    api.clean(source, tmp_path / "out", benchmark=CASE_EXAM, drop_repeats=True)
    return tmp_path / "out"


def said(command, *arguments, **flags):
    command(*arguments, notify=(notices := []).append, **flags)
    return "\n".join(notices)


def sft_ids(release):
    return sorted(datasets.load_dataset(str(release), "sft", split="all")["id"])


@pytest.mark.parametrize("command", [api.audit, api.refresh])
def test_more_leaks_leave_the_cleaned_files_too(command, source, out):
    assert "cleaned was written again" in said(command, source, out, benchmark=OTHER)
    assert read_jsonl(out / "cleaned/rows.jsonl") == [ROWS[0], ROWS[2], ROWS[3]]
    assert sft_ids(out) == [0, 2, 3] and not api.card(out, check=True).stale
    lines = pq.read_table(out / "manifests/removed.parquet").to_pylist()
    leaks = [(n["config"], n["row"], n["benchmark"]) for n in lines if n["reason"] == "leak"]
    assert leaks == [(c, *pair) for c in ("clean", "sft") for pair in ((1, "exam"), (4, "Table"))]


def test_a_row_that_is_decided_clean_returns(source, out, tmp_path):
    (tmp_path / "decisions.csv").write_text("benchmark,item,row,verdict\nexam,0,1,clean\n")
    notices = said(
        api.audit, source, out, benchmark=CASE_EXAM, decisions=tmp_path / "decisions.csv"
    )
    assert "sft was built again" in notices and "The card was rendered again" in notices
    assert read_jsonl(out / "cleaned/rows.jsonl") == ROWS[:5] and sft_ids(out) == [0, 1, 2, 3, 4]


def test_a_benchmark_that_flags_nothing_changes_no_data(source, out):
    before = snapshot(out / "data"), snapshot(out / "cleaned")
    assert said(api.audit, source, out, benchmark=EXAM) == (
        "The card was rendered again, to follow the manifests."
    )
    assert (snapshot(out / "data"), snapshot(out / "cleaned")) == before
    assert not api.card(out, check=True).stale


def test_what_cannot_be_built_again_is_withdrawn(source, out):
    assert "cleaned was withdrawn" in said(api.audit, ROWS, out, benchmark=OTHER)
    write_jsonl(source, ROWS[:3])
    assert "sft was withdrawn" in said(api.audit, source, out, benchmark=[CASE_EXAM, OTHER])
    assert not (out / "cleaned").exists() and not (out / "data/sft").exists()
    assert "sft" not in datasets.get_dataset_config_names(str(out))
    assert not {"sft", "clean"} & {
        *pq.read_table(out / "manifests/removed.parquet")["config"].to_pylist()
    }


def test_the_papers_sample_is_no_basis(source, out):
    assert "sft was withdrawn" in said(api.dedup, source, out, protocol="paper")


def test_configs_that_share_a_test_split_follow_the_duplicates_together(release, tmp_path):
    api.build(SAMPLE, release)
    assert "since the duplicates changed" in said(api.dedup, SAMPLE, release, threshold=0.05)
    fresh = api.refresh(SAMPLE, tmp_path / "fresh", benchmark=EXAM, threshold=0.05)
    assert snapshot(release / "data") == snapshot(fresh.out / "data")


def test_a_map_is_found_again_unless_it_has_changed(source, tmp_path):
    out, domains = tmp_path / "out", api.domains(source, out=tmp_path / "domains.csv").out
    api.refresh(source, out, benchmark=CASE_EXAM, domain_map=domains)
    assert "sft was built again" in said(api.audit, source, out, benchmark=OTHER)
    domains.write_text("subject,domain\nPhysics,law\n")
    assert "--domain-map has changed" in said(api.audit, source, out, benchmark=OTHER, only=True)
