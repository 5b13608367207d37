"""Measuring the power, torque and slope that each behavior of a policy needs.

docs/evaluation.md has the method.
"""

import math
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bcamp import outputs
from bcamp.behaviors import Behavior, Needs
from bcamp.behaviors.needs import PowerCurve
from bcamp.evaluation.episode import Failure
from bcamp.evaluation.metadata import with_needs
from bcamp.evaluation.orders import Ground, Order, perform
from bcamp.evaluation.runner import with_mirror_images
from bcamp.evaluation.trace import Trace
from bcamp.evaluation.trials.moves import apex_range, speed_range, spread
from bcamp.files import write_atomically
from bcamp.policy import Policy
from bcamp.robots import Robot
from bcamp.safety.limits import Limits
from bcamp.sim import Conditions
from bcamp.sim.engine import DT

NOMINAL = Conditions()
STRONG = Conditions(full_torque_speed=100)  # motors that keep their torque at any speed draw the most power
SLIPPERY, PAYLOAD = 0.6, 2.0  # of the robot that has a harder time; kg, for the default robot
NO_NEEDS = Needs(slope=math.pi / 2)
UNLIMITED = Limits(peak_power=1e6, sustained_power=1e6)

CURVE_POINTS = 6
POWER_STEP_W = 10
TORQUE_STEPS = 20  # down from the motors' peak
HEIGHT_LOSS, TRAVEL_LOSS = 0.02, 0.05  # shares that a torque limit may cost a behavior
SLOPES_DEGREES = range(6, 21, 2)
LEVEL_DEGREES = 4  # the pilot may read this much on a level floor, so a stricter need would refuse that too
HEADINGS = (math.pi, math.pi / 2, -math.pi / 2, 0.0)  # from uphill; those that usually fail come first
SPEED_ON_SLOPES = 0.3  # m/s of a gait, which keeps it on the ramp


class Measured(NamedTuple):
    needs: dict[str, Needs]  # by behavior
    failures: dict[str, str]  # what went wrong in each of those that the policy cannot perform


def measure(
    path: Path | str, names: Sequence[str] | None = None, robot: Robot | None = None
) -> dict[str, Needs]:
    """Of these behaviors and their mirror images, or of all.

    One that the policy cannot perform is left out.
    """
    return survey(path, names, robot).needs


def survey(path: Path | str, names: Sequence[str] | None = None, robot: Robot | None = None) -> Measured:
    """As `measure`, with the reasons for what is left out."""
    policy, measured = Policy(path, robot), Measured({}, {})
    chosen = policy.info.behaviors if names is None else with_mirror_images([policy], names)
    free = _without_needs(policy)
    for behavior in chosen:
        try:
            found = _measure(free, free.behavior(behavior.id))
        except Failure as failure:
            measured.failures[behavior.name] = str(failure)
        else:
            measured.needs[behavior.name] = found.model_copy(update={"speed": behavior.needs.speed})
    return measured


def update(path: Path | str, names: Sequence[str] | None = None, robot: Robot | None = None) -> Measured:
    """Measures, and writes the result into the policy file. What it cannot perform keeps its needs."""
    policy = Policy(path, robot)
    with outputs.claim_file(policy.path.resolve(), force=True) as target:
        measured = survey(path, names, robot)
        if measured.needs:
            mode = target.stat().st_mode
            write_atomically(target, with_needs(policy, measured.needs))
            target.chmod(mode)
    return measured


def trips(powers: Iterable[float], guard_w: float, guard_s: float) -> bool:
    """As Unitree's guard does: each step over the limit counts up, and each step under it counts down."""
    count, most = 0, max(round(guard_s / DT), 1)
    for power in powers:
        count = count + 1 if power > guard_w else max(count - 1, 0)
        if count >= most:
            return True
    return False


def _without_needs(policy: Policy) -> Policy:
    """With them, the pilot would refuse what is to be measured."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / policy.path.name
        path.write_bytes(with_needs(policy, {each.name: NO_NEEDS for each in policy.info.behaviors}))
        return Policy(path, policy.robot)


def _measure(policy: Policy, behavior: Behavior) -> Needs:
    (slowest, fastest), (lowest, highest) = speed_range(behavior), apex_range(behavior)

    def curve(first: float, last: float, order_at: Callable[[float], Order]) -> PowerCurve:
        commands = [round(command, 3) for command in spread(first, last, CURVE_POINTS)]
        return tuple((command, _power(policy, order_at(command))) for command in commands)

    if behavior.kind == "recover":
        return _for_getting_up(policy, behavior)
    if behavior.kind == "gait":
        needs = Needs(power_by_speed=curve(slowest, fastest, lambda speed: Order(behavior, speed)))
        if behavior.id == policy.home.id:  # the way out of every other behavior, which is never refused
            return needs
        usual = Order(behavior, min(max(SPEED_ON_SLOPES * policy.robot.scale.speed, slowest), fastest))
        hardest = Order(behavior, fastest)
    elif behavior.kind == "move" and not behavior.tracked:
        needs = Needs(
            power_by_height=curve(lowest, highest, lambda apex: Order(behavior, slowest, apex)),
            power_by_speed=curve(slowest, fastest, lambda speed: Order(behavior, speed, lowest)),
        )
        usual, hardest = Order(behavior, slowest), Order(behavior, slowest, highest)
    else:
        needs = Needs(power=_power(policy, Order(behavior, fastest)))
        usual = hardest = Order(behavior)
    limits = {"slope": _steepest(policy, usual), "torque": _least_torque(policy, hardest, UNLIMITED)}
    return needs.model_copy(update=limits)


def _for_getting_up(policy: Policy, recover: Behavior) -> Needs:
    """Within the maker's guard and for any slope, since to weaken it is better than to refuse it."""
    guard_w = policy.robot.datasheet.power.guard_w
    order, guarded = Order(recover), Limits(peak_power=guard_w)
    power = min(_least_guard([perform(policy, order, Ground(), guarded)]), guard_w)
    return Needs(power=power, torque=_least_torque(policy, order, guarded))


def _tried(policy: Policy, order: Order, ground: Ground, limits: Limits = UNLIMITED) -> Trace | None:
    try:
        return perform(policy, order, ground, limits)
    except Failure:
        return None


def _power(policy: Policy, order: Order) -> float:
    """The nominal robot has to succeed."""
    traces = perform(policy, order, Ground(), UNLIMITED), _tried(policy, order, Ground(STRONG))
    return _least_guard([trace for trace in traces if trace is not None])


def _least_guard(traces: Sequence[Trace]) -> float:
    """The lowest setting of the maker's guard that none of these trips."""
    guard_s, powers = traces[0].robot.datasheet.power.guard_s, [trace.power.tolist() for trace in traces]
    settings = range(0, int(max(map(max, powers))) + 2 * POWER_STEP_W, POWER_STEP_W)
    safe = bisect_left(
        settings, True, key=lambda watts: not any(trips(each, watts, guard_s) for each in powers)
    )
    return float(settings[safe])


def _least_torque(policy: Policy, order: Order, limits: Limits) -> float:
    peak = float(policy.robot.torque_limit.max())
    unlimited = cache(lambda conditions: _tried(policy, order, Ground(conditions), limits))

    def succeeds(torque: float, conditions: Conditions) -> bool:
        if (best := unlimited(conditions)) is None:
            return False
        trace = _tried(policy, order, Ground(conditions), limits.model_copy(update={"torque": torque}))
        return trace is not None and (order.behavior.kind == "recover" or _as_good(trace, best))

    torques = [round(peak * (1 - step / TORQUE_STEPS), 1) for step in range(1, TORQUE_STEPS)]
    return _hardest_passed(torques, succeeds, policy.robot) or peak


def _as_good(trace: Trace, best: Trace) -> bool:
    """Whether the robot got about as high and as far."""
    travel_loss = TRAVEL_LOSS * max(best.travel, trace.robot.scale.length)
    as_high = trace.height.max() > (1 - HEIGHT_LOSS) * best.height.max()
    return as_high and trace.travel > best.travel - travel_loss


def _steepest(policy: Policy, order: Order) -> float:
    def succeeds(degrees: float, conditions: Conditions) -> bool:
        grounds = (Ground(conditions, math.radians(degrees), heading) for heading in HEADINGS)
        return all(_tried(policy, order, ground) is not None for ground in grounds)

    return round(math.radians(_hardest_passed(SLOPES_DEGREES, succeeds, policy.robot) or LEVEL_DEGREES), 3)


def _hardest_passed(
    levels: Sequence[float], succeeds: Callable[[float, Conditions], bool], robot: Robot
) -> float | None:
    """Bisects with a loaded robot on a slippery floor, then eases off until the nominal one passes too."""
    loaded = Conditions(friction=SLIPPERY, payload=PAYLOAD * robot.scale.mass)
    first_failed = bisect_left(levels, True, key=lambda level: not succeeds(level, loaded))
    return next((level for level in reversed(levels[:first_failed]) if succeeds(level, NOMINAL)), None)
