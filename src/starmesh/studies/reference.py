"""The config reference, written from the models that validate a config.

python -m starmesh.studies.reference > docs/config.md
"""

import json
from copy import deepcopy
from typing import Any

from starmesh.studies.config import Study
from starmesh.studies.graphs.config import Source

INTRODUCTION = """# Config reference

Every key of a study's config file. [Studies](studies.md) shows them in use. Besides these keys,
`extends: FILE` starts from another config: mappings merge, other values replace, and `null` removes
a key. Paths are relative to the folder of the Snakefile.

This page is written by `python -m starmesh.studies.reference > docs/config.md`.
"""
TYPES = {"integer": "whole number", "string": "text", "boolean": "true or false"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def config_reference() -> str:
    schema = Study.model_json_schema()
    _share_source_keys(schema["$defs"])
    pending, sections = [schema], {}
    while pending:  # depth first, so that a section's models follow it
        model = pending.pop()
        if model["title"] not in sections:
            sections[model["title"]] = _section(model)
            pending += [
                schema["$defs"][name] for name in reversed(_references(model["properties"]))
            ]
    return "\n".join([INTRODUCTION, *sections.values()])


def _share_source_keys(models: dict[str, Any]) -> None:
    """State once the keys that all kinds of graph have, and refer to that from every family."""
    graphs = models["SchurStudy"]["properties"]["datasets"]["patternProperties"]
    kinds = deepcopy(next(iter(graphs.values())))
    for name in _references(kinds):
        shared = {key: models[name]["properties"].pop(key) for key in Source.model_fields}
    shared["kind"] = kinds | {"description": "A graph that has `use` takes no `kind`."}
    models["Source"] = {"title": "Source", "description": Source.__doc__, "properties": shared}
    for field in (field for model in models.values() for field in model["properties"].values()):
        if list(field.get("patternProperties", {}).values()) == [kinds]:
            field["patternProperties"] = {"": {"$ref": "Source"}}


def _section(model: dict[str, Any]) -> str:
    lines = [f"## {model['title']}", "", _one_line(model), ""]
    lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    for key, field in model["properties"].items():
        default = "" if field.get("default") in (None, "") else f"`{json.dumps(field['default'])}`"
        default = "required" if key in model.get("required", ()) else default.replace('"', "")
        meaning = _one_line(field).replace("|", r"\|")
        lines.append(f"| `{key}` | {_values(field)} | {default} | {meaning} |")
    return "\n".join([*lines, ""])


def _one_line(schema: dict[str, Any]) -> str:
    return " ".join(schema.get("description", "").split())


def _references(schema: Any) -> list[str]:
    if isinstance(schema, dict):
        own = [schema["$ref"].rpartition("/")[2]] if "$ref" in schema else []
        return own + _references(list(schema.values()))
    return (
        [name for item in schema for name in _references(item)] if isinstance(schema, list) else []
    )


def _values(field: dict[str, Any]) -> str:
    match field:
        case {"$ref": _}:
            name = _references(field)[0]
            return f"[{name}](#{name.lower()})"
        case {"anyOf": options} | {"oneOf": options}:
            return " or ".join(_values(one) for one in options if one.get("type") != "null")
        case {"enum": values}:
            return ", ".join(f"`{value}`" for value in values)
        case {"const": value}:
            return f"`{value}`"
        case {"prefixItems": items}:
            return f"[{', '.join(map(_values, items))}]"
        case {"items": item}:
            return f"one or a list: {_values(item)}"
        case {"patternProperties": patterns}:
            return f"by name: {_values(next(iter(patterns.values())))}"
        case {"additionalProperties": dict(item)}:
            return f"by name: {_values(item)}"
    limits = ", ".join(f"{sign} {field[key]:,}" for key, sign in BOUNDS.items() if key in field)
    return f"{TYPES.get(field['type'], field['type'])} {limits}".strip()


if __name__ == "__main__":
    print(config_reference(), end="")
