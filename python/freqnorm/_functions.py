"""Each operation of the library's table as a function, with its signature and its docstring."""

import json
import textwrap
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from . import _native
from ._call import call

Described = dict[str, Any]

DESCRIPTION: Described = json.loads(_native.describe())
PARTS = ("volume", "reference", "mask")

# Where Python takes more than the text of a request.
NOTES = {
    "spacing": "Or a tuple with a size for each axis of the array, in their order.",
    "outputs": "Or a list of names.",
    "clip": "Or a pair, with None for a side that is left out.",
    "format": "With a path or an image, it makes the function return that file as bytes.",
}


def values_of(parameter: Described) -> str:
    if "choices" in parameter:
        values = "{" + ", ".join(map(repr, parameter["choices"])) + "}"
    elif "min" in parameter:
        kind = "int" if parameter["type"] == "integer" else "float"
        values = f"{kind} from {parameter['min']:.10g} to {parameter['max']:.10g}"
    else:
        values = "str"
    preset = parameter.get("preset_text", parameter.get("preset"))
    return values + (f", default: {preset}" if preset and parameter["name"] != "format" else ", optional")


def entry(heading: str, *sentences: str) -> str:
    text = " ".join(filter(None, sentences))
    return f"{heading}\n{textwrap.fill(text, 100, initial_indent='    ', subsequent_indent='    ')}"


def docstring_of(operation: Described) -> str:
    lines = [textwrap.fill(operation["summary"], 100), "", "Parameters", "----------"]
    for name, part in operation["parts"].items():
        optional = "" if part["required"] else ", optional"
        lines.append(entry(f"{name} : array, nibabel image or path{optional}", part["help"]))
    for parameter in operation["parameters"]:
        name, unit = parameter["name"], f"Unit: {parameter['unit']}." if "unit" in parameter else ""
        lines.append(entry(f"{name} : {values_of(parameter)}", parameter["help"], unit, NOTES.get(name, "")))
    lines.append(entry("return_info : bool", "Also return a dict with the channels and resolved parameters."))
    lines += ["", "Returns", "-------"]
    if operation["result"]["domain"] == "table":
        lines.append(entry("dict", "The table, with a NumPy array for each column."))
    else:
        lines.append(
            entry("array or image", "[channel, frame, z, y, x], less those of the first two that are 1.")
        )
    for channel in operation["result"]["channels"]:
        default = " (default)" if channel["default"] else ""
        lines.append(f"    - {channel['name']}{default}: {channel['description']}")
    return "\n".join(lines)


def signature_of(operation: Described) -> Signature:
    parts = [
        Parameter(
            name, Parameter.POSITIONAL_OR_KEYWORD, default=Parameter.empty if part["required"] else None
        )
        for name, part in operation["parts"].items()
    ]
    keywords = [
        Parameter(own["name"], Parameter.KEYWORD_ONLY, default=None) for own in operation["parameters"]
    ]
    return Signature([*parts, *keywords, Parameter("return_info", Parameter.KEYWORD_ONLY, default=False)])


def function_of(operation: Described) -> Callable[..., Any]:
    """Its keywords are left for the library to check, whose errors list the right ones."""
    name, part_names = operation["name"], tuple(operation["parts"])

    def function(*parts: Any, return_info: bool = False, **parameters: Any) -> Any:
        given = dict(zip(part_names, parts, strict=False))
        if len(parts) > len(part_names) or not given.keys().isdisjoint(parameters):
            raise TypeError(f"{name}() takes ({', '.join(part_names)}) once each, and all else by keyword")
        inputs = tuple([parameters.pop(part, given.get(part)) for part in PARTS])
        return call(name, inputs, parameters, return_info)

    function.__module__, function.__name__, function.__qualname__ = "freqnorm", name, name
    function.__doc__ = docstring_of(operation)
    function.__dict__["__signature__"] = signature_of(operation)
    return function


FUNCTIONS = {operation["name"]: function_of(operation) for operation in DESCRIPTION["operations"]}
