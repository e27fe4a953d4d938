"""The JSON Schema of job files, for editors. `python -m vidbw.batches.schema` prints it."""

import json
from typing import Any

from pydantic import BeforeValidator

from vidbw.batches.jobfile import COMMANDS, VERSION
from vidbw.settings.media import MediaOptions

_NAMES = {"type": ["string", "array"], "items": {"type": "string"}, "minItems": 1}
_SOURCES = _NAMES | {"description": "Videos, stills or folders of frames: names or globs."}
_OUTPUTS = _NAMES | {
    "description": "Files or folders/ to write; {stem} and {folder} stand for the source's."
}


def job_file_schema() -> dict[str, Any]:
    """Return a draft-07 schema, made from the installed settings."""
    settings = {command: {"$ref": f"#/definitions/{command}"} for command in COMMANDS}
    keys = {command: _keys(options) for command, options in COMMANDS.items()}
    jobs = [
        _mapping({command: _SOURCES} | _references(command, keys[command]), required=[command])
        for command in COMMANDS
    ]
    top = {
        "version": {"const": VERSION},
        "defaults": _mapping(settings, description="Settings for every job of a command."),
        "jobs": {"type": "array", "minItems": 1, "items": {"anyOf": jobs}},
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "vidbw job file",
        **_mapping(top, required=["jobs"]),
        "definitions": {command: _mapping(keys[command]) for command in COMMANDS},
    }


def _keys(options: type[MediaOptions]) -> dict[str, Any]:
    keys: dict[str, Any] = {"output": _OUTPUTS}
    for name, schema in options.model_json_schema()["properties"].items():
        del schema["title"]
        notes = {key: schema.pop(key) for key in ("description", "default") if key in schema}
        forms = schema.get("anyOf", [schema])
        if schema.get("type") == "array":
            # A lone value stands for a list, and some settings read further spellings.
            metadata = options.model_fields[name].metadata
            is_free = any(isinstance(item, BeforeValidator) for item in metadata)
            forms.append(
                {"type": ["array", "object", "string", "number"]} if is_free else schema["items"]
            )
        null = {"type": "null"}
        keys[name] = notes | {"anyOf": forms if null in forms else [*forms, null]}
    return keys


def _references(command: str, keys: dict[str, Any]) -> dict[str, Any]:
    return {key: {"$ref": f"#/definitions/{command}/properties/{key}"} for key in keys}


def _mapping(properties: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


if __name__ == "__main__":
    print(json.dumps(job_file_schema(), indent=1))
