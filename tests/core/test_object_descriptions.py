from typing import NamedTuple

import pytest

import structrl as srl
from structrl.agents.objects.effects import changes_between
from structrl.agents.objects.terms import Terms


class Gold(NamedTuple):
    x: float
    y: float


class Fire(NamedTuple):
    x: float
    y: float


OBJECTS = srl.Objects([Gold, Fire], list, [srl.touching(Gold, Fire), srl.on(Gold, Gold)])


def layout(*things):
    return OBJECTS.scene(things).layout


def test_order_does_not_matter_and_class_does():
    assert layout(Gold(1, 0), Fire(2, 0)) == layout(Fire(2, 0), Gold(1, 0))
    assert layout(Gold(1, 0), Fire(2, 0)) != layout(Fire(1, 0), Gold(2, 0))


def test_terms_are_bound_to_each_object_and_go_with_it():
    east, terms = 0b100, Terms(OBJECTS)
    assert terms.context(layout(Gold(1, 0), Gold(5, 5), Fire(2, 0))) == (
        (east, 0),
        (east,),
        (east,),
    )
    assert terms.context(layout(Fire(2, 0))) == ((), (0,), (0,))


def test_objects_in_a_row_each_move_one_step():
    changes = changes_between(layout(Gold(0, 0), Gold(1, 0)), layout(Gold(1, 0), Gold(2, 0)))
    assert [after[0] - before[0] for before, after in changes[0]] == [1, 1]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: srl.Objects([dict], list), "NamedTuple"),
        (lambda: srl.Objects([Gold], list, ["on"]), "not a Relation"),
        (lambda: srl.Objects([Gold], list, fixed=[Gold(0, 0)]), "not fixed"),
        (lambda: srl.Objects([Gold], list, [srl.exists(Gold)] * 2), "twice"),
        (lambda: srl.Objects([Gold], list, [srl.exists(Gold)] * 63), "limit is 62"),
        (lambda: layout((1, 2)), "not an object"),
        (lambda: layout(Gold(None, 0)), "None"),
    ],
)
def test_mistakes_are_named(build, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        build()
