import math

import bmesh
import bpy
import numpy as np
import pytest
from cards import LENGTH, THICKNESS, WIDTH, all_matrices, assert_apart
from numpy.testing import assert_allclose
from scenery import snapshot, vertices

from motion_addon import api


def save_images(folder, *names):
    for name in names:
        image = bpy.data.images.new(name, 4, 8)
        image.filepath_raw, image.file_format = str(folder / f"{name}.png"), "PNG"
        image.save()
        bpy.data.images.remove(image)


def picture(material):
    return next(node.image.name for node in material.node_tree.nodes if node.type == "TEX_IMAGE")


def test_a_deck_is_52_closed_rounded_cards_from_the_top_down():
    cards = api.add_deck(corner_radius=0.01, location=(1, 2, 3))
    assert len(cards) == 52
    assert_allclose(np.ptp(vertices(cards[0]), axis=0), (WIDTH, LENGTH, THICKNESS), atol=1e-6)
    assert vertices(cards[-1])[:, 2].min() == pytest.approx(3, abs=1e-6)
    assert (np.diff(all_matrices(cards)[:, 2, 3]) < 0).all()
    assert_apart(all_matrices(cards))
    solid = bmesh.new()
    solid.from_mesh(cards[0].data)
    assert all(edge.is_contiguous for edge in solid.edges)
    area = WIDTH * LENGTH - (4 - math.pi) * 0.01**2
    assert solid.calc_volume(signed=True) == pytest.approx(area * THICKNESS, rel=1e-3)


@pytest.mark.parametrize(("face_down", "name"), [(True, "Card Back"), (False, "Card Front")])
def test_the_upper_side_reads_the_right_way_round(face_down, name):
    (card,) = api.add_deck(1, face_down=face_down)
    top = max(card.data.polygons, key=lambda face: (card.matrix_world.to_3x3() @ face.normal).z)
    assert card.data.materials[top.material_index].name == name
    uvs = [card.data.uv_layers[0].uv[index].vector for index in top.loop_indices]
    assert_allclose(uvs, vertices(card)[list(top.vertices), :2] / (WIDTH, LENGTH) + 0.5, atol=1e-5)


def test_a_folder_gives_fronts_in_natural_order_and_the_back(tmp_path):
    save_images(tmp_path, "10 backgammon", "2", "card_Back")
    (tmp_path / "notes.txt").write_text("no image")
    cards = api.add_deck(folder=tmp_path, width=1)
    assert [picture(card.data.materials[0]) for card in cards] == ["2.png", "10 backgammon.png"]
    assert picture(cards[0].data.materials[1]) == "card_Back.png"
    assert_allclose(cards[0].dimensions[:2], (1, 2), atol=1e-6)


def test_the_size_follows_the_scenes_unit(scene):
    scene.unit_settings.scale_length = 0.01
    assert_allclose(api.add_deck(1)[0].dimensions, (6.4, 8.9, 0.03), rtol=1e-5)


def test_bad_folders_and_images_change_nothing(tmp_path):
    before = snapshot()
    with pytest.raises(api.MotionError, match="holds no image"):
        api.add_deck(folder=tmp_path)
    with pytest.raises(api.MotionError, match="Cannot read the folder"):
        api.add_deck(folder=tmp_path / "absent")
    save_images(tmp_path, "1")
    (tmp_path / "2.png").write_bytes(b"not a picture")
    with pytest.raises(api.MotionError, match=r'Cannot read the image "2\.png"'):
        api.add_deck(folder=tmp_path)
    assert (snapshot(), len(bpy.data.images)) == (before, 0)
