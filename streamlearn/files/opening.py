"""Opens files, compressed or not, and turns what goes wrong with them into clear errors."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from streamlearn.errors import InputError

KEEP_BYTES = "surrogateescape"
"""A log of messages can hold payloads that are no text."""

_COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)


def format_suffix(path: Path) -> str:
    """The suffix that names the format: ".csv" for "Plant.CSV.gz"."""
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSORS else path).suffix.lower()


@contextmanager
def errors_naming(origin: object) -> Iterator[None]:
    """Starts each error's message with the file that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    except UnicodeError as error:
        raise InputError(
            f"{origin} is not {getattr(error, 'encoding', 'such')} text. If it is text, name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except _DAMAGE as error:
        raise InputError(f"{origin} cannot be unpacked ({error}). Copy it again.") from None
    except csv.Error as error:
        raise InputError(f"{origin}: {error}. Look for an unclosed quote.") from None
    except OSError as error:
        raise InputError(f"{origin}: {error.strerror or error}.") from None


class TextFile:
    """A file that can be read from its start any number of times."""

    def __init__(self, path: Path, encoding: str, progress: Callable[[int], None]) -> None:
        self.path = path
        self._encoding = encoding
        self._progress = progress

    @contextmanager
    def open(self, errors: str = "strict") -> Iterator[tuple[IO[str], Callable[[], None]]]:
        """The text, and a function to call now and then that reports the bytes read so far."""
        with (
            self.path.open("rb") as raw,
            self._unpacked(raw) as content,
            io.TextIOWrapper(content, self._encoding, errors) as text,
        ):
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text, lambda: self._progress(raw.tell())

    def head(self, characters: int = 1 << 18, lines: int = 50) -> list[str]:
        """The first whole lines: at least this many characters and lines, if there are as many."""
        with self.open(KEEP_BYTES) as (text, _):
            head = text.readlines(characters)
            return head + [line for _, line in zip(range(lines - len(head)), text, strict=False)]

    def _unpacked(self, raw: IO[bytes]) -> Any:
        suffix = self.path.suffix.lower()
        if suffix != ".zip":
            return _COMPRESSORS[suffix](raw) if suffix in _COMPRESSORS else raw
        archive = zipfile.ZipFile(raw)
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            raise InputError(f"it holds {len(names)} files. Unpack it, and name those to read.")
        try:
            return archive.open(names[0])
        except RuntimeError:
            raise InputError("it is encrypted or packed unusually. Unpack it first.") from None


def open_for_writing(path: Path, mode: str) -> IO[bytes]:
    """Compresses if the suffix says so."""
    opened: IO[bytes] = _COMPRESSORS.get(path.suffix.lower(), open)(path, mode)
    return opened


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is complete."""
    target = path.resolve()
    draft = target.with_name(f".part-{path.name}")
    with errors_naming(f"Cannot write {path}"):
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
