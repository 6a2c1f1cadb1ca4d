"""The order that loses nothing: commit, then acknowledge."""

import pytest

from streamlearn.mqtt.inbox import Arrival, Inbox
from streamlearn.readings import Message
from streamlearn.service.pace import LONGEST_S
from streamlearn.service.scribe import Scribe
from streamlearn.store import Journal, journal


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """`acknowledged` holds how far the journal reached at each acknowledgement, all on disk."""
    monkeypatch.setattr(journal, "LIMIT_BYTES", 100_000)
    with Journal(tmp_path) as book:
        inbox, acknowledged = Inbox(), []

        def acknowledge():
            assert not book.uncommitted_bytes
            acknowledged.append(book.end)

        def arrive(size=10):
            inbox.add(Arrival([Message("plant/pump", bytes(size), 0.0)], size, acknowledge, 0))

        yield Scribe(inbox, book, "streamlearn"), book, arrive, acknowledged


def test_messages_are_read_at_once_but_share_a_commit_and_are_acknowledged_after_it(desk):
    scribe, book, arrive, acknowledged = desk
    for now in 0, LONGEST_S / 2:
        arrive()
        scribe.work(now)
        scribe.enter()
    assert (len(book.read(0, 1_000)[0]), acknowledged) == (2, [])
    scribe.work(LONGEST_S)
    assert acknowledged == [2, 2]


def test_a_full_journal_stops_acknowledgements_until_there_is_room(desk):
    scribe, book, arrive, acknowledged = desk
    for now in 0, 10:
        arrive(size=60_000)
        scribe.commit(now)
    arrive()
    scribe.work(20)
    assert acknowledged == [1]
    assert "full" in scribe.trouble
    book.trim(1)
    scribe.work(30)
    assert (acknowledged, scribe.trouble) == ([1, 2, 3], "")
