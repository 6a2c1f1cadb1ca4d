import sqlite3
from contextlib import closing

import pytest

from streamlearn.config.loading import load_settings
from streamlearn.store import StateDirectory, StoreError


def open_state(**flags):
    return StateDirectory(load_settings(overrides=flags))


def test_one_service_holds_it_and_the_next_finds_what_was_saved(tmp_path):
    with open_state(state_dir=str(tmp_path)) as state:
        state.write("fact", b"kept")
        with pytest.raises(StoreError, match="Another streamlearn"):
            open_state(state_dir=str(tmp_path))
    with open_state(state_dir=str(tmp_path)) as state:
        assert (state.read("fact"), state.read("other")) == (b"kept", None)


def test_events_are_kept_until_they_are_confirmed(tmp_path):
    for version in b"1", b"2":
        with open_state(state_dir=str(tmp_path)) as state:
            state.write("fact", version, [("changes", version)])
    with open_state(state_dir=str(tmp_path)) as state:
        assert state.events == [("changes", b"1"), ("changes", b"2")]
        state.confirm_events()
    with open_state(state_dir=str(tmp_path)) as state:
        assert (state.read("fact"), state.events) == (b"2", [])


def test_the_default_is_named_for_the_broker_and_prefix_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    broker = "me:hunter2@gateway"
    with open_state(broker=broker, prefix="../b") as one, open_state(broker=broker, prefix="..-b"):
        assert one.path.parent == tmp_path / "streamlearn"
        assert one.path.name.startswith("gateway-1883-")
        assert "hunter2" not in one.path.name


def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "state.db").write_text("not a database" * 20)
    with pytest.raises(StoreError, match=r"state\.db is damaged"):
        open_state(state_dir=str(tmp_path))
    assert (tmp_path / "state.db").read_text() == "not a database" * 20


def test_a_later_format_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(StoreError, match="is in format 2"):
        open_state(state_dir=str(tmp_path))
