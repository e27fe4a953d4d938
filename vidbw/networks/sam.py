"""SAM 2.1 (Ravi et al., 2024): encode a picture once, then get masks from points and boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vidbw.frames import Floats, Pixels, Size
from vidbw.networks import hiera
from vidbw.networks.catalogue import SAM
from vidbw.networks.graph import Graph, Tensor, normalized

_HEADS, _MASKS = 8, 4
_OUTSIDE, _INSIDE, _TOP_LEFT, _BOTTOM_RIGHT = range(4)
_DECODER = "mask_decoder"


class SamEncoding(NamedTuple):
    """A picture's features at strides 4, 8 and 16, with a row for each place."""

    fine: Floats
    middle: Floats
    coarse: Floats
    positions: Floats
    """The codes of the coarse places, as (rows, columns, channels)."""


class SamMasks(NamedTuple):
    """Four readings of a prompt: the first for a clear one, and three for an ambiguous one."""

    logits: Floats
    """(4, side / 4, side / 4), over the whole picture. Positive is inside."""
    quality: Floats
    """The network's own estimate of each mask's IoU."""


class Sam:
    """The tiny model, without its memory for video."""

    def __init__(self) -> None:
        graph = Graph(SAM)
        self._patch_codes = hiera.PositionCodes(graph)
        fine, middle, coarse = hiera.feature_pyramid(graph.input(), graph.input())
        fine, middle = fine.linear(f"{_DECODER}.conv_s0"), middle.linear(f"{_DECODER}.conv_s1")
        self._encode = graph.compile([fine, middle, coarse])

        graph = Graph(SAM)
        self._frequencies = graph.weight("shared_image_embedding.positional_embedding")
        self._kinds = graph.weight("prompt_encoder.point_embed.weight")
        self._padding = graph.weight("prompt_encoder.not_a_point_embed.weight")
        self._decode = graph.compile(_mask_decoder(graph))

    def encode(self, pixels: Pixels, side: int) -> SamEncoding:
        """Return the features of a grey or RGB picture. This is the slow step.

        The picture is resized to a square of `side`, which is a multiple of 224.
        """
        image, grid = normalized(pixels, Size(side, side)), side // 16
        fine, middle, coarse = self._encode(image, self._patch_codes.at(side))
        centres = (np.indices((grid, grid))[::-1].reshape(2, -1).T + 0.5) / grid
        positions = self._position_codes(centres).reshape(grid, grid, -1)
        return SamEncoding(fine, middle, coarse, positions)

    def decode(
        self,
        encoding: SamEncoding,
        points: Sequence[Sequence[float]] = (),
        box: Sequence[float] | None = None,
        outside: Sequence[Sequence[float]] = (),
    ) -> SamMasks:
        """Return the masks of the one thing that holds `points`, fills `box` and avoids `outside`.

        Points are (x, y), and the box is (left, top, right, bottom), in shares of the picture.
        """
        corners = [] if box is None else [box[:2], box[2:]]
        kinds = [_TOP_LEFT, _BOTTOM_RIGHT][: len(corners)]
        kinds += [_INSIDE] * len(points) + [_OUTSIDE] * len(outside)
        prompts = self._position_codes([*corners, *points, *outside]) + self._kinds[kinds]
        logits, quality = self._decode(*encoding, np.concatenate([prompts, self._padding]))
        return SamMasks(logits, quality[0])

    def _position_codes(self, places: Sequence[Sequence[float]] | Floats) -> Floats:
        angles = 2 * np.pi * np.einsum("pi,ij->pj", 2 * np.asarray(places) - 1, self._frequencies)
        return np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32)


def _mask_decoder(graph: Graph) -> list[Tensor]:
    fine, middle, coarse, positions, prompts = (graph.input() for _ in range(5))
    grid, positions = positions.length(0), positions.reshape(-1, positions.length(2))
    names = "obj_score_token", "iou_token", "mask_tokens"
    questions = np.concatenate([graph.weight(f"{_DECODER}.{name}.weight") for name in names])
    no_memory = graph.weight("no_memory_embedding")[0]
    image = coarse + (no_memory + graph.weight("prompt_encoder.no_mask_embed.weight"))
    tokens = graph.apply("Concat", questions, prompts, axis=0)
    tokens, image = _two_way_transformer(tokens, image, positions)

    image = _upsample(image, f"{_DECODER}.upscale_conv1", grid) + middle
    image = image.layer_norm(f"{_DECODER}.upscale_layer_norm").apply("Gelu")
    image = (_upsample(image, f"{_DECODER}.upscale_conv2", grid * [2]) + fine).apply("Gelu")
    classifiers = [
        _perceptron(tokens.slice(0, 2 + n, 3 + n), f"{_DECODER}.output_hypernetworks_mlps.{n}")
        for n in range(_MASKS)
    ]
    logits = graph.apply("Concat", *classifiers, axis=0).apply("Gemm", image, transB=1)
    quality = _perceptron(tokens.slice(0, 1, 2), f"{_DECODER}.iou_prediction_head")
    return [logits.reshape(_MASKS, grid * [4], -1), quality.apply("Sigmoid")]


def _two_way_transformer(first: Tensor, image: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
    """The `first` tokens also serve as their own position codes."""
    tokens, epsilon = first, 1e-5
    for number in range(2):
        layer = f"{_DECODER}.transformer.layers.{number}"
        if number:
            tokens += _attention(f"{layer}.self_attn", tokens + first, tokens + first, tokens)
        else:
            tokens = _attention(f"{layer}.self_attn", tokens, tokens, tokens)
        tokens = tokens.layer_norm(f"{layer}.layer_norm1", epsilon)
        placed = image + positions
        tokens += _attention(f"{layer}.cross_attn_token_to_image", tokens + first, placed, image)
        tokens = tokens.layer_norm(f"{layer}.layer_norm2", epsilon)
        tokens += (
            tokens.linear(f"{layer}.mlp.proj_in").apply("Relu").linear(f"{layer}.mlp.proj_out")
        )
        tokens = tokens.layer_norm(f"{layer}.layer_norm3", epsilon)
        image += _attention(f"{layer}.cross_attn_image_to_token", placed, tokens + first, tokens)
        image = image.layer_norm(f"{layer}.layer_norm4", epsilon)
    layer = f"{_DECODER}.transformer"
    placed = image + positions
    tokens += _attention(f"{layer}.final_attn_token_to_image", tokens + first, placed, image)
    return tokens.layer_norm(f"{layer}.layer_norm_final_attn", epsilon), image


def _attention(layer: str, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    queries, keys, values = (
        rows.linear(f"{layer}.{name}_proj").apply("Unsqueeze", [0])
        for name, rows in zip("qkv", (queries, keys, values), strict=True)
    )
    return queries.attend(keys, values, _HEADS).apply("Squeeze", [0]).linear(f"{layer}.o_proj")


def _upsample(image: Tensor, layer: str, side: Tensor) -> Tensor:
    """A transposed 2x2 convolution of stride 2 is a linear layer from one place to four."""
    weight, bias = (image.graph.weight(f"{layer}.{part}") for part in ("weight", "bias"))
    blocks = image.affine(weight.transpose(2, 3, 1, 0).reshape(4 * len(bias), -1), np.tile(bias, 4))
    return blocks.reshape(side, side, 2, -1).transpose(0, 2, 1, 3).reshape(-1, len(bias))


def _perceptron(token: Tensor, layer: str) -> Tensor:
    hidden = token.linear(f"{layer}.proj_in").apply("Relu").linear(f"{layer}.layers.0")
    return hidden.apply("Relu").linear(f"{layer}.proj_out")
