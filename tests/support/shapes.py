"""Random rows in each of the shapes that a source may have."""

from support import prose, words


def _turns(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def _with_a_call(question, answer, rng):
    arguments = [("city", words(rng, 1)), ("days", rng.choice([1, 0.5])), ("unit", None)]
    arguments = dict(rng.sample(arguments, rng.randint(0, 3)))
    call = {"type": "function", "function": {"name": "weather", "arguments": arguments}}
    asked, answered = _turns(question, answer)
    between = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "맑음"}]
    tool = {"name": "weather", "parameters": {key: {"default": None} for key in arguments}}
    return {"messages": [asked, *between, answered], "tools": [tool]}


SHAPES = {
    "plain": lambda q, a, rng: {"question": q, "answer": a},
    "passage": lambda q, a, rng: {"question": q, "context": prose(rng, 1), "answer": a},
    "yes or no": lambda q, a, rng: {"question": q, "answer": a, "label": rng.random() < 0.5},
    "alpaca": lambda q, a, rng: {"instruction": q, "input": rng.choice(["", "보기"]), "output": a},
    "dolly": lambda q, a, rng: {"instruction": q, "context": prose(rng, 1), "response": a},
    "history": lambda q, a, rng: {"instruction": q, "output": a, "history": [["앞 질문", "앞 답"]]},
    "system": lambda q, a, rng: {"system": "짧게 답하세요.", "query": q, "response": a},
    "labelled": lambda q, a, rng: {"prompt": q, "completion": a, "label": rng.random() < 0.7},
    "choices": lambda q, a, rng: {"problem": q, "choices": [words(rng, 1), a], "answer": "B"},
    "solution": lambda q, a, rng: {"problem": q, "solution": a, "answer": rng.randint(1, 9)},
    "number": lambda q, a, rng: {"prompt": q, "output": rng.choice([7, 0.5, [1, 2]])},
    "reasoning": lambda q, a, rng: {"prompt": q, "reasoning": prose(rng, 1), "response": a},
    "chat": lambda q, a, rng: {"messages": _turns(q, prose(rng, 1), words(rng, 3), a)},
    "sharegpt": lambda q, a, rng: {
        "conversations": [{"from": "human", "value": q}, {"from": "gpt", "value": a}]
    },
    "preference": lambda q, a, rng: {
        "prompt": q,
        "chosen": _turns(q, a),
        "rejected": _turns(q, ""),
    },
    "turns apart": lambda q, a, rng: {"prompt": _turns(q), "completion": _turns(q, a)[1:]},
    "call": _with_a_call,
    "document": lambda q, a, rng: {"text": q, "meta": {words(rng, 1): rng.choice([1, "a"])}},
}


def row_of(shape, rng, question=None):
    return SHAPES[shape](question or f"{words(rng, 8)}?", prose(rng, 2), rng)
