"""What the shipped behaviors need, from the order to the physics, and the benchmarks that measure it."""

import json
import math

import pytest

from bcamp.cli import main
from bcamp.evaluation.needs import trips
from bcamp.evaluation.orders import Ground
from bcamp.kinematics import JOINT_VEL
from bcamp.safety.limits import Limits
from bcamp.sim.engine import TORQUE


@pytest.mark.parametrize("heading", [math.pi, math.pi / 2], ids=["facing downhill", "across"])
@pytest.mark.parametrize(("degrees", "accepted"), [(7, True), (15, False)])
def test_the_bipedal_stand_is_refused_on_a_slope_or_else_holds(new_rig, policy, degrees, accepted, heading):
    ground = Ground(slope=math.radians(degrees), heading=heading)
    rig = new_rig("biped", terrain=ground.terrain, qpos=ground.standing_qpos(policy.robot)).take_over()
    rig.run(0.5)
    reply = rig.pilot.select("biped")
    assert reply.accepted == accepted and (accepted or "slopes" in reply.reason)
    rig.run(2.0 if accepted else 0.2)
    assert not rig.supervisor.fault and (rig.truth.tilt > 1.1) == accepted


def test_a_jump_is_refused_under_a_low_torque_limit(new_rig):
    rig = new_rig("jump", limits=Limits(torque=20)).take_over()
    assert "the torque limit is 20" in rig.pilot.select("jump").reason


def test_only_a_high_jump_is_refused_under_a_low_power_limit(new_rig):
    rig = new_rig("jump", limits=Limits(peak_power=700)).take_over()
    assert "the power limit" in rig.pilot.select("jump", 0.7).reason
    assert rig.pilot.select("jump", 0.45).accepted


@pytest.mark.parametrize(("behavior", "speed"), [("walk", 4.3), ("jump", 0.0), ("jump", 1.5)])
def test_a_real_robot_stays_inside_the_makers_power_guard(new_rig, behavior, speed):
    rig, powers = new_rig("jump", simulated=False).take_over(), []
    rig.cmd_vel = (speed, 0, 0)
    assert rig.pilot.select(behavior, 0.7 * (behavior == "jump"), count=3 * (behavior == "jump")).accepted
    for _ in range(1600):
        rig.step()
        powers.append(abs(rig.sim.engine.frame[TORQUE] * rig.sim.engine.qvel[JOINT_VEL]).sum())
    assert not trips(powers, 1000, 0.012) and max(powers) > 700 and not rig.supervisor.fault
    if behavior == "jump":
        assert max(truth.position[2] for truth in rig.truths) > 0.44
    else:
        assert math.hypot(*rig.truth.velocity) > 3.4


def test_the_guard_counts_up_and_down():
    assert trips([1001] * 6, 1000, 0.012) and trips([1001] * 5 + [0] + [1001] * 2, 1000, 0.012)
    assert not trips(([1001] * 5 + [0] * 5) * 3, 1000, 0.012)


@pytest.mark.parametrize("fault", ["late", "jitter"])
def test_a_run_survives_a_late_answer_and_jitter(capsys, fault):
    assert not main(["bench", "faults", "--only", fault, "--situation", "run", "--chosen", "--json"])
    (row,) = json.loads(capsys.readouterr().out).values()
    assert row == {"run": {"hold on": {"falls": 0, "impact_speed": 0, "grounded": 0, "faults": 0}}}
