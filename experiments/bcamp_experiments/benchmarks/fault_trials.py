"""One trial of the fault benchmark: a situation, a mishap, and a response to it, in simulated time."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from bcamp.behaviors import HELD, Behavior
from bcamp.behaviors.behavior import HEIGHT as COMMAND_HEIGHT
from bcamp.errors import UserError
from bcamp.kinematics import HEIGHT, LINEAR_VEL, POSITION, QUAT_WXYZ
from bcamp.policy import Policy
from bcamp.safety.faults import RESPONSES, Cause, Fault, Response
from bcamp.safety.messages import LIMP, Mode, Targets
from bcamp.safety.sensors import tilt
from bcamp.sim import Conditions
from bcamp.sim.chain import Chain
from bcamp.sim.engine import DT, TRUNK_CONTACTS
from bcamp.sim.simulated_robot import SimulatedRobot

# Each trial draws its robot from these. A motor keeps its full torque up to a share of its top speed.
FRICTION, PAYLOAD_KG, FULL_TORQUE_TO = (0.5, 1.0), (0.0, 2.0), (0.5, 1.0)
WEAK_TORQUE, SLIPPERY = (0.25, 0.6), (0.03, 0.15)  # a share of the torque asked for, and a friction
BEGINS_WITHIN_S = 3.0
WATCH_S = 2.4  # after the mishap; a robot that is still coming down is watched for longer
LONGEST_S = 8.0
ON_THE_GROUND = 0.45  # share of the standing height; about there, the knees or the hips meet the ground
OVERTURNED = 1.0  # rad of tilt, on the ground
AT_REST = 0.05  # m/s


class Situation(NamedTuple):
    behavior: Behavior
    speed: float = 0.0  # m/s


def situations(policy: Policy) -> dict[str, Situation]:
    """A walk, a run, the first move and hold without a path, and by its name each behavior that has one."""
    behaviors, speed = policy.info.behaviors, policy.robot.scale.speed
    found = {"walk": Situation(policy.home, speed), "run": Situation(policy.home, 3 * speed)}
    for label, kind in (("in flight", "move"), ("upright", "hold")):
        if first := next((each for each in behaviors if each.kind == kind and not each.tracked), None):
            found[label] = Situation(first)
    return found | {each.name: Situation(each) for each in behaviors if each.tracked and not each.mirror_of}


DAMP_OR_HOLD = (Response.DAMP, Response.HOLD_ON)
WITH_POLICY, WITHOUT_POLICY = (*DAMP_OR_HOLD, Response.HALT), (*DAMP_OR_HOLD, Response.LOWER)


@dataclass(frozen=True)
class Mishap:
    cause: Cause | None  # as which the supervisor answers it; None if it is ridden out
    faults: dict[str, Any] = field(default_factory=dict)  # of the simulated robot
    frozen: str = ""  # a part of the chain
    begin: Callable[[Chain, random.Random], object] | None = None
    lasts_s: float = math.inf
    responses: tuple[Response, ...] = WITH_POLICY
    befalls: Callable[[Behavior], object] = lambda behavior: True
    at_take_off: bool = False  # or else in flight

    @property
    def chosen(self) -> Response:
        return RESPONSES[self.cause] if self.cause else Response.HOLD_ON


def _spoil_targets(chain: Chain, _: random.Random) -> None:
    chain.deliver = lambda answer: [replace(answer, positions=[math.nan] * len(answer.positions))]


def _delay_answers(chain: Chain, _: random.Random, seconds: float = 0.1) -> None:
    """The next answer, and those behind it, are held up on their way."""
    queue: list[Targets] = []

    def hold(answer: Targets) -> list[Targets]:
        queue.append(answer)
        return []

    deliver, chain.deliver = chain.deliver, hold
    chain.run_until(lambda: queue, seconds)
    chain.run(seconds)
    chain.deliver = deliver
    for answer in queue:
        chain.loop.handle(answer)


def _drop_a_motor(chain: Chain, chance: random.Random) -> None:
    chain.inject(dead_motor=chance.randrange(12))


def _push_over(chain: Chain, chance: random.Random) -> None:
    side = chance.choice((-1, 1)) * chance.uniform(0.8, 1.2)
    chain.sim.engine.kick((0, 2.5 * side, 0.5), (-22 * side, 0, 0))


def _knock_down(chain: Chain, chance: random.Random) -> None:
    """A hand sits the robot down, as feet that slip do, and lets go."""
    engine, behavior = chain.sim.engine, chain.pilot.behavior
    assert behavior.hold
    position, half_pitch = engine.qpos[POSITION].copy(), behavior.hold.pitch * chance.uniform(0.1, 0.25)
    position[HEIGHT] = chance.uniform(0.5, 0.6) * chain.sim.robot.stand_height
    engine.hold(position, (math.cos(half_pitch), 0, math.sin(half_pitch), 0))
    chain.run(0.25)
    engine.release()


def _weaken(chain: Chain, chance: random.Random) -> None:
    """As a battery does that sags."""
    share = chance.uniform(*WEAK_TORQUE)
    chain.deliver = lambda answer: [
        replace(answer, kp=[share * gain for gain in answer.kp], kd=[share * gain for gain in answer.kd])
    ]


def _slip(chain: Chain, chance: random.Random) -> None:
    engine = chain.sim.engine
    engine.change(engine.conditions.payload, chance.uniform(*SLIPPERY))


def _flies_along_a_path(behavior: Behavior) -> bool:
    return bool(behavior.tracked and behavior.move and behavior.move.take_off_s)


OF_A_TRACKED_FLIGHT: dict[str, Any] = {
    "responses": (*WITH_POLICY, Response.LOWER),
    "befalls": _flies_along_a_path,
    "at_take_off": True,
}
MISHAPS = {
    "One answer 100 ms late": Mishap(None, begin=_delay_answers),
    "Link cut for 100 ms": Mishap(None, {"link_cut": True}, lasts_s=0.1),
    "Link jitter of 10 ms": Mishap(None, {"jitter_s": 0.01}),
    "20% of packets lost": Mishap(None, {"loss": 0.2}),
    "Policy node dead": Mishap(Cause.NO_TARGETS, frozen="policy", responses=WITHOUT_POLICY),
    "Unsound targets": Mishap(Cause.NO_TARGETS, begin=_spoil_targets, responses=WITHOUT_POLICY),
    "No believable state": Mishap(Cause.NO_STATES, {"states_cut": True}, responses=WITHOUT_POLICY),
    "Motor loop dead": Mishap(Cause.LOOP_STALLED, frozen="loop", responses=DAMP_OR_HOLD),
    "Link cut for 1 s": Mishap(Cause.NO_STATES, {"link_cut": True}, lasts_s=1.0),
    "Commands cut for 1 s": Mishap(Cause.COMMANDS_LOST, {"commands_cut": True}, lasts_s=1.0),
    "Motor dropped out": Mishap(
        Cause.MOTOR_OUT, begin=_drop_a_motor, responses=(*WITH_POLICY, Response.BRAKE)
    ),
    "Motor hot": Mishap(Cause.MOTOR_HOT, {"hot_motor": 0}),
    "Pushed over": Mishap(Cause.TIPPED, begin=_push_over),
    "Hold collapsed": Mishap(
        Cause.BEHAVIOR_FAILED, begin=_knock_down, befalls=lambda behavior: behavior.hold
    ),
    "Motors weak at take-off": Mishap(Cause.TIPPED, begin=_weaken, **OF_A_TRACKED_FLIGHT),
    "Feet slip at take-off": Mishap(Cause.TIPPED, begin=_slip, **OF_A_TRACKED_FLIGHT),
}


class Outcome(NamedTuple):
    fell: bool  # it ended on its side or its back
    impact_speed: float  # m/s, of the trunk's hardest arrival at the ground; 0 if it stayed up
    fault: str


class _WatchedChain(Chain):
    impact_speed, grounded = 0.0, False

    @property
    def speed(self) -> float:
        return math.hypot(*self.sim.engine.qvel[LINEAR_VEL])

    def step(self) -> None:
        speed, engine = self.speed, self.sim.engine
        super().step()
        low = engine.qpos[HEIGHT] < ON_THE_GROUND * self.sim.robot.stand_height
        was_grounded, self.grounded = self.grounded, bool(low or engine.frame[TRUNK_CONTACTS])
        if self.grounded and not was_grounded:
            self.impact_speed = max(self.impact_speed, speed)


def run_trial(policy: Policy, situation: Situation, mishap: Mishap, response: Response, seed: int) -> Outcome:
    """The same seed gives every response the same robot, and the mishap at the same moment."""
    chance, robot = random.Random(seed), policy.robot
    payload = chance.uniform(*PAYLOAD_KG) * robot.scale.mass
    conditions = Conditions(
        delay=DT,
        friction=chance.uniform(*FRICTION),
        payload=payload,
        full_torque_speed=chance.uniform(*FULL_TORQUE_TO) * robot.speed_limit.min(),
    )
    sim = SimulatedRobot(robot, seed=seed, qpos=robot.standing_qpos, conditions=conditions)
    cause = mishap.cause or Cause.NO_WATCHDOG  # any that nothing in a trial raises
    # With the maker's power guard, the pilot might refuse the situation.
    chain = _WatchedChain(policy, sim, simulated=True, responses={**RESPONSES, cause: response})
    _get_under_way(chain, situation, mishap, chance)

    began, sound = chain.now, sim.faults
    if mishap.cause is None and response is not Response.HOLD_ON:
        chain.supervisor.respond(Fault(cause, "not ridden out"), chain.now)
    if cause is Cause.LOOP_STALLED and response is Response.HOLD_ON:
        chain.stopped.add("watchdog")
    chain.inject(**mishap.faults)
    chain.stopped.add(mishap.frozen)
    if mishap.begin:
        mishap.begin(chain, chance)
    if mishap.lasts_s < math.inf:
        chain.run(mishap.lasts_s)
        sim.faults = sound
        chain.stopped.clear()

    def over() -> bool:
        if sim.damping:
            return chain.grounded and chain.speed < AT_REST and chain.now > began + WATCH_S / 3
        coming_down = chain.supervisor.fault and chain.mode not in LIMP
        return chain.now > began + WATCH_S and not coming_down

    chain.run_until(over, LONGEST_S)
    fell = chain.grounded and tilt(sim.engine.qpos[QUAT_WXYZ].tolist()) > OVERTURNED
    return Outcome(fell, chain.impact_speed, chain.supervisor.fault)


def _get_under_way(chain: Chain, situation: Situation, mishap: Mishap, chance: random.Random) -> None:
    behavior, policy = situation.behavior, chain.pilot.policy
    chain.supervisor.take_over(Mode.POLICY, chain.now)
    chain.run(0.1)
    chain.cmd_vel = (situation.speed, 0.0, 0.0)
    reply = chain.pilot.select(behavior.id, behavior.command_default[COMMAND_HEIGHT])
    if not reply.accepted:
        raise UserError(f"{policy.path.name}: {reply.reason}")
    chain.run_until(lambda: policy.progress.behavior is behavior, BEGINS_WITHIN_S)
    if move := behavior.move:
        if not move.take_off_s:
            chain.run(chance.uniform(0.2, 0.8) * move.duration_s)
        elif mishap.at_take_off:
            chain.run(chance.uniform(0.3, 0.6) * move.take_off_s)
        else:
            chain.run(move.take_off_s + chance.uniform(0.03, 0.25))
    elif behavior.hold:
        chain.run_until(lambda: policy.progress.value >= HELD, 2 * behavior.hold.way_in_s)
        chain.run(chance.uniform(0.3, 0.7))
    else:
        chain.run(situation.speed / 3 + chance.uniform(0.3, 0.8))  # up to speed, at any phase of the stride
