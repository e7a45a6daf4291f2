"""Which bones a click springs."""

from __future__ import annotations

from typing import Any

from ....blender.animation import object_layers
from ....blender.data.bones import solved_bones
from ....core.anatomy.bone_names import is_named_as, stem

# A bone continues its parent if it starts within this fraction of that one's length of its tail.
_JOINT_REACH = 0.1


class _Chains:
    def __init__(self, visible: set[Any]) -> None:
        # Hidden bones are a rig's mechanism, so a chain passes through them.
        self.parents = {
            bone: next((p for p in bone.parent_recursive if p in visible), None) for bone in visible
        }
        self.children: dict[Any, list[Any]] = {}
        for bone, parent in self.parents.items():
            self.children.setdefault(parent, []).append(bone)
        self._solved = {b for rig in {bone.id_data for bone in visible} for b in solved_bones(rig)}

    def starting_at(self, bone: Any) -> list[Any]:
        chain = [bone]
        while (following := self._next(chain[-1])) is not None:
            if following in self._solved or object_layers.layers_on(following):
                break
            chain.append(following)
        return chain

    def _next(self, bone: Any) -> Any:
        """None at a tip or a fork."""
        reach = _JOINT_REACH * bone.bone.length
        children = self.children.get(bone, [])
        following = [c for c in children if _gap(c, bone.bone.tail_local) <= reach]
        # An imported bone seldom points at its child.
        following = following or [c for c in children if _gap(c, bone.bone.head_local) > reach]
        if len(following) > 1 and all(
            _gap(c, following[0].bone.head_local) <= reach for c in following
        ):
            # Such as a tweak bone, which starts at the same joint as the next control.
            following = [child for child in following if child in self.children]
        return following[0] if len(following) == 1 else None


def _gap(bone: Any, point: Any) -> float:
    return float((bone.bone.head_local - point).length)


def with_chains(selected: list[Any], visible: set[Any]) -> list[Any]:
    """Each bone that is selected without a bone below or just above it brings its chain along."""
    chains, chosen = _Chains(visible), set(selected)
    above_chosen = {parent for bone in selected for parent in bone.parent_recursive}
    bones = []
    for bone in selected:
        is_alone = bone not in above_chosen and chains.parents.get(bone) not in chosen
        bones += chains.starting_at(bone) if is_alone else [bone]
    return bones


def bones_of_part(rig: Any, part: str, selected: list[Any]) -> list[Any]:
    """The bones of a SKIRT, of HAIR or of FLESH that have no spring yet.

    They are the selected bones, each with the chains that are named like its own. If none is
    selected, or one that carries the part is, the bones' names decide.
    """
    free = [bone for bone in rig.pose.bones if not object_layers.layers_on(bone)]
    # Such a bone only marks where its chain ends.
    free = [bone for bone in free if bone.children or not is_named_as(bone.name, "TIP")]
    visible = set(filter(_is_visible, rig.pose.bones))
    named = [bone for bone in rig.pose.bones if is_named_as(bone.name, part)]
    named = [b for b in named if b in visible] or [b for b in named if b.bone.use_deform]
    carriers = {above for bone in named for above in bone.parent_recursive} - set(named)
    selected = [bone for bone in selected if not object_layers.layers_on(bone)]
    by_name = not selected or not carriers.isdisjoint(selected)
    if part == "FLESH":
        return [bone for bone in named if bone in free] if by_name else selected
    chains = _Chains(visible.union(named))
    stems = {stem(bone.name) for bone in selected}
    family = set(named) if by_name else {b for b in chains.parents if stem(b.name) in stems}
    tops = [
        bone for bone in rig.pose.bones if bone in family and chains.parents[bone] not in family
    ]
    if not by_name:
        anchors = {chains.parents[top] for top in tops if _is_above_any(top, selected)}
        tops = [top for top in tops if chains.parents[top] in anchors]
    found = {bone for chain in _branches(chains, tops) for bone in chain}
    return [bone for bone in free if bone in found]


def _is_above_any(top: Any, bones: list[Any]) -> bool:
    return any(top in (bone, *bone.parent_recursive) for bone in bones)


def _branches(chains: _Chains, tops: list[Any]) -> list[list[Any]]:
    """The chains from these bones down. A bone that only holds several chains is none itself."""
    found, starts = [], list(tops)
    for start in starts:
        chain = chains.starting_at(start)
        forks = [c for c in chains.children.get(chain[-1], ()) if c in chains.children]
        if len(forks) > 1:
            starts += forks
        if len(chain) > 1 or len(forks) < 2 or start not in tops:
            found.append(chain)
    # A tweak bone starts where a longer chain does.
    joints = {chain[0].bone.head_local[:] for chain in found if len(chain) > 1}
    return [c for c in found if len(c) > 1 or c[0].bone.head_local[:] not in joints]


def _is_visible(bone: Any) -> bool:
    collections = bone.bone.collections
    is_shown = not collections or any(c.is_visible_effectively for c in collections)
    # From 5.0 on, a pose bone is hidden by its own switch.
    return is_shown and not getattr(bone, "hide", bone.bone.hide)
