"""The hallway options of four rooms."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from structrl.core.options import Option
from structrl.core.tabled import TabledDomain
from structrl.domains.cells import OPEN, WALL
from structrl.domains.four_rooms import FourRooms
from structrl.planning.subgoals import subgoal_option

ROOMS = ("northwest", "northeast", "southwest", "southeast")


def hallway_options(rooms: FourRooms) -> list[Option]:
    """Two per room. Each starts in the room or its other hallway, and stops on leaving the room.

    They are planned as if there were no goal, so they serve any goal.
    """
    cells, marks = rooms.cells, np.where(rooms.open, np.uint8(OPEN), np.uint8(WALL))
    rules = replace(rooms.rules, goal_reward=0.0)
    empty = TabledDomain(rules.table(marks, cells, rooms.model.start_states))
    floor = rooms.open.copy()
    floor[tuple(np.transpose(rooms.hallways))] = False
    numbered = ndimage.label(floor)[0]
    options = []
    for number, name in enumerate(ROOMS, 1):
        room = numbered == number
        around = ndimage.binary_dilation(room)
        options += [
            subgoal_option(
                empty,
                hallway,
                within=room[rooms.open],
                initiation=around[rooms.open],
                name=f"{name} to {tuple(hallway)}",
            )
            for hallway in rooms.hallways
            if around[hallway]
        ]
    return options
