"""Record instances: where each is, when it exists, and how its mesh deforms."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.geometry.vectors import Array
from ..data.bulk import read
from ..transaction import Transaction
from . import roles
from .shapes import evaluated_copy, materials_of

# Once the recorded meshes and shapes have this many vertices, each instance stays as it is.
_MAX_VERTICES = 30_000_000


@dataclass
class RecordedInstance:
    owner: Object
    name: str
    mesh: Any
    matrices: dict[int, Array] = field(default_factory=dict)
    """Its 4x4 world matrix, by each sample in which it exists."""
    shapes: dict[int, Array] = field(default_factory=dict)
    """Its vertices, by each sample at which they change. Instances share equal arrays."""


class RenderedInstances:
    """Lists the instances of some objects, without those that only the viewport shows."""

    def __init__(self, owners: Collection[Object]) -> None:
        self._owners = set(owners)
        self._disabled: dict[Object, set[Object]] = {}

    def at(self, graph: Depsgraph) -> Iterator[tuple[Object, Any]]:
        """Each with its owner. An instance is valid only until the next one is asked for."""
        instances: Any = graph.object_instances
        for item in instances if self._owners else ():
            if not item.is_instance or (owner := item.parent.original) not in self._owners:
                continue
            source = item.object.original
            if item.parent.hide_render or (source == owner and not roles.renders_itself(owner)):
                continue
            if owner.instance_type in {"COLLECTION", "VERTS", "FACES"} and source != owner:
                if owner not in self._disabled:
                    self._disabled[owner] = _in_disabled_collections(owner.instance_collection)
                if source in self._disabled[owner] or source.evaluated_get(graph).hide_render:
                    continue
            yield owner, item


class InstanceRecorder:
    """An instance whose mesh is swapped, or changes its topology, counts as a new one."""

    def __init__(self, tx: Transaction, owners: Collection[Object]) -> None:
        self.instances: list[RecordedInstance] = []
        self._tx = tx
        self._rendered = RenderedInstances(owners)
        self._variants: dict[Any, dict[Any, RecordedInstance]] = {}
        self._vertices = 0

    def read(self, graph: Depsgraph, samples: range) -> None:
        """The instances as they are now stand for all these samples."""
        sources: dict[Any, _Source] = {}
        for owner, item in self._rendered.at(graph):
            obj = item.object
            if obj.type != "MESH":
                continue
            identity = obj.data.as_pointer(), obj.original
            source = sources[identity] = sources.get(identity) or _Source(obj)
            variants = self._variants.setdefault((owner, obj.original, item.persistent_id[:]), {})
            is_full = self._vertices > _MAX_VERTICES
            if source.build not in variants and not (is_full and variants):
                variants[source.build] = self._new_instance(owner, obj, source)
            instance = variants.get(source.build) or next(reversed(variants.values()))
            if not instance.shapes or (not is_full and source.differs_from(instance)):
                instance.shapes[samples[0]] = self._kept_points(source)
            matrix = np.array([row[:] for row in item.matrix_world], dtype=np.float32)
            instance.matrices |= dict.fromkeys(samples, matrix)

    def _new_instance(self, owner: Object, obj: Any, source: _Source) -> RecordedInstance:
        source.mesh = source.mesh or evaluated_copy(self._tx, obj)
        self.instances.append(RecordedInstance(owner, obj.name, source.mesh))
        return self.instances[-1]

    def _kept_points(self, source: _Source) -> Array:
        self._vertices += 0 if source.is_kept else len(source.points)
        source.is_kept = True
        return source.points


class _Source:
    """One mesh at one sample, which many instances may show."""

    def __init__(self, obj: Any) -> None:
        self.points = read(obj.data.vertices, "co", 3)
        self.build = len(self.points), len(obj.data.loops), *materials_of(obj)
        self.mesh: Any = None
        self.is_kept = False
        self._differences: dict[int, bool] = {}

    def differs_from(self, instance: RecordedInstance) -> bool:
        last = next(reversed(instance.shapes.values()))
        if id(last) not in self._differences:
            self._differences[id(last)] = not np.array_equal(last, self.points)
        return self._differences[id(last)]


def show_in_viewports(tx: Transaction, objects: Collection[Object]) -> None:
    """Instances are listed only as far as viewports show them, although the others render too."""
    pending: list[Any] = [obj for obj in objects if roles.has_instances(obj)]
    seen = set()
    for data in pending:
        if data is None or data in seen:
            continue
        seen.add(data)
        if data.hide_viewport and not data.hide_render:
            tx.set(data, "hide_viewport", False)
        if not isinstance(data, Object):
            pending += [*data.objects, *data.children]
        elif data.instance_type == "COLLECTION":
            pending.append(data.instance_collection)


def _in_disabled_collections(collection: Any) -> set[Object]:
    """The objects that belong to the collection only through children that do not render."""
    if collection is None:
        return set()
    rendered = [collection]
    for each in rendered:
        rendered += [child for child in each.children if not child.hide_render]
    return set(collection.all_objects) - {obj for each in rendered for obj in each.objects}
