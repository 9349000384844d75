"""The JSON Schema of a config file, for editors and for Snakemake's workflow catalogue.

Pydantic describes settings as the models hold them. This describes them as users write them.
"""

import json
from typing import Any

import yaml

from starmesh.studies.config import Study
from starmesh.studies.graphs.config import KINDS, Source

HEADER = "# `make reference` writes this file from the models in starmesh.studies.\n"
Schema = dict[str, Any]


def config_schema() -> str:
    """The schema as YAML. A key may be absent or null, since `extends` can supply or remove it."""
    schema = Study.model_json_schema()
    sources = {model.__name__ for model in KINDS.values()}
    for model in (schema, *schema["$defs"].values()):
        _rewrite(model, has_axes=model["title"] in sources)
    extends = {"type": "string", "description": "A config file to start from."}
    schema["properties"] = {"extends": extends} | schema["properties"]
    schema["anyOf"] = [{"required": ["output"]}, {"required": ["extends"]}]
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema
    unshared = json.loads(json.dumps(schema))  # or YAML would have anchors
    return HEADER + yaml.safe_dump(
        unshared, sort_keys=False, allow_unicode=True, width=100, default_flow_style=None
    )


def _rewrite(model: Schema, has_axes: bool) -> None:
    keys, required = model["properties"], model.pop("required", [])
    for key, field in keys.items():
        notes = {note: field.pop(note) for note in ("description", "default") if note in field}
        field.pop("title", None)
        options = _as_written(field)
        if has_axes and key not in {*Source.model_fields, "kind"} - {"lengths"}:
            options = [*options, {"type": "array", "items": _any_of(options)}]
        keys[key] = notes | _any_of([*options, {"type": "null"}])
    if has_axes and "n" in keys:
        keys["vertices"] = keys["n"]
    if "use" in required:
        model["required"] = ["use"]
        model["type"] = ["string", "object"] if "label" in keys else "object"


def _as_written(field: Schema) -> list[Schema]:
    """The forms of a value, null aside."""
    match field:
        case {"anyOf": options} | {"oneOf": options}:
            return [form for one in options for form in _as_written(one)]
        case {"type": "null"}:
            return []
        case {"items": item} if "prefixItems" not in field:
            return [*_as_written(item), field | {"items": _any_of(_as_written(item))}]
        case {"patternProperties": patterns}:
            [(pattern, value)] = patterns.items()
            entry = _any_of([*_as_written(value), {"type": "null"}])
            names = {"propertyNames": {"pattern": pattern}}
            return [{"type": "object", **names, "additionalProperties": entry}]
        case {"additionalProperties": dict(value)}:
            entry = _any_of([*_as_written(value), {"type": "null"}])
            return [{"type": "object", "additionalProperties": entry}]
    return [field]


def _any_of(options: list[Schema]) -> Schema:
    return options[0] if len(options) == 1 else {"anyOf": options}
