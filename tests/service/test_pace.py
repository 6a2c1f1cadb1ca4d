"""Few commits, without keeping a broker waiting. The broker here is a model of one."""

import math
from collections import deque

import numpy as np
import pytest

from streamlearn.service.pace import Pace


def deliver(times, allowance):
    """When each commit came, and how long each message waited at the broker."""
    pace, waiting, commits, waits = Pace(), deque(times), [], []
    now, due_at, owed, most_owed = 0.0, math.inf, 0, 0
    while waiting:
        if owed < allowance and waiting[0] < due_at:
            now, owed = max(now, waiting[0]), owed + 1
            waits.append(now - waiting.popleft())
            most_owed = max(most_owed, owed)
            due_at = pace.due_at(now, owed, most_owed)
        else:
            now, due_at, owed = due_at, math.inf, 0
            pace.committed()
            commits.append(now)
    return np.array(commits), np.array(waits)


STREAMS = {
    "even": np.arange(0, 200, 1 / 100),
    "slow and even": np.arange(0, 200, 1 / 20),
    "random": np.sort(np.random.default_rng(0).uniform(0, 200, 20_000)),
    "bursts": np.repeat(np.arange(200.0), 100),
}


@pytest.mark.parametrize("stream", STREAMS)
def test_a_generous_broker_costs_at_most_two_commits_a_second(stream):
    commits, _ = deliver(STREAMS[stream], allowance=2_000)
    assert np.count_nonzero(commits > 100) <= 200
    assert np.diff(commits).max() < 1.1


@pytest.mark.parametrize("stream", STREAMS)
def test_a_broker_that_allows_twenty_is_not_kept_waiting(stream):
    _, waits = deliver(STREAMS[stream], allowance=20)
    assert waits.max() < 0.05


def test_a_broker_that_allows_one_still_gets_twenty_a_second_through():
    commits, _ = deliver(np.zeros(2_000), allowance=1)
    assert commits[-1] < 100
