"""MQTT messages in, readings out."""

from streamlearn.decode.decoder import Decoder
from streamlearn.decode.rows import encode_row, escape_topic

__all__ = ["Decoder", "encode_row", "escape_topic"]
