# The lexical verdict's thresholds, each with its reason. They were set on the tuning half of
# docs/accuracy.md's data. A size counts two for a syllable, a digit or a sign, and one for a Latin
# letter. "Own" wording is what an item does not share with its siblings.

# Sizes of exact text.
copy_anywhere:
  value: 32
  why: Sixteen syllables of an exam hit nothing in 36,000 model answers and 20,000 statutes.
copy_of_formula:
  value: 18
  why: A formula with its instruction, such as "Solve 2x = 6", is that problem wherever it stands.
stem_with_answer:
  value: 24
  why: The right answer beside its question is less likely by chance than any text of that size.
copy_set_apart:
  value: 16
  why: Less will do where more is known, such as that the text is a line of its own or has options.
stem_beside_passage:
  value: 10
  why: The passage tells the item from other benchmarks', so the stem need only name the question.

# Sizes of own wording.
stem_alone:
  value: 60
  why: Two exams do not write thirty syllables alike unless one took them from the other.
stem_as_question:
  value: 24
  why: Below it, textbooks ask the same question with other options.
own_in_edited:
  value: 28
  why: With less, a changed word is all that tells the item from a sibling, so a copy must be exact.
own_in_edited_solution:
  value: 200
  why: Any textbook's Fibonacci function is a light edit of any other's.
telling:
  value: 12
  why: With less, a stem or an answer does not tell its item from others.
own_to_spare:
  value: 8
  why: One edit may fall on the longest of a short item's own words.

# Shares of an item.
own_share:
  value: 0.55
  why: Edits that fall at random leave far more, and a sibling's differences leave less.
edited_share:
  value: 0.65
  why: One word in ten is up to a third of the letters of a short item.
edited_options_share:
  value: 0.4
  why: With less, these are other options under the same question.
other_options_share:
  value: 0.3
  why: Unrelated options share this much by chance.
options_beside_passage:
  value: 0.6
  why: One passage has several questions, so a reworded stem needs most of its options.
question_beside_passage:
  value: 0.5
  why: Any long answer has the common ending of a short question.
passage_share:
  value: 0.7
  why: Prompts cut long passages short.
long_stem_share:
  value: 0.9
  why: Without its options, a stem has only its own wording to show for it.
weakest_stem_share:
  value: 0.4
  why: Each part of a stem must be there, or one sentence would stand for a pair of them.
review_share:
  value: 0.7
  why: Below it, pairs that were read shared only a topic.
review_stem_share:
  value: 0.75
  why: The same, for a stem without its options.
strong_score:
  value: 0.8
  why: The tables count items from this score, so each of those is shown to a reader.

# What a light edit may change, in words.
edits_per_word:
  value: 0.12
  why: One word in ten, with room for chance. Sister items of one exam differ in more places.
lost_per_word:
  value: 0.16
  why: An edit also spoils a short word beside it.
lost_per_edit:
  value: 2.2
  why: A longer loss in one place is another clause, and no edit.
edits_by_chance:
  value: 0.8
  why: A tenth of five words rounds to one edit.
lost_by_chance:
  value: 0.3
  why: Times the root of the words, which is how far a count of random edits strays.
lost_in_one_place:
  value: 3
  why: Edits that fall side by side count as one.
spare_in_stem:
  value: 2.2
  why: All of an item's few edits may fall on its stem.
edits_per_changed_number:
  value: 2
  why: Among so many other edits, one may hit a number by chance.

# What is learnt from a benchmark.
stock_shared_by:
  value: 8
  why: Wording that this many different items share is stock. Fewer are often one topic's items.
template_shared_by:
  value: 3
  why: A template's slots have few values, but two items alike may only be one question reworded.
templated_share:
  value: 0.8
  why: The typical item shares up to two thirds of its letters in exams, and nine tenths in puzzles.
formulaic_share:
  value: 0.55
  why: Free word problems share a tenth of their letters, and short exercises two thirds.
paired_share:
  value: 0.25
  why: A premise with three hypotheses shows in two items of three, even in half the benchmark.
fewest_in_family:
  value: 20
  why: A few items on one passage or one case share their wording too.
shortest_solution:
  value: 90
  why: Characters. A solution of 100 has 90 without its indentation, and shorter ones are generic.
shortest_description:
  value: 60
  why: Characters. A shorter docstring, such as "Return the largest element", needs its examples.
