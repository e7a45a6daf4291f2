"""Find what is attached to an object, and move it to another inside a transaction.

An attachment is one pointer at the object: a child's parent, the target of a constraint, a modifier
or a driver, an object in a node, or a setting such as a camera's focus object.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, Object
from mathutils import Matrix

from .. import compat
from ..animation import drivers
from ..transaction import Transaction

# By the type of a constraint or a modifier, the matrix that holds its offset from its target.
_INVERSES = {"CHILD_OF": "inverse_matrix", "HOOK": "matrix_inverse"}
_READ_GEOMETRY = {"CLAMP_TO", "FOLLOW_PATH", "GEOMETRY_ATTRIBUTE", "SHRINKWRAP", "SPLINE_IK"}


class Attachment(NamedTuple):
    user: Any
    """The data-block that holds the pointer."""
    holder: Any
    """The struct in it that has the pointer, such as a constraint."""
    name: str
    """The pointer's property in the holder, or the path of a custom property."""
    target: Object
    reads_data: bool = False
    """Whether it reads more of its target than the world transform, so that no empty will do."""
    inverse: str = ""
    """The holder's matrix that keeps an offset from the target, if it has one."""


def find(targets: Collection[Object], ignored: Collection[ID] = ()) -> list[Attachment]:
    """What is attached to the targets, in local data other than the `ignored` data-blocks.

    This looks at the whole file, so ask for all targets at once.
    """
    wanted = set(targets)
    if not wanted:
        return []
    users = set[ID]().union(*bpy.data.user_map(subset=list(wanted)).values()).difference(ignored)
    local = [u for u in users if not (u.library or u.override_library or u.is_runtime_data)]
    local.sort(key=lambda user: user.session_uid)
    return [found for user in local for found in _pointers_in(user) if found.target in wanted]


def move(
    tx: Transaction, attachment: Attachment, new: Object, offset: Matrix | None = None
) -> None:
    """Point the attachment at `new`, which may be its present target.

    `offset` is the old target's transform in the space of the new one. With it, a child, a Child Of
    constraint or a hook stays where it is. Other attachments go to the new target's origin.
    """
    holder, inverse_name = attachment.holder, attachment.inverse
    inverse = getattr(holder, inverse_name).copy() if inverse_name else None
    # Setting a parent or a hook's object resets its inverse, so the two are always set together.
    tx.on_rollback(functools.partial(_point, attachment, attachment.target, inverse))
    if attachment.name == "parent" and holder.parent_type != "OBJECT" and new != attachment.target:
        # The new parent does not have the same vertices or bones.
        local = attachment.target.matrix_world.inverted_safe() @ holder.matrix_world
        inverse = local @ holder.matrix_basis.inverted_safe()
        tx.set(holder, "parent_type", "OBJECT")
    if inverse is not None and offset is not None:
        inverse = offset @ inverse
    _point(attachment, new, inverse)


def _point(attachment: Attachment, target: Object, inverse: Matrix | None) -> None:
    holder, name = attachment.holder, attachment.name
    if name.startswith('["'):
        holder[name[2:-2]] = target
    else:
        setattr(holder, name, target)
    if inverse is not None:
        setattr(holder, attachment.inverse, inverse)
    attachment.user.update_tag()


def _pointers_in(user: Any) -> Iterator[Attachment]:
    if isinstance(user, Object):
        yield from _object_pointers(user)
    elif isinstance(user, bpy.types.Camera):
        yield from _properties(user, user.dof, reads_data=False)
    elif isinstance(user, bpy.types.Curve):
        yield from _properties(user, user, reads_data=True)
    yield from _driver_pointers(user, user)
    tree = user if isinstance(user, bpy.types.NodeTree) else getattr(user, "node_tree", None)
    if tree and tree != user:
        yield from _driver_pointers(user, tree)
    for node in tree.nodes if tree else ():
        for struct in (node, *node.inputs):
            yield from _properties(user, struct, reads_data=True)


def _object_pointers(obj: Any) -> Iterator[Attachment]:
    if obj.parent:
        reads_data = obj.parent_type != "OBJECT" or obj.parent.instance_type != "NONE"
        yield Attachment(obj, obj, "parent", obj.parent, reads_data, "matrix_parent_inverse")
    for owner in (obj, *(obj.pose.bones if obj.pose else ())):
        for constraint in owner.constraints:
            reads_data = (
                constraint.type in _READ_GEOMETRY
                or constraint.target_space != "WORLD"
                or bool(getattr(constraint, "subtarget", ""))
            )
            yield from _properties(obj, constraint, reads_data=reads_data)
    for modifier in obj.modifiers:
        yield from _properties(obj, modifier, reads_data=modifier.type != "HOOK")
        for struct, path in (
            compat.node_modifier_inputs(modifier) if modifier.type == "NODES" else ()
        ):
            if isinstance(value := struct.path_resolve(path), Object):
                yield Attachment(obj, struct, path, value, reads_data=True)


def _driver_pointers(user: ID, data: ID) -> Iterator[Attachment]:
    for variable in (v for curve in drivers.all_on(data) for v in curve.driver.variables):
        for target in variable.targets:
            if isinstance(target.id, Object):
                reads_data = variable.type == "SINGLE_PROP" or (
                    variable.type != "ROTATION_DIFF" and target.transform_space != "WORLD_SPACE"
                )
                yield Attachment(user, target, "id", target.id, reads_data)


def _properties(user: ID, struct: Any, *, reads_data: bool) -> Iterator[Attachment]:
    struct_type: Any = type(struct)
    for name in _pointer_names(struct_type):
        if target := getattr(struct, name):
            is_main = name in {"target", "object"}
            inverse = _INVERSES.get(getattr(struct, "type", ""), "") if is_main else ""
            yield Attachment(user, struct, name, target, reads_data, inverse)


@functools.cache
def _pointer_names(struct_type: Any) -> list[str]:
    return [
        prop.identifier
        for prop in struct_type.bl_rna.properties
        if prop.type == "POINTER"
        and prop.fixed_type.identifier == "Object"
        and not prop.is_readonly
    ]
