import random
import re
import unicodedata

import pytest
from markdown_it import MarkdownIt
from transformers import AutoTokenizer

import glan_qna_kr
from glan.shape.clip import clip
from support import CHAT_MODEL, make_rows, prose, words

FORMULA = re.compile(
    r"\$\$.*?\$\$|\\\[.*?\\\]|\\\(.*?\\\)|\\begin\{align\}.*?\\end\{align\}|\$[^$\n]+\$", re.S
)


def document(rng):
    blocks = [
        lambda: prose(rng, rng.randint(1, 4)),
        lambda: f"{words(rng, 3)} $a. b = {rng.random()}$ 와 \\(x. y\\) {prose(rng, 1)}",
        lambda: (
            "```python\n"
            + "".join(
                f"x = {n}. # {words(rng, 1)}\n" + "\n" * (n % 2) for n in range(rng.randint(1, 9))
            )
            + "```"
        ),
        lambda: "- 항목\n  ````\n  ```\n  code. here\n  ````",
        lambda: "~~~\nplain. text\nmore\n~~~",
        lambda: rng.choice(
            ["$$\n{}\n$$", "\\[\n{}\n\\]", "\\begin{{align}}\n{}\n\\end{{align}}"]
        ).format("a = b. \\\\\n\nc = d"),
        lambda: "".join(
            f"| {words(rng, 2)}. | 값 {n} |\n" for n in range(rng.randint(2, 5))
        ).rstrip(),
    ]
    return "\n\n".join(rng.choice(blocks)() for _ in range(rng.randint(1, 8)))


def assert_sound(clipped, original):
    """An independent Markdown parser must see text that follows as a paragraph."""
    assert MarkdownIt().render(f"{clipped}\n\n끝").endswith("<p>끝</p>\n")
    prefix = clipped if original.startswith(clipped) else clipped.rpartition("\n")[0]
    assert original.startswith(prefix)
    assert not any(
        found.start() < len(prefix) < found.end() for found in FORMULA.finditer(original)
    )
    last = prefix.rpartition("\n")[2]
    assert not last.startswith("|") or last in original.splitlines()


def test_no_cut_exceeds_its_budget_or_leaves_anything_open():
    rng, kept = random.Random(0), []
    for _ in range(3000):
        text = document(rng)
        limit = rng.randint(1, len(text))
        clipped = clip(text, limit).apply(text)
        assert len(clipped) <= limit
        assert_sound(clipped, text)
        kept += [len(clipped) / limit] * (limit > 100)
    assert min(kept) > 0.3 and sum(kept) / len(kept) > 0.85


@pytest.mark.parametrize(
    ("text", "limit", "expected"),
    [
        (
            "첫째 문단은 여기까지 이어집니다.\n\n둘. 셋째 문장",
            23,
            "첫째 문단은 여기까지 이어집니다.",
        ),
        (
            "첫 문장은 이렇게 끝납니다. 값은 3.14 정도로 이어집니다.",
            26,
            "첫 문장은 이렇게 끝납니다.",
        ),
        (
            "앞 문장은 충분히 길게 끝납니다.\n### 제목\n2. 다음 항목이 이어짐",
            28,
            "앞 문장은 충분히 길게 끝납니다.",
        ),
        ("```py\na = 1\nb = 2\nc = 3\n```", 22, "```py\na = 1\nb = 2\n```"),
        ("경계없이이어지는글자들", 5, "경계없이이"),
        ("가나👨\u200d👩\u200d👧다", 5, "가나"),
        ("🇰🇷🇰🇷🇰🇷", 3, "🇰🇷"),
        (unicodedata.normalize("NFD", "한글한글"), 5, unicodedata.normalize("NFD", "한")),
        ("$$ a + b + c + d $$", 10, ""),
    ],
)
def test_where_a_cut_falls(text, limit, expected):
    assert clip(text, limit).apply(text) == expected


def test_a_loop_is_cut_at_its_first_repeat():
    rng = random.Random(0)
    start, unit = prose(rng, 3), prose(rng, 2)
    rows = [make_rows(1)[0] | {"answer": " ".join([start] + [unit] * 300)}]
    assert (
        glan_qna_kr.load("answer-clipped", source=rows)["train"][0]["answer"] == f"{start} {unit}"
    )


@pytest.mark.parametrize("name", [CHAT_MODEL, "FacebookAI/xlm-roberta-base"])
@pytest.mark.parametrize("budget", [20, 150])
def test_no_answer_exceeds_its_token_budget(name, budget):
    rng, tokenizer = random.Random(budget), AutoTokenizer.from_pretrained(name)
    rows = [row | {"answer": document(rng)} for row in make_rows(300)]
    clipped = glan_qna_kr.load(
        "answer-clipped", source=rows, max_answer_tokens=budget, tokenizer=name
    )["train"]
    assert len(clipped) > 200
    for row in clipped:
        original = rows[row["id"]]["answer"]
        before, after = (
            len(tokenizer(text, add_special_tokens=False)["input_ids"])
            for text in (original, row["answer"])
        )
        assert 0 < after <= budget and row["clipped"] == (before > budget)
        assert_sound(row["answer"], original)


@pytest.mark.parametrize("overlong", ["clip", "drop"])
def test_a_whole_example_fits_and_keeps_an_answer(overlong):
    rng, tokenizer = random.Random(0), AutoTokenizer.from_pretrained(CHAT_MODEL)
    rows = [
        row | {"question": words(rng, rng.randint(1, 30)), "answer": document(rng)}
        for row in make_rows(300)
    ]

    def size(row):
        turns = [
            {"role": "user", "content": row["question"]},
            {"role": "assistant", "content": row["answer"]},
        ]
        return len(tokenizer.apply_chat_template(turns)["input_ids"])

    kept = glan_qna_kr.load(
        source=rows, max_example_tokens=250, tokenizer=CHAT_MODEL, overlong=overlong
    )["train"]
    assert all(size(row) <= 250 and row["answer"].strip() for row in kept)
    fitting = [id for id, row in enumerate(rows) if size(row) <= 250]
    assert [row["id"] for row in kept if not row.get("clipped")] == fitting
    assert len(fitting) < len(kept) < len(rows) if overlong == "clip" else len(kept) == len(fitting)
