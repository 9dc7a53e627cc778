import os
import re
import subprocess
import time
from collections import Counter

import pytest
import yaml

from glan import api
from support import EXAM, GLAN, glan, read_jsonl, snapshot
from support.chat import Chat


@pytest.fixture
def chat(monkeypatch):
    with Chat() as server:
        monkeypatch.setenv("OPENAI_API_KEY", server.key)
        yield server


def generate(chat, out, **flags):
    return api.generate(
        **{"base_url": f"{chat.url}/v1", "model": "model", "out": out, "rows": 36} | flags
    )


def command(chat, out, rows):
    return ["generate", "--base-url", chat.url, "--model", "model", "--rows", rows, "--out", out]


def test_rows_are_even_and_go_straight_into_refresh(chat, tmp_path):
    planned = generate(chat, tmp_path / "made", rows=400, dry_run=True)
    assert not chat.requests and not list(tmp_path.iterdir())
    result = generate(chat, tmp_path / "made", rows=400)
    assert (
        result.requests
        == planned.requests
        == Counter(request["stage"] for request in chat.requests)
    )
    assert result.tokens["completion"] == 3 * len(chat.requests) and result.failure is None
    rows = read_jsonl(result.out)
    assert len(rows) == 400 and list(rows[0]) == [
        "question",
        "subject",
        "level",
        "subtopics",
        "answer",
    ]
    assert set(Counter(row["subject"] for row in rows).values()) == {4}
    assert set(Counter(row["level"] for row in rows).values()) == {44, 45}
    assert (
        len({re.search("concepts: (.*)", prompt)[1] for prompt in chat.prompts("question")}) == 400
    )

    facts = yaml.safe_load((tmp_path / "made/facts.yaml").read_bytes())
    assert (
        facts["producer"] == "model"
        and facts["settings"]["language"] == "Korean"
        and len(facts["prompts"]) == 4
    )
    assert (
        api.refresh(
            tmp_path / "made",
            tmp_path / "release",
            benchmark=EXAM,
            facts=tmp_path / "made/facts.yaml",
        ).stats.rows
        == 400
    )
    assert "Producer: model" in (tmp_path / "release/README.md").read_text("utf-8")


def test_the_seed_decides_the_rows(chat, tmp_path):
    first, again, other = (
        generate(chat, tmp_path / str(n), seed=seed).out.read_bytes()
        for n, seed in enumerate((0, 0, 1))
    )
    assert first == again != other


def test_more_rows_keep_the_earlier_ones_and_pay_only_for_the_rest(chat, tmp_path):
    earlier = read_jsonl(generate(chat, tmp_path).out)
    assert generate(chat, tmp_path).requests == {}
    more = generate(chat, tmp_path, rows=50)
    assert more.requests["answer"] == 14 and all(row in read_jsonl(more.out) for row in earlier)
    with pytest.raises(api.GlanError, match="another language"):
        generate(chat, tmp_path, language="Japanese")
    more.out.write_text("edited")
    with pytest.raises(api.GlanError, match="was edited"):
        generate(chat, tmp_path, rows=60)


def test_a_killed_run_resumes_without_paying_twice(chat, tmp_path):
    chat.delay = 0.02
    run = subprocess.Popen([GLAN, *command(chat, tmp_path, "80"), "--concurrency", "3"])
    while run.poll() is None and len(chat.prompts("answer")) < 20:
        time.sleep(0.005)
    run.kill()
    run.wait()
    with (tmp_path / "replies.log").open("a") as log:
        log.write('{"key": ["torn')
    time.sleep(0.1)
    rows = read_jsonl(generate(chat, tmp_path, rows=80, concurrency=3).out)
    assert len({row["question"] for row in rows}) == len(rows) == 80
    assert len(chat.requests) <= 20 + 20 + 2 * 80 + 3  # only those in flight are lost
    assert chat.most_in_flight == 3


def test_bad_replies_are_counted_left_out_and_replaced(chat, tmp_path):
    chat.faults = {
        "syllabus": [{"content": "{not json"}],
        "question": [
            {"content": " "},
            {"content": None},
            {"status": 400, "code": "content_filter"},
            {"content": "같은 질문"},
            {"content": "같은 질문"},
        ],
        "answer": [{"content": "DO NOT KNOW"}, {"finish": "length"}, {"finish": "content_filter"}],
    }
    result = generate(chat, tmp_path)
    assert result.left_out == {
        "malformed": 1,
        "empty": 2,
        "filtered": 2,
        "repeated": 1,
        "refused": 1,
        "truncated": 1,
    }
    assert result.rows == 36 and all(
        row["answer"].endswith("답입니다.") for row in read_jsonl(result.out)
    )


def test_a_run_that_ends_short_says_so(chat, tmp_path):
    chat.faults = {"answer": [{"content": "DO NOT KNOW"}] * 99}
    done = glan(*command(chat, tmp_path / "refused", 8))
    assert (
        done.returncode == 1
        and "8 short of --rows" in done.stderr
        and len(chat.prompts("answer")) == 12
    )
    chat.faults, chat.sessions = {"subjects": [{"content": "no"}] * 99}, 1
    assert generate(chat, tmp_path / "malformed", rows=4).requests == {"subjects": 3}
    chat.faults = {}
    assert generate(chat, tmp_path / "few concepts", rows=4).rows == 3


def test_retry_after_is_honoured(chat, tmp_path):
    chat.faults = {
        "subjects": [{"status": 429, "headers": {"Retry-After": 1}}],
        "answer": [{"status": 503}],
    }
    assert generate(chat, tmp_path, rows=4).rows == 4
    assert chat.requests[1]["time"] - chat.requests[0]["time"] >= 1


@pytest.mark.parametrize(
    ("key", "model", "advice"),
    [("sk-wrong-secret", "model", "Check the key"), (Chat.key, "other", "Check --model")],
)
def test_a_bad_key_or_model_costs_one_request_and_shows_no_key(chat, tmp_path, key, model, advice):
    done = glan(
        "generate",
        "--base-url",
        chat.url,
        "--model",
        model,
        "--out",
        tmp_path,
        env=os.environ | {"OPENAI_API_KEY": key},
    )
    assert done.returncode == 2 and advice in done.stderr and len(chat.requests) == 1
    assert key not in done.stdout + done.stderr + str(snapshot(tmp_path))


def test_azure_and_a_users_own_disciplines_and_prompt(chat, tmp_path):
    (tmp_path / "question.jinja").write_text("Ask about {{ concepts | join }} in {{ language }}.")
    (tmp_path / "fields.txt").write_text("판소리\r\n\r\n", "utf-8-sig")
    generate(
        chat,
        tmp_path / "out",
        rows=8,
        api_version="2024-10-21",
        templates=tmp_path,
        disciplines=tmp_path / "fields.txt",
        language="Japanese",
        base_url=chat.url,
    )
    assert (
        chat.requests[0]["path"]
        == "/openai/deployments/model/chat/completions?api-version=2024-10-21"
    )
    assert "courses in 판소리." in chat.prompts("subjects")[0] and chat.prompts("question")[
        0
    ].endswith("in Japanese.")
    assert chat.key not in str(snapshot(tmp_path))


@pytest.mark.parametrize("service", ["openai-reasoning", "azure", "vllm"])
def test_default_flags_work_on_each_service(chat, tmp_path, service):
    chat.service = service
    result = generate(chat, tmp_path, rows=8)
    texts = [row[name] for row in read_jsonl(result.out) for name in ("question", "answer")]
    assert len(texts) == 16 and all(re.fullmatch(r"\d+번 [가-힣 ]+\.", text) for text in texts)


@pytest.mark.parametrize("stage", ["subjects", "syllabus", "question", "answer"])
def test_a_flagged_prompt_is_counted_and_blocks_no_resume(chat, tmp_path, stage):
    chat.faults = {stage: [{"status": 400, "code": "invalid_prompt"}]}
    result = generate(chat, tmp_path, rows=8)
    assert (result.rows, result.left_out) == (8, {"filtered": 1})
    assert generate(chat, tmp_path, rows=8).requests == {}


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ({"status": 400}, "would fail again"),
        ({"status": 429, "code": "insufficient_quota"}, "Add credit"),
        ({"status": 503}, "later to resume"),
    ],
)
def test_running_again_is_advised_only_where_it_can_help(chat, tmp_path, fault, advice):
    chat.faults = {"subjects": [fault | {"headers": {"Retry-After-Ms": 1}}] * 99}
    with pytest.raises(api.GlanError, match=advice):
        generate(chat, tmp_path)
