"""Scripts of timed behaviors and commands, and playing them."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from bcamp.behaviors import Behavior, envelope
from bcamp.behaviors.behavior import FORWARD, HEIGHT, YAW_RATE
from bcamp.evaluation.episode import steering
from bcamp.evaluation.trace import States, Y
from bcamp.evaluation.trials import moves
from bcamp.playing.player import Player, caption
from bcamp.policy import Policy
from bcamp.runtime.pilot import MOST_REPEATS
from bcamp.runtime.readiness import SKILLS
from bcamp.schema import Record
from bcamp.sim import Terrain
from bcamp.sim.scenes import Scene

MAX_SECONDS = 600
SCENE_SPEED, RUN_SPEED = 0.8, 2.5  # m/s, of the default robot's tour through a scene
STOPPING_S = 0.9  # before a tracked behavior, for a walk to stop and stand
SLOWING_DISTANCE = 2.0  # m before a jump's cue
SLOWNESS, LONGEST_LEG_S = 2.0, 300.0  # a leg of that tour is given up after this many times its due time
LOOK_AHEAD = 1.5  # m along the x axis to the point that a steered robot heads for

Push = Annotated[float, Field(ge=-10, le=10)]


class Step(Record):
    behavior: str | None = None  # None is the policy's first gait
    seconds: float = Field(gt=0, le=MAX_SECONDS)
    forward: float = 0.0  # m/s
    left: float = 0.0  # m/s
    turn: float = 0.0  # rad/s
    height: float | None = None  # m; None is the behavior's default
    count: int = Field(default=MOST_REPEATS, ge=1, le=MOST_REPEATS)  # a move is made no more often than this
    kick: tuple[Push, Push, Push] | None = None  # m/s in the world frame, as the step begins
    flip: bool = False  # drops the robot on its back as the step begins
    # m. The robot is steered along the x axis, and the step ends early once the trunk has got this far.
    until_x: float | None = None


class Script(Record):
    format: Literal[1] = 1
    terrain: Terrain = Terrain()
    steps: tuple[Step, ...] = Field(min_length=1)


def tour(policy: Policy, scene: Scene | None = None) -> Script:
    """A walk and a run, or the way through a scene, and then each of the other behaviors.

    Getting up and mirror images are left out.
    """
    speed = policy.robot.scale.speed
    steps = [
        Step(seconds=0.4),
        Step(seconds=1.5, forward=0.7 * speed),
        Step(seconds=1.8, forward=3 * speed),
        Step(seconds=0.7, forward=speed),
    ]
    shown = None
    if scene and scene.name != "flat":
        shown = moves.for_step(policy) if scene.jump_edges else None
        steps = _through(scene, policy, shown)
    for behavior in policy.info.behaviors:
        if behavior is not shown and behavior is not policy.home and not behavior.mirror_of:
            steps += _showing(behavior, policy)
    return Script(steps=tuple(steps))


def _showing(behavior: Behavior, policy: Policy) -> list[Step]:
    name, scale = behavior.name, policy.robot.scale
    stopping_s = STOPPING_S * scale.time * behavior.tracked
    if behavior.move and behavior.tracked:
        return [Step(behavior=name, seconds=stopping_s + behavior.move.duration_s, count=1)]
    if behavior.move:
        apex = float(np.interp(0.8, (0, 1), (behavior.command_min[HEIGHT], behavior.command_max[HEIGHT])))
        twice_s = 1.8 * behavior.move.duration_s  # it ends before a third begins
        return [Step(behavior=name, seconds=twice_s, forward=scale.speed, height=apex), Step(seconds=0.6)]
    if behavior.hold:
        way_in_s = behavior.hold.way_in_s
        ending_s = envelope.longest_ending_s(behavior, policy.info.control_dt) - way_in_s
        steps = [Step(behavior=name, seconds=stopping_s + way_in_s + 1.1)]
        if behavior.command_max[FORWARD] > 0:
            steps.append(Step(behavior=name, seconds=1.5, forward=0.3 * scale.speed))
        return [*steps, Step(seconds=ending_s + 0.6)]
    if behavior.kind == "gait":
        brisk = 0.6 * behavior.command_max[FORWARD]
        return [Step(behavior=name, seconds=2, forward=brisk), Step(seconds=0.4)]
    return []


def _through(scene: Scene, policy: Policy, jump: Behavior | None) -> list[Step]:
    """Each straight before a jump is run."""
    scale, (goal_x, _) = policy.robot.scale, scene.goal
    steps, x = [Step(seconds=0.4)], 0.0

    def go(until_x: float, speed: float) -> Step:
        seconds = min(max(SLOWNESS * (until_x - x) / speed, 1), LONGEST_LEG_S)
        return Step(seconds=seconds, forward=speed, until_x=until_x)

    if jump and jump.move:
        speed, apex = moves.STEP_SPEED * scale.speed, moves.STEP_APEX * scale.length
        for edge in scene.jump_edges:
            cue = moves.step_cue(jump, policy, edge)
            steps += [
                go(x + 1, SCENE_SPEED * scale.speed),
                go(cue - SLOWING_DISTANCE, RUN_SPEED * scale.speed),
                go(cue, speed),
                Step(behavior=jump.name, seconds=0.9 * jump.move.duration_s, forward=speed, height=apex),
            ]
            x = edge
    return [*steps, go(goal_x, SCENE_SPEED * scale.speed), Step(seconds=0.6)]


def behavior_of(step: Step, policy: Policy) -> Behavior:
    return policy.home if step.behavior is None else policy.behavior(step.behavior)


def play(script: Script, player: Player) -> Iterator[tuple[np.ndarray, str]]:
    """Each control step's frames, with a caption. An order that is refused is repeated until it is taken."""
    policy = player.policy
    for step in script.steps:
        behavior = behavior_of(step, policy)
        wanted = [step.forward, step.left, step.turn, np.nan if step.height is None else step.height]
        *velocity, height = command = policy.clamp(wanted, behavior.id).tolist()
        if step.flip:
            player.overturn(get_up=behavior.kind == "recover")
        if step.kick:
            player.engine.kick(step.kick)
        label = caption(behavior.name, command, with_height=step.height is not None)
        reply, begun, notice = None, False, ""
        for _ in range(max(round(step.seconds / policy.info.control_dt), 1)):
            if not (reply and reply.accepted):
                reply = player.loop.select(behavior, None if step.height is None else height, step.count)
            if step.until_x is not None:
                now = States(player.engine.frame, policy.robot)
                if now.x >= step.until_x:
                    break
                velocity[YAW_RATE] = steering(math.atan2(-now.position[Y], LOOK_AHEAD), now)
            frames = player.advance(velocity)
            begun |= policy.progress.behavior is behavior
            notice = player.loop.pilot.notice or notice
            yield frames, "\n".join(filter(None, (label, player.notice)))
        if step.until_x is not None and States(player.engine.frame, policy.robot).x < step.until_x:
            player.log(f"the robot had not got to x = {step.until_x:.3g} m", "the step's time was up")
        if reply and not reply.accepted:
            player.log(f"{behavior.name} had still not begun", reply.reason)
        elif reply and not begun and behavior.kind in SKILLS:
            player.log(f"{behavior.name} had still not begun", notice or "the step's time was up")
