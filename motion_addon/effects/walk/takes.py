"""Each take is an effect of its own. Of those whose frames overlap, only one plays."""

from __future__ import annotations

from typing import Any

from bpy.types import Object

from ...blender.animation import object_layers
from ...framework.storage import record

KIND = "WALK"


def takes_of(obj: Object) -> list[Object]:
    """The hosts of this eye's takes, in the order of their names."""
    targets = [
        layer.target
        for layer in object_layers.layers_on(obj)
        if object_layers.kind_of(layer) == KIND
    ]
    return sorted(filter(record.is_host, targets), key=lambda host: host.name)


def constraints_of(host: Object) -> list[Any]:
    parts = [part for part in record.of(host).parts if part.subject and part.data]
    return list(filter(None, (object_layers.layer_from(part.subject, part.data) for part in parts)))


def overlapping_layers(obj: Object, span: tuple[float, float], host: Object | None) -> list[Any]:
    """The layers, on the eye and on bodies, of its takes that overlap `span`, except `host`'s."""
    layers = [
        layer for layer in object_layers.overlapping(obj, KIND, *span) if layer.target != host
    ]
    hosts = [layer.target for layer in layers if record.is_host(layer.target)]
    return list(dict.fromkeys([*layers, *(c for other in hosts for c in constraints_of(other))]))
