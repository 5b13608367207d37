"""The last step before the wire: bounds on targets, on torque and on power, and each motor's heating."""

from bcamp.safety.limits import MotorLimits
from bcamp.safety.state import JOINTS, Floats, GainSteps, MotorCommand, round_down

POWER_AVERAGING_S = 1.0
# A command meets faster joints than those that it was limited for, so the limiter aims below the limit.
POWER_HEADROOM = 0.9
BOOKKEEPING_S = 0.007  # heat is slow; this samples it at a period that divides no usual control period


def implied_torques(command: MotorCommand, joint_pos: Floats, joint_vel: Floats) -> list[float]:
    motors = zip(command.position, command.kp, command.kd, joint_pos, joint_vel, strict=False)
    return [kp * (target - angle) - kd * speed for target, kp, kd, angle, speed in motors]


class Limiter:
    """It only ever weakens a command, and adds no feed-forward torque, which a cut link would leave on."""

    def __init__(self, limits: MotorLimits, gain_steps: GainSteps) -> None:
        self._limits, self._gain_steps = limits, gain_steps
        self._weakest_torque = min(limits.torque)
        self.unlocked = False  # a skill is under way that the owner has allowed past the maker's guard
        self.loads = [0.0] * JOINTS  # each motor's mean square torque, over that of `sustained_torque`
        self.load = 0.0  # the highest of them
        self.power = 0.0  # W that the motors deliver, averaged
        self._booked_at: float | None = None

    def within_range(self, position: Floats, kp: Floats, kd: Floats) -> MotorCommand:
        """Targets inside the joint ranges, and gains exactly as the wire will carry them."""
        ranges = zip(position, self._limits.joint_lower, self._limits.joint_upper, strict=True)
        return MotorCommand(
            [low if target < low else high if target > high else target for target, low, high in ranges],
            [round_down(gain, self._gain_steps.kp) for gain in kp],
            [round_down(gain, self._gain_steps.kd) for gain in kd],
        )

    def limit(self, command: MotorCommand, joint_pos: Floats, joint_vel: Floats, now: float) -> MotorCommand:
        """`command`, which is `within_range`, or a weaker one if it implies too much torque or power."""
        asked = implied_torques(command, joint_pos, joint_vel)
        allowed = self._within_power(self._within_torque(asked), joint_vel)
        self.book(allowed, joint_vel, now)
        if allowed is asked:
            return command
        position, kp, kd = list(command.position), list(command.kp), list(command.kd)
        for joint, torque in enumerate(allowed):
            if torque != asked[joint]:
                weaker = self._weaken(command, joint, joint_pos[joint], joint_vel[joint], torque)
                position[joint], kp[joint], kd[joint] = weaker
        return MotorCommand(position, kp, kd)

    def book(self, torques: Floats, joint_vel: Floats, now: float) -> None:
        """Counts torques towards the averages of power and heat."""
        if self._booked_at is None:
            self._booked_at = now
        elapsed_s = now - self._booked_at
        if elapsed_s < BOOKKEEPING_S:
            return
        self._booked_at, limits = now, self._limits
        delivered = sum([max(torque * speed, 0.0) for torque, speed in zip(torques, joint_vel, strict=True)])
        self.power += min(elapsed_s / POWER_AVERAGING_S, 1) * (delivered - self.power)
        share = min(elapsed_s / limits.heating_time_s, 1)
        self.loads = [
            load + share * ((torque / sustained) ** 2 - load)
            for load, torque, sustained in zip(self.loads, torques, limits.sustained_torque, strict=True)
        ]
        self.load = max(self.loads)

    def _within_torque(self, torques: list[float]) -> list[float]:
        if -self._weakest_torque <= min(torques) and max(torques) <= self._weakest_torque:
            return torques
        return [
            min(max(torque, -most), most) for torque, most in zip(torques, self._limits.torque, strict=True)
        ]

    def _within_power(self, torques: list[float], joint_vel: Floats) -> list[float]:
        """The joints that take the most power give way, so that slow ones go on carrying the robot."""
        limits = self._limits
        budget = POWER_HEADROOM * (limits.unlocked_power if self.unlocked else limits.peak_power)
        if self.power >= limits.sustained_power:
            budget = min(budget, limits.sustained_power)
        powers = [abs(torque * speed) for torque, speed in zip(torques, joint_vel, strict=False)]
        if sum(powers) <= budget:
            return torques
        cap = _fair_cap(powers, budget)
        return [
            torque * cap / power if power > cap else torque
            for torque, power in zip(torques, powers, strict=True)
        ]

    def _weaken(
        self, command: MotorCommand, joint: int, angle: float, speed: float, torque: float
    ) -> tuple[float, float, float]:
        """A target and gains that imply no more than `torque`. The target gives way first, then the gains."""
        target, kp, kd = command.position[joint], command.kp[joint], command.kd[joint]
        damper = -kd * speed
        if damper * torque > torque * torque:  # the damping alone is too much
            return target, 0.0, round_down(-torque / speed, self._gain_steps.kd)
        spring = torque - damper
        nearer = angle + spring / kp if kp else target
        if self._limits.joint_lower[joint] <= nearer <= self._limits.joint_upper[joint]:
            return nearer, kp, kd
        # The joint is past its stop, so no target inside the range is near enough.
        return target, round_down(max(spring / (target - angle), 0.0), self._gain_steps.kp), kd


def _fair_cap(powers: list[float], budget: float) -> float:
    """The cap on each of `powers` that brings their sum down to `budget`."""
    remaining = len(powers)
    for power in sorted(powers)[:-1]:
        if power * remaining > budget:
            break
        budget, remaining = budget - power, remaining - 1
    return budget / remaining
