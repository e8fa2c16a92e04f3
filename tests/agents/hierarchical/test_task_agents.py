"""Task graphs, MAXQ and DSHP."""

import gymnasium
import numpy as np
import pytest
from corridor import Corridor

import structrl as srl
from structrl import Call, Task, TaskGraph


def two_legs(**walk):
    return [
        Task("root", ["walk", "finish"]),
        Task("walk", ["on"], terminated=lambda state: state >= 3, **walk),
        Task("finish", ["on"], terminated=lambda state: state < 3),
    ]


@pytest.fixture(scope="module")
def taxi():
    return srl.Taxi()


def start_value(domain, value):
    return np.mean([value(state) for state in domain.starts()])


def completion(agent, state, edge_of):
    edge = agent.table.edges[agent.table.names.index(edge_of)]
    key = agent.table.completion_keys[state, edge]
    return agent.parts.stored[key], agent.parts.guided[key]


def test_every_state_of_a_call_learns_and_pseudo_reward_stays_in_its_task():
    agent = srl.MAXQ(Corridor(), tasks=two_legs(pseudo_reward=16), alpha=1, initial_value=8)
    for state in range(3):
        agent.observe(state, agent.act(state), 2**state, state + 1)
    finish = 8 + 8 + 8
    assert [completion(agent, state, "root")[0] for state in range(3)] == [
        finish / 8,
        finish / 4,
        finish / 2,
    ]
    assert completion(agent, 2, "walk") == (0, 8)
    assert completion(agent, 1, "walk") == (8, 8)


def test_a_time_limit_in_mid_task_bootstraps_and_drops_the_stack():
    agent = srl.MAXQ(Corridor(), tasks=two_legs(), alpha=1, initial_value=8)
    agent.observe(0, agent.act(0), 1, 1, truncated=True)
    assert completion(agent, 0, "root") == (4, 4)
    assert agent.depth == 0


@pytest.mark.parametrize(("pseudo_rewards", "action"), [(True, "on"), (False, "stay")])
def test_maxq_0_ignores_pseudo_rewards(pseudo_rewards, action):
    class Costly(Corridor):
        max_steps = 20

        def outcomes(self, state, action):
            return [srl.Outcome(1, min(state + (action == "on"), 4), -(action == "on"), state == 4)]

    walk = Task("walk", Corridor.actions, terminated=lambda state: state >= 1, pseudo_reward=50)
    tasks = [Task("root", ["walk", "rest"]), walk, Task("rest", ["on"], terminated=lambda s: s < 1)]
    domain = Costly()
    agent = srl.MAXQ(domain, tasks=tasks, pseudo_rewards=pseudo_rewards)
    srl.train(agent, domain, 2000)
    assert agent.policy()(0) == action


def test_a_root_over_the_actions_learns_the_flat_values():
    lake = srl.make_domain("FrozenLake-v1")
    agent = srl.MAXQ(lake, tasks=[Task("root", lake.actions)], gamma=0.9, epsilon=1)
    srl.train(agent, lake, 2_000_000, keep_episodes=False)
    best = srl.solve(lake, 0.9)
    assert agent.q_values(14).max() == pytest.approx(best.value(14), abs=0.04)


def test_pseudo_reward_does_not_leak_into_the_roots_value():
    taxi = srl.Taxi(delivery_reward=20, start_at_destination=False)
    graph = taxi.tasks()
    next(task for task in graph.tasks if task.name == "navigate").pseudo_reward = 100
    agent = srl.MAXQ(taxi, tasks=graph, alpha=1, epsilon=0.3)
    srl.train(agent, taxi, 100_000)
    assert start_value(taxi, agent.value) == pytest.approx(7.93)
    assert start_value(taxi, lambda state: agent.q_values(state).max()) == pytest.approx(7.93)


@pytest.mark.parametrize(
    ("spec", "most"),
    [
        ("maxq", 2100),
        ("maxq(all_goals=False)", 3150),
        ("maxq(execution='hierarchical', all_goals=False)", 3150),
        ("maxq(abstract=False)", 30_000),
        ("dshp", 130),
        ("dshp(abstract=False)", 20_000),
    ],
)
def test_steps_until_the_probes_are_optimal(taxi, spec, most):
    seeds = 1 if "abstract" in spec else 10
    assert srl.leaderboard(taxi, [spec], seeds=seeds, jobs=1).rows[0].mean_steps < most


@pytest.mark.parametrize("name", ["maxq", "dshp"])
def test_every_start_of_another_map_becomes_optimal(name):
    taxi = srl.Taxi(map="+-------+\n|A: | :B|\n| : : : |\n| |C: | |\n+-------+")
    assert srl.leaderboard(taxi, [name], seeds=3, jobs=1).rows[0].mean_steps < 3000


def test_polling_follows_a_fickle_passenger():
    taxi = srl.Taxi(fickle=True)
    returns = [
        srl.train(srl.MAXQ(taxi, execution=execution, epsilon=0), taxi, 60_000)
        .returns[-2000:]
        .mean()
        for execution in ("hierarchical", "polling")
    ]
    assert returns[0] + 1 < returns[1] == pytest.approx(srl.solve(taxi).start_value, abs=0.4)


def test_the_stored_values_and_what_is_told(taxi):
    agent = srl.MAXQ(taxi)
    assert (agent.stored_values, srl.MAXQ(taxi, abstract=False).stored_values) == (632, 14_000)
    assert {"navigate sees x, y", "reward of pickup by pickup legality"} <= set(agent.told)
    assert "effect of north, south by y" in srl.DSHP(taxi).told
    assert srl.MAXQ(taxi, abstract=False).told == ["states", "4 tasks"]
    assert ["get", "navigate"] in agent.explain().sections[0].edges


def test_dshp_plans_the_exact_values(taxi):
    agent = srl.DSHP(taxi)
    srl.train(agent, taxi, 500)
    learned = start_value(taxi, lambda state: agent.q_values(state).max())
    assert learned == pytest.approx(srl.solve(taxi).start_value)


def test_dshp_recovers_from_an_unsafe_effect():
    maze = srl.GridWorld("S....\n.###.\n...#G", gamma=1.0)
    graph = TaskGraph(Task("root", maze.actions), effects={"east": "column", "south": "row"})
    agent = srl.DSHP(maze, tasks=graph)
    assert srl.train(agent, maze, episodes=20).lengths[-1] == 6
    assert sum(row[3] for row in agent.explain().sections[1].rows) > 0


def test_dshp_refuses_noise():
    with pytest.raises(srl.UnsuitableError, match="deterministic"):
        srl.DSHP(srl.Taxi(rainy=True))
    agent = srl.DSHP(Corridor(), tasks=two_legs())
    agent.observe(0, "on", 1, 1)
    with pytest.raises(srl.UnsuitableError, match="action on in state 0"):
        agent.observe(0, "on", 1, 2)


@pytest.mark.parametrize("name", ["maxq", "dshp"])
def test_a_live_environment(name):
    live = srl.make_domain(gymnasium.Wrapper(gymnasium.make("CliffWalking-v1")))
    tasks = [
        Task("root", ["cross", 2]),
        Task("cross", live.actions, terminated=lambda state: state == 35),
    ]
    settings = {"epsilon": 0} if name == "maxq" else {}
    agent = srl.make_agent(name, live, tasks=tasks, gamma=1.0, **settings)
    assert srl.train(agent, live, 6000).returns[-1] == -13


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        (lambda: [Task("r", ["a"]), Task("a", ["b"]), Task("b", ["a"])], "'[ab]' calls itself"),
        (lambda: [Task("root", ["wlak"]), Task("walk", ["on"])], "task 'root'.*'wlak'.*'walk'"),
        (lambda: [Task("root", [])], "'root' has no child"),
        (lambda: [Task("a", ["on"]), Task("b", ["on"])], "no task calls 'a' and 'b'"),
        (lambda: [Task("root", ["on"], abstraction="x")], "task 'root'.*variable 'x'"),
        (lambda: [Task("root", ["on"], completions={"off": ()})], "'root' describes 'off'"),
        (
            lambda: [Task("r", [Call("a", 3)]), Task("a", ["on"], parameters=[1])],
            "'r'.*parameter 3",
        ),
        (lambda: [Task("r", [Call("a", 3)]), Task("a", ["on"])], "'a' has no parameters"),
        (lambda: TaskGraph(Task("root", ["on"]), rewards={"off": ()}), "rewards.*'off'"),
    ],
)
def test_a_faulty_graph_names_its_task(tasks, message):
    with pytest.raises(srl.StructRLError, match=message):
        srl.MAXQ(Corridor(), tasks=tasks())


@pytest.mark.parametrize("use", ["maxq", "dshp", "check"])
def test_a_task_with_no_child_available_is_named(use):
    tasks = [
        Task("root", ["outer"]),
        Task("outer", ["walk"]),
        Task("walk", ["on"], terminated=lambda state: state >= 2),
    ]
    chain = Corridor()
    with pytest.raises(srl.StructRLError, match="'outer' has no child available in 2"):
        if use == "check":
            srl.check_tasks(chain, tasks)
        srl.train(srl.make_agent(use, chain, tasks=tasks), chain, 100)


def test_taxis_abstractions_are_safe_only_undiscounted_and_with_a_steady_passenger(taxi):
    assert srl.check_tasks(taxi) == srl.check_tasks(srl.Taxi(rainy=True)) == []
    first = srl.check_tasks(taxi, gamma=0.9)[0]
    assert first.quantity == "what is left of get after navigate"
    assert first.states[0].passenger == first.states[1].passenger
    assert first.values[0] != pytest.approx(first.values[1])
    fickle = srl.check_tasks(srl.Taxi(fickle=True))[0]
    assert {state.undecided for state in fickle.states} == {False, True}


def test_each_kind_of_unsafe_abstraction_is_found(taxi):
    graph = taxi.tasks()
    by_name = {task.name: task for task in graph.tasks}
    by_name["navigate"].abstraction, by_name["root"].ends_with = ("x",), ["get"]
    graph.rewards["pickup"], graph.effects["east"] = (), "x"
    found = {(each.agent, each.quantity) for each in srl.check_tasks(taxi, graph)}
    assert found >= {
        ("maxq", "the reward of pickup"),
        ("maxq", "what is left of navigate(R) after north"),
        ("maxq", "what is left of root after get"),
        ("dshp", "the effect of east"),
        ("dshp", "the value of north in navigate(R)"),
    }
