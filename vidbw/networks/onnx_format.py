"""The few messages of ONNX's file format that a graph needs, as protocol buffers.

The `onnx` package would write them, but importing it takes longer than running a network does.
The field numbers are those of onnx.proto.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Attribute: TypeAlias = int | float | str | list[int]

_IR_VERSION = 10
_OPERATOR_SETS = {"": 21, "com.microsoft": 1}
_FLOAT, _INT64 = 1, 7
_ELEMENT_TYPES = {np.dtype(np.float32): _FLOAT, np.dtype(np.int64): _INT64}
_EXTERNAL = 1


def node(
    operator: str, inputs: Sequence[str], output: str, attributes: Mapping[str, Attribute]
) -> bytes:
    """Return a NodeProto. The operator may begin with its domain and a dot."""
    domain, _, kind = operator.rpartition(".")
    settings = [_attribute(*item) for item in attributes.items()]
    return _message({1: list(inputs), 2: output, 4: kind, 5: settings, 7: domain})


def tensor(name: str, array: NDArray[Any], *, is_external: bool) -> bytes:
    """Return a TensorProto. An external one has no data: the session is given that by name."""
    head = _message({1: list(array.shape), 2: _ELEMENT_TYPES[array.dtype], 8: name})
    if is_external:
        return head + _message({13: _message({1: "location", 2: name}), 14: _EXTERNAL})
    return head + _message({9: array.tobytes()})


def model(
    nodes: list[bytes], tensors: list[bytes], inputs: Iterable[str], outputs: Iterable[str]
) -> bytes:
    """Return a ModelProto, whose inputs and outputs are 32-bit floats of any shape."""
    floats = _message({1: _message({1: _FLOAT})})
    given, made = ([_message({1: name, 2: floats}) for name in it] for it in (inputs, outputs))
    graph = _message({1: nodes, 2: "vidbw", 5: tensors, 11: given, 12: made})
    sets = [_message({1: domain, 2: version}) for domain, version in _OPERATOR_SETS.items()]
    return _message({1: _IR_VERSION, 7: graph, 8: sets})


def _attribute(name: str, value: Attribute) -> bytes:
    field, kind = {float: (2, 1), int: (3, 2), str: (4, 3), list: (8, 7)}[type(value)]
    return _message({1: name, field: value, 20: kind})


def _message(fields: Mapping[int, Any]) -> bytes:
    return b"".join(_field(number, value) for number, value in fields.items())


def _field(number: int, value: float | str | bytes | list[Any]) -> bytes:
    if isinstance(value, list):
        return b"".join(_field(number, item) for item in value)
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value % 2**64)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
