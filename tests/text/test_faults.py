import json
import random
import unicodedata

import numpy as np
import pyarrow.parquet as pq
import pytest

from glan.text.endings import find_endings, unfinished, without_end_tokens
from glan.text.loops import first_repeats
from glan.text.refusals import refusals
from glan.text.texts import Texts
from support import prose, read_jsonl, shared

INTRO = "이 문제는 세 단계로 나누어 풀 수 있습니다. "
UNIT = "먼저 주어진 조건을 다시 한번 꼼꼼히 확인해야 합니다. "


def verdicts(answers):
    texts, had_token = without_end_tokens(Texts.of(answers))
    found = [first_repeats(texts) >= 0, refusals(texts), unfinished(find_endings(texts, had_token))]
    return np.select(found, ["loop", "refusal", "unfinished"], "sound")


def verdict(answer):
    return verdicts([answer])[0]


@pytest.mark.parametrize(
    "answer",
    [
        INTRO + UNIT * 6,
        INTRO + UNIT * 10 + "이상으로 풀이를 마칩니다.",
        INTRO + "".join(f"\n{n}. {UNIT}" for n in range(1, 15)),
        INTRO
        + "".join(
            f"{n}번째 경우에도 같은 방법으로 조건을 꼼꼼히 확인하고 나서 그 결과를 다음 "
            "단계의 입력으로 넘겨야 합니다. "
            for n in range(200)
        ),
        "".join(f"{n}. {UNIT}\n" for n in range(1, 11)),
        INTRO + "ㅋ" * 2000,
        "```python\n" + "print(value)\n" * 400,
    ],
    ids=[
        "sentence",
        "then recovers",
        "numbered",
        "counting",
        "ten items",
        "one letter",
        "runaway code",
    ],
)
def test_a_loop_is_found(answer):
    assert verdict(answer) == "loop"


@pytest.mark.parametrize(
    "answer",
    [
        "표는 다음과 같습니다.\n\n" + "| 해당 없음 | 해당 없음 | 0 |\n" * 30,
        "곱셈표입니다.\n\n"
        + "".join(f"| {n} | 결과는 양수입니다 | {n * n} |\n" for n in range(300)),
        "예시입니다.\n```python\n" + "turtle.forward(100); turtle.left(90)\n" * 12 + "```",
        "점검 결과입니다.\n" + "- 이상 없음\n" * 30,
        "제목\n" + "-" * 200 + "\n본문입니다.",
        "영행렬은 $$" + "0 & 0 & 0 & 0 \\\\ " * 30 + "$$",
        INTRO + "따라서 $x = 3$",
        INTRO + "\n\n넓이 = 12 cm",
        INTRO + "\n\n1. 자료 수집\n2. 가설 설정\n3. 결과 해석",
        INTRO + "\n\n**정답: ③**",
        INTRO + '그는 "알겠다."라고 말했습니다 (출처: 교재).',
        INTRO + "도움이 되었기를 바랍니다 😊",
        INTRO + "\n#### 72",
        INTRO + "따라서 답은 \\boxed{121}",
        INTRO + "\n\n감사합니다.\n\n홍길동 드림",
        INTRO + "답은 하나<|im_end|>",
        "def add(a, b):\n    return a + b",
        '{\n  "이름": "김치"\n}',
        "서울",
        "42",
        "죄송하다는 말은 상대의 감정을 인정하는 표현입니다.",
        "이 방정식은 실수 범위에서 풀 수 없습니다.",
    ],
)
def test_sound_answers_are_kept(answer):
    assert verdict(answer) == "sound"


@pytest.mark.parametrize(
    "ending",
    [
        "그 결과 전체 시스템의 안정성을 높이기 위해서는 무엇보다 구성 요소 사이의",
        "\n\n```python\nx = 1",
        "\n\n- 첫째 항목입니다.\n- 둘째 항목은 아직",
        "\n\n1. 자료를",
        "\n\n3.",
        "\n\n### 결론",
        "\n\n| a | b |\n| 1 | 미완",
        "그리고,",
    ],
)
def test_an_answer_that_stops_short_is_found(ending):
    assert verdict(INTRO + ending) == "unfinished"


@pytest.mark.parametrize(
    "answer",
    [
        "DO NOT KNOW",
        "**DO NOT KNOW.**",
        "죄송하지만 그 질문에는 답변할 수 없습니다.",
        "I'm sorry, but I can't help with that.",
    ],
)
def test_a_refusal_is_found_also_decomposed(answer):
    assert verdict(answer) == verdict(unicodedata.normalize("NFD", answer)) == "refusal"


def test_a_loop_is_placed_at_its_first_repeat():
    rng = random.Random(0)
    cases = [(prose(rng, rng.randint(1, 30)), prose(rng, rng.randint(2, 20))) for _ in range(200)]
    found = first_repeats(Texts.of(" ".join([start] + [unit] * 6) for start, unit in cases))
    assert found.tolist() == [len(start) + 1 + len(unit) for start, unit in cases]


def test_an_ending_that_most_answers_share_is_a_convention():
    rng = random.Random(0)
    answers = [f"{prose(rng, 3)} 작성 도우미 {n}호에서" for n in range(30)]
    assert verdict(answers[0]) == "unfinished" and set(verdicts(answers)) == {"sound"}


def test_lengths_that_pile_up_at_one_maximum_show_a_token_limit():
    rng = random.Random(0)
    code = [
        "".join(f"x{rng.getrandbits(60)} = f{n}(y)\n" for n in range(40))[: 900 + n]
        for n in range(20)
    ]
    short = [prose(rng, 2) for _ in range(80)]
    assert verdict(code[0]) == "sound"
    assert verdicts(short + code).tolist() == ["sound"] * 80 + ["unfinished"] * 20


def test_the_seven_real_answers_that_stop_short_are_the_ones_found():
    found = verdicts(row["answer"] for row in read_jsonl(shared("glan/korean.jsonl")))
    assert np.flatnonzero(found != "sound").tolist() == [0, 3, 4, 5, 6, 7, 13]
    assert set(found) == {"sound", "unfinished"}


def test_at_most_two_percent_of_real_prose_is_lost():
    articles = json.loads(shared("korquad/KorQuAD_v1.0_dev.json").read_bytes())["data"]
    found = verdicts(part["context"] for article in articles for part in article["paragraphs"])
    assert np.mean(found != "sound") <= 0.02


@pytest.mark.parametrize(
    ("name", "column", "kept"), [("gsm8k-train", "answer", 0.999), ("code-alpaca", "output", 0.97)]
)
def test_real_maths_and_code_are_kept(name, column, kept):
    answers = pq.read_table(shared(f"corpora/{name}.parquet"))[column].to_pylist()
    assert np.mean(verdicts(answers) == "sound") >= kept


@pytest.mark.parametrize(
    "end", ["제목과 크기 등을", "로직을 덧붙이면", "블록을 이용해", "핵심은 “두 배열"]
)
def test_a_list_item_that_stops_on_a_particle_or_inside_a_quotation_is_cut(end):
    assert verdict(f"- 자료 수집\n- 가설 설정\n- {end}") == "unfinished"
