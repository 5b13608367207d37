"""The motion library as training uses it: each behavior's clips, and pairs of frames for the motion prior."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from bcamp import kinematics
from bcamp.behaviors import shipped_names
from bcamp.motion import Clip
from bcamp_training.learning.prior import References
from bcamp_training.policy import mirrors
from bcamp_training.policy.timeline import steps_of
from bcamp_training.roles import clips_of, time_allowed
from bcamp_training.settings import CONTROL_DT, TaskSettings

PAIRS = 8192  # for each behavior
TIMING_TOLERANCE_S = 2 * CONTROL_DT
# Many features never move in a clip. These least spreads keep their noise from deciding the style reward.
LEAST_SPREAD = {
    "height": 0.05,
    "gravity": 0.2,
    "velocity": 0.5,
    "angular_velocity": 1.0,
    "joint_pos": 0.2,
    "joint_vel": 3.0,
    "feet": 0.04,
}


class Library:
    def __init__(
        self, clips: Sequence[Clip], settings: TaskSettings, device: torch.device, statistics: Tensor | None
    ) -> None:
        """`statistics` are those that the networks were trained with, if they have been trained."""
        self._all_clips, self._behaviors = clips, settings.by_slot
        self.clips = [clips_of(behavior, clips) for behavior in self._behaviors]
        self._groups = len(settings.groups)
        self.has_clips = torch.tensor([bool(own) for own in self.clips], device=device)
        rng = np.random.default_rng(0)  # the same on every rank and after a resume
        self.raw_pairs = torch.stack([self._pairs(slot, rng) for slot in range(len(self.clips))])
        if statistics is None:
            statistics = feature_statistics(self.raw_pairs[self.has_clips.cpu()])
        self.statistics = statistics
        self._mean, self._spread = statistics.to(device)

    def references(self, labelled: bool) -> References:
        pairs = self.normalise(self.raw_pairs.to(self._mean.device)).flatten(2)
        if not labelled:
            pairs = pairs[self.has_clips].flatten(0, 1).expand(len(pairs), -1, -1)
        # Among obstacles, the robots are in the first gait.
        pairs = torch.cat([pairs, pairs[:1]])[: self._groups]
        return References(pairs, mirrors.FEATURES * 2, labelled)

    def normalise(self, features: Tensor) -> Tensor:
        return (features - self._mean) / self._spread

    def draw(
        self, slot: int, count: int, rng: np.random.Generator, on_steps: bool = False
    ) -> Iterator[tuple[Clip, np.ndarray]]:
        """`count` times in all, spread over a behavior's clips by weight, each with a control step to go.

        With `on_steps` they are times at which a control step begins, as a tracked behavior needs.
        """
        weights = np.array([clip.label.weight for clip in self.clips[slot]])
        counts = rng.multinomial(count, weights / weights.sum())
        for clip, share in zip(self.clips[slot], counts, strict=True):
            end = clip.duration if clip.label.cyclic else max(clip.duration - CONTROL_DT, 0)
            times, step_s = rng.uniform(0, end, share), clip.duration / steps_of(clip.duration)
            yield clip, times // step_s * step_s if on_steps else times

    def remarks(self) -> list[str]:
        """What a user should know of clips that are not used, or not used as they are."""
        names = [behavior.name for behavior in self._behaviors]
        unused = Counter(clip.label.behavior for clip in self._all_clips if clip.label.behavior not in names)
        lines = [
            f"{count} clips of {name} are not used, since task.behaviors has no {name}"
            for name, count in unused.items()
            if name not in shipped_names()
        ]
        for behavior, clips in zip(self._behaviors, self.clips, strict=True):
            if not clips and behavior.kind != "recover" and not behavior.mirror_of:
                lines.append(f"the library has no clips of {behavior.name}, which gets no style reward")
            for clip in clips:
                allowed_s = time_allowed(behavior, clip)
                if abs(clip.duration - allowed_s) > TIMING_TOLERANCE_S:
                    lines.append(
                        f"the clip {clip.label.name} lasts {clip.duration:.2f} s, "
                        f"and is fitted into the {allowed_s:.2f} s that {behavior.name} allows"
                    )
        return lines

    def _pairs(self, slot: int, rng: np.random.Generator) -> Tensor:
        """Features before and after a control step. Every other pair is mirrored."""
        if not self.clips[slot]:
            return torch.zeros(PAIRS, 2, kinematics.FEATURE_COUNT)
        by_clip = [
            np.stack([clip.features(times + later) for later in (0, CONTROL_DT)], 1)
            for clip, times in self.draw(slot, PAIRS, rng)
        ]
        pairs = torch.from_numpy(np.concatenate(by_clip)).float()
        pairs[::2] = mirrors.FEATURES(pairs[::2])
        return pairs


def feature_statistics(pairs: Tensor) -> Tensor:
    """The mean and the spread of each feature. `pairs` is behaviors x pairs x 2 x features."""
    least_spread = torch.zeros(kinematics.FEATURE_COUNT)
    for name, columns in kinematics.FEATURES.items():
        least_spread[columns] = LEAST_SPREAD[name]
    if not len(pairs):
        return torch.stack([torch.zeros_like(least_spread), least_spread])
    frames = pairs[:, :, 0].flatten(0, 1)
    frames = torch.cat([frames, mirrors.FEATURES(frames)])
    return torch.stack([frames.mean(0), frames.std(0).maximum(least_spread)])
