from streamlearn.mqtt.inbox import PATIENCE_S, Inbox
from streamlearn.readings import Message


def fill(inbox, acknowledged, *names, now=0.0, reconnected=None):
    for name in names:
        messages = [Message(name, b"", now)]
        inbox.add(messages, lambda name=name: acknowledged.append(name), now, reconnected)


def topics(delivery):
    return [message.topic for message in delivery.messages]


def test_only_what_the_reader_is_done_with_is_acknowledged_and_in_order():
    inbox, acknowledged = Inbox(), []
    fill(inbox, acknowledged, "a", "b")
    assert topics(inbox.take()) == ["a", "b"]
    fill(inbox, acknowledged, "c")
    inbox.relieve(PATIENCE_S / 2)
    assert acknowledged == []
    inbox.done()
    assert acknowledged == ["a", "b"]


def test_while_the_reader_is_stalled_all_is_acknowledged_once_and_still_delivered():
    inbox, acknowledged = Inbox(), []
    fill(inbox, acknowledged, "a")
    inbox.take()
    fill(inbox, acknowledged, "b", now=10)
    inbox.relieve(10)
    assert acknowledged == ["a", "b"]
    inbox.done()
    assert topics(inbox.take()) == ["b"]
    inbox.done()
    fill(inbox, acknowledged, "c", now=11)
    inbox.relieve(11)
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
