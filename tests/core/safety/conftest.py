"""The whole chain in simulated time: gamepad, teleop, pilot, motor loop, watchdog, packets and physics."""

import os
import zlib
from functools import cache
from typing import NamedTuple, get_args

import pytest

from bcamp.behaviors import Behavior, Kind
from bcamp.policy import Policy
from bcamp.runtime.policy_info import SHIPPED_POLICY
from bcamp.safety.messages import Mode, Request
from bcamp.sim.chain import Chain
from bcamp.sim.simulated_robot import SimulatedRobot
from bcamp.wire.remote import RemoteWatch
from bcamp_teleop.profile import SDL, load_profile, sdl_message
from bcamp_teleop.teleop import SetBehavior, SetHeight, SetMode, Teleop


class Rig(Chain):
    """With a gamepad and teleop, which `stopped` can also name. The other options are SimulatedRobot's."""

    def __init__(self, policy, limits=None, simulated=True, unlock=(), **options):
        options.setdefault("qpos", policy.robot.standing_qpos)
        super().__init__(policy, SimulatedRobot(policy.robot, **options), limits, simulated, unlock=unlock)
        self.teleop, self.remote = Teleop({"pad": SDL, "remote": load_profile("unitree")}), RemoteWatch()
        self.teleop.set_behaviors(policy.info.behaviors)
        self.joy = None  # repeated at 20 Hz unless None
        self.samples, self.truths = [], []  # the latter at 100 Hz

    @property
    def truth(self):
        return self.sim.truth()

    def hold(self, **controls):
        self.joy = sdl_message(controls)

    def arm(self):
        self.until(lambda: self.request(Request.STAND_UP).accepted, 2)
        self.until(lambda: self.mode is Mode.STANDING and self.request(Request.POLICY).accepted, 5)
        self.run(0.3)
        return self

    def take_over(self):
        """Like `arm`, without the wait."""
        self.supervisor.take_over(Mode.POLICY, self.now)
        self.run(0.2)
        return self

    def until(self, condition, seconds):
        assert self.run_until(condition, seconds), (
            f"not within {seconds} s: {self.supervisor.status(self.now)}"
        )

    def step(self):
        super().step()
        if self.sim.engine.steps % 5 == 0:
            self.truths.append(self.truth)
        if self.sample and not (self.samples and self.samples[-1] is self.sample):
            self.samples.append(self.sample)

    def operate(self):
        """What the nodes do with the operator's input."""
        now, pilot, teleop = self.now, self.pilot, self.teleop
        if self.cmd_vel:
            pilot.set_velocity(*self.cmd_vel)
        if "teleop" in self.stopped:
            return
        teleop.on_status(self.mode.name.lower(), pilot.behavior.name)
        requests = teleop.on_joy("pad", *self.joy, now) if self.joy else []
        if self.samples and (remote := self.remote.read(self.samples[-1].state.remote, now)):
            requests += teleop.on_joy("remote", *remote, now)
        for request in requests:
            match request:
                case SetMode(mode):
                    self.request(Request[mode.upper()])
                case SetBehavior(name, height):
                    pilot.select(name, height)
                case SetHeight(height):
                    pilot.set_height(height)
        operator = teleop.tick(now)
        if operator.connected:
            pilot.set_sticks(operator.sticks_neutral)
        if operator.driving:
            pilot.set_velocity(*operator.velocity, teleop=True)
        elif operator.connected:
            pilot.release_teleop()


class Case(NamedTuple):
    policy: Policy
    behavior: Behavior


@cache
def policies():
    """Each robot's, with the A1's first.

    BCAMP_TEST_POLICY puts another policy file through the same tests.
    """
    chosen = os.environ.get("BCAMP_TEST_POLICY")
    return [Policy(path) for path in ([chosen] if chosen else sorted(SHIPPED_POLICY.parent.glob("*.onnx")))]


def pytest_generate_tests(metafunc):
    """A test that takes a `case` gets each behavior of each policy. `cases_of` narrows that."""
    if "case" in metafunc.fixturenames:
        applies = getattr(metafunc.function, "applies", lambda behavior: True)
        cases = [
            Case(policy, each) for policy in policies() for each in policy.info.behaviors if applies(each)
        ]
        metafunc.parametrize(
            "case", cases, ids=[f"{policy.robot.name}-{each.name}" for policy, each in cases]
        )


@pytest.hookimpl(trylast=True)  # after -k
def pytest_collection_modifyitems(items):
    """The whole matrix of a policy runs only if BCAMP_TEST_POLICY names it, since that takes minutes.

    Otherwise each row runs once for each kind of behavior. From row to row the behaviors of a kind take
    turns, and so do the robots, in such a way that every row meets every robot.
    """
    rows = {}
    for item in items:
        given = getattr(item, "callspec", None)
        if given and isinstance(given.params.get("case"), Case):
            policy, behavior = given.params["case"]
            row = item.name.replace(f"{policy.robot.name}-{behavior.name}", "")
            rows.setdefault(row, {}).setdefault(behavior.kind, []).append(item)
    left_out = set()
    for row, by_kind in () if os.environ.get("BCAMP_TEST_POLICY") else rows.items():
        for kind, candidates in by_kind.items():
            left_out |= set(candidates) - set(_turn_of(candidates, zlib.crc32(row.encode()), kind))
    items[:] = [item for item in items if item not in left_out]


def _turn_of(candidates, turn, kind):
    by_policy = {}
    for item in candidates:
        by_policy.setdefault(item.callspec.params["case"].policy, []).append(item)
    by_policy = list(by_policy.values())
    if getattr(candidates[0].function, "every_behavior", False):
        return by_policy[0]
    turn, policy_turn = divmod(turn, 4)
    of_policy = by_policy[(policy_turn + get_args(Kind).index(kind)) % 4 % len(by_policy)]
    return [of_policy[turn % len(of_policy)]]


@pytest.fixture(scope="session")
def policy():
    return policies()[0]


@pytest.fixture
def new_rig(policy):
    def build(behavior="walk", policy=policy, **options):
        if not policy.has(behavior):
            pytest.skip(f"{policy.path.name} has no behavior {behavior}")
        return Rig(policy, **options)

    return build
