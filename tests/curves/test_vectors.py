import io
import os
import shutil
import subprocess
from xml.etree import ElementTree

import ezdxf
import numpy as np
import pytest
import shapely
from curve_helpers import disc, polylines
from PIL import Image
from scipy import ndimage
from track_fixtures import SAMPLES

from vidbw import UsageError, VidbwError, trace_regions, trace_strokes, write_curves
from vidbw.io.vectors import VectorLayer, encode_curves

with Image.open(SAMPLES / "astronaut.jpg") as photograph:
    INK = (ndimage.gaussian_filter(np.array(photograph.convert("F")), 1.5) < 115)[:384]
RENDERERS = {
    ".svg": ["rsvg-convert", "--dpi-x", "96", "--dpi-y", "96"],
    ".pdf": ["pdftoppm", "-png", "-r", "96", "-"],
}


def encode(suffix, drawing, **page):
    return encode_curves(suffix, [VectorLayer(drawing)], **page)


def run(command, content):
    if not shutil.which(command[0]):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"needs {command[0]}")
    done = subprocess.run(command, input=content, capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


def render(suffix, content):
    return np.array(Image.open(io.BytesIO(run(RENDERERS[suffix], content))).convert("RGBA"))


def read_dxf(content):
    document = ezdxf.read(io.StringIO(content.decode(), newline=None))
    assert not document.audit().has_issues
    return document


@pytest.mark.parametrize("suffix", RENDERERS)
@pytest.mark.parametrize("width", [None, "384pt"])
def test_a_renderer_gives_the_labels_back(suffix, width):
    picture = render(suffix, encode(suffix, trace_regions(INK), width=width))
    assert np.abs(np.subtract(picture.shape[:2], INK.shape)).max() <= 1
    assert np.mean((picture[:384, :512, 0] < 128) == INK) > 0.99


def test_closer_to_the_labels_than_potrace_in_fewer_segments():
    bitmap = io.BytesIO()
    Image.fromarray(~INK).save(bitmap, "PPM")
    theirs = run(["potrace", "--svg", "--resolution", "96"], bitmap.getvalue())
    operators = run(["potrace", "--eps", "--cleartext", "--longcoding"], bitmap.getvalue())
    drawing = trace_regions(INK)
    ours = encode(".svg", drawing, paper=None)
    errors = [np.sum((render(".svg", svg)[:384, :512, 3] > 127) != INK) for svg in (ours, theirs)]
    assert errors[0] <= errors[1]
    assert len(drawing.segments) <= operators.count(b"curveto") + operators.count(b"lineto")


def test_both_fill_rules_give_the_same_picture():
    rings = sum(disc(100, radius).astype(int) for radius in (45, 35, 25, 15, 5)) % 2 == 1
    svg = encode(".svg", trace_regions(rings))
    even_odd = svg.replace(b"<g ", b'<g fill-rule="evenodd" ')
    assert (render(".svg", svg) == render(".svg", even_odd)).all()
    assert svg.count(b"<path") == 3


@pytest.mark.parametrize("suffix", RENDERERS)
def test_paper_ink_and_accent_have_their_colours(suffix, tmp_path):
    accent = trace_regions(disc(96, 10)), (200, 0, 0)
    path = tmp_path / f"discs{suffix}"
    write_curves(path, trace_regions(disc(96, 30)), ink="navy", paper="#ffeecc", accent=accent)
    colours = render(suffix, path.read_bytes())[48, [5, 28, 48], :3]
    assert colours.tolist() == [[255, 238, 204], [0, 0, 128], [200, 0, 0]]


@pytest.mark.parametrize("suffix", RENDERERS)
def test_strokes_are_drawn_not_filled(suffix):
    lines = np.zeros((48, 48), bool)
    lines[8, 8:40] = lines[8:40, 8] = True
    picture = render(suffix, encode(suffix, trace_strokes(lines)))
    assert picture[7:10, 20, 0].min() < 128
    assert picture[15, 15, 0] == 255


@pytest.mark.parametrize(
    ("width", "size"),
    [("12cm", ("120mm", "90mm", "0 0 120 90")), ("8in", ("8in", "6in", "0 0 8 6"))],
)
def test_the_view_box_matches_the_real_size(width, size):
    root = ElementTree.fromstring(encode(".svg", trace_regions(INK), width=width))
    assert (root.get("width"), root.get("height"), root.get("viewBox")) == size


def test_a_pdf_larger_than_readers_allow_uses_a_larger_unit():
    content = encode(".pdf", trace_regions(INK), width="300in")
    assert b"[0 0 10800.000000 8100.000000] /UserUnit 2" in content


@pytest.mark.parametrize("trace", [trace_regions, trace_strokes])
def test_dxf_holds_the_same_paths_upright_in_millimetres(trace):
    drawing = trace(INK[200:, :256])
    document = read_dxf(encode(".dxf", drawing, width="128mm", paper=None))
    assert document.units == ezdxf.units.MM
    entities = list(document.modelspace())[::-1]
    assert [entity.closed for entity in entities] == drawing.closed.tolist()
    for entity, line in zip(entities, polylines(drawing), strict=True):
        read = [(p.x, p.y) for p in ezdxf.path.make_path(entity).flattening(0.01)]
        expected = shapely.LineString((line * (1, -1) + (0, drawing.height)) / 2)
        assert shapely.LineString(read).hausdorff_distance(expected) < 0.1


@pytest.mark.parametrize("trace", [trace_regions, trace_strokes])
def test_blank_labels_give_blank_files(trace):
    drawing = trace(np.zeros((24, 24), bool))
    assert not len(read_dxf(encode(".dxf", drawing, paper=None)).modelspace())
    for suffix in RENDERERS:
        assert (render(suffix, encode(suffix, drawing)) == 255).all()


def test_an_existing_file_is_kept(tmp_path):
    path, drawing = tmp_path / "new" / "disc.SVG", trace_regions(disc(20, 6))
    write_curves(path, drawing)
    with pytest.raises(VidbwError, match="already exists"):
        write_curves(path, drawing, ink="red")
    assert path.read_bytes() == encode(".svg", drawing)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.eps", {}),
        ("a.svg", {"ink": '"/><g'}),
        ("a.svg", {"paper": (0, 0, 256)}),
        ("a.pdf", {"width": "120"}),
    ],
)
def test_a_wrong_request_writes_nothing(tmp_path, name, options):
    with pytest.raises(UsageError):
        write_curves(tmp_path / name, trace_regions(disc(20, 6)), **options)
    assert not list(tmp_path.iterdir())
