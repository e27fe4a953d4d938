"""Redraw the README's pictures from samples/. Run it from the checkout's root."""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from vidbw.io.sources import open_source

PHOTO, CLIP = "samples/astronaut.jpg", "samples/pets.mp4"
OUTLINED = ["--outlines", "samples/pets-outline.png", "--frame", "0"]
MOMENT = ["--start", "0", "--end", "61"]
STRIPS = {
    "jobs.jpg": {
        "stylize": ["stylize", CLIP, *MOMENT],
        "contours": ["contours", CLIP, "--start", "60", "--end", "61"],
        "track": ["track", CLIP, *OUTLINED, *MOMENT],
    },
    "presets.png": {
        **{name: ["stylize", PHOTO, "--preset", name] for name in ("ink", "noir", "sketch")},
        "stencil --bridges": ["stylize", PHOTO, "--preset", "stencil", "--bridges"],
        "--accent": ["stylize", PHOTO, "--accent", "#e8451e", "--paper-colour", "#f6eedc"],
    },
}
WIDTH, GAP, CAPTION = 1500, 10, 36


def last_frame(words: list[str]) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "result.png" if PHOTO in words else "result.mp4")
        subprocess.run(
            [sys.executable, "-m", "vidbw.cli", *words, "-o", output, "--quiet"], check=True
        )
        *_, last = open_source(output).frames()
    return Image.fromarray(last.pixels)


for name, tiles in STRIPS.items():
    pictures = {caption: last_frame(words) for caption, words in tiles.items()}
    step = (WIDTH - GAP) // len(tiles)
    for picture in pictures.values():
        picture.thumbnail((step - GAP, WIDTH), Image.Resampling.LANCZOS)
    strip = Image.new("RGB", (WIDTH, GAP + picture.height + CAPTION), "#d8d8d8")
    for place, (caption, picture) in enumerate(pictures.items()):
        strip.paste(picture, (GAP + place * step, GAP))
        middle = (GAP + place * step + picture.width / 2, strip.height - CAPTION / 2)
        ImageDraw.Draw(strip).text(middle, caption, "black", ImageFont.load_default(20), "mm")
    strip = strip.quantize(64) if name.endswith(".png") else strip
    strip.save(Path(__file__).with_name(name), optimize=True, quality=85)
