"""A Hub repo as a push sees it. Every call is retried, and fails with one clear message."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import tenacity
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import RepositoryNotFoundError

from glan.errors import GlanError, first_line, require
from glan.files import sha256
from glan.release.folder import RECORD, read_record
from glan.tables.layout import Listing

Result = TypeVar("Result")
Content = bytes | Path
_ATTEMPTS = 6


def _responses(error: BaseException | None) -> Iterator[Any]:
    """An upload's HTTP error arrives wrapped in another."""
    while error is not None:
        if (response := getattr(error, "response", None)) is not None:
            yield response
        error = error.__cause__


def _status(error: BaseException) -> int:
    return next((int(response.status_code) for response in _responses(error)), 0)


def _wait(state: tenacity.RetryCallState) -> float:
    responses = _responses(state.outcome.exception() if state.outcome else None)
    asked = next((response.headers.get("Retry-After", "") for response in responses), "")
    return min(float(asked), 120) if asked.isdigit() else 0.25 * 2.0**state.attempt_number


def _retried(call: Callable[[], Result]) -> Result:
    transient = tenacity.retry_if_exception(
        lambda error: _status(error) == 429 or _status(error) >= 500
    )
    return tenacity.Retrying(
        retry=transient, wait=_wait, stop=tenacity.stop_after_attempt(_ATTEMPTS), reraise=True
    )(call)


def _failure(repo: str, error: Exception) -> GlanError:
    status = _status(error)
    said = str(getattr(error, "server_message", None) or first_line(error)).replace(
        get_token() or "\0", "[token]"
    )
    if status in (409, 412):
        cause = (
            "it changed after the push was planned. Run `glan push` again to see the new difference"
        )
    elif status in (401, 403):
        cause = f"the Hub refused ({status}: {said}). Use a token that may write to it"
    else:
        cause = f"{f'the Hub answered {status}: ' if status else ''}{said}"
    return GlanError(f"Nothing was committed to {repo}: {cause}.")


def require_token() -> None:
    require(get_token(), "No Hugging Face token was found. Run `hf auth login`, or set HF_TOKEN.")


@dataclass(frozen=True)
class Remote:
    repo: str
    head: str | None
    """None if the repo does not exist."""
    files: Mapping[str, Any]

    @classmethod
    def look_up(cls, repo: str) -> "Remote":
        try:
            info = _retried(lambda: HfApi().dataset_info(repo, files_metadata=True, timeout=30))
        except RepositoryNotFoundError:
            return cls(repo, None, {})
        except Exception as error:  # the HTTP client, and so its errors, differ by version
            raise _failure(repo, error) from None
        return cls(repo, info.sha, {file.rfilename: file for file in info.siblings or []})

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.repo, list(self.files), self._fetch)

    @cached_property
    def record(self) -> dict[str, str]:
        """What earlier pushes wrote."""
        return read_record(self.listing.find(RECORD))

    def _fetch(self, name: str) -> Path:
        try:
            return Path(
                _retried(
                    lambda: HfApi().hf_hub_download(
                        self.repo, name, repo_type="dataset", revision=self.head
                    )
                )
            )
        except Exception as error:
            raise _failure(self.repo, error) from None

    def text(self, name: str) -> str:
        try:
            return self._fetch(name).read_bytes().decode("utf-8-sig") if name in self.files else ""
        except UnicodeDecodeError as error:
            raise GlanError(
                f"{name} in {self.repo} is not UTF-8, so it cannot be merged."
            ) from error

    def digest(self, name: str) -> str | None:
        """A file's SHA-256. The Hub knows that of large files; small ones are fetched."""
        if name not in self.files:
            return None
        return str(lfs.sha256) if (lfs := self.files[name].lfs) else sha256(self._fetch(name))

    def commit(
        self,
        uploads: Mapping[str, Content],
        deletions: list[str],
        message: str,
        *,
        public: bool,
        create_pr: bool,
    ) -> str:
        """One commit on the head that was looked up. Returns its address."""
        api, parent = HfApi(), self.head

        def attempt() -> Any:
            operations = [
                CommitOperationAdd(n, c if isinstance(c, bytes) else str(c))
                for n, c in uploads.items()
            ]
            return api.create_commit(
                self.repo,
                [*operations, *map(CommitOperationDelete, deletions)],
                commit_message=message,
                repo_type="dataset",
                parent_commit=parent,
                create_pr=create_pr,
            )

        try:
            if parent is None:
                _retried(
                    lambda: api.create_repo(
                        self.repo, repo_type="dataset", private=not public, exist_ok=True
                    )
                )
                created = Remote.look_up(self.repo)
                require(
                    created.files.keys() <= {".gitattributes"},
                    f"{self.repo} was created by someone else meanwhile. Run `glan push` again.",
                )
                parent = created.head
            done = _retried(attempt)
        except GlanError:
            raise
        except Exception as error:
            if not create_pr and _status(error) not in (0, 401, 403) and self._has_landed(uploads):
                return f"{api.endpoint}/datasets/{self.repo}"
            raise _failure(self.repo, error) from None
        return str(done.pr_url or done.commit_url)

    def _has_landed(self, uploads: Mapping[str, Content]) -> bool:
        """A commit may succeed and lose its reply, after which a retry finds the parent moved."""
        now = Remote.look_up(self.repo)
        return now.head != self.head and all(
            now.digest(name) == content_digest(c) for name, c in uploads.items()
        )


def content_digest(content: Content) -> str:
    return hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else sha256(content)
