import math

import pytest

import structrl as srl

MAZE = "#####\n#S#G#\n#...#\n#####\n"
MOVING_AI = "type octile\nheight 3\nwidth 5\nmap\n.GT.@\nS...@\n@@@@.\n"
DEPOT = "+-----+\n|R: |G|\n| : : |\n+-----+\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **arguments):
        (tmp_path / "map.txt").write_bytes(text.encode(encoding))
        return srl.make_domain(tmp_path / "map.txt", **arguments)

    return read


@pytest.mark.parametrize("text", [MAZE, MOVING_AI, DEPOT])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", "\n\n", "  \n"])
def test_a_map_as_people_save_it_is_the_same_map(text, line_end, read):
    saved = "The first floor\n\n" + text.replace("\n", line_end)
    assert read(saved, "utf-16").fingerprint == read(text).fingerprint


def test_a_picture_gives_its_start_and_goal_or_takes_them(read):
    assert srl.solve(read(MAZE.lower()), gamma=1.0).start_value == -4
    open_map = read("...\n...\n", start=(1, 0), goal=(0, 2))
    assert srl.solve(open_map, gamma=1.0).start_value == -3
    assert open_map.picture() == "..G\nS.."


def test_a_benchmark_map_is_in_x_and_y_and_cuts_no_corner(read):
    domain = read(MOVING_AI, start=(0, 0), goal=(3, 0))
    best = srl.solve(domain)
    assert best.start_value == best.value((0, 0)) == pytest.approx(-3 - math.sqrt(2))
    assert best.value((2, 1)) == pytest.approx(-2)
    assert domain.picture((2, 1)) == "S.#G#\n..@.#\n#####"
    assert domain.caveats() == ["Open cells that cannot reach the goal are left out: 1."]
    space = domain.state_space
    assert [v.name for v in space.variables] == ["x", "y"]
    assert space.codes[space.index((3, 1))].tolist() == [3, 1]


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("Floor\n\n" + MAZE.replace("...", ".?."), {}, "Line 5, column 3"),
        ("S.XO.\n" + MAZE, {}, "Line 1, column 3"),
        ("#X###\n" + MAZE, {}, "Line 1, column 2"),
        (MAZE.replace("...", ".."), {}, "Line 3 .* 4 cells"),
        (MAZE, {"goal": (0, 0)}, "inside a wall"),
        (MAZE, {"gaol": (1, 1)}, "Did you mean 'goal'"),
        ("Dear reader,\nhello\n", {}, "neither a map"),
        (MOVING_AI.replace("S...", "S.."), {}, "Line 6 .* 4 cells"),
        (MOVING_AI.replace("S...", "S.?."), {}, r"Line 6 .* '\?'"),
        (MOVING_AI.replace("height 3", "height 4"), {}, "3 rows"),
        (MOVING_AI.replace("width 5", ""), {}, "width N"),
        (MOVING_AI, {"goal": (2, 0)}, "not an open cell"),
        (MOVING_AI, {"goal": (0, 3)}, "outside"),
        (MOVING_AI, {"goal": (0, 0), "start": (4, 2)}, "No path"),
    ],
)
def test_a_wrong_map_names_the_cause(text, arguments, message, read):
    with pytest.raises(srl.StructRLError, match=message):
        read(text, **arguments)
