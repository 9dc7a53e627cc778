import pytest

from glan.text.numbers import agreement, numbers_in, shared_numbers


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("$80,000 and 1.5 million", [80_000, 1_500_000]),
        ("two hundred and five, twenty-five, Seven eight-year olds", [205, 25, 7, 8]),
        ("8만 달러의 세 배", [80_000, 3]),
        ("1억 5천만 원과 39만 5천 달러, 2천 500명", [150_000_000, 395_000, 2500]),
        ("열두 개, 스물 세 명, 삼백 원", [12, 23, 300]),
        ("세금과 열기, 백분율, 천장, 네 알겠습니다", []),
        ("1. one of them\n2. 한 사람", []),
    ],
)
def test_the_numbers_that_a_translation_must_keep(text, values):
    assert [min(number.values) for number in numbers_in(text) if number.is_firm] == values


@pytest.mark.parametrize(
    ("item", "passage", "expected"),
    [
        ("three times $80,000", "8만 달러의 세 배", (2, 0, 0, 0)),
        ("half of 40 for a week", "40의 1/2을 7일 동안", (1, 0, 0, 0)),
        ("12 apples, 5 pears", "사과 12개, 배 6개", (1, 1, 1, 1)),
        ("a third of 60", "60의 1/10", (1, 0, 1, 1)),
        ("4 cats and 4 dogs", "고양이 4마리와 개 9마리", (1, 0, 1, 1)),
        ("4 cats", "고양이 4마리. 답: 16", (1, 0, 1, 0)),
    ],
)
def test_shared_missing_added_and_swapped(item, passage, expected):
    assert agreement(item, passage) == expected


def test_shared_numbers_are_given_as_each_text_writes_them():
    assert shared_numbers("three of 80,000 in 5", "8만 중 세 개") == [
        "three",
        "80,000",
        "8만",
        "세 개",
    ]
