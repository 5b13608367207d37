"""The fault table of docs/safety.md, row by row and in each behavior, in simulated time."""

import math
from dataclasses import replace

import numpy as np
import pytest

from bcamp import robots
from bcamp.runtime.pilot import Pilot
from bcamp.safety.inline import InlineSupervisor
from bcamp.safety.limits import SHUTDOWN_S
from bcamp.safety.messages import LIMP, Mode, PolicySummary, Request
from bcamp.safety.supervisor import BRAKING_S
from bcamp.sim import MujocoEngine
from bcamp.sim.simulated_robot import lying_qpos
from bcamp.wire.remote import FROZEN_AT_END_STOP_S, FROZEN_S, encode_remote

LYING, STANDING = lying_qpos(robots.load()), robots.load().standing_qpos
GIVES_UP_S = 0.19  # a time-out, and a control period before it starts
ON_ITS_BACK = np.concatenate([[0, 0, 0.07, 0, 1, 0, 0], LYING[7:]])


@pytest.fixture(params=["walk", "jump", "biped", "recover"])
def behavior(request):
    return request.param


@pytest.fixture
def rig(new_rig, behavior):
    """Well under way: at 1 m/s, in the air with more jumps to come, upright, or rolling over."""
    rig = new_rig(behavior, qpos=ON_ITS_BACK if behavior == "recover" else STANDING)
    rig.hold(left_shoulder=1)
    if behavior == "recover":
        rig.until(lambda: rig.request(Request.RECOVER).accepted, 2)
        rig.run(0.2)
    elif behavior == "walk":
        rig.take_over().hold(left_shoulder=1, left_y=1)
        rig.until(lambda: rig.truth.velocity[0] > 0.8, 2)
    elif behavior == "jump":
        assert rig.take_over().pilot.select("jump", count=20).accepted
        rig.until(lambda: rig.truth.position[2] > 0.42, 2)
    else:
        assert rig.take_over().pilot.select("biped").accepted
        rig.until(lambda: rig.truth.tilt > 1.2, 2)
        rig.run(0.3)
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
    assert behavior == "recover" or not any(truth.trunk_contact for truth in rig.truths)


def halts(rig, behavior, within=4.0):
    def resting():
        return (
            len(rig.truths) > 50 and all(map(on_four_feet, rig.truths[-50:])) and rig.pilot.behavior.id == 0
        )

    rig.until(resting, within + 2 * (behavior == "recover"))
    assert rig.mode is Mode.POLICY and not rig.supervisor.fault and rig.truth.position[2] > 0.2
    did_not_fall(rig, behavior)


def lies_down(rig, behavior, reason):
    rig.until(lambda: rig.mode not in (Mode.POLICY, Mode.RECOVERING), 6)
    assert rig.mode is Mode.LYING_DOWN and on_four_feet(rig.truth), rig.supervisor.fault
    did_not_fall(rig, behavior)
    rig.until(lambda: rig.mode in LIMP, 4)
    assert rig.truth.position[2] < 0.14 and rig.truth.tilt < 0.2
    assert rig.mode is (Mode.DAMPING if reason else Mode.PASSIVE)
    assert reason in rig.supervisor.fault and "then" not in rig.supervisor.fault


def carries_on(rig, behavior, seconds=1.5):
    rig.run(seconds)
    rig.until(
        lambda: rig.mode is not Mode.RECOVERING, 5 - seconds
    )  # 4 s to get up, and 1 s to be seen at rest
    assert rig.mode is Mode.POLICY and not rig.supervisor.last_fault
    did_not_fall(rig, behavior)
    recent = rig.truths[-110:]
    assert {
        "walk": np.mean([math.hypot(*truth.velocity[:2]) for truth in recent]) > 0.7,
        "jump": max(truth.position[2] for truth in recent) > 0.42,
        "biped": rig.truth.tilt > 1.1,
        "recover": rig.truth.tilt < 0.3 and rig.truth.position[2] > 0.2,
    }[behavior]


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
    rig.until(lambda: rig.sim.damping if behavior == "biped" else rig.supervisor.halting, 0.05)
    rig.until(lambda: rig.mode is Mode.DAMPING, BRAKING_S + 0.01)
    assert rig.supervisor.fault.startswith("FR_calf_joint dropped out")
    rig.run(1.0)
    assert behavior == "recover" or rig.truth.tilt < 0.8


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


def test_commands_are_lost_while_states_arrive(rig):
    rig.inject(commands_cut=True)
    rig.run(0.5)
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
    if behavior == "recover":  # it may lie in any way, but held down it must not thrash for ever
        rig.sim.engine.hold(ON_ITS_BACK[:3], ON_ITS_BACK[3:7])
        rig.until(lambda: rig.sim.damping, rig.supervisor.limits.recover_s)
        assert "did not get up" in rig.supervisor.fault
        return
    rig.sim.engine.hold([*rig.truth.position[:2], 0.15], (math.cos(1.3), math.sin(1.3), 0, 0))
    rig.until(lambda: rig.sim.damping or rig.truth.tilt > rig.pilot.behavior.tilt_limit, 1)
    rig.until(lambda: rig.sim.damping, 0.1)
    assert rig.mode is Mode.DAMPING and "tilted" in rig.supervisor.fault


@pytest.mark.parametrize("behavior", ["biped"])
def test_falling_sideways_from_two_legs_damps_before_the_ground(rig):
    rig.sim.engine.kick((0, 3, 0))
    rig.until(lambda: rig.sim.damping, 0.5)
    assert "out of biped" in rig.supervisor.fault
    assert rig.truth.position[2] > 0.3


@pytest.mark.parametrize("behavior", ["biped"])
def test_a_collapsed_hold_ends_and_says_so(rig):
    rig.sim.engine.hold([*rig.truth.position[:2], 0.0], (1, 0, 0, 0))
    rig.until(lambda: rig.supervisor.fault, 1.5)
    rig.sim.engine.release()
    rig.until(lambda: rig.mode is Mode.DAMPING, SHUTDOWN_S)
    assert rig.supervisor.fault.startswith("biped failed") and rig.sim.damping


@pytest.mark.parametrize("behavior", ["biped"])
def test_a_hold_that_is_pushed_onto_four_feet_ends_standing(rig, behavior):
    rig.sim.engine.hold([*rig.truth.position[:2], 0.3], (1, 0, 0, 0))
    rig.until(lambda: rig.pilot.notice == "biped cancelled: the robot has lost its pose", 1)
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
    if behavior == "recover":
        rig.until(lambda: rig.mode is Mode.DAMPING, rig.supervisor.limits.recover_s)
        return
    rig.until(lambda: rig.mode is not Mode.POLICY, 1.5)
    rig.until(lambda: rig.mode is Mode.DAMPING, 4)
    assert "lifted" in rig.supervisor.fault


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
    rig.cmd_vel = (0.1, 0, 0) if behavior != "walk" else (1.0, 0, 0)
    rig.run(0.4)
    rig.cmd_vel = last_word
    halts(rig, behavior)
    assert max(truth.velocity[0] for truth in rig.truths) < 1.6


def test_the_remote_freezes_with_a_stick_held(rig, behavior):
    rig.inject(remote=encode_remote("L1").hex())
    rig.run(0.1)
    rig.joy = None
    rig.inject(remote=encode_remote("L1", ly=0.5).hex())
    if behavior == "recover":  # whether it is up before or after the stick counts as frozen, it stays put
        rig.until(lambda: rig.mode in (Mode.STANDING, Mode.POLICY), 7)
        rig.run(1.0)
        assert on_four_feet(rig.truth) and not any(rig.pilot.command[:3])
        return
    rig.run(FROZEN_S - 0.1)
    assert rig.pilot.command[0] > 0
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
    halts(rig, "walk", within=FROZEN_AT_END_STOP_S)


def test_an_unknown_behavior(rig, behavior):
    for name in (99, -1, "backflip", ""):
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


def test_a_calf_just_past_its_limit_still_arms(new_rig):
    rig = new_rig(qpos=LYING)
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
    for step in range(1100):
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
