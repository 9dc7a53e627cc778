"""glan generate"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from glan.commands.common import taking
from glan.generate.options import GenerateOptions
from glan.generate.outcome import Generated
from glan.options import Place
from glan.runtime import Runtime


@dataclass(frozen=True, kw_only=True)
class Generate(Runtime, GenerateOptions):
    """Make new rows by the GLAN protocol, resuming any run in the folder."""

    out: Annotated[Place, "The folder for rows, facts and stored replies."]
    dry_run: Annotated[bool, "Count the requests, and send none."] = False


@taking(Generate)
def generate(options: Generate) -> Generated:
    from glan.generate.run import run_generator

    return run_generator(options, Path(options.out).expanduser(), options.dry_run, options)
