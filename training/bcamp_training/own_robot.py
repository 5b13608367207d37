"""Centres the randomisation on a user's own robot, as a robot file describes it."""

from pathlib import Path
from typing import Any

from bcamp import robots, schema
from bcamp.sim.conditions import Conditions
from bcamp_training import overrides
from bcamp_training.settings import CONTROL_DT, Settings, Variation

# No measurement is exact, so a margin stays around each value.
MOTOR_MARGIN, FRICTION_MARGIN, JOINT_FRICTION_MARGIN = 0.1, 0.3, 0.5  # shares of the value
PAYLOAD_MARGIN_KG = 0.7
DELAY_MARGIN_S = 0.005
USUAL_PEAK_KW = 0.5  # at which a battery's sag is reckoned


def fit(base: Settings, path: Path) -> Settings:
    """Only what the file gives is changed."""
    own = schema.validate(Conditions, schema.read_yaml(path), path)
    own.check_robot(base.task.robot)
    changes = _changes(own, base)
    variation = {key: value for name in own.model_fields_set for key, value in changes.get(name, {}).items()}
    return overrides.apply(base, {"task": {"variation": variation}}, path)


def _changes(own: Conditions, base: Settings) -> dict[str, dict[str, Any]]:
    """For each key of a robot file, the ranges that follow from it."""
    old: Variation = base.task.variation
    strength = _around(own.motor_strength, MOTOR_MARGIN)
    # `Variation` gives the motors' ranges and the payload for the default robot.
    reference = robots.load()
    no_load_speed, peak_torque = float(reference.speed_limit.min()), float(reference.torque_limit.min())
    charged = no_load_speed * own.battery
    sagged = charged * (1 - own.battery_sag * USUAL_PEAK_KW)
    supply = {"no_load_speed": ((1 - MOTOR_MARGIN) * sagged, (1 + MOTOR_MARGIN) * charged)}
    back_emf = old.back_emf[1]
    if own.full_torque_speed is not None:
        falling_share = 1 - own.full_torque_speed / float(base.task.robot.speed_limit.min())
        back_emf = min(back_emf, peak_torque / max(falling_share * no_load_speed, 1e-3))
    payload = own.payload / base.task.robot.scale.mass
    longest_delay = max(own.delay, min(own.delay + DELAY_MARGIN_S, CONTROL_DT))
    return {
        "friction": {"friction": _around(own.friction, FRICTION_MARGIN)},
        "payload": {"payload": (payload - PAYLOAD_MARGIN_KG, payload + PAYLOAD_MARGIN_KG)},
        "delay": {"delay": (max(own.delay - DELAY_MARGIN_S, 0), longest_delay)},
        "motor_strength": {"gain": strength, "strength": strength},
        "joint_friction": {"joint_friction": _around(own.joint_friction, JOINT_FRICTION_MARGIN)},
        "full_torque_speed": {"back_emf": ((1 - MOTOR_MARGIN) * back_emf, back_emf)},
        "battery": supply,
        "battery_sag": supply,
        # A mirror-symmetric policy cannot learn a one-sided error, so these widen their range instead.
        "joint_offsets": {"joint_offset": max(old.joint_offset, *map(abs, own.joint_offsets))},
        "gyro_bias": {"gyro_bias": max(old.gyro_bias, *map(abs, own.gyro_bias))},
        "tilt_bias": {"attitude_bias": max(old.attitude_bias, *map(abs, own.tilt_bias))},
        "flight_drift": {"attitude_drift": max(old.attitude_drift, *map(abs, own.flight_drift))},
        "noise": {"sensor_noise": max(old.sensor_noise, own.noise)},
    }


def _around(value: float, margin: float) -> tuple[float, float]:
    return (1 - margin) * value, (1 + margin) * value
