"""MQTT messages in, readings out.

`reader` hands a message to a rule or a codec, which gives `reports`. `decoder` drops those that are
no news, and names the rest. Gateway families are data, in profiles.yaml; only the formats that need
logic have a module.
"""

from streamlearn.decode.decoder import Decoder, DecoderState, Rows
from streamlearn.decode.rows import encode_row, escape_topic

__all__ = ["Decoder", "DecoderState", "Rows", "encode_row", "escape_topic"]
