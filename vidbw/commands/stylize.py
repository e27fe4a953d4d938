from typing import Annotated

from vidbw.commands.shared import FLAGS, InputPaths, OutputNames, Quiet, run_jobs
from vidbw.settings.stylize import StylizeOptions


def stylize(
    inputs: InputPaths,
    /,
    *,
    output: OutputNames,
    options: Annotated[StylizeOptions | None, FLAGS] = None,
    quiet: Quiet = False,
) -> int:
    """Turn video and photographs into bold black-and-white art.

    An output is a video (.mp4 .mov .mkv .webm .gif), a still (.png .tif .jpg .webp), curves (.svg
    .pdf .dxf), a folder/ of frames, or a sequence such as `folder/{frame}.svg`.

    ```
    vidbw stylize clip.mov -o clip-bw.mp4
    vidbw stylize clip.mov -o frames/ --start 10s --end 12s --preset noir
    vidbw stylize *.jpg -o "cut/{stem}.svg" --preset stencil --width 120mm
    ```
    """
    return run_jobs(inputs, output, options or StylizeOptions(), quiet)
