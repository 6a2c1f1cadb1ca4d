import os
import shutil
import time
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from streamlearn.config.network import Address, Http
from streamlearn.web import Board, serve_http
from streamlearn.web.health import Health
from tests.brokers import PATIENCE_S
from tests.cli.conftest import cli, plant_csv, start  # noqa: F401
from tests.web.plants import Plant


@pytest.fixture
def plant():
    return Plant.small()


@pytest.fixture
def board(plant):
    return Board(plant.graph().to_json(), plant, Health(taken_at=time.monotonic(), connected=True))


@pytest.fixture
def serve(board):
    """Serves the board on a free port of loopback, and returns its address."""
    with ExitStack() as servers:
        yield lambda token=None: servers.enter_context(
            serve_http(Http(Address("127.0.0.1", 0), token=token), board)
        )


@pytest.fixture(scope="module")  # Playwright holds the thread's event loop for as long as it lives.
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a page, which must not throw, log, open a dialog or fetch from anywhere else."""
    pages, faults = [], []

    def visit(url, **options):
        page = browser.new_page(**{"timezone_id": "UTC", **options})
        pages.append(page)
        page.set_default_timeout(1000 * PATIENCE_S)
        allowed = (url.partition("#")[0], "data:")
        page.on("request", lambda sent: sent.url.startswith(allowed) or faults.append(sent.url))
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(url)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults
