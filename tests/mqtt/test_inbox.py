from functools import partial

from streamlearn.mqtt.inbox import Arrival, Inbox
from streamlearn.readings import Message


def fill(inbox, acknowledged, *names, reconnected=None):
    for name in names:
        messages = [Message(name, b"", 0.0)]
        inbox.add(Arrival(messages, 200, partial(acknowledged.append, name), 1, reconnected))


def topics(delivery):
    return [message.topic for message in delivery.messages]


def test_only_what_the_reader_is_done_with_is_acknowledged_and_in_order():
    inbox, acknowledged = Inbox(), []
    fill(inbox, acknowledged, "a", "b")
    assert topics(inbox.take()) == ["a", "b"]
    fill(inbox, acknowledged, "c")
    assert acknowledged == []
    inbox.done()
    assert acknowledged == ["a", "b"]


def test_a_reconnection_starts_a_delivery_of_its_own():
    inbox = Inbox()
    fill(inbox, [], "before")
    fill(inbox, [], "backlog", reconnected=5.0)
    fill(inbox, [], "after")
    first, second = inbox.take(), inbox.take()
    assert (topics(first), first.reconnected) == (["before"], None)
    assert (topics(second), second.reconnected) == (["backlog", "after"], 5.0)


def test_it_is_full_until_read():
    inbox = Inbox(limit_bytes=1_000)
    fill(inbox, [], *"abcdefgh")
    assert inbox.full
    inbox.take()
    assert not inbox.full
