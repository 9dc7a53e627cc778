"""Which probes a benchmark's items give, and which parts each has.

A *probe* is one distinct item, another form of one, or one distinct passage. Its *parts* are its
stems, then its options. One without options has its answer as a further part.

    Item("물의 끓는점은?", options=("100도", "0도"), answer="100도")
    parts 물의 끓는점은? | 100도 | 0도, with one stem, two options, and part 1 as the answer
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glan.audit.benchmarks.items import Item
from glan.audit.lexical.forms import Form, other_forms, wrappings_by_item
from glan.kernels.arrays import AnyArray, offsets_of, owners_of
from glan.text.normalise import readable
from glan.text.texts import Texts

_LONGEST_FREE_ANSWER = 200
"""Characters. A longer answer without options is a worked solution, and a probe of its own."""


def _parts(item: Item) -> tuple[str, ...]:
    if item.options:
        return item.stems + item.options
    is_text = len(item.answer) <= _LONGEST_FREE_ANSWER and item.answer not in ("", "0", "1")
    return (*item.stems, item.answer) if is_text else item.stems


def _answer_index(item: Item, parts: tuple[str, ...]) -> int:
    after_stems = parts[len(item.stems) :]
    return len(item.stems) + after_stems.index(item.answer) if item.answer in after_stems else -1


class Listing:
    """Distinct items come first, then their other forms, then passages.

    The arrays mean what those of the same name do in `Probes`.
    """

    def __init__(self, items: Sequence[Item]) -> None:
        numbers: dict[tuple[Any, ...], int] = {}
        keys = ((*item[:4], item.solution, item.turn > 0) for item in items)
        self.of_item = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        """Each item's probe."""
        self.items = [items[at] for at in np.unique(self.of_item, return_index=True)[1].tolist()]
        """Each probe, as an item."""
        self._add_other_probes()
        self._split_into_parts()

    def _add_other_probes(self) -> None:
        distinct = len(self.items)
        forms, owners = [Form.ITEM.value] * distinct, list(range(distinct))
        wrappings = wrappings_by_item(self.items)
        for owner in range(distinct):
            for form, item in other_forms(self.items[owner], wrappings.get(owner, ())):
                self.items.append(item)
                forms.append(form.value)
                owners.append(owner)
        texts = dict.fromkeys(item.passage for item in self.items if item.passage)
        probe_of_passage = {text: probe for probe, text in enumerate(texts, len(self.items))}
        self.items += [Item((text,)) for text in texts]
        self.form = np.array(forms + [Form.PASSAGE.value] * len(texts), np.int8)
        self.owner = np.array(owners + list(probe_of_passage.values()))
        self.passage_probe = np.array([probe_of_passage.get(i.passage, -1) for i in self.items])
        self.wrappings = {owner: levels[-1] for owner, levels in wrappings.items()}
        """The innermost, for the items that have one."""

    def _split_into_parts(self) -> None:
        texts = list(map(_parts, self.items))
        self.written = readable(Texts.of(text for own in texts for text in own))
        self.parts = offsets_of(list(map(len, texts)))
        self.stems = np.array([len(item.stems) for item in self.items])
        self.options = np.array([len(item.options) for item in self.items])
        self.is_follow_up = np.array([item.turn > 0 for item in self.items])
        within = np.array(list(map(_answer_index, self.items, texts)))
        self.answer = np.where(within >= 0, self.parts[:-1] + within, -1)
        self.probe_of_part = owners_of(self.parts)
        first_options = self.parts[:-1] + self.stems
        self.is_stem = np.arange(self.parts[-1]) < first_options[self.probe_of_part]

    @property
    def is_problem(self) -> AnyArray:
        """Which probes ask what their item asks."""
        return (self.form == Form.ITEM) | (self.form == Form.BARE)  # type: ignore[no-any-return]

    def sums(self, by_part: AnyArray) -> AnyArray:
        """For each probe."""
        return np.add.reduceat(by_part, self.parts[:-1])
