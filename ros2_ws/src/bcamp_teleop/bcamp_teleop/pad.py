"""One gamepad's stream of Joy messages as sticks, held buttons and presses."""

import math
from collections.abc import Sequence

from bcamp_teleop.profile import STICKS, Profile

DEAD_ZONE = 0.1
TIMEOUT_S = 0.3  # six repeats of the joy package's default rate
CENTRED_S = 1.0  # at rest, before a pad that appeared with a stick deflected may drive

# What each of SDL's buttons does.
BINDINGS = {
    "left_shoulder": "dead_man",
    "right_shoulder": "run",
    "b": "stop",
    "start": "start",
    "back": "lie_down",
    "x": "walk",
    "a": "jump",
    "y": "biped",
    "dpad_right": "own_behavior",
    "dpad_up": "higher",
    "dpad_down": "lower",
    "dpad_left": "clear_fault",
    "right_stick": "recover",
}


class Pad:
    def __init__(self, profile: Profile) -> None:
        self._controls = profile.controls()
        self._heard = -math.inf
        self._centred = False
        self._deflected_at = -math.inf
        self.sticks = [0.0, 0.0, 0.0]
        self.held: set[str] = set()
        self.problem = ""

    def connected(self, now: float) -> bool:
        return now - self._heard <= TIMEOUT_S

    def driving(self, now: float) -> bool:
        return self.connected(now) and self._centred and "dead_man" in self.held

    def update(self, axes: Sequence[float], buttons: Sequence[int], now: float) -> set[str]:
        """Take one message, and return the actions that were pressed since the last."""
        values = {name: source.read(axes, buttons) for name, source in self._controls.items()}
        held = {action for name, action in BINDINGS.items() if (values.get(name) or 0) > 0.5}
        # A button that is already down when the pad appears was not pressed for us. Stop always counts.
        pressed = held - self.held if self.connected(now) else set()
        pressed |= held & {"stop"}
        self._centred &= self.connected(now)
        self.held = held

        if unreadable := [name for name, value in values.items() if value is None]:
            self._heard = -math.inf
            self.problem = f"no valid {unreadable[0]} in the gamepad's messages; choose its gamepad_profile"
            return held & {"stop"}
        self._heard = now
        self.sticks = [_past_dead_zone(values[name] or 0.0) for name in STICKS]
        # A trigger that a wrong profile takes for a stick rests at full scale, so it never steers.
        if any(self.sticks):
            self._deflected_at = now
        self._centred |= now - self._deflected_at > CENTRED_S
        self.problem = "" if self._centred else "centre the sticks, or choose the pad's gamepad_profile"
        return pressed


def _past_dead_zone(value: float) -> float:
    return math.copysign(max(min(abs(value), 1) - DEAD_ZONE, 0) / (1 - DEAD_ZONE), value)
