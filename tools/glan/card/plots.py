"""The card's plots. Each file is named after its data, so a fresh card has fresh plots."""

import io
import warnings
from dataclasses import dataclass
from typing import Any, Literal

from glan.digests import digest_of
from glan.manifest.common import Histogram
from glan.manifest.contamination import Contamination
from glan.manifest.stats import Stats

_COLOURS = ("#2f6db5", "#e08a1e", "#3a9a6b", "#b5483a", "#7d5bb0", "#6b7280", "#c4589c", "#1aa3b5")
_LABEL_CHARS = 40
_MOST_BARS = 20


@dataclass(frozen=True)
class Plot:
    name: str
    kind: Literal["lengths", "scores", "bars"]
    title: str
    axis: str
    series: dict[str, Any]
    """Histograms by their legend, or bar lengths by their label."""

    @property
    def path(self) -> str:
        series = [
            (k, v.model_dump() if isinstance(v, Histogram) else v) for k, v in self.series.items()
        ]
        return f"assets/{self.name}-{digest_of(self.title, self.axis, series)[:8]}.png"

    def png(self) -> bytes:
        from matplotlib.figure import Figure

        height = 1.1 + 0.22 * len(self.series) if self.kind == "bars" else 3.2
        margin = 0.06 + 0.0095 * max(map(len, self.series)) if self.kind == "bars" else 0.1
        figure = Figure(figsize=(8, height), dpi=100)
        axes = figure.add_axes((margin, 0.55 / height, 0.97 - margin, 1 - 0.95 / height))
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_title(self.title, loc="left", y=1)
        axes.set_xlabel(self.axis)
        (self._bars if self.kind == "bars" else self._histograms)(axes)
        with warnings.catch_warnings(action="ignore"):  # a glyph that the font lacks
            figure.savefig(image := io.BytesIO(), format="png", metadata={"Software": None})
        return image.getvalue()

    def _bars(self, axes: Any) -> None:
        places = range(len(self.series))
        axes.barh(places, list(self.series.values()), color=_COLOURS[0])
        axes.set_yticks(places, list(self.series), parse_math=False, fontsize=9)
        axes.set_ylim(len(places) - 0.4, -0.6)
        axes.locator_params(axis="x", integer=True, nbins=6)

    def _histograms(self, axes: Any) -> None:
        steps = []
        for index, histogram in enumerate(self.series.values()):
            colour, is_lengths = _COLOURS[index % len(_COLOURS)], self.kind == "lengths"
            steps.append(
                axes.stairs(
                    histogram.counts,
                    histogram.edges,
                    color=colour,
                    fill=is_lengths,
                    alpha=0.7,
                    lw=1.5,
                )
            )
        if self.kind == "lengths":
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.locator_params(axis="y", integer=True)
        else:
            axes.set_yscale("log")  # the few high scores are the ones that matter
            axes.set_ylim(0.7, max(axes.get_ylim()[1], 10))
            axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.minorticks_off()
        axes.set_ylabel("rows" if self.kind == "lengths" else "items")
        for text in axes.legend(
            steps, list(self.series), frameon=False, loc="upper right"
        ).get_texts():
            text.set_parse_math(False)


def _label(rank: int, text: str) -> str:
    """The bundled font has no Hangul, so such a label is known by its rank in the card's table."""
    drawable = text.isprintable() and all(ord(char) < 0x530 for char in text)
    return f"{rank}. {text[:_LABEL_CHARS]}" if drawable else f"{rank}."


def plots(stats: Stats | None, audit: Contamination | None) -> dict[str, Plot]:
    found = []
    if stats:
        lengths = {name: stats.lengths[name].histogram for name in ("question", "answer")}
        found.append(
            Plot(
                "lengths",
                "lengths",
                "Length of questions and answers",
                "characters (log scale)",
                lengths,
            )
        )
        if len(stats.levels) <= _MOST_BARS:
            found.append(
                Plot(
                    "levels",
                    "bars",
                    "Rows by level",
                    "rows",
                    {str(k): v for k, v in stats.levels.items()},
                )
            )
        top = {
            _label(rank, entry.label): entry.rows
            for rank, entry in enumerate(stats.subjects.top, 1)
        }
        found.append(Plot("subjects", "bars", "Largest subjects", "rows", top))
        shares = {domain: 100 * share for domain, share in stats.domains.items()}
        found.append(Plot("domains", "bars", "Rows by domain", "% of rows", shares))
    for layer in audit.method.layers if audit else ():
        results = enumerate(audit.benchmarks[: len(_COLOURS)] if audit else (), 1)
        series = {
            _label(rank, result.name): result.layers[layer].histogram
            for rank, result in results
            if layer in result.layers
        }
        found.append(Plot(layer, "scores", f"Best {layer} score of each item", "score", series))
    return {plot.name: plot for plot in found if plot.series}
