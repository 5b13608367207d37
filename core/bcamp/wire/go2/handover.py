"""Taking a Go2's motors from its built-in controller, and giving them back. Plain logic, with no DDS.

While two controllers write commands, the motors alternate between them and shake hard. So ours are written
only while the motion switcher names no mode, and nobody else has been heard to exert force.
"""

import math
from enum import IntEnum
from typing import NamedTuple, Protocol

from bcamp.wire.transport import Handover

RESTING_S = 1.0  # with the legs folded, before a release, which drops the robot from any other pose
QUIET_S = 0.3  # without another's command, before the motors count as ours
ASK_S, ASK_AGAIN_S = 0.2, 1.0  # between checks: while waiting for the motors, and while holding them
RELEASE_S = 5.0  # that the built-in controller may take to go; Unitree's examples wait up to this long
PARTING_S = 0.05  # of damping after the motors are lost, so that no stiff command of ours stays in force
HAND_BACK_S = 3.0


class Api(IntEnum):
    CHECK = 1001
    SELECT = 1002
    RELEASE = 1003


class Answer(NamedTuple):
    api: Api
    code: int  # 0 for success
    mode: str = ""  # after a check: the name of the built-in controller, or nothing once it has gone


class Switcher(Protocol):
    """Neither question blocks. An answer comes later, or never."""

    def ask(self, api: Api, mode: str = "") -> None: ...

    def answers(self) -> list[Answer]: ...

    def rival_heard(self) -> bool:
        """Whether, since the last call, someone else has commanded the motors to exert force."""


class Go2Handover(Handover):
    def __init__(self, switcher: Switcher) -> None:
        self._switcher = switcher
        self.commanding, self.obstacle = False, "waiting for the robot's motion switcher"
        self._mode: str | None = None  # by the last check
        self._released = ""  # the mode that was asked to go
        self._refusal = 0  # the error code of the last release
        self._resting_since = self._hand_back_by = math.inf
        self._rival_at = self._asked_at = self._release_at = self._command_until = -math.inf

    def expect_no_switcher(self) -> None:
        """For a simulator that has no controller of its own."""
        self._mode = self._mode or ""

    def update(self, resting: bool, now: float) -> None:
        self._resting_since = min(self._resting_since, now) if resting else math.inf
        self._listen(now)
        was_ours, self.obstacle = not self.obstacle, self._obstacle(resting, now)
        if was_ours and self.obstacle:
            self._resting_since, self._command_until = math.inf, now + PARTING_S
        elif self._mode and not resting and self._command_until > now + PARTING_S:
            self._command_until = now  # it is getting up instead of letting go
        if self._mode and now - self._resting_since >= RESTING_S and now - self._release_at >= RELEASE_S:
            self._release(self._mode, now)
        elif now - self._asked_at >= (ASK_S if self.obstacle else ASK_AGAIN_S):
            self._asked_at = now
            self._switcher.ask(Api.CHECK)
        self.commanding = not self.obstacle or now < self._command_until

    def hand_back(self, objection: str, now: float) -> bool:
        if self._hand_back_by == math.inf:
            ours, self.commanding = self.commanding, False
            if not (ours and self._released):
                self.farewell = "" if ours else "the motors are left as they were, since they were not ours"
                return True
            if objection:
                return self._leave(f"stays off, because {objection}")
            # Only ever the name that the robot gave: another firmware's name can hang it.
            self._switcher.ask(Api.SELECT, self._released)
            self._hand_back_by = now + HAND_BACK_S
        for api, code, _ in self._switcher.answers():
            if api is Api.SELECT:
                return self._leave(f"did not start (error {code})" if code else "")
        return now > self._hand_back_by and self._leave("did not answer")

    def _listen(self, now: float) -> None:
        if self._switcher.rival_heard():
            self._rival_at = now
        for api, code, mode in self._switcher.answers():
            if api is Api.CHECK and not code:
                self._mode = mode
            elif api is Api.RELEASE and code:
                self._refusal, self._command_until = code, now

    def _release(self, mode: str, now: float) -> None:
        """Damping starts with the request. Owners have seen the legs twitch when it came only afterwards."""
        self._released, self._refusal = mode, 0
        self._asked_at, self._release_at, self._command_until = now, now, now + RELEASE_S
        self._switcher.ask(Api.RELEASE)

    def _obstacle(self, resting: bool, now: float) -> str:
        if self._mode is None:
            return "the robot's motion switcher does not answer, so its own controller cannot be released"
        if not self._mode:
            return (
                "the motors still get another controller's commands" if now - self._rival_at < QUIET_S else ""
            )
        holder = f"the robot's own controller ({self._mode})"
        if not resting:
            return f"{holder} has the motors; lay the robot down with the Unitree remote (L2+A)"
        if self._refusal:
            return f"{holder} refuses to go (error {self._refusal}); restart the robot"
        return f"{holder} has the motors, and is being released"

    def _leave(self, failure: str) -> bool:
        outcome = f"{failure}; restart the robot to get it back" if failure else "has the motors again"
        self.farewell = f"the robot's own controller ({self._released}) {outcome}"
        return True
