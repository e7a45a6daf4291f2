"""Add animation stacks to an FBX file, in the form that Blender's exporter gives its own."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ....core.animation import clip
from ....core.geometry import quaternions, rotation_modes
from ....core.geometry.vectors import Array
from ..motion import Node, Span, Timeline
from . import tracks
from .fbx_binary import File, Id, Record, encoded
from .tracks import Y_UP, Contents

_TICKS_PER_SECOND = 46_186_158_000
_CENTIMETRES_PER_METRE = 100
_CLASS = "\0\1"
"""This comes between an object's name and its class."""
_TRANSFORMS = {"Lcl Translation": "T", "Lcl Rotation": "R", "Lcl Scaling": "S"}
# In FBX a camera looks along X, and a light against Y.
_AXES = {
    "CAMERA": np.array([[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0]]),
    "LIGHT": Y_UP.T,
}
_KEY_VERSION = 4008
_LINEAR = encoded(np.array([1 << 2 | 1 << 8 | 1 << 13 | 1 << 14], np.int32))
# No slopes, and the tangent weights that Blender writes, packed into the bits of one float.
_TANGENTS = encoded(np.array([0, 0, 3903 << 16 | 3903, 0], np.int32).view(np.float32))


class _Channel(NamedTuple):
    target: Id
    property: str
    rows: Array
    samples: Array | None = None


def with_clips(still: bytes, contents: Contents, stems: Mapping[str, str], metres: float) -> bytes:
    """`metres` is the length of one of Blender's units. `stems` are replaced in textures' paths."""
    file = File(still)
    scene = _Scene(file.root)
    models = scene.models(contents)
    channels = []
    root = _CENTIMETRES_PER_METRE * metres * Y_UP
    for node, motion, keyed in tracks.transforms(contents, root, _AXES, np.eye(3)):
        model = models[node.obj.name, node.bone]
        parts = motion.location, _euler_degrees(motion.rotation, contents.timeline), motion.scale
        for part, (name, rows) in enumerate(zip(_TRANSFORMS, parts, strict=True)):
            if part in keyed:
                channels.append(_Channel(model, name, rows))
            if part in keyed or not node.bone:
                scene.set_transform(model, name, None if node.bone else rows[0], part in keyed)
    others = (c for n in contents.nodes for c in _data_channels(scene, n, models[n.obj.name, ""]))
    channels += {channel.target: channel for channel in others}.values()
    for span in contents.timeline.spans if channels else ():
        scene.add_stack(span, contents.timeline, channels)
    scene.count_objects()
    scene.rename(contents, stems)
    return file.encoded()


def _euler_degrees(rotation: Array, timeline: Timeline) -> Array:
    matrices = quaternions.to_matrix(rotation)
    clips = [span.samples for span in timeline.spans] if len(rotation) > 1 else [slice(1)]
    start = rotation_modes.encode("XYZ", matrices[:1], np.zeros((1, 3)))[0]
    paths = [rotation_modes.encode_path("XYZ", matrices[samples], start) for samples in clips]
    return np.asarray(np.degrees(np.concatenate(paths)))


def _data_channels(scene: _Scene, node: Node, model: Id) -> Iterator[_Channel]:
    if node.lenses is not None and not clip.is_still(node.lenses):
        for camera in scene.below(model, "NodeAttribute"):
            yield _Channel(camera, "FocalLength", node.lenses[:, None])
    if node.morph and not clip.is_still(node.morph.weights):
        shapes = scene.below(model, "Geometry", "Deformer", "Deformer")
        by_name = {
            scene.name(s): s for s in shapes if scene.objects[s].text(2) == "BlendShapeChannel"
        }
        for column, key in enumerate(node.obj.data.shape_keys.key_blocks[1:]):
            if key.name in by_name:
                percent = 100 * node.morph.weights[:, column, None]
                yield _Channel(by_name[key.name], "DeformPercent", percent, node.morph.samples)


class _Scene:
    """The file's objects, and the connections from each to the one that it belongs to."""

    def __init__(self, root: Record) -> None:
        self._root = root
        self._objects, self._connections = root.child("Objects"), root.child("Connections")
        self.objects = {Id(record.number(0)): record for record in self._objects.children}
        self._below: dict[int, list[Id]] = {}
        for link in self._connections.children:
            self._below.setdefault(link.number(2), []).append(Id(link.number(1)))
        self._new_ids = map(Id, itertools.count(max(self.objects) + 1))

    def name(self, identity: Id) -> str:
        return self.objects[identity].text(1).partition(_CLASS)[0]

    def below(self, identity: Id, *kinds: str) -> list[Id]:
        """The objects that are reached through one object of each of these kinds in turn."""
        found = [identity]
        for kind in kinds:
            linked = (each for above in found for each in self._below.get(above, ()))
            found = [each for each in linked if self.objects[each].name == kind]
        return found

    def models(self, contents: Contents) -> dict[tuple[str, str], Id]:
        """By the unique name of an object, and a bone's name or ""."""
        found = {}
        pending = [(model, "") for model in self.below(Id(0), "Model")]
        for model, above in pending:
            name = self.name(model)
            key = (name, "") if name in contents.names else (above, name)
            found[key] = model
            pending += [(child, key[0]) for child in self.below(model, "Model")]
        return found

    def set_transform(self, model: Id, name: str, values: Array | None, is_keyed: bool) -> None:
        """Without values, it keeps those that it has."""
        properties = self.objects[model].child("Properties70")
        entry = next((entry for entry in properties.children if entry.text(0) == name), None)
        default = float(name == "Lcl Scaling")
        entry = entry or properties.add("P", name, name, "", "", default, default, default)
        entry.values[3] = encoded("A+" if is_keyed else "A")
        if values is not None:
            entry.values[4:] = map(encoded, values.tolist())

    def add_stack(self, span: Span, timeline: Timeline, channels: list[_Channel]) -> None:
        start, end = map(Id, _ticks(timeline.seconds[span.samples][[0, -1]]).tolist())
        stack, record = self._new("AnimationStack", span.name, "AnimStack")
        times = record.add("Properties70", has_list=True)
        for kind in ("Local", "Reference"):
            times.add("P", f"{kind}Start", "KTime", "Time", "", start)
            times.add("P", f"{kind}Stop", "KTime", "Time", "", end)
        layer, _ = self._new("AnimationLayer", span.name, "AnimLayer")
        self._connections.add("C", "OO", layer, stack)
        for channel in channels:
            self._add_curves(layer, channel, *tracks.keys(timeline, span, *channel[2:]))
        take = self._root.child("Takes").add("Take", span.name)
        take.add("FileName", f"{span.name}.tak")
        take.add("LocalTime", start, end)
        take.add("ReferenceTime", start, end)

    def count_objects(self) -> None:
        """Readers expect the number of objects of each kind to be declared."""
        definitions = self._root.child("Definitions")
        total = definitions.child("Count")
        added = Counter(record.name for record in self._objects.children[len(self.objects) :])
        total.values = [encoded(total.number(0) + added.total())]
        for kind, count in added.items():
            definitions.add("ObjectType", kind).add("Count", count)

    def rename(self, contents: Contents, stems: Mapping[str, str]) -> None:
        for record in self.objects.values():
            record.values[1] = encoded(contents.renamed(record.text(1)))
            holders = [record] if record.name in {"Texture", "Video"} else []
            for holder in holders:
                holders += holder.children
                for index, (old, new) in itertools.product(
                    range(len(holder.values)), stems.items()
                ):
                    if holder.values[index].startswith(b"S"):
                        holder.values[index] = encoded(holder.text(index).replace(old, new))

    def _add_curves(self, layer: Id, channel: _Channel, seconds: Array, values: Array) -> None:
        name = channel.property
        node, record = self._new("AnimationCurveNode", _TRANSFORMS.get(name, name), "AnimCurveNode")
        defaults = record.add("Properties70")
        self._connections.add("C", "OO", node, layer)
        self._connections.add("C", "OP", node, channel.target, name)
        times, count = encoded(_ticks(seconds)), encoded(np.array([len(seconds)], np.int32))
        for part, column in zip("XYZ" if name in _TRANSFORMS else [name], values.T, strict=True):
            defaults.add("P", f"d|{part}", "Number", "", "A", float(column[0]))
            curve, record = self._new("AnimationCurve", "", "AnimCurve")
            fields = {
                "Default": encoded(float(column[0])),
                "KeyVer": encoded(_KEY_VERSION),
                "KeyTime": times,
                "KeyValueFloat": encoded(column.astype(np.float32)),
                "KeyAttrFlags": _LINEAR,
                "KeyAttrDataFloat": _TANGENTS,
                "KeyAttrRefCount": count,
            }
            record.children = [Record(field, [value]) for field, value in fields.items()]
            self._connections.add("C", "OP", curve, node, f"d|{part}")

    def _new(self, kind: str, name: str, class_name: str) -> tuple[Id, Record]:
        identity = next(self._new_ids)
        return identity, self._objects.add(
            kind, identity, name + _CLASS + class_name, "", has_list=True
        )


def _ticks(seconds: Array) -> Array:
    return np.asarray(np.round(seconds * _TICKS_PER_SECOND).astype(np.int64))
