"""What to generate, and with which endpoint."""

from dataclasses import dataclass
from pathlib import Path

from glan.errors import require
from glan.flags import flag


@dataclass(frozen=True, kw_only=True)
class GenerateOptions:
    base_url: str
    """An OpenAI-compatible endpoint, such as http://localhost:8000/v1."""
    model: str
    """The model, or on Azure the deployment."""
    rows: int = 100
    """How many rows to make."""
    disciplines: Path | None = None
    """A text file with a discipline on each line, in place of the bundled list."""
    language: str = "Korean"
    """The language of questions and answers. Tags are English."""
    templates: Path | None = None
    """A folder of prompts that replace the bundled ones of the same name."""
    concurrency: int = 8
    """The most requests in flight."""
    temperature: float = 0.8
    """The sampling temperature."""
    max_tokens: int = 4096
    """The longest reply. One that is cut short is left out."""
    seed: int = 0
    """Seeds the choice of disciplines, sessions and concepts."""
    api_key_env: str = "OPENAI_API_KEY"
    """The environment variable that holds the key."""
    api_version: str | None = None
    """For an Azure endpoint that needs one."""

    def __post_init__(self) -> None:
        require(
            self.base_url.startswith(("http://", "https://")),
            "--base-url must start with http:// or https://.",
        )
        for name in ("rows", "concurrency", "max_tokens"):
            require(getattr(self, name) > 0, f"{flag(name)} must be 1 or more.")
