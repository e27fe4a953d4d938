"""Lay out `--help` so that the few flags that matter come first."""

from collections import defaultdict
from typing import TYPE_CHECKING

from cyclopts.help import DefaultFormatter, HelpEntry, HelpPanel

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions

_SECTIONS = {
    "Start here": "--output --preset --example --find --outlines --frame",
    "The look": "--style --brightness --threshold --radius --speckle --resolution --temporal "
    "--scribbles --method --line-width --soft --overlay",
    "The subject": "--subject --background",
    "Colours": "--ink-colour --paper-colour --accent --invert --binary",
    "Curves and stencils": "--width --smoothing --bridges --min-feature",
    "Counting": "--line --zone --summary --events",
    "Tracked people": "--people --outlines --frame --trust-outlines --ignore --model",
    "Learning": "--detections --trust-outlines --ignore --model --save-model",
    "Range and files": "--start --end --fps --overwrite --quiet",
}
_THE_REST = "Fine tuning"
_VALUES = {
    "--output": "OUT...",
    "--start": "WHEN",
    "--end": "WHEN",
    "--example": "PHOTO DRAWING...",
    "--find": "KIND[,KIND]",
    "--ignore": "REGION...",
    "--subject": "WHICH...",
    "--line": "NAME=POINTS...",
    "--zone": "NAME=POINTS...",
    **dict.fromkeys(("--ink-colour", "--paper-colour", "--accent"), "COLOUR"),
    **dict.fromkeys(("--width", "--min-feature"), "LENGTH"),
    "--scheduler": "ADDRESS",
}


class SectionedHelp(DefaultFormatter):
    """The settings classes give one long list of flags. This sorts it under headings."""

    def __call__(self, console: "Console", options: "ConsoleOptions", panel: HelpPanel) -> None:
        entries = [_plain(entry) for entry in panel.entries]
        flags = {_flag(entry) for entry in entries}
        if "--output" not in flags:
            super().__call__(console, options, panel.copy(entries=entries))
            return
        headings = _headings(has_people_as_extra="--people" in flags)
        sections = defaultdict(list)
        for entry in entries:
            sections[headings.get(_flag(entry), _THE_REST)].append(entry)
        for title in (*_SECTIONS, _THE_REST):
            if title in sections:
                super().__call__(console, options, panel.copy(title=title, entries=sections[title]))


def _headings(has_people_as_extra: bool) -> dict[str, str]:
    """The flags of tracking are the heart of `track`, but only an extra of `stylize`."""
    titles = [title for title in _SECTIONS if title != "Tracked people"]
    titles += ["Tracked people"] * has_people_as_extra
    return {flag: title for title in titles for flag in _SECTIONS[title].split()}


def _plain(entry: HelpEntry) -> HelpEntry:
    """Leave out what goes without saying: empty defaults, and the --no- forms of switches."""
    return entry.copy(
        default=None if entry.default in ("()", "False") else entry.default,
        negative_names=(),
        metavar=_VALUES.get(_flag(entry), entry.metavar),
    )


def _flag(entry: HelpEntry) -> str:
    return next(iter(entry.positive_names), "")
