"""Edit any property of a scene at random, as a user poking at panels might.

Properties are found through RNA, and without the trace's own tables, so that it can be tested.
"""

import re
from typing import NamedTuple

import bpy
from bpy.types import ID

# Files, scripts, the network, and the plumbing of meshes, of data-blocks and of this extension.
UNSAFE = re.compile(
    r"^(rna_type|bl_|motion_effect|motion_part|original|override_|library|preview|asset_|tag$|"
    r"is_runtime|is_valid|use_(fake|extra)_user|use_self|use_tweak_mode|pixels|socket_(id|type)|id_type)"
    r"|^loop_start$|^vertices$|file|path$|director|script|cache$|use_external|bake|handle$|slot|id_root"
)
# Raising these multiplies the work.
COSTLY = re.compile(r"level|subdiv|resolution|octree|voxel|detail|quality|substep|points_[uvw]")
# Long lists of elements, of which a few are enough.
MAX_ITEMS = 6
SCENE_PROPERTIES = {
    "": "frame_start frame_end gravity use_gravity use_preview_range",
    "render": "fps fps_base use_simplify simplify_subdivision frame_map_old frame_map_new",
    "unit_settings": "system scale_length",
}
NOT_ENTERED = (
    *(bpy.types.Scene, bpy.types.Material, bpy.types.MeshLoop, bpy.types.MeshEdge),
    *(bpy.types.MeshLoopTriangle, bpy.types.AnimViz, bpy.types.BoneColor, bpy.types.Particle),
    *(bpy.types.ObjectLineArt, bpy.types.NodesModifierBake, bpy.types.FluidDomainSettings),
    # Panels only arrange sockets, and include a root that the interface never shows.
    bpy.types.NodeTreeInterfacePanel,
)


class Property(NamedTuple):
    struct: object
    name: str

    def __str__(self):
        return f"{self.struct!r} ({type(self.struct).__name__}) {self.name}"


def structs_from(roots, spares=None):
    """The roots, and the structs and data-blocks that they lead to, other than further objects."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for struct in found:
        for member in members(struct):
            if member not in seen and is_entered(member) and not (spares and spares(member)):
                seen.add(member)
                found.append(member)
    return found


def members(struct):
    # Reading a UV map's pins adds an attribute, which frees the structs of all the others.
    for prop in () if isinstance(struct, bpy.types.MeshUVLoopLayer) else struct.bl_rna.properties:
        is_an_add_ons = prop.is_runtime and isinstance(struct, ID | bpy.types.PoseBone)
        if is_an_add_ons or UNSAFE.search(prop.identifier):
            continue
        if prop.type == "POINTER":
            yield getattr(struct, prop.identifier)
        elif prop.type == "COLLECTION":
            yield from some_of(getattr(struct, prop.identifier))


def is_entered(member):
    if isinstance(member, bpy.types.Attribute):
        return not (member.is_internal or member.is_required)
    return member is not None and not isinstance(member, (bpy.types.Object, *NOT_ENTERED))


def some_of(collection):
    step = max(1, len(collection) // MAX_ITEMS)
    is_named = len(collection) and hasattr(collection[0], "name")
    return [collection[i] for i in range(0, len(collection), 1 if is_named else step)]


def properties_of(objects, scene=None, spares=None):
    """Every property that `edit` can change, of these objects and of the scene."""
    found = []
    for struct in structs_from(objects, spares):
        editable = [p for p in struct.bl_rna.properties if is_editable(struct, p)]
        found += [Property(struct, prop.identifier) for prop in editable]
        if isinstance(struct, ID | bpy.types.PoseBone):
            numbers = [k for k, v in struct.items() if isinstance(v, float) and "motion" not in k]
            found += [Property(struct, f'["{bpy.utils.escape_identifier(k)}"]') for k in numbers]
    for path, names in SCENE_PROPERTIES.items() if scene else ():
        found += [Property(scene.path_resolve(path) if path else scene, n) for n in names.split()]
    return found


def is_editable(struct, prop):
    # The interface allows none of this, and Blender can crash on it.
    if isinstance(struct, bpy.types.NodeSocket | bpy.types.NodeLink):
        return prop.identifier in {"default_value", "hide", "is_muted"}
    if isinstance(struct, bpy.types.Node) and prop.identifier == "mute":
        return not struct.bl_idname.endswith(("Input", "Output"))
    # Its driver would then fail, with an error that is the user's own.
    if isinstance(struct, bpy.types.DriverVariable) and prop.identifier == "name":
        return False
    if prop.is_readonly or UNSAFE.search(prop.identifier) or getattr(prop, "is_deprecated", False):
        return False
    if prop.type == "STRING":
        return prop.identifier == "name" or bool(re.search("group|target|bone$", prop.identifier))
    return prop.type != "COLLECTION"


def edit(random, struct, name):
    """Give the property another valid, moderate value. Returns whether it now differs."""
    if name.startswith("["):
        struct[bpy.utils.unescape_identifier(name[2:-2])] += random.uniform(0.1, 0.5)
        struct.id_data.update_tag()
        return True
    prop = struct.bl_rna.properties[name]
    before = frozen(getattr(struct, name))
    try:
        setattr(struct, name, another(random, struct, prop, before))
    except (TypeError, ValueError, AttributeError, RuntimeError, IndexError):
        # Blender refuses choices that do not fit the struct's other settings.
        return False
    # Some setters, such as that of a vertex or a key, leave the tagging to the interface.
    struct.id_data.update_tag()
    return frozen(getattr(struct, name)) != before


def edit_at_random(random, objects, scene=None, spares=None):
    """Edit one property that the objects lead to, or one of the scene, and return a description.

    A type is drawn first, so that a lone modifier is edited as often as a mesh's many vertices.
    A struct for which `spares` is true is left alone, with all that lies within it.
    """
    by_type = {}
    for candidate in properties_of(objects, scene, spares):
        by_type.setdefault(type(candidate.struct).__name__, []).append(candidate)
    for _ in range(50 if by_type else 0):
        chosen = random.choice(by_type[random.choice(sorted(by_type))])
        description = str(chosen)
        if edit(random, *chosen):
            return description
    return None


def frozen(value):
    is_array = hasattr(value, "__len__") and not isinstance(value, str | set | bpy.types.bpy_struct)
    return [frozen(item) for item in value] if is_array else value


def another(random, struct, prop, value):
    if isinstance(value, list):
        index = random.randrange(len(value))
        return [*value[:index], another(random, struct, prop, value[index]), *value[index + 1 :]]
    if prop.type == "BOOLEAN":
        return not value
    if prop.type == "ENUM":
        item = random.choice([i.identifier for i in prop.enum_items if i.identifier != value])
        return value ^ {item} if prop.is_enum_flag else item
    if prop.type == "POINTER":
        # Pointing at something else could close a dependency cycle, which Blender cannot evaluate.
        if prop.identifier == "relative_key":
            return random.choice(struct.id_data.key_blocks)
        return value if prop.identifier == "data" else None
    if prop.type == "STRING":
        return (
            f"{value}2" if prop.identifier == "name" else random.choice(["", *group_names(struct)])
        )
    if prop.type == "INT":
        step = -1 if COSTLY.search(prop.identifier) else random.choice([-1, 1, 2])
    else:
        sign = 1 if COSTLY.search(prop.identifier) else random.choice([-1, 1])
        step = sign * random.uniform(0.1, 0.4) * min(max(abs(value), 1), 10)
    return value + step if prop.soft_min <= value + step <= prop.soft_max else value - step


def group_names(struct):
    return [group.name for group in getattr(struct.id_data, "vertex_groups", ())]
