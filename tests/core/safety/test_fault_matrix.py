"""The fault table of docs/safety.md, row by row, in each behavior and on each robot, in simulated time.

conftest.py says which of these cases run by default.
"""

import math
from dataclasses import replace

import numpy as np
import pytest

from bcamp.behaviors import HELD, envelope
from bcamp.behaviors.behavior import FORWARD, HEIGHT
from bcamp.runtime.pilot import Pilot
from bcamp.safety import locks
from bcamp.safety.guards import SCRAMBLING
from bcamp.safety.inline import InlineSupervisor
from bcamp.safety.limits import SHUTDOWN_S
from bcamp.safety.messages import LIMP, Mode, PolicySummary, Request
from bcamp.safety.sensors import down_vector
from bcamp.safety.supervisor import BRAKING_S
from bcamp.sim import MujocoEngine
from bcamp.sim.simulated_robot import lying_qpos
from bcamp.wire.remote import FROZEN_AT_END_STOP_S, FROZEN_S, encode_remote

GIVES_UP_S = 0.19  # a time-out, and a control period before it starts
BEGINS_WITHIN_S = 2.0


def cases_of(applies=lambda behavior: True, every_behavior=False):
    """With `every_behavior`, the first policy's behaviors do not take turns in this row: all of them run."""

    def mark(test):
        test.applies, test.every_behavior = applies, every_behavior
        return test

    return mark


def on_its_back(robot):
    return np.concatenate([[0, 0, 0.6 * robot.trunk_size[2], 0, 1, 0, 0], robot.rest_pose])


def stands_on_one_end(behavior):
    return bool(behavior.hold) and abs(behavior.hold.pitch) > 1.2


def walking_speed(behavior):
    return min(1.0, behavior.command_max[FORWARD])


def reached(rig, behavior, progress):
    under_way, value = rig.pilot.policy.progress
    return under_way is behavior and value >= progress


@pytest.fixture
def behavior(case):
    return case.behavior


@pytest.fixture
def rig(new_rig, case):
    """Well under way: at 1 m/s, in the air with more moves to come, in a hold's pose, or rolling over."""
    policy, behavior = case
    robot, move = policy.robot, behavior.move
    rig = new_rig(
        behavior.name, policy, qpos=on_its_back(robot) if behavior.kind == "recover" else robot.standing_qpos
    )
    rig.hold(left_shoulder=1)
    if behavior.kind == "recover":
        rig.until(lambda: rig.request(Request.RECOVER).accepted, 2)
        rig.run(0.2)
    else:
        assert rig.take_over().pilot.select(behavior.id, count=20 if move else 0) == (True, "")
    if behavior.kind == "gait":
        rig.hold(left_shoulder=1, left_y=1)
        rig.until(lambda: rig.truth.velocity[0] > 0.8 * walking_speed(behavior), 2)
    elif move:
        moment_s = move.take_off_s + 0.06 if move.take_off_s else move.duration_s / 2
        rig.until(lambda: reached(rig, behavior, moment_s / move.duration_s), BEGINS_WITHIN_S + moment_s)
    elif behavior.hold:
        rig.until(lambda: reached(rig, behavior, HELD), BEGINS_WITHIN_S + behavior.hold.way_in_s)
        rig.run(0.1)
    assert not rig.supervisor.fault
    rig.truths.clear()
    return rig


def damps(rig, reason, within=0.1):
    """At the motors, and for good."""
    assert not rig.sim.damping
    rig.until(lambda: rig.sim.damping, within)
    since = rig.truth.damping_since
    rig.stopped.clear()
    rig.inject(states_cut=False, frozen_tick=False, zero_state=False, remote="00" * 40)
    rig.run(0.3)
    assert rig.mode is Mode.DAMPING and reason in rig.supervisor.fault
    assert rig.sim.damping and rig.truth.damping_since == since
    assert not rig.request(Request.STAND_UP).accepted


def on_four_feet(truth):
    return all(truth.foot_contact) and truth.tilt < 0.3 and math.hypot(*truth.velocity) < 0.25


def did_not_fall(rig, behavior):
    robot, end = rig.sim.robot, envelope.end_of(behavior)
    may_lie = behavior.kind == "recover" or envelope.at(robot, behavior, 0, end).may_lie
    assert may_lie or not any(truth.trunk_contact for truth in rig.truths)


def ending_s(behavior):
    return 2.0 if behavior.kind == "recover" else max(envelope.longest_ending_s(behavior, 0.03) - 2, 0)


def halts(rig, behavior, within=4.0):
    def resting():
        at_home = rig.pilot.behavior is rig.pilot.policy.progress.behavior is rig.pilot.policy.home
        return at_home and len(rig.truths) > 50 and all(map(on_four_feet, rig.truths[-50:]))

    rig.until(resting, within + ending_s(behavior))
    assert rig.mode is Mode.POLICY and not rig.supervisor.fault and is_up(rig)
    did_not_fall(rig, behavior)


def is_up(rig):
    return rig.truth.tilt < 0.3 and rig.truth.position[2] > 0.67 * rig.sim.robot.stand_height


def lies_down(rig, behavior, reason):
    rig.until(lambda: rig.mode not in (Mode.POLICY, Mode.RECOVERING), 6 + ending_s(behavior))
    assert rig.mode is Mode.LYING_DOWN and on_four_feet(rig.truth), rig.supervisor.fault
    did_not_fall(rig, behavior)
    rig.until(lambda: rig.mode in LIMP, 4)
    assert rig.truth.position[2] < 0.47 * rig.sim.robot.stand_height and rig.truth.tilt < 0.2
    assert rig.mode is (Mode.DAMPING if reason else Mode.PASSIVE)
    assert reason in rig.supervisor.fault and "then" not in rig.supervisor.fault


def carries_on(rig, behavior, seconds=1.5):
    rig.run(seconds)
    # 4 s to get up, and 1 s to be seen at rest
    rig.until(lambda: rig.mode is not Mode.RECOVERING, 5 - seconds)
    assert rig.mode is Mode.POLICY and not rig.supervisor.last_fault
    did_not_fall(rig, behavior)
    assert behavior.kind == "recover" or rig.pilot.behavior is behavior
    if behavior.kind == "gait":
        speed = np.mean([math.hypot(*truth.velocity[:2]) for truth in rig.truths[-110:]])
        assert speed > 0.7 * walking_speed(behavior)
    elif behavior.hold:
        pose = envelope.at(rig.sim.robot, behavior, HELD)
        assert reached(rig, behavior, HELD) and pose.attitude_error(down_vector(rig.truth.quat_wxyz)) < 0.3
    elif behavior.move and behavior.move.take_off_s:
        apex = behavior.command_min[HEIGHT]  # a tracked move is not asked for its clip's very height
        high = (apex + rig.sim.robot.stand_height) / 2 if behavior.tracked else 0.9 * apex
        if max(truth.position[2] for truth in rig.truths[-110:]) < high:
            rig.until(lambda: rig.truth.position[2] > high, BEGINS_WITHIN_S + behavior.move.duration_s)
    elif behavior.kind == "recover":
        assert is_up(rig)


@pytest.mark.parametrize(("part", "reason"), [("policy", "stopped answering"), ("loop", "stalled")])
def test_a_process_killed_or_frozen(rig, part, reason):
    answered = len(rig.samples)
    rig.until(lambda: len(rig.samples) > answered, 0.1)  # the worst moment: it has only just answered
    rig.stopped.add(part)
    damps(rig, reason, GIVES_UP_S)


@pytest.mark.parametrize("part", ["policy", "loop", "link_cut", "commands_cut", "states_cut"])
def test_a_pause_of_100_ms_is_ridden_out(rig, behavior, part):
    if part.endswith("cut"):
        rig.inject(**{part: True})
    rig.stopped.add(part)
    rig.run(0.1)
    rig.stopped.clear()
    rig.inject(link_cut=False, commands_cut=False, states_cut=False)
    carries_on(rig, behavior)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"frozen_tick": True}, "clock has stopped"),
        ({"zero_state": True}, "no rotation"),
        ({"states_cut": True}, "no state"),
    ],
    ids=["frozen tick", "all-zero state", "states cut"],
)
def test_a_state_that_damps(rig, fault, reason):
    rig.inject(**fault)
    damps(rig, reason, GIVES_UP_S)


def test_the_stop_button_of_the_remote(rig):
    rig.inject(remote=encode_remote("L2", "B").hex())
    damps(rig, "Unitree remote", 0.004)


def test_a_motor_drops_out(rig, behavior):
    rig.inject(dead_motor=2)
    grounded = behavior.hold or (behavior.move and not behavior.move.take_off_s)
    rig.until(lambda: rig.sim.damping if grounded else rig.supervisor.halting, 0.05)
    rig.until(lambda: rig.mode is Mode.DAMPING, BRAKING_S + 0.01)
    assert rig.supervisor.fault.startswith("FR_calf_joint dropped out")
    rig.run(1.0)
    # No response keeps a flip or a handstand upright on three legs every time; `bench faults` compares them.
    assert behavior.kind == "recover" or behavior.tracked or rig.truth.tilt < 0.8


@cases_of(lambda behavior: behavior.tracked and behavior.move and behavior.move.take_off_s)
def test_a_robot_that_loses_a_motor_does_not_take_off_along_a_path(new_rig, case):
    policy, behavior = case
    rig = new_rig(behavior.name, policy).take_over()
    assert rig.pilot.select(behavior.id).accepted
    rig.until(lambda: reached(rig, behavior, 0.1), BEGINS_WITHIN_S)
    rig.inject(dead_motor=8)
    rig.until(lambda: rig.sim.damping, 0.01)
    rig.run(1.0)
    assert max(truth.tilt for truth in rig.truths) < 0.5


@cases_of(lambda behavior: behavior.tracked and envelope.turns_over(behavior))
def test_a_real_robot_turns_over_only_once_that_is_unlocked_and_then_lands(new_rig, case):
    policy, behavior = case
    locked = new_rig(behavior.name, policy, simulated=False).take_over()
    assert locked.pilot.select(behavior.id) == (False, locks.refusal(policy.robot, behavior))
    rig = new_rig(behavior.name, policy, simulated=False, unlock=[behavior.name]).take_over()
    assert rig.pilot.select(behavior.id).accepted
    rig.until(lambda: rig.truth.tilt > envelope.OVERTURNED, BEGINS_WITHIN_S + behavior.move.duration_s)
    halts(rig, behavior)


def test_the_stop_button(rig):
    rig.hold(b=1)
    damps(rig, "operator")


@pytest.mark.parametrize(
    "change",
    [{"positions": [math.nan] * 12}, {"positions": [1e9] * 12}, {"kp": [2048.0] * 12}, {"kd": []}],
    ids=["NaN", "huge", "huge gain", "short"],
)
def test_bad_targets(rig, change):
    rig.deliver = lambda targets: [replace(targets, **change)]
    damps(rig, "target")


def the_first_packet_damps(rig, reason):
    assert rig.mode is Mode.DAMPING and reason in rig.supervisor.fault
    assert not rig.sim.damping  # the robot holds its last command
    rig.inject(link_cut=False, commands_cut=False)
    before = rig.sim.commands
    rig.until(lambda: rig.sim.commands > before, 0.01)
    assert rig.sim.commands == before + 1 and rig.sim.damping


def test_link_cut(rig):
    rig.inject(link_cut=True)
    rig.run(GIVES_UP_S)
    the_first_packet_damps(rig, "no state")


def test_commands_are_lost_while_states_arrive(rig, behavior):
    rig.inject(commands_cut=True)
    stands_still = behavior.hold and not behavior.stride  # its old command is nearly as good as a new one
    rig.run(1.5 if stands_still else 0.5)
    the_first_packet_damps(rig, "do not follow their commands")


@pytest.mark.parametrize("order", ["walk", "biped", "lie down"])
def test_commands_are_lost_while_the_robot_stands_still(new_rig, order):
    rig = new_rig("biped").take_over()
    rig.run(0.5)
    rig.inject(commands_cut=True)
    if order == "lie down":
        rig.request(Request.LIE_DOWN)
    else:
        assert rig.pilot.select(order).accepted
        rig.cmd_vel = (1, 0, 0) if order == "walk" else None
    rig.run(1.5)
    the_first_packet_damps(rig, "do not follow their commands")


def test_pushed_over(rig, behavior):
    if behavior.kind == "recover":  # it may lie in any way, but held down it must not thrash for ever
        rig.sim.engine.hold(*np.split(on_its_back(rig.sim.robot)[:7], [3]))
        rig.until(lambda: rig.sim.damping, rig.supervisor.limits.recover_s)
        assert "did not get up" in rig.supervisor.fault
        return
    rig.sim.engine.hold([*rig.truth.position[:2], 0.15], (math.cos(1.3), math.sin(1.3), 0, 0))
    rig.until(lambda: rig.sim.damping or rig.truth.tilt > behavior.tilt_limit, 3)
    rig.until(lambda: rig.sim.damping, 0.1)
    assert rig.mode is Mode.DAMPING and "tilted" in rig.supervisor.fault


@cases_of(stands_on_one_end)
def test_falling_sideways_from_two_legs_damps_before_the_ground(rig, behavior):
    rig.sim.engine.kick((0, 3, 0))
    rig.until(lambda: rig.sim.damping, 0.5)
    assert f"out of {behavior.name}" in rig.supervisor.fault
    assert rig.truth.position[2] > 0.6 * behavior.command_default[HEIGHT]


@cases_of(stands_on_one_end)
def test_a_collapsed_hold_ends_and_says_so(rig, behavior):
    rig.sim.engine.hold([*rig.truth.position[:2], 0.0], (1, 0, 0, 0))
    rig.until(lambda: rig.supervisor.fault, 1.5)
    rig.sim.engine.release()
    rig.until(lambda: rig.mode is Mode.DAMPING, SHUTDOWN_S)
    assert rig.supervisor.fault.startswith(f"{behavior.name} failed") and rig.sim.damping


@cases_of(stands_on_one_end)
def test_a_hold_that_is_pushed_onto_four_feet_ends_standing(rig, behavior):
    rig.sim.engine.hold([*rig.truth.position[:2], rig.sim.robot.stand_height], (1, 0, 0, 0))
    rig.until(lambda: rig.pilot.notice == f"{behavior.name} cancelled: the robot has lost its pose", 1)
    rig.run(0.3)
    rig.sim.engine.release()
    halts(rig, behavior)


@pytest.mark.parametrize("offsets", [(-15, -15, -15, -15), (-900, 900, 0, 0)])
def test_the_foot_sensors_neither_fold_a_robot_nor_hide_that_it_is_lifted(new_rig, offsets):
    rig = new_rig().take_over()
    rig.inject(foot_offsets=offsets)
    rig.run(1.5)
    assert not rig.supervisor.fault
    rig.inject(lifted=True)
    rig.until(lambda: "lifted" in rig.supervisor.fault, 1.5)


def test_lifted(rig, behavior):
    rig.inject(lifted=True)
    if behavior.kind == "recover":
        rig.until(lambda: rig.mode is Mode.DAMPING, rig.supervisor.limits.recover_s)
        return
    # Legs that work against nothing, as they do in a tracked move, look like those on a kerb for longer.
    scrambling_s = rig.supervisor.limits.lifted_s / SCRAMBLING * bool(behavior.tracked and behavior.move)
    rig.until(lambda: rig.mode is not Mode.POLICY, 1.5 + scrambling_s)
    rig.until(lambda: rig.mode is Mode.DAMPING, 4)
    # A hand also keeps the trunk from turning along a path, and that is noticed first.
    assert "lifted" in rig.supervisor.fault or (behavior.tracked and behavior.name in rig.supervisor.fault)


@cases_of(every_behavior=True)
def test_ctrl_c(rig, behavior):
    rig.pilot.shutdown()
    rig.supervisor.shutdown(rig.now)
    lies_down(rig, behavior, "")
    assert not rig.request(Request.STAND_UP).accepted
    rig.until(lambda: rig.loop.finished and rig.pilot.finished, 0.2)


def test_a_hot_motor(rig, behavior):
    rig.inject(hot_motor=11)
    lies_down(rig, behavior, "RL_calf_joint is hot")
    rig.hold()
    rig.run(0.2)
    assert rig.request(Request.CLEAR_FAULT).accepted
    assert "hot" in rig.request(Request.STAND_UP).reason


def test_a_low_battery(rig, behavior):
    if rig.sample.state.battery is None:
        pytest.skip(f"the {rig.sim.robot.name} does not report its battery")
    rig.inject(battery=9)
    lies_down(rig, behavior, "battery is low")
    rig.hold()
    rig.run(0.2)
    assert rig.request(Request.CLEAR_FAULT).accepted
    assert "battery" in rig.request(Request.STAND_UP).reason


def test_a_second_publisher(rig, behavior):
    rig.deliver = lambda targets: [replace(targets, source=1, positions=[0.0] * 12), targets]
    lies_down(rig, behavior, "second publisher")
    rig.request(Request.CLEAR_FAULT)
    assert "second publisher" in rig.request(Request.STAND_UP).reason


def test_a_replayed_bag(rig, behavior):
    """Another run's states reach the pilot, and its targets the bridge."""

    def replay(targets):
        old = rig.samples[5]
        assert rig.pilot.step(old) is None
        assert rig.pilot.step(replace(old, seq=targets.seq + 2**32 + 1)) is None
        return [replace(targets, seq=targets.seq + 2**32, source=1, positions=[0.0] * 12), targets]

    rig.deliver = replay
    lies_down(rig, behavior, "second publisher")


@pytest.mark.parametrize("loss", ["teleop killed", "gamepad unplugged", "short Joy arrays"])
def test_the_gamepad_is_lost(rig, behavior, loss):
    if loss == "teleop killed":
        rig.stopped.add("teleop")
    else:
        rig.joy = None if loss == "gamepad unplugged" else ([1.0], [0])
    halts(rig, behavior)


@pytest.mark.parametrize("last_word", [None, (math.nan, 0, 0), (1e9, 0, 0)], ids=["silent", "NaN", "huge"])
def test_cmd_vel_is_lost(rig, behavior, last_word):
    rig.hold()
    rig.cmd_vel = (0.1, 0, 0) if behavior.kind != "gait" else (1.0, 0, 0)
    rig.run(0.4)
    rig.cmd_vel = last_word
    halts(rig, behavior)
    assert behavior.tracked or max(truth.velocity[0] for truth in rig.truths) < 1.6


def test_the_remote_freezes_with_a_stick_held(rig, behavior):
    rig.inject(remote=encode_remote("L1").hex())
    rig.run(0.1)
    rig.joy = None
    rig.inject(remote=encode_remote("L1", ly=0.5).hex())
    # Whether it is up before or after the stick counts as frozen, it stays put.
    if behavior.kind == "recover":
        rig.until(lambda: rig.mode in (Mode.STANDING, Mode.POLICY), 7)
        rig.run(1.0)
        assert on_four_feet(rig.truth) and not any(rig.pilot.command[:3])
        return
    rig.run(FROZEN_S - 0.1)
    assert rig.pilot.behavior is behavior and (rig.pilot.command[0] > 0) == (
        behavior.command_max[FORWARD] > 0
    )
    halts(rig, behavior)


@pytest.mark.parametrize("stick", [1.0, 0.6])
def test_the_remote_drives_on_while_it_is_held_and_halts_once_it_is_lost(new_rig, stick):
    rig = new_rig().take_over()
    rig.inject(remote=encode_remote().hex())
    rig.run(0.1)
    rig.inject(remote=encode_remote("L1").hex())
    rig.run(0.1)
    rig.inject(remote=encode_remote("L1", ly=stick).hex(), thumb=True)
    rig.run(2 * FROZEN_S)
    assert math.hypot(*rig.truth.velocity) > 0.3
    rig.inject(thumb=False)
    halts(rig, rig.pilot.behavior, within=FROZEN_AT_END_STOP_S)


def test_an_unknown_behavior(rig, behavior):
    for name in (99, -1, "levitate", ""):
        reply = rig.pilot.select(name)
        assert not reply.accepted and "unknown behavior" in reply.reason
    carries_on(rig, behavior)


@pytest.mark.parametrize(
    "faults",
    [
        {"loss": 0.2},
        {"corrupt": 0.1, "repeat": 0.1, "reorder": 0.1},
        {"jitter_s": 0.01, "torque_error": 0.25},
    ],
    ids=["20% lost", "mangled", "jitter and poor torque estimates"],
)
def test_a_poor_link(rig, behavior, faults):
    rig.inject(**faults)
    carries_on(rig, behavior, 3.0)


def test_the_wall_clock_steps(rig, behavior, monkeypatch):
    days = iter(range(10**9, 0, -86400))
    monkeypatch.setattr("time.time", lambda: next(days))
    carries_on(rig, behavior)


def test_a_calf_just_past_its_limit_still_arms(new_rig, policy):
    rig = new_rig(qpos=lying_qpos(policy.robot))
    rig.sim.engine.model.jnt_range[3::3, 0] = rig.sim.engine.data.qpos[9::3] = -2.8
    rig.until(lambda: rig.request(Request.STAND_UP).accepted, 1)
    assert max(rig.truth.joint_pos[2::3]) < -2.75
    rig.until(lambda: rig.mode is Mode.STANDING, 5)
    assert on_four_feet(rig.truth) and rig.truth.position[2] > 0.26
    assert max(abs(torque) for truth in rig.truths for torque in truth.torque) < 12
    assert max(truth.velocity[2] for truth in rig.truths) < 0.3


def test_the_inline_supervisor_passes_a_walk_and_stops_a_fall(policy):
    engine, guard = MujocoEngine(robot=policy.robot), InlineSupervisor(PolicySummary.of(policy.info))
    pilot = Pilot(policy, lambda: engine.time)
    for step in range(1300):
        if step % 15 == 0:
            pilot.set_velocity(1, 0, 0)
            guard.submit(pilot.step(guard.sample(engine.sense(), engine.time)), engine.time)
        else:
            guard.watch(engine.sense(), engine.time)
        if step == 1000:
            assert not guard.fault and engine.qpos[0] > 1
            engine.hold(engine.qpos[:3], (0, 1, 0, 0))
        command = guard.command(engine.time)
        engine.drive(*np.array([command.position, command.kp, command.kd]))
        engine.step()
    assert "tilted" in guard.fault and not any(command.kp)
