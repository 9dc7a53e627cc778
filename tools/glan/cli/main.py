"""The `glan` command. Exit codes: 0 done, 1 a requested check failed, 2 could not run."""

import atexit
import gc
import os
import sys
import traceback
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, CycloptsError, Parameter

from glan import __version__
from glan.audit.options import AuditOptions
from glan.corpus.options import SourceOptions
from glan.dedup.options import DedupOptions
from glan.errors import GlanError
from glan.generate.options import GenerateOptions
from glan.shape.options import Format, ShapeOptions

app = App(
    name="glan",
    help="Load, audit and document GLAN-QnA-KR, or any Korean instruction corpus.",
    version=__version__,
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    help_format="plaintext",
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
RELEASE = Path("release")
_LISTS = ("--levels", "--bucket-edges", "--domains", "--config")


@dataclass(frozen=True, kw_only=True)
class Running:
    json: Annotated[bool, Parameter(negative=())] = False
    """Print the result as JSON."""
    threads: int | None = None
    """The default is every core that the process may use."""
    ray: str | None = None
    """Scan on the Ray cluster at this address."""


@dataclass(frozen=True, kw_only=True)
class Sampling:
    protocol: Literal["full", "paper"] = "full"
    """Every row and item, or the paper's samples."""
    seed: int = 0
    """Seeds samples and splits."""


Source = Annotated[
    str | None, Parameter(help="A file, folder or Hub id. The default is the published corpus.")
]
Out = Annotated[Path, Parameter(help="The release folder.")]
Seed = Annotated[int, Parameter(help="Seeds the splits.")]
Facts = Annotated[
    Path | None, Parameter(help="YAML with the corpus's author, licence and the like.")
]
Configs = Annotated[tuple[str, ...], Parameter(help="Build only this config. Repeat for several.")]
FailOnLeak = Annotated[bool, Parameter(negative=(), help="Exit with 1 if a row is flagged.")]
Json = Annotated[bool, Parameter(negative=(), help="Print the result as JSON.")]
Reading = Annotated[SourceOptions | None, Parameter(name="*", group="Source")]
Pairing = Annotated[DedupOptions | None, Parameter(name="*", group="Duplicates")]
Auditing = Annotated[AuditOptions | None, Parameter(name="*", group="Audit")]
Shaping = Annotated[
    ShapeOptions | None, Parameter(name="*", group="Builder", consume_multiple=True)
]
Samples = Annotated[Sampling | None, Parameter(name="*")]
Run = Annotated[Running | None, Parameter(name="*", group="Running")]


def _switch(help: str) -> Parameter:
    return Parameter(negative=(), help=help)


def _call(command: str, arguments: dict[str, Any]) -> int:
    """Hand a command's flags to the function of the same name."""
    # The libraries make a quarter of a million lasting objects. Searching them for garbage, as
    # they load and once more at exit, would take a third of a short command's time.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    from glan.cli.session import run  # everything heavy, so --help stays quick

    flags = {name: value for name, value in arguments.items() if value is not None}
    for name, group in list(flags.items()):
        if is_dataclass(group):
            del flags[name]
            flags |= {
                f.name: v for f in fields(group) if (v := getattr(group, f.name)) != f.default
            }
    return run(command, flags)


@app.command(sort_key=0)
def demo(
    *, out: Out = RELEASE, layers: str | None = None, encoder: tuple[str, ...] = (), run: Run = None
) -> int:
    """Run refresh on a bundled sample, and an exam with planted leaks.

    Args:
        layers: As for audit.
        encoder: As for audit.
    """
    return _call("demo", locals())


@app.command(sort_key=1)
def refresh(
    source: Source = None,
    *,
    out: Out = RELEASE,
    config: Configs = (),
    facts: Facts = None,
    fail_on_leak: FailOnLeak = False,
    samples: Samples = None,
    reading: Reading = None,
    pairing: Pairing = None,
    auditing: Auditing = None,
    shaping: Shaping = None,
    run: Run = None,
) -> int:
    """Run stats, dedup, audit, build and card, skipping what is unchanged."""
    return _call("refresh", locals())


@app.command(sort_key=2)
def stats(
    source: Source = None,
    *,
    out: Out = RELEASE,
    domain_map: Annotated[Path | None, Parameter(help="A map from `glan domains`.")] = None,
    samples: Samples = None,
    reading: Reading = None,
    run: Run = None,
) -> int:
    """Measure lengths, levels, subjects, language and faulty answers."""
    return _call("stats", locals())


@app.command(sort_key=3)
def dedup(
    source: Source = None,
    *,
    out: Out = RELEASE,
    samples: Samples = None,
    reading: Reading = None,
    pairing: Pairing = None,
    run: Run = None,
) -> int:
    """Find every pair of questions at or above a trigram Jaccard."""
    return _call("dedup", locals())


@app.command(sort_key=4)
def audit(
    source: Source = None,
    *,
    out: Out = RELEASE,
    fail_on_leak: FailOnLeak = False,
    samples: Samples = None,
    reading: Reading = None,
    auditing: Auditing = None,
    run: Run = None,
) -> int:
    """Look for benchmark items in the corpus."""
    return _call("audit", locals())


@app.command(sort_key=5)
def build(
    source: Source = None,
    *,
    out: Out = RELEASE,
    config: Configs = (),
    seed: Seed = 0,
    reading: Reading = None,
    shaping: Shaping = None,
    run: Run = None,
) -> int:
    """Write the configs as Parquet that load_dataset opens."""
    return _call("build", locals())


@app.command(sort_key=6)
def card(
    dir: Out = RELEASE,
    *,
    check: Annotated[bool, _switch("Write nothing, and exit with 1 if the card is stale.")] = False,
    facts: Facts = None,
    json: Json = False,
) -> int:
    """Render the cards from the manifests."""
    return _call("card", locals())


@app.command(sort_key=7)
def push(
    dir: Out,
    repo: Annotated[str, Parameter(help="The dataset repo, as org/name.")],
    *,
    dry_run: Annotated[bool, _switch("Show what would change, and stop.")] = False,
    create_pr: Annotated[bool, _switch("Open a pull request.")] = False,
    yes: Annotated[bool, _switch("Do not ask.")] = False,
    public: Annotated[bool, _switch("Make a new repo public.")] = False,
    card_only: Annotated[bool, _switch("Send the card and manifests, and no data.")] = False,
    json: Json = False,
) -> int:
    """Publish a release to the Hub in one commit."""
    return _call("push", locals())


@app.command(sort_key=8)
def export(
    source: Source = None,
    *,
    format: Format,
    out: Path,
    config: str = "sft",
    release: str | None = None,
    split: str | None = None,
    seed: Seed = 0,
    reading: Reading = None,
    shaping: Shaping = None,
    run: Run = None,
) -> int:
    """Write rows in a trainer's format.

    Args:
        format: The form of each row.
        out: A .jsonl or .parquet file.
        config: The config to start from.
        release: The folder or repo with the audit that sft needs. The default is the source.
        split: The split to write. The default is all but test.
    """
    return _call("export", locals())


@app.command(sort_key=9)
def domains(
    source: Source = None,
    *,
    out: Annotated[Path, Parameter(help="A .csv file.")],
    reading: Reading = None,
    run: Run = None,
) -> int:
    """Write an editable map from subjects to broad fields."""
    return _call("domains", locals())


@app.command(sort_key=10)
def generate(
    *,
    options: Annotated[GenerateOptions, Parameter(name="*")],
    out: Annotated[Path, Parameter(help="The folder for rows, facts and stored replies.")],
    dry_run: Annotated[bool, _switch("Count the requests, and send none.")] = False,
    json: Json = False,
) -> int:
    """Make new rows by the GLAN protocol."""
    return _call("generate", locals())


def _split_lists(arguments: list[str]) -> list[str]:
    """`--levels 100,900` as `--levels 100 --levels 900`."""
    words: list[str] = []
    for word in arguments:
        flag, equals, value = word.partition("=")
        if words and words[-1] in _LISTS:
            flag, equals, value = words.pop(), "=", word
        is_list = flag in _LISTS and equals
        words += [part for each in value.split(",") for part in (flag, each)] if is_list else [word]
    return words


def main(arguments: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return int(
            app(
                _split_lists(sys.argv[1:] if arguments is None else arguments),
                exit_on_error=False,
                print_error=False,
            )
            or 0
        )
    except (GlanError, CycloptsError) as error:
        print(f"glan: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("glan: stopped.", file=sys.stderr, flush=True)
        os._exit(130)  # a kernel on another thread cannot be interrupted
    except Exception:  # a crash must not read as exit 1, a failed check
        traceback.print_exc()
        return 2
