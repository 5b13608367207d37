"""Whether a behavior may begin: by the supervisor's locks and limits, and by the ground."""

import math

from bcamp.behaviors import Behavior
from bcamp.behaviors.behavior import HEIGHT
from bcamp.runtime.allowance import Allowance
from bcamp.runtime.policy_file import Policy
from bcamp.runtime.slope import Slope
from bcamp.safety import locks
from bcamp.safety.messages import Sample

SKILLS = ("move", "hold")  # the kinds that are finished once they have begun
LEVEL_GROUND = 0.12  # rad; a path is for a level floor, unless the behavior's `needs` say otherwise


class Readiness:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._slope = Slope(policy.robot, policy.info.control_dt)
        self._hazardous = {each.id for each in policy.info.behaviors if locks.hazard(policy.robot, each)}
        self._sample: Sample | None = None

    def forget(self) -> None:
        self._slope.forget()

    def observe(self, sample: Sample) -> None:
        """Call it before the policy's step."""
        self._sample = sample
        behavior, progress = self._policy.progress
        move = behavior.move
        # Between jumps that follow one another, this is the only sight of the ground.
        crouching = move and move.take_off_s and progress < move.take_off_s / move.duration_s / 2
        if behavior.kind not in SKILLS or crouching:
            self._slope.observe(sample.state)

    def allowance(self, behavior: Behavior) -> Allowance:
        if (sample := self._sample) is None:
            return Allowance()
        unlocked = behavior.id in self._hazardous and behavior.id not in sample.locked
        raised = unlocked and sample.unlocked_power_limit  # which a bridge may leave at 0
        return Allowance(sample.torque_limit, raised or sample.power_limit)

    def refusal(self, behavior: Behavior, height: float | None = None) -> str:
        """Empty if there is none. A need of speed is no reason to refuse: the policy slows down first."""
        if behavior is self._policy.home or self._sample is None:  # home is the way out of all the others
            return ""
        if behavior.id in self._sample.locked:
            return locks.refusal(self._policy.robot, behavior)
        if behavior.kind in SKILLS and self._sample.unfit_for_skills:
            return self._sample.unfit_for_skills
        steepest = behavior.needs.slope
        if steepest is None and behavior.tracked:
            steepest = LEVEL_GROUND
        if steepest is not None and (slope := self._slope.angle()) > steepest:
            return (
                f"the ground slopes by {math.degrees(slope):.1f} degrees,"
                f" and {behavior.name} needs {math.degrees(steepest):.1f} or less"
            )
        return self.allowance(behavior).refusal(behavior, height or behavior.command_min[HEIGHT])
