"""The numbers that a text states, in digits or in Korean or English words.

A translation keeps its numbers, and a look-alike from the same template changes them. So they are
evidence both for a leak and against one. "$80,000, three times" and "8만 달러, 세 배" both state
80000 and 3.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from glan.files import bundled_yaml

_DIGITS = r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]{1,15}(?:\.[0-9]{1,9})?"
_LIST_MARK = r"(?:^|(?<=\n))[ *#]{0,6}\(?[0-9]{1,2}[.)](?=\s)"
_LARGE_UNIT = {"english": 1000, "korean": 10_000}
"""From this size, a unit multiplies all before it: "2천 5백만" is 2,500 times 만."""


class Number(NamedTuple):
    written: str
    values: frozenset[float]
    """What it may stand for. "half" allows 0.5, 1/2, 50% and 30 minutes."""
    is_firm: bool
    """Whether a faithful translation has to state it too. "one" and "half" may vanish."""
    is_vague: bool
    """Whether it may be no quantity at all, like "first" or the mark of a list."""


class Agreement(NamedTuple):
    """Counts of distinct firm numbers."""

    shared: int
    missing: int
    """The item's, which the passage lacks."""
    added: int
    """The passage's, which the item lacks."""
    swapped: int
    """Places where one of those stands for another quantity."""


@cache
def _words() -> dict[str, Any]:
    return bundled_yaml("glan.text", "numbers.yaml")  # type: ignore[no-any-return]


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"


def _below_a_hundred(values: dict[str, int]) -> str:
    tens = _any_of(word for word, value in values.items() if value and value % 10 == 0)
    ones = _any_of(word for word, value in values.items() if 0 < value < 10)
    return f"(?:{tens}[ -]?{ones}|{_any_of(values)})"


@cache
def _values() -> dict[str, int]:
    kinds = ("english", "english_units", "native", "sino", "sino_units")
    return {word: value for kind in kinds for word, value in _words()[kind].items()}


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For a whole number, and for the parts of one."""
    words = _words()
    units = _any_of(words["english_units"])
    sino, sino_units = _any_of(words["sino"]), _any_of(words["sino_units"])
    english, native = (_below_a_hundred(words[kind]) for kind in ("english", "native"))
    counter, loose = _any_of(words["counters"]), words["loose"] | words["vague"]
    forms = {
        "mark": _LIST_MARK,
        "korean": rf"(?:(?:{_DIGITS}){sino_units}+(?: ?(?=[0-9]))?)+(?:{_DIGITS})?"
        rf"|(?<![가-힣0-9])(?:{sino}?{sino_units})+{sino}?(?=원| {counter})",
        "english": rf"(?:{_DIGITS})(?: {units}\b)*"
        rf"|\b(?:{english} )?{units}(?: {units}|(?: and)? {english})*\b|\b{english}\b",
        "native": rf"(?<![가-힣0-9]){native}(?P<counted> ?{counter})?",
        "loose": rf"\b{_any_of(filter(str.isascii, loose))}\b"
        rf"|(?<![가-힣]){_any_of(word for word in loose if not word.isascii())}",
    }
    # "열흘" is no 열 and something else, so the loose words are tried before the native ones.
    order = ("mark", "korean", "english", "loose", "native")
    whole = "|".join(f"(?P<{name}>{forms[name]})" for name in order)
    return re.compile(whole, re.I | re.A), re.compile(f"{_DIGITS}|{_any_of(_values())}")


def _sum_of(parts: list[float], is_unit: list[bool], large_unit: int) -> float:
    total = group = last = 0.0
    for value, multiplies in zip(parts, is_unit, strict=True):
        if not multiplies:
            last += value
        elif value >= large_unit:
            total += (group + last or 1) * value
            group = last = 0
        else:
            group += (last or 1) * value
            last = 0
    return round(total + group + last, 9)


def _number(found: re.Match[str]) -> Number:
    written, form = found[0], found.lastgroup
    if form == "loose":
        vague = _words()["vague"].get(written.lower())
        return Number(
            written, frozenset(vague or _words()["loose"][written.lower()]), False, bool(vague)
        )
    words = _patterns()[1].findall(written.lower().removesuffix(found["counted"] or ""))
    parts = [_values()[w] if w in _values() else float(w.replace(",", "")) for w in words]
    is_unit = [w in _words()["english_units"] or w in _words()["sino_units"] for w in words]
    value = _sum_of(parts, is_unit, _LARGE_UNIT["korean" if form == "korean" else "english"])
    is_vague = form == "mark" or (form == "native" and not found["counted"])
    is_vague |= value == 1 and written != "1"  # "one" and 한 are often only articles
    return Number(written, frozenset([value]), value != 1 and not is_vague, is_vague)


@lru_cache(1 << 16)
def numbers_in(text: str) -> tuple[Number, ...]:
    return tuple(map(_number, _patterns()[0].finditer(text)))


def with_digits(text: str) -> str:
    """The text with digits after each number that is in words: "세 배" becomes "세 배 3 "."""

    def spelled(found: re.Match[str]) -> str:
        number = _number(found)
        is_worded = number.is_firm and not found[0][-1].isdigit()
        return f"{found[0]} {min(number.values):.12g} " if is_worded else found[0]

    return _patterns()[0].sub(spelled, text)


def _stated_in(numbers: Iterable[Number], other: Iterable[Number]) -> list[Number]:
    allowed = frozenset().union(*(number.values for number in other))
    return [number for number in numbers if number.values & allowed]


def _left_over(numbers: Iterable[Number], other: Iterable[Number]) -> int:
    """The quantities without a counterpart, when each of the other text's numbers serves once."""
    unused = Counter(value for number in other for value in number.values)
    left = 0
    for number in sorted((n for n in numbers if not n.is_vague), key=lambda n: len(n.values)):
        value = max(number.values, key=unused.__getitem__)
        left += unused[value] == 0
        unused[value] = max(unused[value] - 1, 0)
    return left


def agreement(item: str, passage: str) -> Agreement:
    ours, theirs = numbers_in(item), numbers_in(passage)
    firm, their_firm = (
        list({number.values: number for number in own if number.is_firm}.values())
        for own in (ours, theirs)
    )
    shared = len(_stated_in(firm, theirs))
    added = len(their_firm) - len(_stated_in(their_firm, ours))
    swapped = min(_left_over(ours, theirs), _left_over(theirs, ours), len(firm) - shared + added)
    return Agreement(shared, len(firm) - shared, added, swapped)


def shared_numbers(item: str, passage: str) -> list[str]:
    """As each text writes them, for the review page to mark."""
    ours, theirs = ([n for n in numbers_in(text) if n.is_firm] for text in (item, passage))
    shared = _stated_in(ours, numbers_in(passage)) + _stated_in(theirs, numbers_in(item))
    return list(dict.fromkeys(number.written for number in shared))
