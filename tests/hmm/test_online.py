import doctest
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hmmlearn.hmm import GaussianHMM
from river import checks

from streamlearn import OnlineHMM
from streamlearn.errors import ConfigError, InputError
from streamlearn.hmm import online
from tests.hmm.streams import agreement, chain, follow, machine, mixed, room


def trained(frame, **parameters):
    model = OnlineHMM(**parameters)
    model.learn_many(frame)
    return model


def levels(model, sensor="s0"):
    return {state.label: state.values[sensor] for state in model.states}


def visits(rng, steps, *choices):
    """A sensor that moves among these levels."""
    path = chain(rng, steps, len(choices))
    return pd.DataFrame({"s0": np.array(choices)[path] + rng.normal(0, 0.5, steps)})


def test_the_example_runs():
    failed, attempted = doctest.testmod(online)
    assert attempted and not failed


def test_it_keeps_to_rivers_contract():
    checks.check_estimator(OnlineHMM())


@pytest.mark.parametrize("seed", range(3))
def test_held_out_likelihood_is_within_one_percent_of_hmmlearns(seed):
    frame, path = machine(seed, steps=10_000, spread=2)
    frame /= 10.0 ** np.arange(3)  # Or the units would swell the likelihood, and so the margin.
    train, test = frame[:8000], frame[8000:]
    peer = GaussianHMM(3, n_iter=50, init_params="st", random_state=0)
    known = train.groupby(path[:8000])  # The peer starts at the truth, so it cannot stick.
    peer.means_, peer.covars_ = known.mean().to_numpy(), known.var().to_numpy()
    expected = peer.fit(train).score(test)
    assert trained(train).log_likelihood(test) == pytest.approx(expected, rel=0.01)


def test_it_follows_a_slow_change_by_online_em_alone(monkeypatch):
    rng = np.random.default_rng(0)
    model = trained(visits(rng, 2100, 0, 10), forgetting=2e-3)
    before = levels(model)
    monkeypatch.setattr(online, "fit_process", None)
    for top in np.linspace(10, 12, 30):
        model.learn_many(visits(rng, 200, 0, top))
    assert levels(model) == pytest.approx({k: 1.18 * v for k, v in before.items()}, abs=0.2)


@pytest.mark.parametrize("frame", [machine(steps=700)[0], mixed(steps=700)[0], room(steps=700)])
def test_any_chunking_equals_one_by_one(frame):
    single, chunked = OnlineHMM(), OnlineHMM()
    follow(single, frame)
    for part in np.split(np.arange(700), [1, 31, 33, 200, 513]):
        chunked.learn_many(frame.iloc[part])
    for model in chunked, trained(frame):
        assert (model.states, model.current) == (single.states, single.current)


def test_asking_changes_nothing():
    frame, _ = mixed(steps=300)
    asked = OnlineHMM()
    for step in frame.to_dict("records"):
        asked.predict_one({"current": 1e6, "mode": "unheard of", "other": 1})
        asked.learn_one(step)
        assert asked.current or not asked.states or pd.isna(list(step.values())).all()
    assert asked.states == trained(frame).states


@pytest.mark.parametrize("frame", [machine(steps=300)[0], room(steps=300)])
def test_a_prediction_is_what_learning_that_step_gives(frame):
    model, step = trained(frame[:-1]), frame.iloc[-1].to_dict()
    predicted = model.predict_proba_one(step)
    model.learn_one(step)
    state, probability = model.current
    assert sum(predicted.values()) == pytest.approx(1)
    assert predicted[state.label] == pytest.approx(probability)


@pytest.mark.parametrize("make", [machine, mixed])
@pytest.mark.parametrize("seed", range(3))
def test_each_state_keeps_one_label_through_every_refit(make, seed):
    frame, path = make(seed, steps=2500)
    labels = follow(OnlineHMM(), frame)
    assert agreement(labels[300:], path[300:]) > 0.98


def test_a_step_with_no_reading_has_no_state():
    model = trained(machine()[0])
    for nothing in {}, {"s0": None}, {"s0": np.nan, "s1": np.inf}, {"s0": pd.NA}:
        model.learn_one(nothing)
        assert model.current is None


def test_after_a_gap_the_last_state_says_nothing_of_the_next():
    model = trained(machine()[0])
    assert max(model.predict_proba_one({}).values()) > 0.9
    model.mark_gap()
    shares = {state.label: state.share for state in model.states}
    assert model.predict_proba_one({}) == pytest.approx(shares, abs=0.03)


@pytest.mark.parametrize("value", [0.0, 21.5, True, "idle"])
def test_a_constant_signal_has_one_sure_state(value):
    model = trained(pd.DataFrame({"x": [value] * 3000}))
    [state] = model.states
    assert state.values == {"x": value}
    assert model.current == (state, 1.0)


def test_a_constant_signal_that_comes_to_life_is_noticed_at_once():
    model = trained(pd.DataFrame({"alarm": [False] * 3000}))
    quiet = model.current[0].label
    model.learn_one({"alarm": True})
    assert model.current[0].values == {"alarm": 1}
    model.learn_one({"alarm": False})
    assert model.current[0].label == quiet


def test_states_that_stay_empty_do_no_harm():
    rng = np.random.default_rng(0)
    model = trained(visits(rng, 2100, 0, 10, 20), forgetting=0.01)
    before = levels(model)
    model.learn_many(visits(rng, 20_000, 0))
    model.learn_many(visits(rng, 3, 20))
    state, probability = model.current
    assert (before[state.label], probability) == pytest.approx((20, 1), abs=0.5)


def test_more_states_than_the_data_has_stay_finite():
    model = trained(pd.DataFrame({"x": [0.0, 0.0, 1.0, 1.0] * 200}), n_states=4)
    assert sum(model.predict_proba_one({"x": 1.0}).values()) == pytest.approx(1)


@pytest.mark.parametrize("wild", [-127.0, 65_535.0, 1e308, 10**400, "error"], ids=range(5))
def test_a_wild_value_leaves_the_states_as_they_were(wild):
    rng = np.random.default_rng(0)
    model = trained(visits(rng, 1000, 0, 10))
    before = levels(model)
    model.learn_one({"s0": wild})
    model.learn_many(visits(rng, 1500, 0, 10))
    assert levels(model) == pytest.approx(before, abs=0.2)
    assert model.current


def test_a_stray_word_in_a_frame_costs_only_that_reading():
    frame = machine()[0].astype(object)
    expected = trained(frame.mask(frame == frame.iat[700, 0])).states
    frame.iat[700, 0] = "error"
    assert trained(frame).states == expected


def test_a_sensor_that_starts_with_a_word_and_goes_on_in_numbers_is_a_number():
    model = OnlineHMM()
    model.learn_one({"s0": "starting"})
    model.learn_many(visits(np.random.default_rng(0), 600, 0, 10))
    assert sorted(levels(model).values()) == pytest.approx([0, 10], abs=0.2)


def test_a_new_sensor_joins_the_states_that_are_known():
    frame, path = machine(steps=3000, states=2)
    frame.loc[:2200, "s2"] = np.nan
    model = OnlineHMM()
    labels = follow(model, frame[:2200].drop(columns="s2")) + follow(model, frame[2200:])
    assert agreement(labels[200:], path[200:]) > 0.99
    assert sorted(levels(model, "s2").values()) == pytest.approx([0, 400], abs=30)


def test_a_new_word_gets_a_state_at_once():
    model = trained(pd.DataFrame({"mode": (["idle"] * 9 + ["run"] * 9) * 150}))
    before = levels(model, "mode")
    model.learn_one({"mode": "fault"})
    assert model.current[0].meaning == "mode fault"
    assert before.items() < levels(model, "mode").items()


@pytest.mark.parametrize("new", [5, 20, -300])
def test_a_new_state_is_noticed_and_the_old_keep_their_labels(new):
    rng = np.random.default_rng(0)
    model = trained(visits(rng, 5000, 0, 10))
    before = levels(model)
    model.learn_many(visits(rng, 70, new))
    state, _ = model.current
    assert levels(model) == pytest.approx(before | {state.label: new}, abs=0.4)
    assert state.label not in before


def test_a_state_whose_level_shifts_at_once_is_soon_read_right():
    rng = np.random.default_rng(0)
    model = trained(visits(rng, 5000, 0, 10))
    model.learn_many(visits(rng, 300, 0, 14))
    model.learn_one({"s0": 14.0})
    assert model.current[0].values["s0"] == pytest.approx(14, abs=0.3)


def test_a_steady_process_is_not_refitted_once_its_window_is_full(monkeypatch):
    frame, path = machine(steps=12_000)
    model = trained(frame[:2048])
    monkeypatch.setattr(online, "fit_process", None)
    model.learn_many(frame[2048:11_500])
    assert agreement(follow(model, frame[11_500:]), path[11_500:]) > 0.99


def test_a_state_that_returns_after_long_gets_its_label_back():
    rng = np.random.default_rng(0)
    model = trained(visits(rng, 1000, 0, 10))
    before = levels(model)
    model.learn_many(visits(rng, 3000, 0, 20))
    model.learn_many(visits(rng, 1000, 0, 30))
    assert not any(abs(level - 10) < 1 for level in levels(model).values())
    model.learn_many(visits(rng, 100, 10))
    assert before[model.current[0].label] == pytest.approx(10, abs=0.2)


@pytest.mark.parametrize("glitch", [np.nan, -127, 3e38, 1e300])
def test_a_smooth_process_is_low_or_high_and_falling_or_rising(glitch):
    frame = room(steps=3000)
    frame.iloc[900] = glitch
    labels = np.array(follow(OnlineHMM(), frame)[1000:])
    phase = np.arange(1000, 3000) / 40
    for word, when in {
        "high": np.sin(phase) > 0.85,
        "low": np.sin(phase) < -0.85,
        "rising": np.cos(phase) > 0.9,
        "falling": np.cos(phase) < -0.9,
    }.items():
        assert all(word in label for label in labels[when])
    assert np.count_nonzero(labels[1:] != labels[:-1]) < 9 * 2000 / (2 * np.pi * 40)


def test_its_memory_stops_growing():
    frame, _ = machine(steps=3000)
    model = trained(frame)
    size = model._raw_memory_usage
    for _ in range(5):
        model.learn_many(frame)
    assert model._raw_memory_usage < 1.05 * size


def test_mistakes_are_named():
    with pytest.raises(ConfigError, match="n_states is 0"):
        OnlineHMM(n_states=0)
    with pytest.raises(ConfigError, match="forgetting is 1"):
        OnlineHMM(forgetting=1)
    with pytest.raises(InputError, match="no model yet"):
        OnlineHMM().log_likelihood(room())
    with pytest.raises(InputError, match="'x' is a list"):
        OnlineHMM().learn_one({"x": [1, 2]})
    with pytest.raises(InputError, match="'time' holds"):
        OnlineHMM().learn_many(pd.DataFrame({"time": pd.date_range("2026", periods=3)}))


def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[2] / "docs" / "hmm.md").read_text()
    exec(page.split("```python")[1].split("```")[0], {})
