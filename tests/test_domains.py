import pytest

from glan import api
from glan.domains.mapping import guess_domain
from support import ROOT, make_rows, read_csv


def test_labels_written_after_the_lexicon():
    """The set is model-labelled. Do not tune the lexicon on it."""
    labelled = read_csv(ROOT / "tests/data/model-labelled-subjects.csv")
    guesses = [(guess_domain(row["subject"]), row["domain"]) for row in labelled]
    right = [guess.domain == domain for guess, domain in guesses]
    sure = [guess.domain == domain for guess, domain in guesses if not guess.unsure]
    print(f"{sum(right)} of {len(right)} right; {sum(sure)} of {len(sure)} not marked unsure")
    assert sum(right) / len(right) >= 0.9
    assert sum(sure) / len(sure) > sum(right) / len(right)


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
