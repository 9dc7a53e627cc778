"""glan push"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from glan.commands.common import Out, taking
from glan.errors import require
from glan.runtime import Runtime

if TYPE_CHECKING:
    from glan.release.push import PushPlan


@dataclass(frozen=True)
class Push(Runtime):
    """Publish a release to the Hub in one commit."""

    dir: Out
    repo: Annotated[str, "The dataset repo, as org/name."]
    _: KW_ONLY
    dry_run: Annotated[bool, "Show what would change, and stop."] = False
    create_pr: Annotated[bool, "Open a pull request."] = False
    yes: Annotated[bool, "Do not ask."] = False
    public: Annotated[bool, "Make a new repo public."] = False
    card_only: Annotated[bool, "Send the card and manifests, and no data."] = False
    review: Callable[["PushPlan"], object] = lambda plan: False
    """Gets the plan, and may agree to it in place of `yes`."""


@dataclass(frozen=True)
class PushResult:
    repo: str
    uploads: list[str]
    deletions: list[str]
    unchanged: list[str]
    card_diff: str
    url: str | None
    """Of the commit or pull request. None after a dry run, or with nothing to change."""


@taking(Push)
def push(options: Push) -> PushResult:
    from glan import hub
    from glan.release.folder import existing
    from glan.release.push import plan_push

    release = existing(Path(options.dir).expanduser())
    if not options.dry_run:
        hub.require_token()
    plan = plan_push(release, options.repo, options.card_only, options)
    agreed = options.review(plan)
    url = None
    if not (options.dry_run or plan.is_empty):
        require(options.yes or agreed, "Nothing was pushed. Confirm at a terminal, or pass --yes.")
        hub.require_valid_card(plan.readme)
        changes = (plan.uploads, plan.deletions, plan.message)
        url = hub.commit(plan.remote, *changes, public=options.public, create_pr=options.create_pr)
    return PushResult(
        options.repo, list(plan.uploads), plan.deletions, plan.unchanged, plan.card_diff, url
    )
