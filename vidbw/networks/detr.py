"""DETR (Carion et al., 2020): boxes of the kinds of thing in COCO, from a ResNet-50."""

from typing import NamedTuple

import numpy as np

from vidbw.frames import Floats, Pixels, Size
from vidbw.networks.catalogue import DETR
from vidbw.networks.graph import Graph, Tensor, normalized

_BACKBONE = "model.backbone.conv_encoder.model"
_BLOCKS = (3, 4, 6, 3)
_STRIDE, _CHANNELS, _HEADS, _LAYERS, _EPSILON = 32, 256, 8, 6, 1e-5


class DetrBoxes(NamedTuple):
    """A hundred guesses, of which most are sure that they hold nothing."""

    boxes: Floats
    """(100, 4): left, top, right and bottom, in shares of the picture."""
    probabilities: Floats
    """(100, 91), by COCO's category ids. What a row lacks of 1 is the chance of nothing."""


class Detr:
    """The detector, for pictures of any shape."""

    def __init__(self) -> None:
        graph = Graph(DETR)
        image = _resnet(graph.input()).convolve("model.input_projection", stride=1)
        positions = graph.input()
        memory = _encoder(image.reshape(_CHANNELS, -1).transpose(1, 0), positions)
        hidden = answers = _decoder(memory, positions)
        for number in range(2):
            hidden = hidden.linear(f"bbox_predictor.layers.{number}").apply("Relu")
        boxes = hidden.linear("bbox_predictor.layers.2").apply("Sigmoid")
        self._run = graph.compile(
            [boxes, answers.linear("class_labels_classifier").apply("Softmax")]
        )

    def detect(self, pixels: Pixels, size: Size) -> DetrBoxes:
        """Return what a grey or RGB picture holds, when it is resized to `size`."""
        rows, columns = (-(-side // _STRIDE) for side in size.shape)
        boxes, probabilities = self._run(normalized(pixels, size), _position_codes(rows, columns))
        centres, halves = boxes[:, :2], boxes[:, 2:] / 2
        corners = np.concatenate([centres - halves, centres + halves], axis=1)
        return DetrBoxes(corners.clip(0, 1), probabilities[:, :-1])


def _position_codes(rows: int, columns: int) -> Floats:
    places = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns)
    angles = 2 * np.pi * places[..., None] / 10_000 ** np.linspace(0, 1, 64, endpoint=False)
    codes = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    return np.asarray(codes.reshape(-1, _CHANNELS), np.float32)


def _resnet(image: Tensor) -> Tensor:
    image = _convolve(image, f"{_BACKBONE}.conv1", f"{_BACKBONE}.bn1", 2).apply("Relu")
    image = image.apply("MaxPool", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate(_BLOCKS, 1):
        for block in range(blocks):
            layer = f"{_BACKBONE}.layer{stage}.{block}"
            stride = 2 if stage > 1 and block == 0 else 1
            hidden = _convolve(image, f"{layer}.conv1", f"{layer}.bn1").apply("Relu")
            hidden = _convolve(hidden, f"{layer}.conv2", f"{layer}.bn2", stride).apply("Relu")
            hidden = _convolve(hidden, f"{layer}.conv3", f"{layer}.bn3")
            if block == 0:
                image = _convolve(image, f"{layer}.downsample.0", f"{layer}.downsample.1", stride)
            image = (hidden + image).apply("Relu")
    return image


def _convolve(image: Tensor, layer: str, norm: str, stride: int = 1) -> Tensor:
    """A convolution with its batch normalization folded in."""
    weight = image.graph.weight
    scale = weight(f"{norm}.weight") / np.sqrt(weight(f"{norm}.running_var") + _EPSILON)
    kernel = weight(f"{layer}.weight") * scale[:, None, None, None]
    bias = weight(f"{norm}.bias") - scale * weight(f"{norm}.running_mean")
    return image.apply("Conv", kernel, bias, strides=[stride] * 2, pads=[kernel.shape[2] // 2] * 4)


def _encoder(tokens: Tensor, positions: Tensor) -> Tensor:
    for number in range(_LAYERS):
        layer, placed = f"model.encoder.layers.{number}", tokens + positions
        tokens = _feed_forward(_attend(f"{layer}.self_attn", tokens, placed, placed, tokens), layer)
    return tokens


def _decoder(memory: Tensor, positions: Tensor) -> Tensor:
    graph, keys = memory.graph, memory + positions
    slots = graph.weight("model.query_position_embeddings.weight")
    tokens = graph.apply("Identity", np.zeros_like(slots))
    for number in range(_LAYERS):
        layer, placed = f"model.decoder.layers.{number}", tokens + slots
        tokens = _attend(f"{layer}.self_attn", tokens, placed, placed, tokens)
        tokens = _attend(f"{layer}.encoder_attn", tokens, tokens + slots, keys, memory)
        tokens = _feed_forward(tokens, layer)
    return tokens.layer_norm("model.decoder.layernorm", _EPSILON)


def _attend(layer: str, tokens: Tensor, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    queries, keys, values = (
        rows.linear(f"{layer}.{name}_proj").reshape(1, -1, _CHANNELS)
        for name, rows in zip("qkv", (queries, keys, values), strict=True)
    )
    attended = queries.attend(keys, values, _HEADS).reshape(-1, _CHANNELS)
    tokens += attended.linear(f"{layer}.out_proj")
    return tokens.layer_norm(f"{layer}_layer_norm", _EPSILON)


def _feed_forward(tokens: Tensor, layer: str) -> Tensor:
    tokens += tokens.linear(f"{layer}.fc1").apply("Relu").linear(f"{layer}.fc2")
    return tokens.layer_norm(f"{layer}.final_layer_norm", _EPSILON)
