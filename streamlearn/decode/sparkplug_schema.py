"""The part of Sparkplug B's payload that holds measurements, as a protobuf message class.

It is built from a table at run time, so there is no generated code to tie us to one protobuf.
"""

import zlib
from functools import cache
from typing import Any

from streamlearn.decode import limits
from streamlearn.decode.skips import Reason, SkipError

_COMPRESSED = b"SPBV1.0_COMPRESSED"
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32

# Message: {field number: (name, type)}. A type in a list is repeated. Text is declared as bytes, so
# that one name in Latin-1 does not cost the whole payload.
_MESSAGES: dict[str, dict[int, tuple[str, str | list[str]]]] = {
    "Payload": {
        1: ("timestamp", "uint64"),
        2: ("metrics", ["Metric"]),
        3: ("seq", "uint64"),
        4: ("uuid", "bytes"),
        5: ("body", "bytes"),
    },
    "Metric": {
        1: ("name", "bytes"),
        2: ("alias", "uint64"),
        3: ("timestamp", "uint64"),
        4: ("datatype", "uint32"),
        7: ("is_null", "bool"),
        9: ("properties", "Properties"),
        10: ("int_value", "uint32"),
        11: ("long_value", "uint64"),
        12: ("float_value", "float"),
        13: ("double_value", "double"),
        14: ("boolean_value", "bool"),
        15: ("string_value", "bytes"),
        16: ("bytes_value", "bytes"),
        18: ("template_value", "Template"),
    },
    "Template": {2: ("metrics", ["Metric"]), 5: ("is_definition", "bool")},
    "Properties": {1: ("keys", ["bytes"]), 2: ("values", ["Property"])},
    "Property": {3: ("int_value", "uint32"), 4: ("long_value", "uint64")},
}


@cache
def payload_class() -> Any:
    """None if protobuf is not installed."""
    try:
        from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
    except ImportError:
        return None

    kinds = descriptor_pb2.FieldDescriptorProto
    schema = descriptor_pb2.FileDescriptorProto(name="sparkplug.proto", syntax="proto2")
    for message_name, fields in _MESSAGES.items():
        message = schema.message_type.add(name=message_name)
        if any(name.endswith("_value") for name, _ in fields.values()):
            message.oneof_decl.add(name="value")
        for number, (name, kind) in fields.items():
            field = message.field.add(name=name, number=number, label=kinds.LABEL_OPTIONAL)
            if isinstance(kind, list):
                field.label, kind = kinds.LABEL_REPEATED, kind[0]
            if kind in _MESSAGES:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(kinds, f"TYPE_{kind.upper()}")
            if name.endswith("_value"):
                field.oneof_index = 0
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Payload"))


def parse_payload(data: bytes) -> Any:
    """Raises SkipError if it is unreadable. Tahu and Ignition may wrap a compressed one."""
    from google.protobuf.message import DecodeError

    try:
        payload = payload_class().FromString(data)
        if payload.uuid != _COMPRESSED:
            return payload
        unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
        data = unpacker.decompress(payload.body, limits.PAYLOAD_BYTES + 1)
        if not unpacker.eof:
            too_large = len(data) > limits.PAYLOAD_BYTES
            raise SkipError(Reason.TOO_LARGE if too_large else Reason.UNREADABLE)
        return payload_class().FromString(data)
    except (DecodeError, zlib.error):
        raise SkipError(Reason.UNREADABLE) from None
