"""From the operator's devices to commands and requests. It has no ROS, and its caller brings the time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import HEIGHT
from bcamp.keys import STARTING, Action, Shortcuts
from bcamp.runtime.commands import DEFAULT_MAX_SPEED, STILL, Velocity, clamp, within_speed
from bcamp_teleop.pad import Pad
from bcamp_teleop.profile import Profile

# At full stick
WALKING_SPEED = 1.0  # m/s, unless the run button is held
SIDEWAYS_SPEED = 0.5  # m/s
YAW_RATE = 1.0  # rad/s

SPEEDING_UP = (2.0, 2.0, 4.0)  # m/s^2 forward and leftward, rad/s^2
SLOWING_DOWN = (5.0, 5.0, 10.0)
LONGEST_TICK_S = 0.1  # so that a stalled process does not skip the ramp
HEIGHT_STEP = 0.025  # m


@dataclass(frozen=True)
class SetMode:
    mode: str


@dataclass(frozen=True)
class SetBehavior:
    name: str
    height: float = 0.0  # m; zero for the behavior's default


@dataclass(frozen=True)
class SetHeight:
    height: float  # m


@dataclass(frozen=True)
class Refusal:
    """A press that asks for nothing, and why."""

    reason: str


Request = SetMode | SetBehavior | SetHeight | Refusal


@dataclass(frozen=True)
class Operator:
    connected: bool  # the pad that drove last; before any has, any pad
    driving: bool  # while false, nothing goes out on cmd_vel
    sticks_neutral: bool
    velocity: Velocity
    problem: str
    selected: str = ""  # the behavior that the start button would start


class Teleop:
    """`profiles` has one entry for each source of Joy messages. If several drive, the first counts."""

    def __init__(self, profiles: Mapping[str, Profile], max_speed: float = DEFAULT_MAX_SPEED) -> None:
        self.max_speed = max_speed
        self.mode = "passive"
        self.behavior = ""
        self.shortcuts = Shortcuts()
        self.heights: dict[str, float] = {}  # those that the operator has changed, by behavior
        self._pads = {source: Pad(profile) for source, profile in profiles.items()}
        self._behaviors: dict[str, Behavior] = {}
        self._velocity = STILL
        self._ticked_at = math.inf
        self._last_driver: Pad | None = None
        self._last_touched: Pad | None = None

    @property
    def can_recover(self) -> bool:
        return any(behavior.kind == "recover" for behavior in self._behaviors.values())

    def pad_in_use(self, now: float) -> Pad | None:
        candidates = (self._driver(now), self._last_touched, *self._pads.values())
        return next((pad for pad in candidates if pad and pad.connected(now)), None)

    def set_behaviors(self, behaviors: Sequence[Behavior]) -> None:
        self._behaviors = {behavior.name: behavior for behavior in behaviors}
        self.shortcuts = Shortcuts(behaviors)
        self.heights.clear()

    def on_status(self, mode: str, behavior: str) -> None:
        if (mode, behavior) != (self.mode, self.behavior):
            # The policy node has gone back to the default height. A move's apex is ours to remember.
            self.heights = {
                name: height for name, height in self.heights.items() if self._behaviors[name].kind == "move"
            }
        self.mode, self.behavior = mode, behavior

    def on_joy(
        self, source: str, axes: Sequence[float], buttons: Sequence[int], now: float, labels: str = ""
    ) -> list[Request]:
        pad = self._pads[source]
        pressed = pad.update(axes, buttons, now, labels)
        if pressed:
            self._last_touched = pad
        if Action.STOP in pressed:
            self._velocity = STILL
            return [SetMode("damp")]
        if Action.LIE_DOWN in pressed:
            return [SetMode("lie_down")]
        if pad is not self._driver(now):
            return []
        requests = (self._request(action, pad) for action in Action if action in pressed)
        return [request for request in requests if request]

    def tick(self, now: float) -> Operator:
        elapsed_s = clamp(now - self._ticked_at, 0.0, LONGEST_TICK_S)
        self._ticked_at = now
        driver = self._driver(now)
        self._last_driver = driver or self._last_driver
        if driver is None or self.mode != "policy":  # a selection must not lie in wait for a later press
            self.shortcuts.put_away()
        selected = self.shortcuts.selected
        was_moving = any(self._velocity)  # so the last command of a drive is always a zero
        goal = self._goal(driver) if driver and self.mode == "policy" else STILL
        self._velocity = within_speed(_ramp(self._velocity, goal, elapsed_s), self.max_speed)
        connected = [pad for pad in self._pads.values() if pad.connected(now)]
        return Operator(
            connected=self._last_driver in connected if self._last_driver else bool(connected),
            driving=was_moving or driver is not None,
            sticks_neutral=not any(any(pad.sticks) for pad in connected),
            velocity=self._velocity,
            problem=next(filter(None, (pad.problem(now) for pad in self._pads.values())), ""),
            selected=selected.name if selected else "",
        )

    def _driver(self, now: float) -> Pad | None:
        return next((pad for pad in self._pads.values() if pad.driving(now)), None)

    def _goal(self, pad: Pad) -> Velocity:
        behavior = self._behaviors.get(self.behavior)
        if behavior is None:
            return STILL
        top = self.max_speed if Action.RUN in pad.held else min(self.max_speed, WALKING_SPEED)
        full_stick = (top, min(top, SIDEWAYS_SPEED), YAW_RATE)
        # Full stick is the end of the behavior's range where that is nearer, so no travel is wasted.
        parts = zip(pad.steering, full_stick, behavior.command_min, behavior.command_max, strict=False)
        goal = Velocity._make(
            abs(stick) * clamp(math.copysign(full, stick), low, high) if stick else 0.0
            for stick, full, low, high in parts
        )
        return within_speed(goal, self.max_speed)._replace(yaw_rate=goal.yaw_rate)

    def _request(self, action: Action, pad: Pad) -> Request | None:
        shortcuts, driven = self.shortcuts, self.mode == "policy"
        if action in STARTING:
            behavior = shortcuts.peek(action)
            return (
                self._start(behavior) if behavior else Refusal(f"this policy has nothing for {action.value}")
            )
        match action:
            case Action.START if driven and shortcuts.selected:
                return self._start(shortcuts.selected)
            case Action.START:
                return SetMode("policy" if self.mode in ("standing", "policy") else "stand_up")
            case Action.NEXT | Action.CLEAR_FAULT if driven:
                if not shortcuts.select(1 if action is Action.NEXT else -1):
                    return Refusal("this policy has no other behaviors")
            case Action.NEXT:
                return Refusal("start the policy before you select a behavior")
            case Action.CLEAR_FAULT:
                return SetMode("clear_fault")
            case Action.RECOVER if not driven:
                return SetMode("recover")
            case Action.HIGHER | Action.LOWER:
                step = HEIGHT_STEP if action is Action.HIGHER else -HEIGHT_STEP
                behavior = self._move if Action.RUN in pad.held else self._behaviors.get(self.behavior)
                return self._step_height(behavior, step) if behavior else None
        return None

    @property
    def _move(self) -> Behavior | None:
        """The one whose apex the operator means."""
        selected = self.shortcuts.selected
        return selected if selected and selected.move else self.shortcuts.peek(Action.MOVE)

    def _start(self, behavior: Behavior) -> SetBehavior:
        apex = self.heights.get(behavior.name, 0.0) if behavior.kind == "move" else 0.0
        return SetBehavior(behavior.name, apex)

    def _step_height(self, behavior: Behavior, step: float) -> SetHeight | None:
        """A move's apex is only noted, and goes out with the next order for that move."""
        height = self.heights.get(behavior.name, behavior.command_default[HEIGHT]) + step
        height = clamp(height, behavior.command_min[HEIGHT], behavior.command_max[HEIGHT])
        self.heights[behavior.name] = height
        return None if behavior.kind == "move" else SetHeight(height)


def _ramp(velocity: Velocity, goal: Velocity, elapsed_s: float) -> Velocity:
    parts = []
    for now, wanted, speeding_up, slowing_down in zip(velocity, goal, SPEEDING_UP, SLOWING_DOWN, strict=True):
        change = elapsed_s * (slowing_down if now * (wanted - now) < 0 else speeding_up)
        parts.append(clamp(wanted, now - change, now + change))
    return Velocity._make(parts)
