import zipfile

import numpy as np
import pytest

from streamlearn.store import StoreError
from streamlearn.store.checkpoints import Checkpoints

PADDED = np.dtype([("flag", "?"), ("value", "f8")], align=True)


def snapshot(mark):
    arrays = [np.arange(12.0).reshape(3, 4).T, np.zeros((0, 2), np.int32), np.ones(3, PADDED)]
    return {"mark": np.int64(mark), "arrays": arrays, ("tuple", "key"): np.inf}


@pytest.fixture
def checkpoints(tmp_path):
    checkpoints = Checkpoints(tmp_path)
    for position in 5, 10, 20:
        checkpoints.save(position, snapshot(position))
    return checkpoints


def test_the_latest_two_are_kept_and_read_as_written(checkpoints):
    assert checkpoints.positions == [10, 20]
    position, saved = checkpoints.load()
    assert position == 20
    np.testing.assert_equal(saved, snapshot(20))


def test_no_damage_goes_unnoticed(checkpoints, tmp_path, caplog):
    latest = max(tmp_path.iterdir())
    whole = latest.read_bytes()
    cut = [whole[:at] for at in range(0, len(whole), 7)]
    flipped = [whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in cut + flipped:
        latest.write_bytes(damaged)
        position, saved = checkpoints.load()  # Some of a zip file's bytes mean nothing.
        np.testing.assert_equal(saved, snapshot(position))
    assert f"{latest} is damaged" in caplog.text


def test_a_failed_write_leaves_the_others_as_they_were(checkpoints, tmp_path):
    before = sorted(tmp_path.iterdir())
    with pytest.raises(TypeError):
        checkpoints.save(30, {"arrays": [np.zeros(5), np.array([print])]})  # That takes a pickle.
    assert sorted(tmp_path.iterdir()) == before


def test_a_later_format_is_not_taken_for_damage(checkpoints, tmp_path):
    with zipfile.ZipFile(max(tmp_path.iterdir()), "w") as archive:
        archive.writestr("format", "2")
    with pytest.raises(StoreError, match="is in format 2"):
        checkpoints.load()
