"""An operator's orders to a simulated robot, whether they come from keys, buttons or sticks."""

import math

import numpy as np

from bcamp import keys, metrics
from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import HEIGHT
from bcamp.keys import Action
from bcamp.kinematics import QUAT_WXYZ
from bcamp.playing.player import Player, caption
from bcamp.safety.messages import Mode, Reply, Request

# What one press adds to the command of the default robot: forward m/s, leftward m/s and yaw rad/s
NUDGES = {
    Action.FORWARD: (0.25, 0, 0),
    Action.BACKWARD: (-0.25, 0, 0),
    Action.LEFT: (0, 0.2, 0),
    Action.RIGHT: (0, -0.2, 0),
    Action.TURN_LEFT: (0, 0, 0.25),
    Action.TURN_RIGHT: (0, 0, -0.25),
}
HEIGHT_NUDGES = {Action.HIGHER: 0.02, Action.LOWER: -0.02}  # m
REQUESTS = {
    Action.STOP: Request.DAMP,
    Action.LIE_DOWN: Request.LIE_DOWN,
    Action.CLEAR_FAULT: Request.CLEAR_FAULT,
}
OF_THE_SUPERVISOR = (*REQUESTS, Action.START)
KICK = (0, 1.5, 0)  # m/s in the world frame
REFUSAL_SHOWN_S = 3.0


class Controls:
    """The actions of `bcamp.keys`. A velocity stays until it is changed."""

    def __init__(self, player: Player) -> None:
        self.player, self._policy, self._scale = player, player.policy, player.policy.robot.scale
        self._shortcuts = keys.Shortcuts(self._policy.info.behaviors)
        self.velocity = np.zeros(3)
        self._refusal, self._refused_at_s = "", 0.0

    def act(self, action: Action) -> None:
        self._note(self._act(action))

    def select(self, name: str) -> None:
        known = self._policy.has(name)
        self._note(self._select(self._policy.behavior(name)) if known else Reply(False, f"it has no {name}"))

    def push(self, forward: float, leftward: float) -> None:
        """A step in the trunk's velocity, in m/s as the robot faces."""
        heading = float(metrics.heading(self.player.engine.qpos[QUAT_WXYZ]))
        cos, sin = math.cos(heading), math.sin(heading)
        self.player.engine.kick((cos * forward - sin * leftward, sin * forward + cos * leftward, 0))

    def advance(self) -> None:
        if self.player.loop.mode is not Mode.POLICY:
            self.velocity[:] = 0
            self._shortcuts.put_away()
        self.player.advance(self.velocity.tolist())

    @property
    def doing(self) -> str:
        pilot, mode = self.player.loop.pilot, self.player.loop.mode
        if mode is not Mode.POLICY:
            return mode.name.lower().replace("_", " ")
        doing = caption(pilot.behavior.name, pilot.command, with_height=True)
        if selected := self._shortcuts.selected:
            doing += f"  |  {keys.KEY_NAMES[Action.START]} starts {selected.name}"
        return doing

    @property
    def notice(self) -> str:
        refusal = self._refusal if self.player.time_s < self._refused_at_s + REFUSAL_SHOWN_S else ""
        return refusal or self.player.notice

    def _note(self, reply: Reply | None) -> None:
        if reply:
            self._refusal, self._refused_at_s = reply.reason, self.player.time_s

    def _act(self, action: Action) -> Reply | None:
        player, loop, scale = self.player, self.player.loop, self._scale
        if action in NUDGES:
            nudge = np.multiply(NUDGES[action], (scale.speed, scale.speed, 1 / scale.time))
            self.velocity = self._policy.clamp([*self.velocity + nudge, np.nan], loop.pilot.behavior.id)[
                :HEIGHT
            ]
        elif action in HEIGHT_NUDGES:
            loop.pilot.set_height(loop.pilot.command[HEIGHT] + HEIGHT_NUDGES[action] * scale.length)
        elif action in keys.STARTING:
            behavior = self._shortcuts.peek(action)
            return (
                self._select(behavior)
                if behavior
                else Reply(False, "this policy has no behavior for that key")
            )
        elif action in (Action.NEXT, Action.CLEAR_FAULT) and loop.mode is Mode.POLICY:
            selected = self._shortcuts.select(1 if action is Action.NEXT else -1)
            return Reply(True) if selected else Reply(False, "this policy has no other behaviors")
        elif action is Action.NEXT:
            return Reply(False, "start the policy before you select a behavior")
        elif action in REQUESTS:
            return loop.request(REQUESTS[action])
        elif action is Action.START:
            return self._start()
        elif action is Action.RECOVER:
            recover = next((each for each in self._policy.info.behaviors if each.kind == "recover"), None)
            return loop.select(recover) if recover else Reply(False, "this policy cannot get up")
        elif action is Action.KICK:
            player.engine.kick(np.multiply(KICK, scale.speed))
        elif action is Action.OVERTURN:
            player.overturn()
        else:
            self.velocity[:] = 0
            self._shortcuts.put_away()
            if action is Action.RESTART:
                player.restart()
        return None

    def _select(self, behavior: Behavior) -> Reply:
        """A jump is made at the present velocity. A hold and a tracked move begin on the spot, and stay."""
        if behavior.hold or behavior.tracked:
            self.velocity[:] = 0
        return self.player.loop.select(behavior)

    def _start(self) -> Reply:
        loop = self.player.loop
        if loop.mode is Mode.POLICY:
            return self._select(self._shortcuts.selected) if self._shortcuts.selected else Reply(True)
        stood_up = loop.request(Request.STAND_UP)
        return loop.request(Request.POLICY) if stood_up.accepted else stood_up
