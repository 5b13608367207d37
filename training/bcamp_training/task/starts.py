"""The states that episodes start from: standing, part-way through a clip, or fallen."""

from typing import Any, NamedTuple

import mujoco
import numpy as np
import torch
from torch import Tensor

from bcamp import kinematics
from bcamp.kinematics import HEIGHT, JOINT_POS, QVEL_SIZE
from bcamp.motion import Clip
from bcamp.mujoco_model import body_spec
from bcamp_training.policy import sequencer
from bcamp_training.policy.timeline import Timeline
from bcamp_training.settings import CONTROL_DT, TaskSettings
from bcamp_training.task import playback
from bcamp_training.task.failures import FailureMap
from bcamp_training.task.library import Library
from bcamp_training.tracks import targets

POOL = 2048  # starts of each kind, for each behavior
CANDIDATES = 4  # for each start, among which those that lead to failures are preferred
GET_UP_S = 4.0  # that a fallen robot is given
STANDING_GAP, FALLEN_GAP = 0.005, 0.035  # m above the ground

# Standing starts. Angles are in rad.
ATTITUDE_SPREAD, JOINT_SPREAD = 0.03, 0.04
CROUCH_RANGE, CROUCH = (-0.05, 0.2), (0, 1, -2)  # how much of it, and what it does to a leg
FIRST_WALK_ORDER_S = (-0.5, 1)  # nothing is learnt from a long wait for it
MOVING_SHARE = 0.75  # told only to hold still, a hold would never find the steps that save it from a fall
MOVE_TIME_SHARE = 1 / 3  # of `command_s`, for a start within a move

# Fallen starts.
ON_BACK_SHARE = 0.25
FALLEN_PITCH_SPREAD = 0.25
LIMP_LEG, LIMP_LEG_SPREAD = (0, 1.1, -2.0), (0, 0.3, -0.65)
HIGHEST_THIGH = 3.2


class Start(NamedTuple):
    """Each field has a row for each start."""

    qpos: Any
    qvel: Any
    target: Any  # of the joints, for the first step
    sequence: Any  # the sequencer's state
    command: Any
    slot: Any
    seconds: Any  # until the operator's first order
    reached: Any  # the trunk's greatest height so far


class Starts:
    def __init__(
        self,
        settings: TaskSettings,
        library: Library,
        timeline: Timeline,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        self._settings, self._robot, self._timeline, self._rng = settings, settings.robot, timeline, rng
        pools = [self._fallen()]  # and then, for each behavior, a standing pool and one from its clips
        for slot, clips in enumerate(library.clips):
            standing = self._standing(slot)
            drawn = library.draw(slot, POOL, rng, on_steps=timeline.behaviors[slot].tracked) if clips else ()
            pools += [
                standing,
                *([self._from_clip(clip, times, slot) for clip, times in drawn] or [standing]),
            ]
        columns = [np.concatenate(column) for column in zip(*pools, strict=True)]
        self._widths = [column.shape[1] for column in columns]
        self._table = torch.tensor(np.hstack(columns), dtype=torch.float32, device=device)
        self._stages = torch.tensor(Start(*columns).sequence[:, sequencer.STAGE_COLUMN], device=device).long()
        self.failure_map = FailureMap(timeline, device)

    def draw(self, slot: Tensor, from_clip: Tensor, fallen: Tensor) -> Start:
        pool = (1 + 2 * slot + from_clip) * ~fallen
        candidates = pool[:, None] * POOL + torch.randint(POOL, (len(pool), CANDIDATES), device=pool.device)
        risk = self.failure_map.risk()[self._stages[candidates]]
        # The first to arrive, of waiting times with these rates, is drawn in proportion to them.
        winner = (torch.rand_like(risk).log() / risk).argmax(1, keepdim=True)
        start = Start(*self._table[candidates.gather(1, winner)[:, 0]].split(self._widths, 1))
        return start._replace(
            slot=start.slot[:, 0].long(), seconds=start.seconds[:, 0], reached=start.reached[:, 0]
        )

    def _standing(self, slot: int) -> Start:
        rng, behavior = self._rng, self._settings.by_slot[slot]
        quat_wxyz = np.hstack([np.ones((POOL, 1)), rng.normal(0, ATTITUDE_SPREAD / 2, (POOL, 3))])
        crouch = rng.uniform(*CROUCH_RANGE, (POOL, 1)) * np.tile(CROUCH, 4)
        joints = self._robot.stand_pose + crouch + rng.normal(0, JOINT_SPREAD, (POOL, 12))
        command = rng.uniform(behavior.command_min, behavior.command_max, (POOL, 4))
        is_gait = behavior.kind == "gait"
        command[:, :3] *= rng.random((POOL, 1)) < (0 if is_gait else MOVING_SHARE)
        soonest, latest = FIRST_WALK_ORDER_S if is_gait else self._settings.command_s
        seconds = rng.uniform(soonest, latest, (POOL, 1))
        return self._at_rest(quat_wxyz, joints, STANDING_GAP, command, slot, seconds)

    def _fallen(self) -> Start:
        rng, settings = self._rng, self._settings
        roll = np.where(rng.random(POOL) < ON_BACK_SHARE, np.pi, rng.uniform(-np.pi, np.pi, POOL))
        halves = np.array([roll, rng.normal(0, FALLEN_PITCH_SPREAD, POOL)]) / 2
        (cos_roll, cos_pitch), (sin_roll, sin_pitch) = np.cos(halves), np.sin(halves)
        parts = [cos_roll * cos_pitch, sin_roll * cos_pitch, cos_roll * sin_pitch, -sin_roll * sin_pitch]
        slot = [behavior.kind for behavior in settings.by_slot].index("recover")
        seconds = np.full((POOL, 1), GET_UP_S if settings.recover_share else 0.0)
        return self._at_rest(
            np.stack(parts, 1), self._fallen_legs(), FALLEN_GAP, np.zeros((POOL, 4)), slot, seconds
        )

    def _fallen_legs(self) -> np.ndarray:
        """Anywhere between limp and wild, as long as no part is inside another."""
        rng, robot = self._rng, self._robot
        wild = rng.uniform(robot.joint_lower, np.minimum(robot.joint_upper, HIGHEST_THIGH), (POOL, 12))
        limp = np.tile(LIMP_LEG, 4) + rng.uniform(-1, 1, (POOL, 1)) * np.tile(LIMP_LEG_SPREAD, 4)
        poses = limp + rng.random((POOL, 1)) ** 0.5 * (wild - limp)
        model = body_spec(robot).compile()
        data = mujoco.MjData(model)
        for pose, untangled in zip(poses, limp, strict=True):
            data.qpos[JOINT_POS] = pose
            mujoco.mj_fwdPosition(model, data)
            if data.ncon:
                pose[:] = untangled
        return poses

    def _at_rest(
        self,
        quat_wxyz: np.ndarray,
        joints: np.ndarray,
        gap: float,
        command: np.ndarray,
        slot: int,
        seconds: Any,
    ) -> Start:
        robot, zeros = self._robot, np.zeros((POOL, 1))
        quat_wxyz = quat_wxyz / np.linalg.norm(quat_wxyz, axis=1, keepdims=True)
        down = kinematics.gravity(quat_wxyz)
        legs_reach = (robot.legs.points(joints) * down[:, None, None]).sum(-1).max((1, 2)) + robot.foot_radius
        trunk_reach = np.abs(down) @ robot.trunk_size / 2
        height = np.maximum(legs_reach, trunk_reach) + gap
        return Start(
            qpos=np.hstack([zeros, zeros, height[:, None], quat_wxyz, joints]),
            qvel=np.zeros((POOL, QVEL_SIZE)),
            target=joints,
            sequence=np.zeros((POOL, sequencer.STATE_SIZE)),
            command=command,
            slot=zeros + slot,
            seconds=seconds,
            reached=zeros,
        )

    def _from_clip(self, clip: Clip, times: np.ndarray, slot: int) -> Start:
        """The episode's first step is played with the clip's own torques, and the cue follows on from it."""
        settings, count = self._settings, len(times)
        qpos, qvel = clip.sample(times)
        behavior = self._timeline.behaviors[slot]
        if not (behavior.tracked and behavior.move):  # which is judged by its place along the clip
            qpos[:, :HEIGHT] = 0
        time_share = MOVE_TIME_SHARE if behavior.move else 1
        return Start(
            qpos=qpos,
            qvel=qvel,
            target=targets(clip, times, settings),
            sequence=playback.sequencer_state(clip, times + CONTROL_DT, slot, self._timeline),
            command=np.tile(clip.label.command, (count, 1)),
            slot=np.full((count, 1), slot),
            seconds=self._rng.uniform(*settings.command_s, (count, 1)) * time_share,
            reached=np.maximum.accumulate(clip.qpos[:, HEIGHT])[clip.frames(times), None],
        )
