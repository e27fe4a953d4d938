from typing import Annotated

from vidbw.commands.shared import FLAGS, InputPaths, OutputNames, Quiet, run_jobs
from vidbw.settings.contours import ContoursOptions


def contours(
    inputs: InputPaths,
    /,
    *,
    output: OutputNames,
    options: Annotated[ContoursOptions | None, FLAGS] = None,
    quiet: Quiet = False,
) -> int:
    """Find outlines in photographs and video, the way an example shows.

    It needs no example to begin with. The outputs are those of `vidbw stylize`.

    ```
    vidbw contours photo.jpg -o lines.svg
    vidbw contours clip.mov -o lines.mp4 --example frame.png drawing.png
    vidbw contours *.jpg -o "edges/{stem}.png" --soft --model mine.npz
    ```
    """
    return run_jobs(inputs, output, options or ContoursOptions(), quiet)
