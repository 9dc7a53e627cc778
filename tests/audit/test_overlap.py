import random

import numpy as np
import pytest

from bench.recall import audited
from glan import api
from glan.audit.benchmarks import load_benchmarks
from glan.audit.items import Item
from glan.audit.options import AuditOptions
from glan.audit.planting import PLANTS, written_out
from glan.audit.probes import make_probes
from glan.audit.verdict import best_window
from support import make_rows, prose, shared, words

STOCK = "다음 중 옳은 것은?"


def flags(rows, items):
    return audited(rows, items)[1]


def made_items(rng, count):
    return [
        Item(f"{words(rng, 14)}?", options=tuple(words(rng, 5) for _ in range(4)))
        for _ in range(count)
    ]


@pytest.mark.parametrize(("alphabet", "gram"), [("뷁쀍똠", 4), ("xxxxxy", 13)])
def test_the_sliding_window_equals_trying_every_window(alphabet, gram):
    rng = random.Random(0)
    for _ in range(150):
        stem, text = (
            "".join(rng.choices(alphabet, k=rng.randint(*sizes)))
            for sizes in ((gram + 1, 30), (1, 250))
        )
        window, best = len(stem) * 3 // 2 + 50, 0
        for end in range(gram, len(text) + 1):
            held = {text[i - gram : i] for i in range(max(gram, end - window + 1), end + 1)}
            starts = [i for i in range(len(stem) - gram + 1) if stem[i : i + gram] in held]
            best = max(best, len({start + k for start in starts for k in range(gram)}))
        codes = np.array([ord(char) for char in text], np.uint32)
        probes = make_probes([Item(stem)], np.zeros(1, int))
        assert best_window(probes, 0, codes)[0] == best / len(stem)


@pytest.mark.parametrize("few_grams", [0, 10**6], ids=["large benchmark", "small benchmark"])
@pytest.mark.parametrize("kind", PLANTS)
def test_each_kind_of_leak_flags_its_row_and_no_other(kind, few_grams, monkeypatch):
    monkeypatch.setattr("glan.audit.overlap._FEW_GRAMS", few_grams)
    rng = random.Random(kind)
    items, rows = made_items(rng, 30), [(row["question"], row["answer"]) for row in make_rows(60)]
    rows[30:] = [PLANTS[kind](item, host, rng) for item, host in zip(items, rows[30:], strict=True)]
    assert flags(rows, items) == {(item, 30 + item) for item in range(30)}


def test_a_stock_stem_is_judged_by_its_options():
    rng = random.Random(0)
    items = [item._replace(stem=STOCK) for item in made_items(rng, 3)]
    rows = [
        (STOCK, "네."),
        (items[0].options[0], items[0].options[1]),
        ("질문", written_out(items[1])),
    ]
    assert flags(rows, items) == {(1, 2)}


def test_one_option_does_not_stand_for_its_near_twins():
    rng = random.Random(0)
    common = words(rng, 12)
    item = Item(STOCK, options=tuple(f"{common} {words(rng, 1)}" for _ in range(4)))
    assert flags([("질문", item.options[0]), ("질문", written_out(item))], [item]) == {(0, 1)}


def test_a_short_stem_with_other_options_flags_neither_item():
    rng = random.Random(0)
    items = [item._replace(stem=words(rng, 5)) for item in made_items(rng, 2)]
    assert (
        flags([("질문", written_out(items[0]._replace(options=items[1].options)))], items) == set()
    )


def test_short_options_count_only_after_the_exams_wording():
    item = Item("형벌 가운데 재산형이 아닌 것은?", options=("벌금", "과료", "몰수", "구류"))
    rows = [
        ("질문", "형벌 가운데 벌금, 과료, 몰수, 구류는 가볍다."),
        (written_out(item), "구류입니다."),
    ]
    assert flags(rows, [item]) == {(0, 1)}


def test_parts_far_apart_are_no_leak():
    rng = random.Random(0)
    item = made_items(rng, 1)[0]._replace(stem=STOCK)
    assert (
        flags([("질문", written_out(item, notes=[prose(rng, 60) for _ in range(4)]))], [item])
        == set()
    )


def test_a_passage_alone_goes_to_review_and_with_its_stem_is_a_leak():
    rng = random.Random(0)
    items = [Item(words(rng, 4), prose(rng, 5)) for _ in range(2)]
    result, flagged = audited(
        [
            ("질문", items[0].passage),
            (items[1].stem, items[1].passage),
            (items[0].stem + " 등을 묻는다", "답"),
        ],
        items,
    )
    assert flagged == {(1, 1)}
    assert result.manifest.benchmarks[0].passage_only_items == 1


def test_a_leak_that_fills_the_corpus_is_not_taken_for_boilerplate(monkeypatch):
    monkeypatch.setattr("glan.audit.overlap._FEW_GRAMS", 0)
    items = made_items(random.Random(0), 2)
    assert len(flags([(f"{n}번", written_out(items[0])) for n in range(3000)], items)) == 3000


def test_copies_of_an_item_do_not_make_it_stock():
    item = made_items(random.Random(0), 1)[0]
    assert flags([("질문", item.stem)], [item] * 8) == {(copy, 0) for copy in range(8)}


def test_a_leak_is_found_deep_in_an_endless_answer():
    item = made_items(random.Random(0), 1)[0]
    assert flags([("질문", (item.options[0] + " ") * 100_000 + written_out(item))], [item]) == {
        (0, 0)
    }


def test_english_needs_longer_runs_than_hangul():
    item = Item(
        "Which enzyme unwinds the double helix ahead of the replication fork in bacterial cells?"
    )
    rows = [
        ("q", "Bacterial replication needs several enzymes, and the helix is unwound by one."),
        ("q", f"So: {item.stem.upper()}"),
    ]
    assert flags(rows, [item]) == {(0, 1)}


def test_english_that_shares_only_vocabulary_is_no_leak():
    item = Item(
        "Which membrane proteins transport electrons throughout oxidative respiration?",
        options=("Cytochrome complexes", "Potassium channels", "Hormone receptors"),
    )
    text = (
        "In oxidative respiration, electrons pass between complexes of membrane proteins, such "
        "as a cytochrome. Throughout the cell, channels transport potassium."
    )
    assert flags([("q", text), ("q", written_out(item))], [item]) == {(0, 1)}


@pytest.mark.parametrize("few_grams", [0, 10**6], ids=["large benchmark", "small benchmark"])
@pytest.mark.parametrize(
    ("alphabet", "most"), [("ijklmnopqrstuvwxyz", 17), ("뷁쀍똠햏꿻쒧퓛뙇", 6), ("뷁쀍똠xyz12", 9)]
)
def test_every_whole_copy_of_an_item_that_can_be_judged_is_flagged(
    alphabet, most, few_grams, monkeypatch
):
    monkeypatch.setattr("glan.audit.overlap._FEW_GRAMS", few_grams)
    rng = random.Random(0)

    def part():
        return "".join(rng.choices(alphabet, k=rng.randint(0, most))) + "?"

    # Short parts, so that an item's few seeds often lie side by side.
    items = [Item(part(), options=tuple(part() for _ in range(4))) for _ in range(400)]
    result, flagged = audited([PLANTS["reordered"](i, ("질문", "답"), rng) for i in items], items)
    judged = len(items) - result.manifest.benchmarks[0].unjudgeable_items
    assert sum(item == row for item, row in flagged) == judged > 100


def test_an_item_that_cannot_be_judged_is_never_clean(tmp_path):
    import pyarrow as pa

    exam = pa.table({"question": [STOCK], "a": ["ㄱ, ㄴ"], "b": ["ㄴ, ㄷ"]})
    result = api.audit(make_rows(3), tmp_path, benchmark=exam, fail_on_leak=True)
    assert result.manifest.benchmarks[0].unjudgeable_items == 1
    assert "could be judged" in result.failure


def test_the_audit_measures_its_own_recall(demo, tmp_path):
    from support import EXAM, SAMPLE

    assert all(found.flagged == found.planted > 0 for found in demo.audit.manifest.recall.values())
    alone = api.audit(SAMPLE, tmp_path, benchmark=EXAM, layers="jaccard").manifest.recall
    assert alone["in_answer"].flagged == 0 < alone["stem_as_question"].flagged


def test_real_items_are_found_and_nearly_all_can_be_judged():
    rng = random.Random(0)
    items = load_benchmarks(AuditOptions(benchmark=shared("kmmlu/Criminal-Law-test.csv")))[0].items
    result, flagged = audited(
        [PLANTS["reordered"](item, (prose(rng, 5), prose(rng, 20)), rng) for item in items], items
    )
    unjudged = result.manifest.benchmarks[0].unjudgeable_items
    assert unjudged < 0.05 * len(items)
    assert sum((item, item) in flagged for item in range(len(items))) >= len(items) - unjudged
