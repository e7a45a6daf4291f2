import math

import bmesh
import bpy
import numpy as np
import pytest
from cards import LENGTH, THICKNESS, WIDTH, all_matrices, assert_apart
from numpy.testing import assert_allclose
from PIL import Image
from scenery import snapshot, vertices

from motion_addon import api


def save_images(folder, *names, colour="white"):
    for name in names:
        Image.new("RGB", (4, 8), colour).save(folder / (name if "." in name else f"{name}.png"))


def picture(material):
    return next((n.image.name for n in material.node_tree.nodes if n.type == "TEX_IMAGE"), "")


def sides(**settings):
    """Each card's images as "front/back", with .png left off."""
    cards = api.add_deck(**settings)
    pairs = ("/".join(map(picture, card.data.materials[:2])) for card in cards)
    return ", ".join(pairs).replace(".png", "")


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


@pytest.mark.parametrize(
    "back",
    [
        *("back", "BACK", "cardback", "backside", "Back Side", "card_back", "CardBack", "back2"),
        *("cardBack_blue1", "redBack", "00-back", "bicycle_back", "Rider Waite Back", "背面back"),
        *("back of the card", "Tarot of the Moon - Back", "poker_back_hires", "playingCardBack"),
    ],
)
def test_the_usual_names_for_a_back(back, tmp_path):
    fronts = "QuarterBack", "card_backpack", "greenback"
    save_images(tmp_path, back, *fronts)
    assert sides(folder=tmp_path) == ", ".join(f"{front}/{back}" for front in fronts)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Alien, Back to the Future, card_back", "Alien/card_back, Back to the Future/card_back"),
        ("Back in Black, Fall Back, back", "Back in Black/back, Fall Back/back"),
        ("back_to_school, back_red", "back_to_school/back_red"),
        ("1, back, back_dragon, back copy", "1/back"),
        ("1, 2, back1", "1/back1, 2/back1"),
        ("front, joker, back", "front/back, joker/back"),
        ("1_front, 1_back, 2_front, 2_back", "1_front/1_back, 2_front/2_back"),
        ("Front 01, Back 1, Front 02, Back 2", "Front 01/Back 1, Front 02/Back 2"),
        ("aceFront, aceBack, twoFront, twoBack", "aceFront/aceBack, twoFront/twoBack"),
        ("ace, ace_back, two, two_back", "ace/ace_back, two/two_back"),
        ("1_front, 1_back, 2_front, back", "1_front/1_back, 2_front/back"),
        ("Backside 180, Ollie, back", "Backside 180/back, Ollie/back"),
        ("1, back_in_blue", "1/back_in_blue"),
        ("A, a", "A/, a/"),
    ],
)
def test_each_front_gets_its_back(names, expected, tmp_path):
    save_images(tmp_path, *names.split(", "))
    assert sides(folder=tmp_path) == expected


@pytest.mark.parametrize(
    ("names", "named", "back", "expected"),
    [
        ("1, 2, 3, back1, back2", "back1, back2", "back2", "1/back2, 2/back2, 3/back2"),
        ("1, cat_back, dog_back", "cat_back, dog_back", "dog_back.png", "1/dog_back"),
        ("back, fall_back", "back, fall_back", "BACK.PNG", "fall_back/back"),
        ("1, Back to Earth", "Back to Earth", "NONE", "1/, Back to Earth/"),
        ("1, The Empire Strikes Back", "The Empire Strikes Back", "1", "The Empire Strikes Back/1"),
        ("1, 1_back, 2, 2_back, 3", "3", "NONE", "1/1_back, 2/2_back, 3/"),
    ],
)
def test_an_ambiguous_folder_is_refused_until_a_back_is_chosen(
    names, named, back, expected, tmp_path
):
    save_images(tmp_path, *names.split(", "))
    with pytest.raises(api.MotionError, match="Set Back to") as refusal:
        api.add_deck(folder=tmp_path)
    assert ", ".join(f'"{name}.png"' for name in named.split(", ")) in str(refusal.value)
    assert not bpy.data.objects
    assert sides(folder=tmp_path, back=back) == expected


def test_a_pack_with_backs_in_many_colours_needs_no_tidying(tmp_path):
    ranks = *range(2, 11), *"AJKQ"
    fronts = [f"card{s}{r}" for s in ("Clubs", "Diamonds", "Hearts", "Spades") for r in ranks]
    backs = [f"cardBack_{c}{n}" for c in ("blue", "green", "red") for n in range(1, 6)]
    save_images(tmp_path, *fronts, "cardJoker", *backs)
    with pytest.raises(api.MotionError) as refusal:
        api.add_deck(folder=tmp_path)
    assert all(name in str(refusal.value) for name in backs)
    bpy.ops.motion.add_deck(folder=str(tmp_path), back=str(tmp_path / "cardBack_red2.png"))
    materials = [card.data.materials for card in bpy.data.objects]
    assert sorted(front.name for front, _, _ in materials) == sorted([*fronts, "cardJoker"])
    assert {picture(back) for _, back, _ in materials} == {"cardBack_red2.png"}
    assert len(bpy.data.images) == 54


def test_the_back_may_lie_elsewhere_and_needs_no_fronts(tmp_path):
    (backs := tmp_path / "backs").mkdir()
    save_images(backs, "blue", "red", "green")
    save_images(tmp_path, "1", "back")
    assert sides(folder=tmp_path, back="backs/blue.png") == "1/blue"
    assert sides(count=2, back=backs / "red.png") == "/red, /red"
    with pytest.raises(api.MotionError, match=r"no image .*absent\.png"):
        api.add_deck(folder=tmp_path, back="absent.png")


def test_a_chosen_back_replaces_own_backs_if_every_card_has_one(tmp_path):
    save_images(tmp_path, "1_front", "1_back", "2_front", "2_back")
    assert sides(folder=tmp_path, back="2_back") == "1_front/2_back, 2_front/2_back"


def test_clutter_and_second_formats_change_nothing(tmp_path):
    save_images(tmp_path, "1", "1.jpg", "2.JPG", "3", "back", "Back.jpeg", colour=(200, 90, 30))
    for name in ("Thumbs.db", "desktop.ini", ".DS_Store", "._1.png", "._back.png", "3.tif"):
        (tmp_path / name).write_bytes(b"\0\5\26\7")
    (old := tmp_path / "old.png").mkdir()
    save_images(old, "4")
    assert sides(folder=tmp_path) == "1/back, 2.JPG/back, 3/back"
    assert len(bpy.data.images) == 4


def test_a_folder_that_cannot_be_used_as_it_is_says_why(tmp_path):
    def refused(words):
        with pytest.raises(api.MotionError, match=words):
            api.add_deck(folder=tmp_path)
        assert not bpy.data.images

    save_images(tmp_path, "back")
    refused('only backs: "back.png"')
    (tmp_path / "ace.svg").write_text("<svg/>")
    refused('cannot use "ace.svg"')
    (tmp_path / "Hearts").mkdir()
    refused('Subfolders .* "Hearts"')
    save_images(tmp_path, "1")
    save_images(tmp_path, "1.jpg", colour="red")
    refused('"1.png" and "1.jpg" have one name but different pictures')
