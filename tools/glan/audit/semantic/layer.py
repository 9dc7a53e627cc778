"""Each stem's highest cosine to a passage, and the verdict on it."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from glan.audit.matches import Matches, Tally
from glan.audit.options import AuditOptions
from glan.audit.probes import Probes
from glan.audit.semantic.encoder import Encoder
from glan.audit.semantic.passages import rank_passages
from glan.audit.semantic.pool import PassagePool
from glan.audit.semantic.screen import make_screen
from glan.audit.semantic.wording import lexical_scores
from glan.audit.verdict import stem_is_evidence
from glan.corpus.batch import Batch
from glan.corpus.reader import Scanner, sample_ids
from glan.kernel import Array
from glan.manifest.contamination import EncoderReport, SemanticReport
from glan.runtime import Runtime
from glan.text.normalise import nfc

LINE_POSITION = 0.8
"""Where a calibrated line lies between the scores of unrelated and of identical text."""
LEXICAL_SUPPORT = (0.45, 0.15)
"""Encoders also find text that is merely on the same topic, so a flag needs shared wording too:
this screen score at the line, falling to this one at a cosine of 1."""
_CALIBRATION_TEXTS = 128
_CHUNK = 2048


class SemanticLayer:
    def __init__(
        self,
        stems: Sequence[str],
        probes: Probes,
        head: Batch,
        options: AuditOptions,
        paper: bool,
        runtime: Runtime,
    ) -> None:
        self.encoders = [
            Encoder(name, paper, runtime) for name in options.encoders("paper" if paper else "full")
        ]
        self._stems, self._paper, self._head = [nfc(stem) for stem in stems], paper, head
        self._on_gpu = all(encoder.on_gpu for encoder in self.encoders)
        self._budget = None if paper or self._on_gpu else options.budget
        self._screen = make_screen(self._stems, head)
        self._pool = PassagePool(self._screen, self._budget, questions_only=paper)
        self.tally, self.can_judge = Tally(len(stems)), stem_is_evidence(probes)[: len(stems)]
        self._review: list[Matches] = []
        self._encoded = self._tokens = 0
        self._cutoff = 0.0
        self._floors: Array | None = None

    @property
    def scanner(self) -> Scanner:
        return self._pool.scanner

    def merge(self, partial: tuple[pa.Table, int], first_row: int) -> None:
        self._pool.merge(partial, first_row)
        if self._on_gpu:  # nothing is left out, so nothing need wait
            self._score_pool(step=None)

    def finish(self) -> SemanticReport:
        if not self._on_gpu:
            self._score_pool("Encoding passages")
        complete = self._encoded == self._pool.passages
        return SemanticReport(
            encoders=[
                report.model_copy(update={"truncated_texts": len(encoder.truncated)})
                for encoder, report in zip(self.encoders, self._calibrations, strict=True)
            ],
            budget=None if complete else self._budget,
            passages=self._pool.passages,
            passages_encoded=self._encoded,
            tokens=self._tokens,
            screen_cutoff=round(self._cutoff, 4),
        )

    def detect(self, batch: Batch) -> Matches:
        places, _ = rank_passages(self._screen, batch, self._floors, self._paper)
        return self._match(places, None)[0]

    def review_matches(self) -> Matches:
        """Each item's best match that is over the line, but lacks the other evidence for a flag."""
        return Matches.join(self._review).best_of_each_item()

    def _score_pool(self, step: str | None) -> None:
        ranking, encoder = self._pool.ranked(), self.encoders[0]
        self._pool.clear()
        texts = [encoder.prefixes[1] + text for text in ranking.texts.to_pylist()]
        spent = np.cumsum([len(ids) for ids in encoder.tokenize(texts)])
        chosen = int(np.searchsorted(spent, self._budget or np.inf, "right"))
        if chosen < len(texts) or self._pool.overflowed:
            self._cutoff = float(ranking.priorities[max(chosen - 1, 0)])
            ranking = ranking.best(chosen)
            self._floors = ranking.floors(len(self._stems))
        places = ranking.places
        self._tokens += int(spent[chosen - 1]) if chosen else 0
        self._encoded += places.filter(~pc.field("fitted")).num_rows
        found, over_line = self._match(places, step)
        self.tally.add(found, 0)
        self._review.append(found.where(over_line & ~found.flagged).best_of_each_item())

    def _vectors(self, texts: Sequence[str], side: int, step: str | None) -> Any:
        """End to end and scaled, so that a dot product is the encoders' mean cosine."""
        joined = np.hstack([encoder.encode(texts, side, step) for encoder in self.encoders])
        device = self.encoders[0].model.device if self._on_gpu else "cpu"
        return torch.from_numpy(joined).to(device) * len(self.encoders) ** -0.5

    @cached_property
    def _item_vectors(self) -> Any:
        return self._vectors(self._stems, 0, "Encoding items")

    def _match(self, places: pa.Table, step: str | None) -> tuple[Matches, Array]:
        """Each item's best places and all that are over the line, and which those are."""
        if not places.num_rows:
            return Matches.join([]), np.zeros(0, np.bool_)
        places = places.sort_by([("row", "ascending"), ("field", "ascending")])
        encoded = places["text"].combine_chunks().dictionary_encode()
        texts, line = (
            encoded.dictionary.to_pylist(),
            fmean(report.line for report in self._calibrations),
        )
        item_vectors, vectors, parts = self._item_vectors, self._vectors(texts, 1, step), []
        for start in range(0, len(texts), _CHUNK):
            cosines = (item_vectors @ vectors[start : start + _CHUNK].T).round_(decimals=4)
            wanted = cosines >= line
            wanted[torch.arange(len(cosines)), cosines.argmax(dim=1)] = True
            items, columns = (axis.cpu().numpy() for axis in wanted.nonzero(as_tuple=True))
            scores = cosines[wanted].cpu().numpy().astype(np.float64).round(4).clip(max=1)
            flagged = (scores >= line) & self.can_judge[items]
            support = lexical_scores(
                self._screen, items[flagged], [texts[start + c] for c in columns[flagged]]
            )
            flagged[flagged] = support >= np.interp(scores[flagged], (line, 1), LEXICAL_SUPPORT)
            by_text = Matches(
                items, columns + start, np.zeros(len(items), np.int8), scores, flagged
            )
            parts += [by_text.where(flagged), by_text.best_of_each_item()]
        found = self._at_places(Matches.join(parts), encoded.indices.to_numpy(), places)
        return found, (found.scores >= line) & self.can_judge[found.items]

    @staticmethod
    def _at_places(by_text: Matches, text_of: Array, places: pa.Table) -> Matches:
        """From texts to rows: every row of a flagged text, and the first of any other."""
        order, counts = np.argsort(text_of, stable=True), np.bincount(text_of)
        copies = np.where(by_text.flagged, counts[by_text.rows], 1)
        found = by_text.where(np.repeat(np.arange(len(copies)), copies))
        within = np.arange(len(found.rows)) - np.repeat(np.cumsum(copies) - copies, copies)
        chosen = order[(np.cumsum(counts) - counts)[found.rows] + within]
        return found._replace(
            rows=places["row"].to_numpy()[chosen], fields=places["field"].to_numpy()[chosen]
        )

    @cached_property
    def _calibrations(self) -> list[EncoderReport]:
        """Random items against random passages are unrelated; against themselves, identical."""
        places, _ = rank_passages(self._screen, self._head, questions_only=self._paper)
        passages = (
            places["text"].take(sample_ids(places.num_rows, _CALIBRATION_TEXTS, 0)).to_pylist()
        )
        stems = [self._stems[i] for i in sample_ids(len(self._stems), _CALIBRATION_TEXTS, 0)]
        reports = []
        for encoder in self.encoders:
            items = encoder.encode(stems, 0)
            identical = (items * encoder.encode(stems, 1)).sum(axis=1)
            low, high = np.percentile(items @ encoder.encode(passages, 1).T, [50, 99])
            line = low + LINE_POSITION * (np.median(identical) - low)
            figures = {
                "unrelated_median": low,
                "unrelated_p99": high,
                "identical_median": np.median(identical),
                "identical_min": identical.min(),
                "line": encoder.published_line or line,
            }
            reports.append(
                EncoderReport(
                    name=encoder.name,
                    revision=encoder.revision,
                    prefixes=encoder.prefixes,
                    line_source="published" if encoder.published_line else "calibrated",
                    truncated_texts=0,
                    **{name: round(float(value), 3) for name, value in figures.items()},
                )
            )
        return reports
