"""Sources to explode, and ways to compare them with their pieces."""

from contextlib import contextmanager

import bpy
import numpy as np
from mathutils import Vector
from numpy.testing import assert_allclose
from scenery import assign, evaluated, matrix, vertices

from motion_addon.blender.compat import shader_nodes
from motion_addon.blender.transaction import Transaction
from motion_addon.framework import lifecycle
from motion_addon.framework.storage import record

OUTPUTS = ["OBJECTS", "SINGLE"]


def pieces_of(effect):
    return [obj for obj in effect.created if obj.type == "MESH"]


def set_progress(effect, value):
    effect.owner["progress"] = value
    effect.owner.update_tag()


def all_vertices(effect, progress=None):
    if progress is not None:
        set_progress(effect, progress)
    return np.concatenate([vertices(piece) for piece in pieces_of(effect)])


def corners(obj):
    return vertices(obj)[[loop.vertex_index for loop in evaluated(obj).data.loops]]


def grid(cuts, **properties):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=cuts, y_subdivisions=cuts)
    return assign(bpy.context.object, **properties)


def text(body):
    bpy.ops.object.text_add()
    assign(bpy.context.object.data, body=body, extrude=0.1, resolution_u=2)
    return bpy.context.object


def mesh_object(points, faces, edges=()):
    mesh = bpy.data.meshes.new("Odd")
    mesh.from_pydata(points, edges, faces)
    obj = bpy.data.objects.new("Odd", mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def world_normals(obj):
    normals = np.array([n.vector for n in evaluated(obj).data.corner_normals])
    normals = normals @ np.linalg.inv(matrix(obj)[:3, :3])
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def decorated_sphere():
    bpy.ops.mesh.primitive_uv_sphere_add(segments=12, ring_count=6)
    obj = assign(bpy.context.object, scale=(1.4, 0.8, 1), rotation_euler=(0.3, 0.2, 0.1))
    mesh, random = obj.data, np.random.default_rng(1)
    mesh.polygons.foreach_set("use_smooth", [True] * len(mesh.polygons))
    mesh.polygons.foreach_set("material_index", np.arange(len(mesh.polygons), dtype=np.int32) % 2)
    mesh.uv_layers.new(name="Second").uv.foreach_set("vector", random.random(2 * len(mesh.loops)))
    mesh.uv_layers["Second"].active_render = True
    colours = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    colours.data.foreach_set("color", random.random(4 * len(mesh.vertices)))
    tilted = np.array([v.co for v in mesh.vertices]) + 0.3 * random.random((len(mesh.vertices), 3))
    mesh.normals_split_custom_set_from_vertices(tilted / np.linalg.norm(tilted, axis=1)[:, None])
    for inputs in (["Generated", "Paint"], ["UV", "Normal"]):
        mesh.materials.append(glowing_mix(inputs))
    return obj


def glowing_mix(inputs):
    material = bpy.data.materials.new("Mix")
    tree = shader_nodes(material)
    nodes, links = tree.nodes, tree.links
    sources = {socket.name: socket for socket in nodes.new("ShaderNodeTexCoord").outputs}
    sources["Normal"] = nodes.new("ShaderNodeNewGeometry").outputs["Normal"]
    sources["Paint"] = assign(nodes.new("ShaderNodeAttribute"), attribute_name="Paint").outputs[0]
    product = assign(nodes.new("ShaderNodeVectorMath"), operation="MULTIPLY")
    for name, socket in zip(inputs, product.inputs, strict=False):
        links.new(sources[name], socket)
    links.new(product.outputs[0], nodes["Material Output"].inputs[0])
    return material


def look_at(scene, obj, side=(0.3, -0.5, 0.8)):
    points = vertices(obj)
    middle, size = points.mean(axis=0), np.linalg.norm(np.ptp(points, axis=0))
    scene.camera = camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.location = middle + 1.3 * size * np.array(side)
    camera.rotation_euler = Vector(side).to_track_quat("Z", "Y").to_euler()
    return camera


def render(scene, filepath):
    assign(scene.render, engine="CYCLES", resolution_x=64, resolution_y=64, filepath=str(filepath))
    assign(scene.cycles, samples=4, use_denoising=False)
    scene.render.resolution_percentage = 100
    bpy.ops.render.render(write_still=True, scene=scene.name)
    return np.array(bpy.data.images.load(str(filepath)).pixels)


@contextmanager
def alone_on_a_stage(obj):
    """A scene of its own at the same frame, under a sun and a sky."""
    stage, home = bpy.data.scenes.new("Stage"), bpy.context.scene
    stage.frame_current, stage.world = home.frame_current, bpy.data.worlds.new("Sky")
    sun = bpy.data.objects.new("Sun", assign(bpy.data.lights.new("Sun", "SUN"), energy=3))
    for member in (obj, sun):
        stage.collection.objects.link(member)
    camera = look_at(stage, obj)
    was_selected = obj.select_get()
    yield stage
    obj.select_set(was_selected)
    bpy.data.batch_remove([stage.world, sun.data, camera.data, sun, camera, stage])


def shading(objects):
    """By name, all that a shader can read at each face corner."""
    table = {}
    for obj in objects:
        mesh = evaluated(obj).data
        faces = [face.index for face in mesh.polygons for _ in face.vertices]
        elements = {
            "POINT": [loop.vertex_index for loop in mesh.loops],
            "EDGE": [loop.edge_index for loop in mesh.loops],
            "CORNER": range(len(mesh.loops)),
            "FACE": faces,
        }
        slots = [slot.name for slot in obj.material_slots] or [""]
        own = {"place": corners(obj), "normal": world_normals(obj)}
        own["material"] = [
            slots[min(mesh.polygons[i].material_index, len(slots) - 1)] for i in faces
        ]
        own["area"] = [mesh.polygons[i].area for i in faces]
        rebuilt = (".", "position", "sharp_", "material_index", "custom_normal", "motion_piece")
        for attribute in [a for a in mesh.attributes if not a.name.startswith(rebuilt)]:
            field = next(f for f in ("color", "vector", "value") if hasattr(attribute.data[0], f))
            if attribute.data_type != "STRING":
                values = np.array([getattr(item, field) for item in attribute.data])
                own[f"attribute {attribute.name}"] = values[elements[attribute.domain]]
        for name, values in own.items():
            table.setdefault(name, []).append(values)
    return {name: np.concatenate(parts) for name, parts in table.items()}


def assert_same_shading(pieces, whole):
    assert pieces.keys() == whole.keys()
    assert pieces["material"].tolist() == whole["material"].tolist()
    cosines = np.sum(pieces["normal"] * whole["normal"], axis=1)[whole["area"] > 1e-12]
    assert cosines.min() > np.cos(np.radians(0.5))
    for name in whole.keys() - {"material", "normal", "area"}:
        assert_allclose(
            pieces[name], whole[name], atol=1e-4 if name == "place" else 1e-6, err_msg=name
        )


def piece_at(effect, point):
    """The piece whose origin is nearest to the point now."""
    return min(pieces_of(effect), key=lambda piece: np.linalg.norm(matrix(piece)[:3, 3] - point))


def losses(effect):
    return [note for note in effect.notes if "discarded" in note]


def cancel_at_the_end(effect, **changes):
    """Run a whole bake, and roll it back."""
    with Transaction(is_trial=True) as tx:
        for _ in lifecycle.rebake(tx, record.load(effect.owner, bpy.context.scene), changes):
            pass
