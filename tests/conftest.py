import os
import shutil
import tempfile
from pathlib import Path

# Before any import reads them. Kernels stay compiled between runs; nothing else is kept.
os.environ["GLAN_CACHE"] = str(Path(__file__).parents[1] / ".pytest_cache" / "glan")
os.environ["HF_HUB_DISABLE_XET"] = "1"
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
_DATASETS = tempfile.TemporaryDirectory()
os.environ["HF_DATASETS_CACHE"] = _DATASETS.name

import pytest  # noqa: E402

from glan import api  # noqa: E402
from support.hub import Hub  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--install", action="store_true", help="install the wheel and the git URL")
    parser.addoption("--rewrite", action="store_true", help="rewrite generated files")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's result. Tests that change a release take `release`."""
    return api.demo(tmp_path_factory.mktemp("demo") / "release")


@pytest.fixture
def release(demo, tmp_path):
    return Path(shutil.copytree(demo.out, tmp_path / "release"))


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GLAN_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A Hub on loopback, for this process and for those that it starts."""
    from huggingface_hub import constants

    with Hub() as server:
        cache = str(tmp_path / "hub-cache")
        for name, value in (
            ("HF_ENDPOINT", server.url),
            ("HF_HUB_CACHE", cache),
            ("HF_TOKEN", server.token),
        ):
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf-home"))
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", cache)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield server


@pytest.fixture(scope="session")
def page():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser.new_page()
        browser.close()
