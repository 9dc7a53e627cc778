"""Maths, code and templates: an item is what tells it from its siblings."""

import random
import re
from itertools import permutations

import pytest

from bench import published, verdicts
from glan import api
from glan.audit.benchmarks.items import Item
from glan.audit.lexical.thresholds import DIGEST, LIMITS
from glan.audit.lexical.wrapping import wrappings_of
from glan.audit.planting import written_out
from glan.text.spellings import readings
from support import CASES, audited, flagged_pairs, flagged_rows, make_rows, shared, words

VERDICT = CASES / "verdict"


def flags(texts, items):
    return flagged_pairs(audited([(text, "모르겠습니다.") for text in texts], items))


@pytest.mark.parametrize(
    ("case", "rows"),
    [
        ("signs", []),
        ("all-numbers-changed", []),
        ("symbols-only", []),
        ("body-question", []),
        ("general-instruction", [1]),
        ("wrapped-benchmark", range(4)),
        ("latex-respelt", range(8)),
        ("hanja-gloss", range(2)),
        ("code-docstring", range(4)),
    ],
)
def test_each_case_flags_its_leaks_alone(case, rows, tmp_path):
    exam = VERDICT / f"{case}-items.jsonl"
    result = api.audit(VERDICT / f"{case}.jsonl", tmp_path, benchmark=exam)
    assert flagged_rows(result) == set(rows)
    whole = result.manifest.recall["whole"]
    assert whole.flagged == whole.planted


@pytest.mark.parametrize(
    ("case", "name", "path"),
    [
        ("stock-with-passage", "haerae=", "exams/haerae"),
        ("marks-only", "", "kmmlu/Criminal-Law-test.csv"),
    ],
)
def test_a_real_exams_stock_wording_flags_no_other_question(case, name, path, tmp_path):
    result = api.audit(VERDICT / f"{case}.jsonl", tmp_path, benchmark=f"{name}{shared(path)}")
    assert not flagged_rows(result)


@pytest.mark.parametrize(
    ("formula", "respelt", "others"),
    [
        ("x^2-7x+12", ["x² − 7x + 12", "x^{2}-7 x+12"], ["x^2+7x-12", "x^2-7x+1.2", "x^2-7x+12y"]),
        (r"\frac{x+1}{2}", ["(x+1)/2", r"\dfrac{x + 1}2"], [r"\frac{x-1}{2}", "-(x+1)/2"]),
        ("2(x+3)", [r"2\left(x+3\right)", r"2 \cdot (x+3)"], ["2x+3", "2^(x+3)y", "12(x+3)"]),
        ("2^{n+1}", ["2ⁿ⁺¹", "2^(n+1)"], ["2^{n}+1", "2_{n+1}", "2^{n-1}"]),
        (r"y^{\prime \prime}+y", ["y''+y", "y″+y"], ["y'+y", "y+y", "y''+y'"]),
        (r"\sin x \le 0.5", ["sin(x) ≤ 0.5", r"\sin x\leq0.5"], [r"\cos x \le 0.5", "sin x ≥ 0.5"]),
    ],
)
def test_spelling_changes_no_formula_and_any_sign_does(formula, respelt, others):
    stem = "Describe, for a reader who has just begun algebra, everything about ${}$."
    rows = [stem.format(each) for each in (formula, *respelt, *others)]
    assert flags(rows, [Item((stem.format(formula),))]) == {(0, n) for n in range(1 + len(respelt))}


def test_a_row_that_has_the_item_beside_its_sibling_is_flagged():
    item = Item(("Find every real solution of $x^2 - 7x + 12 = 0$.",))
    assert flags([f"{item.stem.replace('-', '+')}\n{item.stem}"], [item]) == {(0, 0)}


def test_a_copy_without_any_punctuation_is_flagged():
    item = Item(("A rope of 12.5 metres is cut into 5 equal pieces. How long is each piece?",))
    assert flags([re.sub(r"[^\w ]", "", item.stem)], [item]) == {(0, 0)}


@pytest.mark.parametrize("options", [(), ("12개", "15개", "18개", "24개")])
def test_no_number_of_changed_numbers_is_flagged(options):
    rng, items, rows = random.Random(0), [], []
    for _ in range(40):
        pieces = [rng.choice([" ", ", ", f" {words(rng, rng.randint(1, 5))} "]) for _ in range(6)]
        start, numbers = words(rng, 8), rng.sample(range(1, 500), 6)

        def asked(changed, pieces=pieces, start=start, numbers=numbers):
            parts = (
                f"{pieces[at]}{n * 3 + 1 if at in changed else n}" for at, n in enumerate(numbers)
            )
            return Item((f"{start}{''.join(parts)}?",), options=options)

        items.append(asked([]))
        rows += [written_out(asked(rng.sample(range(6), count))) for count in range(7)]
    assert flags(rows, items) == {(item, 7 * item) for item in range(40)}


def swaps():
    story = "Ann, Bob and Eve each hold a ball. {} and {} swap balls. Then {} and {} swap balls. "
    story += "At the end of the game, which ball does {} hold?"
    pairs, names = list(permutations(["Ann", "Bob", "Eve"], 2)), ("Ann", "Bob", "Eve")
    stems = [story.format(*a, *b, name) for a in pairs for b in pairs for name in names]
    return [
        Item((stem,), options=("the red ball", "the blue ball", "the green ball")) for stem in stems
    ]


def exercises():
    ends, kinds = ("largest", "smallest", "first", "last"), ("even", "odd", "prime", "negative")
    return [
        Item((f"Write a function to find the {end} {kind} number in the given {holder}.",))
        for end in ends
        for kind in kinds
        for holder in ("list", "tuple", "list of lists", "matrix")
    ]


def questions_on_passages():
    rng = random.Random(0)
    passages = [(words(rng, 30), words(rng, 6)) for _ in range(30)]
    return [
        Item((f"{topic} {asked}?",), passage)
        for passage, topic in passages
        for asked in ("누구인가", "언제인가", "어디인가", "얼마인가")
    ]


@pytest.mark.parametrize("family", [swaps, exercises, questions_on_passages])
def test_an_item_of_a_family_is_flagged_by_its_copy_and_by_no_sibling(family):
    every = family()
    result = audited([(written_out(item), "네.") for item in every], every[::2])
    assert flagged_pairs(result) == {(n, 2 * n) for n in range(len(every[::2]))}


def test_the_instruction_of_each_subject_is_learnt(tmp_path):
    rng = random.Random(0)
    prompts = {"a": "다음 문제를 단계별로 푸시오.\n{}\n답만 쓰시오.", "b": "Translate this: {}"}
    problems = [(subject, f"{words(rng, 8)}?") for subject in prompts for _ in range(20)]
    exam = [{"subject": name, "question": prompts[name].format(text)} for name, text in problems]
    rows = [text for _, text in problems] + [
        each.format(words(rng, 8)) for each in prompts.values()
    ]
    result = api.audit([{"text": text} for text in rows], tmp_path, benchmark=[exam])
    assert flagged_pairs(result) == {(n, n) for n in range(40)}


def test_a_wrapping_is_whole_words_that_most_stems_share():
    rng = random.Random(0)
    for _ in range(200):
        opening, closing = (rng.choice(["", f"{words(rng, rng.randint(1, 9))}."]) for _ in range(2))
        inside = {f"{words(rng, 1)} {words(rng, 5)}" for _ in range(rng.randint(3, 60))}
        found = wrappings_of({f"{opening}\n{text}\n{closing}".strip() for text in inside})
        bare = {levels[-1].inside(stem) for stem, levels in found.items()}
        assert bare == (inside if opening or closing else set())


def test_a_solution_is_a_leak_if_it_is_long_enough_to_be_its_own():
    rng = random.Random(0)
    steps = f"{words(rng, 15)} 48/2 = <<48/2=24>>24 {words(rng, 15)}\n#### 24"
    items = [Item((words(rng, 9),), answer=text) for text in (steps, "return sorted(set(items))")]
    rows = [re.sub(r"<<.*>>|\n.*", "", steps), items[1].answer]
    result = audited([("예시를 보여 줘.", text) for text in rows], items)
    assert flagged_pairs(result) == {(0, 0)} and "solution" in result.matches["reason"].to_pylist()


def test_a_docstring_is_a_leak_in_another_language_unless_it_is_generic():
    long = (
        "Count how often a sensor reading exceeds the one just before it by more than the margin."
    )
    python = (
        'def {}(values: list[float]) -> int:\n    """ {}\n    >>> {}([1.0, 3.0])\n    1\n    """'
    )
    items = [
        Item((python.format(name, text, name),))
        for name, text in (("rises", long), ("size", "Return the length of the list."))
    ]
    rows = [
        f"// {long}\nfunction rises(values) {{",
        "Return the length of the list.\nfunction size(values) {",
    ]
    assert flags(rows, items) == {(0, 0)}


def test_any_mixture_of_signs_and_letters_is_judged():
    """`make bounds` runs this with every index checked."""
    rng = random.Random(0)
    pieces = [*readings(), *[*"가나다라 xyab 0123 (債) 😀\n"] * 30]

    def text():
        return "?" + "".join(rng.choices(pieces, k=rng.choice([0, 1, 3, 30, 90])))

    for count in (1, 2, 5, 40) * 3:
        opening = rng.choice(["", f"{text()}\n"])
        items = [
            Item((opening + text(),), rng.choice(["", text()]), rng.choice([(), (text(), text())]))
            for _ in range(count)
        ]
        rows = list(map(written_out, items))
        damaged = ["".join(char for char in row if rng.random() < 0.97) for row in rows]
        result = audited([(row, text()) for row in rows + damaged], items)
        assert result.manifest.flagged_items + result.manifest.unjudgeable_items == count


def test_the_audit_runs_the_sibling_test_and_the_card_shows_it(tmp_path):
    rng = random.Random(0)
    stems = [words(rng, 30) for _ in range(20)]
    stems[1], stems[3] = stems[0], f"{words(rng, 1)} {stems[2].partition(' ')[2]}"
    exam = [[{"question": stem} for stem in stems]]
    manifest = api.refresh(make_rows(30), tmp_path, benchmark=exam).audit.manifest
    assert dict(manifest.benchmarks[0].siblings) == {"rows": 9, "flagged": 1, "repeats": 1}
    for card in ("README.md", "README.ko.md"):
        assert "| 1 / 9 (11" in (tmp_path / card).read_text("utf-8")
    assert manifest.method.parameters == LIMITS._asdict()
    assert manifest.method.parameters_digest == DIGEST


@pytest.mark.parametrize(
    ("case", "least", "most"),
    [
        ("A whole item", 0.995, 1),
        ("The bare problem of a wrapped benchmark", 0.99, 1),
        ("An item in Unicode maths", 0.97, 1),
        ("A reference solution of 100 characters or more", 0.97, 1),
        ("A docstring, in JavaScript", 0.9, 1),
        ("No leak: another item of the same benchmark", 0, 0.02),
    ],
)
def test_published_maths_code_and_puzzles(case, least, most):
    shared("puzzles")
    trials = verdicts.trials_of(verdicts.CASES[case], published.every_benchmark())
    hits = [len(verdicts.rows_flagged(trial, verdicts.by_glan(trial))) for trial in trials]
    assert least <= sum(hits) / sum(len(trial.rows) for trial in trials) <= most
    if most < 1:
        assert all(own <= 0.05 * len(trial.rows) for own, trial in zip(hits, trials, strict=True))
