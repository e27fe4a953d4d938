"""Plain versions of what vidbw does quickly. The benchmarks time them, and the tests trust them."""

from pathlib import Path

import cv2
import numpy as np

from vidbw.solvers import NEIGHBOURS, Energy


def cost(energy: Energy, labels: np.ndarray) -> float:
    """The energy of a labeling. Edges that wrap round have no weight, so rolls are safe."""
    total = np.abs(energy.unary)[labels != (energy.unary > 0)].sum(dtype=np.float64)
    for weight, (down, right) in zip(energy.pairwise, NEIGHBOURS, strict=True):
        total += weight[labels != np.roll(labels, (-down, -right), (0, 1))].sum(dtype=np.float64)
    return float(total)


def plain_cut(energy: Energy) -> np.ndarray:
    """The exact minimum cut, on PyMaxflow's own grid."""
    import maxflow  # Installed only where it has wheels.

    graph = maxflow.Graph[float](energy.unary.size, energy.pairwise.size)
    nodes = graph.add_grid_nodes(energy.unary.shape)
    for weight, (down, right) in zip(energy.pairwise, NEIGHBOURS, strict=True):
        direction = np.zeros((3, 3))
        direction[down + 1, right + 1] = 1
        graph.add_grid_edges(nodes, weight, direction, symmetric=True)
    graph.add_grid_tedges(nodes, (-energy.unary).clip(0), energy.unary.clip(0))
    graph.maxflow()
    return graph.get_grid_segments(nodes)


def plain_beliefs(energy: Energy, iterations: int) -> np.ndarray:
    """Belief propagation in NumPy. Edges that wrap round have no weight, so rolls are safe."""
    steps = [*NEIGHBOURS, *((-down, -right) for down, right in NEIGHBOURS)]
    backwards = (
        np.roll(weight, s, (0, 1)) for weight, s in zip(energy.pairwise, NEIGHBOURS, strict=True)
    )
    weights = [*energy.pairwise, *backwards]
    received = [np.zeros_like(energy.unary) for _ in steps]  # from the neighbour at each step
    for _ in range(iterations):
        belief = energy.unary + sum(received)
        sent = [
            np.roll(np.clip(belief - message, -weight, weight), step, (0, 1))
            for message, weight, step in zip(received, weights, steps, strict=True)
        ]
        received = sent[4:] + sent[:4]
    return energy.unary + sum(received) > 0


def published_base_plus_detail(grey: np.ndarray) -> np.ndarray:
    """Section 3.3 of Mould and Grant, straight from the equations. True is paper."""
    i = grey.astype(np.float32)
    variance = max(i.var(), 1)
    e = cv2.boxFilter(i, -1, (21, 21)) - i
    g2 = cv2.Sobel(i, -1, 1, 0) ** 2 + cv2.Sobel(i, -1, 0, 1) ** 2
    r = np.exp(-e * e / 50 / (2 * variance)) / 2
    attenuation = 4 * np.exp(-e * e / (16 * variance))
    towards_paper = np.sign(-e) * attenuation * ((1 - r) - r)
    base = plain_cut(Energy.from_pixel_weights(towards_paper, np.exp(-4 * g2 / (2 * variance))))

    is_detail = e * e > 0.4**2 * variance
    in_band = cv2.boxFilter(is_detail.astype(np.float32), -1, (11, 11), normalize=False) > 0.5
    towards_paper = (base * 2 - 1) * np.where(in_band, 0.5, 1000)
    towards_paper[is_detail] = 4 * np.sign(-e[is_detail])
    paper = plain_cut(Energy.from_pixel_weights(towards_paper, np.exp(-g2 / (2 * variance))))

    for colour in (1, 0):
        _, spots = cv2.connectedComponents(np.uint8(paper == colour))
        paper[(np.bincount(spots.ravel())[spots] < 25) & (spots > 0)] = not colour
    return paper


def xdog(grey: np.ndarray) -> np.ndarray:
    """Winnemöller's extended difference of Gaussians, cut at one level. True is paper."""
    sharpening, sigma = 21, 1.4
    near = cv2.GaussianBlur(np.float32(grey), None, sigma)
    far = cv2.GaussianBlur(np.float32(grey), None, 1.6 * sigma)
    return (1 + sharpening) * near - sharpening * far > 0.8 * grey.mean()


def decode_and_mog2(video: Path, frames: float = np.inf) -> None:
    """OpenCV's background subtraction, on one thread."""
    cv2.setNumThreads(1)
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    subtractor = cv2.createBackgroundSubtractorMOG2()
    while frames > 0 and (frame := capture.read()[1]) is not None:
        subtractor.apply(frame)
        frames -= 1
