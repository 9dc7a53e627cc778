"""The one client of the Hugging Face Hub. Every call follows one retry rule."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import tenacity
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, constants, get_token
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.repocard import RepoCard

from glan.digests import digest_of, sha256
from glan.errors import GlanError, first_line, require
from glan.files import cache_folder, write_bytes

Result = TypeVar("Result")
Content = bytes | Path

_ATTEMPTS = 6
_LONGEST_WAIT = 310
"""Seconds. The Hub counts requests in windows of 300."""
_DROPPED = {"RemoteProtocolError", "ReadError", "WriteError", "ReadTimeout", "ProtocolError"}
"""A connection that broke. They go by name, since the HTTP client differs by version."""


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """An upload's or download's HTTP error arrives wrapped in another."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _response(error: BaseException | None) -> Any:
    responses = (getattr(cause, "response", None) for cause in _causes(error))
    return next((response for response in responses if response is not None), None)


def _status(error: BaseException) -> int:
    return 0 if (response := _response(error)) is None else int(response.status_code)


def _may_pass(error: BaseException) -> bool:
    dropped = any(type(cause).__name__ in _DROPPED for cause in _causes(error))
    return dropped or _status(error) == 429 or _status(error) >= 500


def _wait(state: tenacity.RetryCallState) -> float:
    """As long as the Hub asks, in `RateLimit: "api";r=0;t=55` or `Retry-After`; else back off."""
    response = _response(state.outcome.exception() if state.outcome else None)
    headers = {} if response is None else response.headers
    spent = re.search(r"\br=0\s*;\s*t=(\d+)", headers.get("RateLimit", ""))
    asked = spent[1] if spent else headers.get("Retry-After", "")
    return min(float(asked), _LONGEST_WAIT) if asked.isdigit() else 0.25 * 2.0**state.attempt_number


def _retried(call: Callable[[], Result]) -> Result:
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        wait=_wait,
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        reraise=True,
    )(call)


def _reason(error: BaseException) -> str:
    """What the Hub said, without the token."""
    said = getattr(error, "server_message", None) or first_line(error)
    with suppress(ValueError, KeyError, TypeError, AttributeError):  # how it rejects a card
        said = "; ".join(fault["message"] for fault in _response(error).json()["errors"])
    answered = f"the Hub answered {status}: " if (status := _status(error)) else ""
    return answered + str(said).replace(get_token() or "\0", "[token]").rstrip(".")


def _read_failure(repo: str, error: Exception, what: str) -> GlanError:
    if any(isinstance(cause, GatedRepoError) for cause in _causes(error)):
        return GlanError(
            f"{repo} is gated. Accept its terms at {constants.ENDPOINT}/datasets/{repo}, "
            "then run `hf auth login` or set HF_TOKEN."
        )
    return GlanError(f"{what}: {_reason(error)}. Check the name, your token and the network.")


@dataclass(frozen=True)
class Repo:
    """A dataset repo at one commit."""

    name: str
    commit: str | None
    """None if the repo does not exist."""
    files: Mapping[str, str | None]
    """Each file's SHA-256, where the Hub knows it. It knows those of large files."""
    offline: bool = False

    def fetch(self, file: str) -> Path:
        """The file in this machine's cache, downloaded if need be."""

        def download() -> Any:
            place: dict[str, Any] = {"repo_type": "dataset", "revision": self.commit}
            return HfApi().hf_hub_download(self.name, file, local_files_only=self.offline, **place)

        try:
            return Path(_retried(download))
        except Exception as error:  # the HTTP client, and so its errors, differ by version
            require(not self.offline, f"{self.name}: {file} is not cached, and the Hub is offline.")
            raise _read_failure(self.name, error, f"{self.name}: {file} did not arrive") from None

    def digest(self, file: str) -> str | None:
        return (self.files[file] or sha256(self.fetch(file))) if file in self.files else None


def _look_up(name: str, revision: str | None = None) -> Repo:
    """The repo's own list of files may be cut short, and its tree never is."""
    commit = _retried(lambda: HfApi().dataset_info(name, revision=revision, timeout=30)).sha
    tree = _retried(
        lambda: list(
            HfApi().list_repo_tree(name, recursive=True, revision=commit, repo_type="dataset")
        )
    )
    files = (entry for entry in tree if isinstance(entry, RepoFile))
    return Repo(name, commit, {file.path: file.lfs.sha256 if file.lfs else None for file in files})


def repo_to_read(name: str, revision: str | None) -> Repo:
    """From the network, or else from the cache.

    The Hub's own cache holds only the files that were fetched. Keeping the whole listing lets an
    offline run tell a complete copy from part of one.
    """
    saved = cache_folder("repos") / f"{digest_of(constants.ENDPOINT, name, revision)}.json"
    try:
        repo = _look_up(name, revision)
    except Exception as error:
        if _status(error) not in (401, 403, 404) and saved.exists():
            commit, files = json.loads(saved.read_bytes())
            return Repo(name, commit, files, offline=True)
        absent = f"{name} is no local file or folder, and the Hub did not serve it"
        raise _read_failure(name, error, absent + f" at {revision}" * bool(revision)) from None
    with suppress(OSError):  # without a cache, only offline runs are lost
        write_bytes(saved, json.dumps([repo.commit, repo.files]).encode())
    return repo


def repo_to_write(name: str) -> Repo:
    """The repo's head as it is now, never from a cache."""
    try:
        return _look_up(name)
    except Exception as error:
        if isinstance(error, RepositoryNotFoundError) and not isinstance(error, GatedRepoError):
            return Repo(name, None, {})
        raise _read_failure(name, error, f"{name} could not be read") from None


def require_token() -> None:
    require(get_token(), "No Hugging Face token was found. Run `hf auth login`, or set HF_TOKEN.")


def require_valid_card(card: str) -> None:
    """Ask the Hub about the header. A commit asks too, but only once the repo exists."""
    try:
        _retried(lambda: RepoCard(card).validate("dataset"))
    except Exception as error:
        raise GlanError(f"The Hub did not accept the card: {_reason(error)}.") from None


def _created(name: str, public: bool) -> Repo:
    _retried(
        lambda: HfApi().create_repo(name, repo_type="dataset", private=not public, exist_ok=True)
    )
    repo = _look_up(name)
    require(
        repo.files.keys() <= {".gitattributes"},
        f"{name} was created by someone else meanwhile. Run `glan push` again.",
    )
    return repo


def commit(
    repo: Repo,
    uploads: Mapping[str, Content],
    deletions: Sequence[str],
    message: str,
    *,
    public: bool,
    create_pr: bool,
) -> str:
    """Make one commit on `repo.commit`, and return its address."""
    try:
        parent = repo if repo.commit else _created(repo.name, public)
    except GlanError:
        raise
    except Exception as error:
        raise _write_failure(repo.name, error) from None
    # The title names the change, so that a pull request whose reply was lost can be found.
    title = f"{message} ({digest_of(parent.commit, sorted(uploads), deletions)[:7]})"
    attempts = 0

    def attempt() -> str:
        nonlocal attempts
        attempts += 1
        if attempts > 1 and (address := _landed(parent, uploads, title, create_pr)):
            return address
        added = [
            CommitOperationAdd(name, content if isinstance(content, bytes) else str(content))
            for name, content in uploads.items()
        ]
        done = HfApi().create_commit(
            repo.name,
            [*added, *map(CommitOperationDelete, deletions)],
            commit_message=title,
            repo_type="dataset",
            parent_commit=parent.commit,
            create_pr=create_pr,
        )
        return str(done.pr_url or done.commit_url)

    try:
        return _retried(attempt)
    except Exception as error:
        failure = error
    try:
        address = _landed(parent, uploads, title, create_pr)
    except Exception:
        require(
            400 <= _status(failure) < 500,
            f"The commit to {repo.name} may or may not have landed: {_reason(failure)}. "
            "Run `glan push` again. It sends only what the repo lacks.",
        )
        address = None
    if address is None:
        raise _write_failure(repo.name, failure)
    return address


def _landed(parent: Repo, uploads: Mapping[str, Content], title: str, as_pr: bool) -> str | None:
    """The address of a commit that succeeded but lost its reply."""
    if as_pr:
        opened = HfApi().get_repo_discussions(
            parent.name, repo_type="dataset", discussion_status="open"
        )
        return next((found.url for found in opened if found.title == title), None)
    now = _look_up(parent.name)
    moved = now.commit != parent.commit
    if moved and all(now.digest(name) == sha256(content) for name, content in uploads.items()):
        return f"{constants.ENDPOINT}/datasets/{parent.name}/commit/{now.commit}"
    return None


def _write_failure(name: str, error: Exception) -> GlanError:
    if _status(error) in (409, 412):
        cause = "it changed after the push was planned. Run `glan push` again to see the difference"
    elif _status(error) in (401, 403):
        cause = f"{_reason(error)}. Use a token that may write to it"
    else:
        cause = _reason(error)
    return GlanError(f"Nothing was committed to {name}: {cause}.")
