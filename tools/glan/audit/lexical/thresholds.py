"""The values of thresholds.yaml, which also gives their reasons."""

from typing import NamedTuple

from glan.digests import digest_of
from glan.files import bundled_yaml


class Thresholds(NamedTuple):
    """Kernels take these as an argument, since their cached code would outlive a constant."""

    copy_anywhere: int
    copy_of_formula: int
    stem_with_answer: int
    copy_set_apart: int
    stem_beside_passage: int
    stem_alone: int
    stem_as_question: int
    own_in_edited: int
    own_in_edited_solution: int
    telling: int
    own_to_spare: int
    own_share: float
    edited_share: float
    edited_options_share: float
    other_options_share: float
    options_beside_passage: float
    question_beside_passage: float
    passage_share: float
    long_stem_share: float
    weakest_stem_share: float
    review_share: float
    review_stem_share: float
    strong_score: float
    edits_per_word: float
    lost_per_word: float
    lost_per_edit: float
    edits_by_chance: float
    lost_by_chance: float
    lost_in_one_place: int
    spare_in_stem: float
    edits_per_changed_number: int
    stock_shared_by: int
    template_shared_by: int
    templated_share: float
    formulaic_share: float
    paired_share: float
    fewest_in_family: int
    shortest_solution: int
    shortest_description: int


_ENTRIES = bundled_yaml("glan.audit.lexical", "thresholds.yaml")
LIMITS = Thresholds(**{name: entry["value"] for name, entry in _ENTRIES.items()})
DIGEST = digest_of(LIMITS._asdict())
