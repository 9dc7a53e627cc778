"""The one way in which a command with a corpus changes a folder.

    with updating(out, corpus, replace) as folder:
        folder.run(*steps)

It checks that the folder is this corpus's, sweeps the rows once, lets each step write, brings
whatever rests on the flags up to date, and commits.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from glan.corpus.mixture import Corpus
from glan.corpus.sweep import Swept, sweep
from glan.digests import code_digest, digest_of
from glan.errors import require
from glan.manifest.io import KINDS
from glan.options import Place
from glan.release.cards import follow_manifests, write_cards
from glan.release.folder import Release, changing
from glan.release.one_corpus import Claim
from glan.release.plans import manifests_of
from glan.release.stale import rebuild_or_withdraw
from glan.release.steps import SkippableStep, Step
from glan.release.upgrade import upgrade


class Update:
    def __init__(self, release: Release, corpus: Corpus, replace: bool) -> None:
        self.release = release
        self._corpus = corpus
        release.require_sources_are_not_ours()
        upgrade(release)
        self._claim = Claim(release, corpus, replace)

    def run(self, *steps: Step[Any], with_card: bool = False) -> dict[str, set[str]]:
        """Returns the files that each step wrote. Only `with_card` gives a folder a first card."""
        scans = [scan for step in steps for scan in step.start()]
        swept = self._with_recorded_revision(sweep(self._corpus, scans, "Reading rows"))
        self._claim.check(swept)
        written = {}
        for step in steps:
            with self.release.recording() as written[step.name]:
                step.result = step.write(swept)
        rebuild_or_withdraw(self.release, swept)
        self._claim.remove_what_is_replaced()
        follow_manifests(self.release, swept.info, with_card)
        return written

    def run_what_changed(self, steps: Sequence[SkippableStep[Any]]) -> list[str]:
        """With the card. Returns the steps that were skipped, since their inputs are unchanged."""
        shared = (code_digest(), self._corpus.identity())

        def key_of(step: SkippableStep[Any]) -> str:
            return digest_of(shared, step.sampling.protocol, step.sampling.seed, step.inputs())

        due: dict[str, SkippableStep[Any]] = {}
        for step in steps:
            is_affected = not due.keys().isdisjoint(step.rests_on)
            if is_affected or not self.release.is_current(
                step.name, key_of(step), self._corpus.runtime
            ):
                due[step.name] = step
            else:
                step.result = step.stored()
        if not due:
            write_cards(self.release)
        else:
            for name, files in self.run(*due.values(), with_card=True).items():
                self.release.finish_step(name, key_of(due[name]), files)
        return [step.name for step in steps if step.name not in due]

    def _with_recorded_revision(self, swept: Swept) -> Swept:
        """Unchanged rows keep their revision, or our own push would outdate the manifests."""
        source = swept.info
        places = (self.release.manifests, manifests_of(self._corpus)) if source.revision else ()
        same_rows = (each.of(kind, source) for each in filter(None, places) for kind in KINDS)
        for earlier in filter(None, same_rows):
            if earlier.source.name == source.name:
                recorded = {"revision": earlier.source.revision, "origins": earlier.source.origins}
                return swept.with_info(source.model_copy(update=recorded))
        return swept


@contextmanager
def updating(out: Place, corpus: Corpus, replace: bool) -> Iterator[Update]:
    root = Path(out).expanduser()
    folders = [source.folder.resolve() for source in corpus.sources if source.folder]
    require(
        root.resolve() not in folders, f"--out {root} is the source itself. Choose another folder."
    )
    with changing(root, corpus.paths(), corpus.runtime) as release:
        yield Update(release, corpus, replace)
