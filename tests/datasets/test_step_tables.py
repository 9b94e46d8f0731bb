"""Steps in every container and layout give what the same episodes give in a list."""

import gzip
import json
import random
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from symudrl import Environment, InputError, TooLarge, budget, from_gymnasium, offline, save
from symudrl.cli.main import main

pd = pytest.importorskip("pandas")
gymnasium = pytest.importorskip("gymnasium")
pytest.importorskip("pyarrow")

pytestmark = pytest.mark.filterwarnings("ignore::symudrl.ImportChange")

NAMES = {
    "D4RL": "- - observations actions rewards - terminals timeouts -",
    "D4RL with next": "- - observations actions rewards next_observations terminals timeouts -",
    "Tianshou": "- - obs act rew obs_next terminated truncated done",
    "RLlib": "eps_id t obs actions rewards new_obs terminateds truncateds -",
}
FILES = ["npz", "parquet", "csv", "csv.gz", "csv.xz", "csv.bz2"]


def lake(row="SFFG", is_slippery=False):
    return gymnasium.make("FrozenLake-v1", desc=[row], is_slippery=is_slippery, max_episode_steps=9)


def played(env, layout):
    """Return 30 episodes of uniform play, and the same as a library's flat arrays."""
    rng, episodes, steps = random.Random(0), [], []
    for seed in range(30):
        states, actions, rewards, is_over = [env.reset(seed=seed)[0]], [], [], False
        while not is_over:
            state, reward, ended, cut, _ = env.step(action := rng.randrange(4))
            is_over, move = ended or cut, (states[-1], action, np.float32(reward), state)
            steps.append((f"e{seed}", len(actions), *move, ended, cut, is_over))
            states.append(state)
            actions.append(action)
            rewards.append(reward)
        episodes.append({"observations": states, "actions": actions, "rewards": rewards})
    columns = zip(NAMES[layout].split(), zip(*steps))
    return episodes, {name: np.array(values) for name, values in columns if name != "-"}


def held(columns, container, folder):
    path = folder / f"steps.{container}"
    if container == "mapping":
        return columns
    if container == "(T, 1)":
        return {name: values[:, None] for name, values in columns.items()}
    if container == "frame":
        return pd.DataFrame(columns).convert_dtypes()
    if container == "npz":
        np.savez_compressed(path, **columns)
    elif container == "parquet":
        pd.DataFrame(columns).to_parquet(path, row_group_size=50)
    else:
        pd.DataFrame(columns).to_csv(path, index=False)
    return path


def assert_same_fit(task, data, episodes):
    expected, trained = (offline(task, data=x, segments="all") for x in (episodes, data))
    assert (trained.episodes, trained.steps) == (expected.episodes, expected.steps)
    for command in expected.run.reachable_commands():
        assert trained.counts(*command) == expected.counts(*command)


@pytest.mark.parametrize("container", ["mapping", "(T, 1)", "frame", *FILES])
@pytest.mark.parametrize("layout", NAMES)
def test_every_container_and_layout(layout, container, tmp_path, monkeypatch):
    monkeypatch.setattr("symudrl.datasets.tables.ROWS_IN_A_BATCH", 64)
    episodes, columns = played(lake(), layout)
    for task in from_gymnasium(lake(), horizon=9), from_gymnasium(lake(), horizon=2, returns="all"):
        assert_same_fit(task, held(columns, container, tmp_path), episodes)


@pytest.mark.parametrize("layout", NAMES)
def test_an_episode_in_a_list_may_be_laid_out_as_a_table(layout, tmp_path):
    episodes, columns = played(lake(), layout)
    bounds = np.cumsum([0, *(len(x["actions"]) for x in episodes)])
    apart = [{name: x[start:end] for name, x in columns.items()} for start, end in pairwise(bounds)]
    task = from_gymnasium(lake(), horizon=9, returns="all")
    assert_same_fit(task, apart, episodes)
    assert_same_fit(task, pd.Series(apart), episodes)
    assert_same_fit(task, map(pd.DataFrame, apart), episodes)
    assert_same_fit(task, [held(x, "(T, 1)", tmp_path) for x in apart], episodes)
    with pytest.raises(
        InputError, match=r"step 9: (it goes on after step 8 closed|step 0 follows step 8)"
    ):
        offline(task, data=[columns])


def test_a_frame_with_an_index_and_missing_values():
    episodes, columns = played(lake(), "RLlib")
    frame, task = pd.DataFrame(columns), from_gymnasium(lake(), horizon=9)
    frame["new_obs"] = frame.groupby("eps_id")["obs"].shift(-1)
    frame = frame.drop(columns=["terminateds", "truncateds"])
    assert_same_fit(task, frame.set_index(["eps_id", "t"]), episodes)
    frame = frame.convert_dtypes()
    frame.loc[3, "actions"] = pd.NA
    with pytest.raises(InputError, match=r"e0, step 3 \(row 3\): the action is missing"):
        offline(task, data=frame)


@pytest.mark.parametrize("container", ["mapping", "csv"])
def test_a_last_state_that_the_task_leaves_open_is_refused(container, tmp_path):
    task = from_gymnasium(lake("HSFG", is_slippery=True), horizon=2)
    columns = {"obs": [1, 2, 1], "act": [2, 2, 1], "terminals": [0, 1, 1], "timeouts": [0, 0, 0]}
    trained = offline(task, data=held(columns, container, tmp_path))
    assert (trained.counts(1, 2, 3)[2], trained.counts(1, 2, 0)[1]) == (1, 1)
    assert "the only one that fits: 2" in trained.task.changes[-1]
    columns |= {"terminals": [0, 1, 0], "timeouts": [0, 0, 1], "then": [2, 3, 2]}
    with pytest.raises(InputError, match=r"not recorded, and may be 0 or 1 or 2.* not read: then"):
        offline(task, data=held(columns, container, tmp_path))


def test_states_that_were_logged_after_their_actions_are_refused():
    data = {"obs": [1, 2], "act": [2, 2], "terminals": [0, 1]}
    with pytest.raises(InputError, match="taken in 2, where the episode is over"):
        offline(from_gymnasium(lake("SFG"), horizon=2), data=data)


def test_an_action_called_none_does_not_pass_for_a_missing_one():
    task = Environment({0: {"none": [(1, 1, 0)]}}, 0, [1]).task(1)
    with pytest.raises(InputError, match="row 0: 'none' may be an action"):
        offline(task, data={"obs": [0], "act": ["none"], "done": [1]})


@pytest.mark.parametrize("spelling", ["None", "NONE "])
def test_no_spelling_of_an_action_called_none_parts_an_episode(spelling):
    moves = {0: {"none": [(1, 0, 0)], "go": [(1, 1, 0)]}}
    data = {"obs": [0, 0, 1], "act": [spelling, "go", ""], "done": [0, 1, 0]}
    with pytest.raises(InputError, match=r"row 0: .* may be an action"):
        offline(Environment(moves, 0, [1]).task(2), data=data)


def timed_out(*steps):
    return dict(zip(["obs", "act", "next_obs", "terminals"], map(list, zip(*steps))))


@pytest.mark.parametrize("commands", [{"goal": 2}, {"returns": "all"}])
def test_episodes_are_not_swallowed_at_the_horizon(commands):
    task = from_gymnasium(lake("SFG"), horizon=2, **commands)
    stay, go, win = (0, 0, 0, 0), (0, 2, 1, 0), (1, 2, 2, 1)

    def fit(*steps, **more):
        rewards = [step[3] for step in steps]
        return offline(task, data=timed_out(*steps) | {"rewards": rewards} | more)

    with pytest.raises(InputError, match=r"step 2 \(row 2\): .* does an episode end there"):
        fit(stay, go, stay, stay, go, win)
    assert fit(stay, go, stay, stay, go, win, timeouts=[0, 1, 0, 1, 0, 0]).episodes == 3
    with pytest.raises(InputError, match=r"step 2 \(row 2\): .* a time limit may have begun"):
        fit(stay, stay, go, win)
    # The second episode shows that there is no time limit at the horizon.
    assert fit(stay, stay, go, win, stay, go, win).episodes == 2


@pytest.mark.parametrize("length", [2, 3, 4, 5, 6, 11])
@pytest.mark.parametrize("context", [1, 2])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ((0, 2, 2, 0), "the kernel forbids"),
        ((0, 7, 0, 0), "unknown action"),
        ((0, 0, 0, 1), "marked as terminated"),
        ((1, 0, 0, 0), "the step starts in 1"),
    ],
)
def test_steps_past_the_horizon_are_checked(bad, message, length, context):
    data = timed_out(*[(0, 0, 0, 0)] * length, bad) | {"ep": [0] * (length + 1)}
    with pytest.raises(InputError, match=rf"step {length} \(row {length}\): .*{message}"):
        offline(from_gymnasium(lake("SFG"), horizon=2), data=data, context=context)


def test_a_listed_episode_is_checked_past_the_horizon_as_far_as_the_task_is_built():
    task = from_gymnasium(lake("SFFFG"), horizon=1, returns="all")
    episode = {"observations": [0, 1, 2, 3, 4], "actions": [2] * 4, "rewards": [0, 0, 0, 1]}
    assert offline(task, data=[episode]).steps == 1
    episode = {"observations": [0, 0, 1], "actions": [0, 2], "rewards": [0, 5]}
    with pytest.raises(InputError, match="step 1: this step pays 0, not 5"):
        offline(task, data=[episode])


def grid(*moves):
    table = {start: {"go": [(1, end, 0)]} for start, end in moves}
    return Environment(table, moves[0][0], {end for _, end in moves} - {*table}).task(1)


@pytest.mark.parametrize("kind", [np.array, list])
def test_the_task_decides_how_a_tuple_is_read(kind):
    episode = {"observations": (kind([0, 0]), kind([1, 0])), "actions": ["go"]}
    by_step, by_part = ((0, 0), (1, 0)), ((0, 1), (0, 0))
    for start, end in by_step, by_part:
        assert offline(grid((start, end)), data=[episode]).counts(start, 1, end) == {"go": 1}
    with pytest.raises(InputError, match=r"episode 0: .* the task allows both"):
        offline(grid(by_step, by_part), data=[episode])
    with pytest.raises(InputError, match=r"unknown state '0,1'.* unknown state '0,0'"):
        offline(grid(((5, 5), (6, 6))), data=[episode])


def test_minaris_tuples():
    minari = pytest.importorskip("minari")
    task = grid(((0, 0), (1, 0)), ((0, 1), (0, 0)))
    parts = [0, 0, 1], [1, 0, 0]
    buffer = minari.data_collector.EpisodeBuffer(
        0, None, None, parts, ["go"] * 2, [0, 0], [False, True], [False, False]
    )
    stored = minari.EpisodeData(0, tuple(np.array(parts)[:, :2]), ["go"], [0], [0], [1], {})
    assert offline(task, data=[buffer, stored]).counts((0, 1), 1, (0, 0)) == {"go": 2}


def test_labels_with_parts_in_a_table(tmp_path):
    task, states = grid(((0, 1), (0, 0))), np.array([[0, 1]] * 3)
    columns = {"obs": states, "act": np.array([b"go"] * 3), "done": np.ones(3)}
    for data in (
        columns | {"obs": tuple(states.T)},
        held(columns, "npz", tmp_path),
        held(columns | {"obs": [*states]}, "parquet", tmp_path),
    ):
        assert offline(task, data=data).counts((0, 1), 1, (0, 0)) == {"go": 3}
    with pytest.raises(InputError, match="obs may hold an array for each step, or one for each"):
        offline(task, data={"obs": tuple(states[:2]), "act": ["go"] * 2, "done": [1, 1]})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"act": [2]}, "act has 1 entries, in a table of 2 steps"),
        ({"obs": {0, 1}}, "expected obs to be a list"),
        ({"act": 2}, "expected act to be a list"),
        ({"obs": {"x": [0, 1]}}, "obs is a table"),
        ({"obs": [{}, {}]}, "obs: the label"),
        ({"state": [0, 1]}, "'obs' and 'state' both name the state"),
        ({"done": [0, 2]}, "row 1: expected true or false"),
    ],
)
def test_bad_columns(change, message):
    with pytest.raises(InputError, match=f"^data: .*{message}"):
        data = {"obs": [0, 1], "act": [2, 2], "done": [0, 1]} | change
        offline(from_gymnasium(lake(), horizon=2), data=data)


@pytest.mark.parametrize("container", FILES)
def test_files_on_the_command_line(container, tmp_path, capsys):
    episodes, columns = played(lake(), "D4RL")
    save(task := from_gymnasium(lake(), horizon=9, goal=3), model := tmp_path / "lake.toml")

    def status(path):
        return main(["at", str(model), "--data", str(path), "-n", "0", "--json"])

    path = held(columns, container, tmp_path)
    assert not status(path)
    expected = offline(task, data=episodes, segments="all").objective().at()
    assert json.loads(capsys.readouterr().out)["value"] == str(expected)
    if container != "csv":
        path.write_bytes(path.read_bytes()[:-30])
        assert status(path) == 2
        assert f"{path}: this cannot be read as a {path.suffix} file" in capsys.readouterr().err
    columns["place"] = columns.pop("observations")
    assert status(held(columns, container, tmp_path)) == 2
    assert "columns are not read: place" in capsys.readouterr().err


def test_nothing_is_unpickled(tmp_path):
    task, objects = from_gymnasium(lake(), horizon=1), np.array([0], dtype=object)
    columns = {"obs": [0], "act": [2], "done": [1]}
    assert offline(task, data=held(columns | {"infos": objects}, "npz", tmp_path)).steps == 1
    with pytest.raises(InputError, match="allow_pickle"):
        offline(task, data=held(columns | {"obs": objects}, "npz", tmp_path))


@pytest.mark.parametrize("container", ["mapping", "frame", *FILES])
def test_too_many_steps_are_refused(container, tmp_path):
    task = from_gymnasium(lake(), horizon=1)
    data = held(dict.fromkeys(["obs", "act", "done"], np.ones(30_000, int)), container, tmp_path)
    with pytest.raises(TooLarge, match="steps"), budget(1e-3):
        offline(task, data=data)


def test_what_unpacks_to_too_much_is_refused(tmp_path):
    task, images = from_gymnasium(lake(), horizon=1), np.zeros((2, 100_000))
    (lines := tmp_path / "steps.csv.gz").write_bytes(gzip.compress((b" " * 999 + b"\n") * 3000))
    columns = {"obs": [*images], "act": [0, 0], "done": [1, 1]}
    for path in lines, held(columns, "npz", tmp_path):
        with pytest.raises(TooLarge, match="unpacked"), budget(1e-3):
            offline(task, data=path)
    for container in "npz", "parquet":
        with pytest.raises(TooLarge, match="100,000 numbers in each of the obs"):
            offline(task, data=held(columns, container, tmp_path))


@pytest.mark.parametrize("schedule", ["1,-1,0", "(1, -1, 0)", "[1,-1,0]"])
def test_a_list_as_an_environments_argument(schedule, capsys):
    common = ["at", "gym:FrozenLake-v1", "--horizon", "1", "--of", "optimal-return", "--json"]
    # Every step leads into a hole.
    common += ["--env", "desc=FHF,HSH,FHF"]
    assert not main([*common, "--env", f"reward_schedule={schedule},success_rate=1/2"])
    assert json.loads(capsys.readouterr().out)["value"] == "-1"
    assert main([*common, "--env", "reward_schedule=1,-1,0,5"]) == 2
    assert "reward_schedule is a list such as 1,0,0" in capsys.readouterr().err


STEPS = {"state": [0, 0, 1], "action": [0, 2, 2], "next_state": [0, 1, 2]}
WALK = {"observations": [0, 0, 1], "actions": [0, 2]}


def fit_lake(data, **options):
    return offline(from_gymnasium(lake(), horizon=3), data=data, **options)


@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"step": [1, 0, 2]}, "step 0 follows step 1"),
        ({"step": [0, 2, 3]}, "step 2 follows step 0"),
        ({"episode": [0, 1, 1]}, "a second episode begins"),
    ],
)
def test_a_listed_episodes_ids_and_steps_are_checked(kind, more, message):
    unit = "step" if kind is dict else "row"
    with pytest.raises(InputError, match=f"^data: episode 0: {unit} 1: {message}"):
        fit_lake([kind(STEPS | more)])


def test_a_listed_frame_is_a_table():
    frame = pd.DataFrame(STEPS).assign(goal=2, horizon=3)
    assert fit_lake([frame], segments="diagonal").counts(0, 3, 2)[0] == 1
    assert fit_lake([pd.DataFrame({"state": [0, 1, 2], "action": [2, 2, None]})]).steps == 2


@pytest.mark.parametrize("kind", [dict, SimpleNamespace])
def test_every_field_of_a_listed_episode_is_read_or_noted(kind):
    trained = fit_lake([kind(**WALK, Goal=1, Horizon=2, seed=7)], segments="diagonal")
    assert trained.counts(0, 2, 1)[0] == 1
    assert trained.task.changes[0] == "these fields are not read: seed"
    assert fit_lake([kind(**WALK, Horizon=1)]).steps == 1
    for more in (
        {"dones": True},
        {"dones": [False, False, True]},
        {"terminal": ["end"]},
        {"t": [0.1, 0.2], "trajectory": [0, 0, 1]},
        {"next_observations": ["0", 1.0], "horizon": "NA"},
    ):
        assert fit_lake([kind(**WALK, **more)]).steps == 2
    for more, message in [
        ({"episode": [1, 1], "timeouts": ["NA", 0]}, "step 0: expected true or false"),
        ({"observations": [0], "actions": [], "next_observations": [1]}, "1 next_obs.* 0 actions"),
        ({"timeouts": [1, 1]}, "step 1: .* step 0 closed it with timeouts"),
        ({"next_observations": [1, 2], "actions": [2, 2]}, "starts in 0, but .* entered 1"),
        ({"next_observations": [0, 1], "observations": [0, 0, 0], "horizon": 2}, "entered 1"),
        ({"actions": [0, 2, 0], "terminals": [0] * 3, "is_last": [0, 0, 1]}, "RLDS"),
    ]:
        with pytest.raises(InputError, match=message):
            fit_lake([kind(**WALK | more)])


@pytest.mark.parametrize("absent", ["", "NA", "null", None])
def test_missing_ids_follow_one_convention(absent):
    blank = [absent] * 3
    trained = fit_lake(STEPS | {"episode": ["a", *blank[1:]], "goal": blank, "horizon": blank})
    assert (trained.episodes, trained.steps) == (1, 3)
    with pytest.raises(InputError, match="row 2: the episode id is missing, though row 1"):
        fit_lake(STEPS | {"episode": ["a", "a", absent]})
    with pytest.raises(InputError, match="row 0: the first row has no episode id"):
        fit_lake(STEPS | {"episode": [absent, "a", "a"]})


def test_a_time_limit_that_is_not_the_horizon():
    task = from_gymnasium("CliffWalking-v1", horizon=2)
    steps = [(36, 0, 24, 0), (24, 2, 36, 0), (36, 3, 36, 0), (36, 0, 24, 0), (24, 1, 25, 0)]
    assert offline(task, data=timed_out(*steps)).episodes == 1
    with pytest.raises(InputError, match="a time limit of 3 steps fits"):
        offline(task, data=timed_out(*steps, (25, 1, 26, 0)))


def test_a_last_row_with_a_state_alone_shows_that_no_time_limit_is_hidden():
    size = 20_000
    data = {"obs": [0] * size, "act": [0] * (size - 1) + [None], "terminals": [0] * size}
    assert fit_lake(data).steps == 3


def test_a_step_that_may_be_commented_out(tmp_path):
    (path := tmp_path / "steps.csv").write_text("episode,s,a,next,eps_id\n#1,0,2,1,7\n#2,0,2,1,8\n")
    assert fit_lake(path).episodes == 2
    path.write_text("episode,s,a,next\n1,0,2,1\n#2,0,2,1\n")
    with pytest.raises(InputError, match="line 3 may be a step or a comment"):
        fit_lake(path)


def test_parquet_keeps_a_named_range_index(tmp_path, monkeypatch):
    monkeypatch.setattr("symudrl.datasets.tables.ROWS_IN_A_BATCH", 2)
    pd.DataFrame(STEPS).rename_axis("episode").to_parquet(path := tmp_path / "steps.parquet")
    assert fit_lake(path).episodes == 3


def test_errors_name_the_real_cause():
    frame = pd.DataFrame(STEPS)
    for data, message in [
        (frame.to_dict("records"), "the rows of a table"),
        (frame.to_records(), "the rows of a table"),
        (frame.assign(terminals=[[0, 1]] * 3), "in the column terminals"),
        (frame.drop(columns="next_state").assign(done=0, is_last=[0, 0, 1]), "RLDS"),
        (frame.assign(next_state=[0, 1, None], done=[0, 0, 1], is_last=[0, 0, 1]), "row 2: .*RLDS"),
        ("steps.csv.zip", "an archive"),
        ("steps.tar.gz", "an archive"),
        ("steps.parquet.gz", "drop .gz from the name"),
    ]:
        with pytest.raises(InputError, match=message):
            fit_lake(data)


def test_a_random_map_is_refused(capsys):
    common = ["at", "gym:FrozenLake-v1", "--horizon", "1", "--of", "optimal-return"]
    assert main([*common, "--env", "map_name=None"]) == 2
    assert "draws a new map" in capsys.readouterr().err
    assert not main([*common, "--env", "map_name=None", "--env", "desc=[SFG]"])
