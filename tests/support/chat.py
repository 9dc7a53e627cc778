"""An OpenAI-compatible endpoint on loopback, with made-up replies and injected faults."""

import json
import re
import threading
import time
import zlib

from support.server import Loopback


class Chat(Loopback):
    key = "sk-loopback-secret"

    def __init__(self, delay=0.0, sessions=6, service=None):
        """`service` adds what "openai-reasoning", "azure" or "vllm" is documented to do."""
        self.delay, self.sessions, self.service = delay, sessions, service
        self.requests, self.faults = [], {}
        """`faults` gives, by stage, what the next requests get: a status, or a reply's fields."""
        self.in_flight = self.most_in_flight = 0
        self._lock = threading.Lock()

    def prompts(self, stage):
        return [request["prompt"] for request in self.requests if request["stage"] == stage]

    def respond(self, method, path, headers, body):
        asked = json.loads(body)
        prompt = asked["messages"][-1]["content"]
        schema = asked.get("response_format", {}).get("json_schema", {}).get("name", "").lower()
        stage = schema or ("answer" if "DO NOT KNOW" in prompt else "question")
        with self._lock:
            self.requests.append(
                {"stage": stage, "prompt": prompt, "path": path, "time": time.monotonic()}
            )
            fault = self.faults[stage].pop(0) if self.faults.get(stage) else {}
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        time.sleep(self.delay)
        with self._lock:
            self.in_flight -= 1
        given = headers.get("api-key") or headers["Authorization"].removeprefix("Bearer ")
        if given != self.key:
            return 401, {"error": {"message": f"Incorrect key: {given}"}}, {}
        if asked["model"] != "model":
            return 404, {"error": {"message": "No such model"}}, {}
        if refusal := self._refusal(asked):
            return 400, {"error": refusal | {"type": "invalid_request_error"}}, {}
        if "status" in fault:
            return (
                fault["status"],
                {"error": {"message": "Injected", "code": fault.get("code")}},
                fault.get("headers", {}),
            )
        message = {
            "role": "assistant",
            "content": fault.get("content", self._content(stage, prompt)),
        }
        if self.service == "vllm":  # without a reasoning parser
            message["content"] = f"<think>\nFirst {{a, b}}.\n</think>\n\n{message['content']}"
        choice = {"index": 0, "message": message, "finish_reason": fault.get("finish", "stop")}
        return 200, {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}, {}

    def _refusal(self, asked):
        codes = {"max_tokens": "unsupported_parameter", "temperature": "unsupported_value"}
        for name, code in codes.items() if self.service == "openai-reasoning" else ():
            if name in asked:
                return {"message": f"'{name}' is not supported", "param": name, "code": code}
        schema = json.dumps(asked.get("response_format"))
        if self.service == "azure" and (
            word := re.search('"(m(in|ax)(Items|Length|imum)|pattern)"', schema)
        ):
            return {"message": f"{word[1]} is not permitted", "param": "response_format"}
        return None

    def _content(self, stage, prompt):
        mark = zlib.crc32(prompt.encode())
        if stage == "subjects":
            subjects = [
                {"subject": f"Subject {mark} {n}", "level": 300, "subtopics": ["A", "B"]}
                for n in range(10)
            ]
            return json.dumps({"subjects": subjects})
        if stage == "syllabus":
            sessions = [
                {"name": f"S{n}", "concepts": [f"c{mark}-{n}-{k}" for k in range(2)]}
                for n in range(self.sessions)
            ]
            return f"```json\n{json.dumps({'sessions': sessions})}\n```"
        return f"{mark}번 개념을 설명하세요." if stage == "question" else f"{mark}번 답입니다."
