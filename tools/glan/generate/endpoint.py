"""One request to an OpenAI-compatible endpoint."""

import os
import re
from typing import Any

from glan.errors import GlanError, first_line, needs_extra
from glan.generate.options import GenerateOptions

_RETRIES = 6
"""The client backs off, and honours Retry-After."""
_ABOUT_ONE_PROMPT = {
    **dict.fromkeys(
        ("content_filter", "content_policy_violation", "invalid_prompt"), "content_filter"
    ),
    "context_length_exceeded": "too_long",
}
"""Errors that the next prompt need not have, with the ending that they count as."""


class Endpoint:
    def __init__(self, options: GenerateOptions) -> None:
        with needs_extra("generate", "glan generate"):
            import openai

        self._options, self._refused = options, set[str]()
        self._key = os.environ.get(options.api_key_env, "").strip()
        shared: dict[str, Any] = {"api_key": self._key or "unset", "max_retries": _RETRIES}
        if options.api_version:
            place = (
                "base_url" if "/openai" in options.base_url.rpartition(".")[2] else "azure_endpoint"
            )
            shared[place] = options.base_url
            self._client: Any = openai.AzureOpenAI(api_version=options.api_version, **shared)
        else:
            self._client = openai.OpenAI(base_url=options.base_url, **shared)

    def _hidden(self, text: str) -> str:
        """A server may echo the key."""
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text

    def ask(self, prompt: str, schema: dict[str, Any] | None) -> dict[str, Any]:
        """The reply's text, why it ended, and its token counts."""
        import openai

        options, refused = self._options, set(self._refused)
        limit_name = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        settings: dict[str, Any] = {
            limit_name: options.max_tokens,
            "temperature": options.temperature,
        }
        settings = {name: value for name, value in settings.items() if name not in refused}
        if schema:
            shape = {"name": schema["title"], "schema": schema, "strict": True}
            settings["response_format"] = {"type": "json_schema", "json_schema": shape}
        try:
            reply = self._client.chat.completions.create(
                model=options.model, messages=[{"role": "user", "content": prompt}], **settings
            )
            choice = reply.choices[0] if reply.choices else None
        except openai.APIError as error:
            if error.code in _ABOUT_ONE_PROMPT:
                return {"text": "", "finish": _ABOUT_ONE_PROMPT[error.code], "tokens": [0, 0]}
            if (name := _refused_setting(error, limit_name)) and name not in refused:
                self._refused.add(name)
                return self.ask(prompt, schema)
            raise self._failure(error) from None
        except (AttributeError, ValueError):
            raise GlanError(
                "The endpoint's reply is no chat completion. Check --base-url."
            ) from None
        message, usage = choice and choice.message, reply.usage
        return {
            "text": without_reasoning(self._hidden(getattr(message, "content", None) or "")),
            "finish": "refusal"
            if getattr(message, "refusal", None)
            else choice and choice.finish_reason,
            "tokens": [usage.prompt_tokens or 0, usage.completion_tokens or 0] if usage else [0, 0],
        }

    def _failure(self, error: Any) -> GlanError:
        status = getattr(error, "status_code", None)
        key = f"Check the key in {self._options.api_key_env}."
        if error.code == "insufficient_quota":
            remedy = "Add credit, then run the same command to resume."
        elif status in (408, 409, 429) or (status or 0) >= 500:
            remedy = "Run the same command later to resume."
        elif status is None:
            remedy = "Check --base-url, and that the server is up."
        else:
            otherwise = "The same request would fail again: check --model and --max-tokens."
            remedy = {401: key, 403: key, 404: "Check --model and --base-url."}.get(
                status, otherwise
            )
        said = first_line(Exception(self._hidden(str(error))))
        return GlanError(f"The endpoint failed: {said}. {remedy} Replies so far are kept.")


def _refused_setting(error: Any, limit_name: str) -> str | None:
    """Reasoning models refuse a temperature, and know the reply limit by another name.

    vLLM refuses a limit that, with the prompt, is more than the model's context.
    """
    said = str(error)
    if error.param == "temperature" and re.search("support", f"{error.code} {said}"):
        return "temperature"
    if error.param == limit_name or limit_name in said or "maximum context length" in said:
        return limit_name if getattr(error, "status_code", None) == 400 else None
    return None


def without_reasoning(text: str) -> str:
    """vLLM and SGLang leave it in the reply, and some templates open the block in the prompt."""
    before, closed, after = text.partition("</think>")
    opens = before.lstrip().startswith("<think>")
    if closed and (opens or "<think>" not in before):
        return after.lstrip()
    return "" if opens else text
