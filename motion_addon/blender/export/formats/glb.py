"""Add animations to a binary glTF 2.0 file."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from ....core.animation import clip
from ....core.geometry.vectors import Array
from . import tracks
from .tracks import Y_UP, Contents

_HEADER, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")
_FLOAT = 5126
_PATHS = "translation", "rotation", "scale"
# Blender's exporter turns the axes of every node to Y up, except for these.
_KEPT_AXES = dict.fromkeys(("BONE", "CAMERA", "LIGHT"), np.eye(3))


def with_clips(still: bytes, contents: Contents, title: str, metres: float) -> bytes:
    """`metres` is the length of one of Blender's units."""
    file = _File(still)
    gltf, timeline = file.gltf, contents.timeline
    indices = _node_indices(gltf, contents)
    channels: list[tuple[int, str, Array, Array | None]] = []
    for node, motion, keyed in tracks.transforms(contents, Y_UP, _KEPT_AXES, Y_UP.T):
        index = indices[node.obj.name, node.bone]
        parts = motion.location, np.roll(motion.rotation, -1, axis=1), motion.scale
        channels += [(index, _PATHS[part], parts[part], None) for part in keyed]
        if not node.bone:
            gltf["nodes"][index] |= {
                p: rows[0].tolist() for p, rows in zip(_PATHS, parts, strict=True)
            }
    for node in contents.nodes:
        if node.morph and not clip.is_still(node.morph.weights):
            index = indices[node.obj.name, ""]
            if "mesh" in gltf["nodes"][index]:
                channels.append((index, "weights", node.morph.weights, node.morph.samples))
    for span in timeline.spans if channels else ():
        animation: dict[str, Any] = {"name": span.name, "channels": [], "samplers": []}
        for number, (index, path, rows, samples) in enumerate(channels):
            seconds, values = tracks.keys(timeline, span, rows, samples)
            output = file.accessor(values.reshape(-1, 1) if path == "weights" else values)
            times = file.accessor(seconds[:, None], with_bounds=True)
            animation["samplers"].append(
                {"input": times, "output": output, "interpolation": "LINEAR"}
            )
            animation["channels"].append(
                {"sampler": number, "target": {"node": index, "path": path}}
            )
        gltf.setdefault("animations", []).append(animation)
    for item in (item for kind in ("nodes", "meshes", "skins") for item in gltf.get(kind, ())):
        item["name"] = contents.renamed(item.get("name", ""))
    gltf["scenes"][0]["name"] = title if len(timeline.spans) > 1 else timeline.spans[0].name
    for owner, name in _distances(gltf):
        owner[name] *= metres
    return file.encoded()


class _File:
    def __init__(self, data: bytes) -> None:
        start = _HEADER.size + _CHUNK.size
        end = start + _CHUNK.unpack_from(data, _HEADER.size)[0]
        self.gltf = json.loads(data[start:end])
        self._buffer = bytearray(data[end + _CHUNK.size :])
        self._accessors: dict[tuple[bytes, int, bool], int] = {}

    def accessor(self, rows: Array, *, with_bounds: bool = False) -> int:
        """The index of an accessor for these rows. Equal arrays share one."""
        rows = rows.astype("<f4")
        data, width = rows.tobytes(), rows.shape[1]
        if (key := (data, width, with_bounds)) not in self._accessors:
            views, accessors = (self.gltf.setdefault(n, []) for n in ("bufferViews", "accessors"))
            accessor: dict[str, Any] = {
                "bufferView": len(views),
                "componentType": _FLOAT,
                "count": len(rows),
            }
            if with_bounds:
                accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
            self._accessors[key] = len(accessors)
            accessors.append(accessor | {"type": f"VEC{width}" if width > 1 else "SCALAR"})
            views.append({"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data)})
            self._buffer += data
        return self._accessors[key]

    def encoded(self) -> bytes:
        if self._buffer:
            self.gltf["buffers"] = [{"byteLength": len(self._buffer)}]
        text = json.dumps(self.gltf, separators=(",", ":")).encode()
        chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": bytes(self._buffer)}
        body = b"".join(
            _CHUNK.pack(len(data), kind) + data for kind, data in chunks.items() if data
        )
        return _HEADER.pack(b"glTF", 2, _HEADER.size + len(body)) + body


def _node_indices(gltf: dict[str, Any], contents: Contents) -> dict[tuple[str, str], int]:
    """By the unique name of an object, and a bone's name or ""."""
    indices = {}
    pending = [(index, "") for index in gltf["scenes"][0]["nodes"]]
    for index, above in pending:
        node = gltf["nodes"][index]
        name = node.get("name", "")
        key = (name, "") if name in contents.names else (above, name)
        indices[key] = index
        pending += [(child, key[0]) for child in node.get("children", ())]
    return indices


def _distances(gltf: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """The lengths that their node's scale does not affect."""
    owners = [camera[camera["type"]] for camera in gltf.get("cameras", ())]
    owners += gltf.get("extensions", {}).get("KHR_lights_punctual", {}).get("lights", ())
    for owner in owners:
        yield from ((owner, n) for n in ("znear", "zfar", "xmag", "ymag", "range") if n in owner)
