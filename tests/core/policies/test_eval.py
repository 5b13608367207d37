import json
import math
import os
from pathlib import Path

import numpy as np
import pytest

from bcamp import robots
from bcamp.behaviors import Behavior
from bcamp.cli import main
from bcamp.evaluation import suites, table
from bcamp.evaluation.attempt import Attempt, Setup
from bcamp.evaluation.episode import Episode, Failure
from bcamp.evaluation.figures import Figure
from bcamp.evaluation.style import style_distance
from bcamp.evaluation.suites import SUITES
from bcamp.evaluation.sweep import find_limit, ladder
from bcamp.evaluation.targets import at_least, at_most, better, meets
from bcamp.evaluation.trace import States, Trace
from bcamp.evaluation.trials import gaits, holds, moves, obstacles, routines, stairs
from bcamp.motion import load_library, shipped_library
from bcamp.policy import Policy
from bcamp.robots import RobotFiles
from bcamp.runtime.pilot import Pilot
from bcamp.runtime.policy_info import METADATA_KEY, SHIPPED_POLICY
from bcamp.sim import Conditions, engine
from bcamp.sim.closed_loop import ClosedLoop

A1 = robots.load()
RELEASED = Path(__file__).parents[2] / "released"
FULL = "--suite", "full"
# As in docs/model-card.md. For each policy that ships: trials of the quick suite, their figures, and how far
# from each the policy may be.
PUBLISHED = {
    "a1": {
        "tracking": {"speed_error": (0.017, 0.005), "yaw_rate_error": (0.009, 0.005)},
        "top_speed": {"top_speed": (4.06, 0.1)},
        "apex": {"apex_error": (0.01, 0.01), "flight_time": (0.28, 0.04)},
        "biped_stand": {"rise_time": (0.68, 0.05), "rear_feet_split": (0.02, 0.015)},
        "changes": {"changes": (1, 0)},
    },
    "go1": {
        "tracking": {"speed_error": (0.022, 0.005), "yaw_rate_error": (0.009, 0.005)},
        "apex": {"apex_error": (0.018, 0.01)},
        "biped_stand": {"rise_time": (0.69, 0.05)},
        "bound_gait": {"bound_worst_speed_error": (0.06, 0.05)},
    },
    "go2": {
        "tracking": {"speed_error": (0.026, 0.008), "yaw_rate_error": (0.012, 0.008)},
        "apex": {"apex_error": (0.018, 0.01)},
        "biped_stand": {"rise_time": (0.67, 0.05)},
        "bound_gait": {"bound_worst_speed_error": (0.18, 0.08)},
    },
}
HEADLINE_TRIALS = {"gait": "gait", "move": "move", "hold": "stand"}  # of a skill, by its kind


def headline_trials(behaviors):
    """One for each tracked behavior and each further gait. Its rate has the same name."""
    skills = [each for each in behaviors[1:] if each.tracked or each.kind == "gait"]
    return [f"{each.name}_{HEADLINE_TRIALS[each.kind]}" for each in skills]


@pytest.fixture(scope="module")
def released_behaviors():
    return Policy(RELEASED / "a1.onnx").info.behaviors


@pytest.fixture
def score(capsys):
    """The figures of one policy."""

    def score(*words, jobs=1):
        capsys.readouterr()
        assert main(["eval", *map(str, words), "--json", "--jobs", str(jobs)]) == 0
        (report,) = json.loads(capsys.readouterr().out)["policies"]
        return report["figures"]

    return score


@pytest.fixture
def statue(make_policy, released_behaviors):
    """A policy that keeps one pose, but for an open-loop hop as its move. It has the released behaviors."""
    onnx = pytest.importorskip("onnx")

    def make(robot=A1, renamed=None, also=(), **changes):
        described = [
            each.scaled(robot.scale).model_dump(mode="json") for each in (*released_behaviors, *also)
        ]
        described[1] |= {"move": {"duration_s": 1.2, "take_off_s": 0.66}, "needs": {}}
        for behavior in described:
            behavior["name"] = (renamed or {}).get(behavior["name"], behavior["name"])
        path = make_policy(**changes)
        model, files = onnx.load(path), RobotFiles.of(robot)
        info = json.loads(model.metadata_props[0].value) | {"format": 2, "behaviors": described}
        info |= {"robot": robot.name, "robot_files": files and files.model_dump(mode="json")}
        onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(info)})
        onnx.save(model, path)
        return path

    return make


@pytest.mark.parametrize("path", sorted(SHIPPED_POLICY.parent.glob("*.onnx")), ids=lambda path: path.stem)
def test_a_shipped_policy_is_near_its_published_figures_and_performs_each_skill(score, path, monkeypatch):
    monkeypatch.setattr(suites, "QUICK_STAND_S", 2)
    published = PUBLISHED[path.stem]
    figures = score(path, "--trials", 1, "--only", *published, *headline_trials(Policy(path).info.behaviors))
    for of_trial in published.values():
        for name, (value, tolerance) in of_trial.items():
            assert figures[name]["value"] == pytest.approx(value, abs=tolerance), name
    missed = {name for name, figure in figures.items() if figure["met"] is False}
    assert missed <= {"bound_gait"} & published.keys()  # the model card says so


def test_a_statue_fails_each_skill_and_the_change_into_it(score, statue, released_behaviors, monkeypatch):
    monkeypatch.setattr(Pilot, "_still", lambda *_: True)  # it has no estimator to tell the pilot so

    def waypoint(progress, pitch=0.0, paw=0.0):
        down, place = (math.sin(pitch), 0, -math.cos(pitch)), {"forward": 0, "leftward": 0, "turned": 0}
        return {"progress": progress, "down": down, "height": 0.28, "foot_heights": (paw, 0, 0, 0), **place}

    still = dict.fromkeys(("command_min", "command_max", "command_default"), (0, 0, 0, 0.28))
    keys = {"tracked": True, "tilt_limit": 1.1, **still}
    nodding = [waypoint(step / 10, pitch=0.04 * min(step, 10 - step)) for step in range(1, 11)]
    nod = Behavior(name="nod", id=20, kind="move", move={"duration_s": 0.3}, path=nodding, **keys)
    lifting = [waypoint(step / 5, paw=0.02 * min(step, 10 - step)) for step in range(1, 11)]
    hold = {"pitch": 0, "feet": ["FL", "RR", "RL"], "way_in_s": 0.15, "way_out_s": 0.15}
    paw = Behavior(
        name="paw", id=21, kind="hold", hold=hold, path=lifting, mirror={"name": "left", "id": 22}, **keys
    )
    amble = released_behaviors[0].model_copy(update={"name": "amble", "id": 23})
    shipped = [each for each in Policy().info.behaviors if each.id > released_behaviors[-1].id]
    path = statue(also=[nod, paw, paw.mirrored(), amble, *shipped])

    options = path, "--trials", 1, "--no-supervisor"
    figures = score(
        *options, "--behavior", "nod,Paw", "--only", "amble_gait", *headline_trials([amble, *shipped])
    )
    causes = {name: list(figure["failures"]) for name, figure in figures.items()}
    assert causes["nod_move"] == causes["walk_to_nod"] == ["its attitude did not follow the path"]
    for name in "paw_stand", "walk_to_paw", "left_stand":
        assert causes[name] == ["not in the pose within 1.2 s: a wrong foot down"]
    assert causes["amble_gait"] == ["a foot does not step"] and causes["nod_to_walk"] == ["did not walk"]
    assert not any(figure["met"] for figure in figures.values()) and "speed_error" not in figures


@pytest.mark.parametrize(
    ("trial", "figure", "cause"),
    [
        ("efficiency", "cost_of_transport", "did not walk"),
        ("biped_stand", "biped_stand", "not in the pose within 2 s: a wrong foot down"),
        ("get_up", "get_up", "stayed on its back"),
        ("bumps", "bumps", "too slow or stuck"),
        ("blocks", "blocks", "too slow or stuck"),
        ("house_stairs", "house_stairs", "going up: too slow or stuck"),
        ("stairs_manoeuvres", "stairs_manoeuvres", "too slow or stuck"),
        ("wall", "wall", "did not reach the wall"),
        ("weak_motors", "weak_motors", "did not walk"),
        ("trot", "foot_lift", "a foot does not step"),
        ("walk", "walk_knee_contact", "did not perform walk"),
    ],
)
def test_a_statue_fails_for_the_right_reason(score, statue, trial, figure, cause):
    found = score(statue(), *FULL, "--trials", 1, "--no-supervisor", "--only", trial)[figure]
    assert (list(found["failures"]), found["met"]) == ([cause], False)


def test_a_statue_is_measured_as_one(score, statue):
    figures = score(
        statue(), *FULL, "--trials", 1, "--no-supervisor", "--only", "tracking,standing,walk,delay"
    )
    assert figures["speed_error"]["value"] == pytest.approx(6.283 / 12, abs=0.002)
    assert figures["yaw_rate_error"]["value"] == pytest.approx(3 / 12, abs=0.002)
    assert figures["stand_stamps"]["met"]
    assert figures["walk_rms_torque"]["value"] == pytest.approx(4.7, abs=0.5)  # a leg's load at 0.15 m
    assert figures["longest_delay"]["value"] is None
    assert figures["longest_delay"]["note"] == "fails at 0.004 s: 2 did not walk"


@pytest.fixture
def helping_hand(monkeypatch):
    """Holds the trunk at a pose throughout one kind of behavior, so that a statue can pass its trial."""

    def hold(kind, height, pitch, from_progress=0):
        step = ClosedLoop.step

        def held(loop, *args):
            if loop.pilot.behavior.kind == kind and loop.policy.progress.value >= from_progress:
                loop.engine.hold((0, 0, height), (np.cos(pitch / 2), 0, np.sin(pitch / 2), 0))
            return step(loop, *args)

        monkeypatch.setattr(ClosedLoop, "step", held)

    return hold


def test_a_robot_held_upright_stands_but_rises_too_suddenly_and_does_not_walk(score, statue, helping_hand):
    pose = np.array([0, 0.8, -1.6] * 2 + [0, 2.2, -1.5, 0, 1.9, -1.5])
    helping_hand("hold", 0.55, -1.4, from_progress=0.3)  # any sooner, the pilot would give the hold up
    figures = score(
        statue(pose=pose), *FULL, "--trials", 1, "--no-supervisor", "--only", "biped_stand,biped_walk"
    )
    assert figures["biped_stand"]["met"] and figures["biped_wander"]["value"] < 0.01
    assert figures["rear_feet_split"]["value"] == pytest.approx(0.3 * 0.29, abs=0.03)  # angle times leg
    assert figures["rise_in_time"]["failures"] == {"too sudden": 1}
    assert figures["biped_walk"]["failures"] == {"off the command": 1}


def test_heading_and_place_are_measured_from_where_the_hold_began(score, monkeypatch):
    stay = holds.stay
    monkeypatch.setattr(holds, "ENDURANCE_S", 10)
    monkeypatch.setattr(holds, "stay", lambda episode, hold, _: stay(episode, hold, 3, (0, 0, 0.4)))
    figures = score(RELEASED / "a1.onnx", *FULL, "--trials", 1, "--only", "biped_endurance")
    assert figures["biped_heading_drift"]["value"] == pytest.approx(3 * 0.4, abs=0.4)
    assert not figures["biped_heading_drift"]["met"] and figures["biped_place_drift"]["met"]


def test_a_robot_set_on_its_feet_has_got_up(score, statue, helping_hand):
    helping_hand("recover", 0.29, 0)
    figures = score(statue(), *FULL, "--trials", 2, "--only", "get_up")
    assert figures["get_up"]["met"] and 0 < figures["get_up_time"]["value"] < 1


def test_a_users_move_is_measured_under_its_own_name(score, statue, tmp_path):
    (tmp_path / "strong.yaml").write_text("full_torque_speed: 21")  # the motors that the hop was timed for
    figures = score(
        statue(renamed={"jump": "hop"}), "--only", "hop_apex", "--robot", tmp_path / "strong.yaml"
    )
    assert figures["hop_flight_time"]["met"] and 0.2 < figures["hop_flight_time"]["value"] < 0.6
    assert figures["hop_apex_error"]["value"] >= 0.075  # one hop cannot reach both 0.45 and 0.60 m


def test_a_users_hold_is_scored_by_its_own_pose(score):
    figures = score(RELEASED / "handstand.onnx", "--only", "handstand_stand", "--trials", 1)
    assert figures["handstand_stand"]["met"] and 0.4 < figures["handstand_rise_time"]["value"] < 1.5


def test_a_behavior_that_is_named_like_a_trial_displaces_none(statue):
    usual, odd = (Policy(statue(renamed=names)).info.behaviors for names in ({}, {"biped": "run"}))
    assert len(SUITES["full"].plan(odd, A1)) == len(SUITES["full"].plan(usual, A1))


def test_a_tumble_is_no_jump():
    policy = Policy()
    episode = Attempt(policy, Setup(supervised=False)).episode()
    episode.engine.kick((0, 0, 3), (14, 0, 0))
    with pytest.raises(Failure, match="tipped over"):
        moves.move_once(episode, policy.behavior("jump"), 0, 0.5)


def test_a_fault_of_the_supervisor_is_a_failure(score, statue):
    figure = score(statue(kp=500), "--only", "tracking")["speed_error"]
    assert figure["value"] is None and next(iter(figure["failures"])).startswith("fault: ")


def test_policies_stand_side_by_side_and_skip_what_they_lack(statue, make_policy, capsys):
    paths = [str(statue(name="hopper")), str(make_policy("walker", behaviors=["walk"]))]
    options = "--only biped_stand --trials 2 --jobs 1 --no-supervisor --check"
    assert main(["eval", *paths, *options.split()]) == 1
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "target hopper walker" in lines
    assert "biped stand >= 90% 0% (0.0-65.8, n=2) MISS -" in lines
    assert "biped stand, of 2 trials: 2 not in the pose within 2 s: a wrong foot down" in lines
    assert "Skipped for want of a behavior: biped_stand" in lines


def test_the_first_policy_is_ranked_against_each_other():
    def policy(path, **values):
        figures = {
            name: vars(Figure(name, "", value, 1)) | {"target": None, "met": None, "better": better(name)}
            for name, value in values.items()
        }
        return {"path": path, "figures": figures, "skipped": []}

    ours = policy("ours", kerb=0.4, ledge=0.5, speed_error=0.03, lowest_friction=0.1, chatter=1, move=1)
    theirs = policy("theirs", kerb=0.3, ledge=0.5, speed_error=0.02, lowest_friction=None, chatter=2)
    for each, failures in (ours, {}), (theirs, {"fell": 1}):
        each["figures"]["top_speed"] = ours["figures"]["kerb"] | {"failures": failures}
    text = table.render({"policies": [ours, theirs], "supervised": True, "suite": "full", "engine": "mujoco"})
    assert text.splitlines()[-5:] == [
        "ours against theirs:",
        "  ahead in: kerb, lowest friction",
        "  level in: ledge",
        "  behind in: speed error",
        "  not ranked, since attempts failed, in: top speed",
    ]


def test_a_larger_robot_has_the_same_kerb_to_climb_and_its_own_power_guard():
    go2, targets = robots.load("go2"), SUITES["full"].targets["mujoco"]

    def target(name, unit):
        return targets[name].for_robot(go2, Figure(name, unit, None, 0)).value

    assert target("kerb", "m") == 0.4 and target("foot_lift", "m") > 0.03
    assert target("peak_power", "W") == go2.datasheet.power.guard_w != A1.datasheet.power.guard_w


def test_the_released_trials_keep_their_names(capsys):
    assert main(["eval", *FULL, "--list"]) == 0
    released = """tracking top_speed efficiency kicks height apex landing step biped_stand biped_walk changes
        get_up bumps slopes weak_motors standing trot walk run jump biped recover"""
    assert set(released.split()) <= set(capsys.readouterr().out.split())


def test_a_rate_stops_once_its_verdict_is_clear_unless_a_number_is_given(score, statue, monkeypatch):
    monkeypatch.setattr(Episode, "walk", lambda *_: None)  # each attempt fails at once
    monkeypatch.setattr(holds, "RISING_ALLOWANCE_S", -0.8)
    words = statue(), "--only", "biped_stand", "--no-supervisor", *FULL
    assert score(*words)["biped_stand"]["trials"] == 24  # after 12 the interval is still too wide
    assert score(*words, "--trials", 25)["biped_stand"]["trials"] == 25


def test_figures_depend_on_the_seed_alone(score, statue):
    words = statue(), *FULL, "--trials", 3, "--only", "landing"
    assert score(*words) == score(*words, jobs=2) != score(*words, "--seed", 1)


def test_a_robot_file_pins_its_conditions_and_the_rest_vary(statue):
    attempt = Attempt(Policy(statue()), Setup(conditions=Conditions(payload=5), supervised=False))
    drawn = [attempt.episode(varied=True).engine.conditions for _ in range(60)]
    frictions, delays = [each.friction for each in drawn], [each.delay for each in drawn]
    assert {each.payload for each in drawn} == {5} and {each.revised_trunk for each in drawn} == {False, True}
    assert 0.4 <= min(frictions) < 0.5 < 1.1 < max(frictions) <= 1.2
    assert (min(delays), max(delays)) == (0, 0.02)


@pytest.mark.parametrize("limit", range(-1, 20))
def test_a_search_finds_any_limit_in_few_tries(limit):
    found = find_limit(range(20), lambda level, _: {} if level <= limit else {"failure": "fell"})
    assert found.passed == (limit if limit >= 0 else None)
    assert (found.failed, found.failures) == ((limit + 1, {"fell": 2}) if limit < 19 else (None, {}))
    assert found.tries <= 24


def test_a_search_allows_one_failure_in_five_and_sees_through_a_lucky_level():
    def try_at(level, number):
        return {"failure": "fell"} if number == 0 or (level > 3 and level != 9) else {}

    assert find_limit(range(20), try_at).passed == 3
    assert ladder(0.6, 0.5, 0.05, factor=2) == [1.2, 1.1, 1.0]


def test_the_released_policy_is_stopped_by_a_doorstep(score, monkeypatch):
    monkeypatch.setattr(obstacles, "ladder", lambda *_: ladder(0.01, 0.15, 0.01))  # no need to try a wall
    figures = score(RELEASED / "a1.onnx", *FULL, "--only", "kerb")
    kerb, untouched = figures["kerb"], figures["kerb_untouched"]
    assert 0.05 <= untouched["value"] <= kerb["value"] <= 0.12 and not kerb["met"]
    assert kerb["note"].startswith(f"fails at {kerb['value'] + 0.01:.2g} m: 2 ")


def test_manoeuvres_succeed_on_stairs_that_are_low_enough(score, monkeypatch):
    monkeypatch.setattr(stairs, "HOUSE_RISES", (0.01, 0.02))
    monkeypatch.setattr(stairs, "HOUSE_STEPS", 3)
    figures = score(*FULL, "--trials", 1, "--only", "house_stairs,stairs_manoeuvres")
    assert {name: figure["failures"] for name, figure in figures.items() if figure["value"] < 1} == {}


def test_power_counts_only_if_it_lasts_for_the_guards_time():
    frames = np.zeros((40, engine.FRAME_SIZE))
    states = States(frames, A1)
    states.joint_vel[:] = -10
    states.torque[5:10, 0] = 300  # for 10 ms
    states.torque[20:26, :2] = 40, -30  # for 12 ms; braking counts too
    assert Trace(frames, states, frames, frames).held_power == 700


def test_a_fall_spoils_a_figure_but_only_lowers_a_rate():
    assert not meets(Figure("speed_error", "m/s", 0.01, 12, {"fell": 1}), at_most(0.02))
    assert meets(Figure("step", "%", 0.9, 10, {"fell": 1}, (0.6, 0.98)), at_least(0.9))


@pytest.mark.parametrize(
    "name", [name for name in robots.shipped_names() if shipped_library(robots.load(name))]
)
def test_a_clip_of_the_robots_library_is_at_no_distance_from_its_own_behavior_only(name):
    robot = robots.load(name)
    clip = next(clip for clip in load_library(shipped_library(robot)) if clip.label.behavior == "jump")
    states = States(np.hstack([clip.qpos, clip.qvel]), robot)
    assert style_distance(states, None, "jump") < 1e-4
    assert style_distance(states, None, "biped") > 0.3


@pytest.mark.parametrize("physics", ["mujoco", "pybullet"])
def test_a_taller_robot_gets_its_own_commands_and_targets(score, statue, tall_robot, physics, monkeypatch):
    pytest.importorskip(physics)
    monkeypatch.setattr(gaits, "SETTLING_S", 0.5)  # a statue has no speed to reach
    monkeypatch.setattr(routines, "STAGE_S", 0.5)
    path = statue(robots.load(tall_robot), kp=80)
    figures = score(path, *FULL, "--trials", 1, "--only", "walk,tracking", "--engine", physics)
    assert figures["speed_error"]["value"] == pytest.approx(6.283 / 12 * math.sqrt(1.15), abs=0.003)
    most_error = {"mujoco": 0.02, "pybullet": 0.036}[physics]
    assert figures["speed_error"]["target"][1] == pytest.approx(most_error * math.sqrt(1.15))
    assert figures["walk_rms_torque"]["value"] == pytest.approx(4.7 * 1.15 * 1.14, abs=0.8)
    assert "walk_style_distance" not in figures  # the shipped clips are another robot's


def test_a_policy_is_refused_on_another_robot(tall_robot, capsys):
    assert main(["eval", str(SHIPPED_POLICY), "--model", str(tall_robot)]) == 2
    assert "made for the robot a1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--only", "kicks"], "needs --suite full"),
        (["--only", "apx"], "'apex'"),
        (["--only", "jump"], "--behavior jump"),
        (["--only", ","], "holds no name"),
        (["--behavior", "jmup"], "'jump'"),
        (["--behavior", "recover"], "needs --suite full"),
        (["--trials", "0"], "1 to"),
    ],
)
def test_bad_options_are_named(words, message, capsys):
    assert main(["eval", *words]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.skipif("BCAMP_EXTERNAL_DATA" not in os.environ, reason="BCAMP_EXTERNAL_DATA is not set")
@pytest.mark.parametrize(
    ("name", "physics", "expected"),
    [("rl_sar", "mujoco", (0.049, 0.080, 0.73)), ("himloco", "pybullet", (0.167, 0.041, 0.43))],
)
def test_imported_peers_score_as_in_an_independent_measurement(score, tmp_path, name, physics, expected):
    pytest.importorskip(physics)
    peer, path = Path(os.environ["BCAMP_EXTERNAL_DATA"]) / "peers" / name, tmp_path / "peer.onnx"
    assert main(["import-policy", f"{peer}.npz", f"{peer}.json", "-o", str(path)]) == 0
    options = f"--suite full --only tracking,efficiency --trials 1 --no-supervisor --engine {physics}"
    assert [each["value"] for each in score(path, *options.split()).values()] == pytest.approx(
        expected, rel=0.3
    )
