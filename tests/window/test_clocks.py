"""Wrong clocks, untimed readings and replays. Every sensor's value is the true step, so a reading
is in the right place when its value equals its neighbours'."""

import numpy as np
import pytest

from streamlearn.readings import Message
from tests.window.timelines import DAY, START, STEP, at, pipeline, timed, untimed

YEAR = 365 * DAY
SPEEDS = {"live": (0.0, 1), "replay at 60": (YEAR, 60), "replay at full speed": (YEAR, 100_000)}


def plant(steps, speed="live", errors={}, names="abcde"):  # noqa: B006
    """`errors` gives a clock's error in seconds at each step; None is no clock."""
    later, rate = SPEEDS[speed]
    messages = []
    for step in steps:
        for order, name in enumerate(names):
            received = START + later + step * STEP / rate + (order + 1) * 1e-5
            error = errors.get(name, lambda step: 0)(step)
            if error is None:
                messages.append(untimed(name, received, step))
            else:
                messages.append(timed(name, at(step) + error, received, s=float(step)))
    return messages


def fed(messages, **settings):
    taker = pipeline(**settings)
    taker.add_messages(messages)
    return taker


def misplaced(history):
    """For each process, how many steps do not hold their own number."""
    steps = np.round((history.times - START) / STEP)
    return {p: int(np.count_nonzero(w[0].values != steps)) for p, w in history.windows.items()}


def in_place(history, process):
    steps = np.round((history.times - START) / STEP)
    return steps[history.windows[process][0].values == steps].astype(int).tolist()


@pytest.mark.parametrize("speed", SPEEDS)
@pytest.mark.parametrize("error_s", [-YEAR, -3_600, -240, 240])
def test_a_clock_that_is_steadily_wrong_is_corrected_and_reported(speed, error_s):
    taker = fed(plant(range(300), speed, {"c": lambda step: error_s}))
    history = taker.history()
    assert len(history.times) == 300
    assert not any(misplaced(history).values())
    (notice,) = taker.take_notices()
    assert "'c'" in notice
    assert ("behind" if error_s < 0 else "ahead") in notice


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_of_two_clocks_the_one_that_agrees_with_arrival_is_right(names):
    history = fed(plant(range(200), errors={"a": lambda step: -3_600}, names=names)).history()
    assert misplaced(history) == {"a": 0, "b": 0}


def test_a_gateway_whose_processes_share_a_wrong_clock_is_outvoted():
    names = [f"p{n:02d}" for n in range(40)]
    errors = dict.fromkeys(names[:15], lambda step: -3_600)
    assert not any(misplaced(fed(plant(range(100), "live", errors, names)).history()).values())


def test_a_clock_that_goes_wrong_and_is_set_right_is_followed_both_times():
    errors = {"c": lambda step: -3_600 * (300 <= step < 400)}
    right = set(in_place(fed(plant(range(500), errors=errors)).history(), "c"))
    assert right >= {*range(240), *range(316, 500)}


def test_a_clock_that_drifts_stays_within_two_steps():
    history = fed(plant(range(3_000), errors={"c": lambda step: -0.2 * step})).history()
    assert np.nanmax(np.abs(history.windows["c"][0].values - np.arange(3_000))) <= 2


def test_a_clock_that_has_stopped_gives_way_to_arrival():
    taker = fed(plant(range(200), errors={"c": lambda step: -STEP * step}))
    assert set(in_place(taker.history(), "c")) >= set(range(5, 200))
    assert any("'c' has stopped" in notice for notice in taker.take_notices())


@pytest.mark.parametrize("speed", ["replay at 60", "replay at full speed"])
def test_a_wild_clock_far_ahead_neither_wipes_nor_grows_the_history(speed):
    rng = np.random.default_rng(0)
    errors = {"c": lambda step: rng.uniform(0.1, 0.9) * YEAR * (step >= 200)}
    history = fed(plant(range(1_000), speed, errors), history=500).history()
    assert in_place(history, "a") == list(range(500, 1_000))


@pytest.mark.parametrize("speed", SPEEDS)
def test_an_untimed_device_follows_the_streams_clock(speed):
    history = fed(plant(range(200), speed, {"c": lambda step: None})).history()
    assert len(history.times) == 200
    assert not any(misplaced(history).values())


@pytest.mark.parametrize("names", ["a", "abc"])
@pytest.mark.parametrize("position", [0, 1, 150])
@pytest.mark.parametrize("clock", ["none", "today's"])
def test_one_stray_message_does_not_throw_a_replay_forward(names, position, clock):
    messages = plant(range(200), "replay at full speed", names=names)
    received = messages[position].received
    stray = untimed("z", received, 1) if clock == "none" else timed("z", received, received, s=1.0)
    messages.insert(position, stray)
    history = fed(messages).history()
    assert history.times[[0, -1]].tolist() == [at(0), at(199)]
    assert misplaced(history)["a"] == 0


def test_a_lone_wrong_clock_does_not_move_a_plant_of_untimed_devices():
    errors = dict.fromkeys("abde", lambda step: None) | {"c": lambda step: -3_600}
    history = fed(plant(range(200), errors=errors)).history()
    assert not any(misplaced(history).values())


@pytest.mark.parametrize("speed", SPEEDS)
def test_the_whole_stream_may_jump_a_gap(speed):
    steps = [*range(150), *range(200_000, 200_150)]
    taker = fed(plant(steps, speed))
    history = taker.history()
    assert history.starts.sum() == 2
    assert all(in_place(history, process) == steps for process in "abcde")
    assert not taker.take_notices()


def test_a_backlog_with_its_own_times_is_late_and_not_a_wrong_clock():
    messages = plant(range(400))
    held_back = [m for m in messages if m.topic == "plant/c" and at(200) < m.received < at(300)]
    drained = [Message(m.topic, m.payload, at(300) + 20 * n) for n, m in enumerate(held_back)]
    arrived = sorted({*messages, *drained} - {*held_back}, key=lambda message: message.received)
    taker = fed(arrived)
    assert not any(misplaced(taker.history()).values())
    assert not taker.take_notices()


def test_a_device_that_uploads_in_batches_is_not_a_wrong_clock():
    def arrival(message):
        late = message.topic == "plant/c"
        return (message.received // 1_800 + 1) * 1_800 if late else message.received

    messages = [Message(m.topic, m.payload, arrival(m)) for m in plant(range(600))]
    taker = fed(sorted(messages, key=lambda message: message.received))
    assert not any(misplaced(taker.history()).values())


def test_processes_may_be_replayed_one_after_another():
    messages = sorted(plant(range(400)), key=lambda message: message.topic)
    taker = fed(
        [Message(m.topic, m.payload, START + YEAR + n / 1e3) for n, m in enumerate(messages)]
    )
    assert misplaced(taker.history()) == dict.fromkeys("abcde", 0)


def test_messages_that_are_shuffled_a_little_keep_their_own_times():
    rng = np.random.default_rng(0)
    messages = plant(range(2_000), "replay at full speed")
    order = np.argsort(np.arange(len(messages)) + rng.uniform(0, 30, len(messages)))
    shuffled = [
        Message(messages[i].topic, messages[i].payload, m.received)
        for i, m in zip(order, messages, strict=True)
    ]
    assert not any(misplaced(fed(shuffled).history()).values())


def reconnecting(away_steps, drain_s):
    """Untimed devices, whose messages from step 100 on wait at the broker and then come at once."""
    messages = plant(
        range(100 + away_steps + 100), errors=dict.fromkeys("abcde", lambda step: None)
    )
    back = at(100 + away_steps) - 20
    waiting = messages[500 : 500 + 5 * away_steps]
    taker = fed(messages[:500])
    taker.reconnected(back)
    for n, message in enumerate(waiting):
        received = back + drain_s * n / len(waiting)
        taker.add_messages([Message(message.topic, message.payload, received)])
    taker.add_messages(messages[500 + len(waiting) :])
    return taker


@pytest.mark.parametrize(("away_steps", "drain_s"), [(1, 0.01), (20, 0.1), (200, 5)])
def test_an_untimed_backlog_after_a_reconnect_is_a_gap(away_steps, drain_s):
    taker = reconnecting(away_steps, drain_s)
    history = taker.history()
    values = history.windows["a"][0].values
    assert values[~np.isnan(values)].tolist() == [
        *range(100),
        *range(100 + away_steps, 200 + away_steps),
    ]
    assert taker.counts["untimed backlog"] == 5 * away_steps
    assert taker.counts["readings"] == 5 * (200 + away_steps)


def test_a_stream_that_is_faster_after_a_reconnect_is_not_backlog_for_ever():
    taker = fed([untimed("a", at(0) + n, n) for n in range(100)])
    taker.reconnected(at(0) + 110)
    taker.add_messages([untimed("a", at(0) + 110 + n / 20, n) for n in range(2_000)])
    assert 20 <= taker.counts["untimed backlog"] <= 240


def test_a_wrong_time_zone_is_corrected_exactly_in_the_first_device_of_each_row():
    messages = plant(range(200), "replay at full speed", {"a": lambda step: -3_600})
    assert not any(misplaced(fed(messages).history()).values())


@pytest.mark.parametrize("rate", [0.1, 0.5, 1.2, 1.9])
def test_a_replay_near_or_below_real_time_shows_no_wrong_clock(rate):
    rows = [(step, name) for step in range(1_500) for name in "abcd"]
    slow = [(step, name) for step, name in rows if name == "a" or step % 15 == 5 * "bcd".find(name)]
    taker = fed([timed(n, at(step), START + YEAR + step * STEP / rate, s=1.0) for step, n in slow])
    assert not taker.take_notices()
