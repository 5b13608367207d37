"""The terms that a run's settings name, ready to be called."""

from collections.abc import Iterable, Sequence

from torch import Tensor

from bcamp.errors import UserError
from bcamp.schema import unknown
from bcamp_training import terms
from bcamp_training.policy.guides import Tracks
from bcamp_training.policy.inputs import Inputs
from bcamp_training.policy.observer import Observer
from bcamp_training.settings import TaskSettings
from bcamp_training.task import (
    clip_rewards,
    critic_observations,
    paper_rewards,
    penalties,
    rewards,
    terminations,
)
from bcamp_training.task.transition import Transition
from bcamp_training.terms import Function, Kind, Term

BUILT_IN = terms.defined_in(
    *map(vars, (rewards, clip_rewards, paper_rewards, penalties, terminations, critic_observations))
)
STYLE = "style"  # the weight of the motion prior's reward, which the learner works out


class Selection:
    """`own_terms` are a user's. A name that no term has is refused."""

    def __init__(
        self, settings: TaskSettings, own_terms: Sequence[Term] = (), tracks: Tracks | None = None
    ) -> None:
        self._settings, self._available = settings, [*BUILT_IN, *own_terms]
        self.observer = Observer(settings, own_terms, tracks)
        self.critic = Inputs(terms.select("critic", settings.observations.critic, self._available), settings)
        # A term without weight is not needed, so a run can go on without the file that defined it.
        self.rewards = self._bind("reward", (name for name, weight in settings.rewards.items() if weight))
        self.penalties = self._bind(
            "penalty", (name for name, weight in settings.penalties.items() if weight)
        )
        self.terminations = self._bind("termination", settings.terminations)

        tunable = [term.name for term in self._available if term.parameters()]
        for name in settings.parameters.keys() - {*tunable, *settings.rewards, *settings.penalties}:
            raise UserError(f"task.parameters: {unknown('term', name, tunable)}")

    def check_weights_added_to(self, earlier: TaskSettings) -> None:
        """A misspelt name with a weight of 0 would leave the real term switched on."""
        terms.select("reward", self._settings.rewards.keys() - earlier.rewards.keys(), self._available)
        terms.select("penalty", self._settings.penalties.keys() - earlier.penalties.keys(), self._available)

    def _bind(self, kind: Kind, names: Iterable[str]) -> dict[str, Function]:
        chosen = terms.select(kind, (name for name in names if name != STYLE), self._available)
        parameters, scale = self._settings.parameters, self._settings.robot.scale
        return {term.name: term.bind(parameters.get(term.name, {}), scale) for term in chosen}


def evaluate(functions: dict[str, Function], step: Transition) -> dict[str, Tensor]:
    """Each term's value for each robot."""
    values = {name: function(step) for name, function in functions.items()}
    for name, value in values.items():
        if not isinstance(value, Tensor) or value.shape != step.lean.shape:
            raise UserError(f"the term {name} has to give a tensor with one value for each robot")
    return values
