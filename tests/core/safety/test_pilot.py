"""The pilot's rules on a policy that only echoes, and then on the real one."""

import math
import re
from types import SimpleNamespace

import numpy as np
import pytest

from bcamp import robots
from bcamp.behaviors import HELD, Behavior, released
from bcamp.runtime.pilot import Pilot
from bcamp.runtime.progress import Progress, Timetable
from bcamp.runtime.slope import Slope
from bcamp.safety.messages import Mode, Request, Sample
from bcamp.safety.state import ZEROS, RobotState
from bcamp.sim.simulated_robot import lying_qpos

from .skills import FLIP, NOD, attitude

A1 = robots.load("a1")
LEVEL = RobotState((1, 0, 0, 0), (0, 0, 0), (0, 0, 9.81), A1.stand_pose.tolist(), ZEROS)

# None has a shipped behavior's name or id, but for the gait.
WALK = released.WALK | {"needs": {"power_by_speed": [(0, 100), (2, 500), (4, 1500)]}}
HOP = released.JUMP | {
    "name": "hop",
    "id": 20,
    "needs": {"torque": 30, "power_by_height": [(0.45, 900), (0.55, 1400), (0.7, 2400)]},
}
BOW = released.pose("Bow", 16, 0.3, 0.15, robots.LEGS) | {"needs": {"slope": math.radians(5), "power": 300}}


class Echo:
    """Its estimate is what it was commanded, so it never seems to leave the ground."""

    robot, kp, kd = A1, np.full(12, 40.0), np.ones(12)

    def __init__(self):
        self._by_id = {keys["id"]: Behavior.model_validate(keys) for keys in (WALK, HOP, BOW)}
        self._by_id |= {FLIP.id: FLIP, NOD.id: NOD}
        self.info = SimpleNamespace(control_dt=0.03, behaviors=list(self._by_id.values()))
        self.home, self.obeys = self._by_id[0], True
        self._timetable = Timetable(0.03)
        self.reset()

    def reset(self):
        self._timetable.reset()
        self.progress = Progress(self.home, 0.0)

    def step(self, *inputs):
        *_, (forward, leftward, _, height), selected = inputs
        self.progress = self._timetable.after_step(self._by_id[selected] if self.obeys else self.home)
        return A1.stand_pose, np.array([height, forward, leftward, 0])


class Desk:
    def __init__(self, max_speed=math.inf, **limits):
        self.now, self.seq, self.state, self.limits = 0.0, 1 << 32, LEVEL, limits
        self.pilot, self.answers = Pilot(Echo(), lambda: self.now, max_speed=max_speed), []

    def run(self, seconds, each=lambda: None, mode=Mode.POLICY, halt=False):
        for _ in range(round(seconds / 0.03)):
            each()
            self.now, self.seq = self.now + 0.03, self.seq + 1
            self.targets = self.pilot.step(Sample(self.seq, mode, halt, self.state, **self.limits))
            self.answers.append(self.targets)
        return self.pilot.behavior.id, *self.pilot.command

    def navigate(self, seconds, forward):
        """Sends on cmd_vel, and returns the forward speed that the policy gets."""
        return self.run(seconds, lambda: self.pilot.set_velocity(forward, 0, 0))[1]

    @property
    def hops(self):
        return sum(answer.under_way == HOP["id"] and answer.progress == 1 for answer in self.answers)


def running(**options):
    desk = Desk(**options)
    desk.run(0.03)
    return desk


@pytest.fixture
def desk():
    return running()


@pytest.mark.parametrize("name", [16, "16", "Bow", " bow "])
def test_a_users_behavior_by_id_or_name_stays_without_any_command(desk, name):
    assert desk.pilot.select(name).accepted
    assert desk.run(5) == (16, 0, 0, 0, 0.15) and not desk.targets.settled
    assert (desk.targets.under_way, desk.targets.progress) == (16, HELD)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("hpo",), "did you mean 'hop'"),
        (("hop", 0.3), "0.45 to 0.7"),
        (("hop", math.nan), "0.45 to 0.7"),
        (("hop", None, -1), "count"),
        (("bow", None, 3), "count"),
    ],
)
def test_a_refusal_changes_nothing(desk, arguments, reason):
    reply = desk.pilot.select(*arguments)
    assert not reply.accepted and reason in reply.reason
    assert desk.run(0.03) == (0, 0, 0, 0, 0.3)


def test_no_behavior_waits_for_the_policy_to_start(desk):
    desk.pilot.select("bow")
    assert desk.run(0.03, mode=Mode.STANDING)[0] == 0
    assert "not running" in desk.pilot.select("hop").reason
    assert desk.run(0.03)[0] == 0


def test_a_stance_height_is_never_an_apex(desk):
    desk.pilot.set_height(0.1)
    assert desk.run(0.03)[4] == 0.2
    desk.pilot.select("hop")
    assert desk.run(0.06, lambda: desk.pilot.set_height(0.25))[4] == 0.5
    assert desk.pilot.select("hop", float(np.float32(0.45))).accepted
    assert desk.run(0.03)[4] == 0.45


@pytest.mark.parametrize(("count", "expected"), [(0, 1), (1, 1), (4, 4)])
def test_moves_are_counted_whatever_the_estimate_says(desk, count, expected):
    desk.pilot.select("hop", count=count)
    assert desk.run(8) == (0, 0, 0, 0, 0.3) and desk.hops == expected
    assert not any(answer.notice for answer in desk.answers)


def test_a_move_ordered_during_the_landing_of_the_last_is_one_more(desk):
    for _ in range(2):
        desk.pilot.select("hop")
        desk.run(0.6)
    desk.run(4)
    assert desk.hops == 2


def test_a_move_that_never_begins_is_given_up_with_a_word(desk):
    desk.pilot.policy.obeys = False
    desk.pilot.select("hop")
    assert desk.run(3.1)[0] == 0 and desk.targets.notice == "hop cancelled: the policy did not begin it"
    desk.run(3.1)
    assert not desk.targets.notice


@pytest.mark.parametrize(
    ("limits", "order", "reason"),
    [
        ({"torque_limit": 20}, ["hop"], "hop needs 30 N m, and the torque limit is 20"),
        ({"power_limit": 800}, ["hop"], "hop needs 900 W at the least, and the power limit is 800"),
        ({"power_limit": 200}, ["bow"], "Bow needs 300 W at the least, and the power limit is 200"),
        (
            {"power_limit": 1000},
            ["hop", 0.55],
            "hop at 0.55 m needs 1400 W; the power limit, 1000 W, allows 0.470 m",
        ),
    ],
)
def test_an_order_that_needs_more_than_the_limits_allow_is_refused(limits, order, reason):
    desk = running(**limits)
    assert desk.pilot.select(*order) == (False, reason)
    assert desk.run(0.03)[0] == 0 and desk.pilot.select("walk").accepted


def test_the_default_apex_and_cmd_height_give_way_to_the_power_limit():
    desk = running(power_limit=1000)
    assert desk.pilot.select("hop").accepted
    assert desk.run(0.03)[4] == pytest.approx(0.47)
    assert desk.targets.notice == "hop is held to 0.470 m by the power limit, 1000 W"
    assert desk.run(0.03, lambda: desk.pilot.set_height(0.7))[4] == pytest.approx(0.47)
    assert desk.pilot.select("hop", 0.47).accepted


@pytest.mark.parametrize("axis", [(1, 0), (0, 1), (0.6, -0.8)])
@pytest.mark.parametrize(("degrees", "accepted"), [(4.5, True), (5.5, False)])
def test_a_hold_is_refused_on_a_slope_in_any_direction(desk, axis, degrees, accepted):
    half = math.radians(degrees) / 2
    desk.state = LEVEL._replace(quat_wxyz=(math.cos(half), *np.multiply(axis, math.sin(half)), 0))
    desk.run(1)
    reason = "" if accepted else "the ground slopes by 5.5 degrees, and Bow needs 5.0 or less"
    assert desk.pilot.select("bow") == (accepted, reason)


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        (
            {"locked": [FLIP.id]},
            "flip is locked, as it turns the robot over; to allow it, launch with unlock:=flip",
        ),
        ({"unlocked_power_limit": 1500}, "flip needs 1800 W at the least, and the power limit is 1500"),
        ({"unlocked_power_limit": 0}, "flip needs 1800 W at the least, and the power limit is 1000"),
        ({"unfit_for_skills": "let them cool"}, "let them cool"),
        ({"unlocked_power_limit": 3000}, ""),
    ],
)
def test_a_flip_begins_only_if_the_supervisor_would_let_it_finish(limits, reason):
    assert running(power_limit=1000, **limits).pilot.select("flip") == (not reason, reason)


def feet_on_steps(*heights):
    """A level robot with its feet raised so, in the order FR, FL, RR, RL."""
    bends = [math.acos(math.cos(0.8) - height / A1.legs.length) for height in heights]
    return LEVEL._replace(joint_pos=[angle for bend in bends for angle in (0, bend, -2 * bend)])


@pytest.mark.parametrize(
    "heights", [(0.15, 0.15, 0, 0), (0, 0.15, 0, 0.15), (0.1, 0, 0, 0.1)], ids=["up", "across", "blocks"]
)
@pytest.mark.parametrize("when", ["ordered", "about to begin"])
def test_a_robot_on_stairs_starts_no_flip(desk, heights, when):
    desk.pilot.policy.obeys = False  # it is still slowing down
    assert when == "ordered" or desk.pilot.select("flip").accepted
    desk.state = feet_on_steps(*heights)
    assert desk.run(0.5)[0] == 0
    reason = desk.pilot.select("flip").reason if when == "ordered" else desk.targets.notice
    assert "the ground slopes by" in reason


def test_repeated_moves_end_when_their_needs_are_no_longer_met(desk):
    desk.pilot.select("hop", count=5)
    desk.run(1.2)
    desk.limits = {"unfit_for_skills": "let them cool"}
    assert desk.run(2)[0] == 0 and desk.hops == 2 and desk.targets.notice == "hop cancelled: let them cool"


def test_a_tracked_skill_waits_until_the_robot_has_caught_its_balance(desk):
    desk.state = LEVEL._replace(gyro=(3, 0, 0))
    desk.pilot.select("nod")
    desk.run(1)
    assert {answer.under_way for answer in desk.answers} == {0}
    desk.state = LEVEL
    desk.run(4)
    assert sum(answer.under_way == NOD.id for answer in desk.answers) == len(NOD.path)


def test_a_hold_whose_pose_is_lost_is_given_up(desk):
    desk.pilot.select("bow")
    assert desk.run(2)[0] == 16
    desk.state = LEVEL._replace(quat_wxyz=attitude(-0.8).tolist())
    assert desk.run(0.24)[0] == 0 and desk.targets.notice == "Bow cancelled: the robot has lost its pose"


@pytest.mark.parametrize("teleop", [False, True])
@pytest.mark.parametrize(
    ("options", "top", "cause"),
    [({"max_speed": 0.5}, 0.5, "max_speed"), ({"max_speed": 4, "power_limit": 1000}, 3, "the power limit")],
)
def test_a_speed_limit_binds_every_source_and_keeps_the_arc(teleop, options, top, cause):
    desk = running(**options)
    _, forward, leftward, yaw_rate, _ = desk.run(1, lambda: desk.pilot.set_velocity(4.8, 1.4, 1, teleop))
    assert (math.hypot(forward, leftward), leftward / forward) == pytest.approx((top, 1.4 / 4.8), abs=0.02)
    assert yaw_rate == pytest.approx(top / 5)
    assert desk.targets.notice.startswith(f"the speed is held to {top} m/s by {cause}")


@pytest.mark.parametrize("rest", ["a zero", "a pause"])
def test_letting_go_stops_the_robot_until_cmd_vel_has_rested(desk, rest):
    def both():
        desk.pilot.set_velocity(0.5, 0, 0, teleop=True)
        desk.pilot.set_velocity(2, 0, 0)

    assert desk.run(1, both)[1] == 0.5 and not desk.targets.neutral
    desk.pilot.release_teleop()
    desk.navigate(0.06, 0)  # the end of teleop's own copy
    assert desk.navigate(5, 2) == 0 and "cmd_vel is ignored" in desk.targets.notice
    desk.navigate(0.03, 0) if rest == "a zero" else desk.run(0.6)
    assert desk.navigate(0.03, 2) == 2


def test_silence_after_a_zero_is_no_loss(desk):
    desk.navigate(1, 0.3)
    desk.navigate(0.03, 0)
    desk.pilot.select("bow")
    assert desk.run(3)[0] == 16 and not any(answer.notice for answer in desk.answers)


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (lambda desk: desk.pilot.set_velocity(0.3, 0, 0), "cmd_vel fell silent"),
        (
            lambda desk: desk.pilot.set_velocity(math.nan, 0, 0),
            "cmd_vel sent a velocity that is not a number",
        ),
        (lambda desk: desk.pilot.set_velocity(0, 0, 0, teleop=True), "teleop fell silent"),
        (lambda desk: desk.pilot.set_sticks(True), "the gamepad was lost"),
        (lambda desk: desk.run(0.03, halt=True), "the robot is coming to a halt"),
        (lambda desk: desk.run(0.03, mode=Mode.DAMPING), "the policy no longer drives"),
    ],
)
def test_every_cancellation_gives_its_reason(desk, mishap, reason):
    desk.pilot.select("bow")
    mishap(desk)
    assert desk.run(0.6)[0] == 0 and desk.targets.notice.startswith(f"Bow cancelled: {reason}")


def test_a_simulation_that_stands_still_loses_no_command(desk):
    desk.navigate(0.03, 1)
    desk.now += 5
    assert desk.run(0.03)[1] == 1


def test_a_pilot_that_is_leaving_stays_for_a_slow_simulation_but_not_for_a_dead_bridge(desk):
    desk.pilot.shutdown()
    for _ in range(30):
        desk.now += 1
        assert not desk.pilot.finished
        desk.run(0.03)
    desk.now += 2.1
    assert desk.targets.leaving and desk.pilot.finished


def test_letting_go_keeps_the_behavior_until_the_gamepad_is_lost(desk):
    desk.pilot.select("bow")
    desk.pilot.set_velocity(0, 0, 0, teleop=True)
    desk.pilot.set_velocity(0, 0, 0)
    desk.pilot.release_teleop()
    assert desk.run(2, lambda: desk.pilot.set_sticks(True))[0] == 16
    assert desk.run(0.6)[0] == 0


def test_a_lost_gamepad_does_not_hand_the_robot_to_another_source(desk):
    desk.pilot.set_velocity(0, 0, 0, teleop=True)
    assert desk.run(3, lambda: desk.pilot.set_velocity(1, 0, 0))[1] == 0
    desk.run(0.03, lambda: desk.pilot.set_velocity(0, 0, 0))
    assert desk.run(0.03, lambda: desk.pilot.set_velocity(1, 0, 0))[1] == 1


def test_a_halt_outranks_the_operator(desk):
    desk.pilot.select("bow")
    desk.run(1)
    assert desk.run(1, lambda: desk.pilot.set_velocity(1, 0, 0), halt=True) == (0, 0, 0, 0, 0.3)
    assert not desk.targets.settled and not desk.pilot.select("hop").accepted
    desk.run(0.6, halt=True)
    assert desk.targets.settled


def test_odometry_starts_facing_forward_and_follows_turns():
    desk = Desk()
    for yaw, seconds in ((1.0, 3), (1.0 + math.pi / 2, 1.5)):
        desk.state = LEVEL._replace(quat_wxyz=(math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)))
        desk.run(seconds, lambda: desk.pilot.set_velocity(1, 0, 0))
    assert desk.pilot.odometry.position == pytest.approx([3, 1.5, 0.3])
    desk.run(1, mode=Mode.STANDING)
    assert desk.pilot.odometry.position == pytest.approx([3, 1.5, A1.stand_height])


def flights(truths):
    """The apex of each stretch of 0.15 s or more with no foot on the ground."""
    marks = "".join("." if any(truth.foot_contact) else "^" for truth in truths)
    return [max(t.position[2] for t in truths[slice(*m.span())]) for m in re.finditer(r"\^{15,}", marks)]


@pytest.mark.parametrize(
    ("height", "count", "speed"), [(None, 0, 0), (0.45, 2, 0), (0.7, 3, 0), (None, 1, 3)]
)
def test_as_many_jumps_as_asked_and_then_walk(new_rig, height, count, speed):
    rig = new_rig("jump").take_over()
    rig.cmd_vel = (speed, 0, 0)
    rig.run(1.5 if speed else 0)
    rig.truths.clear()
    assert rig.pilot.select("jump", height, count).accepted
    rig.run(count + 2.5)
    assert flights(rig.truths) == pytest.approx([height or 0.5] * max(count, 1), abs=0.08)
    assert (rig.pilot.behavior.name, rig.mode, rig.supervisor.last_fault) == ("walk", Mode.POLICY, "")


def test_a_jump_asked_while_rearing_comes_down_first(new_rig):
    rig = new_rig("biped").take_over()
    rig.pilot.select("biped")
    rig.run(0.4)
    rig.pilot.select("jump")
    rig.run(4.5)
    assert len(flights(rig.truths)) == 1 and not rig.supervisor.last_fault


def test_a_trot_on_level_ground_does_not_pass_for_a_slope(new_rig):
    rig, degrees = new_rig().take_over(), []
    slope = Slope(A1, rig.pilot.policy.info.control_dt)
    for rig.cmd_vel in ((1, 0, 0), (0, 0.5, 1), (-1, 0, 0)):
        for _ in range(30):
            rig.run(0.03)
            slope.observe(rig.samples[-1].state)
            degrees.append(math.degrees(slope.angle()))
    assert max(degrees[15:]) < 3


def test_getting_up_after_a_tilt_fault(new_rig):
    rig = new_rig("recover").take_over()
    rig.sim.engine.kick((0, 1.2, 1), (-22, 0, 0))
    rig.until(lambda: rig.mode is Mode.DAMPING, 1)
    rig.run(2)
    assert rig.truth.tilt > 1
    assert rig.request(Request.RECOVER).accepted
    rig.until(lambda: rig.mode is Mode.POLICY, 6)
    rig.cmd_vel = (0.5, 0, 0)
    rig.run(1.5)
    assert math.hypot(*rig.truth.velocity) > 0.3 and rig.truth.tilt < 0.3


def test_a_whole_outing_from_the_floor(new_rig):
    rig = new_rig(qpos=lying_qpos(A1)).arm()
    rig.cmd_vel = (4.0, 0, 0)
    rig.run(6)
    distance = math.hypot(*rig.truth.position[:2])
    assert distance > 3 * rig.pilot.command[0]  # it ran; how fast is for `bcamp eval` to judge
    assert math.dist(rig.pilot.odometry.position, rig.truth.position) < 0.15 * distance
    assert rig.request(Request.STAND_UP).accepted
    rig.until(lambda: rig.mode is Mode.STANDING, 5)
    assert rig.request(Request.LIE_DOWN).accepted
    rig.until(lambda: rig.mode is Mode.PASSIVE, 3)
    assert not rig.supervisor.last_fault
