"""A cleaned folder loads as its source did."""

import json
import shutil

import datasets
import pytest

from glan import api
from support import CASES, LEAK, make_rows, write_jsonl

EXAM = CASES / "exam.csv"
SIZES = """dataset_info:
  features:
  - {name: question, dtype: string}
  - {name: answer, dtype: string}
  splits:
  - {name: train, num_bytes: 1, num_examples: 2}
  - {name: test, num_bytes: 1, num_examples: 1}
"""
OTHER_CONFIG = "- config_name: en\n  data_files: en.jsonl\n"


@pytest.fixture
def source(tmp_path):
    return shutil.copytree(CASES / "files/declared-splits", tmp_path / "source")


@pytest.fixture
def cleaned(source, tmp_path):
    def run(**flags):
        api.clean(source, tmp_path / "out", benchmark=EXAM, **flags)
        return tmp_path / "out/cleaned"

    return run


def extend_card(source, header="", text=""):
    card = (source / "README.md").read_text().removesuffix("---\n")
    (source / "README.md").write_text(f"{card}{header}---\n{text}")


def sizes(folder):
    return datasets.load_dataset(str(folder)).num_rows


def test_declared_splits_stay(source, cleaned):
    assert sizes(cleaned()) == {"train": 1, "test": 1}
    assert (cleaned() / "README.md").read_bytes() == (source / "README.md").read_bytes()


def test_the_cards_text_stays_and_its_old_sizes_go(source, cleaned):
    extend_card(
        source, f"license: mit  # ours\n{SIZES}", "# 우리 자료\n\n수업에서 쓰는 문답입니다.\n"
    )
    card = (cleaned() / "README.md").read_text()
    assert "license: mit  # ours" in card and card.endswith("수업에서 쓰는 문답입니다.\n")
    assert sizes(cleaned()) == {"train": 1, "test": 1}


def test_a_card_that_quotes_an_item_gives_only_its_configs(source, cleaned):
    extend_card(source, text=f"## 예시\n\n{LEAK}\n")
    folder = cleaned(notify=(notices := []).append)
    assert LEAK not in (folder / "README.md").read_text() and "quotes a benchmark" in notices[0]
    assert sizes(folder) == {"train": 1, "test": 1}


def test_a_split_that_loses_every_row_is_no_longer_declared(source, cleaned):
    write_jsonl(source / "ko/b.jsonl", [{"question": LEAK, "answer": "1번"}])
    assert sizes(cleaned()) == {"train": 1}


def test_another_config_does_not_pass_unaudited(source, cleaned, tmp_path):
    extend_card(source, OTHER_CONFIG)
    write_jsonl(source / "en.jsonl", [{"question": LEAK, "answer": "1"}])
    with pytest.raises(api.GlanError, match=r"en\.jsonl.*--source-config default"):
        cleaned()
    with pytest.raises(api.GlanError, match=r"en\.jsonl"):
        api.audit(source, tmp_path / "out", benchmark=EXAM, fail_on_leak=True)
    assert datasets.get_dataset_config_names(str(cleaned(source_config="default"))) == ["default"]


def test_a_release_is_cleaned_as_its_raw(tmp_path):
    rows = [{"question": LEAK, "answer": "1번"}, *make_rows(3)]
    api.refresh(rows, tmp_path / "release", benchmark=EXAM)
    api.clean(tmp_path / "release", tmp_path / "out", benchmark=EXAM)
    assert datasets.load_dataset(str(tmp_path / "out/cleaned"))["train"].to_list() == rows[1:]
    assert LEAK not in (tmp_path / "out/cleaned/README.md").read_text()


def test_a_saved_dataset_gets_a_new_fingerprint_and_its_description_is_read(tmp_path):
    rows = datasets.Dataset.from_list([{"text": LEAK}, {"text": "안녕하세요"}])
    rows.save_to_disk(tmp_path / "saved")
    api.clean(tmp_path / "saved", tmp_path / "out", benchmark=EXAM)
    before, after = (datasets.load_from_disk(tmp_path / name) for name in ("saved", "out/cleaned"))
    assert len(after) == 1 and after._fingerprint != before._fingerprint
    info = tmp_path / "saved/dataset_info.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | {"description": LEAK}))
    with pytest.raises(api.GlanError, match=r"dataset_info\.json"):
        api.clean(tmp_path / "saved", tmp_path / "out", benchmark=EXAM)
