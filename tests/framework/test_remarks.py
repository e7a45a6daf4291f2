"""Notes that shared code leaves during a bake."""

from scenery import curves_in, mover, reload

from motion_addon import api


def test_keys_that_cannot_follow_noise_say_so_until_it_is_gone(tmp_path):
    obj = mover()
    curve = curves_in(obj.animation_data.action)[0]
    noise = curve.modifiers.new("NOISE")
    noise.scale = 0.01
    spring = api.add_spring(obj)
    reload(tmp_path)
    assert ["too noisy" in note for note in spring.notes] == [True]
    curves_in(spring.owner.animation_data.action)[0].modifiers[0].mute = True
    assert spring.bake().notes == []
