"""Delimited text, Parquet files and frames, all as one thing: a table that comes in chunks."""

import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from streamlearn.errors import InputError, require_extra
from streamlearn.files.cells import BLANKS, decimal_mark
from streamlearn.files.columns import UNNAMED, distinct_names
from streamlearn.files.layout import Layout, find_layout
from streamlearn.files.opening import TextFile

CHUNK_CELLS = 1_000_000
_CELLS_TO_LOOK_AT = 10_000


@dataclass(frozen=True)
class Table:
    chunks: Callable[[Collection[str]], Iterator[pd.DataFrame]]
    """Reads it from the top, leaving the given columns as text. Names are distinct strings."""
    decimal: str | None = None
    """The decimal mark, if it is known yet."""
    may_group_by_points: bool = False
    """Whether 1.234 can be a thousand and more where no other number says so."""
    time_column: str | None = None
    guesses_types: bool = False
    """Whether a column that is not left as text may be numbers in one chunk and not in the next."""

    def mark_given(self, texts: Collection[str]) -> str | None:
        """The decimal mark, once all of the table's text cells have been seen."""
        if mark := self.decimal or decimal_mark(texts):
            return mark
        doubtful = self.may_group_by_points or any(re.search(r"\d,\d", text) for text in texts)
        return None if doubtful else "."


def text_table(file: TextFile, head: list[str], decimal: str | None) -> Table:
    layout = find_layout(head)
    decimal = decimal or decimal_mark(islice(chain(*layout.sample[:50]), _CELLS_TO_LOOK_AT))
    # Until the mark is known, pandas must not make numbers of cells that depend on it.
    all_text = decimal is None and layout.separator in ";\t"

    def chunks(as_text: Collection[str]) -> Iterator[pd.DataFrame]:
        return _text_chunks(file, layout, decimal or ".", layout.names if all_text else as_text)

    return Table(chunks, decimal, may_group_by_points=layout.separator == ";", guesses_types=True)


def _text_chunks(
    file: TextFile, layout: Layout, decimal: str, as_text: Collection[str]
) -> Iterator[pd.DataFrame]:
    # Rows may end in more separators than the header does, so long as nothing follows them.
    spare = max(0, max(map(len, layout.sample)) - len(layout.names)) + 1
    overflow = [f"{UNNAMED}{place}" for place in range(spare)]
    with file.open() as (text, report):
        for _ in range(layout.first_line):
            text.readline()
        with _parser_errors(layout):
            reader = pd.read_csv(
                text,
                sep=r"\s+" if layout.separator == " " else layout.separator,
                names=[*layout.names, *overflow],
                index_col=False,
                dtype=dict.fromkeys(as_text, str) or None,
                decimal=decimal,
                keep_default_na=False,
                na_values=BLANKS,
                skipinitialspace=True,
                low_memory=False,
                chunksize=max(1, CHUNK_CELLS // len(layout.names)),
            )
        while True:
            with _parser_errors(layout):
                chunk = next(reader, None)
            if chunk is None:
                return
            chunk = chunk.copy()  # Joins its columns into blocks, or each step costs once a column.
            if len(extra := chunk[overflow].dropna(how="all")):
                raise _too_wide(layout, f"row {extra.index[0] + 1} of the data")
            report()
            yield chunk[layout.names]


@contextmanager
def _parser_errors(layout: Layout) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            yield
    except pd.errors.ParserWarning:
        raise _too_wide(layout, "a row") from None
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _too_wide(layout, f"line {layout.first_line + int(line[1])}") from None
        cause = str(error).rpartition("C error: ")[2].strip()
        raise InputError(
            f"its rows cannot be read ({cause}). Look for an unclosed quote."
        ) from None


def _too_wide(layout: Layout, where: str) -> InputError:
    return InputError(
        f"{where} has more cells than the header's {len(layout.names)} names. "
        f"Name every column, and put quotes around cells that contain {layout.separator!r}."
    )


def parquet_table(path: Path, decimal: str | None, progress: Callable[[int], None]) -> Table:
    require_extra("parquet", "pyarrow", "Parquet")
    import pyarrow.parquet

    def chunks(_: Collection[str]) -> Iterator[pd.DataFrame]:
        try:
            with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
                # The conversion restores the index and the column levels that pandas saved.
                done, rows = 0, max(1, CHUNK_CELLS // max(1, len(file.schema_arrow)))
                for batch in file.iter_batches(rows, use_threads=False):
                    done += len(batch)
                    progress(path.stat().st_size * done // max(1, file.metadata.num_rows))
                    yield _flattened(batch.to_pandas(use_threads=False))
        except pyarrow.ArrowException as error:
            raise InputError(f"it cannot be read as Parquet ({error}). Copy it again.") from None
        pyarrow.default_memory_pool().release_unused()  # It would keep twice the file's size.

    return Table(chunks, decimal)


def frame_table(frame: pd.DataFrame, decimal: str | None) -> Table:
    flat = _flattened(frame)
    rows = max(1, CHUNK_CELLS // max(1, flat.shape[1]))

    def chunks(_: Collection[str]) -> Iterator[pd.DataFrame]:
        return (flat.iloc[start : start + rows] for start in range(0, len(flat), rows))

    return Table(
        chunks, decimal, time_column=flat.columns[0] if frame.index.dtype.kind in "mM" else None
    )


def _flattened(frame: pd.DataFrame) -> pd.DataFrame:
    """With the index as columns unless it only counts rows, and column levels joined by slashes."""
    names = [
        "/".join(str(level) for level in name if level != "")
        if isinstance(name, tuple)
        else str(name)
        for name in frame.columns
    ]
    index = frame.index
    frame = frame.set_axis(range(len(names)), axis=1)
    if isinstance(index, pd.PeriodIndex):
        frame = frame.to_timestamp()
    if index.name is not None or not isinstance(index, pd.RangeIndex) or index.step > 1:
        names = ["" if name is None or name in names else str(name) for name in index.names] + names
        frame = frame.reset_index(allow_duplicates=True)
    return frame.set_axis(distinct_names(names), axis=1).reset_index(drop=True)
