"""A terminal's keys as a gamepad. A terminal reports no release, so a key is held while it repeats."""

import math
import re

from bcamp_teleop.profile import sdl_message

FIRST_REPEAT_S = 0.7  # X11's default delay, the longest of the usual ones, is 0.66 s
NEXT_REPEAT_S = 0.2
TAP_S = 0.1
DEAD_MAN_S = 10.0

STICK_KEYS = {
    "w": ("left_y", 1),
    "s": ("left_y", -1),
    "a": ("left_x", 1),
    "d": ("left_x", -1),
    "q": ("right_x", 1),
    "e": ("right_x", -1),
}
BUTTON_KEYS = {
    " ": "b",
    "u": "start",
    "l": "back",
    "1": "x",
    "2": "a",
    "3": "y",
    "4": "dpad_right",
    "r": "dpad_up",
    "f": "dpad_down",
    "c": "dpad_left",
    "g": "right_stick",
}
HELP = (
    "u: stand up, then start  l: lie down  space: STOP  w s a d q e: move (Shift runs)  x: let go\n"
    "1: walk  2: jump  3: two legs  4: your own  r f: height  c: clear a fault  g: get up"
)
_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|O.)")  # an arrow key ends in a letter that is bound here


class Keyboard:
    def __init__(self) -> None:
        self._until: dict[str, float] = {}  # by key
        self._dead_man_until = -math.inf

    def type(self, text: str, now: float) -> None:
        for key in _ESCAPE.sub("", text):
            if key.lower() == "x":
                self._until, self._dead_man_until = {}, -math.inf
            elif key.lower() in STICK_KEYS:
                repeating = self._until.get(key, -math.inf) > now
                self._until = {tap: end for tap, end in self._until.items() if tap.lower() in BUTTON_KEYS}
                self._until[key] = now + (NEXT_REPEAT_S if repeating else FIRST_REPEAT_S)
                self._dead_man_until = now + DEAD_MAN_S
            elif key.lower() in BUTTON_KEYS:
                self._until[key] = now + TAP_S
                self._dead_man_until = now + DEAD_MAN_S

    def read(self, now: float) -> tuple[list[float], list[int]]:
        controls = {"left_shoulder": float(now < self._dead_man_until)}
        for key, until in self._until.items():
            if now < until:
                name, value = STICK_KEYS.get(key.lower()) or (BUTTON_KEYS[key.lower()], 1)
                controls[name] = value
                controls["right_shoulder"] = key.isupper()
        return sdl_message(controls)
