import json
import os
import pty
import re
import time

import pandas as pd
import pytest
import yaml

from glan import api
from support import EXAM, SAMPLE, glan, make_rows, python, read_jsonl, snapshot

REPO = "org/corpus"
ROWS = read_jsonl(SAMPLE)
THEIR_FILE = "data/train-00000-of-00001.parquet"
THEIR_CARD = """---
license: other  # agreed with legal
dataset_info:
  features:
  - {name: question, dtype: string}
  - {name: subject, dtype: string}
  - {name: level, dtype: int64}
  - {name: subtopics, dtype: string}
  - {name: answer, dtype: string}
  splits:
  - {name: train, num_bytes: 1, num_examples: 28}
  download_size: 1
configs:
- config_name: default
  data_files:
  - split: train
    path: data/train-*
---
# Written by its owner
"""


def loaded(*names):
    """Each config's rows, as someone with only `datasets` gets them."""
    code = f"""
import json, datasets
datasets.config.USE_PARQUET_EXPORT = False
configs = [datasets.load_dataset({REPO!r}, name, split="all") for name in {names}]
print(json.dumps([config.to_list() for config in configs]))
"""
    return json.loads(python(code))


def card(hub):
    return hub.files(REPO)["README.md"].decode()


def header(hub):
    return yaml.safe_load(card(hub).split("\n---\n")[0])


def writes(hub):
    return [request for request in hub.requests if request.startswith(("POST", "PUT"))]


@pytest.fixture
def theirs(hub):
    hub.put(
        REPO,
        {"README.md": THEIR_CARD, THEIR_FILE: pd.DataFrame(ROWS).to_parquet(), "notes.md": "kept"},
    )
    return hub


def test_push_load_change_push_load(hub, release, demo):
    (release / "secret.txt").write_text("not ours")
    api.push(release, REPO, yes=True)
    assert hub.private[REPO] and len(hub.commits[REPO]) == 2 and hub.uploads
    assert set(hub.files(REPO)) == {
        n for n in snapshot(demo.out) if not n.startswith("review/")
    } | {".gitattributes", ".glan/files.json"}
    assert f'load_dataset("{REPO}", "sft"' in card(hub)
    default, *configs = loaded(None, *demo.build.configs)
    assert default == ROWS and list(map(len, configs)) == [
        sum(s.rows for s in c.splits.values()) for c in demo.build.configs.values()
    ]
    assert api.push(release, REPO, yes=True).url is None and len(hub.commits[REPO]) == 2

    edited = demo.build.configs["tag-masked"].splits["train"].files[0].path
    hub.put(REPO, {"data/raw/extra.parquet": "theirs", edited: "edited since"})
    build = api.refresh(ROWS[:20], release, benchmark=EXAM, replace=True).build
    result = api.push(release, REPO, yes=True)
    assert result.unchanged and not set(result.unchanged) & set(result.uploads)
    assert {n for n in hub.files(REPO) if n.startswith("data/")} == {
        f.path for f in build.files()
    } | {"data/raw/extra.parquet", edited}
    assert loaded(None) == [ROWS[:20]]


def test_a_repo_that_is_also_the_source(theirs, tmp_path):
    hub, original = theirs, theirs.files(REPO)[THEIR_FILE]
    api.refresh(REPO, tmp_path / "release", benchmark=EXAM)
    api.push(tmp_path / "release", REPO, yes=True)
    assert "license: other  # agreed with legal" in card(
        hub
    ) and "---\n# Written by its owner\n" in card(hub)
    assert hub.files(REPO)[THEIR_FILE] == original and hub.files(REPO)["notes.md"] == b"kept"
    assert not [name for name in hub.files(REPO) if name.startswith("data/raw/")]
    assert [config["data_files"] for config in header(hub)["configs"][:2]] == [
        [{"split": "train", "path": "data/train-*"}],
        [{"split": "train", "path": ["data/train-*"]}],
    ]
    assert list(header(hub)["dataset_info"]) == ["features"]
    default, raw, sft = loaded(None, "raw", "sft")
    assert default == raw == ROWS and len(sft) == 20
    for folder in ("release", "fresh"):
        api.refresh(REPO, tmp_path / folder, benchmark=EXAM)
        assert api.push(tmp_path / folder, REPO, yes=True).uploads == []
    assert len(hub.commits[REPO]) == 2


@pytest.mark.parametrize("card_only", [False, True])
@pytest.mark.parametrize("their_card", [THEIR_CARD, None])
def test_a_release_of_other_rows_is_refused(theirs, tmp_path, card_only, their_card):
    theirs.put(REPO, {"README.md": their_card})
    api.build(ROWS[:5], tmp_path / "release")
    with pytest.raises(api.GlanError, match="made from other rows"):
        api.push(tmp_path / "release", REPO, yes=True, card_only=card_only)
    assert not writes(theirs)


def test_card_only_declares_no_config_that_the_repo_lacks(theirs, release):
    api.push(release, REPO, yes=True, card_only=True)
    assert [name for name in theirs.files(REPO) if name.startswith("data/")] == [THEIR_FILE]
    assert [config["config_name"] for config in header(theirs)["configs"]] == ["default", "raw"]
    assert '"sft"' not in card(theirs) and "manifests/contamination.json" in theirs.files(REPO)
    assert loaded(None) == [ROWS]


def test_card_only_keeps_the_configs_of_an_earlier_push(hub, release):
    with pytest.raises(api.GlanError, match="does not hold the rows"):
        api.push(release, REPO, yes=True, card_only=True)
    api.push(release, REPO, yes=True, public=True)
    configs = header(hub)["configs"]
    api.build(SAMPLE, release, config="answer-clipped", max_answer_chars=50)
    assert api.push(release, REPO, yes=True, card_only=True).deletions == []
    assert header(hub)["configs"] == configs and not hub.private[REPO]


def test_local_text_is_pushed_and_can_be_changed(theirs, release):
    generated = (release / "README.md").read_text("utf-8")
    for note in ("First note.", "Second note."):
        (release / "README.md").write_text(f"{generated}\n{note}\n", "utf-8")
        api.push(release, REPO, yes=True)
    assert (
        "Second note." in card(theirs)
        and "First note." not in card(theirs)
        and "by its owner" in card(theirs)
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"manifests/stats.json": "{}"}, "has its own manifests/stats.json"),
        (
            {
                "README.md": THEIR_CARD.replace(
                    "configs:\n", "configs:\n- {config_name: sft, data_files: notes.md}\n"
                )
            },
            "its own sft config",
        ),
    ],
)
def test_the_owners_files_and_configs_are_not_replaced(theirs, release, files, message):
    theirs.put(REPO, files)
    with pytest.raises(api.GlanError, match=message):
        api.push(release, REPO, yes=True)


def test_a_dry_run_shows_the_diff_and_nothing_is_sent_unasked(theirs, release):
    before = snapshot(release)
    dry, unasked = glan("push", release, REPO, "--dry-run"), glan("push", release, REPO)
    assert (
        dry.returncode == 0
        and "+## Contamination" in dry.stdout
        and "manifests/stats.json" in dry.stdout
    )
    assert unasked.returncode == 2 and "--yes" in unasked.stderr
    assert not writes(theirs) and snapshot(release) == before


@pytest.mark.parametrize(("reply", "code"), [("n", 2), ("y", 0)])
def test_at_a_terminal_it_asks(hub, release, reply, code):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{reply}\n".encode())
    done = glan("push", release, REPO, stdin=terminal)
    assert (
        done.returncode == code and "[y/N]" in done.stderr and (REPO in hub.commits) == (code == 0)
    )


def test_a_pull_request_leaves_main_alone(theirs, release):
    assert api.push(release, REPO, yes=True, create_pr=True).url.endswith("/discussions/1")
    assert len(theirs.commits[REPO]) == 1 and "README.md" in theirs.pull_requests[0]


def test_a_stale_card_or_damaged_data_is_refused(hub, release):
    next((release / "data/sft").iterdir()).write_bytes(b"damaged")
    with pytest.raises(api.GlanError, match=r"does not match build\.json"):
        api.push(release, REPO, yes=True)
    next((release / "assets").iterdir()).unlink()
    with pytest.raises(api.GlanError, match="card is stale"):
        api.push(release, REPO, yes=True)
    assert not hub.requests


def test_every_call_is_retried(hub, release):
    calls = [
        "GET /api/datasets",
        "repos/create",
        "validate-yaml",
        "preupload",
        "objects/batch",
        "PUT /upload",
        "/commit/",
    ]
    hub.faults = [(call, status, False) for call in calls for status in (503, 429)]
    api.push(release, REPO, yes=True)
    assert not hub.faults and len(hub.commits[REPO]) == 2


def test_a_commit_whose_reply_is_lost_counts_once(theirs, release):
    api.push(release, REPO, yes=True)
    api.build(SAMPLE, release, max_answer_chars=50)
    theirs.faults = [("/commit/", 502, True)]
    assert api.push(release, REPO, yes=True).url and len(theirs.commits[REPO]) == 3


def test_a_parent_that_moved_is_not_overwritten(theirs, release):
    with pytest.raises(api.GlanError, match="changed after the push was planned"):
        api.push(
            release, REPO, review=lambda plan: theirs.put(REPO, {"README.md": THEIR_CARD + "More."})
        )
    assert card(theirs) == THEIR_CARD + "More."


@pytest.mark.parametrize(
    ("token", "faults", "message"),
    [
        (None, 0, "No Hugging Face token"),
        ("hf_readOnlyToken", 0, "the Hub answered 403"),
        ("hf_loopbackSecretToken", 9, "answered 500"),
    ],
)
def test_a_failure_is_one_message_without_the_token(theirs, release, token, faults, message):
    theirs.faults = [("/commit/", 500, False)] * faults
    environment = {
        name: value for name, value in (os.environ | {"HF_TOKEN": token}).items() if value
    }
    done = glan("push", release, REPO, "--yes", env=environment)
    assert done.returncode == 2 and message in done.stderr and len(done.stderr.splitlines()) == 1
    assert "Token" not in done.stdout + done.stderr and len(theirs.commits[REPO]) == 1


def test_an_existing_card_keeps_one_title_and_is_not_repeated(theirs, release, tmp_path):
    theirs.put(REPO, {"README.md": f"{THEIR_CARD}\n## Dataset Structure\n\n## Citation\n"})
    (tmp_path / "facts.yaml").write_text("citations: '@misc{x}'\nlimitations: [Few rows.]\n")
    api.card(release, facts=tmp_path / "facts.yaml")
    api.push(release, REPO, yes=True)
    assert re.findall(r"^# .*", card(theirs), re.M) == ["# Written by its owner"]
    assert "## Schema" not in card(theirs) and "@misc" not in card(theirs)
    assert "Few rows." in card(theirs) and "## Contamination" in card(theirs)


@pytest.mark.parametrize("their_card", [THEIR_CARD, None])
def test_a_shard_that_the_owner_adds_later_is_loaded_and_audited(hub, tmp_path, their_card):
    shards = [pd.DataFrame(rows).to_parquet() for rows in (ROWS[:10], ROWS[10:])]
    hub.put(REPO, {"README.md": their_card, "data/train-a.parquet": shards[0]})
    assert api.refresh(REPO, tmp_path / "out", benchmark=EXAM).audit.manifest.flagged_rows == 0
    api.push(tmp_path / "out", REPO, yes=True)
    hub.put(REPO, {"data/train-b.parquet": shards[1]})
    assert loaded(None, "raw") == [ROWS, ROWS]
    for folder in ("out", "fresh"):
        assert api.refresh(REPO, tmp_path / folder, benchmark=EXAM).audit.manifest.flagged_rows == 3


def test_a_refresh_from_a_repo_keeps_its_facts_decisions_and_configs(hub, tmp_path):
    (tmp_path / "facts.yaml").write_text("license: mit\n")
    (tmp_path / "decisions.csv").write_text("benchmark,item,row,verdict\nsample-exam,0,1,leak\n")
    given = {name: next(tmp_path.glob(f"{name}.*")) for name in ("facts", "decisions")}
    api.refresh(SAMPLE, tmp_path / "first", benchmark=EXAM, max_answer_chars=300, **given)
    api.push(tmp_path / "first", REPO, yes=True)
    before = {name for name in hub.files(REPO) if not name.startswith("assets/")}
    for folder, flags in (("all", {}), ("one", {"config": "sft", "max_answer_chars": 300})):
        result = api.refresh(REPO, tmp_path / folder, benchmark=EXAM, **flags)
        api.push(tmp_path / folder, REPO, yes=True)
        assert result.audit.manifest.decisions.added == 1 and header(hub)["license"] == "mit"
        assert {name for name in hub.files(REPO) if not name.startswith("assets/")} == before


def test_the_last_copy_of_rows_is_never_removed(hub, release, tmp_path):
    api.push(release, REPO, yes=True)
    api.refresh(ROWS[:9], tmp_path / "other", benchmark=EXAM, config="sft")
    with pytest.raises(api.GlanError, match="the only full copy"):
        api.push(tmp_path / "other", REPO, yes=True)


@pytest.mark.parametrize("name", ["README.md", "manifests/facts.yaml"])
def test_an_edit_on_the_hub_is_never_overwritten(hub, release, name):
    api.push(release, REPO, yes=True)
    edited = hub.files(REPO)[name].decode().replace("model", "edited model", 1)
    hub.put(REPO, {name: edited})
    with pytest.raises(api.GlanError, match="was edited"):
        api.push(release, REPO, yes=True)
    assert hub.files(REPO)[name].decode() == edited


def test_a_connection_that_drops_after_the_commit_is_no_failure(theirs, release):
    theirs.faults = [("/commit/", None, True)]
    assert api.push(release, REPO, yes=True).url and len(theirs.commits[REPO]) == 2


def test_a_rate_limit_is_waited_out_and_reads_are_retried(theirs, tmp_path):
    theirs.limited_until = time.monotonic() + 3
    theirs.faults = [("resolve.*parquet", 503, False)]
    assert api.stats(REPO, tmp_path / "out").rows == 28 and not theirs.faults
    assert theirs.requests.count(theirs.requests[0]) == 2


def test_a_licence_that_the_hub_rejects_is_caught_before_the_repo_is_made(hub, release, tmp_path):
    (tmp_path / "facts.yaml").write_text("license: made-up-1.0\n")
    api.card(release, facts=tmp_path / "facts.yaml")
    with pytest.raises(api.GlanError, match='"license" must be one of'):
        api.push(release, REPO, yes=True)
    assert REPO not in hub.commits


def test_a_large_release_has_larger_files_and_fewer_than_a_hundred(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("glan.release.build.FILE_ROWS", 10)
    api.refresh(make_rows(3000), tmp_path / "out", benchmark=EXAM)
    assert len(api.push(tmp_path / "out", REPO, yes=True).uploads) < 100
