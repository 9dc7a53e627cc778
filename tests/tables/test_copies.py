"""A cleaned file holds its kept rows as they were, and nothing of the removed ones."""

import json
import random
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from openpyxl.comments import Comment
from openpyxl.worksheet.table import Table

from glan import api
from support import CASES, LEAK, rows_read

EXAM = CASES / "exam.csv"
FILES = CASES / "files"
TEXTS = ["무지개는 왜 둥근가요?", LEAK, "번개는 왜 치나요?"]


@pytest.fixture
def cleaned(tmp_path):
    return lambda source: api.clean(source, tmp_path / "out", benchmark=EXAM).files[0]


def test_a_json_documents_numbers_stay_as_written(cleaned):
    kept = (FILES / "numbers.json").read_text("utf-8").partition("},{")[0]
    assert cleaned(FILES / "numbers.json").read_text("utf-8") == kept + "}]"


LAYOUTS = {
    "list": lambda rows: list(rows.values()),
    "under a key": lambda rows: {"a": [1, "]"], "data": list(rows.values()), "z": {}},
    "by id": lambda rows: {f"id-{n}": row for n, row in rows.items()},
    "columns": lambda rows: (
        {"v": 1} | {c: [r[c] for r in rows.values()] for c in ("question", "n")}
    ),
    "pandas": lambda rows: {c: {n: r[c] for n, r in rows.items()} for c in ("question", "n")},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(4))
def test_a_json_document_is_as_if_written_without_the_rows(layout, seed, cleaned, tmp_path):
    rng = random.Random(seed)
    texts = rng.sample([*TEXTS, LEAK, '"],\\ {', LEAK], 6)
    rows = {n: {"question": text, "n": 10**30 + n} for n, text in enumerate(texts)}
    style = {"indent": rng.choice([None, 2, "\t"]), "ensure_ascii": seed == 3}
    encoding = ("utf-8-sig", "cp949", "utf-16", "ascii")[seed]

    def written(rows):
        return f" {json.dumps(LAYOUTS[layout](rows), **style)}\r\n".encode(encoding)

    (tmp_path / "rows.json").write_bytes(written(rows))
    kept = {n: row for n, row in rows.items() if row["question"] != LEAK}
    assert cleaned(tmp_path / "rows.json").read_bytes() == written(kept)


def test_sparks_year_9999_stays_in_a_cleaned_file_and_in_raw(cleaned):
    source = FILES / "spark-dates.parquet"
    before, after = (
        pq.read_table(path, coerce_int96_timestamp_unit="us").to_pylist()
        for path in (source, cleaned(source))
    )
    assert after == [row for row in before if LEAK not in row["question"]]
    assert 9999 in [row["until"].year for row in after] and rows_read(source) == before


def test_int96_nanoseconds_and_nested_far_dates_stay(cleaned, tmp_path):
    far = pa.array([[{"at": datetime(9999, 12, 31)}], None, [{"at": datetime(1, 1, 1)}]])
    fine = pa.array([1, 2, 3], pa.timestamp("ns"))
    for column, unit in ((far, "us"), (fine, "ns")):
        table = pa.table({"question": TEXTS, "when": column})
        pq.write_table(table, tmp_path / "rows.parquet", use_deprecated_int96_timestamps=True)
        back = pq.read_table(cleaned(tmp_path / "rows.parquet"), coerce_int96_timestamp_unit=unit)
        assert back.to_pylist() == table.take([0, 2]).to_pylist()


def test_a_time_of_day_stays_in_utc(cleaned, tmp_path):
    table = pa.table({"question": TEXTS, "at": pa.array([1, 2, 3], pa.time64("us"))})
    pq.write_table(table, tmp_path / "rows.parquet", write_time_adjusted_to_utc=True)
    before, after = (
        pq.ParquetFile(p) for p in (tmp_path / "rows.parquet", cleaned(tmp_path / "rows.parquet"))
    )
    assert after.schema.equals(before.schema)


def test_a_named_pandas_index_stays(cleaned):
    before = pd.read_parquet(FILES / "named-index.parquet")
    after = pd.read_parquet(cleaned(FILES / "named-index.parquet"))
    assert after.index.name == "rid" and after.equals(before[~before.question.str.contains(LEAK)])


@pytest.mark.parametrize(
    ("index", "kept"),
    [(range(3), [0, 1]), (range(10, 40, 10), [10, 30]), ([7, 2, 9], [7, 9]), ("abc", ["a", "c"])],
)
def test_any_index_that_is_more_than_a_count_stays(index, kept, cleaned, tmp_path):
    frame = pd.DataFrame({"question": TEXTS}, index if isinstance(index, range) else list(index))
    frame.to_parquet(tmp_path / "rows.parquet")
    assert pd.read_parquet(cleaned(tmp_path / "rows.parquet")).index.tolist() == kept


def test_what_polars_writes_is_cleaned(cleaned):
    before = pyarrow.feather.read_table(FILES / "string-view.arrow")
    after = pyarrow.feather.read_table(cleaned(FILES / "string-view.arrow"))
    assert after.schema == before.schema
    assert after.to_pylist() == [r for r in before.to_pylist() if LEAK not in r["question"]]


VIEW = pa.string_view()
COLUMNS = {
    "view": pa.array(TEXTS, VIEW),
    "bytes": pa.array([text.encode() for text in TEXTS], pa.binary_view()),
    "list of views": pa.array([[text, None] for text in TEXTS], pa.large_list(VIEW)),
    "list view": pa.array([[text] for text in TEXTS], pa.list_view(VIEW)),
    "turns": pa.array([[{"say": t}] for t in TEXTS], pa.large_list(pa.struct({"say": VIEW}))),
    "map": pa.array([[("k", text)] for text in TEXTS], pa.map_(VIEW, VIEW)),
    "categories": pa.array(TEXTS).dictionary_encode(),
    "categories of views": pa.DictionaryArray.from_arrays([0, 1, 2], pa.array(TEXTS, VIEW)),
    "runs": pa.RunEndEncodedArray.from_arrays([1, 2, 3], TEXTS),
    "json": pa.array([json.dumps(t, ensure_ascii=False) for t in TEXTS], VIEW).cast(pa.json_(VIEW)),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_each_arrow_type_stays_without_a_trace_of_the_leak(name, cleaned, tmp_path):
    table = pa.table(
        {"question": pa.array("가나다", VIEW), "answer": list("라마바"), "x": COLUMNS[name]}
    )
    with pa.ipc.new_file(tmp_path / "rows.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=2)
    file = cleaned(tmp_path / "rows.arrow")
    after = pyarrow.feather.read_table(file)
    assert after.schema == table.schema and after.to_pylist() == table.to_pylist()[::2]
    assert LEAK.encode() not in file.read_bytes() and len(rows_read(tmp_path / "rows.arrow")) == 3


def test_a_removed_rows_text_leaves_the_categories(cleaned, tmp_path):
    frame = pd.DataFrame({"question": TEXTS, "grade": list("cab")}, dtype="category")
    frame.to_parquet(tmp_path / "rows.parquet", compression=None)
    file = cleaned(tmp_path / "rows.parquet")
    assert LEAK.encode() not in file.read_bytes()
    assert pd.read_parquet(file).grade.cat.categories.tolist() == ["a", "b", "c"]


@pytest.fixture
def book():
    made = openpyxl.Workbook()
    made.active.append(["제목"])
    made.active.append(["question", "share", "day"])
    for text in TEXTS:
        made.active.append([text, 0.25, datetime(2026, 1, 2)])
    return made


def test_a_workbook_keeps_its_formats_links_and_hidden_sheets(book, cleaned, tmp_path):
    sheet = book.active
    sheet["B5"].number_format = "0%"
    sheet["A4"].hyperlink = "https://example.com/removed"
    sheet["A5"].hyperlink = "https://example.com/kept"
    sheet.merge_cells("A1:C1")
    sheet.add_table(Table(displayName="Rows", ref="A2:C5"))
    book.create_sheet("notes").sheet_state = "hidden"
    book["notes"]["A1"] = "메모"
    book.save(tmp_path / "rows.xlsx")
    file = cleaned(tmp_path / "rows.xlsx")
    after = openpyxl.load_workbook(file)
    assert list(after.active.values) == [row for row in sheet.values if row[0] != LEAK]
    assert after.active["B4"].number_format == "0%" and after["notes"].sheet_state == "hidden"
    assert after.active["A4"].hyperlink.target == "https://example.com/kept"
    assert after.active.tables["Rows"].ref == "A2:C4" and "B1" in after.active.merged_cells
    with zipfile.ZipFile(file) as parts:
        assert not any(LEAK.encode() in parts.read(name) for name in parts.namelist())


@pytest.mark.parametrize(
    ("what", "attribute", "value"),
    [("formulas", "value", "=B4*2"), ("comments", "comment", Comment("확인", ""))],
)
def test_a_workbook_that_would_change_is_refused(what, attribute, value, book, cleaned, tmp_path):
    setattr(book.active["B5"], attribute, value)
    book.save(tmp_path / "rows.xlsx")
    with pytest.raises(api.GlanError, match=f"rows.xlsx holds {what}"):
        cleaned(tmp_path / "rows.xlsx")
    book.active["A4"] = "다른 질문"
    book.save(tmp_path / "rows.xlsx")
    assert cleaned(tmp_path / "rows.xlsx").read_bytes() == (tmp_path / "rows.xlsx").read_bytes()
