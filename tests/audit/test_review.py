import datasets
import pytest

from glan import api
from glan.audit.review import entries
from support import CASES, EXAM, LEAK, SAMPLE, make_rows, read_csv, snapshot, write_jsonl

CASE_EXAM = CASES / "exam.csv"
NEARLY = LEAK.replace("상평통보가", "동전이").replace("나타난", "생긴")


@pytest.fixture
def audited(tmp_path):
    """Row 1 is doubtful, and rows 2 and 4 are flagged."""
    first = [{"id": f"a-{n}", **row} for n, row in enumerate(make_rows(3))]
    first[1]["question"], first[2]["answer"] = NEARLY, LEAK
    second = make_rows(3, seed=1)
    second[1] |= {"question": LEAK, "note": LEAK}
    sources = [write_jsonl(tmp_path / f"{n}.jsonl", r) for n, r in (("a", first), ("b", second))]
    return lambda **flags: api.refresh(sources, tmp_path / "out", benchmark=CASE_EXAM, **flags)


def states(page):
    return page.locator("#track .state").all_inner_texts()


def saved(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return path


def test_the_whole_loop(audited, page, tmp_path):
    def trained_on():
        return sorted(datasets.load_dataset(str(tmp_path / "out"), "sft", split="all")["id"])

    page.goto(audited().audit.review_page.as_uri())
    assert trained_on() == [0, 1, 3, 5] and states(page) == ["For review", "Flagged", "Flagged"]
    page.keyboard.press("l")
    page.click("#clean")
    page.keyboard.press("c")
    page.keyboard.press("u")
    page.reload()
    assert states(page) == ["Leak", "Clean", "Flagged"]

    result = audited(decisions=saved(page, tmp_path / "decisions.csv")).audit.manifest
    assert trained_on() == [0, 2, 3, 5]
    assert (result.decisions.added, result.decisions.overruled, result.review_pairs) == (1, 1, 0)
    assert "Flags overruled: 1. Flags added: 1." in (tmp_path / "out/README.md").read_text("utf-8")
    page.reload()
    assert states(page) == ["Leak", "Clean", "Flagged"] and "not yet" not in page.inner_text(
        "#count"
    )

    page.keyboard.press("l")  # a second press takes a decision back
    audited(decisions=saved(page, tmp_path / "decisions.csv"))
    assert trained_on() == [0, 1, 2, 3, 5]


def test_an_entry_shows_its_source_id_field_answer_and_reason(audited, page):
    page.goto(audited().audit.review_page.as_uri())
    page.keyboard.press("j")
    detail = page.inner_text("#detail")
    assert "a.jsonl, row 2, id a-2" in detail and "The row holds the item's question" in detail
    assert read_csv(CASE_EXAM)[0]["A"] in detail.partition("Right answer")[2]
    assert LEAK.rstrip("?") in page.locator("#detail mark").all_inner_texts()


def test_a_row_is_shown_by_its_place_in_its_own_file(audited, page, tmp_path):
    result = audited()
    page.goto(result.audit.review_page.as_uri())
    page.fill("#search", "b.jsonl, row 1")
    assert "b.jsonl, row 1" in page.inner_text("#detail") and "row 4" not in page.inner_text("main")
    page.click("#leak")
    (line,) = read_csv(saved(page, tmp_path / "decisions.csv"))
    match = result.audit.matches.filter(result.audit.matches["flagged"]).sort_by("row")[-1:]
    address = [line["row"], line["source"], line["source_row"]]
    assert (
        address
        == [str(match[n][0]) for n in ("row", "source", "source_row")]
        == ["4", "b.jsonl", "1"]
    )


def test_filters_and_search(audited, page):
    page.goto(audited().audit.review_page.as_uri())
    for control, label, count in [
        ("source", "b.jsonl", 1),
        ("verdict", "Flagged", 2),
        ("layer", "jaccard", 1),
        ("benchmark", "exam", 3),
    ]:
        page.select_option(f"#{control}", label=label)
        assert len(states(page)) == count
        page.select_option(f"#{control}", index=0)
    page.fill("#search", "동전이 전국으로")
    assert states(page) == ["For review"]


def test_the_page_the_manifest_and_the_card_agree(audited, page, tmp_path):
    audit = audited().audit
    page.goto(audit.review_page.as_uri())
    b = audit.manifest.benchmarks[0]
    counts = list(map(str, (b.unjudgeable_items, b.flagged_items, b.flagged_rows, b.review_pairs)))
    assert page.locator("#benchmarks td").all_inner_texts()[-4:] == counts == ["0", "1", "2", "1"]
    assert f"| {' | '.join(counts)} |" in (tmp_path / "out/README.md").read_text("utf-8")
    assert page.locator("#sources td").all_inner_texts()[:4] == ["a.jsonl", "3", "1", "exam 1"]


def test_corpus_text_stays_text_in_the_page_and_the_csv(page, tmp_path):
    attack = "</script><img src=x onerror=\"document.title = 'run'\">"
    exam = tmp_path / "=cmd().csv"
    exam.write_bytes(CASE_EXAM.read_bytes())
    rows = [{"id": attack, attack: f"{attack} {LEAK}"}]
    result = api.audit(rows, tmp_path / "out", benchmark=exam)
    page.goto(result.review_page.as_uri())
    page.keyboard.press("c")
    assert page.title().startswith("Audit review") and attack in page.inner_text("#detail")
    decisions = saved(page, tmp_path / "decisions.csv")
    assert read_csv(decisions)[0]["benchmark"] == "'=cmd()"
    assert (
        api.audit(rows, tmp_path / "out", benchmark=exam, decisions=decisions).manifest.flagged_rows
        == 0
    )


def test_only_entries_in_view_exist_and_those_left_out_are_counted(page, tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "MOST_ENTRIES", 2000)
    rows = [{"text": f"{n} {LEAK}"} for n in range(2500)]
    page.goto(api.audit(rows, tmp_path, benchmark=CASE_EXAM).review_page.as_uri())
    assert "500 more pairs are left out" in page.inner_text("header") and len(states(page)) < 40
    page.evaluate("document.getElementById('list').scrollTop = 1e9")
    page.wait_for_selector(f".entry[style*='top: {1999 * 56}px']")


def test_a_translation_marks_its_passage_and_shared_numbers(page, tmp_path):
    result = api.demo(tmp_path, layers="all").audit
    page.goto(result.review_page.as_uri())
    page.fill("#search", "row 26")
    assert "in another language" in page.inner_text("#detail")
    assert {"three", "세 배", "45"} <= set(page.locator("mark.number").all_inner_texts())


def test_benchmark_text_is_in_the_review_folder_alone(tmp_path):
    api.refresh(SAMPLE, tmp_path, benchmark=EXAM)
    stem = read_csv(EXAM)[0]["question"].encode()
    holders = [name for name, data in snapshot(tmp_path).items() if stem in data]
    assert "review/index.html" in holders
    assert all(name.startswith(("review/", "data/")) for name in holders)
