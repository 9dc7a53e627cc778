import json
import re
import shlex
import shutil

import datasets
import jsonschema
import pandas as pd
import pytest
import yaml
from huggingface_hub import DatasetCard
from markdown_it import MarkdownIt

from glan import api
from glan.corpus.options import PUBLISHED
from support import CASES, EXAM, ROOT, SAMPLE, glan, make_rows, read_jsonl, snapshot, write_jsonl

ROWS = read_jsonl(SAMPLE)
CARDS = ("README.md", "README.ko.md")


def text(release, name="README.md"):
    return (release / name).read_text("utf-8")


def header(release):
    return yaml.safe_load(text(release).split("\n---\n")[0])


def as_html(release, name="README.md"):
    body = re.sub(r"\A---\n.*?\n---\n", "", text(release, name), flags=re.S)
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(body)


def test_the_header_is_valid_and_lists_exact_files(demo):
    keys = DatasetCard(text(demo.out)).data.to_dict()
    assert (keys["language"], keys["size_categories"]) == (["ko"], ["n<1K"])
    assert [config["config_name"] for config in keys["configs"]] == ["default", *demo.build.configs]
    assert keys["configs"][0]["data_files"] == keys["configs"][1]["data_files"]
    for config in keys["configs"]:
        assert "default" not in config
        assert all(
            (demo.out / path).is_file() for split in config["data_files"] for path in split["path"]
        )


@pytest.mark.parametrize("name", CARDS)
def test_every_snippet_runs(name, release, monkeypatch):
    monkeypatch.chdir(release.parent)
    snippets = re.findall(r"```python\n(.*?)```", text(release, name), re.S)
    assert len(snippets) == 1
    for snippet in snippets:
        exec(snippet, names := {})
        assert any(isinstance(value, datasets.Dataset) and len(value) for value in names.values())


@pytest.mark.parametrize("name", CARDS)
def test_a_browser_shows_every_plot_and_table(name, release, page):
    (release / "card.html").write_text(f"<meta charset=utf-8>{as_html(release, name)}", "utf-8")
    page.goto((release / "card.html").as_uri())
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [800] * 6
    assert page.locator("table").count() == 11 and "|" not in page.inner_text("body")


def test_the_cards_command_reproduces_the_release(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in (SAMPLE, EXAM):
        shutil.copy(path, tmp_path)
    api.refresh(
        SAMPLE, "first", benchmark=EXAM, threshold=0.8, levels=[100, 300], drop_loops=False, seed=3
    )
    for expected_commands in (1, 10):
        commands = re.findall(r"^glan .*", text(tmp_path / "first"), re.M)
        assert len(commands) == expected_commands
        shutil.rmtree("release", ignore_errors=True)
        assert [glan(*shlex.split(command)[1:]).returncode for command in commands] == [
            0
        ] * expected_commands
        assert text(tmp_path / "release") == text(tmp_path / "first")
        api.build(SAMPLE, "first", config="tag-masked", max_answer_chars=50)


def test_sentences_follow_the_figures(demo, tmp_path):
    assert "3 rows are flagged" in text(demo.out) and "No leak found" not in text(demo.out)
    assert "semantic layer was not run" in text(demo.out)
    api.build(ROWS[:5], tmp_path)
    assert "Contamination was not checked" in text(tmp_path) and "No leak found" not in text(
        tmp_path
    )
    api.refresh(ROWS[:5], tmp_path, benchmark=EXAM)
    assert "**No leak found** for 11 of 11 benchmark items, in every field" in text(tmp_path)
    api.refresh(ROWS[:5], tmp_path, benchmark=EXAM, layers="jaccard")
    assert "in some fields" in text(tmp_path) and "other than the question," in text(tmp_path)
    api.refresh(ROWS[:5], tmp_path, benchmark=pd.DataFrame({"question": ["왜?"]}), only=True)
    assert "No benchmark item could be judged" in text(tmp_path) and "No leak found" not in text(
        tmp_path
    )


def test_only_the_published_corpus_gets_its_facts_and_figures(hub, tmp_path):
    hub.put(PUBLISHED, {"data/train-00000-of-00001.parquet": pd.DataFrame(ROWS).to_parquet()})
    out = tmp_path / "release"
    done = glan("refresh", "--benchmark", EXAM, "--out", out)
    assert re.search(r"Rows +303,581 +28", done.stdout) and re.search(
        r"Cosine, max +0.901 +not run", done.stdout
    )
    assert header(out)["license"] == "openrail" and "| Rows | 303,581 | 28 |" in text(out)
    for name in CARDS:
        assert all(
            claim in text(out, name)
            for claim in ("Daekeun Kim", "OpenRAIL", "KoAlpaca", "@misc{kim2026glanqnakr,")
        )
    api.refresh(ROWS[:9], out, benchmark=EXAM, replace=True)
    assert not re.search(
        "(?i)kim|openrail|phi-3|303,581|synthetic", text(out) + text(out, CARDS[1])
    )


def test_facts_stay_with_their_corpus(release, tmp_path):
    facts = tmp_path / "facts.yaml"
    facts.write_text("title: no\nlicense: mit\nauthor: Example Lab\n")
    assert api.card(release, check=True, facts=facts).stale
    api.card(release, facts=facts)
    api.refresh(SAMPLE, release, benchmark=EXAM)
    assert (header(release)["license"], header(release)["pretty_name"]) == ("mit", "no")
    api.refresh(ROWS[:9], release, benchmark=EXAM, replace=True)
    assert "license" not in header(release) and "Example Lab" not in text(release)
    facts.write_text("licence: mit\n")
    with pytest.raises(api.GlanError, match="licence"):
        api.card(release, facts=facts)


def test_corpus_text_stays_text(tmp_path):
    attacks = [
        "a | b `c` <img src=x> {{ 7*7 }} {% raw %}",
        "x\n---\nlicense: mit\n# h",
        "<!-- glan:end -->",
        "[l](http://x.y) $\\bad{$ *e* ~~s~~ &lt;",
    ]

    def card(subjects):
        rows = [
            row
            | {"subject": subjects[n % 4], "question": row["question"] + subjects[0] + subjects[1]}
            for n, row in enumerate(make_rows(8))
        ]
        api.refresh(rows, tmp_path, benchmark=EXAM)
        assert not api.card(tmp_path, check=True).stale
        return as_html(tmp_path), list(header(tmp_path))

    (plain, plain_keys), (attacked, keys) = card("abcd"), card(attacks)
    assert (
        re.findall(r"<[/!\w]+", attacked) == re.findall(r"<[/!\w]+", plain) and keys == plain_keys
    )
    assert all(
        MarkdownIt().utils.escapeHtml(attack.replace("\n", " ")) in attacked for attack in attacks
    )


def test_what_is_not_ours_survives_every_refresh(release):
    own_keys = (
        "# keep this comment\ngated: no\nconfigs:\n- config_name: mine\n  data_files: mine.csv\n"
    )
    card = text(release).replace("configs:\n", own_keys).replace("- question-answering\n", "")
    (release / "README.md").write_text(
        card.replace("<!-- glan:begin", "Before.\n\n<!-- glan:begin") + "\nAfter.\n", "utf-8"
    )
    api.refresh(ROWS[:9], release, benchmark=EXAM, replace=True)
    card = text(release)
    assert (
        "# keep this comment\ngated: no\n" in card
        and "---\nBefore.\n\n<!-- glan:begin" in card
        and card.endswith("-->\n\nAfter.\n")
    )
    assert header(release)["configs"][-1] == {"config_name": "mine", "data_files": "mine.csv"}
    assert header(release)["task_categories"] == ["text-generation"]
    assert "The corpus has 9 rows" in card and not api.card(release, check=True).stale


def test_a_template_can_be_overridden(release):
    (release / "templates").mkdir()
    template = release / "templates/card.en.md.jinja"
    template.write_text(
        '{% extends "glan/card.en.md.jinja" %}'
        "{% block duplicates %}Mine: {{ source.rows }}\n{% endblock %}"
    )
    assert api.card(release).stale == ["README.md"]
    assert (
        "Mine: 28" in text(release)
        and "## Duplicates" not in text(release)
        and "## Statistics" in text(release)
    )
    template.write_text("{{ source.__class__.__init__.__globals__ }}")
    with pytest.raises(api.GlanError, match="template"):
        api.card(release)


def test_check_fails_on_an_edited_figure_or_plot_and_writes_nothing(release):
    assert glan("card", release, "--check").returncode == 0
    (release / "README.md").write_text(
        text(release).replace("The corpus has 28", "The corpus has 29"), "utf-8"
    )
    next((release / "assets").glob("levels-*")).write_bytes(b"")
    before, done = snapshot(release), glan("card", release, "--check")
    assert (
        done.returncode == 1
        and "README.md, assets/levels-" in done.stderr
        and snapshot(release) == before
    )


def test_manifests_that_disagree_are_refused(release):
    path = release / "manifests/duplicates.json"
    as_written = path.read_bytes()
    path.write_bytes(re.sub(rb'(clusters.parquet": ")', rb"\g<1>0", as_written))
    with pytest.raises(api.GlanError, match="sft was built from an earlier audit or dedup"):
        api.card(release)
    path.write_bytes(as_written)
    api.stats(write_jsonl(release.parent / SAMPLE.name, ROWS[:5]), release)
    with pytest.raises(api.GlanError, match="different sources"):
        api.card(release)
    path = release / "manifests/stats.json"
    path.write_bytes(path.read_bytes().replace(b'"format": 2', b'"format": 3'))
    with pytest.raises(api.GlanError, match="format 3"):
        api.card(release)


@pytest.mark.parametrize("name", ["stats", "duplicates", "contamination", "build"])
def test_manifests_follow_their_schemas(name, demo):
    schema, manifest = (
        json.loads(path.read_bytes())
        for path in (ROOT / f"manifests/{name}.schema.json", demo.out / f"manifests/{name}.json")
    )
    jsonschema.validate(manifest, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(manifest | {"format": 3}, schema)


def test_both_accounts_of_the_terms_and_of_the_generator_are_given(hub, tmp_path):
    hub.put(PUBLISHED, {"data/train-00000-of-00001.parquet": pd.DataFrame(ROWS).to_parquet()})
    api.refresh(None, tmp_path / "release", benchmark=EXAM)
    card = text(tmp_path / "release")
    assert re.search("owner's card says [^.]*proof-of-concept use only", card)
    assert re.search("paper says [^.]*allows commercial use", card)
    assert re.search("owner's card says [^.]*made by running", card)
    assert re.search("paper calls [^.]*a compatible sample", card)


@pytest.mark.parametrize(
    ("texts", "languages"),
    [
        (["What is the answer to this?"], ["en"]),
        (["これは何ですか。"], ["ja"]),
        (["이것은 무엇인가요?", "What is the answer to this?"], ["ko", "en"]),
    ],
)
def test_the_language_is_that_of_the_rows(texts, languages, tmp_path):
    api.refresh([{"question": each, "answer": each} for each in texts], tmp_path, benchmark=EXAM)
    assert header(tmp_path)["language"] == languages


def test_a_licence_may_be_a_list_and_a_missing_or_malformed_one_is_pointed_out(release, tmp_path):
    assert "names no licence" in glan("card", release).stdout
    assert api.card(release, facts=CASES / "card/licence-list.yaml").has_licence
    assert header(release)["license"] == ["cc-by-4.0", "mit"] and "cc-by-4.0, mit" in text(release)
    (tmp_path / "facts.yaml").write_text("license: CC BY 4.0\n")
    with pytest.raises(api.GlanError, match="would reject the licence"):
        api.card(release, facts=tmp_path / "facts.yaml")
