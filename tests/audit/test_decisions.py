import datasets
import pyarrow as pa
import pytest

from glan import api
from glan_qna_kr import load
from support import CASES, LEAK, flagged_rows, glan, make_rows, read_csv, read_jsonl, write_jsonl

EXAM = CASES / "exam.csv"
ROWS = make_rows(5)
ROWS[1]["answer"] = LEAK
OTHER = pa.table({"question": [ROWS[4]["question"]]})


def decided(tmp_path, *lines):
    (tmp_path / "decisions.csv").write_text("\n".join(["benchmark,item,row,verdict", *lines]))
    return tmp_path / "decisions.csv"


def sft_ids(release):
    return sorted(datasets.load_dataset(str(release), "sft", split="all")["id"])


def test_decisions_hold_in_every_output(tmp_path):
    source, out = write_jsonl(tmp_path / "rows.jsonl", ROWS), tmp_path / "out"
    flags = {"benchmark": EXAM, "decisions": decided(tmp_path, "exam,0,1,clean", "exam,2,3,LEAK")}
    api.refresh(source, out, **flags)
    assert sft_ids(out) == sorted(load("sft", source=out, split="all")["id"]) == [0, 1, 2, 4]
    assert api.export(out, format="alpaca", out=tmp_path / "train.jsonl").removed == {"leak": 1}
    assert [line["item"] for line in read_csv(out / "manifests/flagged-items.csv")] == ["2"]
    assert read_jsonl(api.clean(source, tmp_path / "c", **flags).files[0]) == ROWS[:3] + ROWS[4:]
    only_clean = decided(tmp_path, "exam,0,1,clean")
    checked = ("audit", source, "--benchmark", EXAM, "--fail-on-leak", "--out", tmp_path / "d")
    assert [glan(*checked, *more).returncode for more in ([], ["--decisions", only_clean])] == [
        1,
        0,
    ]


def test_a_decision_follows_its_row_and_lapses_when_the_text_changes(tmp_path):
    file, out = decided(tmp_path, "exam,0,1,clean", "exam,2,0,leak"), tmp_path / "out"
    api.audit(ROWS, out, benchmark=EXAM, decisions=file)
    for flags in ({}, {"decisions": file}):
        assert flagged_rows(api.audit(ROWS[::-1], out, benchmark=EXAM, **flags)) == {4}
    result = api.audit([ROWS[0], ROWS[1] | {"question": "다른 질문"}], out, benchmark=EXAM)
    assert flagged_rows(result) == {0, 1} and [d.row for d in result.lapsed_decisions] == [1]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["exam,99,0,leak"], "no item 99"),
        (["exam,0,5,leak"], "no row 5"),
        (["exam,0,-1,leak"], "no row -1"),
        (["other,0,0,leak"], "no benchmark is named 'other'"),
        (["exam,0,0,maybe"], "must be leak or clean"),
        (["exam,0,0,leak", "exam,0,0,clean"], "line 3: an earlier line"),
    ],
)
def test_a_decision_about_nothing_is_an_error(lines, message, tmp_path):
    with pytest.raises(api.GlanError, match=message):
        api.audit(ROWS, tmp_path / "out", benchmark=EXAM, decisions=decided(tmp_path, *lines))


def test_a_second_audit_adds_to_the_first_and_sft_follows(tmp_path):
    api.refresh(ROWS, tmp_path, benchmark=EXAM)
    result = api.audit(ROWS, tmp_path, benchmark=OTHER)
    assert (flagged_rows(result), result.kept, sft_ids(tmp_path)) == ({1, 4}, ["exam"], [0, 2, 3])
    assert not api.card(tmp_path, check=True).stale
    only = api.audit(ROWS, tmp_path, benchmark=OTHER, only=True)
    assert flagged_rows(only) == {4} and list(only.lapsed) == ["exam"]


def test_a_decision_may_name_a_row_by_its_file(tmp_path):
    sources = [
        write_jsonl(tmp_path / "a.jsonl", ROWS[:2]),
        write_jsonl(tmp_path / "b.jsonl", ROWS[2:]),
    ]

    def audited(header, line):
        (tmp_path / "decisions.csv").write_text(
            f"benchmark,item,verdict,{header}\nexam,2,leak,{line}"
        )
        return api.audit(
            sources, tmp_path / "out", benchmark=EXAM, decisions=tmp_path / "decisions.csv"
        )

    assert flagged_rows(audited("source,source_row", "b.jsonl,1")) == {1, 3}
    for line, message in (
        ("c.jsonl,1,", "must be one of a.jsonl, b.jsonl"),
        ("a.jsonl,2,", "no row 2 of a.jsonl"),
        ("b.jsonl,0,0", "is row 2 of the corpus, not 0"),
    ):
        with pytest.raises(api.GlanError, match=message):
            audited("source,source_row,row", line)


def test_a_file_that_the_user_edited_is_set_aside_with_a_word(tmp_path):
    api.audit(ROWS, tmp_path, benchmark=EXAM)
    (tmp_path / "manifests/flagged-items.csv").write_text("my notes")
    api.audit(ROWS, tmp_path, benchmark=EXAM, notify=(notes := []).append)
    assert "flagged-items.csv was edited" in notes[0]
    assert (tmp_path / ".glan/edited/1/manifests/flagged-items.csv").read_text() == "my notes"
