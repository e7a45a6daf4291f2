"""An animator's work with the springs of a linked character."""

import bpy
import numpy as np
from rigs import tailed, tails
from scenery import assign, go, key, select


def publish(api, library):
    """A tail with a test wag, and with limits such as a rigger puts on controls."""
    rig, bones = tailed(4, {1: 0, 5: 1})
    for name in bones:
        limit = rig.pose.bones[name].constraints.new("LIMIT_ROTATION")
        assign(limit, owner_space="LOCAL", use_limit_y=True)
    api.add_spring(rig, bones=bones)
    asset = bpy.data.collections.new("Character")
    for obj in bpy.data.objects:
        asset.objects.link(obj)
    bpy.data.libraries.write(library, {asset}, fake_user=True)
    bpy.data.batch_remove([*bpy.data.objects, asset])
    return bones


def linked_character(user, api):
    library = str(user.folder / "character.blend")
    with user.within("WINDOW"):
        bpy.context.scene.frame_end = 40
        bones = publish(api, library)
        bpy.ops.wm.link(directory=f"{library}/Collection", filename="Character")
    yield from user.push_undo()
    yield from user.screenshot("linked_instance")
    with user.within("WINDOW"):
        bpy.ops.object.make_override_library()
    yield from user.push_undo()

    def rig():
        return bpy.data.objects["Rig", None]

    def swing(frames):
        tip, root = tails(rig(), [bones[-1], "Root"], frames)[..., 0].T
        return np.abs(tip - root).max()

    def layers():
        return len(rig().pose.bones[bones[0]].constraints)

    # Nothing is called, so it is Auto Update that finds the spring.
    yield from user.until(lambda: layers() == 3)
    (spring,) = api.effects()
    rig().animation_data.action = None
    key(rig().pose.bones["Root"], "location", {20: (0, 0, 0), 24: (1, 0, 0)})
    key(rig().pose.bones[bones[1]], "rotation_quaternion", {1: (1, 0, 0, 0)})
    with user.within("WINDOW"):
        select(rig())
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="DESELECT")
        bpy.ops.object.select_pattern(pattern=bones[1])
    yield from user.push_undo()
    yield from user.until(lambda: not spring.is_stale)
    assert swing(range(1, 20)) < 1e-4 < 0.1 < swing(range(20, 40))

    go(10)
    before = rig().pose.bones[bones[-1]].tail.copy()
    yield from user.shortcut("R")
    for kind, text in (("X", "x"), ("FOUR", "4"), ("ZERO", "0"), ("RET", "")):
        yield from user.press(kind, **({"unicode": text} if text else {}))
    posed = rig().pose.bones[bones[-1]].tail.copy()
    assert abs((posed - before).length - 1.5 * np.sin(np.radians(20))) < 0.02
    yield from user.drag_slider("bounce", [8] * 3)
    yield from user.until(lambda: not spring.is_stale)
    yield from user.screenshot("linked_character")
    assert spring.local_settings == ["bounce"]
    assert (rig().pose.bones[bones[-1]].tail - posed).length < 1e-3, "The unkeyed pose must stay"
    yield from user.click("motion.reset_to_library", fractions=(0.62,))
    yield from user.until(lambda: spring.settings.bounce == 0.5 and not spring.is_stale)

    yield from user.click("motion.remove", fractions=(0.62,))
    assert (api.effects(), layers()) == ([], 2)
    yield from user.undo()
    assert (api.effects(), layers()) == ([spring], 3)
    yield from user.redo()
    yield from user.click("motion.restore_library_effects", fractions=(0.62,))
    yield from user.until(lambda: [effect.is_stale for effect in api.effects()] == [False])
    assert swing(range(1, 20)) < 1e-4 < 0.1 < swing(range(20, 40))

    with user.within("WINDOW"):
        bpy.ops.object.mode_set(mode="OBJECT")
        double, _ = tailed(4, {1: 0, 5: 1}, name="Double", location=(2, 0, 0))
        select(double, rig())
    yield from user.click("motion.copy_springs", fractions=(0.62,))
    assert [effect.owner for effect in api.effects()] == [rig(), double]
