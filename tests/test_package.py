import shutil
import subprocess
import sys
import zipfile

import pytest

from support import ROOT

PACKAGES = {
    "tools/glan/": "glan/",
    "card/": "glan_card/",
    "manifests/": "glan_manifests/",
    "glan_qna_kr.py": "glan_qna_kr.py",
}


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The working tree as a fresh repository, without build products."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    for command in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "All"],
    ):
        run("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(checkout):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=checkout)
    return next((checkout / "dist").glob("*.whl"))


def test_the_wheel_holds_every_file(checkout, wheel):
    tracked = run("git", "ls-files", cwd=checkout).splitlines()
    expected = {
        name.replace(folder, package, 1)
        for folder, package in PACKAGES.items()
        for name in tracked
        if name.startswith(folder)
    }
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name
    } == expected


def test_the_demo_runs_from_the_wheel_and_from_a_git_url(checkout, wheel, tmp_path, request):
    if not request.config.getoption("--install"):
        pytest.skip("`make wheel` runs this")
    programs = tmp_path / "venv/bin"
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    for number, target in enumerate((wheel, f"git+{checkout.as_uri()}")):
        run(programs / "pip", "install", "-q", "-c", ROOT / "constraints.txt", target)
        assert "sample-exam" in run(
            programs / "glan", "demo", "--out", f"release-{number}", cwd=tmp_path
        )
        assert "torch" not in run(programs / "pip", "list")
        run(programs / "pip", "uninstall", "-qy", "glan-qna-kr")
