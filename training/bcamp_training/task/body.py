"""What rewards and the critic know of the true robot."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bcamp import kinematics
from bcamp.kinematics import FOOT, HEIGHT, JOINT_POS, POSITION, QUAT_WXYZ
from bcamp.robots import Robot
from bcamp_training.physics import Report
from bcamp_training.settings import CONTROL_DT
from bcamp_training.task.obstacles import Obstacles, Surroundings
from bcamp_training.task.terrain import Terrain

TOUCH = 0.003  # m; a sole this near the ground is on it, though it may be unloaded for a moment
STEEPEST_GRADE = 1.0  # that the trunk is asked to follow on steps
# Points along the trunk's underside, in distances of a hip from its middle.
BELLY = (-1.3, -0.5, 0.1, 0.7, 1.55)
SCRAPE_KEPT = 0.9  # from one step to the next
GRADE_RATE = 0.25  # of its running mean; the feet go up one at a time, and the trunk need not jerk with them


class Body(NamedTuple):
    """Each tensor has a row for each robot. Legs are in the order FR, FL, RR, RL."""

    qpos: Tensor  # these two are laid out as in `bcamp.kinematics`
    qvel: Tensor
    features: Tensor  # the motion prior's
    height: Tensor  # of the trunk above the ground under the feet
    down: Tensor  # the unit vector into the slope, in the trunk frame
    legs_trunk: Tensor  # shoulders, knees and feet, N x 3 x 4 x 3
    clearance: Tensor  # of their centres above the ground, N x 3 x 4
    feet_world: Tensor
    foot_height: Tensor  # of each sole above the ground
    contact: Tensor  # whether each foot is on the ground, or against an obstacle
    forward: Tensor  # the heading, as a horizontal vector
    # These are means over the last control step, which a policy cannot game by its timing.
    velocity: Tensor  # forward, leftward, yaw rate
    foot_velocity: Tensor  # in the world frame
    joint_speed: Tensor
    foot_force: Tensor  # these three are the ground's, in the world frame: N x 4 x 3
    limb_force: Tensor  # on each leg's thigh, knee and shin, N x 4 x 3
    trunk_force: Tensor  # N x 3
    scraped: Tensor  # 1 while the trunk touches the ground, and then fading
    # The obstacles around it.
    surroundings: Surroundings
    belly_clearance: Tensor  # above them, at each of `BELLY`; negative before a face that is higher
    grade: Tensor  # the rise of the steps under it, for each m along its heading

    @property
    def joint_pos(self) -> Tensor:
        return self.qpos[:, JOINT_POS]

    @property
    def airborne(self) -> Tensor:
        return ~self.contact.any(1)


class BodyMeter:
    def __init__(
        self, robot: Robot, terrain: Terrain, obstacles: Obstacles | None, device: torch.device
    ) -> None:
        self._legs = robot.legs._replace(mounts=torch.tensor(robot.legs.mounts, device=device).float())
        self._foot_radius, self._terrain, self._obstacles = robot.foot_radius, terrain, obstacles
        self._hip_distance = float(np.ptp(robot.legs.mounts[:, 0]))  # from the rear hips to the front ones
        along = torch.tensor(BELLY, device=device) * self._hip_distance / 2
        self._belly = torch.stack([along, 0 * along, 0 * along - robot.trunk_size[2] / 2])
        self._bare = Surroundings.bare(len(terrain.level), device)

    def measure(self, qpos: Tensor, qvel: Tensor, report: Report, before: Body | None) -> Body:
        """`before` is the body one control step ago."""
        matrix = kinematics.rotation(qpos[:, QUAT_WXYZ], torch)
        legs_trunk = self._legs.points(qpos[:, JOINT_POS], torch)
        legs_world = torch.baddbmm(qpos[:, None, POSITION], legs_trunk.flatten(1, 2), matrix.mT)
        legs_world = legs_world.view_as(legs_trunk)
        feet = legs_world[:, FOOT]
        forward = torch.stack([matrix[:, 1, 1], -matrix[:, 0, 1]], 1)
        height, clearance = self._above_smooth_ground(qpos, legs_world)
        slope, surroundings, grade = self._terrain.slope, self._bare, torch.zeros_like(height)
        belly = qpos[:, None, POSITION] + (matrix[:, :, :, None] * self._belly).sum(2).mT
        belly_clearance = torch.ones_like(belly[..., HEIGHT])
        if self._obstacles:
            belly_clearance = belly[..., HEIGHT] - self._obstacles.height_at(belly[..., :2])
            heading = forward / (forward.norm(dim=1, keepdim=True) + 1e-6)
            under_legs = self._obstacles.height_at(legs_world.flatten(1, 2)[..., :2]).view_as(clearance)
            under_feet = under_legs[:, FOOT]
            height, clearance = height - under_feet.mean(1), clearance - under_legs
            surroundings = self._obstacles.survey(qpos[:, :2], feet[..., :2], heading, under_feet)
            grade = self._grade(under_feet, before.grade if before else grade)
            slope = slope + grade[:, None] * heading
        foot_height = clearance[:, FOOT] - self._foot_radius
        down = matrix[:, 0] * slope[:, :1] + matrix[:, 1] * slope[:, 1:] - matrix[:, 2]

        last_qpos, last_feet, last_forward = (
            (before.qpos, before.feet_world, before.forward) if before else (qpos, feet, forward)
        )
        touching = report.trunk_force.any(1).float()
        rates = (qpos - last_qpos) / CONTROL_DT
        return Body(
            qpos=qpos,
            qvel=qvel,
            features=kinematics.features_of(height, matrix, legs_trunk, qpos, qvel, torch),
            height=height,
            down=down / down.norm(dim=1, keepdim=True),
            legs_trunk=legs_trunk,
            clearance=clearance,
            feet_world=feet,
            foot_height=foot_height,
            contact=report.foot_contact | (foot_height < TOUCH),
            forward=forward,
            velocity=_heading_velocity(rates[:, POSITION], last_forward, forward),
            foot_velocity=(feet - last_feet) / CONTROL_DT,
            joint_speed=rates[:, JOINT_POS],
            foot_force=report.foot_force,
            limb_force=report.limb_force,
            trunk_force=report.trunk_force,
            scraped=touching.maximum(SCRAPE_KEPT * before.scraped) if before else touching,
            surroundings=surroundings,
            belly_clearance=belly_clearance,
            grade=grade,
        )

    def _grade(self, under_feet: Tensor, last_grade: Tensor) -> Tensor:
        front, rear = under_feet.view(-1, 2, 2).mean(2).unbind(1)
        grade = ((front - rear) / self._hip_distance).clamp(-STEEPEST_GRADE, STEEPEST_GRADE)
        return last_grade.lerp(grade, GRADE_RATE)

    def _above_smooth_ground(self, qpos: Tensor, legs_world: Tensor) -> tuple[Tensor, Tensor]:
        """The fields `height` and `clearance`, as they are without obstacles."""
        feet, slope = legs_world[:, FOOT], self._terrain.slope
        ground, gradient = self._terrain.at(feet[..., :2])
        rise_from_foot = ((legs_world - feet[:, None])[..., :2] * slope[:, None, None]).sum(-1)
        cosine_of_slope = (1 + gradient.square().sum(-1)).rsqrt()
        clearance = (legs_world[..., 2] - ground[:, None] - rise_from_foot) * cosine_of_slope[:, None]
        rise_to_trunk = ((qpos[:, :2] - feet[..., :2].mean(1)) * slope).sum(1)
        return qpos[:, HEIGHT] - ground.mean(1) - rise_to_trunk, clearance


def _heading_velocity(velocity_world: Tensor, last_forward: Tensor, forward: Tensor) -> Tensor:
    sine = last_forward[:, 0] * forward[:, 1] - last_forward[:, 1] * forward[:, 0]
    yaw_rate = torch.atan2(sine, (last_forward * forward).sum(1)) / CONTROL_DT
    # The heading half-way through the step, or a turn would read as a sideways slide.
    heading = forward + last_forward
    cos, sin = (heading / (heading.norm(dim=1, keepdim=True) + 1e-6)).unbind(1)
    x, y, _ = velocity_world.unbind(1)
    return torch.stack([cos * x + sin * y, cos * y - sin * x, yaw_rate], 1)
