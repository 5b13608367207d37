"""What each experiment trains. docs/experiments.md gives the reasons."""

from bcamp_training.experiments.runs import Arms, arm

_NO_LIBRARY = ("task.clip_starts=0", "learner.cloning_updates=0")
_NO_STYLE = "task.rewards.style=0"


def learning() -> Arms:
    return {"default": arm("default"), "paper": arm("paper")}


def style() -> Arms:
    return {"default": arm("default"), "no-style": arm("default", _NO_STYLE)}


def control() -> Arms:
    """The paper's controller with `default`'s learner: no sequencer, and no rewards for a gait or a pose."""
    shared = (
        "task={sequencer: false, labelled_prior: false, recover_share: 0}",
        "learner.cloning_updates=0",
        "task.rewards={contact: 0, swing: 0, march: 0, stance: 0, posture: 0, apex: 0, tuck: 0, hurdle: 0}",
        "task.rewards={rise: 0, style: 4, paper_height: 8}",
    )
    return {
        "u_cmd": arm("default", *shared, "task.rewards={paper_air_time: 40, paper_posture: 0.1}"),
        "no-u_cmd": arm("default", *shared, "task={u_cmd: false, mix: {jump: 0.53, biped: 0}}"),
    }


def stand() -> Arms:
    """Mostly the stand, and no reward for feet side by side, which is what the prior is said to bring."""
    shared = ("task={mix: {walk: 0.15, jump: 0, biped: 0.85}, recover_share: 0}", "task.rewards.stance=0")
    return {
        "stand-bcamp": arm("default", *shared),
        "stand-prior-only": arm("default", *shared, *_NO_LIBRARY),
        "stand-ppo": arm("default", *shared, *_NO_LIBRARY, _NO_STYLE),
    }
