"""A Hub repo's files at one commit, from the network or else from the cache."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path

from huggingface_hub import HfApi, constants, hf_hub_download
from huggingface_hub.errors import HfHubHTTPError

from glan.errors import GlanError, first_line
from glan.files import cache_folder, digest_of
from glan.tables.layout import Listing


def hub_listing(repo: str, revision: str | None) -> tuple[Listing, str]:
    """The listing and its commit.

    The Hub's own cache holds only the files that were fetched. Keeping the whole listing lets an
    offline run tell a complete copy from part of one.
    """
    saved = cache_folder("listings") / f"{digest_of(constants.ENDPOINT, repo, revision)}.json"
    try:
        info = HfApi().dataset_info(repo, revision=revision, timeout=30)
    except Exception as error:  # the HTTP client, and so its errors, differ by version
        refused = isinstance(error, HfHubHTTPError) and error.response.status_code in (
            401,
            403,
            404,
        )
        if refused or not saved.exists():
            raise GlanError(
                f"{repo} is no local file or folder, and the Hub did not serve it"
                f"{f' at {revision}' if revision else ''}: {first_line(error)}. "
                "Check the name, your token and the network, or give a local copy."
            ) from error
        (commit, names), offline = json.loads(saved.read_bytes()), True
    else:
        commit, names, offline = info.sha, [file.rfilename for file in info.siblings or []], False
        with suppress(OSError):  # without a cache, only offline runs are lost
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.with_suffix(".new").write_text(json.dumps([commit, names]))
            saved.with_suffix(".new").replace(saved)
    return Listing(repo, names, partial(_fetch, repo, commit, offline)), commit


def _fetch(repo: str, commit: str, offline: bool, name: str) -> Path:
    try:
        return Path(
            hf_hub_download(
                repo, name, repo_type="dataset", revision=commit, local_files_only=offline
            )
        )
    except Exception as error:
        reason = "it is not cached and the Hub is offline" if offline else first_line(error)
        raise GlanError(f"{repo}: {name} could not be fetched: {reason}.") from error
