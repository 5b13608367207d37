"""The last step before the wire: bounds on targets, implied torque and power, and each motor's I^2 t."""

from bcamp.safety.limits import Limits
from bcamp.safety.sensors import LOWER, UPPER
from bcamp.wire.codec import KD_SCALE, KP_SCALE, Floats, MotorCommand, carried

POWER_TIME_S = 1.0
_BOOKKEEPING_S = 0.007  # heat is slow; this samples it at a period that divides no usual control_dt


def within_range(position: Floats, kp: Floats, kd: Floats) -> MotorCommand:
    """Targets inside the joint ranges, and gains exactly as the wire will carry them."""
    return MotorCommand(
        [
            low if p < low else high if p > high else p
            for p, low, high in zip(position, LOWER, UPPER, strict=True)
        ],
        [carried(gain, KP_SCALE) for gain in kp],
        [carried(gain, KD_SCALE) for gain in kd],
    )


class Limiter:
    """It only ever weakens a command, and adds no feed-forward torque, which a cut link would leave on."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.loads = [0.0] * 12  # mean square torque over that of the limit
        self.load = 0.0  # the highest of them
        self.power = 0.0  # W, averaged
        self._booked_at: float | None = None

    def limit(self, command: MotorCommand, q: Floats, dq: Floats, now: float) -> MotorCommand:
        """`command`, which is `within_range`, or a weaker one if its implied torque or power is too high."""
        limits, most = self._limits, self._limits.torque
        motors = zip(command.position, command.kp, command.kd, q, dq, strict=False)
        torques = asked = [kp * (target - angle) - kd * speed for target, kp, kd, angle, speed in motors]
        if max(asked) > most or min(asked) < -most:
            torques = [most if t > most else -most if t < -most else t for t in asked]
        power = sum([p for t, speed in zip(torques, dq, strict=False) if (p := t * speed) > 0])
        allowed = limits.peak_power if self.power < limits.sustained_power else limits.sustained_power
        if power > allowed:
            torques = [t * allowed / power if t * v > 0 else t for t, v in zip(torques, dq, strict=True)]
            power = allowed
        self.book(torques, power, now)
        if torques is asked:
            return command
        position, kp, kd = list(command.position), list(command.kp), list(command.kd)
        for i, torque in enumerate(torques):
            if torque != asked[i]:
                position[i], kp[i], kd[i] = _weaken(i, position[i], kp[i], kd[i], q[i], dq[i], torque)
        return MotorCommand(position, kp, kd)

    def book(self, torques: Floats, power: float, now: float) -> None:
        if self._booked_at is None:
            self._booked_at = now
        elapsed = now - self._booked_at
        if elapsed < _BOOKKEEPING_S:
            return
        self._booked_at, limits = now, self._limits
        self.power += min(elapsed / POWER_TIME_S, 1) * (power - self.power)
        share, scale = min(elapsed / limits.heating_time_s, 1), limits.sustained_torque**-2
        self.loads = [old + share * (t * t * scale - old) for old, t in zip(self.loads, torques, strict=True)]
        self.load = max(self.loads)


def _weaken(
    joint: int, target: float, kp: float, kd: float, angle: float, speed: float, torque: float
) -> tuple[float, float, float]:
    """A target and gains that imply no more than `torque`. The target gives way first, then the gains."""
    damper = -kd * speed
    if damper * torque > torque * torque:
        return target, 0.0, carried(-torque / speed, KD_SCALE)
    spring = torque - damper
    nearer = angle + spring / kp if kp else target
    if LOWER[joint] <= nearer <= UPPER[joint]:
        return nearer, kp, kd
    return target, carried(max(spring / (target - angle), 0.0), KP_SCALE), kd  # the joint is past its stop
