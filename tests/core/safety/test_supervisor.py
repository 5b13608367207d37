"""The supervisor alone, on made-up states."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcamp import behaviors, robots
from bcamp.behaviors import HELD, Needs
from bcamp.behaviors.behavior import MirrorImage
from bcamp.errors import UserError
from bcamp.motor_loop.process import describe_load
from bcamp.safety import locks
from bcamp.safety.guards import SupportGuard
from bcamp.safety.legs import LegModel
from bcamp.safety.limiter import Limiter, implied_torques
from bcamp.safety.limits import SETTLE_S, Limits, MotorLimits, read_limits
from bcamp.safety.messages import Mode, PolicySummary, Request, Targets
from bcamp.safety.sensors import down_vector
from bcamp.safety.state import DAMPING, ZEROS, RobotState
from bcamp.safety.supervisor import Supervisor
from bcamp.wire import codec
from bcamp.wire.protocols import protocol_of

from .skills import FLIP, LEAN, NOD, ROLL

A1 = robots.load()
GAIN_STEPS, DEFAULTS = protocol_of(A1).gain_steps, MotorLimits.of(A1, Limits())
WALK, BIPED, RECOVER, OWN = 0, 2, 3, 16
BEHAVIORS = {
    each.id: each for each in (behaviors.read(name, A1).behavior() for name in ("walk", "biped", "recover"))
}
BEHAVIORS[OWN] = BEHAVIORS[WALK].model_copy(update={"id": OWN, "name": "own", "tilt_limit": 0.7})
VAULT = NOD.model_copy(
    update={
        "name": "vault",
        "id": 40,
        "needs": Needs(power=1200),
        "mirror": MirrorImage(name="vault_left", id=41),
    }
)
BEHAVIORS |= {each.id: each for each in (FLIP, ROLL, NOD, LEAN, VAULT, VAULT.mirrored())}
POSE = A1.stand_pose.tolist()
LEVEL = RobotState((1, 0, 0, 0), (0, 0, 0), (0, 0, 9.81), POSE, ZEROS)
HOLD = Targets(0, POSE, [40.0] * 12, [1.0] * 12, WALK)


def new_limiter(**options):
    return Limiter(MotorLimits.of(A1, Limits(), **options), GAIN_STEPS)


class Bench:
    """Its motors report the torque that they were told to give, and its robot is never taken for lifted."""

    def __init__(self, robot=A1, unlock=(), simulated=False, **limits):
        self.supervisor = Supervisor(
            robot, Limits(lifted_s=1e9, **limits), GAIN_STEPS, simulated, unlock=unlock
        )
        self.supervisor.configure(PolicySummary(A1, 0.03, BEHAVIORS))
        self.now, self.ticks, self.tick_step = 0.0, 0, 2
        self.state, self.targets, self.command, self.samples = LEVEL, HOLD, DAMPING, []

    def run(self, seconds):
        for _ in range(round(seconds / 0.002)):
            self.now, self.ticks = self.now + 0.002, self.ticks + self.tick_step
            torque = implied_torques(self.command, self.state.joint_pos, self.state.joint_vel)
            state = self.state._replace(tick=int(self.ticks) % 2**32, torque=torque)
            sample = self.supervisor.observe(state, self.now)
            if sample:
                self.samples.append(sample)
                if self.targets:
                    self.supervisor.submit(replace(self.targets, seq=sample.seq), self.now)
            self.command = self.supervisor.command(self.now)
            check_on_the_wire(self.command, self.supervisor)
        return self.supervisor.mode

    def ask(self, request):
        return self.supervisor.request(request, self.now)

    def armed(self):
        self.run(0.25)
        assert self.ask(Request.STAND_UP).accepted and self.ask(Request.POLICY).accepted
        assert self.run(0.55) is Mode.POLICY
        return self

    def pitch(self, angle):
        accel = 9.81 * math.sin(angle), 0, 9.81 * math.cos(angle)
        self.state = LEVEL._replace(quat_wxyz=(math.cos(angle / 2), 0, -math.sin(angle / 2), 0), accel=accel)


def check_on_the_wire(command, supervisor):
    if command is DAMPING:
        return
    assert supervisor.mode not in (Mode.PASSIVE, Mode.DAMPING)
    check_limits(command, supervisor.feed.state.joint_pos, supervisor.feed.state.joint_vel)


def check_limits(command, q, dq, limits=DEFAULTS):
    position, kp, kd, velocity, torque, _ = np.array(codec.decode_command(codec.encode_command(command)))
    assert kp.tolist() == list(command.kp) and kd.tolist() == list(command.kd)
    assert not velocity.any() and not torque.any()
    assert kp.max() <= limits.max_kp and kd.max() <= limits.max_kd
    assert (position >= A1.joint_lower - 1e-6).all() and (position <= A1.joint_upper + 1e-6).all()
    implied = kp * (position - q) - kd * dq
    assert np.abs(implied).max() <= 33.5 + 1e-3
    assert np.abs(implied * dq).sum() <= 1000


def twelve(values):
    return st.lists(values, min_size=12, max_size=12)


def spoilt(values):
    """These twelve with one replaced by anything at all."""
    return st.builds(lambda i, x: [*values[:i], x, *values[i + 1 :]], st.integers(0, 11), st.floats(width=32))


angles, speeds = twelve(st.floats(-1.3, -0.4)), twelve(st.floats(-60, 60))
events = st.one_of(
    st.sampled_from(Request),
    st.builds(LEVEL._replace, joint_pos=angles | spoilt(POSE), joint_vel=speeds | spoilt(ZEROS)),
    st.builds(LEVEL._replace, quat_wxyz=st.tuples(*[st.floats()] * 4), accel=st.tuples(*[st.floats()] * 3)),
    st.builds(LEVEL._replace, temperature=twelve(st.integers(0, 60)), stop_pressed=st.booleans()),
    st.builds(
        Targets,
        seq=st.just(0),
        positions=twelve(st.floats(-20, 20)) | spoilt(POSE) | st.lists(st.floats()),
        kp=twelve(st.floats(0, 150)) | spoilt(HOLD.kp),
        kd=twelve(st.floats(0, 8)) | spoilt(HOLD.kd),
        behavior=st.sampled_from([WALK, BIPED, RECOVER, OWN, 99]),
        under_way=st.sampled_from([-1, WALK, BIPED, 99]),
        progress=st.floats(),
        settled=st.booleans(),
    ),
    st.sampled_from([LEVEL, HOLD, None]),
    st.floats(0, 1),
)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.sampled_from([Mode.PASSIVE, Mode.POLICY, Mode.POLICY]), st.lists(events, max_size=12))
def test_no_sequence_of_inputs_gets_a_bad_command_out(start, sequence):
    bench = Bench()
    bench.run(0.21)
    if start is Mode.POLICY:
        bench.supervisor.take_over(start, bench.now)
    for event in sequence:
        match event:
            case Request():
                bench.ask(event)
            case RobotState():
                bench.state = event
            case float():
                bench.now += event
            case _:
                bench.targets = event
        bench.run(0.034)


def test_the_limiter_holds_for_any_pose_and_speed():
    random = np.random.default_rng(0)
    for _ in range(2000):
        q = random.uniform(A1.joint_lower - 0.5, A1.joint_upper + 0.5)
        dq = random.normal(size=12) * random.choice([0, 1, 20, 100])
        gains = random.uniform(0, [[150], [8]], (2, 12)) * (random.random((2, 12)) > 0.1)
        wanted = new_limiter().within_range(random.uniform(-6, 6, 12).tolist(), *gains.tolist())
        check_limits(new_limiter().limit(wanted, q.tolist(), dq.tolist(), 0), q, dq)


def test_the_limiter_gives_all_that_is_allowed():
    wanted, limiter = new_limiter().within_range([0, 0.8, -1.0] * 4, HOLD.kp, HOLD.kd), new_limiter()
    assert limiter.limit(wanted, POSE, ZEROS, 0) is wanted
    limited = limiter.limit(wanted, [0, 0.8, -2.5] * 4, [0, 0, 5] * 4, 0)
    assert limited.kp[2] * (limited.position[2] + 2.5) - 5 * limited.kd[2] == pytest.approx(33.5)


def test_the_fast_joints_give_up_power_and_the_slow_ones_keep_their_torque():
    limiter, angles, speeds = new_limiter(), [0, 0.8, -2.5] * 4, [0, 0, 20, 0, 0, -20, 0, 0, 1, 0, 0, 1]
    limited = limiter.limit(limiter.within_range([0, 0.8, -1.0] * 4, HOLD.kp, HOLD.kd), angles, speeds, 0)
    shared = (900 - 2 * 33.5) / 2 / 20
    assert implied_torques(limited, angles, speeds)[2::3] == pytest.approx([shared, shared, 33.5, 33.5])


def test_sustained_power_is_held_down():
    limiter, wanted = (
        new_limiter(simulated=True),
        new_limiter().within_range([0, 0.8, -1.0] * 4, HOLD.kp, HOLD.kd),
    )
    for step in range(2500):
        limiter.limit(wanted, [0, 0.8, -2.5] * 4, [0, 0, 15] * 4, step * 0.002)
    assert limiter.power == pytest.approx(1000, rel=0.02)


@pytest.mark.parametrize(
    ("torque_at", "trips_at"),
    [
        (lambda t: 13, None),
        (lambda t: 33.5 if t % 1 < 0.25 else 5, None),
        (lambda t: 24, 16.5),
        (lambda t: 99, 6.8),
    ],
    ids=["upright", "jumping", "as a calf that dropped out", "stalled"],
)
def test_sustained_load(torque_at, trips_at):
    limiter, tripped = new_limiter(), None
    for now in np.arange(0, 90, 0.01).tolist():
        limiter.limit(
            limiter.within_range(POSE, [40] * 12, ZEROS), [-torque_at(now) / 40, *POSE[1:]], ZEROS, now
        )
        tripped = tripped or (now if limiter.load > 1 else None)
    assert tripped == (trips_at and pytest.approx(trips_at, abs=0.1))


def test_an_overloaded_motor_lies_down_and_must_cool():
    bench = Bench(heating_time_s=2).armed()
    bench.targets = replace(HOLD, positions=[0.5, *POSE[1:]], settled=True)
    assert bench.run(3.6) is Mode.LYING_DOWN
    assert "FR_hip_joint is overloaded" in bench.supervisor.fault
    assert not bench.ask(Request.CLEAR_FAULT).accepted


@pytest.mark.parametrize(
    ("state", "targets", "reason"),
    [
        (LEVEL._replace(accel=(0, 0, -9.81)), HOLD, "accelerometer"),
        (LEVEL._replace(accel=(0, 0, 0)), HOLD, "accelerometer"),
        (LEVEL._replace(joint_pos=[1.2, *POSE[1:]]), HOLD, "FR_hip_joint is outside"),
        (LEVEL._replace(joint_pos=ZEROS), HOLD, "impossible"),
        (LEVEL._replace(temperature=(52,) * 12), HOLD, "hot"),
        (LEVEL._replace(sticks_centred=False), HOLD, "remote"),
        (LEVEL._replace(quat_wxyz=(0, 1, 0, 0), accel=(0, 0, -9.81)), HOLD, "not on its belly"),
        (LEVEL, replace(HOLD, neutral=False), "centre the sticks"),
        (LEVEL, replace(HOLD, kp=[500.0] * 12), "max_kp"),
        (LEVEL, None, "not answering"),
    ],
)
def test_arming_is_refused(state, targets, reason):
    bench = Bench()
    bench.state, bench.targets = state, targets
    bench.run(0.5)
    assert reason in bench.ask(Request.STAND_UP).reason
    assert bench.run(0.1) is Mode.PASSIVE and bench.command is DAMPING


def test_a_silent_second_publisher_forbids_arming():
    bench = Bench()
    bench.supervisor.controller.publishers = 2
    bench.run(0.5)
    assert "second publisher" in bench.ask(Request.STAND_UP).reason


def test_a_fault_latches_until_it_is_cleared():
    bench = Bench().armed()
    bench.ask(Request.DAMP)
    assert bench.run(1) is Mode.DAMPING
    assert not any(
        bench.ask(request).accepted for request in (Request.STAND_UP, Request.POLICY, Request.RECOVER)
    )
    assert bench.ask(Request.CLEAR_FAULT).accepted
    status = bench.supervisor.status(bench.now)
    assert (status.mode, status.fault, status.last_fault) == (Mode.PASSIVE, "", "stopped by the operator")
    bench.armed()


@pytest.mark.parametrize("button", ["operator", "Unitree remote"])
@pytest.mark.parametrize("before", ["passive", "tipped over"])
def test_a_stop_latches_on_a_limp_robot_too(button, before):
    bench = Bench()
    if before == "tipped over":
        bench.armed().pitch(3.0)
    bench.run(1)
    if button == "operator":
        bench.ask(Request.DAMP)
    else:
        bench.state = bench.state._replace(stop_pressed=True)
        bench.run(0.1)
        bench.state = bench.state._replace(stop_pressed=False)
    assert bench.run(0.3) is Mode.DAMPING and bench.supervisor.fault.count(button) == 1
    assert "clear the fault" in bench.ask(Request.RECOVER).reason
    assert bench.ask(Request.CLEAR_FAULT).accepted and bench.ask(Request.RECOVER).accepted


def test_a_policy_for_another_robot_is_refused():
    bench = Bench(replace(A1, name="go9"))
    bench.run(0.5)
    assert "made for a1" in bench.ask(Request.STAND_UP).reason


def test_the_makers_power_guard_binds_a_real_robot_unless_its_owner_lifts_it():
    for limits, allowed in (({}, 1000), ({"peak_power": 2500}, 2500)):
        bench = Bench(**limits)
        bench.run(0.1)
        assert (bench.samples[-1].torque_limit, bench.samples[-1].power_limit) == (33.5, allowed)


@pytest.mark.parametrize(
    ("options", "locked"),
    [
        ({}, ["flip", "roll", "vault", "vault_left"]),
        ({"peak_power": 3000}, ["flip", "roll", "vault", "vault_left"]),
        ({"unlock": ["flip", "nod"]}, ["roll", "vault", "vault_left"]),
        ({"unlock": ["vault"]}, ["flip", "roll"]),
        ({"unlock": ["vault_left"]}, ["flip", "roll"]),
        ({"simulated": True}, []),
    ],
)
def test_what_turns_the_robot_over_or_passes_the_guard_is_locked_until_it_is_named(options, locked):
    bench = Bench(**options)
    bench.run(0.01)
    assert [BEHAVIORS[each].name for each in bench.samples[-1].locked] == locked


@pytest.mark.parametrize("text", ["flip,vault", " Flip, vault, ", "flip vault", "['flip', \"vault\"]"])
def test_the_names_to_unlock_as_people_type_them(text):
    assert locks.parse_names(text) == ("flip", "vault")


def test_an_unknown_name_to_unlock_forbids_arming():
    bench = Bench(unlock=["filp"])
    bench.run(0.25)
    assert bench.ask(Request.STAND_UP).reason == "unlock: unknown behavior 'filp'; did you mean 'flip'?"


@pytest.mark.parametrize(
    ("named", "reason"),
    [
        ({"behavior": FLIP.id, "under_way": WALK}, "launch with unlock:=flip"),
        (
            {"under_way": VAULT.mirror.id},
            "1200 W pass the maker's guard of 1000 W; to allow it, launch with unlock:=vault",
        ),
        ({"behavior": NOD.id}, "do not report its progress"),
    ],
)
def test_the_bridge_enforces_the_locks_on_any_controller(named, reason):
    bench = Bench().armed()
    bench.targets = replace(HOLD, **named)
    assert bench.run(0.032) is Mode.DAMPING and bench.supervisor.fault.endswith(reason)


def test_an_unlocked_skill_gets_more_power_for_only_as_long_as_it_is_under_way():
    bench = Bench(unlock=["flip"]).armed()
    assert (bench.samples[-1].power_limit, bench.samples[-1].unlocked_power_limit) == (1000, 3000)
    limiter, angles, speeds = bench.supervisor.limiter, [0, 0.8, -2.5] * 4, [0, 0, 15] * 4
    push = limiter.within_range([0, 0.8, -1.0] * 4, HOLD.kp, HOLD.kd)
    for under_way, watts in ((WALK, 900), (FLIP.id, 4 * 33.5 * 15), (NOD.id, 900)):
        bench.targets = replace(HOLD, behavior=FLIP.id, under_way=under_way)
        bench.run(0.032)
        torques = implied_torques(limiter.limit(push, angles, speeds, bench.now), angles, speeds)
        assert np.dot(torques, speeds) == pytest.approx(watts)


@pytest.mark.parametrize(("limits", "watts"), [({"peak_power": 1500}, 1500), ({"sustained_power": 400}, 400)])
def test_a_limit_that_the_owner_has_set_binds_an_unlocked_skill_too(limits, watts):
    assert MotorLimits.of(A1, Limits(**limits)).unlocked_power == watts


def test_no_skill_may_begin_on_motors_that_are_near_their_limit():
    bench = Bench().armed()
    assert not bench.samples[-1].unfit_for_skills
    bench.state = LEVEL._replace(temperature=(51,) * 12)
    assert bench.run(0.04) is Mode.POLICY and "is hot (51 C)" in bench.samples[-1].unfit_for_skills
    bench.state, bench.supervisor.limiter.loads = LEVEL, [0.9] * 12
    assert bench.run(0.06) is Mode.POLICY and "let them cool" in bench.samples[-1].unfit_for_skills


def test_a_halt_waits_for_the_end_of_a_long_skill():
    bench = Bench().armed()
    bench.targets = replace(HOLD, behavior=LEAN.id, under_way=LEAN.id)
    bench.run(0.032)
    bench.ask(Request.LIE_DOWN)
    bench.targets = HOLD
    assert bench.run(0.9 + 4.5 + 0.9 + 1) is Mode.POLICY


def test_a_silent_policy_node_is_reported_with_the_computers_load():
    bench = Bench().armed()
    bench.supervisor.monitor.describe_load, bench.targets = describe_load, None
    bench.run(0.2)
    assert re.match(r"the policy node stopped answering \(the computer's load is \d", bench.supervisor.fault)


def test_the_legs_give_the_height_and_the_force_that_the_kinematics_do():
    random, model = np.random.default_rng(0), LegModel(A1)
    for _ in range(20):
        angles, quat = A1.stand_pose + random.uniform(-0.4, 0.4, 12), random.normal(size=4)
        down, forces = down_vector(quat / np.linalg.norm(quat)), random.normal(size=(4, 3)) * 50
        moved = [(A1.legs.feet(angles + 1e-6 * step) - A1.legs.feet(angles)) / 1e-6 for step in np.eye(12)]
        torque = [(motion * forces).sum() for motion in moved]  # by virtual work
        stance = model.stance(LEVEL._replace(joint_pos=angles, torque=torque), down)
        assert stance.height == pytest.approx((A1.legs.feet(angles) @ down).max() + A1.foot_radius)
        assert stance.support == pytest.approx((forces @ down).sum(), abs=0.01)


@pytest.mark.parametrize(
    ("progress", "pitch", "fault"),
    [
        (0.1, 0.0, ""),
        (HELD, 1.38, ""),
        (HELD, 0.0, "biped failed"),
        (0.1, 1.38, "biped failed"),
        (HELD, 2.1, "tilted"),
        (0.1, -0.7, "biped failed"),
        (0.1, -1.3, "tilted"),
    ],
    ids=[
        "rising",
        "upright",
        "fallen forward",
        "ahead of its clock",
        "over backwards",
        "nose down",
        "on its nose",
    ],
)
def test_a_hold_is_kept_near_its_path_and_its_clock(progress, pitch, fault):
    bench = Bench().armed()
    bench.targets = replace(HOLD, behavior=BIPED, under_way=BIPED, progress=progress)
    bench.run(0.04)
    bench.pitch(pitch)
    if pitch > 1:
        bench.state = bench.state._replace(joint_pos=[0, 2.1, -1.5] * 4)  # the feet are below the tail
        bench.targets = replace(bench.targets, positions=bench.state.joint_pos)
    bench.run(0.5)
    assert bench.supervisor.fault.startswith(fault) and bool(bench.supervisor.fault) == bool(fault)


HANGING = [0.7, 0.3, 0.2]  # N m, of one leg


@pytest.mark.parametrize(
    ("torque_at", "pitch", "found_after_s"),
    [
        (lambda now: HANGING * 4, 0, 0.6),
        (lambda now: HANGING * 4, 1.4, 0.6),
        (lambda now: [0.7, 4 * math.sin(20 * now), 0.2] * 4, 0, 0.6),
        (lambda now: [0.7, 20, 0.2] + HANGING * 3, 0, 2.85),
        (lambda now: HANGING * 4, 0.7, 2.85),
    ],
    ids=["hanging", "hanging by one end", "hanging and trotting", "hooked over an edge", "chest on an edge"],
)
def test_a_robot_that_scrambles_gets_longer_than_one_that_hangs(torque_at, pitch, found_after_s):
    guard, times = SupportGuard(A1, Limits().lifted_s), np.arange(0, 4, 0.01).tolist()
    down = (math.sin(pitch), 0, -math.cos(pitch))
    state = LEVEL._replace(accel=np.multiply(down, -9.81))
    found = [guard.lifted(0.0, state._replace(torque=torque_at(now)), down, 0.01) for now in times]
    assert times[found.index(True)] == pytest.approx(found_after_s, abs=0.05)


def test_a_gait_that_has_sunk_to_its_belly_has_failed():
    bench = Bench().armed()
    folded = A1.fold_pose.tolist()
    bench.state, bench.targets = (
        LEVEL._replace(joint_pos=folded),
        replace(HOLD, positions=folded, under_way=WALK),
    )
    bench.run(0.4)
    assert bench.supervisor.fault == "walk failed: the trunk has sunk"


def test_a_controller_that_reports_no_progress_is_allowed_a_way_down():
    bench = Bench().armed()
    bench.targets = replace(HOLD, behavior=BIPED)
    bench.run(0.1)
    bench.pitch(1.5)
    assert bench.run(1) is Mode.POLICY
    bench.targets = replace(HOLD, behavior=OWN)
    assert bench.run(2.4) is Mode.POLICY
    assert bench.run(0.2) is Mode.DAMPING and "40 degrees" in bench.supervisor.fault


def test_recover_clears_a_tilt_fault_and_hands_over_once_settled():
    bench = Bench().armed()
    bench.pitch(3.0)
    assert bench.run(1) is Mode.DAMPING
    bench.targets = replace(HOLD, behavior=RECOVER)
    assert bench.ask(Request.RECOVER).accepted
    assert bench.run(2) is Mode.RECOVERING and not bench.supervisor.fault
    bench.state, bench.targets = LEVEL, replace(bench.targets, settled=True)
    assert bench.run(0.1) is Mode.POLICY
    bench.targets = HOLD
    bench.run(0.04)
    bench.pitch(1.3)
    assert bench.run(0.012) is Mode.DAMPING


def test_a_policy_that_never_settles_is_laid_down_in_the_end():
    bench = Bench().armed()
    bench.ask(Request.LIE_DOWN)
    assert bench.run(SETTLE_S - 0.1) is Mode.POLICY and bench.samples[-1].halt
    assert bench.run(0.2) is Mode.LYING_DOWN and "rest" in bench.supervisor.fault


def test_only_recent_states_may_be_answered_and_only_once():
    bench = Bench().armed()
    last = bench.samples[-1].seq
    for seq in (0, last - 10, last, last + 1, last + 2**32):
        assert not bench.supervisor.submit(replace(HOLD, seq=seq, positions=ZEROS), bench.now)
    assert bench.run(0.002) is Mode.POLICY and list(bench.command.position) == POSE


def test_joints_are_matched_by_name():
    bench = Bench().armed()
    pose = [0.1, *POSE[1:]]
    bench.targets = replace(HOLD, names=robots.JOINT_NAMES[::-1], positions=pose[::-1])
    bench.run(0.04)
    assert list(bench.command.position) == pose


@pytest.mark.parametrize(
    ("tick_step", "samples"), [(2, 100), (1, 50), (2000, 100)], ids=["ms", "slowed", "us"]
)
def test_samples_come_once_per_control_period(tick_step, samples):
    bench = Bench()
    bench.tick_step, bench.ticks = tick_step, 2**32 - 1000  # and the robot's clock wraps
    bench.run(3)
    assert len(bench.samples) == pytest.approx(samples, abs=1) and bench.supervisor.feed.rejected == 0


def test_a_restarted_robot_is_heard_again():
    bench = Bench().armed()
    bench.ticks = 0
    bench.run(0.16)
    assert "clock" in bench.supervisor.fault
    bench.run(3)
    bench.ask(Request.CLEAR_FAULT)
    bench.armed()


def test_limits_from_a_file(tmp_path):
    path = tmp_path / "limits.yaml"
    path.write_text("torque: 20\n")
    assert read_limits(path) == Limits(torque=20)
    for text, message in (
        ("torque: 50", "above the motors' peak of 33.5"),
        ("format: 3", "upgrade"),
        ("format: 2\nside_tilt: 0.5", "unknown key"),
        ("foot_contact: off", "foot_contact"),
        ("torqe: 5", "did you mean 'torque'"),
    ):
        path.write_text(text)
        with pytest.raises(UserError, match=message):
            read_limits(path, A1)


def test_a_limits_file_of_format_1_opens():
    limits = read_limits(Path(__file__).parents[2] / "released/limits.yaml", A1)
    assert (limits.torque, limits.answer_timeout_s, limits.peak_power) == (20, 0.055, 3000)
    assert limits.hold_margin == 0.5 and limits.model_fields_set == set(Limits.model_fields)
