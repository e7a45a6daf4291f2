"""The window scenario for a studio's jobs: a logo, a cable, a linked character and an advert."""

import bpy
import numpy as np
from rigs import tailed, tails
from scenery import go, key, rig, select


def clear():
    bpy.data.batch_remove(bpy.data.objects)


def logo(user, api):
    with user.within("WINDOW"):
        bpy.ops.object.text_add(rotation=(1.57, 0, 1))
        bpy.context.object.data.extrude = 0.1
    yield from user.push_undo()
    yield from user.shortcut("A", shift=True)
    for letter in "assemble":
        yield from user.press(letter.upper(), unicode=letter)
    yield from user.screenshot("add_menu", step_aside=False)
    yield from user.press("RET")
    yield from user.until(api.effects, 10)
    (effect,) = api.effects()
    assert effect.owner["progress"] == 1
    go(20)
    yield from user.screenshot("logo")
    yield from user.click("motion.to_keyframes")
    assert api.effects() == [] and len(bpy.data.objects) == 2 + 4


def cable(user, api):
    with user.within("WINDOW"):
        clear()
        arm = rig("Arm", ("Base", "Upper", "Lower", "Tool"))
        upper = arm.pose.bones["Upper"]
        upper.rotation_mode = "XYZ"
        key(upper, "rotation_euler", {1: (0, 0, 0), 12: (1.2, 0, 0)})
        bpy.context.scene.frame_end = 24
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="DESELECT")
        for pattern in ("Base", "Tool"):
            bpy.ops.object.select_pattern(pattern=pattern)
        arm.data.bones.active = arm.data.bones["Tool"]
    yield from user.push_undo()
    yield from user.click("motion.add_rope")
    go(12)
    yield from user.screenshot("cable")
    arm.pose.bones["Upper"].rotation_euler.x = 0.25
    with user.within("WINDOW"):
        bpy.ops.motion.export_clip("INVOKE_DEFAULT", filepath=str(user.folder / "arm"))
    yield from user.until(lambda: len(bpy.context.window_manager.windows) == 2)
    yield from user.screenshot("export", step_aside=False)
    browser = bpy.context.window_manager.windows[1]
    with bpy.context.temp_override(window=browser, area=browser.screen.areas[0]):
        bpy.ops.file.execute()
    yield from user.until((user.folder / "arm.glb").exists)
    yield from user.wait(0.5)
    assert len(bpy.data.scenes) == 1 and arm.mode == "POSE"
    assert arm.pose.bones["Upper"].rotation_euler.x == 0.25, "An export must keep an unkeyed pose"
    (hose,) = api.effects()
    hose.auto_update, arm.location.x = False, 1
    with user.within("WINDOW"):
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.ops.wm.save_as_mainfile(filepath=str(user.folder / "stale.blend"), copy=True)
        bpy.ops.wm.save_userpref()
        select()
    yield from user.screenshot("stale")
    yield from user.click("motion.bake_all", fractions=(0.3,))
    assert not hose.is_stale
    hose.remove()


def linked_tail(user, api):
    library, asset = str(user.folder / "character.blend"), bpy.data.collections.new("Character")
    with user.within("WINDOW"):
        clear()
        original, bones = tailed(4, {1: 0, 12: 1, 24: 0})
        asset.objects.link(original)
        bpy.data.libraries.write(library, {asset}, fake_user=True)
        bpy.data.batch_remove([original, asset])
        bpy.ops.wm.link(directory=f"{library}/Collection", filename="Character")
        bpy.ops.object.make_override_library()
        (character,) = [obj for obj in bpy.context.scene.objects if obj.pose]
        select(character)
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="DESELECT")
        bpy.ops.object.select_pattern(pattern="Tail*")
    yield from user.push_undo()
    yield from user.click("motion.add_spring")
    (spring,) = api.effects()
    yield from user.click("loop")
    yield from user.until(lambda: spring.settings.loop and not spring.is_stale)
    first, last = tails(character, bones, [1, 24])
    assert np.abs(first - last).max() < 1e-3
    yield from user.screenshot("linked_tail")


def advert(user, api):
    with user.within("WINDOW"):
        bpy.ops.object.mode_set(mode="OBJECT")
        clear()
        bpy.context.scene.frame_end = 250
        go(1)
        bpy.ops.motion.add_deck(count=8)
    user.area.spaces.active.region_3d.view_distance = 0.6
    cards = sorted(bpy.data.objects, key=lambda card: card.name)
    yield from user.push_undo()
    yield from user.click("motion.deal")
    (deal,) = api.effects()
    deal.owner.motion_effect.deal.layout = "HANDS"
    yield from user.until(lambda: not deal.is_stale)
    select(cards[0], cards[4])
    for button in ("motion.flip", "motion.deal", "motion.add_burst"):
        yield from user.click(button)
    select(deal.owner)
    yield from user.click("motion.gather")
    _, flip, fan, sparks, gather = api.effects()
    assert (flip.settings.hand, fan.settings.layout, len(sparks.events)) == (1, "FAN", 2)
    last = gather.events[-1].frame
    yield from user.click("motion.retime")
    yield from user.wait(0.3)
    yield from user.press("RET")
    deal.retime(1.2)
    deal.owner.motion_effect.deal.hands = 6
    yield from user.until(lambda: not any(effect.is_stale for effect in api.effects()))
    assert abs(gather.events[-1].frame - (1 + (last - 1) / 1.2)) < 0.01
    go(sparks.events[0].frame + 3)
    select()
    yield from user.screenshot("advert")


def studio_jobs(user, api):
    for job in (logo, cable, linked_tail, advert):
        yield from job(user, api)
