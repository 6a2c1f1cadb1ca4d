"""Which checkpoint a start carries on from, and what it refuses to lose."""

import pytest

from streamlearn.errors import ConfigError
from streamlearn.service.keeper import Keeper
from streamlearn.store import Journal
from tests.window.timelines import at, pipeline, timed


def run_for(folder, checkpoints):
    """One entry and 200 readings to each checkpoint. The journal is trimmed as the keeper says."""
    keeper, taker = Keeper(folder), pipeline()
    with Journal(folder) as journal:
        for entry in range(checkpoints):
            journal.append(b"entry")
            journal.commit()
            steps = range(200 * entry, 200 * (entry + 1))
            taker.add_messages([timed("pump", at(step), at(step), amps=1.0) for step in steps])
            keeper.advance(journal.end, 5)
            keeper.save(taker)
            journal.trim(keeper.needless_until)
    return sorted(folder.glob("*.zip"))


def resumed(folder, forget=False, **settings):
    keeper, taker = Keeper(folder), pipeline(**settings)
    keeper.resume(taker, forget)
    return keeper.position, taker.counts["readings"]


@pytest.mark.parametrize("checkpoints", [1, 3])
def test_a_damaged_checkpoint_gives_way_to_what_came_before(tmp_path, caplog, checkpoints):
    latest = run_for(tmp_path, checkpoints)[-1]
    assert resumed(tmp_path) == (checkpoints, 200 * checkpoints)
    latest.write_bytes(b"rubbish")
    assert resumed(tmp_path) == (checkpoints - 1, 200 * (checkpoints - 1))
    assert f"{latest} is damaged" in caplog.text
    assert latest.with_suffix(".damaged").read_bytes() == b"rubbish"
    with Journal(tmp_path) as journal:
        assert journal.read(checkpoints - 1, 100) == ([b"entry"], checkpoints)


def test_with_both_damaged_it_goes_on_only_when_asked(tmp_path):
    for path in run_for(tmp_path, 3):
        path.write_bytes(b"")
    for _ in range(2):
        with pytest.raises(ConfigError, match="no whole checkpoint"):
            resumed(tmp_path)
    assert resumed(tmp_path, forget=True) == resumed(tmp_path) == (2, 0)


def test_settings_that_do_not_fit_change_nothing_until_asked(tmp_path):
    run_for(tmp_path, 2)
    with pytest.raises(ConfigError, match=r"its step is 1 min, not 5 s.*--forget"):
        resumed(tmp_path, step="5s")
    assert resumed(tmp_path) == (2, 400)
    assert resumed(tmp_path, forget=True, step="5s") == resumed(tmp_path, step="5s") == (2, 0)


def test_a_restart_does_not_bring_a_large_checkpoint_forward(tmp_path, monkeypatch):
    monkeypatch.setattr("streamlearn.service.keeper._FEWEST_BYTES", 1)
    [before] = run_for(tmp_path, 1)
    keeper, taker = Keeper(tmp_path), pipeline()
    keeper.resume(taker, forget=False)
    for position, size_bytes, checkpoints in (2, before.stat().st_size - 1, 1), (3, 1, 2):
        keeper.advance(position, size_bytes)
        keeper.save_if_due(taker)
        assert len(list(tmp_path.glob("*.zip"))) == checkpoints
