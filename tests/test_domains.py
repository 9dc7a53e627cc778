from statistics import fmean

import pytest

from glan import api
from glan.domains.mapping import guess_domain
from support import ROOT, make_rows, read_csv


def verdicts(sure_only):
    """The set is model-labelled, and was written after the lexicon. Do not tune on it."""
    labelled = read_csv(ROOT / "tests/data/model-labelled-subjects.csv")
    guesses = [(guess_domain(row["subject"]), row["domain"]) for row in labelled]
    return [guess.domain == domain for guess, domain in guesses if not (sure_only and guess.unsure)]


@pytest.mark.xfail(strict=True, reason="115 of 130 are right, short of the aim of 90%")
def test_nine_in_ten_unseen_labels_are_right():
    assert fmean(verdicts(sure_only=False)) >= 0.9


def test_most_labels_are_sure_and_nine_in_ten_of_those_are_right():
    sure = verdicts(sure_only=True)
    assert len(sure) > 0.8 * len(verdicts(sure_only=False)) and fmean(sure) >= 0.9


def test_the_map_can_be_edited_and_passed_back(tmp_path):
    subjects = ["Medical Law", "=cmd|' /C calc'!A0", "국어학", "medical law "]
    rows = [row | {"subject": subject} for row, subject in zip(make_rows(4), subjects, strict=True)]
    result = api.domains(rows, out=tmp_path / "map.csv")
    assert result.unsure == subjects[1:3]
    assert [list(row.values()) for row in read_csv(result.out)] == [
        [f"'{subjects[1]}", "other", "yes", "1"],
        ["국어학", "other", "yes", "1"],
        ["Medical Law", "law", "", "2"],
    ]
    edited = (
        result.out.read_text("utf-8-sig")
        .replace("A0,other", "A0,Arts")
        .replace("학,other", "학,humanities")
    )
    result.out.write_bytes(edited.encode("cp949"))
    assert api.stats(rows, tmp_path / "out", domain_map=result.out).domains == {
        "law": 0.5,
        "arts": 0.25,
        "humanities": 0.25,
    }
    with pytest.raises(api.GlanError, match="edited since"):
        api.domains(rows, out=result.out)
