import csv
import gzip
import io
import json
import random

import datasets
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from glan import api
from glan.corpus.mixture import open_corpus
from glan.corpus.options import SourceOptions
from glan.errors import GlanError
from glan.runtime import Runtime
from glan.tables import blocks, json_records
from glan.tables.asides import Aside
from glan.tables.shard import Shard
from glan.tables.spreadsheet import csv_bytes, unguarded
from support import make_rows, rows_read

TRICKY = [
    "NA",
    "null",
    "None",
    "007",
    "1.10",
    "2024-01-01",
    'a "b", c; d',
    "줄\r\n바꿈\n",
    " 앞 공백",
    "가\u2028나",
    "탭\t문자",
]
ROWS = [
    row | {"answer": answer} for row, answer in zip(make_rows(len(TRICKY)), TRICKY, strict=True)
]
NAMES = list(ROWS[0])


def delimited(rows=ROWS, header=NAMES, between=None, **dialect):
    writer = csv.writer(text := io.StringIO(), **dialect)
    writer.writerow(header)
    for row in rows:
        writer.writerow(row.values())
        text.write(between or "")
    return text.getvalue()


def lines(rows=ROWS, end="\n", ascii=False):
    return "".join(json.dumps(row, ensure_ascii=ascii) + end for row in rows)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([c.replace("\r", "_x000D_") if isinstance(c, str) else c for c in row])
    book.save(data := io.BytesIO())
    return data.getvalue()


def written(write):
    write(pa.Table.from_pylist(ROWS), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


CELLS = [list(row.values()) for row in ROWS]
FRAME = pd.DataFrame(ROWS)
FILES = {
    "plain.csv": delimited(),
    "unix.csv": delimited(lineterminator="\n"),
    "no-final-newline.csv": delimited().rstrip("\r\n"),
    "mac.csv": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "bom.csv": delimited().encode("utf-8-sig"),
    "semicolons.csv": delimited(delimiter=";"),
    "header.CSV": delimited(header=[f" {name.upper()} " for name in NAMES]),
    "blank-rows.csv": delimited(between="\r\n,,,,\r\n  \r\n"),
    "title.csv": "자료 내보내기, 2026\r\n\r\n" + delimited(),
    "sep.csv": "sep=;\r\n" + delimited(delimiter=";"),
    "padded.csv": delimited(delimiter="\1", quoting=csv.QUOTE_ALL).replace("\1", ", "),
    "padded-unless-quoted.csv": delimited(delimiter="\1", quoting=csv.QUOTE_NONNUMERIC)
    .replace('\1"', ',"')
    .replace("\1", ", ")
    .replace('","', '", "', 4),
    "index.csv": FRAME.to_csv(),
    "float-levels.csv": FRAME.astype({"level": float}).to_csv(index=False),
    "quoted.tsv": delimited(delimiter="\t"),
    "excel-unicode.txt": delimited(delimiter="\t").encode("utf-16"),
    "big-endian.csv": ("\ufeff" + delimited()).encode("utf-16-be"),
    "rows.csv.gz": gzip.compress(delimited().encode()),
    "plain.jsonl": lines(),
    "windows.jsonl": lines(end="\r\n\r\n").encode("utf-8-sig"),
    "escaped.jsonl": lines(ascii=True),
    "text-levels.jsonl": lines(row | {"level": str(row["level"])} for row in ROWS),
    "float-levels.jsonl": lines(row | {"level": float(row["level"])} for row in ROWS),
    "mixed.jsonl": lines().replace('"1.10"', "1.10").replace('"level": 200', '"Level": "200"'),
    "label-lists.jsonl": lines(row | {"subtopics": row["subtopics"].split(", ")} for row in ROWS),
    "rows.jsonl.zst": pa.compress(lines().encode(), "zstd", asbytes=True),
    "array.jsonl": json.dumps(ROWS, indent=1),
    "array.json": json.dumps(ROWS),
    "lines.json": lines(),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}, indent=2),
    "pandas.json": FRAME.to_json(),
    "plain.xlsx": workbook([NAMES, *CELLS]),
    "sheets.xlsx": workbook(
        [["메모"], ["참고"]], [["제목"], [], NAMES, *CELLS[:4]], [NAMES, [], *CELLS[4:]]
    ),
    "plain.parquet": written(pq.write_table),
    "categories.parquet": FRAME.astype({"subject": "category", "level": "int16"}).to_parquet(),
    "rows.parquet.gz": gzip.compress(written(pq.write_table)),
    "rows.arrow": written(pyarrow.feather.write_feather),
}


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_values_as_written(name, tmp_path):
    assert rows_read(saved(tmp_path, name, FILES[name])) == ROWS


@pytest.mark.parametrize(
    "name",
    [
        "plain.csv",
        "blank-rows.csv",
        "title.csv",
        "padded.csv",
        "quoted.tsv",
        "plain.jsonl",
        "mixed.jsonl",
    ],
)
def test_blocks_may_end_anywhere(name, tmp_path, monkeypatch):
    path = saved(tmp_path, name, FILES[name])
    for size in range(300, 420, 7):
        monkeypatch.setattr(blocks, "BLOCK_BYTES", size)
        monkeypatch.setattr(blocks, "_HEAD_BYTES", 800)
        assert rows_read(path) == ROWS


def test_csv_equals_pythons_writer_on_random_cells(tmp_path):
    rng = random.Random(0)
    rows = [
        {
            name: "".join(rng.choices('가a ,"\n\r;', k=rng.randint(0, 8))) + "나"
            for name in ("question", "answer")
        }
        for _ in range(3000)
    ]
    assert rows_read(saved(tmp_path, "random.csv", delimited(rows, ["question", "answer"]))) == rows


@pytest.mark.parametrize("count", [1, 5000])
def test_korean_excels_cp949(count, tmp_path):
    rows = make_rows(count)
    assert rows_read(saved(tmp_path, "rows.csv", delimited(rows).encode("cp949"))) == rows


def test_tsv_without_quoting_keeps_its_quotes(tmp_path):
    path = saved(tmp_path, "rows.tsv", 'question\tanswer\n"안녕" 하고\t"열린 따옴표\n둘째\t답"\n')
    assert [list(row.values()) for row in rows_read(path)] == [
        ['"안녕" 하고', '"열린 따옴표'],
        ["둘째", '답"'],
    ]


def test_a_column_that_is_null_at_first(tmp_path):
    rows = [
        {"question": "질문" * 40, "subject": None if n < 50_000 else "Law", "answer": "답"}
        for n in range(50_002)
    ]
    assert rows_read(saved(tmp_path, "rows.jsonl", lines(rows))) == rows


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_field_longer_than_a_block(suffix, tmp_path):
    rows = [ROWS[0], ROWS[1] | {"answer": "가\n" * 3_000_000}, ROWS[2]]
    assert (
        rows_read(
            saved(tmp_path, f"rows.{suffix}", delimited(rows) if suffix == "csv" else lines(rows))
        )
        == rows
    )


def test_one_row_group_with_over_two_gigabytes_of_text(tmp_path):
    answers = pa.DictionaryArray.from_arrays(
        pa.repeat(pa.scalar(0, pa.int32()), 2300), ["a" * 1_000_000]
    )
    table = pa.table({"question": pa.repeat("질문", 2300), "answer": answers})
    pq.write_table(table, tmp_path / "big.parquet", store_schema=False)
    assert api.dedup(tmp_path / "big.parquet", tmp_path / "out").manifest.source.rows == 2300


def test_sources_in_memory():
    dataset = datasets.Dataset.from_list(ROWS)
    assert rows_read(dataset) == rows_read(FRAME) == rows_read(pa.Table.from_pylist(ROWS)) == ROWS
    assert rows_read(dataset.select([3, 1])) == [ROWS[3], ROWS[1]]
    assert (
        rows_read(pd.DataFrame({"question": ["하나", "둘"], "answer": ["답", 7]}))[1]["answer"]
        == "7"
    )


GOOD = '{"question": "질문", "answer": "답"}\n'
BROKEN = {
    "cut.jsonl": (GOOD + "\n" + GOOD[:20], "line 3: not valid JSON"),
    "high-surrogate.jsonl": (GOOD + GOOD.replace("답", r"\ud83d"), "line 2.*lone surrogate"),
    "low-surrogate.jsonl": (GOOD + GOOD.replace("답", r"\ude00"), "line 2.*lone surrogate"),
    "bytes.jsonl": (
        GOOD.encode() * 2 + GOOD.encode().replace(b"\xeb\x8b\xb5", b"\xff"),
        "line 3.*UTF-8",
    ),
    "scalar.jsonl": (GOOD + "7\n", "line 2: expected an object"),
    "null-line.jsonl": (GOOD + "null\n", "line 2"),
    "open-quote.csv": ('question,answer\n하나,답\n둘,"잘린 답\n셋,답\n', "line 3: a quote opens"),
    "stray-quote.csv": ('question,answer\n하나,"열림\n둘,"닫힘" 뒤\n', "line 2: text follows"),
    "ragged.csv": ('question,answer\n"두\n줄",답\n질문,답,더\n', "line 4: 3 cells"),
    "twice.csv": ("question,Question,answer\n가,나,다\n", "two columns named 'question'"),
    "cut.parquet": (FILES["plain.parquet"][:-40], "cannot be read"),
    "cut.csv.gz": (FILES["rows.csv.gz"][:-30], "cannot be read"),
    "cut.jsonl.zst": (FILES["rows.jsonl.zst"][:-30], "cannot be read"),
    "cut.arrow": (FILES["rows.arrow"][:-200], "cannot be read"),
    "cut.xlsx": (FILES["plain.xlsx"][:-200], "cannot be read"),
    "empty.jsonl": ("", "is empty"),
    "header-only.csv": ("question,answer\n", "is empty"),
    "rows.docx": ("text", "no format"),
    "huge.jsonl": (GOOD.replace("답", "a" * 10_000_001), "line 1.*over the limit"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_named_with_its_place(name, tmp_path):
    content, message = BROKEN[name]
    with pytest.raises(GlanError, match=f"{name}.*{message}"):
        rows_read(saved(tmp_path, name, content))


def test_csv_that_we_write_runs_no_formula_and_reads_back():
    cells = ["=1+1", "+가", "-2", "@x", " =y", "'=z", "보통", "it's"]
    data = csv_bytes(["label"], [[cell] for cell in cells])
    saved_cells = [row[0] for row in csv.reader(io.StringIO(data.decode("utf-8-sig")))][1:]
    assert data.startswith(b"\xef\xbb\xbf") and [cell[0] for cell in saved_cells] == [*"''''''보i"]
    assert list(map(unguarded, saved_cells)) == cells


@pytest.mark.parametrize(
    ("encoding", "question", "answer"),
    [
        ("cp1252", "Où est le café de la forêt ?", "Il est près de l’église, à côté du théâtre."),
        ("gb2312", "中国的首都是哪一座城市？", "中国的首都是北京，它位于华北平原的北部。"),
    ],
)
def test_other_encodings_are_no_korean_mojibake(encoding, question, answer, tmp_path):
    rows = [{"question": question, "answer": answer}] * 3
    path = saved(tmp_path, "rows.csv", delimited(rows, list(rows[0])).encode(encoding))
    assert rows_read(path) == rows_read(path, encoding=encoding) == rows


def test_neither_a_data_row_nor_a_table_in_a_cell_outranks_the_header(tmp_path):
    rows = [
        {"q": "question", "a": "answer"},
        {"q": "표", "a": "| question | answer | level |\n|a|b|c|"},
    ]
    path = saved(tmp_path, "rows.csv", delimited(rows, ["q", "a"]))
    found = rows_read(path, question_column="q", answer_column="a")
    assert [(row["question"], row["answer"]) for row in found] == [tuple(r.values()) for r in rows]


def test_stray_quotes_in_two_cells_swallow_no_rows(tmp_path):
    path = saved(tmp_path, "rows.tsv", 'question\tanswer\n하나\t"열림\n둘\t답\n셋\t닫힘"\n')
    assert [row["answer"] for row in rows_read(path)] == ['"열림', "답", '닫힘"']


def test_a_sheet_with_other_headings_is_read_too(tmp_path):
    book = workbook([NAMES, *CELLS], [["instruction", "output"], ["지시", "출력"]])
    assert rows_read(saved(tmp_path, "rows.xlsx", book))[-1]["question"] == "지시"


def test_column_wise_json_with_one_more_key(tmp_path):
    content = json.dumps({"version": "1", "question": ["하나", "둘"], "answer": ["가", "나"]})
    assert [row["answer"] for row in rows_read(saved(tmp_path, "rows.json", content))] == [
        "가",
        "나",
    ]


def test_a_document_is_parsed_once_and_only_one_is_kept(tmp_path, monkeypatch):
    parsed, read_document = [], json_records._read_document

    def counted(text):
        parsed.append(text.file.path.name)
        return read_document(text)

    monkeypatch.setattr(json_records, "_read_document", counted)
    for name in ("a.json", "b.json"):
        (tmp_path / name).write_text(json.dumps({"note": "a few words", "data": make_rows(3)}))
    corpus = open_corpus([tmp_path / "a.json", tmp_path / "b.json"], SourceOptions(), Runtime())
    next(corpus.shards())
    passes = [[type(piece) for _, piece in corpus.pieces()] for _ in range(2)]
    assert passes == [[Aside, Shard, Aside, Shard]] * 2
    assert parsed == ["a.json", "b.json", "b.json"]
