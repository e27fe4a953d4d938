"""What the page can ask. Each public method is a route, and its arguments are checked by type."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Literal, TypeAlias

import numpy as np

from vidbw.errors import VidbwError
from vidbw.io.annotations.parsing import Count
from vidbw.jobs import Progress, run
from vidbw.jobs.plan import stem_of
from vidbw.settings.curves import StencilOptions
from vidbw.settings.stylize import INTERMEDIATES, PRESETS, StylizeOptions, StylizeSettings
from vidbw.settings.track import TrackOptions
from vidbw.studio import pictures, previews, proposals
from vidbw.studio.clip import Clip
from vidbw.studio.exporting import ExportRequest
from vidbw.studio.folder import StudioFolder
from vidbw.studio.pictures import EncodedImage
from vidbw.studio.store import Store
from vidbw.studio.tasks import BackgroundTask, LatestOnly
from vidbw.studio.work import REPORTS, Command, Work
from vidbw.tracking.colours import PALETTE

TaskKind: TypeAlias = Literal["trial", "motion", "job"]

_OPEN_CLIPS = 2
_FILMSTRIP_SIDE = 320


class Studio:
    """The state of one launch. A `clip` is a name within `folder`, and frames count from 0.

    The page sends its `work` with each request. `first` is the clip that it opens at the start.
    """

    def __init__(self, folder: StudioFolder, first: str | None = None) -> None:
        self.folder = folder
        self._first = first and folder.name(folder.source(first))
        self._store = Store(folder)
        self._clips: dict[tuple[str, int], Clip] = {}
        self._tasks: dict[TaskKind, BackgroundTask] = {}
        self._motion: list[EncodedImage] = []
        self._previews, self._proposals = LatestOnly(), LatestOnly()
        self._opening, self._starting = Lock(), Lock()

    def about(self) -> dict[str, object]:
        """The settings that the page makes its controls from."""
        models = StylizeOptions, TrackOptions
        return {
            "folder": self.folder.root.name,
            "first": self._first,
            "settings": {
                name: schema
                for model in models
                for name, schema in model.model_json_schema()["properties"].items()
            },
            "look": list(StylizeSettings.model_fields),
            "curves": list(StencilOptions.model_fields),
            "reports": REPORTS,
            "presets": PRESETS,
            "layers": INTERMEDIATES,
            "colours": [f"#{bytes(colour).hex()}" for colour in PALETTE[1:]],
            "seconds": {"motion": previews.MOTION_SECONDS, "trial": previews.TRIAL_SECONDS},
        }

    def files(self, folder: str = ".") -> list[dict[str, str]]:
        """List a folder's entries, each with its `name`, `path` and `kind`."""
        return self.folder.listing(folder)

    def open(self, clip: str) -> dict[str, object]:
        """Return a clip's size, rate and length, its saved work, and the revision to `save` on."""
        name = self.folder.name(self.folder.source(clip))
        source = self._open_clip(name).whole
        work, revision = self._store.load(name, source.size)
        return {
            "clip": {
                "path": name,
                "name": source.path.name,
                "stem": stem_of(source.path),
                "size": source.size,
                "fps": source.fps,
                "count": source.count(),
                "is_still": source.is_still,
                "states_rate": source.states_rate,
                "outlines": self.folder.name(self._store.drawings(name).outlines),
            },
            "work": work.model_dump(mode="json"),
            "revision": revision,
        }

    def save(self, clip: str, work: Work, revision: int) -> dict[str, int]:
        """Store the work, unless it was saved since `revision`, and return the new revision."""
        return {"revision": self._store.save(self._name(clip), work, revision)}

    def frame(self, clip: str, number: Count) -> EncodedImage:
        """Return a frame of the source at full size, as JPEG."""
        return pictures.as_jpeg(self._open_clip(clip).cache.frame(number).pixels)

    def filmstrip(self, clip: str) -> EncodedImage:
        """Small frames, evenly spread, one above the other."""
        opened = self._open_clip(clip)
        samples = opened.samples(opened.whole) or [opened.cache.frame(0)]
        return pictures.as_jpeg(
            np.vstack([pictures.shrink_to_fit(s.pixels, _FILMSTRIP_SIDE) for s in samples])
        )

    def suggest(self, clip: str, work: Work) -> dict[str, int]:
        """Return the number of the frame that is best to outline."""
        opened = self._open_clip(clip)
        samples = opened.samples(opened.chosen(work))
        return {"frame": proposals.suggested_frame(samples) if samples else work.start}

    def propose(self, clip: str, work: Work, number: Count) -> object:
        """Return the shapes of what moves in a frame, or None if a newer request came first."""
        opened = self._open_clip(clip)
        samples, frame = opened.samples(opened.chosen(work)), opened.cache.frame(number)
        return self._proposals.run(partial(proposals.proposed_shapes, samples, frame))

    def cut_out(self, clip: str, number: Count, box: tuple[Count, Count, Count, Count]) -> object:
        """Return the shape of the object in a box: left, top, right and bottom, in pixels."""
        return proposals.cut_out(self._open_clip(clip).cache.frame(number).pixels, box)

    def thumbnail(self, clip: str, number: Count, preset: str) -> EncodedImage:
        """Return a small picture of a frame in a preset's look."""
        return previews.thumbnail(self._open_clip(clip).cache.frame(number), preset)

    def preview(
        self, clip: str, work: Work, number: Count, layer: str | None = None
    ) -> EncodedImage | None:
        """Return a frame stylized, or its `layer`. None if a newer request came first."""
        opened = self._open_clip(clip)
        options = previews.look_options(self.folder, opened, work)
        return self._previews.run(partial(previews.still, opened, work, options, number, layer))

    def lacks_subject(self, clip: str, work: Work) -> bool:
        """Return whether the look asks for a photograph's subject, and none is found."""
        opened = self._open_clip(clip)
        options = previews.look_options(self.folder, opened, work)
        is_sought = options.asks_for_subject and not work.uses_outlines
        return is_sought and opened.subject(options) is None

    def start_motion(self, clip: str, work: Work, first: Count, layer: str | None = None) -> object:
        """Start to stylize a few seconds from frame `first`, and return the task's status."""
        made: list[EncodedImage] = []
        self._motion = made
        opened = self._open_clip(clip)
        options = previews.look_options(self.folder, opened, work)
        make = partial(previews.motion, opened, work, options, first, layer, made.append)
        return self._start("motion", clip, make)

    def motion_frame(self, place: Count) -> EncodedImage | None:
        """Return a picture of the latest motion preview, from 0, or None if it is not made yet."""
        made = self._motion
        return made[place] if place < len(made) else None

    def start_trial(self, clip: str, work: Work, first: Count) -> object:
        """Start to track a few seconds from frame `first`, and return the task's status."""
        make = partial(previews.trial, self._open_clip(clip), work, first)
        return self._start("trial", clip, make)

    def start_job(self, clip: str, work: Work, command: Command, overwrite: bool = False) -> object:
        """Start to write the work's outputs, and return the task's status. One job runs at once."""
        request = ExportRequest(self.folder, self._name(clip), work, command, overwrite)
        job = request.job(self._store.write_drawings(request.clip, work))

        def run_job(progress: Progress) -> dict[str, object]:
            result = run(job, progress)
            outputs = [self.folder.explain(output) for output in job.outputs]
            return {"frames": result.frames, "summary": result.summary, "outputs": outputs}

        return self._start("job", clip, run_job)

    def task(self, kind: TaskKind) -> object:
        """Return the status of the latest task of a kind, or None if there has been none."""
        return self._tasks[kind].status() if kind in self._tasks else None

    def cancel(self, kind: TaskKind) -> None:
        """Ask the latest task of a kind to stop. A cancelled job leaves no output."""
        if kind in self._tasks:
            self._tasks[kind].cancel()

    def command(self, clip: str, work: Work, command: Command, overwrite: bool = False) -> str:
        """Return the job as text to paste into a shell."""
        request = ExportRequest(self.folder, self._name(clip), work, command, overwrite)
        return request.command_line(self._store.drawings(request.clip))

    def save_job(
        self, clip: str, work: Work, command: Command, name: str, overwrite: bool = False
    ) -> list[str]:
        """Write the job as a job file called `name`, and return the names of the files written."""
        request = ExportRequest(self.folder, self._name(clip), work, command, overwrite)
        return list(map(self.folder.name, request.save(name)))

    def close(self) -> None:
        """Cancel every task, wait for them to clean up, and close the clips."""
        for task in self._tasks.values():
            task.cancel()
        for task in self._tasks.values():
            task.wait()
        for clip in self._clips.values():
            clip.cache.close()

    def _name(self, clip: str) -> str:
        return self.folder.name(self.folder.path(clip))

    def _open_clip(self, name: str) -> Clip:
        """Open a clip, or find it open. One that has changed on disk is opened again."""
        path = self.folder.path(name)
        key = name, path.stat().st_mtime_ns if path.exists() else 0
        with self._opening:
            clip = self._clips.pop(key) if key in self._clips else Clip(self.folder.source(name))
            self._clips[key] = clip
            if len(self._clips) > _OPEN_CLIPS:
                self._clips.pop(next(iter(self._clips))).cache.close()
            return clip

    def _start(self, kind: TaskKind, clip: str, work: Callable[[Progress], object]) -> object:
        with self._starting:
            if (before := self._tasks.get(kind)) and before.state == "running":
                if kind == "job":
                    raise VidbwError("A job is running. Wait for it, or cancel it.")
                before.cancel()
                before.wait()
            self._tasks[kind] = BackgroundTask(clip, work, self.folder)
            return self._tasks[kind].status()
