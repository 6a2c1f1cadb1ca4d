"""A snapshot as a zip file, whose checksums show any damage. Reading one runs no code.

`format` holds the version, and `values` the snapshot in MessagePack. There an array is its dtype
and shape, and `arrays` holds the bytes of all of them, in order.
"""

import zipfile
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray

from streamlearn.snapshots import Snapshot
from streamlearn.store.database import FORMAT, DamagedError, check_format

_ARRAY = 1
_CHUNK_BYTES = 2**20


def write_archive(file: IO[bytes], snapshot: Snapshot) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("format", str(FORMAT))
        with archive.open("arrays", "w", force_zip64=True) as arrays:
            values = msgspec.msgpack.encode(snapshot, enc_hook=partial(_write_array, arrays))
        archive.writestr("values", values)


def read_archive(path: Path) -> Snapshot:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                check_format(int(archive.read("format")), path)
                with archive.open("arrays") as arrays:
                    decoder = msgspec.msgpack.Decoder(dict, ext_hook=partial(_read_array, arrays))
                    return decoder.decode(archive.read("values"))
        # A damaged header can name any method of compression, or a place outside the file.
        except (zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError, OSError) as error:
            raise DamagedError(f"{path} is damaged ({error}).") from None


def _write_array(arrays: IO[bytes], array: NDArray[Any] | np.generic) -> object:
    if isinstance(array, np.generic):
        return array.item()
    arrays.write(_bytes_of(np.ascontiguousarray(array)))
    header = dtype_to_descr(array.dtype), array.shape
    return msgspec.msgpack.Ext(_ARRAY, msgspec.msgpack.encode(header))


def _read_array(arrays: IO[bytes], _code: int, header: memoryview) -> NDArray[Any]:
    description, shape = msgspec.msgpack.decode(header)
    array = np.empty(shape, descr_to_dtype(description))
    room = _bytes_of(array)
    for at in range(0, len(room), _CHUNK_BYTES):  # So that a history is never in memory twice.
        chunk = room[at : at + _CHUNK_BYTES]
        chunk[:] = arrays.read(len(chunk))
    return array


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data
