"""Write a network's layers as Python expressions, and run them in onnxruntime."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from vidbw.cores import cores
from vidbw.frames import Floats, Pixels, Size
from vidbw.imaging import as_rgb, resize
from vidbw.networks import onnx_format
from vidbw.networks.catalogue import Network
from vidbw.networks.store import weights_file

Operand: TypeAlias = "Tensor | NDArray[Any] | list[int]"
Session: TypeAlias = Callable[..., list[Floats]]
"""Takes a graph's inputs in the order that they were declared in, and returns its outputs."""

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
_LARGEST_INLINE = 1024
"""In bytes. Shapes must be in the model for onnxruntime to infer from; weights need not be."""


def normalized(pixels: Pixels, size: Size) -> Floats:
    """Return a grey or RGB picture as the networks take it: (1, 3, height, width), standardized."""
    rgb = as_rgb(resize(pixels, size, "area")).astype(np.float32) / 255
    standard = (rgb - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
    return np.ascontiguousarray(standard.transpose(2, 0, 1)[None], np.float32)


class Graph:
    """A computation on one network's weights, which is being written."""

    def __init__(self, network: Network) -> None:
        self._file: Any = safe_open(weights_file(network), "numpy")
        self._inputs: list[str] = []
        self._nodes: list[bytes] = []
        self._constants: dict[str, NDArray[Any]] = {}

    def weight(self, name: str) -> Floats:
        """Return an array from the network's file."""
        return np.asarray(self._file.get_tensor(name), np.float32)

    def input(self) -> "Tensor":
        """Declare the session's next argument."""
        self._inputs.append(f"input{len(self._inputs)}")
        return Tensor(self, self._inputs[-1])

    def apply(
        self, operator: str, *operands: Operand, **attributes: onnx_format.Attribute
    ) -> "Tensor":
        """Add one of ONNX's operators, and return its result."""
        names = [self._name_of(operand) for operand in operands]
        result = f"node{len(self._nodes)}"
        self._nodes.append(onnx_format.node(operator, names, result, attributes))
        return Tensor(self, result)

    def compile(self, outputs: Sequence["Tensor"]) -> Session:
        """Return the function that computes `outputs`. Several threads may call it at once."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It would report to Microsoft.
        import onnxruntime

        large = {name: it for name, it in self._constants.items() if it.nbytes > _LARGEST_INLINE}
        tensors = [
            onnx_format.tensor(name, array, is_external=name in large)
            for name, array in self._constants.items()
        ]
        inputs = self._inputs
        model = onnx_format.model(self._nodes, tensors, inputs, [it.name for it in outputs])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores()
        options.log_severity_level = 3
        options.enable_cpu_mem_arena = False  # Each session would keep its peak to itself.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in large.values()]
        options.add_external_initializers(list(large), values)
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        return lambda *arrays: session.run(None, dict(zip(inputs, arrays, strict=True)))

    def _name_of(self, operand: Operand) -> str:
        if isinstance(operand, Tensor):
            return operand.name
        name = f"constant{len(self._constants)}"
        kind = np.int64 if isinstance(operand, list) else np.float32
        self._constants[name] = np.ascontiguousarray(operand, kind)
        return name


@dataclass(frozen=True)
class Tensor:
    """An array that a graph will compute. A `layer` is a prefix of names in the network's file."""

    graph: Graph
    name: str

    def __add__(self, other: Operand) -> "Tensor":
        return self.apply("Add", other)

    def __mul__(self, other: Operand) -> "Tensor":
        return self.apply("Mul", other)

    def __floordiv__(self, divisor: int) -> "Tensor":
        return self.apply("Div", [divisor])

    def apply(
        self, operator: str, *others: Operand, **attributes: onnx_format.Attribute
    ) -> "Tensor":
        """Return the result of an operator whose first operand this is."""
        return self.graph.apply(operator, self, *others, **attributes)

    def reshape(self, *shape: "int | Tensor") -> "Tensor":
        """Return it in another shape. A side of -1 takes what is left."""
        sides = [[side] if isinstance(side, int) else side for side in shape]
        return self.apply("Reshape", self.graph.apply("Concat", *sides, axis=0))

    def length(self, axis: int) -> "Tensor":
        """Return the length of an axis, for use in a shape."""
        return self.apply("Shape", start=axis, end=axis + 1)

    def transpose(self, *axes: int) -> "Tensor":
        """Return it with its axes in the order given."""
        return self.apply("Transpose", perm=list(axes))

    def slice(self, axis: int, start: int, end: int) -> "Tensor":
        """Return a range of one axis."""
        return self.apply("Slice", [start], [end], [axis])

    def affine(self, weight: Floats, bias: Floats) -> "Tensor":
        """Return each row of a matrix times the transposed `weight`, plus `bias`."""
        return self.apply("Gemm", weight.reshape(len(weight), -1), bias, transB=1)

    def linear(self, layer: str) -> "Tensor":
        """Return a matrix's rows after a fully connected layer, or a 1x1 convolution."""
        return self.affine(*self._parameters(layer))

    def layer_norm(self, layer: str, epsilon: float = 1e-6) -> "Tensor":
        """Return it normalized along its last axis."""
        return self.apply("LayerNormalization", *self._parameters(layer), epsilon=epsilon)

    def convolve(self, layer: str, stride: int, padding: int = 0) -> "Tensor":
        """Return the convolution of a picture whose channels come first."""
        return self.apply(
            "Conv", *self._parameters(layer), strides=[stride] * 2, pads=[padding] * 4
        )

    def attend(self, keys: "Tensor", values: "Tensor", heads: int) -> "Tensor":
        """Return these queries' scaled dot-product attention. All are (batch, tokens, channels)."""
        return self.apply("com.microsoft.MultiHeadAttention", keys, values, num_heads=heads)

    def _parameters(self, layer: str) -> tuple[Floats, Floats]:
        return self.graph.weight(f"{layer}.weight"), self.graph.weight(f"{layer}.bias")
