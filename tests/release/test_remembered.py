"""A folder remembers how it was audited, and says why any flag has gone."""

import shutil

import datasets
import numpy as np
import pyarrow as pa
import pytest
from huggingface_hub import snapshot_download

from glan import api
from glan.audit.semantic.layer import SemanticLayer
from support import (
    CASES,
    ENCODER,
    EXAM,
    LEAK,
    SAMPLE,
    flagged_rows,
    glan,
    make_rows,
    read_jsonl,
    write_jsonl,
)

CASE_EXAM = CASES / "exam.csv"
ROWS = make_rows(5)
ROWS[1]["answer"] = LEAK
OTHER = pa.table({"question": [ROWS[4]["question"]]})
TRANSLATED = 26
"""The sample's row that only the semantic layer flags."""


def sft_ids(release):
    return set(datasets.load_dataset(str(release), "sft", split="all")["id"])


def test_translated_leaks_stay_out_when_a_row_is_added(tmp_path):
    source, out = write_jsonl(tmp_path / "rows.jsonl", read_jsonl(SAMPLE)), tmp_path / "out"
    api.refresh(source, out, benchmark=EXAM, layers="all")
    assert len(api.refresh(source, out, benchmark=EXAM).skipped) == 4
    write_jsonl(source, make_rows(1) + read_jsonl(SAMPLE))
    result = api.refresh(source, out, benchmark=[EXAM, CASE_EXAM]).audit
    assert TRANSLATED + 1 in flagged_rows(result) - sft_ids(out) and not result.unflagged
    assert ["semantic" in each.layers for each in result.manifest.benchmarks] == [True, False]
    said = glan("refresh", source, "--benchmark", EXAM, "--layers", "overlap", "--out", out).stdout
    assert "No longer flagged, since the layers or their options changed" in said
    assert TRANSLATED + 1 in sft_ids(out)


def test_an_encoder_in_a_local_folder_is_remembered(tmp_path):
    (tmp_path / "ours").symlink_to(
        snapshot_download(ENCODER, ignore_patterns=["*onnx*", "*vino*", "*.h5", "*.bin"])
    )
    first = api.audit(SAMPLE, tmp_path / "out", benchmark=EXAM, encoder=tmp_path / "ours")
    again = api.audit(SAMPLE, tmp_path / "out", benchmark=EXAM)
    assert again.manifest == first.manifest and TRANSLATED in flagged_rows(again)


def test_other_rows_cannot_undo_a_semantic_flag(tmp_path, monkeypatch):
    rows = read_jsonl(SAMPLE)
    api.audit(rows, tmp_path, benchmark=EXAM, layers="all")
    finish = SemanticLayer.finish

    def as_if_crowded_out(layer, swept):
        found = finish(layer, swept)
        return found._replace(reasons=np.zeros_like(found.reasons))

    monkeypatch.setattr(SemanticLayer, "finish", as_if_crowded_out)
    assert TRANSLATED - 2 in flagged_rows(api.audit(rows[2:], tmp_path, benchmark=EXAM))


def test_benchmarks_that_are_not_named_are_audited_again_on_new_rows(tmp_path):
    api.refresh(ROWS, tmp_path, benchmark=CASE_EXAM)
    result = api.refresh(
        [ROWS[1] | {"question": "새 질문"}, *ROWS], tmp_path, benchmark=OTHER
    ).audit
    assert (result.audited_again, result.lapsed) == (["exam"], {})
    assert flagged_rows(result) == {0, 2, 5} and sft_ids(tmp_path) == {1, 3, 4}


def test_flags_of_a_benchmark_that_cannot_be_found_go_only_when_asked(tmp_path):
    quiet = shutil.copy(EXAM, tmp_path / "quiet.csv")
    api.audit(ROWS, tmp_path / "out", benchmark=[OTHER, quiet])
    quiet.unlink()
    with pytest.raises(api.GlanError, match=r"Table flagged some.*--benchmark.*--only"):
        api.audit(ROWS[1:], tmp_path / "out", benchmark=CASE_EXAM)
    result = api.audit(ROWS[1:], tmp_path / "out", benchmark=OTHER)
    assert result.lapsed == {"quiet": "the rows have changed"}


def test_a_new_title_is_audited_against_every_benchmark(tmp_path):
    table = "question,answer\n하나,가\n둘,나\n"
    (tmp_path / "rows.csv").write_text(table)
    api.clean(tmp_path / "rows.csv", tmp_path / "out", benchmark=CASE_EXAM)
    (tmp_path / "rows.csv").write_text(f"{LEAK}\n{table}")
    with pytest.raises(api.GlanError, match="Item 0 of exam"):
        api.clean(tmp_path / "rows.csv", tmp_path / "out", benchmark=OTHER)


def test_each_flag_that_goes_has_its_cause(tmp_path):
    rows = [row | {"answer": LEAK} for row in make_rows(3)]
    exam, out = shutil.copy(CASE_EXAM, tmp_path / "exam.csv"), tmp_path / "out"

    def unflagged(rows, *lines):
        (tmp_path / "decisions.csv").write_text("\n".join(["benchmark,item,row,verdict", *lines]))
        return api.audit(rows, out, benchmark=exam, decisions=tmp_path / "decisions.csv").unflagged

    assert unflagged(rows, "exam,1,0,leak") == unflagged(rows[::-1]) == {}
    assert unflagged(rows[:2], "exam,0,1,clean", "exam,1,0,") == {
        "the row changed or was removed": 1,
        "a decision cleared the row": 1,
        "a decision was taken back": 1,
    }
    exam.write_text(exam.read_text().replace(LEAK, "다른 질문은 무엇인가?"))
    assert unflagged(rows[:2]) == {"the item changed": 1}
