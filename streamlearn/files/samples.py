"""A table as independent samples, one a row, with no time."""

import pandas as pd

from streamlearn.errors import InputError
from streamlearn.files.cells import BLANKS, Cell, read_cell
from streamlearn.files.columns import UNNAMED
from streamlearn.files.tables import Table


def samples(table: Table) -> pd.DataFrame:
    """Empty cells are missing values. Row labels, empty rows and empty columns are left out."""
    chunks = list(table.chunks(()))
    frame = pd.concat(chunks, ignore_index=True) if chunks else pd.DataFrame()
    frame = frame[[name for name in frame.columns if not name.startswith(UNNAMED)]]
    codes = {n: pd.factorize(frame[n]) for n in frame.columns if frame[n].dtype.kind not in "iufb"}
    mark = table.mark_given({str(text) for _, texts in codes.values() for text in texts})
    for name, (code, texts) in codes.items():
        cells = [read_cell(str(text), mark) for text in texts]
        # A level is a label: "none", "unknown" and "2 rooms" stay as they are written.
        levels = [_level(cell) for cell in cells]
        frame[name] = pd.Series([*levels, None]).to_numpy()[code]
    frame = frame.dropna(how="all").dropna(how="all", axis=1)
    if frame.empty:
        raise InputError("it has no rows. Export some samples.")
    return frame


def _level(cell: Cell) -> float | str | None:
    if isinstance(cell.value, float) and cell.value == cell.value and not cell.unit:
        return cell.value
    return None if cell.text in BLANKS else cell.text
