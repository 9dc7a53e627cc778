"""The disciplines and prompts of a run: the user's, or the bundled ones."""

import random
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from glan.errors import GlanError, first_line, require
from glan.generate.curriculum import LEVELS, SUBJECTS_ASKED
from glan.generate.options import GenerateOptions
from glan.tables.blocks import utf8_chunks
from glan.tables.encodings import TextFile
from glan.tables.shard import DataFile, reading

_COURSE = {"discipline": "", "subject": "", "subtopics": "", "level": 0}
_VARIABLES: dict[str, dict[str, Any]] = {
    "subjects": {"discipline": ""},
    "syllabus": _COURSE,
    "question": _COURSE | {"sessions": [""], "concepts": [""]},
    "answer": _COURSE | {"question": ""},
}


def read_disciplines(options: GenerateOptions) -> list[str]:
    """In a seeded order, since a small run takes only the first few."""
    path = Path(options.disciplines or str(files("glan.generate") / "disciplines.txt"))
    require(path.is_file(), f"--disciplines {path}: no such file.")
    with reading(str(path)):
        data = b"".join(utf8_chunks(TextFile(DataFile.local(path))))
    lines = data.decode("utf-8-sig", "replace").splitlines()
    names = list(
        dict.fromkeys(line.strip() for line in lines if line.strip() and not line.startswith("#"))
    )
    require(names, f"{path} names no discipline. Put one on each line.")
    return sorted(names, key=lambda name: random.Random(f"{options.seed} {name}").random())


class Prompts:
    def __init__(self, options: GenerateOptions) -> None:
        loaders: list[jinja2.BaseLoader] = [jinja2.PackageLoader("glan.generate", "prompts")]
        if options.templates:
            own = {path.stem for path in Path(options.templates).glob("*.jinja")}
            require(
                own and own <= _VARIABLES.keys(),
                f"{options.templates} must hold .jinja files, named only {', '.join(_VARIABLES)}.",
            )
            loaders.insert(0, jinja2.FileSystemLoader(options.templates, "utf-8-sig"))
        loader = jinja2.ChoiceLoader(loaders)
        self._templates = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined)
        self._templates.globals |= {
            "language": options.language,
            "levels": LEVELS,
            "count": SUBJECTS_ASKED,
        }
        for (
            stage,
            variables,
        ) in _VARIABLES.items():  # a mistake should show before anything is paid for
            self.render(stage, variables)
        self.sources = {
            stage: loader.get_source(self._templates, f"{stage}.jinja")[0] for stage in _VARIABLES
        }

    def render(self, stage: str, variables: dict[str, Any]) -> str:
        try:
            return self._templates.get_template(f"{stage}.jinja").render(variables)
        except (jinja2.TemplateError, UnicodeError) as error:
            raise GlanError(f"The prompt {stage}.jinja failed: {first_line(error)}.") from error
