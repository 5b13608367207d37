"""What can go wrong, and the response to each. `bcamp bench faults` measures which response harms least."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple


class Response(Enum):
    HOLD_ON = "hold on"  # change nothing
    HALT = "halt"  # the policy lands, comes down and stops; then the robot lies down
    BRAKE = "brake"  # the same for a moment, to land and lose speed; then the motors go limp
    LOWER = "lower"  # the robot lies down at once, without the policy
    DAMP = "damp"  # the motors go limp at once


class Cause(Enum):
    STOP_BUTTON = auto()
    NO_TARGETS = auto()  # the controller is silent, or its answers are unsound
    SECOND_CONTROLLER = auto()
    NO_STATES = auto()
    COMMANDS_LOST = auto()
    LOOP_STALLED = auto()
    NO_WATCHDOG = auto()
    MOTOR_OUT = auto()
    MOTOR_HOT = auto()  # by its thermometer, or by the torque that it has given
    MOTOR_OVERLOADED = auto()  # and halting has not relieved it
    TIPPED = auto()  # into an attitude that the behavior never takes
    BEHAVIOR_FAILED = auto()  # the robot is not where the behavior should have it by now
    NOT_UP = auto()  # getting up has taken too long
    NOT_AT_REST = auto()  # halting has taken too long
    LIFTED = auto()
    BATTERY_LOW = auto()
    MOTORS_TAKEN = auto()  # by the robot's own controller, or by another program


class Fault(NamedTuple):
    cause: Cause
    reason: str  # for the operator


RESPONSES: Mapping[Cause, Response] = {
    Cause.STOP_BUTTON: Response.DAMP,
    Cause.NO_TARGETS: Response.DAMP,
    Cause.SECOND_CONTROLLER: Response.HALT,
    Cause.NO_STATES: Response.DAMP,
    Cause.COMMANDS_LOST: Response.DAMP,
    Cause.LOOP_STALLED: Response.DAMP,
    Cause.NO_WATCHDOG: Response.HALT,
    Cause.MOTOR_OUT: Response.BRAKE,
    Cause.MOTOR_HOT: Response.HALT,
    Cause.MOTOR_OVERLOADED: Response.DAMP,
    Cause.TIPPED: Response.DAMP,
    Cause.BEHAVIOR_FAILED: Response.HALT,
    Cause.NOT_UP: Response.DAMP,
    Cause.NOT_AT_REST: Response.LOWER,
    Cause.LIFTED: Response.LOWER,
    Cause.BATTERY_LOW: Response.HALT,
    Cause.MOTORS_TAKEN: Response.DAMP,
}

FALLS = frozenset({Cause.TIPPED, Cause.BEHAVIOR_FAILED, Cause.NOT_UP})  # the request `recover` clears these
