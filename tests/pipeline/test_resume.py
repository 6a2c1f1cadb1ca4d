"""A pipeline that carries on from a checkpoint, beside one that was never stopped."""

import json
import random

import numpy as np
import pytest

from streamlearn.readings import Message
from streamlearn.store.checkpoints import Checkpoints
from streamlearn.window import limits
from tests.window.timelines import assert_same, at, pipeline, timed, untimed


@pytest.fixture
def saved(tmp_path):
    def through_a_file(taker):
        Checkpoints(tmp_path).save(1, taker.snapshot())
        return Checkpoints(tmp_path).load()[1]

    return through_a_file


def busy_plant(steps, seed=0):
    """Crowded steps, words, a switch on change, a wrong clock, no clock, repeats and a rename."""
    rng = random.Random(seed)
    for step in range(steps):
        now, running = at(step), step // 20 % 2
        messages = [
            timed("pump", now + late, now + late, current=10.0 * running + rng.random())
            for late in (-10, 0, 10)
        ]
        messages.append(timed("valve", now, now + 11, mode=("shut", "open")[running]))
        messages.append(timed("fan", now - 3_600, now + 11, speed=rng.random()))
        messages.append(untimed("tank", now + 12, round(np.sin(step / 9), 3)))
        messages += [timed("door", now, now + 13, open=bool(running))] * (step % 20 == 0)
        messages += [messages[0]] * (step % 7 == 0)
        messages += [Message("hall/pump", b'{"amps": %d}' % running, now + 14)] * (step > 250)
        yield [*messages, Message("plant/junk", b"<", now + 15)]


def said(states):
    return [(s.process, s.state, s.meaning, s.time, round(s.probability, 9)) for s in states]


def test_it_goes_on_exactly_as_if_it_had_never_stopped(saved):
    unbroken, broken = pipeline(live=True, history=150), pipeline(live=True, history=150)
    told = 0
    for step, messages in enumerate(busy_plant(520)):
        if step % 37 in (0, 1):
            state, broken = saved(broken), pipeline(live=True, history=150)
            assert broken.misfits(state) == []
            broken.resume(state)
        for taker in (unbroken, broken) if step % 100 == 74 else ():
            taker.reconnected(at(step) + 11)
        states = unbroken.add_messages(messages)
        assert said(broken.add_messages(messages)) == said(states)
        assert broken.take_retired() == unbroken.take_retired()
        assert broken.counts == unbroken.counts
        told += len(states)
    assert told > 50
    assert_same(broken.history(), unbroken.history())
    assert broken.states() == unbroken.states()
    assert said(broken.live_states()) == said(unbroken.live_states())


@pytest.fixture
def state(saved):
    taker = pipeline(live=True)
    for messages in busy_plant(240):
        taker.add_messages(messages)
    assert taker.survey().decided
    return saved(taker)


@pytest.mark.parametrize(
    ("settings", "loss", "processes"),
    [
        ({"step": "5m"}, "its step is 1 min, not 5 min", 0),
        ({"history": 100}, "it holds 24", 5),
        ({"inputs": {"exclude": ["valve"]}}, "leaves out or merges 'valve/mode'", 4),
        ({"inputs": {"rename": {"fan/speed": "pump/current"}}}, "merges 'fan/speed'", 4),
    ],
)
def test_settings_that_would_lose_readings_are_named(state, settings, loss, processes):
    taker = pipeline(live=True, **settings)
    [misfit] = taker.misfits(state)
    assert loss in misfit
    taker.resume(state)
    assert taker.processes == processes
    assert len(taker.take_retired()) == 5 - processes
    taker.add_messages([timed("new", at(step), at(step), level=1.0) for step in range(240, 250)])
    assert np.nansum(taker.history().windows["new"][0].values) <= 10


def test_new_names_and_a_longer_history_lose_nothing(state):
    inputs = {"rename": {"valve": "gate"}, "group": {"line": ["pump", "fan"]}}
    taker = pipeline(live=True, history="30d", inputs=inputs)
    assert taker.misfits(state) == []
    taker.resume(state)
    assert sorted(taker.take_retired()) == ["fan", "pump", "valve"]
    taker.add_messages([timed("valve", at(240), at(240), mode="shut")])
    taker.flush()
    assert {"gate", "line"} < {state.process for state in taker.live_states()}
    assert np.count_nonzero(~np.isnan(taker.history().windows["gate"][0].values)) == 241


def test_any_step_fits_until_the_grid_is_final(saved):
    taker, other = pipeline(), pipeline(step="2m")
    taker.add_messages([timed("pump", at(step), at(step), current=1.0) for step in range(20)])
    assert other.misfits(saved(taker)) == []
    other.resume(saved(taker))
    assert (other.history().step_s, other.counts["readings"]) == (120, 20)


@pytest.mark.parametrize("first_step", [0, 200])
def test_a_device_whose_id_keeps_changing_cannot_fill_the_table(monkeypatch, first_step):
    monkeypatch.setattr(limits, "PROCESSES", 400)
    monkeypatch.setattr(limits, "LAPSED_SENSORS", 50)
    taker, sent = pipeline(step="60s"), 0
    for step in range(first_step + 200):
        names = ["pump", *(f"id-{step}-{n}" for n in range(10 * (step >= first_step)))]
        row = json.dumps({"time": at(step), "level": step}).encode()
        taker.add_messages([Message(f"plant/{name}", row, at(step)) for name in names])
        sent += len(names)
    assert taker.counts == {"readings": sent}
    assert taker.processes < 200
    assert f"id-{first_step}-0" in taker.take_retired()
    assert taker.history().windows["pump"][0].values.tolist() == list(range(first_step + 200))
