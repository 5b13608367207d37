import mujoco
import numpy as np
import pytest

from bcamp import kinematics, robots
from bcamp.errors import UserError
from bcamp.mujoco_model import body_spec
from bcamp.policy import Policy
from bcamp.sim import Conditions, engine
from bcamp.sim.motors import Motors
from bcamp.sim.mujoco_engine import MujocoEngine

GO1, GO2 = robots.load("go1"), robots.load("go2")


def test_the_go1_keeps_within_the_ranges_of_both_its_urdf_and_its_sdk():
    urdf = np.array([[-0.863, 0.863], [-0.686, 4.501], [-2.818, -0.888]] * 4)
    sdk = np.array([[-1.047, 1.047], [-0.663, 2.966], [-2.721, -0.837]] * 4)
    assert GO1.joint_lower == pytest.approx(np.maximum(urdf, sdk)[:, 0])
    assert GO1.joint_upper == pytest.approx(np.minimum(urdf, sdk)[:, 1])


def test_the_go2s_front_and_rear_thighs_have_their_own_ranges():
    assert GO2.joint_lower[1::3].tolist() == [-1.5708, -1.5708, -0.5236, -0.5236]
    assert GO2.joint_upper[1::3].tolist() == [3.4907, 3.4907, 4.5379, 4.5379]


@pytest.mark.parametrize(("robot", "mass", "knee_gear"), [(GO1, 13.10, 1.5), (GO2, 16.09, 1.917)])
def test_a_knee_is_a_hips_motor_behind_a_further_gear(robot, mass, knee_gear):
    assert body_spec(robot).compile().body_mass.sum() == pytest.approx(mass, abs=0.01)
    figures = "torque_limit", "sustained_torque", "speed_limit", "back_emf", "rotor_inertia"
    ratios = [getattr(robot, name)[2::3] / getattr(robot, name)[::3] for name in figures]
    assert np.transpose(ratios) == pytest.approx(
        np.tile(knee_gear ** np.array([1, 1, -1, 2, 2]), (4, 1)), 0.01
    )


def pybullet_engine(robot):
    pytest.importorskip("pybullet")
    from bcamp.sim.pybullet_engine import PybulletEngine

    return PybulletEngine(robot=robot)


@pytest.mark.parametrize("make", [MujocoEngine, pybullet_engine])
@pytest.mark.parametrize("robot", [GO1, GO2], ids=lambda robot: robot.name)
def test_it_stands_on_its_feet_and_a_limp_knee_folds_past_its_range(robot, make):
    world = make(robot=robot)
    world.drive(robot.stand_pose, 60, 2)
    standing = world.step(250)
    assert standing[-1, kinematics.HEIGHT] == pytest.approx(robot.stand_height, abs=0.025)
    assert standing[-1, engine.FOOT_FORCE].sum() == pytest.approx(robot.mass * kinematics.GRAVITY, 0.05)
    world.drive(robot.stand_pose, 0, 1)
    lying = world.step(400)
    knees = world.qpos[kinematics.JOINT_POS][2::3]
    assert knees.min() == pytest.approx(robot.datasheet.knee_stop, abs=0.02)
    assert (knees < robot.joint_lower[2::3]).all()
    assert not standing[:, engine.SELF_CONTACTS].any() and not lying[:, engine.SELF_CONTACTS].any()
    assert bool(lying[-1, engine.TRUNK_CONTACTS]) == (robot is GO2)  # which rests on its chin


def test_the_go2s_head_reaches_past_its_trunk():
    model = body_spec(GO2).compile()
    assert model.geom("chin").pos + model.geom("chin").size[0] * np.array([1, 0, -1]) == pytest.approx(
        [0.34, 0, -0.107]
    )
    assert model.geom("head").type == mujoco.mjtGeom.mjGEOM_CYLINDER


def test_each_joint_of_the_go2_has_its_own_torque_speed_line():
    def driving_torque(hip_speed, **conditions):
        speeds = hip_speed * np.array([1, 1, 1 / 1.917] * 4)
        _, most = Motors(GO2, Conditions(**conditions)).torque_range(speeds, np.zeros(12))
        return most[:3]

    assert driving_torque(5) == pytest.approx([23.7, 23.7, 45.43])
    assert driving_torque(13.5) == pytest.approx([20.2, 20.2, 38.7], 0.01)  # the maker's corner
    assert driving_torque(30.1) == pytest.approx([0, 0, 0], abs=0.01)
    halfway_down = driving_torque(0.75 * 30.1, full_torque_speed=15.7 / 2)
    assert halfway_down == pytest.approx(GO2.torque_limit[:3] / 2, 0.01)


def test_a_robot_file_of_one_model_is_refused_for_another():
    assert MujocoEngine(Conditions(model="Go2 "), robot=GO2).robot is GO2
    with pytest.raises(UserError, match="describes the robot 'go2', not 'go1'"):
        MujocoEngine(Conditions(model="go2"), robot=GO1)


def test_a_robot_for_which_no_policy_ships_is_told_how_to_get_one(tall_robot):
    with pytest.raises(UserError, match=r"no policy ships for the robot 'tall'.*bcamp train"):
        Policy(robot=robots.load(tall_robot))
