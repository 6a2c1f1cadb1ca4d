from itertools import product

import pytest
from paho.mqtt.client import topic_matches_sub

from streamlearn.mqtt.topics import Topics, covers, reduce_filters


def names(levels, depths):
    return ["/".join(parts) for depth in depths for parts in product(levels, repeat=depth)]


def test_a_filter_covers_another_only_if_it_matches_all_of_its_topics():
    topics = names(["a", "b", "$s"], [1, 2, 3, 4])
    filters = names(["a", "$s", "+"], [1, 2, 3])
    filters += ["#", *(f"{name}/#" for name in names(["a", "$s", "+"], [1, 2]))]
    matched = {f: {topic for topic in topics if topic_matches_sub(f, topic)} for f in filters}
    for wide, narrow in product(filters, filters):
        if (wide, narrow) != ("+/#", "#"):  # The same filter twice; the other way round is found.
            assert covers(wide, narrow) == (matched[narrow] <= matched[wide]), (wide, narrow)


def test_covered_and_repeated_filters_go():
    filters = ["plant/pump", "plant/#", "plant/+/x", "plant/#", "home/+", "$SYS/#"]
    assert reduce_filters(filters) == ("plant/#", "home/+", "$SYS/#")
    assert reduce_filters([*filters, "+/#", "#"]) == ("$SYS/#", "#")


@pytest.mark.parametrize("name", ["a+b", "#", "a\0b", "a//b", "/a", "a/", "x/" * 300, "é" * 40_000])
def test_any_name_makes_a_topic_that_brokers_take(name):
    topic = Topics("site").state(name)
    assert topic.startswith("site/state/")
    assert not {"+", "#", "\0"} & {*topic}
    assert "" not in topic.split("/")
    assert topic.count("/") < 200
    assert len(topic.encode()) <= 65_535
