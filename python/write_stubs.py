"""Prints freqnorm/__init__.pyi, from the built package's table of operations."""

import textwrap

from freqnorm._functions import DESCRIPTION, Described, docstring_of

HEAD = """\
import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ._call import run as run
from ._contexts import configure as configure
from ._contexts import trim as trim

class _Shaped(Protocol):
    @property
    def shape(self) -> Any: ...

_Path = str | os.PathLike[str]
_Input = _Shaped | _Path
_Volume = TypeVar("_Volume", bound=_Shaped)

__version__: str
"""
PLAIN_TYPES = {"integer": "int", "real": "float", "text": "str"}
WIDER_TYPES = {
    "spacing": "float | Sequence[float] | NDArray[Any]",
    "outputs": "str | Sequence[str]",
    "clip": "str | tuple[float | None, float | None]",
}


def type_of(parameter: Described) -> str:
    if "choices" in parameter:
        return f"Literal{parameter['choices']}"
    return WIDER_TYPES.get(parameter["name"], PLAIN_TYPES[parameter["type"]])


def overload(operation: Described, volume: str, result: str, *, is_plain: bool) -> str:
    """A plain call has neither `format` nor `return_info`, which change what it returns."""
    arguments = [
        f"{name}: {volume if name == 'volume' else '_Input'}"
        + ("" if part["required"] or (name, volume) == ("volume", "_Volume") else " | None = None")
        for name, part in operation["parts"].items()
    ]
    arguments.append("*")
    for parameter in operation["parameters"]:
        if not is_plain or parameter["name"] != "format":
            arguments.append(f"{parameter['name']}: {type_of(parameter)} | None = None")
    arguments.append(f"return_info: {'Literal[False]' if is_plain else 'bool'} = False")
    docstring = textwrap.indent(f'"""{docstring_of(operation)}\n"""', "    ")
    return f"@overload\ndef {operation['name']}({', '.join(arguments)}) -> {result}:\n{docstring}\n"


def main() -> None:
    print(HEAD)
    for operation in DESCRIPTION["operations"]:
        if operation["result"]["domain"] == "table":
            plain = {"_Input": "dict[str, Any]"}
        else:
            plain = {"_Path": "NDArray[Any]"}
            if operation["parts"]:
                plain |= {"np.ndarray[Any, Any]": "NDArray[Any]", "_Volume": "_Volume"}
        for volume, result in plain.items():
            print(overload(operation, volume, result, is_plain=True))
        print(overload(operation, "_Input", "Any", is_plain=False))


if __name__ == "__main__":
    main()
