"""Text that is in no row, or in no form that can be read, never passes as clean."""

import gzip
import json

import datasets
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from openpyxl.comments import Comment

from glan import api
from support import CASES, LEAK, flagged_rows, make_rows, rows_read, shared, write_jsonl

EXAM = CASES / "exam.csv"
ROWS = make_rows(3)
FRAME = pd.DataFrame(ROWS)
HARMLESS = "이 자료는 수업에서 쓰려고 만든 것입니다"


def as_json(document):
    return lambda path, text: path.write_text(json.dumps(document(text)))


def as_workbook(change):
    def write(path, text):
        FRAME.to_excel(path, index=False)
        book = openpyxl.load_workbook(path)
        change(book, text)
        book.save(path)

    return write


def with_title(book, text):
    book.active.insert_rows(1)
    book.active["A1"] = text


def with_metadata(write):
    def written(path, text):
        note = json.dumps({"info": {"description": text}})
        write(pa.Table.from_pylist(ROWS).replace_schema_metadata({"huggingface": note}), path)

    return written


def in_a_folder(name, encoding="utf-8"):
    def write(folder, text):
        write_jsonl(folder / "rows.jsonl", ROWS)
        (folder / name).write_text(text, encoding)

    return write


OUTSIDE_THE_ROWS = {
    "beside.json": as_json(lambda text: {"about": {"notes": [text]}, "data": ROWS}),
    "beside-columns.json": as_json(lambda text: {"note": text} | FRAME.to_dict("list")),
    "ids.json": as_json(lambda text: dict(zip([text, "b", "c"], ROWS, strict=True))),
    "key.jsonl": lambda path, text: write_jsonl(path, [ROWS[0] | {text: None}, *ROWS[1:]]),
    "title.csv": lambda path, text: path.write_text(f"{text}\n\n{FRAME.to_csv(index=False)}"),
    "heading.csv": lambda path, text: FRAME.assign(**{text: 1}).to_csv(path, index=False),
    "title.xlsx": as_workbook(with_title),
    "notes.xlsx": as_workbook(lambda book, text: book.create_sheet("notes").append([text])),
    "one-row.xlsx": as_workbook(lambda book, text: book.create_sheet().append(["answer", text])),
    "comment.xlsx": as_workbook(
        lambda book, text: setattr(book.active["A2"], "comment", Comment(text, ""))
    ),
    "formula.xlsx": as_workbook(lambda book, text: book.active.cell(2, 9, f'="{text}"')),
    "metadata.parquet": with_metadata(pq.write_table),
    "metadata.arrow": with_metadata(pyarrow.feather.write_feather),
    "with-notes": in_a_folder("notes.txt", "cp949"),
    "with-a-page": in_a_folder("page.html"),
}


@pytest.mark.parametrize("name", OUTSIDE_THE_ROWS)
def test_a_leak_outside_the_rows_is_refused_and_other_text_is_no_obstacle(name, tmp_path):
    OUTSIDE_THE_ROWS[name](tmp_path / name, LEAK)
    for command in (api.audit, api.clean, api.refresh):
        with pytest.raises(api.GlanError, match=f"Item 0 of exam is in {name}"):
            command(tmp_path / name, tmp_path / "out", benchmark=EXAM)
    assert not (tmp_path / "out").exists()
    OUTSIDE_THE_ROWS[name](tmp_path / name, HARMLESS)
    assert api.clean(tmp_path / name, tmp_path / "out", benchmark=EXAM).kept == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no-header.csv", r"Item 3 of exam is in no-header\.csv \(the header\)"),
        ("workbook.xlsx", "the notes in sheet 'notes'"),
        ("duplicate-key.jsonl", "line 1: an object has the key 'question' twice"),
        ("pretokenised.jsonl", "line 1: 'input_ids' holds token ids"),
    ],
)
def test_what_cannot_be_cleaned_is_refused_by_name(name, message, tmp_path):
    with pytest.raises(api.GlanError, match=message):
        api.clean(CASES / "files" / name, tmp_path, benchmark=EXAM)


@pytest.mark.parametrize(("name", "rows"), [("one-record-each", 2), ("heading-in-a-row.csv", 4)])
def test_a_layout_is_not_guessed_from_what_a_row_holds(name, rows, tmp_path):
    result = api.audit(CASES / "files" / name, tmp_path, benchmark=EXAM)
    assert (result.manifest.source.rows, flagged_rows(result)) == (rows, {0})


@pytest.mark.parametrize(
    "record",
    [
        {"id": 1, "text": LEAK, "labels": ["역사", "경제"]},
        {"id": 1, "passage_text": LEAK, "offsets": [3, 9]},
        {"prompt": LEAK, "tests": [{"input": "1 2", "output": "3"}] * 3},
    ],
)
def test_a_list_within_a_record_is_not_the_table(record, tmp_path):
    (tmp_path / "one.json").write_text(json.dumps(record, indent=1))
    result = api.audit(tmp_path / "one.json", tmp_path / "out", benchmark=EXAM)
    assert (result.manifest.source.rows, flagged_rows(result)) == (1, {0})


def test_lines_of_two_cells_above_a_header(tmp_path):
    table = "question,answer\n하나,가\n둘,나\n"
    (tmp_path / "rows.csv").write_text(f"작성자,김\n날짜,2026\n{table}")
    assert [row["answer"] for row in rows_read(tmp_path / "rows.csv")] == ["가", "나"]
    (tmp_path / "rows.csv").write_text(f"구분,내용\n시험,{HARMLESS}.\n{table}")
    with pytest.raises(api.GlanError, match="'구분, 내용' or, further down, 'question, answer'"):
        rows_read(tmp_path / "rows.csv")


@pytest.mark.parametrize("ending", ["jsonl", "json"])
@pytest.mark.parametrize(
    "line", ['{"a": null, "a": "나"}', '{"turns": [{"say": "가", "say": "나"}]}']
)
def test_a_repeated_key_is_refused_at_any_depth(line, ending, tmp_path):
    (tmp_path / f"rows.{ending}").write_text(line + "\n")
    with pytest.raises(api.GlanError, match="twice"):
        api.audit(tmp_path / f"rows.{ending}", tmp_path / "out", benchmark=EXAM)


TOKENS = list(LEAK.encode())


@pytest.mark.parametrize(
    "row",
    [
        {"source": "web/page-1", "toks": TOKENS},
        {"note": "a short note", "chosen_input_ids": TOKENS},
        {"id": 3, "input_ids": str(TOKENS)},
        {"packed": [TOKENS, TOKENS]},
        {"text": LEAK.encode("cp949")},
        {"text": LEAK.encode("utf-16")},
        {"text": gzip.compress(LEAK.encode())},
    ],
    ids=range(7),
)
def test_text_in_a_form_that_cannot_be_read_is_refused(row, tmp_path):
    with pytest.raises(api.GlanError, match=r"row 1: .* holds (token ids|text that is packed)"):
        api.audit(pa.Table.from_pylist([row]), tmp_path, benchmark=EXAM)


@pytest.mark.parametrize(
    "row",
    [
        {"text": LEAK, "input_ids": TOKENS + [0] * 2000, "attention_mask": [1] * 2000},
        {"question": LEAK, "answer": "6", "tests": list(range(5000))},
        {"text": LEAK, "embedding": [0.25, -1.0] * 400, "image": b"\x89PNG\r\n\x1a\n" + bytes(99)},
    ],
    ids=range(3),
)
def test_numbers_and_pictures_beside_a_rows_text_are_no_obstacle(row, tmp_path):
    assert flagged_rows(api.audit(pa.Table.from_pylist([row]), tmp_path, benchmark=EXAM)) == {0}


def test_the_text_of_a_dataframes_index_is_read(tmp_path):
    frame = pd.DataFrame({"answer": ["가", "나"]}, index=[HARMLESS, LEAK])
    assert api.clean(frame, tmp_path, benchmark=EXAM).kept == [0]


def test_a_document_among_the_files_is_refused_until_it_is_left_out(tmp_path):
    source = write_jsonl(tmp_path / "source/rows.jsonl", ROWS).parent
    (source / "photo.jpg").write_bytes(b"\xff\xd8\x00")
    assert api.audit(source, tmp_path / "out", benchmark=EXAM).manifest.source.rows == 3
    FRAME.to_excel(source / "book.xlsx")
    (source / "book.xlsx").rename(source / "paper.docx")
    with pytest.raises(api.GlanError, match=r"paper\.docx .* cannot be audited"):
        api.audit(source, tmp_path / "out", benchmark=EXAM)
    result = api.audit(source, tmp_path / "out", benchmark=EXAM, source_config="default")
    assert result.manifest.source.not_read == ["source/paper.docx", "source/photo.jpg"]


def test_the_cache_files_of_a_saved_dataset_are_no_obstacle(tmp_path):
    datasets.Dataset.from_list(ROWS).save_to_disk(tmp_path / "saved")
    datasets.load_from_disk(tmp_path / "saved").map(lambda row: row)
    assert api.clean(tmp_path / "saved", tmp_path / "out", benchmark=EXAM).kept == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("korquad/KorQuAD_v1.0_dev.json", 140),
        ("puzzles/navigate.json.gz", 250),
        ("trainers/glaive_toolcall_en_demo.json.gz", 300),
    ],
)
def test_published_documents_give_their_rows(name, rows, tmp_path):
    assert api.audit(shared(name), tmp_path, benchmark=EXAM).manifest.source.rows == rows
