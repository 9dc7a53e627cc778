"""Files in the repository that the code writes. `make docs` rewrites them."""

import shutil

from glan.manifest.io import json_schemas
from support import ROOT


def test_the_schemas_are_fresh(request):
    for name, schema in json_schemas().items():
        if request.config.getoption("--rewrite"):
            (ROOT / "manifests" / name).write_text(schema, "utf-8")
        assert (ROOT / "manifests" / name).read_text("utf-8") == schema


def test_the_demos_card_is_fresh(demo, request):
    folder, cards = ROOT / "docs/demo", ("README.md", "README.ko.md")
    if request.config.getoption("--rewrite"):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(demo.out / "assets", folder / "assets")
        for name in cards:
            shutil.copy(demo.out / name, folder)
    assert [(folder / name).read_bytes() for name in cards] == [
        (demo.out / name).read_bytes() for name in cards
    ]
    assert sorted(path.name for path in folder.glob("assets/*")) == sorted(
        path.name for path in demo.out.glob("assets/*")
    )
