from typing import Annotated

from vidbw.commands.shared import FLAGS, InputPaths, OutputNames, Quiet, run_jobs
from vidbw.settings.track import TrackOptions


def track(
    inputs: InputPaths,
    /,
    *,
    output: OutputNames,
    options: Annotated[TrackOptions | None, FLAGS] = None,
    quiet: Quiet = False,
) -> int:
    """Outline and follow everyone who moves in fixed-camera footage, from one outlined frame.

    An output is a video with outlines, ids and trails, a .png of all paths, a folder/ of masks,
    or tracks as .txt (MOTChallenge), .json (COCO), .xml (CVAT) or .csv. To draw the outlines, run
    `vidbw studio`.

    ```
    vidbw track lobby.mp4 --outlines lobby.json -o tracked.mp4 -o tracks.csv
    vidbw track lobby.mp4 --outlines mask.png --frame 120 -o masks/
    vidbw track a.mp4 --outlines a.json --line door=300,80,300,400 -o paths.png
    ```
    """
    return run_jobs(inputs, output, options or TrackOptions.of(), quiet)
