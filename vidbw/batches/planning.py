"""Turn a job file's entries into one task for each source."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from vidbw.batches.document import Fault
from vidbw.batches.folder import Folder
from vidbw.batches.globs import Match, find
from vidbw.batches.jobfile import Entry, Name
from vidbw.batches.tasks import Target, Task
from vidbw.errors import UsageError
from vidbw.io.outputs import FRAME_MARK, Kind, kind_of
from vidbw.jobs.plan import stem_of
from vidbw.settings.base import PLACEHOLDER, is_per_input
from vidbw.settings.contours import ContoursOptions
from vidbw.settings.media import MediaOptions


def tasks_of(entry: Entry, folder: Folder, own: Collection[str]) -> list[Task]:
    """`own` holds the batch's own files and folders, which globs pass over."""
    matches = {match.path: match for name in entry.sources for match in _find(name, folder, own)}
    kinds = [_kind(name, entry.options.command, folder) for name in entry.outputs]
    with _at(entry.line):
        options = entry.options.with_paths(lambda path: Path(folder.spelled(str(path))))
    tasks = []
    if len(matches) > 1 and (saver := _model_saver(options, entry.line, folder)):
        tasks.append(saver)
        options = options.model_copy(update={"save_model": None})
    _, later = options.shared_by_inputs() or (None, options)
    shared = None if _has_placeholders(later) else _placed(later, folder, {})
    outputs = [(str(kind.path), kind.pattern) for kind in kinds]
    for place, match in enumerate(matches.values()):
        words = {"stem": stem_of(Path(match.path)), "folder": match.subfolder}
        if any(FRAME_MARK in word for word in words.values()):
            raise Fault(entry.line, f"{match.path}: its name holds {FRAME_MARK}. Rename it.")
        targets = [
            Target(folder.absolute(_filled(path, words)), pattern and _filled(pattern, words))
            for path, pattern in outputs
        ]
        own_options = later if place else options
        placed = shared if shared and own_options is later else _placed(own_options, folder, words)
        tasks.append(_task(entry.line, match.path, targets, placed))
    return tasks


def _find(name: Name, folder: Folder, own: Collection[str]) -> list[Match]:
    with _at(name.line):
        found = list(find(folder.spelled(name.text), folder.path))
        if not found:
            raise UsageError(f"{name.text}: matches no file or folder, seen from {folder.path}")
        if sources := [match for match in found if match.is_named or match.path not in own]:
            return sources
        raise UsageError(
            f"{name.text}: matches only what this batch wrote. "
            "To work on its outputs, use another job file."
        )


def _kind(output: Name, command: str, folder: Folder) -> Kind:
    with _at(output.line):
        kind = kind_of(folder.spelled(output.text))
        if command == "track":
            is_possible = kind.suffix == ".png" if kind.is_sequence else kind.content != "curves"
        else:
            is_possible = kind.content != "tracks"
        if not is_possible:
            raise UsageError(f"{output.text}: {command} cannot write this kind of output")
        if "{folder}" in Path(output.text).name and not output.text.endswith(("/", "\\")):
            raise UsageError(f"{output.text}: {{folder}} stands for folders, so a / must follow")
    return kind


def _model_saver(options: MediaOptions, line: int, folder: Folder) -> Task | None:
    """What many sources learn from the same examples is saved by a task of its own.

    Its source is an example's photograph, so that the model depends on no other file being sound.
    """
    if not isinstance(options, ContoursOptions) or not (options.example and options.save_model):
        return None
    if _has_placeholders(options):
        return None
    whole = _placed(options.model_copy(update={"start": None, "end": None}), folder, {})
    return _task(line, folder.absolute(str(options.example[0][0])), [], whole)


def _task(line: int, source: str, targets: list[Target], options: MediaOptions) -> Task:
    targets += [Target(str(path), is_option=True) for path in options.paths("output")]
    return Task(line, source, targets, options, [str(path) for path in options.paths("input")])


def _has_placeholders(options: MediaOptions) -> bool:
    return is_per_input(*options.paths("input"), *options.paths("output"))


def _placed(options: MediaOptions, folder: Folder, words: dict[str, str]) -> MediaOptions:
    return options.with_paths(lambda path: Path(folder.absolute(_filled(str(path), words))))


def _filled(template: str, words: dict[str, str]) -> str:
    """In one pass, and before the job file's folder is added: braces in names stay as they are."""
    return PLACEHOLDER.sub(lambda placeholder: words[placeholder[1]], template)


@contextmanager
def _at(line: int) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise Fault(line, str(error)) from None
