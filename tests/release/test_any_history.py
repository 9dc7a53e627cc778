"""The folder's rules hold after any seeded run of commands and edits.

The model knows each row's leak, since it planted it, and so knows what must be flagged.
"""

import random

import pandas as pd
import pyarrow.parquet as pq
import pytest

from glan import api
from support import snapshot, words, write_jsonl
from support.shapes import row_of

STEPS = 25
SHAPES = {"a.jsonl": ["plain", "history", "labelled", "call"], "b.parquet": ["plain"]}
SHAPES["c.jsonl"] = ["alpaca", "chat"]
USERS_FILES = ("notes.md", "cleaned/mine.txt", "data/sft/mine.txt", "manifests/mine.json")


class World:
    def __init__(self, root, rng):
        self.root, self.out, self.rng = root, root / "out", rng
        self.items = {name: [f"{words(rng, 12)}?" for _ in range(3)] for name in ("x", "y")}
        for name, stems in self.items.items():
            write_jsonl(root / f"{name}.jsonl", [{"question": stem} for stem in stems])
        self.rows = {name: [self.new_row(name) for _ in range(6)] for name in SHAPES}
        for name in self.rows:
            self.save(name)
        self.given = ["a.jsonl"]
        self.users_files = {}
        self.forget()

    def forget(self):
        self.held = set()
        """The sources that the folder has results for."""
        self.benchmarks = set()
        self.decided = {}
        """By benchmark, item and the row's tag."""
        self.lines = {}
        self.flagged = set()
        """The tags of the rows that the last audit had to flag."""

    def new_row(self, name):
        """Its question starts with a tag that no other row has."""
        tag = f"tag{self.rng.getrandbits(40):013}"
        leaks = self.rng.random() < 0.35
        item = (self.rng.choice("xy"), self.rng.randrange(3)) if leaks else None
        text = self.items[item[0]][item[1]] if item else f"{words(self.rng, 8)}?"
        return tag, item, row_of(self.rng.choice(SHAPES[name]), self.rng, f"{tag}\n{text}")

    def save(self, name):
        records = [record for _, _, record in self.rows[name]]
        if name.endswith(".parquet"):
            pd.DataFrame(records).to_parquet(self.root / name)
        else:
            write_jsonl(self.root / name, records)

    @property
    def sources(self):
        return [self.root / name for name in self.given]

    # What a user does between commands

    def edit_rows(self):
        name = self.rng.choice(self.given)
        rows = self.rows[name]
        if len(rows) > 4 and self.rng.random() < 0.5:
            rows.pop(self.rng.randrange(len(rows)))
        else:
            rows.append(self.new_row(name))
        self.rng.shuffle(rows)
        self.save(name)

    def change_sources(self):
        self.given = self.rng.sample(list(self.rows), self.rng.randint(1, 3))

    def put_a_file(self):
        text = words(self.rng, 3).encode()
        ours = [name for name in snapshot(self.out) if name.startswith(("cleaned/", "review/"))]
        name = self.rng.choice([*USERS_FILES, *ours])
        (self.out / name).parent.mkdir(parents=True, exist_ok=True)
        (self.out / name).write_bytes(text)
        self.users_files[name] = text

    # Commands

    def audit_flags(self):
        names = self.rng.sample("xy", self.rng.randint(1, 2))
        flags = {"benchmark": [self.root / f"{name}.jsonl" for name in names]}
        flags["only"] = self.rng.random() < 0.1
        decided = {}
        if self.rng.random() < 0.4:
            source = self.rng.choice(self.given)
            row = self.rng.randrange(len(self.rows[source]))
            tag, item, _ = self.rows[source][row]
            clears = item is not None and item[0] in names
            benchmark, position = item if clears else (names[0], 0)
            verdict = "clean" if clears else "leak"
            line = {"benchmark": benchmark, "item": position, "source": source, "source_row": row}
            # A line that comes again means the pair that it first landed on.
            tag = self.lines.setdefault((*line.values(), verdict), tag)
            flags["decisions"] = write_jsonl(
                self.root / "decided.jsonl", [line | {"verdict": verdict}]
            )
            decided[benchmark, position, tag] = verdict
        return flags, set(names), decided

    def run(self, command):
        audits = command in ("audit", "clean", "refresh")
        is_another_corpus = not self.held <= set(self.given)
        if self.held.isdisjoint(self.given):
            self.forget()
        flags, names, decided = self.audit_flags() if audits else ({}, set(), {})
        flags["notify"] = (notices := []).append
        before = snapshot(self.out)
        if is_another_corpus:
            with pytest.raises(api.GlanError, match="--replace"):
                getattr(api, command)(self.sources, self.out, **flags)
            assert snapshot(self.out) == before
            flags["replace"] = True
        result = getattr(api, command)(self.sources, self.out, **flags)
        self.held = set(self.given)
        if not (self.out / "manifests/contamination.json").exists():
            assert not self.benchmarks or flags.get("replace")
            self.benchmarks, self.flagged = set(), set()
        if audits:
            self.benchmarks = names if flags["only"] else self.benchmarks | names
            self.decided |= decided
            self.check_flags(getattr(result, "audit", result))
        self.check_outputs()
        self.check_nothing_went_unannounced(before, "\n".join(notices), command)
        if command == "refresh" and any(self.out.glob("data/sft/train-*")):
            self.check_the_release_is_its_source()

    # The rules

    def check_flags(self, audit):
        leaks = {}
        for name in self.given:
            for position, (tag, item, _) in enumerate(self.rows[name]):
                verdicts = {(*item, tag): "leak"} if item else {}
                verdicts |= {key: verdict for key, verdict in self.decided.items() if key[2] == tag}
                if any(key[0] in self.benchmarks and v == "leak" for key, v in verdicts.items()):
                    leaks[name, position] = tag
        flagged = audit.matches.filter(audit.matches["flagged"]).to_pylist()
        assert {(match["source"], match["source_row"]) for match in flagged} == leaks.keys()
        assert not self.flagged - set(leaks.values()) or audit.unflagged or audit.lapsed
        self.flagged = set(leaks.values())

    def texts_below(self, folder):
        for name, data in snapshot(self.out / folder).items():
            if self.users_files.get(f"{folder}/{name}") != data:
                is_parquet = name.endswith(".parquet")
                yield str(
                    pq.read_table(self.out / folder / name).to_pylist() if is_parquet else data
                )

    def check_outputs(self):
        for text in (*self.texts_below("cleaned"), *self.texts_below("data/sft")):
            assert [tag for tag in self.flagged if tag in text] == []

    def check_cleaned_files_lost_no_good_row(self):
        text = "".join(self.texts_below("cleaned"))
        tags = {tag for name in self.given for tag, _, _ in self.rows[name]}
        assert {tag for tag in tags if tag in text} == tags - self.flagged

    def check_nothing_went_unannounced(self, before, said, command):
        after = snapshot(self.out)
        copies = {
            path.read_bytes() for path in self.out.glob(".glan/edited/**/*") if path.is_file()
        }
        for name, text in list(self.users_files.items()):
            if after.get(name) != text:
                assert name not in USERS_FILES and text in copies and name in said
                del self.users_files[name]
        if command == "clean" or "cleaned was written again" in said:
            self.check_cleaned_files_lost_no_good_row()
        for name in (name for name in before if before[name] != after.get(name)):
            folder, _, rest = name.partition("/")
            if folder == "cleaned" and not (command == "clean" and name in after):
                assert "cleaned" in said, name
            elif folder == "data":
                config = rest.partition("/")[0]
                is_built = any(each.startswith(f"data/{config}/") for each in after)
                assert (
                    (is_built and command in ("build", "refresh"))
                    or config in said
                    or "data/" in said
                ), name
            elif name not in after and folder != "assets":
                assert "Removed the results" in said or "withdrawn" in said, name

    def check_the_release_is_its_source(self):
        exports = []
        for source in (self.sources, self.out):
            file = self.root / "exports/train.jsonl"
            result = api.export(source, release=self.out, format="messages", out=file)
            exports.append((file.read_bytes(), result.removed, result.other_splits))
        assert exports[0] == exports[1]
        assert not any(tag.encode() in exports[0][0] for tag in self.flagged)
        assert not api.card(self.out, check=True).stale


@pytest.mark.parametrize("seed", range(8))
def test_the_rules_hold(seed, tmp_path):
    rng = random.Random(seed)
    world = World(tmp_path, rng)
    edits = [world.edit_rows] * 3 + [world.change_sources, world.put_a_file]
    commands = ["audit", "clean", "refresh"] * 2 + ["stats", "dedup", "build"]
    for _ in range(STEPS):
        if rng.random() < 0.4:
            rng.choice(edits)()
        else:
            world.run(rng.choice(commands))
