"""Switches on the terms that a task's behaviors and obstacles cannot be learnt without."""

from bcamp_training.settings import TaskSettings
from bcamp_training.term_defaults import CLIP_REWARDS, GAIT_REWARDS, OBSTACLE_INPUTS

CLIP_INPUTS = (
    "guided", "clip_push", "clip_velocity", "clip_contact", "clip_joint_error", "clip_tilt_error",
    "clip_gyro_error", "clip_turn_error",
)  # fmt: skip
MEMORIES = {"peak_power": "power_excess", "scraped": "scraped"}  # what the critic must see of these penalties


def with_needed_terms(task: TaskSettings) -> TaskSettings:
    """A weight that the settings give, even one of zero, stays."""
    actor, critic = task.observations.actor, task.observations.critic
    rewards, terminations = task.rewards, task.terminations
    if any(behavior.tracked for behavior in task.by_slot):
        actor, critic = _joined(actor, *CLIP_INPUTS), _joined(critic, "clip_trunk_error")
        rewards = _with_weights(rewards, CLIP_REWARDS)
        terminations = _joined(terminations, "off_clip")
    if any(behavior.kind == "gait" for behavior in task.by_slot[1:]):
        actor, rewards = _joined(actor, "foot_clocks"), _with_weights(rewards, GAIT_REWARDS)
    if task.obstacles.share:
        critic, terminations = _joined(critic, *OBSTACLE_INPUTS), _joined(terminations, "past_tilt_limit")
    critic = _joined(critic, *(name for penalty, name in MEMORIES.items() if task.penalties.get(penalty)))
    observations = task.observations.model_copy(update={"actor": actor, "critic": critic})
    changes = {"observations": observations, "rewards": rewards, "terminations": terminations}
    return task.model_copy(update=changes)


def _with_weights(weights: dict[str, float], more: dict[str, float]) -> dict[str, float]:
    return weights | {name: weight for name, weight in more.items() if name not in weights}


def _joined(names: tuple[str, ...], *more: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*names, *more)))
