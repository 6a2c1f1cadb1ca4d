"""Short forms of the trials in benchmarks/durability.py."""

from tests.service import trials


def test_kills_lose_nothing_and_count_nothing_twice(stopped_mosquitto):
    trials.kills(stopped_mosquitto, count=3, seed=1)


def test_it_outlasts_a_broker_that_is_down_and_then_restarts(stopped_mosquitto):
    trials.broker_restarts(stopped_mosquitto, count=2, seed=1)


def test_bad_messages_cost_no_good_reading(stopped_mosquitto):
    trials.bad_messages(stopped_mosquitto, count=2_000, seed=1)


def test_memory_and_disk_level_off(stopped_mosquitto):
    trials.long_stream(stopped_mosquitto, history=500, pairs=1, seed=1)
