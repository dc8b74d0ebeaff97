"""One call: keywords to the library's parameters, inputs to arrays or files, and the result back."""

import json
from typing import Any

import numpy as np

from . import _files, _host_memory, _native
from ._contexts import CONTEXTS
from ._frameworks import framework_of

Settings = list[tuple[str, str]]


def is_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0


def text_of(value: Any) -> str:
    if is_sequence(value):
        return ",".join("" if item is None else text_of(item) for item in value)
    return str(value.item() if hasattr(value, "item") else value)


def spacing_settings(spacing: Any, volume: Any, frames: str | None) -> Settings:
    """A size for each axis of the array or the image, in their order. That of frames has none."""
    if _files.is_image(volume):
        names = ["dx", "dy", "dz"][: volume.ndim]
    else:
        axes = 2 if frames == "slices" and len(spacing) == 2 else getattr(volume, "ndim", 3)
        names = ["dz", "dy", "dx"][-axes:]
    if len(spacing) != len(names):
        raise ValueError(f"spacing must be one number, or ({', '.join(names)}), not {len(spacing)} numbers")
    return list(zip(names, map(text_of, spacing), strict=True))


def settings_of(parameters: dict[str, Any], volume: Any, frames: str | None) -> Settings:
    settings = []
    for name, value in parameters.items():
        if isinstance(value, dict):
            settings += settings_of({f"{name}.{key}": own for key, own in value.items()}, volume, frames)
        elif name == "spacing" and is_sequence(value):
            settings += spacing_settings(value, volume, frames)
        elif value is not None:
            settings.append((name, text_of(value)))
    return settings


def with_arrays(members: dict[str, Any]) -> dict[str, Any]:
    """A table's lists of numbers as arrays, with NaN for null."""
    for name, value in members.items():
        if isinstance(value, list) and name != "frames":
            members[name] = np.array(value, float if None in value else None)
    return members


def on_arrays(operation: str, parts: tuple, parameters: dict[str, Any], wants_info: bool) -> tuple[Any, str]:
    frames = parameters.pop("frames", None)
    sources: list[Any] = [None, None, None]
    volume = leader = None  # the job runs on the GPU and the stream of the first array that has one
    for index, part in enumerate(parts):
        if part is None:
            continue
        if not (framework := framework_of(part.__class__)):
            raise TypeError(
                f"beside an array, the other inputs must be arrays too, not {type(part).__name__}"
            )
        array = framework(part)
        sources[index] = array.source
        volume = volume or array
        if array.device is not None:
            leader = leader or array
            if array.stream != leader.stream:
                array.wait()
    result, info = _native.run_on_arrays(
        CONTEXTS.of(leader.device if leader else None, parameters.get("engine")),
        operation,
        settings_of(parameters, parts[0], frames),
        tuple(sources),
        frames,
        volume.allocate if volume else _host_memory.allocate,
        leader.stream if leader else 0,
        wants_info,
    )
    if isinstance(result, str):
        return json.loads(result, object_hook=with_arrays), info
    return volume.adopt(result) if volume else result, info


def on_files(operation: str, parts: tuple, parameters: dict[str, Any], wants_info: bool) -> tuple[Any, str]:
    volume, wants_file = parts[0], parameters.get("format") is not None
    files = tuple(None if part is None else _files.file_of(part, volume) for part in parts)
    (file, media_type), info = _native.run_on_files(
        CONTEXTS.of(None, parameters.get("engine")),
        operation,
        settings_of(parameters, volume, parameters.get("frames")),
        files,
        tuple(map(_files.name_of, parts)),
        None if wants_file else _files.result_name(volume),
        wants_info,
    )
    if media_type == "application/json":
        return json.loads(file, object_hook=with_arrays), info
    return bytes(file) if wants_file else _files.result_of(file, volume), info


def run(
    operation: str,
    volume: Any = None,
    reference: Any = None,
    mask: Any = None,
    *,
    return_info: bool = False,
    **parameters: Any,
) -> Any:
    """Runs an operation by its name, or a chain such as "filter,monogenic".

    A parameter that several steps take goes in a dict under its step's name, as in
    `run("filter,whiten", volume, filter={"lowpass": 4})`.
    """
    return call(operation, (volume, reference, mask), parameters, return_info)


def call(operation: str, parts: tuple, parameters: dict[str, Any], return_info: bool) -> Any:
    way = on_arrays if parts[0] is None or framework_of(parts[0].__class__) else on_files
    result, info = way(operation, parts, parameters, return_info)
    return (result, json.loads(info)) if return_info else result
