"""The controller that a simulated Go2 is switched on with, and its motion switcher."""

import json
import math

from bcamp.robots import Robot
from bcamp.safety.ramps import Ramp
from bcamp.safety.state import DAMPING, JOINTS, ZEROS, Floats, MotorCommand
from bcamp.simulated.client import Faults
from bcamp.wire.go2.handover import Api

MODE = "mcf"  # as the firmware has called it since 1.1.6
OLD_MODE = "normal"  # selecting this hung an owner's robot until it was restarted
LEAVING_S = 0.3  # for which it goes on commanding after it has said that it has gone
# an owner still saw this being written after a release.
FALLBACK = MotorCommand(ZEROS, ZEROS, (1.0,) * JOINTS)
BAD_PARAMETER, BAD_NAME, NOT_IMPLEMENTED = 7001, 7004, 3203  # error codes


class BuiltInController:
    """It holds the robot folded, or standing. It does not walk."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self.mode = MODE  # empty once released
        self.hung = False
        self._commands_until = math.inf
        self._ramp: Ramp | None = None
        self._stands = False
        self._command = DAMPING

    def serve(self, api: int, parameter: str, now: float) -> tuple[int, str] | None:
        """The code and the data of the answer, if one comes."""
        if self.hung:
            return None
        if api == Api.CHECK:
            return 0, json.dumps({"form": "0", "name": self.mode})
        if api == Api.RELEASE:
            self.mode, self._commands_until = "", min(self._commands_until, now + LEAVING_S)
            return 0, ""
        return self._select(parameter) if api == Api.SELECT else (NOT_IMPLEMENTED, "")

    def command(self, joint_pos: Floats, faults: Faults, now: float) -> MotorCommand | None:
        """None once it has let go."""
        if faults.built_in_returns:
            self._start()
        if now > self._commands_until:
            self._ramp, self._command = None, DAMPING
            return None
        if self._ramp is None or faults.built_in_stands != self._stands:
            self._stands = faults.built_in_stands
            self._ramp = Ramp(self._robot, self._stands, joint_pos, self._command, now)
        self._command = MotorCommand(*self._ramp.targets(now))
        return self._command

    def _select(self, parameter: str) -> tuple[int, str] | None:
        try:
            name = json.loads(parameter)["name"]
        except (ValueError, LookupError, TypeError):
            return BAD_PARAMETER, ""
        if name == OLD_MODE:
            self.hung = True
            return None
        if name != MODE:
            return BAD_NAME, ""
        self._start()
        return 0, ""

    def _start(self) -> None:
        self.mode, self._commands_until = MODE, math.inf
