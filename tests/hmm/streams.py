"""Readings with known states."""

import numpy as np
import pandas as pd


def chain(rng, steps, states, stay=0.95):
    """A sticky Markov chain's path."""
    hops = (rng.random(steps) > stay) * rng.integers(1, max(2, states), steps)
    return np.cumsum(hops) % states


def red_noise(rng, steps, memory):
    noise = rng.standard_normal(steps)
    for t in range(1, steps):
        noise[t] = memory * noise[t - 1] + np.sqrt(1 - memory**2) * noise[t]
    return noise


def machine(seed=0, steps=1500, states=3, sensors=3, spread=4.0, memory=0.0):
    """A frame of numbers, each in its own unit, and the state at each step."""
    rng = np.random.default_rng(seed)
    path = chain(rng, steps, states)
    columns = {
        f"s{s}": 10.0**s * (spread * rng.permutation(states)[path] + red_noise(rng, steps, memory))
        for s in range(sensors)
    }
    return pd.DataFrame(columns), path


def mixed(seed=0, steps=1500):
    """A number, a switch and a word, with a tenth of each missing."""
    rng = np.random.default_rng(seed)
    path = chain(rng, steps, 3)
    frame = pd.DataFrame(
        {
            "current": np.array([0.0, 7.0, 14.0])[path] + rng.normal(0, 0.5, steps),
            "door": 1.0 * (path == 0),
            "mode": np.array(["idle", "wash", "spin"], object)[path],
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1), path


def room(seed=0, steps=1500):
    """A temperature that swings slowly."""
    noise = np.random.default_rng(seed).normal(0, 0.02, steps)
    return pd.DataFrame({"temperature": 21 + 2 * np.sin(np.arange(steps) / 40) + noise})


def follow(model, frame):
    """Learn a step at a time. Returns the label after each step."""
    labels = []
    for step in frame.to_dict("records"):
        model.learn_one(step)
        labels.append(model.current and model.current[0].label)
    return labels


def agreement(labels, path):
    """The share of steps that are right, when each true state has one label of its own."""
    from scipy.optimize import linear_sum_assignment

    counts = pd.crosstab(np.array(labels, str), np.asarray(path)).to_numpy()
    return counts[linear_sum_assignment(-counts)].sum() / len(path)
