"""Inputs of any size and length, made from samples/."""

import subprocess
from pathlib import Path

import imageio_ffmpeg
from PIL import Image

SAMPLES = Path(__file__).resolve().parents[1] / "samples"
SAMPLE_FRAMES = 100


def ffmpeg(*arguments: object) -> None:
    program = imageio_ffmpeg.get_ffmpeg_exe()
    subprocess.run([program, "-v", "error", "-y", *map(str, arguments)], check=True)


def make_clip(path: Path, size: tuple[int, int], frames: int, fps: int = 10) -> Path:
    """The sample clip, played forth and back for as long as it takes."""
    there_and_back = "split[a][b];[b]reverse[c];[a][c]concat"
    filters = f"{there_and_back},setpts=N/{fps}/TB,scale={size[0]}:{size[1]}"
    lap = path.with_suffix(".lap.mp4")
    encoding = ["-r", fps, "-frames:v", min(frames, 2 * SAMPLE_FRAMES), "-preset", "superfast"]
    ffmpeg("-i", SAMPLES / "pets.mp4", "-vf", filters, *encoding, "-bf", 0, "-crf", 20, lap)
    ffmpeg("-stream_loop", -1, "-i", lap, "-frames:v", frames, "-c", "copy", path)
    lap.unlink()
    return path


def make_outline(path: Path, size: tuple[int, int]) -> Path:
    """The people in the first frame of such a clip."""
    with Image.open(SAMPLES / "pets-outline.png") as outline:
        outline.resize(size, Image.Resampling.NEAREST).save(path)
    return path


def make_photo(path: Path, size: tuple[int, int]) -> Path:
    with Image.open(SAMPLES / "astronaut.jpg") as photo:
        photo.resize(size, Image.Resampling.BICUBIC).save(path, quality=92)
    return path
