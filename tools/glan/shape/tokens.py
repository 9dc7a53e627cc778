"""Budgets in a tokenizer's tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from glan.digests import digest_of
from glan.errors import GlanError, first_line, needs_extra, require
from glan.shape.clip import Cut, clip

_CHARS_PER_TOKEN = 64
"""No text averages more, so what lies beyond need not be encoded."""
_RECOUNTED_TOKENS = 8
_ROWS_AT_ONCE = 256

Frame = Callable[[int, str], str]
"""A row and an answer to the text that a budget counts."""


class Tokenizer:
    def __init__(self, name: str) -> None:
        with needs_extra("tokens", "A token budget"):
            from transformers import AutoTokenizer
        try:
            self._chat = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._backend = self._chat.backend_tokenizer
        except Exception as error:  # transformers raises many kinds
            raise GlanError(
                f"The tokenizer {name} did not load: {first_line(error)}. "
                "Give the Hub id or folder of a model that has tokenizer.json."
            ) from error
        self._backend.no_truncation()
        self._backend.no_padding()
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return load_tokenizer, (self.name,)

    @property
    def digest(self) -> str:
        return digest_of(self._backend.to_str(), self._chat.chat_template)

    @property
    def never_lengthens(self) -> bool:
        """Without a normaliser a token holds a byte or more, bar one for a leading space."""
        return self._backend.normalizer is None

    def require_template(self) -> None:
        require(
            self._chat.chat_template,
            f"--max-example-tokens needs a chat template, and {self.name} has none.",
        )

    def chat(self, turns: list[dict[str, Any]], tools: Any) -> str:
        try:
            return str(self._chat.apply_chat_template(turns, tools=tools, tokenize=False))
        except Exception as error:  # a template may raise anything, say for a system turn
            raise GlanError(
                f"The chat template of {self.name} refused a row: {first_line(error)}."
            ) from error

    def encode(self, texts: list[str]) -> list[Any]:
        return list(self._backend.encode_batch(texts, add_special_tokens=False))


@cache
def load_tokenizer(name: str) -> Tokenizer:
    return Tokenizer(name)


def _anchor(text: str, encoding: Any, position: int) -> tuple[int, int]:
    """A token before the position that starts a word, and its character.

    No token spans that space, so the text up to it keeps its tokens when the end is cut off.
    """
    space = text.rfind(" ", 0, max(position - _RECOUNTED_TOKENS, 0))
    if space > 0 and not text[space - 1].isspace() and not text[space + 1].isspace():
        token = encoding.char_to_token(space)
        if token is not None and encoding.token_to_chars(token)[0] == space:
            return token, space
    return 0, 0


@dataclass(frozen=True)
class TokenBudget:
    tokenizer: Tokenizer
    tokens: int
    frame: Frame

    def enforce(
        self, answers: dict[int, str], cuts: dict[int, Cut], loops: Any, may_clip: bool
    ) -> set[int]:
        """Shorten the cuts until each answer fits, and return the rows that changed.

        A row that cannot fit, or may not be clipped, gets an empty cut.
        """
        rows, changed = iter(answers.items()), set[int]()
        while some := dict(islice(rows, _ROWS_AT_ONCE)):
            changed |= self._enforce(some, cuts, loops, may_clip)
        return changed

    def _enforce(
        self, answers: dict[int, str], cuts: dict[int, Cut], loops: Any, may_clip: bool
    ) -> set[int]:
        most, changed = _CHARS_PER_TOKEN * self.tokens, set[int]()
        shown = {
            row: cuts[row].apply(text) if row in cuts else text for row, text in answers.items()
        }
        texts = [self.frame(row, answer[:most]) for row, answer in shown.items()]
        pending = []
        for (row, answer), text, encoding in zip(
            shown.items(), texts, self.tokenizer.encode(texts), strict=True
        ):
            if len(encoding) > self.tokens or len(answer) > most:
                changed.add(row)
                limit = self._room(answer[:most], text, encoding) if may_clip else 0
                pending.append((row, text, encoding, min(limit, len(answer) - 1)))
        while pending:
            checks = []
            for row, text, encoding, limit in pending:
                cuts[row] = clip(answers[row], limit, loops[row]) if limit > 0 else Cut(0)
                if cuts[row].end:
                    shorter = self.frame(row, cuts[row].apply(answers[row]))
                    token, at = _anchor(
                        text,
                        encoding,
                        len(shorter)
                        - len(text)
                        + self._answer_end(shown[row][:most], text)
                        - len(cuts[row].closer),
                    )
                    token, at = (token, at) if shorter.startswith(text[: at + 2]) else (0, 0)
                    checks.append((row, text, encoding, token, shorter[at:]))
            tails = self.tokenizer.encode([tail for *_, tail in checks])
            pending = [
                (row, text, encoding, cuts[row].end + len(cuts[row].closer) - excess // 2 - 1)
                for (row, text, encoding, token, _), tail in zip(checks, tails, strict=True)
                if (excess := token + len(tail) - self.tokens) > 0
            ]
        return changed

    @staticmethod
    def _answer_end(answer: str, text: str) -> int:
        ending = answer.rstrip()[-200:]
        return at + len(ending) if (at := text.rfind(ending)) >= 0 else len(text)

    def _room(self, answer: str, text: str, encoding: Any) -> int:
        """The characters of the answer that fit, if the template's closing tokens stay."""
        end = self._answer_end(answer, text)
        closing = len(encoding) - 1 - (encoding.char_to_token(end - 1) or len(encoding) - 1)
        if closing >= self.tokens:
            return 0
        first_lost = encoding.token_to_chars(min(self.tokens - closing, len(encoding) - 1))[0]
        return int(len(answer.rstrip()) - (end - first_lost))
