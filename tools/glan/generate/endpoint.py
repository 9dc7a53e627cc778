"""One request to an OpenAI-compatible endpoint."""

import os
from typing import Any

from glan.errors import GlanError, first_line, needs_extra
from glan.generate.options import GenerateOptions

_RETRIES = 6
"""The client backs off, and honours Retry-After."""
_FILTERS = ("content_filter", "content_policy_violation")


class Endpoint:
    def __init__(self, options: GenerateOptions) -> None:
        with needs_extra("generate", "glan generate"):
            import openai

        self._options, self._limit_name = options, "max_tokens"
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

        options, limit_name = self._options, self._limit_name
        extras: dict[str, Any] = {limit_name: options.max_tokens}
        if schema:
            shape = {"name": schema["title"], "schema": schema, "strict": True}
            extras["response_format"] = {"type": "json_schema", "json_schema": shape}
        try:
            reply = self._client.chat.completions.create(
                model=options.model,
                messages=[{"role": "user", "content": prompt}],
                temperature=options.temperature,
                **extras,
            )
            choice = reply.choices[0] if reply.choices else None
        except openai.APIError as error:
            if error.code in _FILTERS:
                return {"text": "", "finish": "content_filter", "tokens": [0, 0]}
            if error.param == limit_name == "max_tokens":  # newer models know it by another name
                self._limit_name = "max_completion_tokens"
                return self.ask(prompt, schema)
            raise self._failure(error) from None
        except (AttributeError, ValueError):
            raise GlanError(
                "The endpoint's reply is no chat completion. Check --base-url."
            ) from None
        message, usage = choice and choice.message, reply.usage
        return {
            "text": self._hidden(getattr(message, "content", None) or ""),
            "finish": "refusal"
            if getattr(message, "refusal", None)
            else choice and choice.finish_reason,
            "tokens": [usage.prompt_tokens or 0, usage.completion_tokens or 0] if usage else [0, 0],
        }

    def _failure(self, error: Any) -> GlanError:
        status = getattr(error, "status_code", None)
        key = f"Check the key in {self._options.api_key_env}."
        advice = {
            401: key,
            403: key,
            404: "Check --model and --base-url.",
            None: "Check --base-url.",
        }
        remedy = advice.get(status, "Run the same command to resume.")
        said = first_line(Exception(self._hidden(str(error))))
        return GlanError(f"The endpoint failed: {said}. {remedy} Replies so far are kept.")
