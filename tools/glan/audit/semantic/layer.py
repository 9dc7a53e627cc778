"""Items that a row holds in other words or in another language.

Encoding every sentence of a large corpus takes a day on a CPU. So the encoder teaches a table of
word vectors (lexicon), that table reads every sentence (screen), and the encoder reads only what
the screen proposes (judging). The audit's own pass takes the census that the table is built from.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from glan.audit.layers import Layer, Setting
from glan.audit.matches import Matches
from glan.audit.self_test import hosts_in
from glan.audit.semantic.census import Census, count_languages
from glan.audit.semantic.encoder import Encoder
from glan.audit.semantic.examples import examples, planted
from glan.audit.semantic.judging import Judge
from glan.audit.semantic.lexicon import Lexicon, make_lexicon, tokens_to_learn
from glan.audit.semantic.paper import nearest_questions
from glan.audit.semantic.screen import Targets, seconds_to_screen
from glan.audit.semantic.search import Rows, matches_of, search
from glan.audit.semantic.wordings import Wording, plain_wording, wordings_of
from glan.corpus.batch import Batch
from glan.corpus.sweep import Scanner, Swept
from glan.digests import code_digest, digest_of
from glan.kernels.arrays import offsets_of
from glan.manifest.contamination import EncoderReport, Recall, SemanticReport
from glan.tables.records import Records
from glan.text.texts import Texts

_SELF_TESTS = (("english", "korean"), ("korean", "english"), ("korean", "reworded"))
_TOKENS_PER_PASSAGE = 30


class SemanticLayer:
    thresholds: tuple[float, ...] = (0.85, 0.9, 0.95)
    report: SemanticReport | None = None

    def __init__(self, setting: Setting) -> None:
        index, options, is_paper = setting.index, setting.options, setting.is_paper
        head, runtime = setting.head, setting.runtime
        self._index, self._head, self._is_paper, self._runtime = index, head, is_paper, runtime
        self._budget = None if is_paper else options.budget
        self._encoders = [
            Encoder(name, options.device, is_paper, runtime)
            for name in options.encoders("paper" if is_paper else "full")
        ]
        self._census = Census(self._encoders[0].spellings())
        firsts = offsets_of([len(benchmark.items) for benchmark in index.benchmarks]).tolist()
        extents = (
            index.lookup.extent.of(own) for own in np.split(index.lookup.of_item, firsts[1:-1])
        )
        own = [
            wordings_of(benchmark.items, extent, first, stems_only=is_paper)
            for benchmark, extent, first in zip(index.benchmarks, extents, firsts, strict=False)
        ]
        self._wordings = [wording for wordings in own for wording in wordings]
        self._groups = np.split(np.arange(len(self._wordings)), np.cumsum(list(map(len, own)))[:-1])
        self._targets: Targets | None = None

    @property
    def scanner(self) -> Scanner:
        return self._census.scanner

    def merge(self, partial: Any, first_row: int) -> None:
        self._census.merge(partial, first_row)

    def finish(self, swept: Swept) -> Matches:
        encoder, judge = self._encoders[0], self._judge(self._budget)
        self._say_how_long(swept.info.rows, judge)
        lexicon = make_lexicon(self._census, encoder, examples("english") + examples("korean"))
        self._targets = targets = Targets.of(self._wordings, lexicon, encoder)
        benchmarks = [benchmark.fingerprint for benchmark in self._index.benchmarks]
        key = digest_of(
            code_digest(), swept.info.fingerprint, benchmarks, encoder.digest, encoder.prefixes
        )
        rows, passages = Rows(swept.reread, key), self._census.sentences.total()
        if self._is_paper:
            pool, passages = nearest_questions(rows, targets, self._encoders)
            rounds = [judge.judge(pool, targets, None, reads_all=True)]
        else:
            rounds = search(rows, targets, self._groups, judge, self._runtime)
        if judge.left_unread:
            self._runtime.notify(
                f"--budget left {judge.left_unread:,} passages unread that may be leaks. "
                "Without it, all of those are read."
            )
        stems = Texts.of(item.text for item in self._index.items)
        self.report = SemanticReport(
            encoders=list(map(_described, self._encoders, judge.unrelated)),
            budget=self._budget,
            passages=passages,
            passages_encoded=passages if self._is_paper else len(judge.encoded),
            candidates_unread=judge.left_unread,
            tokens=judge.tokens,
            item_languages=count_languages(stems, np.ones(stems.rows, np.int64)),
            passage_languages=dict(self._census.sentences.most_common()),
            recall={} if self._is_paper else self._own_recall(lexicon),
        )
        if self.report.misses_translations:
            self._runtime.notify(
                f"{encoder.name} missed most of the planted translations, so it does not compare "
                "Korean with English. The default encoder does."
            )
        return matches_of(rounds, targets)

    def detect(self, batch: Batch) -> Matches:
        assert self._targets
        return self._in_batch(batch, self._targets, self._groups)

    def _judge(self, budget: int | None) -> Judge:
        return Judge(self._encoders, budget, self._runtime)

    def _in_batch(self, batch: Batch, targets: Targets, groups: Sequence[Any]) -> Matches:
        rows = Rows(lambda step: [(0, batch)])
        return matches_of(search(rows, targets, groups, self._judge(None), self._runtime), targets)

    def _own_recall(self, lexicon: Lexicon) -> dict[str, Recall]:
        """The bundled items, planted among the corpus's first rows."""
        hosts = hosts_in(self._head, np.zeros(sum(batch.rows for batch in self._head), np.bool_))
        cases = [case for kinds in _SELF_TESTS for case in planted(*kinds, hosts)]
        rows = [case.row for case in cases] + [{"question": q, "answer": a} for q, a in hosts]
        wordings: list[Wording] = [plain_wording(case.item, n) for n, case in enumerate(cases)]
        targets = Targets.of(wordings, lexicon, self._encoders[0])
        groups = np.split(np.arange(len(cases)), len(_SELF_TESTS))
        found = self._in_batch(Batch(Records.from_dicts(rows)), targets, groups)
        hits = Counter(
            cases[n].form for n in found.rows[found.flagged & (found.items == found.rows)]
        )
        totals = Counter(case.form for case in cases)
        return {form: Recall(planted=total, flagged=hits[form]) for form, total in totals.items()}

    def _say_how_long(self, rows: int, judge: Judge) -> None:
        sentences, wordings = self._census.sentences.total(), len(self._wordings)
        if self._is_paper:
            tokens, screening = 4 * _TOKENS_PER_PASSAGE * (rows + wordings), 0.0
        else:
            tokens = 2 * min(judge.usual_tokens, 2 * _TOKENS_PER_PASSAGE * wordings)
            screening = seconds_to_screen(sentences, self._wordings, len(self._groups))
        seconds = screening / self._runtime.workers + sum(
            encoder.seconds_for(
                tokens + tokens_to_learn(self._census) * (n == 0), examples("korean")
            )
            for n, encoder in enumerate(self._encoders)
        )
        duration = f"{seconds / 60:.0f} minutes" if seconds > 100 else f"{seconds + 2:.0f} seconds"
        self._runtime.notify(
            f"Comparing {sentences:,} sentences with {len(self._index.items):,} items by meaning "
            f"will take about {duration}, or less where a stopped run resumes."
        )


def _described(encoder: Encoder, unrelated: Any) -> EncoderReport:
    median, high = np.percentile(unrelated, [50, 99]).round(3).tolist()
    return EncoderReport(
        name=encoder.name,
        revision=encoder.revision,
        prefixes=encoder.prefixes,
        unrelated_median=median,
        unrelated_p99=high,
        truncated_texts=len(encoder.truncated),
    )


def make(setting: Setting) -> Layer:
    return SemanticLayer(setting)
