"""The simulated robot: packets in, packets out, one physics step at a time and with no clock of its own."""

import math
import random

import numpy as np

from bcamp.kinematics import ANGULAR_VEL, HEIGHT, JOINT_POS, JOINT_VEL, LINEAR_VEL, POSITION, QUAT_WXYZ
from bcamp.metrics import positive_power
from bcamp.robots import Robot
from bcamp.safety.sensors import tilt
from bcamp.safety.state import (
    DAMPING,
    JOINTS,
    OVERHEATED,
    SERVO,
    TICK_WRAP_MS,
    ZEROS,
    MotorCommand,
    RobotState,
)
from bcamp.sim import Conditions, MujocoEngine, engine
from bcamp.sim.built_in import FALLBACK, BuiltInController
from bcamp.sim.network import OneWayLink
from bcamp.sim.scenes import Ground
from bcamp.simulated.client import Faults, Truth
from bcamp.wire.protocols import protocol_of
from bcamp.wire.remote import handle_sticks

NOMINAL = Conditions(delay=engine.DT)  # the rest of the delay is real here
LYING_HEIGHT = 0.66  # of the trunk's origin, in heights of its box: the belly is just clear of the ground
LIFT_HEIGHT, LIFT_SPEED = 2.5, 1.0  # in standing heights; m/s
POSITION_OFF, VELOCITY_OFF = 2e9, 16000  # a target this large switches its term off, as in Unitree's SDK

# A first-order guess at the motors' heating, by which an A1 can hold 14 N m for good and 24 N m for a minute.
AMBIENT_C = 25.0
RISE_C = 55.0  # in the end, at the description's sustained torque
COOLING_S = 120.0  # time constant
HOT_MARGIN_C = 3.0  # below the shutdown, for `Faults.hot_motor`
HEATING_STEPS = 5  # of the physics, for each of the heating

FOOT_DRIFT_PERIOD_S = 90.0
MOST_FOOT_READING = 2**15 - 1
TREMOR = 0.005  # of a stick's travel
BLANK = RobotState(ZEROS[:4], ZEROS[:3], ZEROS[:3], ZEROS, ZEROS, motor_mode=(0,) * JOINTS)


def lying_qpos(robot: Robot) -> np.ndarray:
    """On its belly with the legs folded and splayed, as a robot is laid out before it is switched on."""
    qpos = robot.standing_qpos
    qpos[HEIGHT], qpos[JOINT_POS] = LYING_HEIGHT * robot.trunk_size[HEIGHT], robot.rest_pose
    return qpos


class SimulatedRobot:
    """It holds its last command for ever, which is the worst that the real firmware might do.

    With `built_in` it starts under a controller of its own, as a Go2 does.
    """

    def __init__(
        self,
        robot: Robot,
        terrain: Ground | None = None,
        seed: int = 0,
        qpos: np.ndarray | None = None,
        conditions: Conditions = NOMINAL,
        built_in: bool = False,
    ) -> None:
        self.robot, self.protocol = robot, protocol_of(robot)
        self.engine = MujocoEngine(conditions, terrain, seed, robot)
        if qpos is None:
            qpos = lying_qpos(robot)
            qpos[HEIGHT] += self.engine.terrain.elevation(0, 0)
        self.engine.reset(qpos, seed=seed)
        self.faults = Faults()
        self.temperature = np.full(JOINTS, AMBIENT_C)
        self.built_in = BuiltInController(robot) if built_in else None
        self.own_command: MotorCommand | None = None  # of that controller, while it is in charge
        self.command, self.commands = DAMPING, 0
        self._packet: bytes | None = None  # of that command
        self._damping_since = self._work = 0.0
        self._dropped = np.zeros(JOINTS, bool)  # until the robot is restarted
        self._tick = 0
        self._hand: tuple[np.ndarray, np.ndarray] | None = None  # the pose in which it holds the trunk
        self._random = random.Random(seed)
        self._inward, self._outward = OneWayLink(self._random), OneWayLink(self._random)
        self._drive()

    @property
    def damping(self) -> bool:
        return not any(self.command.kp)

    def receive(self, packet: bytes) -> bool:
        """True if `packet` is a command, whatever the link then makes of it."""
        if packet != self._packet and self.protocol.decode_command(packet) is None:
            return False
        if not (self.faults.link_cut or self.faults.commands_cut):
            self._inward.send(packet, self.engine.time, self.faults)
            self._obey()
        return True

    def step(self) -> list[bytes]:
        """Advances by 2 ms, and returns the packets that reach the controller."""
        faults, physics = self.faults, self.engine
        self._obey()
        self._obey_built_in()
        self._lift()
        physics.step()
        self._work += engine.DT * positive_power(physics.frame[engine.TORQUE], physics.qvel[JOINT_VEL])
        if physics.steps % HEATING_STEPS == 0:
            self._heat(HEATING_STEPS * engine.DT)
        if not faults.frozen_tick:
            self._tick = round(1000 * physics.time) % TICK_WRAP_MS
        if not (faults.link_cut or faults.states_cut):
            state = BLANK if faults.zero_state else self._sense()
            self._outward.send(self.protocol.encode_state(state), physics.time, faults)
        return self._outward.arrivals(physics.time)

    def truth(self) -> Truth:
        frame = self.engine.frame
        qpos, qvel = self.engine.qpos.tolist(), self.engine.qvel.tolist()
        return Truth(
            time=self.engine.time,
            position=qpos[POSITION],
            quat_wxyz=qpos[QUAT_WXYZ],
            velocity=qvel[LINEAR_VEL],
            gyro=qvel[ANGULAR_VEL],
            joint_pos=qpos[JOINT_POS],
            torque=frame[engine.TORQUE].tolist(),
            foot_contact=(frame[engine.FOOT_CONTACTS] > 0).tolist(),
            trunk_contact=bool(frame[engine.TRUNK_CONTACTS]),
            tilt=tilt(qpos[QUAT_WXYZ]),
            damping=self.damping,
            damping_since=self._damping_since,
            commands=self.commands,
            work=float(self._work),
        )

    def _obey(self) -> None:
        for packet in self._inward.arrivals(self.engine.time):
            if packet != self._packet:
                if (command := self.protocol.decode_command(packet)) is None:
                    continue
                self._adopt(command, packet)
            self.commands += 1

    def _obey_built_in(self) -> None:
        """It takes turns with any other controller, so the two fight."""
        if self.built_in:
            physics, was_in_charge = self.engine, self.own_command
            joint_pos = physics.qpos[JOINT_POS].tolist()
            self.own_command = self.built_in.command(joint_pos, self.faults, physics.time)
            if self.own_command and physics.steps % 2:
                self._adopt(self.own_command)
            elif was_in_charge and not self.own_command:
                self._adopt(FALLBACK)

    def _adopt(self, command: MotorCommand, packet: bytes | None = None) -> None:
        was_damping, self.command, self._packet = self.damping, command, packet
        if self.damping != was_damping:
            self._damping_since = self.engine.time
        self._drive()

    def _drive(self) -> None:
        position, kp, kd, velocity, torque, mode = values = np.array(self.command)
        powered = ~self._dropped & np.isfinite(values).all(0)
        servo = powered & (mode == SERVO)
        kp = np.where(servo & (np.abs(position) < POSITION_OFF), kp, 0)
        kd = np.where(servo, np.where(np.abs(velocity) < VELOCITY_OFF, kd, 0), powered * DAMPING.kd[0])
        position, velocity, torque = np.where(servo, [position, velocity, torque], 0)
        self.engine.drive(position, kp, kd, velocity, torque)

    def _sense(self) -> RobotState:
        faults, sensed = self.faults, self.engine.sense()
        tremor = self._random.uniform(-TREMOR, TREMOR) if faults.thumb else 0.0
        return RobotState(
            quat_wxyz=sensed.orientation.tolist(),
            gyro=sensed.gyro.tolist(),
            accel=sensed.accel.tolist(),
            joint_pos=sensed.joint_pos.tolist(),
            joint_vel=sensed.joint_vel.tolist(),
            torque=(sensed.joint_torque * (1 + faults.torque_error)).tolist(),
            motor_mode=np.where(self._dropped, OVERHEATED, self.command.mode).tolist(),
            temperature=self.temperature.astype(int).tolist(),
            foot_force=self._foot_readings(sensed.foot_force.tolist()),
            tick=self._tick,
            remote=handle_sticks(bytes.fromhex(faults.remote), tremor),
            battery=faults.battery,
        )

    def _foot_readings(self, forces: list[float]) -> list[int]:
        faults, readings = self.faults, []
        phase = 2 * math.pi * self.engine.time / FOOT_DRIFT_PERIOD_S
        for foot, (force, offset) in enumerate(zip(forces, faults.foot_offsets, strict=True)):
            drift = faults.foot_drift * math.sin(phase + foot)
            reading = offset if foot == faults.dead_foot else offset + drift + force
            readings.append(min(round(reading), MOST_FOOT_READING))
        return readings

    def _heat(self, elapsed_s: float) -> None:
        heat = self.robot.datasheet.heat
        equilibrium = (
            AMBIENT_C + RISE_C * (self.engine.frame[engine.TORQUE] / self.robot.sustained_torque) ** 2
        )
        self.temperature += (equilibrium - self.temperature) * (elapsed_s / COOLING_S)
        if (motor := self.faults.hot_motor) is not None:
            self.temperature[motor] = heat.shutdown_c - HOT_MARGIN_C
        dropped = self._dropped | (self.temperature >= heat.shutdown_c)
        if (motor := self.faults.dead_motor) is not None:
            dropped[motor] = True
        if (dropped != self._dropped).any():
            self._dropped = dropped
            self._drive()

    def _lift(self) -> None:
        if self.faults.lifted:
            self._hand = self._hand or (self.engine.qpos[POSITION].copy(), self.engine.qpos[QUAT_WXYZ].copy())
            position, quat_wxyz = self._hand
            x, y, _ = position
            highest = LIFT_HEIGHT * self.robot.stand_height + float(self.engine.terrain.elevation(x, y))
            position[HEIGHT] = min(position[HEIGHT] + LIFT_SPEED * engine.DT, highest)
            self.engine.hold(position, quat_wxyz)
        elif self._hand:
            self._hand = None
            self.engine.release()
