"""A clip as the policy would play it: the sequencer's state, and examples to clone."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from bcamp.behaviors.behavior import HEIGHT
from bcamp.motion import Clip
from bcamp_training.policy import sequencer
from bcamp_training.policy.actions import Actions
from bcamp_training.policy.observations import Measurements
from bcamp_training.policy.observer import Observer
from bcamp_training.policy.timeline import Timeline, steps_of
from bcamp_training.roles import is_way_out
from bcamp_training.settings import TaskSettings
from bcamp_training.task.library import Library
from bcamp_training.task.sensors import exact_measurements
from bcamp_training.tracks import targets

EXAMPLES = 16384  # for each behavior
HISTORY_NOISE = 0.3
# off its clip, the clone adds nothing.
GUIDED_NOISE = {"gravity": 0.1, "gyro": 1.0, "joint_pos": 0.15, "joint_vel": 0.0}


def sequencer_state(clip: Clip, times: np.ndarray, slot: int, timeline: Timeline) -> np.ndarray:
    """The sequencer's state when the robot has got to `times`."""
    behavior, command = timeline.behaviors[slot], clip.label.command
    played = (times / clip.duration).clip(0, 1)
    steps = np.zeros_like(times)
    if behavior.move:
        steps = np.round(played * steps_of(behavior.move.duration_s))
    elif behavior.hold:
        steps_in, steps_out = steps_of(behavior.hold.way_in_s), steps_of(behavior.hold.way_out_s)
        cycle = timeline.cycle_steps(slot)
        if clip.label.cyclic:
            steps = steps_in + 1 + (np.round(played * cycle) - 1) % cycle
        elif is_way_out(clip):  # it has left the pose, and has a step to go
            steps = steps_in + cycle + np.round(played * steps_out).clip(1, steps_out - 2)
        else:
            steps = np.round(played * steps_in)
    stage_of = {step: timeline.index(slot, int(step)) for step in np.unique(steps)}
    phase = clip.stride_phase(times) if behavior.kind == "gait" or clip.label.cyclic else played
    if behavior.kind == "gait" and behavior.stride:
        phase = phase + behavior.stride.touchdown.get("FR", 0)
    rows = np.ones((len(times), 1))
    state = {
        "velocity": rows * command[:3] * (not (behavior.tracked and behavior.move)),
        "crouch": rows * (command[HEIGHT] - timeline.stand_height if behavior.kind == "gait" else 0),
        "phase": phase[:, None] % 1,
        "apex": rows * command[HEIGHT],
        "stage": np.array([stage_of[step] for step in steps])[:, None],
    }
    return np.hstack([state[name] for name in sequencer.State._fields])


@torch.no_grad()
def cloning_examples(
    library: Library, observer: Observer, settings: TaskSettings, slots: Iterable[int]
) -> tuple[Tensor, Tensor]:
    """Observations along the clips of some behaviors, and the actions that would play them."""
    rng, timeline = np.random.default_rng(0), observer.sequencer.timeline
    by_clip = [
        (
            clip.features(times),
            targets(clip, times, settings),
            sequencer_state(clip, times, slot, timeline),
            np.tile(clip.label.command, (len(times), 1)),
            np.full(len(times), slot),
        )
        for slot in slots
        for clip, times in library.draw(slot, EXAMPLES, rng)
    ]
    features, target, sequence, command, slot = (
        torch.tensor(np.concatenate(column), dtype=torch.float32, device=observer.stand_pose.device)
        for column in zip(*by_clip, strict=True)
    )
    state = observer.initial_state(sequence)
    tracked = torch.tensor([behavior.tracked for behavior in timeline.behaviors]).to(slot)[slot.long(), None]
    exact = exact_measurements(features)
    noise = (
        GUIDED_NOISE[name] * tracked * torch.randn_like(values) for name, values in exact._asdict().items()
    )
    observed = observer(Measurements(*map(torch.add, exact, noise)), target, command, slot.long(), state)
    # With another example's sensors, the clone must follow the cue and cannot just extrapolate its own
    # motion.
    history = torch.cat(observed.history, 1)[torch.randperm(len(target))]
    observed = observed._replace(history=(history + HISTORY_NOISE * torch.randn_like(history),))
    origin = Actions(settings).to(target.device).usual_range(observed.cue).origin
    return observed.actor, (target - origin) / settings.action_scale * (1 - observed.cue.guide.guided)
