from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import Annotated, TypeAlias

from cyclopts import App, Parameter

from vidbw.commands.terminal import say

_HELP = """Score masks or tracks against the truth.

```
vidbw eval masks masks/ truth/
vidbw eval tracks tracks.txt gt.txt
```
"""

evaluate = App(name="eval", help=_HELP)

_Json: TypeAlias = Annotated[bool, Parameter(help="Print the figures as JSON.", negative=())]


@evaluate.command
def masks(result: Path, truth: Path, /, *, json: _Json = False) -> None:
    """Region F and outline F of a folder of masks.

    ```
    vidbw eval masks masks/ truth/ --json
    ```

    Args:
        result: A folder of masks, as `vidbw track` writes it.
        truth: A folder of true masks, numbered by frame. CDnet's labels are understood.
    """
    from vidbw.jobs.evaluate import evaluate_masks

    scores = evaluate_masks(result, truth)
    text = (
        f"region F {scores.region_f:.3f}  (precision {scores.region_precision:.3f}, "
        f"recall {scores.region_recall:.3f})\n"
        f"outline F {scores.outline_f:.3f}  (precision {scores.outline_precision:.3f}, "
        f"recall {scores.outline_recall:.3f})\n"
        f"frames {scores.frames}"
    )
    say(dumps(asdict(scores)) if json else text)


@evaluate.command
def tracks(result: Path, truth: Path, /, *, json: _Json = False) -> None:
    """HOTA, MOTA and IDF1 of tracked boxes.

    ```
    vidbw eval tracks tracks.txt gt.txt --json
    ```

    Args:
        result: MOTChallenge text, as `vidbw track` writes it.
        truth: MOTChallenge text, or CAVIAR's CVML XML.
    """
    from vidbw.jobs.evaluate import evaluate_tracks

    scores = evaluate_tracks(result, truth)
    text = (
        f"HOTA {scores.hota:.1f}  MOTA {scores.mota:.1f}  IDF1 {scores.idf1:.1f}\n"
        f"switches {scores.switches}  misses {scores.misses}  "
        f"false positives {scores.false_positives}"
    )
    say(dumps(asdict(scores)) if json else text)
