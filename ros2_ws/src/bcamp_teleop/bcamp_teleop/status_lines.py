"""The two lines at the foot of the terminal: what the robot does, and what to press next."""

from bcamp.keys import KEY_NAMES, STARTING, Action
from bcamp_teleop.keyboard import STICK_DEFLECTIONS
from bcamp_teleop.pad import Pad
from bcamp_teleop.teleop import WALKING_SPEED, Operator, Teleop

LIMP_MODES = ("passive", "damping")


def state_line(teleop: Teleop, operator: Operator, fault: str, not_ready: str, notice: str) -> str:
    driven = teleop.mode == "policy"
    parts = [f"policy: {teleop.behavior}" if driven else teleop.mode.replace("_", " ")]
    if operator.selected:
        parts.append(f"selected: {operator.selected}")
    if fault:
        parts.append(f"FAULT: {fault}")
    elif trouble := operator.problem or notice or (teleop.mode in ("passive", "standing") and not_ready):
        parts.append(trouble)
    elif driven:
        if operator.driving:
            parts.append("{:+.2f} {:+.2f} m/s {:+.2f} rad/s".format(*operator.velocity))
        parts += [f"{name} {height:.3f} m" for name, height in teleop.heights.items()]
    return " | ".join(parts)


def hint_line(teleop: Teleop, fault: str, now: float) -> str:
    """The most urgent hint comes first, since a narrow terminal cuts the line short."""
    pad = teleop.pad_in_use(now)
    if pad is None:
        return "no gamepad, so no stop button | Ctrl-C lies down and exits"
    hints = [] if teleop.mode in LIMP_MODES else [f"{pad.chord(Action.STOP)} stops"]
    if teleop.mode == "policy" and not fault:
        hints += _driving_hints(teleop, pad, now)
    for action, effect in _next_steps(teleop).items():
        if chord := pad.chord(action):
            hints.append(f"{chord} {effect}")
    return " | ".join(hints) or "Ctrl-C exits"


def _next_steps(teleop: Teleop) -> dict[Action, str]:
    getting_up = {Action.RECOVER: "gets up after a fall"} if teleop.can_recover else {}
    match teleop.mode:
        case "damping":
            return {Action.CLEAR_FAULT: "clears the fault"} | getting_up
        case "passive":
            return {Action.START: "stands up"} | getting_up
        case "standing":
            return {Action.START: "starts the policy", Action.LIE_DOWN: "lies down"}
        case "policy":
            return {Action.LIE_DOWN: "lies down"}
    return {}


def _driving_hints(teleop: Teleop, pad: Pad, now: float) -> list[str]:
    dead_man = pad.label(Action.DEAD_MAN)
    if dead_man and not pad.driving(now):
        return [f"hold {dead_man} to drive"]
    shortcuts, forth, back = teleop.shortcuts, pad.label(Action.NEXT), pad.label(Action.CLEAR_FAULT)
    hints = [f"{pad.label(Action.START)} starts {shortcuts.selected.name}"] if shortcuts.selected else []
    if not dead_man:
        hints.append(" ".join(KEY_NAMES[action] for action in STICK_DEFLECTIONS) + " move")
    if teleop.max_speed > WALKING_SPEED and (run := pad.label(Action.RUN)):
        hints.append(f"{run} runs")
    for action in STARTING:
        if (behavior := shortcuts.peek(action)) and (label := pad.label(action)):
            hints.append(f"{label} {behavior.name}")
    if shortcuts.menu and (forth or back):
        hints.append(f"{' '.join(filter(None, (forth, back)))} select a skill")
    return hints
