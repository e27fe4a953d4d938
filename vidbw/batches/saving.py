"""Write a job down as a job file."""

from pathlib import Path

import yaml

from vidbw.batches.folder import ProjectFolder
from vidbw.batches.jobfile import VERSION
from vidbw.jobs import Job
from vidbw.settings.media import MediaOptions
from vidbw.settings.stylize import PRESETS


def job_file_text(job: Job[MediaOptions], path: Path) -> str:
    """Return a job file to be saved at `path`, with only the settings that were given."""
    folder = ProjectFolder(path.parent)

    def relative(name: Path | str) -> str:
        whole = Path(name).absolute()
        text = folder.relative(str(whole.parent.resolve() / whole.name))
        return text + "/" * str(name).endswith(("/", "\\"))

    options = job.options.with_paths(lambda name: Path(relative(name)))
    given = options.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    preset = PRESETS.get(given.get("preset", ""), {})
    settings = {key: value for key, value in given.items() if value not in (preset.get(key), [])}
    entry = {options.command: relative(job.source), "output": list(map(relative, job.outputs))}
    return yaml.safe_dump(
        {"version": VERSION, "jobs": [entry | settings]},
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=1000,
    )
