import inspect
import os
import shutil
import typing
from collections import Counter

import datasets
import pytest

import glan_qna_kr
from glan import api
from glan_qna_kr import load
from support import CHAT_MODEL, EXAM, ROOT, SAMPLE, make_rows, python, read_jsonl, write_jsonl

ROWS = read_jsonl(SAMPLE)
FIVE = ["question", "subject", "level", "subtopics", "answer"]
DOMAINS = SAMPLE.with_name("domains.csv")


def test_raw_is_the_source_value_for_value():
    raw = load(source=SAMPLE)["train"]
    assert (
        raw.to_list() == ROWS and raw.features == glan_qna_kr.FEATURES and raw.column_names == FIVE
    )


def test_load_names_and_types_every_option():
    types = typing.get_type_hints(load)
    assert list(inspect.signature(load).parameters) == [name for name in types if name != "return"]
    assert types["max_answer_chars"] == int | None and typing.Any not in types.values()


def test_raw_keeps_a_column_of_empty_tags():
    rows = [ROWS[0] | {"subtopics": ""}]
    assert load(source=rows)["train"].to_list() == rows


def test_answer_clipped_cuts_only_what_is_too_long():
    clipped = load("answer-clipped", source=SAMPLE, split="train")
    assert clipped.column_names == [*FIVE, "id", "clipped", "length_bucket"]
    assert [row["id"] for row in clipped if row["clipped"]] == [25]
    assert [row["id"] for row in clipped if row["answer"] != ROWS[row["id"]]["answer"]] == [25]
    answer = clipped[25]["answer"]
    assert 3800 < len(answer) <= 4096 and ROWS[25]["answer"].startswith(answer + "\n\n")
    assert Counter(clipped["length_bucket"]) == {"short": 26, "medium": 1, "long": 1}


def test_each_edge_belongs_to_the_lower_bucket():
    rows = [ROWS[0] | {"answer": "가" * size} for size in (512, 513, 2048, 2049, 8192, 8193)]

    def buckets(**options):
        return {
            name: list(split["id"])
            for name, split in load("answer-bucketed", source=rows, **options).items()
        }

    assert buckets() == {"short": [0], "medium": [1, 2], "long": [3, 4], "extreme": [5]}
    assert buckets(bucket_edges=[10, 2048, 9000]) == {"medium": [0, 1, 2], "long": [3, 4, 5]}


def test_options_compose():
    rows = load(
        "tag-masked", source=SAMPLE, max_answer_chars=100, levels=[100, 900], domain_map=DOMAINS
    )["train"]
    assert rows.column_names == [*FIVE, "id", "clipped", "length_bucket", "domain"]
    assert list(rows["id"]) == [0, 1, 2, 25, 26, 27] and list(rows["domain"])[:3] == [
        "STEM",
        "STEM",
        "social sciences",
    ]
    assert {*rows["subject"], *rows["subtopics"]} == {""} and max(map(len, rows["answer"])) <= 100
    assert list(rows["question"]) == [ROWS[id]["question"] for id in rows["id"]]


@pytest.mark.parametrize(
    ("option", "dropped"),
    [("drop_loops", {20}), ("drop_refusals", {18}), ("drop_unfinished", {11, 20})],
)
def test_each_fault_can_be_dropped(option, dropped):
    assert set(range(28)) - set(load(source=SAMPLE, **{option: True})["train"]["id"]) == dropped


def test_sft_drops_what_a_trainer_should_not_see(demo):
    sft = datasets.load_dataset(str(demo.out), "sft", split="all")
    assert sft.column_names == ["prompt", "completion", "id"]
    assert set(range(28)) - set(sft["id"]) == {13, 16, 19, 18, 20, 11, 25, 7}
    assert demo.build.configs["sft"].removed == {
        "leak": 3,
        "refusal": 1,
        "loop": 1,
        "unfinished": 1,
        "too_long": 1,
        "repeat": 1,
    }
    row = sft[0]
    assert row["prompt"] == [{"role": "user", "content": ROWS[row["id"]]["question"]}]
    assert row["completion"] == [{"role": "assistant", "content": ROWS[row["id"]]["answer"]}]
    assert load("sft", source=SAMPLE, release=demo.out, split="all").to_list() == sft.to_list()


def test_a_repeat_stands_in_for_a_faulty_first_row(tmp_path):
    rows = [ROWS[0] | {"answer": "DO NOT KNOW"}, ROWS[0], ROWS[0]]
    api.refresh(rows, tmp_path, benchmark=EXAM)
    assert list(load("sft", source=tmp_path, split="all")["id"]) == [1]


def test_sft_needs_the_audit_of_these_very_rows(demo, release, tmp_path):
    for options in ({"source": SAMPLE}, {"source": ROWS[:-1], "release": demo.out}):
        with pytest.raises(api.GlanError, match="glan refresh"):
            load("sft", **options)
    api.dedup(SAMPLE, release, protocol="paper")
    assert "full-protocol" in api.build(SAMPLE, release).left_out["sft"]
    assert not (release / "data/sft").exists()


def test_tags_are_translated_and_the_missing_reported(demo, tmp_path):
    glossary = tmp_path / "tags.csv"
    glossary.write_text("Tag;Translation\ngeneral biology;일반생물학\nCells;세포\n", "utf-8")
    with pytest.warns(UserWarning, match="Photosynthesis"):
        row = load(source=ROWS[:1], tag_map=glossary)["train"][0]
    assert (row["subject"], row["subtopics"]) == ("일반생물학", "Photosynthesis, 세포")
    assert api.build(ROWS[:1], tmp_path / "out", tag_map=glossary).configs[
        "answer-clipped"
    ].untranslated_tags == ["Photosynthesis"]
    with pytest.warns(UserWarning, match="lacks"):
        sft = load("sft", source=demo.out, tag_map=glossary, system_turn=True, split="all").sort(
            "id"
        )
    assert sft[0]["prompt"][0] == {"role": "system", "content": "과목: 일반생물학\n수준: 100"}


def test_domains_filter_and_stratify():
    rows = [
        row | {"subject": "Calculus" if n % 4 else "Civil Law"}
        for n, row in enumerate(make_rows(400))
    ]
    assert set(load(source=rows, domain_map=DOMAINS, domains=["LAW"])["train"]["subject"]) == {
        "Civil Law"
    }
    counts = Counter(
        load("level-stratified", source=rows, domain_map=DOMAINS, stratify="domain")["train"][
            "domain"
        ]
    )
    assert counts["law"] == counts["STEM"] > 90


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("nope", {}, "no config 'nope'"),
        ("raw", {"max_chars": 5}, "Unknown option: max_chars"),
        ("raw", {"max_answer_chars": 0}, "1 or more"),
        ("raw", {"max_answer_tokens": 5}, "needs --tokenizer"),
        ("raw", {"tokenizer": CHAT_MODEL}, "needs a token budget"),
        ("raw", {"max_answer_tokens": 5, "tokenizer": str(ROOT / "docs")}, "did not load"),
        (
            "raw",
            {"max_example_tokens": 5, "tokenizer": "FacebookAI/xlm-roberta-base"},
            "chat template",
        ),
        ("raw", {"overlong": "drop"}, "needs a length budget"),
        ("raw", {"upsample": True}, "needs --stratify"),
        ("raw", {"domains": ["law"]}, "needs --domain-map"),
        ("raw", {"domain_map": {"Physics": "STME"}}, "'STME' is no domain"),
        ("raw", {"tag_map": EXAM}, "needs a header"),
        ("raw", {"tag_map": {"A": "가", "a": "나"}}, "mapped to both"),
        ("tag-masked", {"tag_map": {"A": "가"}}, "contradicts"),
        ("answer-bucketed", {"bucket_edges": [5, 5, 9]}, "three rising"),
        ("answer-bucketed", {"stratify": "level"}, "no test split"),
    ],
)
def test_bad_options_are_refused_before_the_source_is_opened(name, options, message):
    with pytest.raises(api.GlanError, match=message):
        load(name, source="absent.jsonl", **options)


def test_the_cache_serves_a_repeat_but_not_a_rewritten_source(tmp_path, monkeypatch):
    path = write_jsonl(tmp_path / "rows.jsonl", [ROWS[0] | {"answer": "하나"}])
    before = path.stat()
    assert load(source=path)["train"][0]["answer"] == "하나"
    with monkeypatch.context() as patch:
        patch.delattr(glan_qna_kr, "plan_one")
        assert load(source=path)["train"][0]["answer"] == "하나"
    write_jsonl(path, [ROWS[0] | {"answer": "두울"}])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert load(source=path)["train"][0]["answer"] == "두울"


def test_datasets_3_loads_the_script_and_the_release(demo, tmp_path):
    old = ROOT / ".venv-datasets3/bin/python"
    if not old.exists():
        pytest.skip("`make test` creates the environment with datasets 3.6")
    script = shutil.copy(ROOT / "glan_qna_kr.py", tmp_path)
    code = f"""
import datasets
assert datasets.__version__ == "3.6.0"
from glan import api
for name in {list(glan_qna_kr.CONFIGS)}:
    scripted = datasets.load_dataset({script!r}, name, source={str(demo.out)!r},
                                     trust_remote_code=True, split="all",
                                     domain_map=None if name == "raw" else {str(DOMAINS)!r})
    stored = datasets.load_dataset({str(demo.out)!r}, name, split="all")
    print(name, len(scripted), scripted[:] == stored[:])
try:
    api.audit({str(SAMPLE)!r}, {str(tmp_path / "out")!r}, benchmark={str(EXAM)!r}, layers="all")
except api.GlanError as error:
    print(error)
"""
    *loaded, without_extra = python(
        code, old, env=os.environ | {"HF_HOME": str(tmp_path)}
    ).splitlines()
    assert loaded == [
        f"{name} {sum(split.rows for split in config.splits.values())} True"
        for name, config in demo.build.configs.items()
    ]
    assert "needs the `semantic` extra" in without_extra
