import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import GLAN, ROOT, SAMPLE

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_local_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_fine_tuning_examples_run(release, monkeypatch):
    monkeypatch.chdir(release.parent)
    monkeypatch.setenv("PATH", str(Path(GLAN).parent), prepend=":")
    shutil.copy(SAMPLE, "corpus.jsonl")
    blocks = re.findall(
        r"```(python|sh)\n(.*?)```", (ROOT / "docs/fine-tuning.md").read_text("utf-8"), re.S
    )
    names = {}
    for language, code in blocks:
        if language == "sh":
            subprocess.run(["bash", "-ec", code], check=True)
        else:
            exec(code, names)
    assert names["trainer"].state.global_step == 2 and Path("train.jsonl").stat().st_size
