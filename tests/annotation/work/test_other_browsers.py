"""The annotator's pages in Firefox and in WebKit, the engine of Safari, entered from another site."""

import os
import random
import re
import sys
import time
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common import ElementClickInterceptedException, ElementNotInteractableException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.remote_connection import RemoteConnection
from selenium.webdriver.support.wait import WebDriverWait

from tests.annotators import Annotator
from tests.exported import exported_rows
from tests.factories import make_study, open_first_round
from tests.services import ROOT, Process, free_port, listening, program, wait_until

PROTOCOL = """
title: Every control
experiencers: marked
checks: {count: 0}
questions:
  - {key: mood, type: single, label: Mood, options: [calm, cross, sad]}
  - {key: effort, type: scale, label: Effort}
  - {key: tags, type: multiple, label: Tags, options: [red, green]}
  - {key: suspense, type: slider, label: Suspense}
  - {key: note, type: text, label: Note}
"""
HAS_ARRIVED = "return document.readyState == 'complete' && !('left' in document.body.dataset)"
HAS_SETTLED = "return !document.getAnimations().some(it => it.animationName == 'settle' && it.playState == 'running')"
# A new page ignores keys and taps for a moment.
SETTLING = 0.35


@contextmanager
def firefox(port, environment):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    command = [program("geckodriver", str(ROOT / ".venv/geckodriver/bin")), "--port", port]
    with Process(command, lambda: listening(port), env=environment):
        yield options


@contextmanager
def webkit(port, environment):
    # It needs a screen.
    command = [program("xvfb-run"), "-a", "-s", "-screen 0 1400x1000x24", program("WebKitWebDriver"), f"--port={port}"]
    with Process(command, lambda: listening(port), env=environment) as process:
        yield webdriver.WebKitGTKOptions()
        process.kill()


@pytest.fixture(params=[firefox, webkit])
def driver(request, tmp_path):
    port = free_port()
    connection = RemoteConnection(client_config=ClientConfig(f"http://127.0.0.1:{port}", timeout=90))
    with (
        request.param(port, os.environ | {"HOME": str(tmp_path)}) as options,
        webdriver.Remote(connection, options=options) as driver,
    ):
        yield driver


@pytest.fixture
def other_site(tmp_path):
    """Serves `tmp_path` at 127.0.0.1, which to a browser is not the site of the live server, localhost."""
    port = free_port()
    command = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "--directory", tmp_path, port]
    with Process(command, lambda: listening(port)):
        yield f"http://127.0.0.1:{port}/"


def find(driver, selector):
    found = driver.find_element(By.CSS_SELECTOR, selector)
    driver.execute_script("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", found)
    return found


def click(driver, selector):
    """On a busy machine, the page may not have been drawn at its new place yet."""
    refusals = [ElementClickInterceptedException, ElementNotInteractableException]
    WebDriverWait(driver, 30, ignored_exceptions=refusals).until(lambda _: find(driver, selector).click() or True)


def go_on(driver, selector="button.primary"):
    driver.execute_script("document.body.dataset.left = ''")
    click(driver, selector)
    wait_until(lambda: driver.execute_script(HAS_ARRIVED), 30)
    time.sleep(SETTLING)
    wait_until(lambda: driver.execute_script(HAS_SETTLED), 30)


def choose(driver, name, value):
    click(driver, f"label:has([name={name}][value='{value}'])")


def test_a_batch_is_done_from_another_sites_link_and_every_value_is_stored(
    driver, other_site, live_server, settings, tmp_path
):
    settings.PARTWISE_URL = live_server.url
    study = make_study([2], PROTOCOL)
    (tmp_path / "index.html").write_text(f'<a href="{Annotator(open_first_round(study).entry_url).link}">Go</a>')
    driver.set_window_size(500, 900)
    driver.get(other_site)
    go_on(driver, "a")
    click(driver, "#consent")
    go_on(driver)
    go_on(driver)

    click(driver, "label.word:nth-of-type(3)")
    wait_until(lambda: driver.find_elements(By.CSS_SELECTOR, "[data-marked] .person"), 30)
    rng, chosen = random.Random(0), []
    while "step confidence" not in driver.page_source:
        if driver.find_elements(By.NAME, "mood"):
            part = int(re.findall(r"T0P(\d)X", driver.page_source)[-1])
            mood, effort = rng.choice(["calm", "cross", "sad"]), rng.randint(1, 5)
            choose(driver, "mood", mood)
            choose(driver, "effort", effort)
            choose(driver, "tags", "red" if part == 1 else "green")
            find(driver, "[type=range]").send_keys(Keys.END, Keys.ARROW_LEFT)
            find(driver, "textarea").clear()
            find(driver, "textarea").send_keys(f"é {part}")
            chosen.append((part, mood, effort, ["red", "green"][:part], 99, f"é {part}"))
            assert driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        go_on(driver)
    choose(driver, "confidence", 3)
    go_on(driver)
    go_on(driver)

    assert "complete?cc=" in driver.page_source
    rows = list(exported_rows(study))
    names = ("part", "mood", "effort", "tags", "suspense", "note")
    assert len(chosen) == 4 and sorted(tuple(map(row.get, names)) for row in rows) == sorted(chosen)
    assert {(row["experiencer_text"], row["confidence"]) for row in rows} == {("", 3), ("sister", 3)}
