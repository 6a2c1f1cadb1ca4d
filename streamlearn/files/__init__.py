"""Files in and out: tables, recordings and graphs."""

from streamlearn.files.graphs import check_graph_path, is_report, write_graph
from streamlearn.files.reading import frame_batches, read, read_static
from streamlearn.files.recorder import RecordingWriter
from streamlearn.files.writing import write_readings

__all__ = [
    "RecordingWriter",
    "check_graph_path",
    "frame_batches",
    "is_report",
    "read",
    "read_static",
    "write_graph",
    "write_readings",
]
