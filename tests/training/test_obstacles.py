import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from bcamp.errors import UserError
from bcamp_training import overrides, settings
from bcamp_training.settings import OBSTACLE_KINDS
from bcamp_training.task import penalties
from bcamp_training.task.obstacles import WAY, Obstacles, Surroundings
from bcamp_training.task.steering import Steering, stopped_at_walls

COUNT = 32
EVERYONE = torch.ones(COUNT, dtype=torch.bool)


def only(kind, size=0.15):
    mix = ", ".join(f"{each}: {int(each == kind)}" for each in OBSTACLE_KINDS)
    return [
        "task.obstacles.share=1",
        "task.recover_share=0",
        "task.variation.rough_share=0",
        f"task.obstacles.mix={{{mix}}}",
        f"task.obstacles.sizes.{kind}=[{size}, {size}]",
        "task.obstacles.tread=[0.3, 0.3]",
    ]


def courses(*assignments, difficulty=0):
    torch.manual_seed(0)
    task = overrides.change(settings.Settings(), assignments=assignments).task
    return Obstacles(task, EVERYONE, difficulty, np.random.default_rng(0)), task


def past_first_edge(obstacles, distances):
    x = obstacles.first_edge[:, None] + torch.tensor(distances)
    return obstacles.height_at(torch.stack([x, torch.zeros_like(x)], 2))


@pytest.mark.parametrize(
    ("kind", "steps"),
    [
        ("kerb", [0, 1, 1, 1]),
        ("ledge", [1, 0, 0, 0]),
        ("stairs_up", [0, 1, 2, 12]),
        ("stairs_down", [12, 11, 10, 0]),
        ("wall", [0, 1, 1, 0]),
    ],
)
def test_a_course_has_its_profile(kind, steps):
    heights = past_first_edge(courses(*only(kind))[0], [-0.05, 0.05, 0.35, 4.5])
    assert heights == pytest.approx(0.15 * torch.tensor(steps).expand(COUNT, -1), abs=1e-5)


@pytest.mark.parametrize("kind", ["stairs_up", "stairs_down"])
def test_some_stairs_have_nosings_that_overhang_the_step_below(kind):
    obstacles, _ = courses(*only(kind))
    nosings = obstacles.boxes[:, 12:][obstacles.boxes[:, 12, 1, 2] > 0]
    assert 0 < len(nosings) < COUNT
    has_nosings = obstacles.boxes[:, 12, 1, 2] > 0
    middle = obstacles.boxes[:, 12:].mean(2)
    overhang = obstacles.boxes[:, 12:, 1, 2] - obstacles.height_at(middle[..., :2])
    assert overhang[has_nosings] == pytest.approx(0.15, abs=1e-5)


def test_blocks_lie_on_the_robots_way_and_not_under_its_start():
    obstacles, _ = courses(*only("blocks"))
    onward = torch.stack([obstacles.yaw.cos(), obstacles.yaw.sin()], 1) * obstacles.direction[:, None]
    heights = obstacles.height_at(torch.linspace(0, 4, 81)[:, None] * onward[:, None])
    assert not heights[:, :10].any() and heights.max() <= 0.15
    assert (heights > 0).float().mean() > 0.2 and heights.any(1).all()


@pytest.mark.parametrize(
    ("x", "asked", "failed", "change"),
    [
        (6.0, 6.0, False, 0.02),  # across
        (2.5, 3.0, False, 0.02),  # out of time, and well on the way
        (0.5, 3.0, False, -0.012),  # held up at the first step
        (2.5, 3.0, True, -0.012),  # fallen
        (0.3, 0.3, False, 0),  # never asked to go
    ],
)
def test_an_obstacle_grows_with_success_and_shrinks_with_failure(x, asked, failed, change):
    obstacles, _ = courses(*only("stairs_up"), "task.obstacles.sizes.stairs_up=[0.04, 0.27]")
    obstacles.size, obstacles.asked = torch.full((COUNT,), 0.1), torch.full((COUNT,), asked)
    ended = torch.arange(COUNT) % 2 == 0
    obstacles.adapt(ended, EVERYONE & failed, torch.full((COUNT,), x))
    assert obstacles.size == pytest.approx(0.1 + change * ended)


def test_past_the_top_a_size_is_drawn_again():
    obstacles, _ = courses(*only("kerb"), "task.obstacles.sizes.kerb=[0.04, 0.45]")
    assert obstacles.size == pytest.approx(0.04)
    obstacles.size = torch.full((COUNT,), 0.44)
    obstacles.adapt(EVERYONE, ~EVERYONE, torch.full((COUNT,), 6.0))
    assert 0.04 <= obstacles.size.min() < 0.15 and 0.35 < obstacles.size.max() <= 0.45


def test_the_operator_steers_back_to_the_heading_and_sometimes_stops():
    obstacles, task = courses(*only("kerb"))
    steering, turned_left = Steering(task, obstacles), obstacles.yaw + 0.2
    forward, free = torch.stack([turned_left.cos(), turned_left.sin()], 1), torch.full((COUNT, 4), 0.3)
    on_the_way = Surroundings.bare(COUNT, torch.device("cpu"))
    steering.command(free, EVERYONE, forward, on_the_way)
    assert steering.crossing.all()
    commands, crossing = [], []
    for _ in range(20):
        commands.append(steering.command(free, EVERYONE, forward, on_the_way._replace(near_edge=EVERYONE)))
        crossing.append(steering.crossing)
    commands, crossing = torch.stack(commands), torch.stack(crossing)
    assert commands[crossing][:, 2] == pytest.approx(-0.3, abs=1e-4)
    assert (commands[..., 0] * obstacles.direction)[crossing].min() >= 0.25 and obstacles.direction.min() < 0
    assert {tuple(command) for command in commands[~crossing][:, :3].tolist()} == {
        (0, 0, 0),
        (*free[0, :3].tolist(),),
    }


@pytest.mark.parametrize("engine", ["fast", "mjbatch"])
def test_robots_start_on_top_of_their_stairs_and_stand_there(make_env, engine):
    env = make_env(*only("stairs_down"), preset="stairs", engine=engine)
    for _ in range(8):
        assert not env.step(torch.zeros(COUNT, 12)).failed.any()
    body = env.body
    assert body.qpos[:, 2] - 12 * 0.15 == pytest.approx(body.height, abs=1e-4)
    assert body.height == pytest.approx(0.27, abs=0.04) and body.contact.float().mean() > 0.8
    assert torch.atan2(*body.forward.T.flip(0)).sub(env.obstacles.yaw).cos().min() > math.cos(0.2)


def measured(env, x, pitch=0.0, height=0.3):
    """The standing robots' bodies, facing along their courses at `x` past the first edge."""
    qpos = torch.tensor(env.robot.standing_qpos).float().repeat(COUNT, 1)
    qpos[:, 0], qpos[:, 2] = env.obstacles.first_edge + x, height
    qpos[:, 3], qpos[:, 5], body = math.cos(pitch / 2), math.sin(pitch / 2), None
    for _ in range(30):
        body = env.meter.measure(qpos, torch.zeros(COUNT, 18), env.physics.report, body)
    return body


def test_at_a_kerb_height_and_attitude_follow_the_steps_and_the_critic_sees_them(make_env):
    env = make_env(*only("kerb"), preset="stairs")
    assert not measured(env, -0.5).surroundings.near_edge.any()
    body, forwards = (
        measured(env, -0.05, pitch=-math.atan(0.15 / 0.366), height=0.37),
        env.obstacles.direction > 0,
    )
    assert body.surroundings.near_edge.all()
    assert body.height == pytest.approx(0.37 - 0.15 / 2, abs=1e-4)
    assert body.down == pytest.approx(torch.tensor([0, 0, -1.0]).expand(COUNT, 3), abs=1e-3)
    expected = torch.tensor([0.075 if distance > 0.05 else -0.075 for distance in WAY])
    assert body.surroundings.way_heights[forwards] == pytest.approx(expected.expand(int(forwards.sum()), -1))


def test_at_a_wall_the_goal_is_to_stay_unless_the_order_leads_away(make_env):
    env = make_env(*only("wall", 1.0), preset="stairs")
    for x, speed, wanted in ((-0.3, 0.8, 0), (-0.3, -0.5, -0.5), (-0.6, 0.8, 0.8)):
        goal, body = (
            env.goal._replace(velocity=torch.tensor([speed, 0, 0.2]).expand(COUNT, 3)),
            measured(env, x),
        )
        assert stopped_at_walls(goal, body).velocity[0].tolist() == pytest.approx([wanted, 0, 0.2])


def test_terms_are_eased_only_near_an_edge(make_env):
    env = make_env(*only("kerb"), preset="stairs")
    qpos = env.body.qpos.clone()
    qpos[::2, 0] = env.obstacles.first_edge[::2] - 0.3
    qpos[1::2, 0] = -1
    env.body = env.body._replace(qpos=qpos)
    figures = env.step(torch.zeros(COUNT, 12)).figures
    near_edge = env.body.surroundings.near_edge
    assert near_edge[::2].all() and not near_edge[1::2].any()
    assert figures["swing"][near_edge] == pytest.approx(0.6) and figures["swing"][~near_edge].min() == 0


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("task.obstacles.share=0.95", "add up to more than 1"),
        ("task.obstacles.mix.curb=1", "kerb"),
        ("task.obstacles.eased.swnig=1", "swing"),
        ("task.obstacles.tread=[0.05, 0.3]", "at least 0.15"),
    ],
)
def test_bad_settings_are_refused(assignment, message):
    with pytest.raises(UserError, match=message):
        overrides.change(settings.Settings(), assignments=[assignment])


def test_mjx_refuses_obstacles(make_env):
    with pytest.raises(UserError, match="no kerbs"):
        make_env(preset="stairs", engine="mjx")


def test_the_penalties_for_touching_give_hand_worked_values(make_env):
    env = make_env(*only("kerb"), preset="stairs")
    feet, limbs, trunk = torch.zeros(COUNT, 4, 3), torch.zeros(COUNT, 4, 3), torch.zeros(COUNT, 3)
    feet[0, 0], feet[0, 1] = (
        torch.tensor([-50.0, 0, 10]),
        torch.tensor([40.0, 0, 60]),
    )  # on a riser; on a tread
    limbs[0, :2], trunk[0] = torch.tensor([3.0, 4, 12]), torch.tensor([-20.0, 0, 5])
    body = env.body._replace(foot_force=feet, limb_force=limbs, trunk_force=trunk)
    step = SimpleNamespace(body=body, goal=env.goal, robot=env.robot)
    assert penalties.limb_contact(step)[:2].tolist() == [2, 0]
    assert penalties.trunk_contact(step)[:2].tolist() == [1, 0]
    assert penalties.pushing(step)[:2].tolist() == pytest.approx([(50 - 2 * 10) + 2 * 5 + 20, 0])


def test_a_swinging_foot_is_charged_for_being_lower_than_the_step_ahead(make_env):
    env = make_env(*only("kerb", 0.18), preset="stairs")
    body = measured(
        env, -0.183 - 0.1, height=env.robot.stand_height + 0.05
    )  # the front feet, 0.1 m before it
    trot = env.goal._replace(foot_lift=torch.tensor([0.05, 0, 0, 0.05]).expand(COUNT, 4))
    charged = penalties.low_swing(SimpleNamespace(body=body, goal=trot))
    assert charged[env.obstacles.direction > 0] == pytest.approx(1 - 0.05 / (0.18 + 0.02), abs=1e-4)


def test_a_peak_of_power_is_charged_for_and_then_fades(make_env, monkeypatch):
    env, peaks = (
        make_env(*only("kerb"), "task.penalties.peak_power=4", preset="stairs"),
        iter([1400.0, 100.0, 100.0]),
    )

    def step(*arguments, real_step=env.physics.step):
        real_step(*arguments)
        env.physics.report = env.physics.report._replace(peak_power=torch.full((COUNT,), next(peaks)))

    monkeypatch.setattr(env.physics, "step", step)
    charged = [env.step(torch.zeros(COUNT, 12)).figures["penalty_peak_power"].median() for _ in range(3)]
    assert charged == pytest.approx([0.5, 0.45, 0.405])


def test_a_scrape_is_charged_for_and_then_fades(make_env, monkeypatch):
    env, forces = make_env(*only("kerb"), "task.penalties.scraped=2", preset="stairs"), iter([5.0, 0.0, 0.0])

    def step(*arguments, real_step=env.physics.step):
        real_step(*arguments)
        env.physics.report = env.physics.report._replace(trunk_force=torch.full((COUNT, 3), next(forces)))

    monkeypatch.setattr(env.physics, "step", step)
    charged = [env.step(torch.zeros(COUNT, 12)).figures["penalty_scraped"].median() for _ in range(3)]
    assert charged == pytest.approx([2, 1.8, 1.62])
    assert "scraped" in env.settings.observations.critic


def test_a_new_run_takes_up_the_heights_that_another_had_reached():
    (old, _), (new, _) = (
        courses(*only("kerb")),
        courses(*only("kerb"), "task.obstacles.sizes.kerb=[0.1, 0.3]"),
    )
    old.size = torch.linspace(0.05, 0.4, COUNT)
    new.resume(old.progress())
    assert new.size == pytest.approx(old.size.clamp(0.1, 0.3))
