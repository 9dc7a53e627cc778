"""What the commands share: how one becomes a function with keywords, and their common options."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec, TypeVar, get_args, get_origin

from glan.corpus.options import SourceOptions
from glan.options import Data, Options, Place, Typed, from_keywords
from glan.runtime import Runtime

if TYPE_CHECKING:
    from glan.corpus.mixture import Corpus

Keywords = ParamSpec("Keywords")
Given = TypeVar("Given", bound=Options)
Result = TypeVar("Result")

Source = Annotated[
    Data | Sequence[Data] | None,
    "Files, folders or Hub ids, which make one corpus. The default is the published corpus.",
]
Out = Annotated[Place, "The release folder."]
Facts = Annotated[Place | None, "YAML with the corpus's author, licence and the like."]
Configs = Annotated[str | Sequence[str], "Build only these configs.", Typed.COMMAS]
FailOnLeak = Annotated[bool, "Exit with 1 if a row is flagged."]
Replace = Annotated[bool, "Remove the folder's results for another corpus."]

OPTIONS_OF: dict[str, type[Options]] = {}
"""By the name of each function that `taking` made. The command line's flags come from here."""


def taking(
    kind: Callable[Keywords, Given],
) -> Callable[[Callable[[Given], Result]], Callable[Keywords, Result]]:
    """Makes `run(options)` take the fields of its options' class, as editors and mypy then see."""

    def decorate(run: Callable[[Given], Result]) -> Callable[Keywords, Result]:
        parameters = [
            each.replace(annotation=_without_help(each.annotation))
            for each in inspect.signature(kind).parameters.values()
        ]
        signature = inspect.Signature(parameters, return_annotation=run.__annotations__["return"])
        positional = [each.name for each in parameters if each.kind != each.KEYWORD_ONLY]

        def call(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Result:
            signature.bind_partial(
                *arguments, **{n: v for n, v in keywords.items() if n in positional}
            )
            return run(
                from_keywords(kind, dict(zip(positional, arguments, strict=False)) | keywords)
            )

        function: Any = functools.update_wrapper(call, run)
        del function.__wrapped__
        function.__doc__ = kind.__doc__
        function.__signature__ = signature
        function.__annotations__ = {each.name: each.annotation for each in parameters}
        function.__annotations__["return"] = signature.return_annotation
        OPTIONS_OF[run.__name__] = kind  # type: ignore[assignment]
        return call

    return decorate


def _without_help(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


@dataclass(frozen=True)
class OnCorpus(Runtime, SourceOptions):
    source: Source = None

    def open_corpus(self) -> "Corpus":
        from glan.corpus.mixture import open_corpus

        return open_corpus(self.source, self, self)


@dataclass(frozen=True)
class IntoFolder(OnCorpus):
    out: Out = "release"
    _: KW_ONLY
    replace: Replace = False
