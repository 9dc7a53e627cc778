import json
import random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from huggingface_hub import constants

from glan import api
from glan.audit.benchmarks.catalogue import SUITES, catalogue, suite
from glan.audit.benchmarks.items import Item
from glan.audit.benchmarks.loading import load_benchmarks
from glan.audit.options import ColumnOptions
from support import (
    CASES,
    EXAM,
    as_rows,
    flagged_rows,
    glan,
    make_rows,
    read_csv,
    shared,
    words,
    write_jsonl,
)

KMMLU, KOBEST, HAERAE = "HAERAE-HUB/KMMLU", "skt/kobest_v1", "HAERAE-HUB/HAE_RAE_BENCH_1.1"
SUBJECTS = [
    "math",
    "korean-history",
    "Computer-Science",
    "Biology",
    "Chemistry",
    "Economics",
    "Law",
    "Psychology",
]
SUBJECTS += [f"Subject-{n}" for n in range(37)]
TASKS = {
    "boolq": ["paragraph", "question"],
    "copa": ["premise", "question", "alternative_1", "alternative_2"],
    "wic": ["word", "context_1", "context_2"],
    "hellaswag": ["context", "ending_1", "ending_2", "ending_3", "ending_4"],
    "sentineg": ["sentence"],
}
SUBSETS = [
    "general_knowledge",
    "history",
    "loan_words",
    "standard_nomenclature",
    "rare_words",
    "date_understanding",
    "reading_comprehension",
    "lyrics_denoising",
]

OPTION_COLUMNS = [("option#1", "option#2"), ("opt1", "opt2"), ("opa", "opb"), ("1번", "2번")]
OPTION_COLUMNS += [("answer_a", "answer_b"), ("mc_answer1", "mc_answer2")]
OPTION_CELLS = ["① 가 ② 나", "(A) 가\n(B) 나", "['가' '나']", '{"A": "가", "B": "나"}', "가\n나"]


def load(*wanted, **flags):
    return load_benchmarks(wanted, ColumnOptions(**flags))


def with_card(paths, files):
    configs = [
        {"config_name": name, "data_files": [{"split": "test", "path": path}]}
        for name, path in paths.items()
    ]
    return files | {"README.md": f"---\n{yaml.safe_dump({'configs': configs})}---\n"}


def frame(rng, columns, count):
    return pd.DataFrame({column: [words(rng, 12) for _ in range(count)] for column in columns})


def kmmlu_files(count=3):
    rng, paths = random.Random(0), {name.title(): f"data/{name}-test.csv" for name in SUBJECTS}
    columns = ["question", "answer", "A", "B", "C", "D", "Category", "Human Accuracy"]
    files = {path: frame(rng, columns, count).to_csv(index=False) for path in paths.values()}
    return with_card(
        paths, files | {"data/Law-train.csv": frame(rng, columns, 9).to_csv(index=False)}
    )


@pytest.fixture
def benchmarks(hub):
    rng = random.Random(1)
    hub.put(KMMLU, kmmlu_files(70))
    tasks = {
        f"{task}/test.jsonl": frame(rng, columns, 310)
        .assign(label=0)
        .to_json(orient="records", lines=True)
        for task, columns in TASKS.items()
    }
    hub.put(KOBEST, with_card({task: f"{task}/test.jsonl" for task in TASKS}, tasks))
    prompt = "다음 질문을 읽고 정답을 고르시오.\n\n"
    prompt += "### 질문:\n{}\n### 선택지:\n(A) 사과\n(B) 배\n### 정답:"
    subsets = {
        f"data/{name}-00000-of-00001.parquet": pd.DataFrame(
            {
                "query": [prompt.format(words(rng, 12)) for _ in range(80)],
                "options": "['사과', '배']" if n % 2 else "사과 | 배",
                "answer": "(B)",
            }
        ).to_parquet()
        for n, name in enumerate(SUBSETS)
    }
    hub.put(HAERAE, with_card({name: f"data/{name}-*" for name in SUBSETS}, subsets))
    return hub


def test_the_defaults_are_the_papers_seven_sets_at_recorded_revisions(benchmarks, tmp_path):
    leak = load("kmmlu")[0].items[141]
    result = api.audit([*make_rows(5, 8), make_rows(1, 9)[0] | {"answer": leak.text}], tmp_path)
    sets = {found.name: found for found in result.manifest.benchmarks}
    assert list(sets) == ["kmmlu", *(f"kobest-{task}" for task in TASKS), "haerae"]
    assert (sets["kmmlu"].items, len(sets["kmmlu"].subjects), sets["kmmlu"].revision) == (
        45 * 70,
        45,
        benchmarks.head(KMMLU),
    )
    assert sets["kmmlu"].subjects["Computer-Science"].flagged_items == 1
    assert read_csv(tmp_path / "manifests/flagged-items.csv") == [
        {"benchmark": "kmmlu", "item": "141", "subject": "Computer-Science", "item_in_subject": "1"}
    ]


def test_prompts_are_stripped_and_options_parsed(benchmarks):
    items = load("haerae")[0].items
    assert len(items) == 80 * len(SUBSETS)
    assert {item.options for item in items} == {("사과", "배")}
    assert all(len(item.stem.split()) == 12 for item in items)


def test_the_papers_sample_is_seeded_and_from_its_subjects(benchmarks):
    samples = [benchmark.paper_sample(0) for benchmark in load("kmmlu", "kobest", "haerae")]
    assert [len(sample.items) for sample in samples] == [500, 300, 300, 300, 300, 300, 500]
    assert {item.subject.lower() for item in samples[0].items} == {
        name.lower() for name in SUBJECTS[:8]
    }
    assert "lyrics_denoising" not in {item.subject for item in samples[-1].items}
    whole = load("kmmlu")[0]
    assert (
        [whole.items[at] for at in samples[0].positions]
        == samples[0].items
        == whole.paper_sample(0).items
        != whole.paper_sample(1).items
    )


@pytest.mark.parametrize(
    ("repo", "change", "message"),
    [
        (KMMLU, {"data/Law-test.csv": None}, "data/Law-test.csv"),
        (KMMLU, {"data/Law-test.csv": "question,A,B\n질문,가,나\n"}, "lacks the column c, d"),
        (KMMLU, {"data/Law-test.csv": "question,answer,A,B,C,D\n"}, "no items"),
        (KMMLU, {"README.md": None, "data/Law-test.csv": None}, "44 subsets"),
        (KOBEST, {"README.md": None, "wic/test.jsonl": None}, "lacks the subset wic"),
    ],
)
def test_part_of_a_benchmark_is_an_error(benchmarks, repo, change, message):
    benchmarks.put(repo, change)
    with pytest.raises(api.GlanError, match=message):
        load("kmmlu", "kobest")


def test_a_revision_can_be_pinned(hub):
    first = hub.put(KMMLU, kmmlu_files(2))
    hub.put(KMMLU, kmmlu_files(3))
    assert [len(load(name)[0].items) for name in (f"kmmlu@{first}", "kmmlu")] == [90, 135]


def test_offline_a_whole_cache_works_and_part_of_one_fails(hub, monkeypatch, tmp_path):
    hub.put(KMMLU, kmmlu_files())
    online = load("kmmlu")[0].items
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert load("kmmlu")[0].items == online
    with pytest.raises(api.GlanError, match="kobest did not load"):
        load("kobest")
    next((tmp_path / "hub-cache").rglob("Law-test.csv")).unlink()
    with pytest.raises(api.GlanError, match=r"Law-test\.csv.*not cached"):
        load("kmmlu")


def test_a_local_copy_needs_no_card(tmp_path):
    (tmp_path / "data").mkdir()
    for name, text in kmmlu_files().items():
        if name != "README.md":
            (tmp_path / name).write_text(text, "utf-8")
    copy = load(f"kmmlu={tmp_path}")[0]
    assert (len(copy.items), {item.subject for item in copy.items}) == (135, set(SUBJECTS))


def test_click_has_passages_and_lists(hub):
    rows = pd.DataFrame(
        {
            "id": ["a", "a"],
            "paragraph": ["지문", ""],
            "question": ["하나?", "둘?"],
            "choices": [["가", "나"]] * 2,
            "answer": "가",
        }
    )
    hub.put("EunsuKim/CLIcK", {"data/train-00000-of-00001.parquet": rows.to_parquet()})
    assert load("click")[0].items == [
        Item(("하나?",), "지문", ("가", "나"), "가"),
        Item(("둘?",), "", ("가", "나"), "가"),
    ]


@pytest.mark.parametrize(
    ("row", "flags"),
    [
        ({"Question": "질문", "option_1": "가", "option_2": "나"}, {}),
        ({"문제": "질문", "보기1": "가", "보기2": "나"}, {}),
        ({"question": "질문", "choices": {"text": ["가", "나"], "label": ["A", "B"]}}, {}),
        ({"premise": "질문", "question": "원인", "alternative_1": "가", "alternative_2": "나"}, {}),
        *(({"question": "질문", a: "가", b: "나"}, {}) for a, b in OPTION_COLUMNS),
        *(({"question": "질문", "options": cell}, {}) for cell in OPTION_CELLS),
        ({"q": "질문", "x": "가", "y": "나"}, {"stem_column": "Q", "option_columns": "x, y"}),
    ],
)
def test_a_files_columns_are_recognised_or_named(row, flags, tmp_path):
    (found,) = load(write_jsonl(tmp_path / "my.exam.jsonl", [row]), **flags)
    assert (found.name, found.items) == ("my.exam", [Item(("질문",), options=("가", "나"))])


def test_kbl_has_a_set_for_each_kind_of_task(hub):
    rng = random.Random(0)
    cases = ["query_case_fact", "retrieved_case_fact"]
    tasks = {
        "bar_exam_civil_2012": (["question", *"ABCDE"], "gt"),
        "bar_exam_responsibility_2023": (["question", *"ABCD"], "gt"),
        "kbl_knowledge_offense_component_qa": (["question", *"AB"], "label"),
        "kbl_reasoning_case_relevance_qa_p": ([*cases, *"AB"], "label"),
        "kbl_reasoning_case_relevance_qa_q": (["query", cases[1], *"AB"], "label"),
        "kbl_reasoning_causal_reasoning_qa": (["facts_charged", "cause", "effect", *"AB"], "label"),
        "kbl_reasoning_statement_consistency_qa": (["statement1", "statement2", *"AB"], "label"),
    }
    files = {
        f"{name}.json": frame(rng, columns, 3).assign(**{key: "B"}).to_json(orient="records")
        for name, (columns, key) in tasks.items()
    }
    hub.put("lbox/kbl", with_card({name: f"{name}.json" for name in tasks}, files))
    sets = load("kbl")
    assert [len(found.items) for found in sets] == [6, 3, 3, 3, 3, 3]
    assert [len(item.options) for item in sets[0].items] == [5, 5, 5, 4, 4, 4]
    assert all(item.answer == item.options[1] for found in sets for item in found.items)


def test_aime_has_solutions_and_bbh_its_options_in_the_input(hub):
    aime = pd.DataFrame([{"ID": "I-1", "Problem": "Find x.", "Solution": "x is 7.", "Answer": 7}])
    hub.put("Maxwell-Jia/AIME_2024", {"aime_2024_problems.parquet": aime.to_parquet()})
    assert load("aime-2024")[0].items == [Item(("Find x.",), answer="7", solution="x is 7.")]
    task = pd.DataFrame([{"input": "Which?\nOptions:\n(A) x\n(B) y\n(C) z", "target": "(B)"}])
    paths = {f"task_{n}": f"task_{n}/test.parquet" for n in range(27)}
    hub.put("SaylorTwift/bbh", with_card(paths, dict.fromkeys(paths.values(), task.to_parquet())))
    items = load("bbh")[0].items
    assert len(items) == 27 and (items[0].options, items[0].answer) == (("x", "y", "z"), "y")


@pytest.mark.parametrize(
    ("row", "stems"),
    [
        ({"Body": "사과가 {} 개 있다.", "Question": "몇 개?"}, ("사과가 0 개 있다.", "몇 개?")),
        ({"body": "문제: {}은 몇?", "question": "{}은 몇?"}, ("0은 몇?",)),
        ({"premise": "{} 전제", "hypothesis": "{} 가설"}, ("0 전제", "0 가설")),
        (
            {"instruction": "{} 일", "instances": [{"input": "{} 글", "output": "답"}]},
            ("0 일", "0 글"),
        ),
        ({"question": "{} 코드", "tests": [{"input": "1 2", "output": "3"}]}, ("0 코드",)),
    ],
)
def test_every_part_of_a_problem_is_in_its_stem(row, stems, tmp_path):
    written = json.dumps(row, ensure_ascii=False)
    rows = [json.loads(written.replace("{}", str(number))) for number in range(3)]
    assert load(write_jsonl(tmp_path / "exam.jsonl", rows))[0].items[0].stems == stems


@pytest.mark.parametrize(
    "options",
    [
        ["(가)-(다)-(나)", "(나)-(가)-(다)", "(다)-(가)-(나)"],
        ["(A) → (C) → (B)", "(B) → (A) → (C)", "(C) → (A) → (B)"],
        ["(가)는 고려이다.", "(나)는 조선이다.", "(다)는 신라이다."],
    ],
)
def test_what_only_looks_like_a_mark_stays_in_its_option(options, tmp_path):
    for cell in (options, "\n".join(options)):
        exam = write_jsonl(tmp_path / "exam.jsonl", [{"question": "순서는?", "options": cell}])
        assert load(exam)[0].items[0].options == tuple(options)


def test_mistakes_name_their_cause(tmp_path):
    pq.write_table(pa.table({"q": ["질문"]}), tmp_path / "odd.parquet")
    (tmp_path / "total.csv").write_text("question,A,B\n질문,가,나\nTotal,,\n", "utf-8")
    for wanted, message in (
        ([tmp_path / "odd.parquet"], "--stem-column"),
        ([tmp_path / "total.csv"], "line 3.*no options"),
        (["kmlu"], "no known benchmark"),
        ([EXAM, EXAM], "Two benchmarks"),
    ):
        with pytest.raises(api.GlanError, match=message):
            api.audit(as_rows(["질문"]), tmp_path / "out", benchmark=wanted)


@pytest.mark.parametrize(
    ("benchmark", "flags", "rows"),
    [
        ("turns.jsonl", {}, {0}),
        ("nested.json", {"stem_column": "data.paragraphs.qas.question"}, {0}),
        ("list-from-datasets.csv", {}, {0, 1}),
        ("headerless", {}, {0}),
    ],
)
def test_benchmarks_as_people_save_them(benchmark, flags, rows, tmp_path):
    corpus = CASES / f"benchmarks/{benchmark.partition('.')[0]}-corpus.jsonl"
    result = api.audit(corpus, tmp_path, benchmark=CASES / "benchmarks" / benchmark, **flags)
    assert flagged_rows(result) == rows and set(result.matches["item"].to_pylist()) >= {0}


def test_an_object_is_never_taken_for_a_stem(tmp_path):
    exam = write_jsonl(tmp_path / "exam.jsonl", [{"question": {"stem": "질문", "choices": ["가"]}}])
    for wanted in (exam, CASES / "benchmarks/nested.json"):
        with pytest.raises(api.GlanError, match="--stem-column"):
            load(wanted)


def test_an_options_cell_that_python_cannot_evaluate_is_text(tmp_path):
    exam = write_jsonl(tmp_path / "exam.jsonl", [{"question": "질문", "options": "{{1}, {2}}"}])
    assert load(exam)[0].items[0].options == ("{{1}", "{2}}")


@pytest.mark.parametrize(
    "names",
    [
        ["Nondestructive-Testing.jsonl", "Law.jsonl", "test-methods.jsonl"],
        [f"test-0000{n}-of-00003.jsonl" for n in range(3)],
        [f"{name}/test.jsonl" for name in "abc"],
    ],
)
def test_every_file_of_a_folder_is_read(names, tmp_path):
    for name in names:
        write_jsonl(tmp_path / name, [{"question": name}])
    assert sorted(item.stem for item in load(tmp_path)[0].items) == sorted(names)


def test_one_shard_of_three_is_refused(tmp_path):
    write_jsonl(tmp_path / "test-00000-of-00003.jsonl", [{"question": "질문"}])
    with pytest.raises(api.GlanError, match="1 of the 3 shards"):
        load(tmp_path)


def test_a_constant_instruction_is_no_stem_and_unused_text_is_named(tmp_path):
    rows = [
        {"instruction": "다음 문제를 푸시오.", "input": f"{n}번 문제", "note": f"{n}번 풀이 참고"}
        for n in range(3)
    ]
    exam = write_jsonl(tmp_path / "exam.jsonl", rows)
    assert [item.stem for item in load(exam)[0].items] == [row["input"] for row in rows]
    assert (
        "stem from input; 1 file. Not used: instruction, note." in glan("benchmarks", exam).stdout
    )


def test_several_configs_are_never_read_whole_by_accident_and_all_counts_once(hub):
    paths = {name: f"{name}/test.csv" for name in ("ko", "en", "all")}
    files = {"ko/test.csv": "question\n가\n", "en/test.csv": "question\na\n"}
    hub.put("org/exam", with_card(paths, files | {"all/test.csv": "question\n가\na\n"}))
    with pytest.raises(api.GlanError, match="org/exam:"):
        load("org/exam")
    assert [len(load(f"org/exam:{configs}")[0].items) for configs in ("ko", "*")] == [1, 2]


def test_a_gated_benchmark_says_how_to_get_access_and_is_in_no_suite(hub):
    hub.put("Idavidrein/gpqa", {"gpqa_main.csv": "Question\nq\n"})
    hub.gated.add("Idavidrein/gpqa")
    with pytest.raises(api.GlanError, match=r"Accept its terms at .*/datasets/Idavidrein/gpqa"):
        load("gpqa")
    in_suites = {name for each in SUITES for name in suite(each)}
    assert in_suites == {name for name, entry in catalogue().items() if not entry.gated}
    assert all(name in glan("benchmarks").stdout for name in ("kmmlu", "gpqa"))


def test_a_users_own_entries(tmp_path):
    write_jsonl(tmp_path / "sets/own.jsonl", [{"q": "질문", "x": "가", "y": "나", "key": 1}])
    entry = {"path": "sets/own.jsonl", "stem": "q", "options": ["x", "y"], "answer": "key"}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump({"own": entry | {"answer_from": 0}}))
    (found,) = load(tmp_path / "mine.yaml")
    assert (found.name, found.items) == ("own", [Item(("질문",), "", ("가", "나"), "나")])


@pytest.mark.parametrize(
    ("name", "copy", "count"),
    [
        ("kmmlu", "kmmlu", 900),
        ("kobest", "kobest", 4561),
        ("haerae", "haerae", 260),
        ("mmlu", "mmlu.parquet", 14_042),
        ("arc", "hub-rows/ai2_arc-ARC-Challenge.json", 20),
        ("gsm8k", "hub-rows/gsm8k-main.json", 20),
        ("hellaswag", "hub-rows/hellaswag.json", 20),
        ("humaneval", "hub-rows/openai_humaneval.json", 20),
        ("mbpp", "hub-rows/mbpp.json", 20),
    ],
)
def test_real_rows_give_a_stem_and_a_right_answer(name, copy, count):
    items = [item for found in load(f"{name}={shared(f'exams/{copy}')}") for item in found.items]
    assert len(items) == count and not any("###" in item.stem for item in items)
    assert all(item.stem and (item.answer in item.options or not item.options) for item in items)


def test_mmlu_pros_letters_name_its_options():
    """The sample's columns are shuffled apart, so two of its letters lie past their options."""
    path = shared("exams/hub-rows/MMLU-Pro.json")
    (found,) = load(f"mmlu-pro={path}")
    assert [item.answer for item in found.items] == [
        dict(zip("ABCDEFGHIJ", row["options"], strict=False)).get(row["answer"], row["answer"])
        for row in json.loads(path.read_bytes())
    ]
