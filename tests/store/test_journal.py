import pytest

from streamlearn.store import Journal, StoreError


def test_entries_come_back_in_order_and_outlast_a_trim_and_a_restart(tmp_path):
    with Journal(tmp_path) as journal:
        for entry in b"one", b"two", b"three", b"four":
            journal.append(entry)
        journal.commit()
        journal.trim(1)
    with Journal(tmp_path) as journal:
        assert (journal.start, journal.end) == (1, 4)
        assert journal.read(1, enough_bytes=5) == ([b"two", b"three"], 3)
        assert journal.read(3, enough_bytes=5) == ([b"four"], 4)
        assert journal.read(4, enough_bytes=5) == ([], 4)


def test_an_entry_can_be_read_at_once_and_is_kept_only_if_committed(tmp_path):
    with Journal(tmp_path) as journal:
        journal.append(b"one")
        journal.commit()
        journal.append(b"two")
        journal.append(b"three")
        for after in range(4):
            assert journal.read(after, 100) == ([b"one", b"two", b"three"][after:], 3)
    with Journal(tmp_path) as journal:
        assert journal.read(0, 100) == ([b"one"], 1)


def test_a_new_journal_counts_on_from_the_checkpoint(tmp_path):
    with Journal(tmp_path, after=70) as journal:
        journal.append(b"next")
        journal.commit()
        assert (journal.start, journal.read(70, 1)) == (70, ([b"next"], 71))


def test_damage_is_found_and_named(tmp_path):
    with Journal(tmp_path) as journal:
        for _ in range(100):
            journal.append(bytes(1_000))
        journal.commit()
    with (tmp_path / "journal.db").open("r+b") as file:
        file.seek(20_000)
        file.write(b"\xff" * 10_000)
    with pytest.raises(StoreError, match=r"journal\.db is damaged"), Journal(tmp_path) as journal:
        journal.check()
