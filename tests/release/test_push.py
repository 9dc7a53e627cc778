import json
import os
import pty

import pandas as pd
import pytest
import yaml

from glan import api
from support import EXAM, SAMPLE, glan, python, read_jsonl, snapshot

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
    build = api.refresh(ROWS[:20], release, benchmark=EXAM).build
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
        [{"split": "train", "path": [THEIR_FILE]}]
    ] * 2
    assert list(header(hub)["dataset_info"]) == ["features"]
    default, raw, sft = loaded(None, "raw", "sft")
    assert default == raw == ROWS and len(sft) == 19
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
    api.stats(SAMPLE, release)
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
        ("hf_readOnlyToken", 0, "the Hub refused (403"),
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
