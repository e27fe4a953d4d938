import io
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import ezdxf
import numpy as np
from curve_helpers import disc

from vidbw import Frame
from vidbw.io.vectors import encode_artwork
from vidbw.settings.curves import CurveOptions, StencilOptions
from vidbw.stylizing.artwork import Artwork, Layer, as_stencil, intermediate_picture, paint

COLOURS = {"light": (200, 180, 160), "middle": (120, 60, 30), "dark": (0, 0, 40)}
RINGS = Artwork(
    Frame(np.zeros((200, 200), np.uint8)),
    tuple(
        Layer(name, colour, (disc(200, radius) & ~disc(200, 15)) * np.uint8(255))
        for (name, colour), radius in zip(COLOURS.items(), (80, 60, 40), strict=True)
    ),
    (255, 255, 240),
)
ACROSS = np.s_[100, [5, 30, 50, 70]]


def test_each_layer_is_painted_over_those_before_it():
    assert list(map(tuple, paint(RINGS)[ACROSS])) == [RINGS.paper, *COLOURS.values()]
    assert paint(replace(RINGS, paper=None))[ACROSS][:, 3].tolist() == [0, 255, 255, 255]


def test_partial_coverage_adds_up_on_transparent_paper():
    layers = [replace(layer, coverage=layer.coverage // 2) for layer in RINGS.layers]
    alpha = paint(replace(RINGS, layers=layers, paper=None))[ACROSS][:, 3]
    assert np.abs(alpha - 255 * (1 - 0.5 ** np.arange(4))).max() < 2


def test_a_stencil_cuts_each_place_once_and_leaves_one_sheet():
    stencil = as_stencil(RINGS, StencilOptions(bridges=True, min_feature="3"))
    cuts = sum(layer.mask.astype(int) for layer in stencil.layers)
    assert cuts.max() == 1
    assert cv2.connectedComponents(np.uint8(cuts == 0), connectivity=4)[0] == 2
    assert cuts[100, 100] == 0
    assert (paint(stencil) == paint(RINGS))[cuts > 0].mean() > 0.99


def test_curves_keep_the_names_order_and_colours_of_layers():
    svg = ElementTree.fromstring(encode_artwork(".svg", RINGS, CurveOptions()))
    assert [(part.get("id"), part.get("fill")) for part in svg] == [
        (name, f"#{bytes(colour).hex()}")
        for name, colour in {"paper": RINGS.paper, **COLOURS}.items()
    ]
    text = encode_artwork(".dxf", RINGS, CurveOptions()).decode()
    dxf = ezdxf.read(io.StringIO(text, newline=None))
    names = [entity.dxf.layer for entity in dxf.modelspace()]
    assert list(dict.fromkeys(names)) == [*COLOURS, "paper"]
    assert len({dxf.layers.get(name).color for name in names}) == 4


def test_a_missing_intermediate_picture_is_grey():
    assert (intermediate_picture(RINGS, "band") == 128).all()
