import numpy as np
import pytest

import structrl as srl

RED, GREEN, BLUE = (200, 0, 0), (0, 200, 0), (0, 0, 200)


class Hero(srl.Box): ...


class Rock(srl.Box): ...


def painted(*patches):
    pixels = np.zeros((30, 40, 3), np.uint8)
    for colour, x, y, width, height in patches:
        pixels[y : y + height, x : x + width] = colour
    return pixels


def found(pixels, colours=(RED,), **settings):
    return srl.Eye([srl.Sprite(Rock, colours, **settings)]).see(pixels)[0]


def test_each_patch_is_a_box_of_its_class():
    pixels = painted((RED, 20, 3, 4, 2), (RED, 1, 9, 2, 5), (GREEN, 3, 9, 1, 1), (BLUE, 9, 9, 3, 3))
    assert found(pixels) == ((1, 9, 2, 5), (20, 3, 4, 2))
    assert found(pixels, [RED, GREEN])[0] == (1, 9, 3, 5)
    assert {type(box) for box in found(pixels)} == {Rock}
    assert found(painted()) == ()


def test_regions_and_sizes_choose_among_patches():
    pixels = painted((RED, 20, 3, 4, 2), (RED, 1, 9, 2, 5))
    for settings in ({"rows": (2, 8)}, {"columns": (10, 40)}, {"smallest": (3, 1)}):
        assert found(pixels, **settings) == ((20, 3, 4, 2),)
    assert found(pixels, largest=(3, 9)) == ((1, 9, 2, 5),)
    assert found(pixels, rows=(50, 60)) == ()


@pytest.mark.parametrize("apart", [1, 2, 3])
def test_a_gap_joins_pieces_without_enlarging_the_box(apart):
    rungs = painted((RED, 5, 5, 4, 2), (RED, 5, 7 + apart, 4, 2))
    assert found(rungs, gap=(0, apart)) == ((5, 5, 4, 4 + apart),)
    assert len(found(rungs, gap=(5, apart - 1))) == 2


def test_a_frame_and_a_grid_place_the_whole_figure():
    pixels = painted((RED, 13, 10, 2, 3))
    assert found(pixels, frame=(-3, -1, 8, 21)) == ((10, 9, 8, 21),)
    assert found(pixels, frame=(-3, -1, 8, 21), grid=(4, 8)) == ((8, 8, 8, 21),)


def test_an_object_keeps_its_box_behind_the_player():
    eye = srl.Eye([srl.Sprite(Hero, [GREEN]), srl.Sprite(Rock, [RED])], in_front=[GREEN])
    rock = RED, 10, 10, 6, 4
    eye.see(painted(rock, (GREEN, 0, 8, 3, 8)))
    covered = painted(rock, (GREEN, 11, 8, 3, 8))
    assert eye.see(covered) == (((11, 8, 3, 8),), ((10, 10, 6, 4),))
    eye.forget()
    assert len(eye.see(covered)[1]) == 2


def test_relations_between_boxes():
    hero, rock = Hero(0, 0, 4, 4), Rock(6, 3, 2, 2)

    def touch(*arguments, other=rock):
        return srl.box_touch(Hero, Rock, *arguments).test(hero, other)

    assert [touch("east", reach) for reach in (1, 2, 3)] == [False, True, True]
    assert [touch("east", 9, least) for least in (2, 3)] == [True, False]
    assert not touch("west", 9) and not touch("south", 9)
    assert not touch("east", 9, other=Rock(6, 4, 2, 2))
    assert touch("south", other=Rock(1, 4, 2, 2)) and touch("north", other=Rock(1, -2, 2, 2))
    on = srl.box_on(Hero, Rock).test
    assert on(hero, Rock(3, 3, 2, 2)) and not on(hero, Rock(4, 3, 2, 2))
    assert str(srl.box_touch(Hero, Rock, "east", 12, 8)) == "touch_east_8_to_12(hero, rock)"


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: srl.Sprite(tuple, [RED]), "subclass of Box"),
        (lambda: srl.Sprite(Rock, RED), "list of colours"),
        (lambda: srl.Sprite(Rock, []), "at least one colour"),
        (lambda: srl.Sprite(Rock, [(0, 0, 256)]), "at most 255"),
        (lambda: srl.Sprite(Rock, [RED], gap=2), "gap of Rock"),
        (lambda: srl.Sprite(Rock, [RED], grid=(0, 1)), "grid of Rock"),
        (lambda: srl.Eye([]), "at least one Sprite"),
        (lambda: found(np.zeros((4, 4))), "uint8 array"),
        (lambda: srl.box_touch(Hero, Rock, "up"), "Unknown side"),
    ],
)
def test_a_bad_description_is_named(build, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        build()
