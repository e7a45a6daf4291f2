"""Objects whose evaluated shape depends on much other data. Each function returns one."""

import bpy
from scenery import assign, cube, curves_in, empty, go, key, mover, rig

from motion_addon.blender import compat


def grid(name):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=2, y_subdivisions=2, rotation=(1.2, 0, 0))
    bpy.ops.object.transform_apply()
    return assign(bpy.context.object, name=name)


def weighted(obj, name):
    group = obj.vertex_groups.new(name=name)
    for vertex in obj.data.vertices:
        group.add([vertex.index], 0.3 + 0.07 * vertex.index, "REPLACE")
    return name


def with_nodes():
    obj, tree = grid("With Nodes"), bpy.data.node_groups.new("Ripple", "GeometryNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    height = tree.interface.new_socket("Height", socket_type="NodeSocketFloat")
    tree.interface.new_socket("Choice", socket_type="NodeSocketMenu")
    types = {
        "In": "NodeGroupInput",
        "Noise": "ShaderNodeTexNoise",
        "Ramp": "ShaderNodeValToRGB",
        "Curve": "ShaderNodeFloatCurve",
        "Random": "FunctionNodeRandomValue",
        "Value": "ShaderNodeValue",
        "Guide": "GeometryNodeObjectInfo",
        "Sum": "ShaderNodeCombineXYZ",
        "Menu": "GeometryNodeMenuSwitch",
        "Repeat": "GeometryNodeRepeatInput",
        "Move": "GeometryNodeSetPosition",
        "Shift": "GeometryNodeTransform",
        "Until": "GeometryNodeRepeatOutput",
        "Out": "NodeGroupOutput",
    }
    nodes = {name: assign(tree.nodes.new(kind), name=name) for name, kind in types.items()}
    nodes["Repeat"].pair_with_output(nodes["Until"])
    nodes["Menu"].data_type = "VECTOR"
    nodes["Value"].outputs[0].default_value = 0.4
    nodes["Guide"].inputs[0].default_value = empty("Guide", (0.1, 0, 0))
    for start, output, end, socket in [
        ("Noise", 0, "Ramp", 0),
        ("Ramp", 0, "Curve", "Value"),
        ("Curve", 0, "Sum", 0),
        ("In", "Height", "Sum", 1),
        ("Value", 0, "Random", "Max"),
        ("Random", "Value", "Sum", 2),
        ("In", "Choice", "Menu", 0),
        ("Sum", 0, "Menu", 1),
        ("In", 0, "Repeat", "Geometry"),
        ("Repeat", "Geometry", "Move", 0),
        ("Menu", 0, "Move", "Offset"),
        ("Move", 0, "Until", 0),
        ("Until", 0, "Shift", 0),
        ("Guide", "Location", "Shift", "Translation"),
        ("Shift", 0, "Out", 0),
    ]:
        tree.links.new(nodes[start].outputs[output], nodes[end].inputs[socket])
    tree.interface.items_tree["Choice"].default_value = "A"
    modifier = assign(obj.modifiers.new("Nodes", "NODES"), node_group=tree)
    compat.set_node_input(modifier, height.identifier, 0.2)
    return obj


def displaced():
    obj = grid("Displaced")
    clouds = assign(bpy.data.textures.new("Clouds", "CLOUDS"), use_color_ramp=True)
    picture = bpy.data.textures.new("Picture", "IMAGE")
    picture.image = assign(bpy.data.images.new("Picture", 16, 16), generated_type="COLOR_GRID")
    first, second = (obj.modifiers.new(name, "DISPLACE") for name in ("Clouds", "Picture"))
    assign(first, texture=clouds, vertex_group=weighted(obj, "Soft"), texture_coords="OBJECT")
    first.texture_coords_object = empty("Coordinates", (0.3, 0.1, 0))
    assign(second, texture=picture, texture_coords="UV")
    warp = assign(obj.modifiers.new("Warp", "WARP"), falloff_type="CURVE", falloff_radius=3)
    assign(warp, object_from=empty("From"), object_to=empty("To", (0, 0.4, 0)))
    return obj


def morphed():
    obj = grid("Morphed")
    for index, name in enumerate(["Basis", "Smile", "Frown"]):
        block = obj.shape_key_add(name=name, from_mix=False)
        block.data[index].co.y += index
    blocks = obj.data.shape_keys.key_blocks
    key(blocks["Smile"], "value", {1: 0.2, 9: 1})
    blocks["Frown"].vertex_group = weighted(obj, "Mouth")
    dial = empty("Dial")
    dial["amount"] = 0.3
    driver = assign(blocks["Frown"].driver_add("value").driver, expression="var + 0.1")
    assign(driver.variables.new().targets[0], id=dial, data_path='["amount"]')
    cage = bpy.data.objects.new("Cage", bpy.data.lattices.new("Cage"))
    bpy.context.scene.collection.objects.link(cage)
    cage.data.points[0].co_deform.x -= 0.5
    obj.modifiers.new("Cage", "LATTICE").object = cage
    return obj


def skinned():
    obj, armature = grid("Skinned"), rig("Skeleton", ("Root", "Bendy", "Tip", "Handle"))
    bones, posed = armature.data.bones, armature.pose.bones
    assign(bones["Bendy"], bbone_segments=4, bbone_handle_type_end="ABSOLUTE")
    bones["Bendy"].bbone_custom_handle_end = bones["Handle"]
    posed["Handle"].location.x = 1
    # An Action constraint takes over the keys of one bone.
    key(posed["Handle"], "scale", {1: (1, 1, 1), 9: (1, 2, 1)})
    action, slot = armature.animation_data.action, compat.slot_of(armature.animation_data)
    armature.animation_data.action = None
    played = assign(posed["Handle"].constraints.new("ACTION"), action=action, frame_end=9)
    assign(played, use_eval_time=True, eval_time=0.5, **({"action_slot": slot} if slot else {}))
    goal = key(empty("Goal"), "location", {1: (1, 0, 2), 9: (0, 1, 2)})
    assign(posed["Tip"].constraints.new("IK"), target=goal, chain_count=2)
    for name in ("Root", "Bendy"):
        weighted(obj, name)
    obj.modifiers.new("Skin", "ARMATURE").object = armature
    obj.location.z = 1.5
    return obj


def layered():
    obj = mover("Layered")
    animation = obj.animation_data
    curves_in(animation.action)[0].modifiers.new("STEPPED")
    for name, blend in (("Base", "REPLACE"), ("Extra", "ADD")):
        strip = animation.nla_tracks.new().strips.new(name, 1, animation.action)
        strip.blend_type = blend
    strip.use_animated_influence = True
    strip.fcurves[0].keyframe_points.clear()
    strip.influence = 0.5
    animation.action = None
    key(obj, "rotation_euler", {1: (0, 0, 0), 9: (1, 0, 0)}, "BACK")
    go(1)
    return obj


def swept():
    bpy.ops.curve.primitive_bezier_circle_add(radius=0.2)
    profile = assign(bpy.context.object, name="Profile")
    bpy.ops.curve.primitive_bezier_curve_add()
    obj = assign(bpy.context.object, name="Swept")
    assign(obj.data, bevel_mode="OBJECT", bevel_object=profile, resolution_u=2)
    profile.data.resolution_u = 1
    return obj


def constrained():
    obj, anchor = cube("Constrained"), grid("Anchor")
    anchor.location.x = 2
    assign(obj.constraints.new("COPY_LOCATION"), target=anchor, subtarget=weighted(anchor, "Spot"))
    assign(obj.constraints.new("DAMPED_TRACK"), target=mover("Watched"), influence=0.7)
    obj.parent = assign(grid("Carrier"), location=(0, 1, 0))
    assign(obj, parent_type="VERTEX_3", parent_vertices=(0, 1, 4))
    return obj


TANGLES = [with_nodes, displaced, morphed, skinned, layered, swept, constrained]
