"""A batch of robots with their operator, sensors and rewards, stepped together.

Nothing here branches on a tensor's value or changes a shape, so a GPU is never kept waiting and
`torch.compile` can fuse each half of a step.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from bcamp.kinematics import FEATURES, HEIGHT, JOINT_VEL, QPOS_SIZE, QVEL_SIZE
from bcamp.motion import Clip
from bcamp_training import physics, tracks
from bcamp_training.columns import Columns
from bcamp_training.learning.interface import Observation, Outcome, Spaces
from bcamp_training.physics import Report
from bcamp_training.policy import estimate, mirrors
from bcamp_training.policy.actions import Actions
from bcamp_training.policy.guides import Tracks
from bcamp_training.settings import CONTROL_DT, TaskSettings
from bcamp_training.task.body import Body, BodyMeter
from bcamp_training.task.courses import BOXES
from bcamp_training.task.critic_observations import TRAITS, Privileged
from bcamp_training.task.flights import Flights
from bcamp_training.task.goal import Goals
from bcamp_training.task.library import Library
from bcamp_training.task.obstacles import Obstacles
from bcamp_training.task.operator import Operator
from bcamp_training.task.robots import draw_robots
from bcamp_training.task.scoring import Scorer
from bcamp_training.task.selection import Selection
from bcamp_training.task.sensors import NoisySensors
from bcamp_training.task.starts import GET_UP_S, Starts
from bcamp_training.task.steering import Steering, asked_speed_x, stopped_at_walls
from bcamp_training.task.terrain import Terrain
from bcamp_training.task.tracking import MoveTracker
from bcamp_training.task.transition import Motors, Transition
from bcamp_training.terms import Term

DIVERGED_SPEED = 200.0  # m/s or rad/s; no part of a sound simulation is this fast
FASTEST_FOOT = 6.0  # m/s; any more is the jump to a new start
FULL_FRICTION_SPEED = 0.5  # rad/s, around which a joint's dry friction sets in
ERROR_RATE, LARGEST_ERROR = 0.1, 1.0  # of the running mean of the velocity error
# For a robot that started fallen: how long it stands once it is up, and how long its episode then goes on.
STANDING_UP_S, AFTER_GETTING_UP_S = 0.6, 0.5
ALLOWED_POWER = 0.9  # of the maker's guard
ALLOWED_CLIP_POWER = 1.3  # of a tracked behavior's clips, if that is more
# A peak lasts a step or two, so its excess is remembered. Otherwise it would cost a jump next to nothing.
POWER_EXCESS_KEPT = 0.9
LAST_CHANCE_S = 0.1  # before the next order, by which such a robot has to stand


class QuadrupedEnvironment:
    def __init__(
        self,
        settings: TaskSettings,
        clips: Sequence[Clip],
        count: int,
        seed: int,
        engine: str,
        device: torch.device,
        difficulty: float = 0,
        own_terms: Sequence[Term] = (),
        feature_statistics: Tensor | None = None,
        known_tracks: Tracks | None = None,
    ) -> None:
        """The last two are a checkpoint's. Without them they come from the clips."""
        self.settings, self.clips, self.own_terms, self.robot = settings, clips, own_terms, settings.robot
        self.difficulty = torch.tensor(float(difficulty), device=device)  # 0 to 1, set by the trainer
        self.tracks = tracks.from_library(clips, settings, known_tracks or {})
        self._build_policy_side(Selection(settings, own_terms, self.tracks), device)
        self.library = Library(clips, settings, device, feature_statistics)
        self.references = self.library.references(settings.labelled_prior) if self._uses_style() else None
        rng = np.random.default_rng(seed)
        self.starts = Starts(settings, self.library, self.observer.sequencer.timeline, rng, device)
        self._build_robots(count, engine, rng, device)
        self._build_world(count, difficulty, rng, device)

        self.diverged = torch.zeros((), device=device)  # how many simulations have, so far
        self.ended, self.kicked = (torch.ones(count, dtype=torch.bool, device=device) for _ in range(2))
        self.remaining_s, self.air_time, self.power_excess = (
            torch.zeros(count, device=device) for _ in range(3)
        )
        self.mean_velocity_error = torch.zeros(count, 3, device=device)
        self.target, self.last_target = (torch.zeros(count, 12, device=device) for _ in range(2))
        self.observer_state = torch.zeros(count, self.observer.state_size, device=device)
        self.body = self.meter.measure(self.physics.qpos, self.physics.qvel, self.physics.report, None)
        parts = (self, self.physics, self.terrain, self.flights, self.operator, self.sensors)
        courses = (self.obstacles, self.steering) if self.obstacles else ()
        tracking = (self.move_tracker, self.starts.failure_map)
        self.recordable: Sequence[object] = (*parts, *courses, *tracking) if engine == "fast" else ()
        self._observe()
        self.step(self.target)
        self.remaining_s = self.remaining_s * torch.rand_like(self.remaining_s)  # spreads the time-outs

    def compile(self) -> None:
        self._prepare = torch.compile(self._prepare, dynamic=False)  # type: ignore[method-assign]
        self._assess = torch.compile(self._assess, dynamic=False)  # type: ignore[method-assign]

    @torch.no_grad()
    def step(self, action: Tensor) -> Outcome:
        qpos, qvel, changed, target, drive, ground = self._prepare(action)
        self.physics.set_state(qpos, qvel, changed)
        self.physics.step(drive, *ground, self.obstacles.boxes if self.obstacles else None)
        return self._assess(action, target, self.physics.qpos, self.physics.qvel, self.physics.report)

    def _uses_style(self) -> bool:
        return bool(self.settings.rewards.get("style") and any(self.library.clips))

    def _build_policy_side(self, selection: Selection, device: torch.device) -> None:
        settings = self.settings
        self.observer, self.critic_inputs = selection.observer.to(device), selection.critic.to(device)
        self.actions = Actions(settings).to(device)
        self.estimate_units = estimate.EstimateUnits(settings).to(device)
        self.goals = Goals(self.observer.sequencer.timeline, self.robot, device)
        self.scorer = Scorer(settings, selection)
        behaviors, present = settings.groups, self.observer.present
        critic_mirror = self.critic_inputs.mirror + present.mirror
        self.spaces = Spaces(self.observer.mirror, critic_mirror, estimate.MIRROR, mirrors.JOINTS, behaviors)
        self.columns = Columns(
            self.observer.columns, self.critic_inputs.columns + present.columns, [*behaviors]
        )

    def _build_robots(self, count: int, engine: str, rng: np.random.Generator, device: torch.device) -> None:
        def tensor(values: np.ndarray) -> Tensor:
            return torch.tensor(values, dtype=torch.float32, device=device)

        settings, variation = self.settings, self.settings.variation
        robots = draw_robots(count, settings, rng)
        self.physics = physics.create(
            engine, robots, device, self.robot, BOXES if settings.obstacles.share else 0
        )
        traits = np.stack([getattr(robots, name).reshape(count, -1).mean(1) for name in TRAITS], 1)
        self.traits = tensor((traits - traits.mean(0)) / (traits.std(0) + 1e-6))
        self.kp, self.speed_limit = tensor(robots.kp), tensor(self.robot.speed_limit)
        self.friction = tensor(robots.friction)
        self.joint_friction = tensor(rng.uniform(*variation.joint_friction, (count, 1)))

    def _build_world(
        self, count: int, difficulty: float, rng: np.random.Generator, device: torch.device
    ) -> None:
        """The first robots of the batch start fallen. The last are on obstacles, then on rough ground."""
        settings, variation = self.settings, self.settings.variation
        place_in_batch = torch.tensor((np.arange(count) + 0.5) / count, dtype=torch.float32, device=device)
        self.rough = place_in_batch >= 1 - variation.rough_share
        self.starts_fallen = place_in_batch < settings.recover_share
        self.terrain = Terrain(self.rough, variation, self.friction)
        self.on_course = (
            place_in_batch >= 1 - variation.rough_share - settings.obstacles.share
        ) & ~self.rough
        self.obstacles = None
        if settings.obstacles.share:
            self.obstacles = Obstacles(settings, self.on_course, difficulty, rng)
            self.steering = Steering(settings, self.obstacles)
        episode_s = torch.where(self.on_course, settings.obstacles.episode_s, settings.episode_s)
        self.episode_s = torch.where(self.starts_fallen, GET_UP_S + AFTER_GETTING_UP_S, episode_s)
        self.meter = BodyMeter(self.robot, self.terrain, self.obstacles, device)
        self.flights = Flights(self.robot, self.terrain)
        self.move_tracker = MoveTracker(self.robot, count, device)
        self.operator = Operator(settings, self.rough | self.on_course)
        # Each robot always starts in one behavior, so that one that fails early still gets its share.
        self.start_slot = self.operator.draw_slots()
        self.sensors = NoisySensors(count, variation, device)

    def _prepare(
        self, action: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, tuple[Tensor, Tensor]]:
        """Restarts ended episodes, kicks, and works out what the motors and the feet will meet."""
        settings, ended, ended_rows = self.settings, self.ended, self.ended[:, None]
        kind_of_start = torch.rand_like(self.remaining_s)
        from_clip = (kind_of_start < settings.clip_starts) & ~(self.rough | self.on_course)
        fallen = (kind_of_start > 1 - settings.fallen_starts) | self.starts_fallen
        start = self.starts.draw(self.start_slot, from_clip, fallen)
        self.terrain.restart(ended, self.difficulty)
        self.flights.restart(ended, start.reached)
        self.operator.assign(ended, start.slot, start.command, start.seconds)
        self.remaining_s = torch.where(ended, self.episode_s, self.remaining_s) - CONTROL_DT
        fresh_state = self.observer.initial_state(start.sequence)
        self.observer_state = torch.where(ended_rows, fresh_state, self.observer_state)

        kick = self.operator.kicks(self.goal, self.difficulty)
        self.kicked = self.goal.in_gait & (kick[:, 0] != 0)
        lifted = start.qpos + _placed(self.terrain.headroom()[:, None], HEIGHT, QPOS_SIZE)
        if self.obstacles:
            lifted = self.obstacles.restart(ended, lifted)
        qpos = torch.where(ended_rows, lifted, self.body.qpos)
        qvel = torch.where(ended_rows, start.qvel, self.body.qvel + _placed(kick, 0, QVEL_SIZE))
        target = torch.where(ended_rows, start.target, self.actions.targets(action, self.action_range))
        # Dry friction as a shift of the target: in the solver it would cost a quarter of the speed.
        friction = self.joint_friction * (qvel[:, JOINT_VEL] / FULL_FRICTION_SPEED).tanh()
        drive = target - self.sensors.joint_offset - friction / self.kp
        foot_travel = self.body.foot_velocity.clamp(-FASTEST_FOOT, FASTEST_FOOT) * CONTROL_DT
        feet_midway = (self.body.feet_world + foot_travel / 2)[..., :2] * ~ended_rows[..., None]
        return qpos, qvel, ended | (kick[:, 0] != 0), target, drive, self.terrain.planes(feet_midway)

    def _assess(self, action: Tensor, target: Tensor, qpos: Tensor, qvel: Tensor, report: Report) -> Outcome:
        restarted, before = self.ended, self.body
        diverged = ~(qpos.isfinite().all(1) & (qvel.abs() < DIVERGED_SPEED).all(1))
        self.diverged = self.diverged + diverged.sum()
        qpos, qvel = torch.where(diverged[:, None], before.qpos, qpos), qvel.masked_fill(diverged[:, None], 0)
        report = report.without(diverged)
        remembered = before._replace(grade=before.grade * ~restarted, scraped=before.scraped * ~restarted)
        self.body = self.meter.measure(qpos, qvel, report, remembered)
        step = self._transition(action, target, report, before, restarted)

        self._hurry_those_that_are_up(step)
        order_is_due = self.goal.recovering & (self.operator.remaining_s < LAST_CHANCE_S)
        time_outs = {
            # A robot that has not got up in time is not asked to walk.
            "stayed_down": self.starts_fallen & order_is_due & (step.standing < 1),
            "timed_out": self.remaining_s <= 0,
        }
        if self.obstacles:
            time_outs |= self.obstacles.follow(self.body.qpos[:, 0], asked_speed_x(self.goal, self.body))
        score = self.scorer.score(step, restarted, self.difficulty, time_outs)
        style_weight = score.style_weight * self.library.has_clips[self.goal.slot]
        motion = self.library.normalise(torch.stack([before.features, self.body.features], 1)).flatten(1)
        self.ended = score.ended | diverged
        self.starts.failure_map.count(self.goal.stage, score.failed)

        self.flights.raise_ledges(self.goal, self.body, self.difficulty * self.settings.variation.ledge)
        ordered, figures = self.operator.step(self.difficulty), score.figures
        if self.obstacles:
            self.obstacles.adapt(self.ended, score.failed, self.body.qpos[:, 0])
            self.operator.command = self.steering.command(
                self.operator.command, ordered, self.body.forward, self.body.surroundings
            )
            figures = figures | self.obstacles.figures()
        self.target, self.last_target = target, torch.where(restarted[:, None], target, self.target)
        self._observe()
        # No action brings on an order or a kick, so what they cost would only be noise in the advantages.
        cut = restarted | diverged | ((ordered | self.kicked) & ~score.failed)
        return Outcome(score.reward, score.failed, cut, motion, style_weight, figures)

    def _hurry_those_that_are_up(self, step: Transition) -> None:
        """Standing teaches them nothing about getting up."""
        is_up, operator = self.starts_fallen & self.goal.recovering & (step.standing >= 1), self.operator
        spare_s = (operator.remaining_s - STANDING_UP_S).clamp(min=0) * is_up
        operator.remaining_s, self.remaining_s = operator.remaining_s - spare_s, self.remaining_s - spare_s

    def _transition(
        self, action: Tensor, target: Tensor, report: Report, before: Body, restarted: Tensor
    ) -> Transition:
        body, goal, actions = self.body, self.goal, self.actions
        guard_w = self.robot.datasheet.power.guard_w
        allowed_w = (ALLOWED_CLIP_POWER * goal.aim.peak_power).clamp(min=ALLOWED_POWER * guard_w)
        excess = (report.peak_power - allowed_w) / guard_w
        self.power_excess = excess.maximum(POWER_EXCESS_KEPT * self.power_excess) * ~restarted
        motors = Motors(
            asked=self.action_range.origin + actions.scale * action,
            target=target,
            last_target=self.target,
            older_target=self.last_target,
            torque=report.torque,
            room=torch.minimum(body.joint_pos - actions.lower, actions.upper - body.joint_pos),
            speed_limit=self.speed_limit,
            power_excess=self.power_excess,
        )
        # Rising and coming down carry the trunk forward or back over the feet, which is no error.
        forward_error, other_errors = (body.velocity - goal.velocity).split([1, 2], 1)
        error = (
            torch.cat([forward_error * ~goal.shifting[:, None], other_errors], 1) * ~goal.scripted[:, None]
        )
        error = self.mean_velocity_error.lerp(error.clamp(-LARGEST_ERROR, LARGEST_ERROR), ERROR_RATE)
        self.mean_velocity_error = error * ~restarted[:, None]
        self.air_time = (self.air_time + CONTROL_DT) * (body.airborne & ~restarted)
        return Transition(
            robot=self.robot,
            goal=goal,
            body=body,
            before=before,
            motors=motors,
            flight=self.flights.follow(goal, body),
            move_error=self.move_tracker.follow(goal, body, restarted),
            mean_velocity_error=self.mean_velocity_error,
            air_time=self.air_time,
            reeling=(self.operator.reeling_s > 0) & goal.holding,
            behavior_is_told=self.settings.u_cmd,
        )

    def _observe(self) -> None:
        body, operator = self.body, self.operator
        measured = self.sensors.read(body.features, body.airborne)
        observed = self.observer(measured, self.target, operator.command, operator.slot, self.observer_state)
        self.observer_state, self.goal = observed.state, self.goals.of(observed.cue)
        if self.obstacles:
            self.goal = stopped_at_walls(self.goal, body)
        self.action_range = self.actions.range(measured, observed.cue)
        privileged = Privileged(
            body=body,
            goal=self.goal,
            features=self.library.normalise(body.features),
            target=self.target,
            last_target=self.last_target,
            mean_velocity_error=self.mean_velocity_error,
            ordered_slot=operator.slot,
            traits=self.traits,
            power_excess=self.power_excess,
            flights=self.flights,
            place_error=self.move_tracker.place_error,
            terrain=self.terrain,
        )
        critic = torch.cat([self.critic_inputs(privileged), observed.present], 1)
        truth = torch.cat([body.height[:, None], body.features[:, FEATURES["velocity"]]], 1)
        group = torch.where(self.on_course, len(self.spaces.groups) - 1, self.goal.slot)
        self.observation = Observation(observed.actor, critic, self.estimate_units.from_si(truth), group)


def _placed(values: Tensor, first_column: int, width: int) -> Tensor:
    """`values` among zeros."""
    return torch.nn.functional.pad(values, (first_column, width - first_column - values.shape[1]))
