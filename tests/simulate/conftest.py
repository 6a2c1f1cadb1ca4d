import textwrap

import pytest

from streamlearn.simulate import load_plant


@pytest.fixture
def plant_of(tmp_path):
    """Loads a plant with one-minute steps from the text under `processes:`."""

    def load(*processes):
        path = tmp_path / "rig.yaml"
        text = "".join(textwrap.dedent(part) + "\n" for part in processes)
        path.write_text("processes:\n" + textwrap.indent(text, "  "))
        return load_plant(str(path))

    return load
