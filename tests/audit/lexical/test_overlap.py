import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from glan import api
from glan.audit.benchmarks.items import Item
from glan.audit.benchmarks.loading import load_benchmarks
from glan.audit.planting import PLANTS, written_out
from support import EXAM, SAMPLE, audited, exam_of, flagged_pairs, make_rows, prose, shared, words

STOCK = ("다음 중 옳은 것은?",)


def flags(rows, items):
    return flagged_pairs(audited(rows, items))


def made_items(rng, count):
    every = ([words(rng, 5) for _ in range(4)] for _ in range(count))
    return [Item((f"{words(rng, 14)}?",), "", tuple(options), options[1]) for options in every]


@pytest.mark.parametrize("form", PLANTS)
def test_each_form_of_leak_flags_its_row_and_no_other(form):
    rng = random.Random(form)
    items, rows = made_items(rng, 30), [(row["question"], row["answer"]) for row in make_rows(60)]
    rows[30:] = [PLANTS[form](item, host, rng) for item, host in zip(items, rows[30:], strict=True)]
    assert flags(rows, items) == {(item, 30 + item) for item in range(30)}


def common_items(rng, count):
    """Every word is in dozens of items, so only their order is any item's own."""
    phrases = [words(rng, 2) for _ in range(12)]

    def text(size):
        return " ".join(rng.choices(phrases, k=size))

    every = (rng.sample(phrases, 4) for _ in range(count))
    return [Item((text(rng.randint(1, 4)),), "", tuple(options), options[0]) for options in every]


@pytest.mark.parametrize("form", ["whole", "spread", "reordered"])
def test_a_whole_copy_is_flagged_whatever_it_shares_with_other_items(form):
    rng = random.Random(0)
    items = common_items(rng, 300)
    found = flags([PLANTS[form](item, ("질문", "답"), rng) for item in items], items)
    assert {(item, item) for item in range(300)} <= found


@pytest.mark.parametrize("seed", range(3))
def test_repeating_items_or_adding_a_benchmark_removes_no_flag(seed, tmp_path):
    rng = random.Random(seed)
    items = made_items(rng, 20) + common_items(rng, 60)
    rows = [PLANTS[form](item, ("질문", prose(rng, 3)), rng) for form in PLANTS for item in items]
    alone = flags(rows, items)
    assert len(alone) > len(rows) / 2
    assert alone <= flags(rows, items + rng.choices(items, k=900))
    others = [item._replace(stems=(words(rng, 3),)) for item in items for _ in range(10)]
    for name, own in (("a", items), ("b", items + others)):
        pq.write_table(pa.Table.from_pylist(exam_of(own)), tmp_path / f"{name}.parquet")
    both = api.audit(rows, tmp_path / "out", benchmark=sorted(tmp_path.glob("*.parquet")))
    own = [m for m in both.matches.to_pylist() if m["flagged"] and m["benchmark"] == "a"]
    assert {(m["item"], m["row"]) for m in own} == alone


def test_a_stem_is_a_leak_with_its_right_answer_and_not_with_a_wrong_one():
    item = Item(
        ("삼투 현상이 일어나는 막은?",),
        "",
        ("선택적 투과성 반투막", "단단한 세포벽"),
        "선택적 투과성 반투막",
    )
    rows = [(item.stem, f"정답은 {option}입니다.") for option in item.options]
    assert flags(rows, [item]) == {(0, 0)}


def test_a_sister_item_with_another_answer_goes_to_review():
    item = made_items(random.Random(0), 1)[0]._replace(stems=STOCK)
    changed = (item.options[0], f"아닌 {item.options[1].partition(' ')[2]}", *item.options[2:])
    sister = written_out(item._replace(options=changed))
    result = audited([(sister, f"정답: {changed[at]}") for at in (1, 2)], [item])
    assert (
        flagged_pairs(result) == {(0, 0)} and "other_answer" in result.matches["reason"].to_pylist()
    )


def test_numeric_options_alone_never_flag():
    item = Item(
        (words(random.Random(0), 6),), "", ("1000만 원", "2000만 원", "3000만 원", "5000만 원")
    )
    assert flags([("벌금은?", ", ".join(item.options))], [item]) == set()


def test_other_numbers_make_another_problem():
    stem = "농부가 사과 {}개를 상자 6개에 똑같이 나누어 담은 뒤 "
    stem += "상자 두 개를 이웃에게 주었다면 남은 사과는 모두 몇 개인가?"
    result = audited([(stem.format(count), "답") for count in (48, 72)], [Item((stem.format(48),))])
    assert flagged_pairs(result) == {(0, 0)} and result.manifest.review_pairs == 1


def test_each_turn_can_leak_alone_unless_it_is_a_stock_follow_up(tmp_path):
    rng = random.Random(0)
    turns = [
        [words(rng, 9), words(rng, 9)],
        [words(rng, 9), "이전 답변을 더 자세히 설명해 주세요."],
    ]
    rows = [{"text": turn} for own in turns for turn in own]
    result = api.audit(rows, tmp_path, benchmark=pa.table({"turns": turns}))
    assert flagged_pairs(result) == {(0, 0), (0, 1), (1, 2)}


def test_a_short_sentence_counts_as_the_subject_of_a_prompt_and_not_in_prose():
    item = Item(("배송이 빠르고 포장이 꼼꼼해요",))
    rows = [
        (f"감정을 분류하세요: {item.stem}", "긍정"),
        ("후기", f"대체로 {item.stem} 라고들 합니다"),
    ]
    assert flags(rows, [item]) == {(0, 0)}


def test_a_stock_stem_is_judged_by_its_options():
    rng = random.Random(0)
    items = [item._replace(stems=STOCK) for item in made_items(rng, 3)]
    rows = [
        (*STOCK, "네."),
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
    items = [item._replace(stems=(words(rng, 3),)) for item in made_items(rng, 2)]
    assert (
        flags([("질문", written_out(items[0]._replace(options=items[1].options)))], items) == set()
    )


def test_short_options_count_only_after_the_exams_wording():
    item = Item(("형벌 가운데 재산형이 아닌 것은?",), options=("벌금", "과료", "몰수", "구류"))
    rows = [
        ("질문", "형벌 가운데 벌금, 과료, 몰수, 구류는 가볍다."),
        (written_out(item), "구류입니다."),
    ]
    assert flags(rows, [item]) == {(0, 1)}


def test_parts_far_apart_are_no_leak():
    rng = random.Random(0)
    item = made_items(rng, 1)[0]._replace(stems=STOCK, answer="")
    text = "".join(f"{part} {prose(rng, 90)}" for part in (*STOCK, *item.options))
    assert flags([("질문", text)], [item]) == set()


def test_a_passage_alone_goes_to_review_and_with_its_stem_is_a_leak():
    rng = random.Random(0)
    items = [Item((words(rng, 4),), prose(rng, 5)) for _ in range(2)]
    result = audited(
        [
            ("질문", items[0].passage),
            (items[1].stem, items[1].passage),
            (items[0].stem + " 등을 묻는다", "답"),
        ],
        items,
    )
    assert flagged_pairs(result) == {(1, 1)}
    assert result.manifest.benchmarks[0].passage_only_items == 1


def test_a_leak_that_fills_the_corpus_is_not_taken_for_boilerplate():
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
        ("Which enzyme unwinds the double helix ahead of the replication fork in bacterial cells?",)
    )
    rows = [
        ("q", "Bacterial replication needs several enzymes, and the helix is unwound by one."),
        ("q", f"So: {item.stem.upper()}"),
    ]
    assert flags(rows, [item]) == {(0, 1)}


def test_english_that_shares_only_vocabulary_is_no_leak():
    item = Item(
        ("Which membrane proteins transport electrons throughout oxidative respiration?",),
        options=("Cytochrome complexes", "Potassium channels", "Hormone receptors"),
    )
    text = (
        "In oxidative respiration, electrons pass between complexes of membrane proteins, such "
        "as a cytochrome. Throughout the cell, channels transport potassium."
    )
    assert flags([("q", text), ("q", written_out(item))], [item]) == {(0, 1)}


@pytest.mark.parametrize(
    ("alphabet", "most"), [("ijklmnopqrstuvwxyz", 17), ("뷁쀍똠햏꿻쒧퓛뙇", 6), ("뷁쀍똠xyz12", 9)]
)
def test_every_whole_copy_of_an_item_that_can_be_judged_is_flagged(alphabet, most):
    rng = random.Random(0)

    def part():
        return "".join(rng.choices(alphabet, k=rng.randint(0, most))) + "?"

    # Short parts, so that an item's few seeds often lie side by side.
    items = [Item((part(),), options=tuple(part() for _ in range(4))) for _ in range(400)]
    result = audited([PLANTS["reordered"](i, ("질문", "답"), rng) for i in items], items)
    judged = len(items) - result.manifest.benchmarks[0].unjudgeable_items
    assert sum(item == row for item, row in flagged_pairs(result)) == judged > 300


def test_an_item_that_cannot_be_judged_is_never_clean(tmp_path):
    exam = pa.table({"question": ["값은?"], "a": ["1"], "b": ["2"]})
    result = api.audit(make_rows(3), tmp_path, benchmark=exam, fail_on_leak=True)
    assert result.manifest.benchmarks[0].unjudgeable_items == 1
    assert "could be judged" in result.failure


def test_the_audit_measures_its_own_recall_over_every_item(demo, tmp_path):
    recall = {form: found.flagged for form, found in demo.audit.manifest.recall.items()}
    # One item is a stock stem with ㄱ, ㄴ for options, so only its exact copy is its own.
    assert recall == dict.fromkeys(PLANTS, 11) | dict.fromkeys(
        ("with_answer", "edited", "worked"), 10
    )
    alone = api.audit(SAMPLE, tmp_path, benchmark=EXAM, layers="jaccard").manifest.recall
    assert alone["worked"].flagged == 0 < alone["with_answer"].flagged
    items = made_items(random.Random(0), 6) + [Item((f"{n}은?",)) for n in range(4)]
    whole = audited(make_rows(5), items).manifest.recall["whole"]
    assert (whole.flagged, whole.planted) == (6, 10)


def test_real_items_are_all_found():
    rng = random.Random(0)
    items = load_benchmarks(shared("kmmlu/Criminal-Law-test.csv"))[0].items
    rows = [PLANTS["reordered"](item, (prose(rng, 5), prose(rng, 20)), rng) for item in items]
    assert {(item, item) for item in range(200)} <= flags(rows, items)


def test_real_answers_are_not_flagged_by_real_exams(tmp_path):
    exams = [shared(f"exams/{name}.parquet") for name in ("licence-exams", "mmlu")]
    result = api.audit(shared("corpora/korean-answers.parquet"), tmp_path, benchmark=exams)
    assert result.manifest.flagged_items <= 5  # one in 10,000
    assert result.manifest.benchmarks[0].unjudgeable_items < 0.005 * 39_667
