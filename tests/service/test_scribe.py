"""The order that loses nothing: commit, then acknowledge."""

import pytest

from streamlearn.mqtt.inbox import Arrival, Inbox
from streamlearn.readings import Message
from streamlearn.service.scribe import GATHER_S, Scribe
from streamlearn.store import Journal, journal


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """`acknowledged` holds how far the journal reached at each acknowledgement."""
    monkeypatch.setattr(journal, "LIMIT_BYTES", 100_000)
    with Journal(tmp_path) as book:
        inbox, acknowledged = Inbox(), []

        def arrive(count, size=10):
            messages = [Message("plant/pump", bytes(size), 0.0)] * count
            inbox.add(Arrival(messages, size, lambda: acknowledged.append(book.end)))

        yield Scribe(inbox, book, "streamlearn"), book, arrive, acknowledged


def test_stray_messages_share_a_commit_and_are_acknowledged_after_it(desk):
    scribe, _, arrive, acknowledged = desk
    for now in 0, GATHER_S / 2:
        arrive(1)
        scribe.work(now)
    assert acknowledged == []
    scribe.work(GATHER_S)
    assert acknowledged == [1, 1]


def test_a_broker_that_may_be_waiting_for_us_is_not_kept_waiting(desk):
    scribe, _, arrive, acknowledged = desk
    arrive(20)
    scribe.work(0)
    scribe.work(GATHER_S / 10)
    assert acknowledged == [1]


def test_a_full_journal_stops_acknowledgements_until_there_is_room(desk):
    scribe, book, arrive, acknowledged = desk
    for now in 0, 10:
        arrive(1, size=60_000)
        scribe.commit(now)
    arrive(1)
    scribe.work(20)
    assert acknowledged == [1]
    assert "full" in scribe.trouble
    book.trim(1)
    scribe.work(30)
    assert (acknowledged, scribe.trouble) == ([1, 2, 3], "")
