"""What an edge says of itself: its delay's range, its strength, confidence and summary."""

import re

import numpy as np
import pytest

from streamlearn import learn
from tests.structure.plants import responses
from tests.structure.traces import (
    drift,
    follower,
    later,
    noise,
    response,
    switch,
    table,
    with_memory,
)


def edge_of(frame, source, target, **settings):
    [edge] = [e for e in learn(frame, **settings).edges if (e.source, e.target) == (source, target)]
    return edge


def numbers(sentence):
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", sentence.replace(",", ""))]


def mentions(sentence, value, within):
    return any(abs(number - value) <= within for number in numbers(sentence))


@pytest.mark.parametrize("delay", [1, 7, 60])
def test_a_sharp_delay_is_exact_and_has_a_narrow_range(rng, delay):
    dose = drift(rng, 0.5)
    edge = edge_of(table("10s", dose=dose, outlet=response(rng, dose, delay)), "dose", "outlet")
    least, most = edge.delay_range_s
    assert least <= edge.delay_s == 10 * delay <= most <= least + 20


def test_a_delay_that_varies_has_a_range_as_wide(rng):
    dose = drift(rng, 0.3)
    arriving = sum(later(dose, delay) for delay in range(10, 17)) / 3
    edge = edge_of(table(dose=dose, outlet=response(rng, arriving, 0, 0.3)), "dose", "outlet")
    least, most = (seconds / 60 for seconds in edge.delay_range_s)
    assert 8 <= least <= 11 and 15 <= most <= 18
    assert least <= edge.delay_s / 60 <= most


def test_the_range_covers_a_delay_that_the_data_leaves_in_doubt(rng):
    delays = {f"pipe{n}": 4 + 2 * n for n in range(10)}
    boilers = {f"{pipe}_boiler": drift(rng, 0.98) for pipe in delays}
    pipes = {p: response(rng, boilers[f"{p}_boiler"] / 5, delay) for p, delay in delays.items()}
    edges = [e for e in learn(table(**boilers, **pipes)).edges if e.source == f"{e.target}_boiler"]
    covered = [
        e for e in edges if e.delay_range_s[0] <= 60 * delays[e.target] <= e.delay_range_s[1]
    ]
    assert len(edges) == 10
    assert len(covered) >= 8


def test_no_delay_is_longer_than_max_delay(rng):
    feed = switch(rng, 5)
    frame = table(feed=feed, near=follower(rng, feed, 4), far=follower(rng, feed, 50))
    graph = learn(frame, max_delay="10m")
    assert [(e.source, e.target, e.delay_s) for e in graph.edges] == [("feed", "near", 240)]


def test_strength_ranks_the_sources_of_one_target(rng):
    main, minor = noise(rng), noise(rng)
    mix = later(main, 2) + 0.3 * later(minor, 4) + noise(rng, 0.7)
    edges = {e.source: e for e in learn(table(main=main, minor=minor, mix=mix)).edges}
    assert 1 >= edges["main"].strength > 2 * edges["minor"].strength > 0
    assert edges["main"].confidence >= edges["minor"].confidence >= 0.9


def test_an_influence_too_faint_to_matter_is_no_edge(rng):
    """It explains 0.1% of the target's variance, which this many steps make significant."""
    hum, own = noise(rng, steps=(2, 60_000))
    assert learn(table(hum=hum, level=0.03 * later(hum, 2) + own), max_delay=5).edges == []


def test_a_summary_gives_the_delay_the_state_and_the_effect_in_the_sensors_values(rng):
    running = switch(rng)
    level = 50 + with_memory(0.4 * later(running, 3) - 0.2 + noise(rng, 0.05), 0.995)
    frame = table(pump={"current": 14 * running + noise(rng, 0.2)}, tank={"level": level})
    summary = edge_of(frame, "pump", "tank").summary
    assert all(words in summary for words in ("3 min", "pump", "tank", "level"))
    cause, effect = summary.removeprefix("3 min").split("tank")
    assert mentions(cause, *((14, 0.5) if "rises" in effect else (0, 0.5)))
    assert mentions(effect, 0.4, 0.1)


def test_a_summary_has_the_sign_of_the_effect(rng):
    fan = switch(rng)
    frame = table(
        fan=np.where(fan, "blowing", "resting"), co2=800 + 20 * response(rng, -2 * fan, 2)
    )
    summary = edge_of(frame, "fan", "co2").summary
    assert re.search("blowing.*falls|resting.*rises", summary)


def test_a_summary_uses_the_sensors_own_words(rng):
    summary = edge_of(responses.words(rng).frame, "washer", "valve").summary
    assert re.search("fill.*open|(idle|wash|spin).*shut", summary.replace("washer", ""))


def test_a_summary_names_the_threshold(rng):
    level = 300 + 40 * drift(rng, 0.95)
    frame = table(level=level, siren=np.where(later(level > 350, 3), "loud", "quiet"))
    summary = edge_of(frame, "level", "siren").summary
    assert re.search("above.*loud|below.*quiet", summary)
    assert mentions(summary, 350, 5)
