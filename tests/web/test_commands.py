"""The page over a learned model, as `run` serves it and as `learn` writes it."""

import json
import re

import pytest
from jsonschema import validate
from playwright.sync_api import expect

from streamlearn.web.schemas import schema
from tests.brokers import wait_until
from tests.web.plants import MARKUP


@pytest.fixture
def readings(plant_csv):
    plant_csv.write_text(plant_csv.read_text().replace("valve", MARKUP))
    return plant_csv


def explore(page):
    page.get_by_role("link", name=f"pump → {MARKUP}").last.click()
    expect(page.locator(".figures dd").first).to_have_text("3 min")
    expect(page.locator(".chart .band")).to_be_visible()
    page.get_by_role("link", name=MARKUP, exact=True).click()
    expect(page.locator(".spell").first).to_be_attached()
    expect(page.locator(".cause b").first).to_have_text("It began at pump")
    expect(page.locator(".layer")).to_have_count(2)


def test_learn_writes_a_report(cli, readings, visit, tmp_path):
    cli("learn", readings, "--out", "report.html")
    explore(visit((tmp_path / "report.html").as_uri(), offline=True))


def test_run_serves_the_page_and_publishes_what_the_schemas_say(
    mosquitto, observe, start, readings, visit, tmp_path
):
    (tmp_path / "config.yaml").write_text("home_assistant: {discovery: true}\nhttp: 127.0.0.1:0")
    observer = observe("#")
    service = start("run", "--broker", mosquitto.url, "--state-dir", "s", "--warm-start", readings)
    explore(visit(wait_until(lambda: re.search(r"http://\S+/", service.output()))[0]))

    topics = {"graph": "graph", "changes": "graph/changes", "state": "state/pump"}
    for message, topic in topics.items():
        validate(json.loads(observer.payloads(f"streamlearn/{topic}")[-1]), schema(message))
    announced = [m.payload for m in observer.messages if m.topic.startswith("homeassistant/sensor")]
    sensors = {config["name"]: config["state_topic"] for config in map(json.loads, announced)}
    assert sensors.keys() == {"pump", "fan", MARKUP}
    assert all(observer.payloads(topic) for topic in sensors.values())
