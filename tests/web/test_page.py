"""The page in headless Chromium, used as a person would use it."""

from itertools import combinations
from urllib.parse import urlencode

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from streamlearn.answers import Alert
from streamlearn.config.network import Address, Http
from streamlearn.graph import About
from streamlearn.web import serve_http
from streamlearn.web.health import Health
from streamlearn.web.report import render_report
from tests.brokers import free_port, wait_until
from tests.web.plants import MARKUP, NOW, Plant, edge

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def open_page(serve, visit):
    def open_page(selection=(), **options):
        return visit(f"http://{serve()}/#{urlencode(selection)}", **options)

    return open_page


def card(page, name):
    return page.locator(".card").filter(has=page.get_by_text(name, exact=True))


def centres(page, count):
    """Where each card is on the screen, once there are `count` of them."""
    expect(page.locator(".card")).to_have_count(count)
    return page.locator(".card").evaluate_all("""cards => Object.fromEntries(cards.map(card => {
        const { x, y, width, height } = card.getBoundingClientRect();
        return [card.firstChild.textContent, [x + width / 2, y + height / 2]];
    }))""")


def places(page, count):
    """Where each card is in the layout, whatever the view."""
    expect(page.locator(".card")).to_have_count(count)
    return page.locator(".card").evaluate_all("""cards => Object.fromEntries(
        cards.map(card => [card.firstChild.textContent, [card.offsetLeft, card.offsetTop]]))""")


def overlapping(corners):
    pairs = combinations(corners.items(), 2)
    return [(a, b) for (a, p), (b, q) in pairs if abs(p[0] - q[0]) < 168 and abs(p[1] - q[1]) < 50]


def colour(element):
    return element.evaluate("element => getComputedStyle(element).backgroundColor")


def test_a_click_on_a_process_shows_its_readings_and_why(open_page, plant):
    page = open_page()
    page.mouse.click(*centres(page, 6)["tank"])
    expect(page.locator("h2")).to_have_text("tank")
    current = page.get_by_role("img", name="current")
    expect(current.locator(".spell")).to_have_count(15)
    assert current.locator(".reading").get_attribute("d").count("M") == 2  # Broken at the gap.
    expect(page.locator(".cause summary")).to_have_text(
        ["It began at pump90%", "It changed by itself10%"]
    )
    expect(page.locator(".path").first).to_contain_text("11:40:00, 3 min later")

    current.click(position={"x": 2, "y": 30})
    wait_until(lambda: ("why", "tank", "2026-03-09T07:00:00Z") in plant.asked)
    page.get_by_label("Hold another process").select_option(label="If pump: on")
    expect(page.get_by_text("tank will obey.")).to_be_visible()
    assert ("forecast", "tank", None, {"pump": "on"}) in plant.asked


def test_a_click_on_an_edge_shows_its_sentence_confidence_and_response(open_page):
    page = open_page()
    at = centres(page, 6)
    page.mouse.click(*((a + b) / 2 for a, b in zip(at["pump"], at["tank"], strict=True)))
    expect(page.locator("h2")).to_have_text("pump → tank")
    expect(page.locator(".lead")).to_have_text("pump moves tank")
    expect(page.locator(".figures dd")).to_have_text(["3 min", "30%", "97%"])
    chart = page.get_by_role("img", name="chance that tank is on")
    assert chart.locator(".line").get_attribute("d").count("L") == 13
    page.go_back()
    expect(page.get_by_role("heading", name="Timeline")).to_be_visible()


def test_it_follows_states_edges_and_alerts_and_the_layout_holds_still(open_page, board, plant):
    page = open_page()
    page.mouse.move(*centres(page, 6)["pump"])
    page.mouse.down()
    page.mouse.move(60, 120, steps=3)
    page.mouse.up()
    wait_until(lambda: centres(page, 6)["pump"][0] < 100)
    before, was = centres(page, 6), colour(card(page, "pump"))

    plant.now["pump"] = "on"
    plant.edges = [*plant.edges[1:], edge("constructor", "pump"), edge("tank", "drain")]
    board.graph = plant.graph().to_json()
    plant.alerts.append(Alert("silent", "valve", NOW, "valve fell silent"))
    after = centres(page, 7)
    assert {name: after[name] for name in before} == before
    assert not overlapping(places(page, 7))
    expect(card(page, "pump")).to_have_text("pumpon")
    assert colour(card(page, "pump")) != was == colour(card(page, "tank"))
    expect(card(page, "valve")).to_have_attribute("data-alert", "true")
    expect(page).to_have_title("(1) streamlearn")

    plant.alerts.append(replace(plant.alerts[0], active=False))
    plant.edges.pop()
    board.graph = plant.graph().to_json()
    expect(page.locator(".event b")).to_have_text(["Silent: over", "Silent", "5 new edges"])
    expect(page.locator(".alert")).to_have_count(0)
    assert centres(page, 6) == before


def test_before_the_first_graph_it_shows_what_is_needed(open_page, board):
    first, board.graph, board.health = board.graph, None, Health()
    page = open_page()
    expect(page.get_by_text("150 more steps are needed.")).to_be_visible()
    expect(page.locator(".row")).to_have_text([f"{MARKUP}a50 of 200 steps", "pumpcurrentenough"])
    expect(page.get_by_role("status")).not_to_have_text("Live")
    board.graph = first
    expect(page.locator(".card")).to_have_count(6)


def test_it_says_when_the_service_is_gone_and_carries_on_when_it_is_back(visit, board):
    http = Http(Address("127.0.0.1", free_port()), any_port=False)
    with serve_http(http, board) as address:
        page = visit(f"http://{address}/")
        expect(page.get_by_role("status")).to_have_text("Live")
        before = centres(page, 6)
    expect(page.get_by_role("status")).to_have_text("Service unreachable")
    assert centres(page, 6) == before
    with serve_http(http, board):
        expect(page.get_by_role("status")).to_have_text("Live")


def test_five_hundred_processes_by_keyboard_alone(open_page, board):
    plant = board.questions = Plant.of_size(500)
    board.graph = plant.graph().to_json()
    page = open_page()
    whole = places(page, 500)
    assert not overlapping(whole)

    page.keyboard.press("/")
    page.keyboard.type("E 31/")
    expect(page.locator('.card[data-faded="false"]')).to_have_count(10)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    name = "line 31/unit 1"
    expect(page.locator("h2")).to_have_text(name)
    near = plant.graph().to_networkx().to_undirected()
    page.get_by_role("group", name="Edges away").get_by_text("1").press("Enter")
    assert set(places(page, len(near[name]) + 1)) == {name, *near[name]}

    page.locator(".panel a.row").first.press("Enter")
    expect(page.get_by_text("Response over the delay")).to_be_visible()
    expect(page.locator(".panel")).to_be_focused()
    page.keyboard.press("Escape")
    assert places(page, 500) == whole
    x, y = centres(page, 500)[name]
    page.get_by_role("application").press("ArrowLeft")
    assert centres(page, 500)[name] == pytest.approx([x + 60, y], abs=0.1)


def test_on_a_phone_in_the_dark_with_a_token(serve, visit):
    token = "0123456789abcdef"
    login = {"username": "", "password": token}
    page = visit(f"http://{serve(token)}/", color_scheme="dark", http_credentials=login, **PHONE)
    page.touchscreen.tap(*centres(page, 6)[MARKUP])
    expect(page.get_by_role("img", name="mode")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    assert colour(page.locator("body")) == "rgb(15, 18, 23)"
    page.get_by_label("Switch between light and dark").tap()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")


@pytest.mark.parametrize("live", [True, False], ids=["served", "report"])
def test_names_stay_text_in_every_view(live, serve, visit, plant, tmp_path):
    plant.alerts.append(Alert("unfamiliar", MARKUP, NOW, MARKUP))
    report = tmp_path / "report.html"
    report.write_text(render_report("</title>" + MARKUP, plant.graph(), plant), "utf-8")
    # The page's policy would hide a lapse, so it is switched off.
    page = visit(f"http://{serve()}/" if live else report.as_uri(), bypass_csp=True)
    assert sorted(centres(page, 6)) == plant.names

    def holds_no_markup():
        return page.locator("img[src=x], body script").count() == 0

    for tab in page.locator(".tabs button").all():
        tab.click()
        assert holds_no_markup()
    for name in MARKUP, *plant.alone:
        page.get_by_label("Find a process").fill(name)
        page.get_by_role("option", name=name).click()
        expect(page.locator("h2")).to_have_text(name)
        expect(page.get_by_text(f"{name} will stop.")).to_be_visible()
        expect(page.locator(".path").last).to_contain_text(f"{name} went on")
        expect(page.get_by_role("img", name="mode")).to_be_visible()
        assert holds_no_markup()
    page.go_back()
    page.get_by_role("link", name=f"{MARKUP} → constructor").click()
    expect(page.get_by_text(f"At 0, {MARKUP} goes on.")).to_be_visible()
    assert holds_no_markup()
    assert page.title() == "(1) " + ("streamlearn" if live else "</title>" + MARKUP)


def test_a_report_of_samples_with_no_time_shows_no_delays(visit, plant, tmp_path):
    report = tmp_path / "report.html"
    report.write_text(
        render_report("samples", replace(plant.graph(), about=About()), None), "utf-8"
    )
    page = visit(report.as_uri() + "#process=pump")
    expect(page.locator("h3")).to_have_text(["Edges"])
    page.get_by_role("link", name="pump → tank").click()
    expect(page.locator(".figures dt")).to_have_text(["Strength", "Confidence"])
    assert "The Cytoscape Consortium" in report.read_text("utf-8")
