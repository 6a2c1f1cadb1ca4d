from pathlib import Path

import pytest

from streamlearn import files
from streamlearn.config.files import FileOptions
from streamlearn.files import spool, tables


@pytest.fixture
def save(tmp_path):
    def save(content, name="readings.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def load(save):
    """The (process/sensor, value, time) of each reading in files, or in a file with this text."""

    def load(*sources, **options):
        paths = [source if isinstance(source, Path) else save(source) for source in sources]
        batches = files.read(paths, FileOptions(**options))
        return [(f"{r.process}/{r.sensor}", r.value, r.time) for batch in batches for r in batch]

    return load


@pytest.fixture
def tiny_chunks(monkeypatch):
    """Makes a small file take the path of a huge one."""
    monkeypatch.setattr(tables, "CHUNK_CELLS", 60)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 100)
    monkeypatch.setattr(spool, "PIECE_READINGS", 16)
    monkeypatch.setattr(spool, "STRIDE", 4)


@pytest.fixture
def shared_data():
    folder = Path(__file__).parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside the project")
    return folder
