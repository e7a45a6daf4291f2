"""Starts by true distance and by a trigger, which every move shares."""

import bpy
import numpy as np
import pytest
from hoses import poly_curve
from scenery import (
    cube,
    duplicate,
    empty,
    go,
    key,
    matrix,
    path,
    play,
    reload,
    select,
    snapshot,
    vertices,
)
from walls import starts, tiles, wand

from motion_addon import api
from motion_addon.core.animation.easing import eased
from motion_addon.framework.storage import record
from motion_addon.ui.effect_ui import effect_uis
from motion_addon.ui.viewport.shapes import Role

NEVER = np.nan
MOVES = {
    "flip": api.flip,
    "deal": api.deal,
    "follow": lambda objects, **more: api.follow_path(
        objects, poly_curve([(0, 5, 0), (3, 5, 0)]), **more
    ),
}


def near(values, tolerance=1e-3):
    return pytest.approx(np.array(values, dtype=float), abs=tolerance, nan_ok=True)


@pytest.mark.parametrize("add", MOVES.values(), ids=MOVES)
def test_each_starts_as_the_trigger_enters_its_sphere_and_the_unreached_stay(add):
    wall, trigger = tiles(3, 3), wand()
    before, home = snapshot(), matrix(wall[-1])
    move = add(wall, trigger=trigger, reach=1.25, duration=0.5)
    # Half the chord is 1.25 in the first row, and 0.75 in the second.
    assert starts(wall) == near([4, 8, 12, 6, 10, 14, NEVER, NEVER, NEVER])
    assert [event.frame for event in move.events] == near([16, 18, 20, 22, 24, 26])
    assert play(matrix, wall[-1], [1, 20, 48]) == near([home] * 3)
    assert "3 of the 9" in move.notes[0] and not move.is_stale

    wall[-1].location.y = 0
    assert move.is_stale
    assert starts(move.bake().settings.objects)[-1] == near(12)
    wall[-1].location.y = 2
    trigger.delta_location.y = 9
    assert move.is_stale
    assert np.isnan(starts(move.bake().settings.objects)).all()
    assert not (move.is_stale or move.events)
    trigger.delta_location.y = 0
    move.update(trigger=None, stagger=0.25)
    assert starts(wall) == near(1 + 6 * np.arange(9))
    move.remove()
    assert all(snapshot()[f"object {o.name}"] == before[f"object {o.name}"] for o in wall)


@pytest.mark.every_version
def test_a_triggered_flip_turns_when_it_is_due_and_survives_the_files_life(tmp_path):
    wall = tiles(2)
    flip = api.flip(wall, trigger=wand(), reach=0.5, duration=0.5, ease="LINEAR")
    assert play(matrix, wall[1], [1, 11, 17, 23])[:, 2, 2] == near([0.01, 0.01, 0, -0.01], 1e-5)
    (copy,) = duplicate(wall[1])
    api.bake_all()
    assert starts([copy]) == near([11])
    reload(tmp_path)
    assert not flip.is_stale
    bpy.data.objects.remove(flip.settings.trigger)
    assert flip.missing_inputs == ["Wand"]
    flip.update(trigger=None)
    assert not (flip.is_stale or flip.notes)


def test_a_fast_trigger_misses_nothing_between_frames_and_a_jump_touches_nothing():
    wall = tiles(3)
    trigger = key(empty(), "location", {5: (-50, 0, 0), 6: (50, 0, 0)}, "LINEAR")
    flip = api.flip(wall, trigger=trigger, reach=0.1)
    assert starts(wall) == near([5.499, 5.509, 5.519], 1e-4)
    key(trigger, "location", {5: (-50, 0, 0), 6: (2, 0, 0)}, "CONSTANT")
    flip.bake()
    assert starts(wall) == near([NEVER, NEVER, 6])


def test_objects_that_are_carried_to_a_still_trigger_start_there():
    wall, belt = tiles(2), wand()
    for tile in wall:
        tile.parent = belt
    api.flip(wall, trigger=empty(location=(5, 0, 0)), reach=0.5)
    assert starts(wall) == near([27, 23])

    dealt = cube()
    api.deal(dealt, targets=[(12, 0, 0)], frame_start=5, duration=1, height=0, ease="LINEAR")
    flip = api.flip(dealt, trigger=empty(location=(7, 0, 0)), reach=1, frame_start=1)
    assert starts([dealt], 1) == near([17])
    assert not api.bake_all() and not flip.is_stale


def test_a_trigger_that_an_effect_moves_is_baked_first():
    wall, trigger = tiles(2), empty()
    flip = api.flip(wall, trigger=trigger, reach=0.5)
    api.follow_path(trigger, poly_curve([(-2, 0, 0), (4, 0, 0)]), duration=1).update(duration=2)
    api.bake_all()
    assert starts(wall) == near([13, 21], 0.01) and not flip.is_stale


def test_the_watch_runs_from_the_start_to_the_scenes_end_and_the_next_move_follows(scene):
    wall = tiles(6)
    scene.frame_end = 20
    flip = api.flip(wall, trigger=wand(), reach=0.5, frame_start=12, duration=0.5)
    assert starts(wall) == near([NEVER, 12, 15, 19, NEVER, NEVER])
    back = api.flip(wall, reverse=True, gap=0)
    assert back.settings.frame_start == near(31)
    scene.frame_end = 48
    api.bake_all()
    assert back.settings.frame_start == near(39) and not (flip.is_stale or back.is_stale)


def test_tiles_that_a_finished_move_has_placed_are_reached_there_and_helpers_stay_hidden():
    wall = tiles(3)
    api.animate_out(wall, offset=(1, 0, 0), stagger=0, duration=0.25)
    flip = api.flip(wall, trigger=wand(), reach=0.5, duration=0.5)
    assert starts(wall, 1) == near([11, 15, 19])
    assert play(matrix, wall[1], [15, 27])[:, 2, 2:] == near([(0.01, 0), (-0.01, 0)], 1e-5)
    assert [layer.name for layer in wall[2].constraints] == ["Motion Animate", "Motion Flip"]
    assert not any(h.visible_get() or not h.hide_render for h in flip.created[1:])


@pytest.mark.every_version
def test_each_tile_of_a_large_wall_has_keys_of_its_own_and_none_are_left():
    wall = tiles(2, 102)
    flip = api.flip(wall, order="AXIS", stagger=1, duration=0.5)
    assert len(bpy.data.actions) == len(wall)
    ups = play(lambda last: [matrix(tile)[2, 2] for tile in last], wall[-2:], [1, 20, 40])
    assert ups == near([(0.01, 0.01), (-0.01, 0.01), (-0.01, -0.01)], 1e-5)
    flip.remove()
    assert not bpy.data.actions


def test_a_packet_starts_with_its_first_card_and_a_tile_cannot_be_its_own_trigger():
    wall = tiles(3)
    flip = api.flip(wall, trigger=wand(), reach=0.5, together=True)
    assert starts(wall) == near([7, 7, 7])
    with pytest.raises(api.MotionError, match="both the trigger"):
        flip.update(trigger=wall[0])


def test_equal_distances_start_together_and_the_origin_can_be_moved():
    wall, origin = tiles(3, 3), empty(location=(1, 1, 0))
    places = np.array([tile.location for tile in wall])
    flip = api.flip(wall, origin=origin, stagger=0.5, duration=0.5, use_timing_keys=True)
    assert starts(wall) == near(1 + 12 * np.linalg.norm(places - (1, 1, 0), axis=1))
    assert not flip.is_stale
    origin.location = (0, 0, 0)
    assert flip.is_stale
    flip.update(total=2)
    assert starts(wall) == near(1 + 36 * np.linalg.norm(places, axis=1) / 8**0.5)
    flip.update(order="AXIS", order_axis="Y", reverse_order=True)
    assert starts(wall) == near(37 - 18 * places[:, 1])
    flip.update(stagger_ease="IN")
    assert starts(wall) == near(1 + 36 * np.sqrt(1 - places[:, 1] / 2))
    flip.update(order="EDGES", reverse_order=False, stagger=0.25)
    assert starts(wall) == near([1, 1, 1, 1, 7, 1, 1, 1, 1])
    assert api.deal(wall, gap=0).settings.frame_start == near(19)


def test_the_button_takes_a_selected_empty_as_the_trigger_or_the_origin(scene):
    wall, trigger = tiles(3, 2), wand()
    go(30)
    select(*wall, trigger)
    bpy.ops.motion.flip(is_clicked=True)
    (flip,) = api.effects()
    assert flip.settings.trigger == trigger and flip.settings.reach == near(1.05)
    assert starts(wall)[:3] == near(9 + 4 * (np.arange(3) - 1.05))

    flip.update(reach=0.5)
    guides = list(effect_uis()["FLIP"].guides(record.load(flip.owner, scene)))
    by_role = {role: [g for g in guides if g.role is role] for role in Role}
    assert [(g.radius, g.anchor.key[0]) for g in by_role[Role.LIMIT]] == [(0.5, "Wand")]
    assert by_role[Role.WARNING][0].points[:, 1] == near([1, 1, 1])
    largest_first = sorted(by_role[Role.ORDER], key=lambda dots: -dots.size)
    assert [dots.points[0, 0] for dots in largest_first] == near([0, 1, 2])

    flip.remove()
    select(*wall, still := empty())
    bpy.ops.motion.flip(is_clicked=True)
    assert api.effects()[0].settings.origin == still


@pytest.mark.parametrize("ease", ["BACK_IN_OUT", "BOUNCE", "BOUNCE_IN", "ELASTIC", "ELASTIC_IN"])
def test_the_usual_eases_play_in_keys_drivers_and_nodes(ease):
    frames = np.arange(1, 25.1, 1.5)
    wanted = eased(ease, (frames - 1) / 24)
    card = cube()
    api.deal(card, targets=[(1, 0, 0)], duration=1, height=0, ease=ease)
    assert path(card, frames)[:, 0] == near(wanted)
    for output in ("OBJECTS", "SINGLE"):
        flight = {"direction": "AXIS", "axis": "X", "distance": 1, "spin": 0, "randomness": 0}
        blast = api.explode(
            cube(), pieces="LOOSE", ease=ease, assemble=True, animate=False, output=output, **flight
        )
        for time, share in zip((frames[::4] - 1) / 24, wanted[::4], strict=True):
            blast.owner["progress"] = 1 - float(time)
            blast.owner.update_tag()
            assert vertices(blast.created[-1])[:, 0].mean() == near(1 - share)


def blocks_and_pieces(columns, rows, **settings):
    """Each piece rises by 1."""
    first, *others = tiles(columns, rows)
    flight = {"direction": "AXIS", "axis": "Z", "distance": 1, "frame_start": 1, "frame_end": 41}
    blast = api.explode([first, *others], **flight, **settings)
    pieces = [obj for obj in blast.created if obj.type == "MESH"]

    def heights(frame):
        points = play(lambda group: np.concatenate([vertices(o) for o in group]), pieces, [frame])
        return points.reshape(-1, 8, 3)[..., 2].mean(axis=1)

    return blast, heights


@pytest.mark.parametrize("output", ["OBJECTS", "SINGLE"])
def test_a_trigger_sets_off_the_pieces_of_an_explosion(output):
    blast, heights = blocks_and_pieces(
        3, 2, trigger=wand(), reach=0.5, sweep_width=0.2, output=output
    )
    # They start at frames 7, 11 and 15, and fly for 8.
    assert heights(13) == near([0.75, 0.25, 0, 0, 0, 0])
    assert "3 of the 6" in blast.notes[0] and not blast.is_stale
    blast.update(assemble=True)
    assert heights(13) == near([0.25, 0.75, 1, 1, 1, 1])
    key(blast.owner, '["progress"]', {}, "CONSTANT")
    assert blast.is_stale


def test_an_explosion_sweeps_from_the_edges_and_by_the_same_ease():
    blast, heights = blocks_and_pieces(5, 1, sweep="EDGES", sweep_width=0.5)
    assert heights(21) == near([1, 0.5, 0, 0.5, 1])
    blast.update(stagger_ease="IN")
    assert heights(21)[1] == near(1 - 0.5**0.5)
    blast.update(assemble=True)
    assert heights(21)[1] == near(0.5**0.5)


def test_a_bursts_stagger_has_the_same_ease():
    burst = api.add_burst([(1, (0, 0, 0))], count=5, stagger=0.25, stagger_ease="IN", lifetime=2)
    frames = np.arange(1, 26) + 0.1
    sizes = np.array([play(matrix, obj, frames)[:, :3, 0] for obj in burst.created[1:]])
    born = frames[(np.linalg.norm(sizes, axis=2) > 1e-3).argmax(axis=1)]
    assert sorted(born) == near(np.ceil(1 + 24 * np.sqrt(np.arange(5) / 4)) + 0.1)
