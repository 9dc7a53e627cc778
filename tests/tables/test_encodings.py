import gzip

import pytest

from glan import api
from support import CASES, LEAK, glan, read_jsonl, rows_read

EXAM = CASES / "exam.csv"
ENGLISH = "".join(f"What is {n} and one?,It is {n + 1}.\n" for n in range(400_000))
"""Longer than a block."""


def english_then(tail, folder):
    (folder / "rows.csv").write_bytes(f"question,answer\n{ENGLISH}".encode() + tail)
    return folder / "rows.csv"


def test_utf8_after_a_long_start_in_ascii(tmp_path):
    source = CASES / "files/english-first.jsonl.gz"
    result = api.clean(source, tmp_path / "out", benchmark=EXAM)
    lines = gzip.decompress(source.read_bytes()).splitlines(keepends=True)
    assert gzip.decompress(result.files[0].read_bytes()) == b"".join(lines[:-1])
    api.export(source, config="raw", format="alpaca", out=tmp_path / "rows.jsonl")
    assert read_jsonl(tmp_path / "rows.jsonl")[-2]["instruction"] == "Where is Renée’s café?"


def test_the_summary_names_another_encoding(tmp_path):
    source = CASES / "files/english-first-cp949.csv.gz"
    done = glan("clean", source, "--benchmark", EXAM, "--fail-on-leak", "--out", tmp_path)
    assert done.returncode == 1 and f"Read as cp949: {source.name}" in done.stdout
    cleaned = gzip.decompress((tmp_path / "cleaned" / source.name).read_bytes())
    assert gzip.decompress(source.read_bytes()).startswith(cleaned)
    assert LEAK not in cleaned.decode("cp949")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "é"),
        ("utf-8", LEAK),
        ("cp949", LEAK),
        ("cp1252", "Renée’s café — naïve"),
        ("gb18030", "中国的首都是北京，它位于华北平原的北部。"),
        ("cp932", "日本の首都はどこですか。東京です。"),
    ],
)
def test_bytes_beyond_the_first_block_decide(encoding, text, tmp_path):
    source = english_then(f"{text},ok\n".encode(encoding), tmp_path)
    assert rows_read(source)[-1] == {"question": text, "answer": "ok"}


@pytest.mark.parametrize(
    ("first", "later"), [("utf-8", "cp949"), ("cp1252", "cp949"), ("cp1252", "utf-8")]
)
def test_two_encodings_in_one_file_are_refused(first, later, tmp_path):
    start = "question,answer\n" + "Où est le café ?,Près de l’église.\n" * 3000
    (tmp_path / "rows.csv").write_bytes(start.encode(first) + f"{LEAK},답\n".encode(later))
    with pytest.raises(api.GlanError, match=r"rows\.csv.*--encoding"):
        rows_read(tmp_path / "rows.csv")


@pytest.mark.parametrize(
    ("encoding", "named"),
    [("utf-16-le", None), ("utf-32", None), ("iso2022_kr", "iso2022_kr"), ("utf-8", "cp949")],
)
def test_a_named_encoding_is_for_files_that_are_not_unicode(encoding, named, tmp_path):
    (tmp_path / "rows.csv").write_bytes(f"question,answer\n{LEAK},답\n".encode(encoding))
    assert rows_read(tmp_path / "rows.csv", encoding=named) == [{"question": LEAK, "answer": "답"}]
