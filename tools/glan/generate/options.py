"""What to generate, and with which endpoint."""

from dataclasses import dataclass
from typing import Annotated

from glan.errors import require
from glan.options import Options, Place, flag


@dataclass(frozen=True, kw_only=True)
class GenerateOptions(Options):
    """Generating"""

    base_url: Annotated[str, "An OpenAI-compatible endpoint, such as http://localhost:8000/v1."]
    model: Annotated[str, "The model, or on Azure the deployment."]
    rows: Annotated[int, "How many rows to make."] = 100
    disciplines: Annotated[
        Place | None, "A text file with a discipline on each line, in place of the bundled list."
    ] = None
    language: Annotated[str, "The language of questions and answers. Tags are English."] = "Korean"
    templates: Annotated[
        Place | None, "A folder of prompts that replace the bundled ones of the same name."
    ] = None
    concurrency: Annotated[int, "The most requests in flight."] = 8
    temperature: Annotated[
        float, "The sampling temperature. It is left out for a model that refuses one."
    ] = 0.8
    max_tokens: Annotated[
        int, "The longest reply, with any reasoning. One that is cut short is left out."
    ] = 4096
    seed: Annotated[int, "Seeds the choice of disciplines, sessions and concepts."] = 0
    api_key_env: Annotated[str, "The environment variable that holds the key."] = "OPENAI_API_KEY"
    api_version: Annotated[str | None, "For an Azure endpoint that needs one."] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.base_url.startswith(("http://", "https://")),
            "--base-url must start with http:// or https://.",
        )
        for name in ("rows", "concurrency", "max_tokens"):
            require(getattr(self, name) > 0, f"{flag(name)} must be 1 or more.")
