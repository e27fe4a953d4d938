"""Read and write job files, whose keys are the fields of the commands' options."""

import difflib
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, get_args, get_origin

import yaml
from pydantic import ValidationError

from vidbw.batches.document import Node, read_document
from vidbw.batches.folder import ProjectFolder
from vidbw.io.outputs import SUFFIXES
from vidbw.jobs import Job
from vidbw.jobs.plan import LineError
from vidbw.settings.contours import ContoursOptions
from vidbw.settings.media import MediaOptions
from vidbw.settings.stylize import PRESETS, StylizeOptions
from vidbw.settings.track import TrackOptions

VERSION = 1
COMMANDS: dict[str, type[MediaOptions]] = {
    options.command: options for options in (StylizeOptions, ContoursOptions, TrackOptions)
}

_ENDINGS = "|".join(re.escape(suffix) for group in SUFFIXES.values() for suffix in group)
_RUN_TOGETHER = re.compile(rf"(?:{_ENDINGS})[,;\s]|/[,;\s]", re.IGNORECASE)


class Name(NamedTuple):
    """A path, glob or template, as it was typed."""

    text: str
    line: int


@dataclass(frozen=True, slots=True)
class Entry:
    """One item of `jobs`, with its defaults filled in."""

    line: int
    sources: list[Name]
    outputs: list[Name]
    options: MediaOptions


_Keys: TypeAlias = dict[str, Node]


def read_entries(path: Path) -> list[Entry]:
    """Return a job file's checked entries in order. No other file is looked at yet."""
    top = _keys(read_document(path), "a job file holds jobs: and, if you like, defaults:")
    _refuse_unknown(top, ("jobs", "defaults", "version"))
    if (version := top.get("version")) and version.value != str(VERSION):
        raise LineError(version.key_line, f"this vidbw reads version {VERSION} only. Upgrade it.")
    defaults = _defaults(top["defaults"]) if "defaults" in top else {}
    jobs = top.get("jobs")
    if not jobs or not isinstance(jobs.value, list) or not jobs.value:
        raise LineError(
            jobs.key_line if jobs else 1,
            "jobs: must list at least one job, each after a dash, as in '- stylize: clip.mp4'",
        )
    return [_entry(job, defaults) for job in jobs.value]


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


def _defaults(node: Node) -> dict[str, _Keys]:
    advice = "defaults go under their command, as in 'stylize: {preset: ink}'"
    sections = _keys(node, advice)
    _refuse_unknown(sections, COMMANDS, advice)
    defaults = {command: _keys(given, advice) for command, given in sections.items()}
    for command, keys in defaults.items():
        _refuse_unknown(keys, ["output", *COMMANDS[command].model_fields])
        # Each value must be sound even if unused; whether they fit together is up to the job.
        _options(COMMANDS[command], keys, whole_line=None)
    return defaults


def _entry(node: Node, defaults: dict[str, _Keys]) -> Entry:
    advice = f"a job names one of {', '.join(COMMANDS)}, as in '- stylize: clip.mp4'"
    keys = _keys(node, advice)
    commands = [key for key in keys if key in COMMANDS]
    if not commands:
        known = {key for options in COMMANDS.values() for key in options.model_fields}
        _refuse_unknown(keys, [*COMMANDS, "output", *sorted(known)], advice)
    if len(commands) != 1:
        raise LineError(keys[commands[1]].key_line if commands else node.line, advice)
    command = commands[0]
    _refuse_unknown(keys, [command, "output", *COMMANDS[command].model_fields])
    keys = defaults.get(command, {}) | keys
    if "output" not in keys:
        raise LineError(node.line, "the job has no output. Add one, as in 'output: out/{stem}.mp4'")
    options = _options(COMMANDS[command], keys, whole_line=node.line)
    assert options is not None
    return Entry(node.line, _names(command, keys), _names("output", keys), options)


def _keys(node: Node, advice: str) -> _Keys:
    if node.is_blank or node.is_null:
        return {}
    if not isinstance(node.value, dict):
        raise LineError(node.line, advice)
    return node.value


def _refuse_unknown(keys: _Keys, known: Collection[str], advice: str = "") -> None:
    for key, given in keys.items():
        if key not in known:
            reason = f"unknown key {key[:80]!r}; did you mean {_nearest(key, known)!r}?"
            raise LineError(given.key_line, f"{reason}\n{advice}".strip())


def _nearest(text: str, names: Collection[str]) -> str:
    return difflib.get_close_matches(text[:80].lower(), names, n=1, cutoff=0)[0]


def _names(key: str, keys: _Keys) -> list[Name]:
    node, names = keys[key], []
    for item in node.value if isinstance(node.value, list) and node.value else [node]:
        if not isinstance(item.value, str) or not item.value or item.is_null:
            raise LineError(node.key_line, f"{key}: give a name, or a list of names")
        if key == "output" and item.is_plain and _RUN_TOGETHER.search(item.value):
            raise LineError(
                item.line,
                f"output: {item.value[:200]!r} looks like several names.\n"
                "Write them as a [list], or put one such name in quotes.",
            )
        names.append(Name(item.value, item.line))
    return names


def _options(kind: type[MediaOptions], keys: _Keys, whole_line: int | None) -> MediaOptions | None:
    """Settings that do not fit together are a fault at `whole_line`, if there is one."""
    fields = kind.model_fields
    values: dict[str, Any] = {}
    for key, given in keys.items():
        if key in fields and not given.is_null:
            values[key] = _as_meant(_data(key, given), fields[key].annotation)
    try:
        return kind(**values)
    except ValidationError as error:
        first = error.errors()[0]
    reason = re.sub(
        r"(?<!\S)--([a-z-]+)", lambda flag: flag[1].replace("-", "_"), kind.explain(first)
    )
    if first["type"] == "literal_error":
        choices = re.findall("'([^']*)'", first["ctx"]["expected"])
        reason += f"; did you mean {_nearest(str(first['input']), choices)!r}?" if choices else ""
    culprit = keys.get(str(first["loc"][0])) if first["loc"] else None
    if line := culprit.key_line if culprit else whole_line:
        raise LineError(line, reason[:400])
    return None


def _as_meant(value: Any, annotation: object) -> Any:
    """One value stands for a list of one, and a choice may be in capitals."""
    if isinstance(value, str) and get_origin(annotation) is tuple:
        return [value]
    if isinstance(value, str) and Literal in map(get_origin, (annotation, *get_args(annotation))):
        return value.lower()
    return value


def _data(key: str, node: Node, *, in_list: bool = False) -> Any:
    if isinstance(node.value, dict):
        return {name: _data(key, it) for name, it in node.value.items()}
    if isinstance(node.value, list):
        return [_data(key, item, in_list=True) for item in node.value]
    if not node.value.strip():
        raise LineError(
            node.key_line or node.line,
            f"{key}: has no value. Give one, or null for the default.\n"
            "A # begins a comment, so a colour needs quotes: '#203040'",
        )
    # Only numbers tell a list of coordinates from a list of names.
    if in_list and node.is_plain and re.fullmatch(r"[-+]?(\d{1,15}\.?\d*|\.\d+)", node.value):
        return float(node.value) if "." in node.value else int(node.value)
    return node.value
