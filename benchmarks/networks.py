"""Our graphs beside `transformers`, on the same weights: how far apart they are, and how fast.

    uv run --isolated --with torch --with transformers python benchmarks/networks.py [PHOTO]

Both get the same tensor and one thread. A difference is the largest one, as a share of the
reference's standard deviation. Times are CPU times, the best of three. It exits with 1 if a
difference is more than rounding explains.
"""

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from time import process_time

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file

from vidbw.cores import VARIABLE
from vidbw.frames import Size
from vidbw.networks.catalogue import DETR, DINO, SAM
from vidbw.networks.detr import Detr
from vidbw.networks.dino import Dino
from vidbw.networks.graph import normalized
from vidbw.networks.sam import Sam

TOLERANCE = 5e-3
Pair = tuple[str, Callable[[], list], Callable[[], list]]


def sam_pairs(photo: np.ndarray) -> Iterator[Pair]:
    ours = Sam()
    for side in (448, 672):
        yield from sam_pairs_at(ours, photo, side)


def sam_pairs_at(ours: Sam, photo: np.ndarray, side: int) -> Iterator[Pair]:
    config = transformers.Sam2Config.from_pretrained(SAM.repository, revision=SAM.revision)
    config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
    theirs = transformers.Sam2Model.from_pretrained(
        SAM.repository, revision=SAM.revision, config=config
    )
    image = torch.from_numpy(normalized(photo, Size(side, side)))
    yield (
        f"SAM encoder, {side}",
        lambda: ours.encode(photo, side)[:2],
        lambda: [it[0].flatten(1).T for it in theirs.get_image_embeddings(image)[:2]],
    )
    encoding, embeddings = ours.encode(photo, side), theirs.get_image_embeddings(image)
    inside, outside, box = [0.4, 0.5], [0.1, 0.1], [0.05, 0.05, 0.7, 0.95]

    def decoded(**prompt: torch.Tensor) -> list:
        result = theirs(image_embeddings=embeddings, **prompt)
        return [result.pred_masks[0, 0], result.iou_scores[0, 0]]

    points = torch.tensor([[[inside, outside]]]) * side - 0.5
    yield (
        f"SAM points, {side}",
        lambda: [it[1:] for it in ours.decode(encoding, [inside], outside=[outside])],
        lambda: decoded(input_points=points, input_labels=torch.tensor([[[1, 0]]])),
    )
    yield (
        f"SAM box, {side}",
        lambda: [it[1:] for it in ours.decode(encoding, box=box)],
        lambda: decoded(input_boxes=torch.tensor([[box]]) * side - 0.5),
    )


def dino_pairs(photo: np.ndarray) -> Iterator[Pair]:
    ours, grid = Dino(), Size(32, 22)
    theirs = transformers.Dinov2Model.from_pretrained(
        DINO.repository, revision=DINO.revision, attn_implementation="eager"
    )

    def described() -> list:
        result = theirs(
            torch.from_numpy(normalized(photo, grid.scaled(14))), output_attentions=True
        )
        attention = result.attentions[-1][0, :, 0, 1:]
        return [result.last_hidden_state[0, 1:], attention / attention.sum(1, keepdim=True)]

    yield "DINOv2, 704 patches", lambda: ours.describe(photo, grid), described


def detr_pairs(photo: np.ndarray) -> Iterator[Pair]:
    ours, size = Detr(), Size(548, 365)
    # The published backbone is timm's. This is the same ResNet, which needs no more packages.
    backbone = transformers.ResNetConfig(out_features=["stage4"])
    config = transformers.DetrConfig(backbone_config=backbone, num_labels=91)
    published = load_file(
        hf_hub_download(DETR.repository, "model.safetensors", revision=DETR.revision)
    )
    state = {resnet_name(name): tensor for name, tensor in published.items()}
    theirs = transformers.DetrForObjectDetection.from_pretrained(
        None, config=config, state_dict=state
    )

    def detected() -> list:
        result = theirs(torch.from_numpy(normalized(photo, size)))
        centres, sides = result.pred_boxes[0].split(2, dim=1)
        corners = torch.cat([centres - sides / 2, centres + sides / 2], dim=1)
        return [corners.clip(0, 1), result.logits[0].softmax(1)[:, :-1]]

    yield "DETR, 0.2 megapixels", lambda: ours.detect(photo, size), detected


def resnet_name(name: str) -> str:
    """Translate from timm's names for a ResNet's weights to those of `transformers`."""
    for pattern, replacement in (
        (r"model\.conv1", "model.embedder.embedder.convolution"),
        (r"model\.bn1", "model.embedder.embedder.normalization"),
        (r"\.layer(\d)\.", lambda it: f".encoder.stages.{int(it[1]) - 1}.layers."),
        (r"\.conv(\d)\.", lambda it: f".layer.{int(it[1]) - 1}.convolution."),
        (r"\.bn(\d)\.", lambda it: f".layer.{int(it[1]) - 1}.normalization."),
        (r"downsample\.0", "shortcut.convolution"),
        (r"downsample\.1", "shortcut.normalization"),
    ):
        name = re.sub(pattern, replacement, name)
    return name


def best_time(work: Callable[[], list]) -> tuple[float, list[np.ndarray]]:
    times = []
    for _ in range(3):
        start, result = process_time(), work()
        times.append(process_time() - start)
    return min(times), [np.asarray(it).ravel() for it in result]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    sample = Path(__file__).parents[1] / "samples/astronaut.jpg"
    parser.add_argument("photo", nargs="?", type=Path, default=sample)
    photo = np.asarray(Image.open(parser.parse_args().photo).convert("RGB"))
    os.environ[VARIABLE] = "1"
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print(f"{'':22}{'difference':>11}{'ms':>7}  time beside PyTorch's")
    differences = []
    for pairs in (sam_pairs, dino_pairs, detr_pairs):
        for name, ours, theirs in pairs(photo):
            (seconds, found), (reference, expected) = best_time(ours), best_time(theirs)
            gaps = [np.abs(a - b).max() / b.std() for a, b in zip(found, expected, strict=True)]
            differences.append(max(gaps))
            print(f"{name:22}{max(gaps):11.0e}{1000 * seconds:7.0f}  {seconds / reference:.2f}")
    return int(not np.max(differences) < TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
