import random

import pytest
import torch

from bcamp.behaviors.stride import stepping_speed
from bcamp_training import overrides, settings
from bcamp_training.policy import sequencer
from bcamp_training.policy.actions import Actions
from bcamp_training.policy.sequencer import Sequencer

WALK, JUMP, BIPED, RECOVER, OWN = range(5)
JUMP_STEPS, RISE_STEPS = 33, 30


def task_with(*assignments):
    return overrides.change(settings.Settings(), assignments=assignments).task


def copy_of(name, **changes):
    """The settings with one more behavior, `own`, which is a changed copy of a shipped one."""
    base = settings.Settings()
    own = overrides.merge(base.task.behaviors[name].model_dump(), {"name": "own", "id": 16, **changes})
    return overrides.apply(base, {"task": {"behaviors": {"own": own}}}, "test").task


def cues(*orders, task=None):
    """Each order is (steps, slot, forward speed, height)."""
    module, state, result = Sequencer(task or task_with(), {}), torch.zeros(1, sequencer.STATE_SIZE), []
    for steps, slot, speed, height in orders:
        for _ in range(steps):
            cue, state = module(torch.tensor([[speed, 0.0, 0.0, height]]), torch.tensor([slot]), state)
            result.append(cue)
    return result


def slots(*orders, task=None):
    return [int(cue.slot) for cue in cues(*orders, task=task)]


def test_a_move_asked_for_once_is_finished_at_its_own_apex():
    played = cues((1, JUMP, 0, 0.6), (40, WALK, 0, 0.25))
    assert [int(cue.slot) for cue in played] == [JUMP] * JUMP_STEPS + [WALK] * 8
    assert [float(cue.height) for cue in played[:JUMP_STEPS]] == pytest.approx([0.6] * JUMP_STEPS)


def test_a_move_repeats_while_it_is_selected():
    steps = [int(cue.stage.step) for cue in cues((2 * JUMP_STEPS, JUMP, 0, 0.5))]
    assert steps == [*range(1, JUMP_STEPS + 1)] * 2


def test_an_upright_robot_comes_down_before_it_jumps():
    assert slots((40, BIPED, 0, 0), (RISE_STEPS, JUMP, 0, 0.5)) == [BIPED] * (39 + RISE_STEPS) + [JUMP]


@pytest.mark.parametrize(("slot", "limit"), [(JUMP, 1.51), (BIPED, 0.5)])
def test_a_running_robot_slows_down_first(slot, limit):
    first = next(cue for cue in cues((50, WALK, 4, 0.3), (50, slot, 4, 0.5)) if cue.slot == slot)
    assert 0 < first.velocity[0, 0] <= limit


@pytest.mark.parametrize("order", [(5, JUMP, 0, 0.5), (40, BIPED, 0, 0), (50, WALK, 4, 0.3)])
def test_getting_up_waits_for_a_robot_that_is_busy(order):
    after = slots(order, (40, RECOVER, 0, 0))[order[0] :]
    assert after[:25] == [order[1]] * 25
    assert after[-1] == RECOVER


@pytest.mark.parametrize("march", [False, True])
def test_only_a_held_pose_marches(march):
    task = task_with(f"task.behaviors.biped.hold.march={march}")
    played = cues((5, WALK, 0, 0.3), (RISE_STEPS + 5, BIPED, 0, 0), (5, WALK, 0, 0.3), task=task)
    assert [bool(cue.stepping) for cue in played] == [False] * (RISE_STEPS + 5) + [march] * 5 + [False] * 5


def test_no_sequence_of_orders_makes_the_cue_jump():
    rng = random.Random(0)
    played = cues(
        *((rng.randint(1, 60), rng.randrange(3), rng.uniform(-9, 9), rng.uniform(-1, 2)) for _ in range(60))
    )
    speed, pitch = torch.tensor([[cue.velocity[0, 0], cue.stage.pitch[0, 0]] for cue in played]).T
    assert speed.diff().abs().max() < 0.121
    assert pitch.diff().abs().max() < 0.08
    assert -1.501 < speed.min() < 0 < speed.max() < 4.301


def test_the_cue_tells_speeding_up_from_holding_and_braking():
    played = cues((40, WALK, 3, 0.3), (40, WALK, 0, 0.3))
    assert [float(played[step].ramping[0, 0]) for step in (5, 35, 45, 79)] == [1, 0, -1, 0]


def test_a_second_move_keeps_its_own_time():
    task = copy_of("jump", move={"duration_s": 1.5, "take_off_s": 0.6})
    assert slots((1, OWN, 0, 0.5), (60, JUMP, 0, 0.5), task=task) == [OWN] * 50 + [JUMP] * 11


def test_a_holds_ways_in_and_out_have_their_own_lengths():
    task = copy_of("biped", hold={"way_in_s": 0.3, "way_out_s": 0.6})
    reports = [cue.stage.report[0].tolist() for cue in cues((12, OWN, 0, 0), (20, WALK, 0, 0.3), task=task)]
    progress = [step / 10 for step in range(1, 11)] + [1, 1] + [1 + step / 20 for step in range(1, 20)]
    assert [value for _, value in reports] == pytest.approx([*progress, 0])
    assert [identifier for identifier, _ in reports] == [16] * 31 + [0]


def test_a_second_gait_steps_to_its_own_law():
    task = copy_of("walk", stride={"frequency": 1.0, "frequency_per_speed": 0.5})
    played = cues((20, OWN, 1, 0.3), task=task)
    assert int(played[-1].slot) == OWN
    assert float(played[-1].phase - played[-2].phase) == pytest.approx(1.5 * 0.03, abs=1e-6)


def test_the_feets_speed_is_that_of_the_solver():
    task = task_with()
    speed = Sequencer(task, {}).stepping_speed(torch.tensor([[0.3, -0.4, -2.0]]))
    assert (
        float(speed) == pytest.approx(stepping_speed(0.3, -0.4, -2.0, task.robot.scale)) == pytest.approx(1)
    )


def test_without_u_cmd_the_networks_are_not_told_the_behavior():
    task = task_with(
        "task={u_cmd: false, sequencer: false, labelled_prior: false, recover_share: 0, mix: {biped: 0}}"
    )
    walking, jumping = (cues((1, slot, 0.5, 0.6), task=task)[0].stage for slot in (WALK, JUMP))
    assert not (walking.u_cmd.any() or jumping.u_cmd.any() or jumping.move_clock.any())


def test_a_hold_with_a_knee_lift_steps_with_no_action():
    task = copy_of("biped", hold={"knee_lift": 0.5})
    actions = Actions(task)
    targets = [
        actions.targets(torch.zeros(1, 12), actions.usual_range(cue))
        for cue in cues((60, OWN, 0, 0), task=task)
    ]
    bend = (actions.stand_pose - torch.cat(targets))[:, 2::3]
    assert bend.amax(0).tolist() == pytest.approx([0, 0, 0.5, 0.5], abs=0.02)
    assert (bend[:, 2:].amin(1) == 0).all()
