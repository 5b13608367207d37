"""What an operator can ask for, and the one set of keys for it, in teleop and in `bcamp play` alike."""

from collections.abc import Iterable, Sequence
from enum import Enum

from bcamp.behaviors import Behavior, envelope


class Action(Enum):
    """Each value is how the help names the action."""

    STOP = "STOP (go limp)"
    LET_GO = "let go (stand still)"
    START = "stand up, then start the policy"
    LIE_DOWN = "lie down"
    CLEAR_FAULT = "clear a fault"  # under the policy it is the opposite of NEXT
    RECOVER = "get up after a fall"

    FORWARD = "forward"
    BACKWARD = "backward"
    LEFT = "left"
    RIGHT = "right"
    TURN_LEFT = "turn left"
    TURN_RIGHT = "turn right"
    HIGHER = "higher"
    LOWER = "lower"

    GAIT = "the first gait"
    MOVE = "the first move"
    HOLD = "the first hold"
    NEXT = "the other behaviors"  # it only selects one; START starts it

    # Only on a gamepad, where they are held down.
    DEAD_MAN = "dead-man"
    RUN = "run"

    # Only in `bcamp play`.
    KICK = "kick the robot"
    OVERTURN = "drop it on its back"
    RESTART = "start again"


# By the character that the key types, without Shift.
KEYS = {
    " ": Action.STOP,
    "x": Action.LET_GO,
    "u": Action.START,
    "l": Action.LIE_DOWN,
    "c": Action.CLEAR_FAULT,
    "g": Action.RECOVER,
    "w": Action.FORWARD,
    "s": Action.BACKWARD,
    "a": Action.LEFT,
    "d": Action.RIGHT,
    "q": Action.TURN_LEFT,
    "e": Action.TURN_RIGHT,
    "r": Action.HIGHER,
    "f": Action.LOWER,
    "1": Action.GAIT,
    "2": Action.MOVE,
    "3": Action.HOLD,
    "4": Action.NEXT,
    "k": Action.KICK,
    "o": Action.OVERTURN,
    "\b": Action.RESTART,
}
KEY_NAMES = {action: {" ": "space", "\b": "backspace"}.get(key, key) for key, action in KEYS.items()}

_FIRST_OF_KIND = {Action.GAIT: "gait", Action.MOVE: "move", Action.HOLD: "hold"}
STARTING = tuple(_FIRST_OF_KIND)  # each starts a behavior at once


class Shortcuts:
    """Which of a policy's behaviors each of the `STARTING` actions stands for, and a menu of all the others.

    What turns the robot over is always in the menu, so that no single press can start it.
    """

    def __init__(self, behaviors: Sequence[Behavior] = ()) -> None:
        ids = {each.name: each.id for each in behaviors}
        others = sorted(  # with each mirror image behind its original
            (each for each in behaviors if each.kind != "recover"),
            key=lambda each: (ids.get(each.mirror_of or "", each.id), bool(each.mirror_of)),
        )
        self._first: dict[Action, Behavior] = {}
        for action, kind in _FIRST_OF_KIND.items():
            fitting = (each for each in others if each.kind == kind and not envelope.turns_over(each))
            if first := next(fitting, None):
                self._first[action] = first
                others.remove(first)
        self.menu = tuple(others)
        self.selected: Behavior | None = None  # from the menu
        self._last: int | None = None  # the place of the one that was selected last

    def peek(self, action: Action) -> Behavior | None:
        """What the action would start, or for NEXT select, if the policy has anything for it."""
        if action is Action.NEXT:
            return self.menu[self._place(1)] if self.menu else None
        return self._first.get(action)

    def pick(self, action: Action) -> Behavior | None:
        """Like `peek`, but NEXT takes effect."""
        return self.select(1) if action is Action.NEXT else self.peek(action)

    def select(self, step: int) -> Behavior | None:
        """The next in the menu for a step of 1, and the previous for -1."""
        if self.menu:
            self._last = self._place(step)
            self.selected = self.menu[self._last]
        return self.selected

    def put_away(self) -> None:
        """Nothing is selected any more. The next step, either way, brings the same behavior back."""
        self.selected = None

    def _place(self, step: int) -> int:
        if self._last is None:
            return min(step, 0) % len(self.menu)
        return (self._last + step) % len(self.menu) if self.selected else self._last


def key_help(actions: Iterable[Action], shortcuts: Shortcuts) -> list[str]:
    """An entry such as `2: jump` for each action that does something with this policy."""
    entries = []
    for action in actions:
        key = KEY_NAMES[action]
        if action not in (*STARTING, Action.NEXT):
            entries.append(f"{key}: {action.value}")
        elif action is Action.NEXT and shortcuts.menu:
            back, start = KEY_NAMES[Action.CLEAR_FAULT], KEY_NAMES[Action.START]
            entries += [
                f"{key}, {back}: select next, previous skill",
                f"{key}, then {start}: start that skill",
            ]
        elif behavior := shortcuts.peek(action):
            entries.append(f"{key}: {behavior.name}")
    return entries
