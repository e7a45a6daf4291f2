"""Other effects' inputs as attachments, so that they move along with children and constraints."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from bpy.types import ID, Object

from ...blender.data import attachments
from ...blender.data.attachments import Attachment
from ..storage import record


@dataclass
class _Input:
    """An entry of a record's inputs. It is looked up each time, since a bake may reallocate it."""

    host: Object
    index: int

    @property
    def object(self) -> Object | None:
        return record.of(self.host).inputs[self.index].object

    @object.setter
    def object(self, obj: Object) -> None:
        entry = record.of(self.host).inputs[self.index]
        entry.object, entry.last_name = obj, obj.name


def all_attachments(targets: Collection[Object], ignored: Collection[ID] = ()) -> list[Attachment]:
    """As `attachments.find`, with the inputs of effects that are places, such as a rope's end.

    An input that an effect moves or reads the shape of belongs to that one object, and is left out.
    """
    found = attachments.find(targets, ignored)
    wanted = set(targets)
    for host in record.hosts() if wanted else ():
        if host in ignored or record.is_newer(host):
            continue
        specs = record.kind_of(host).settings_type.input_specs()
        for index, entry in enumerate(record.of(host).inputs):
            spec, target = specs.get(entry.setting), entry.object
            if spec and (spec.bones or spec.positions) and target and target in wanted:
                found.append(Attachment(host, _Input(host, index), "object", target))
    return found
