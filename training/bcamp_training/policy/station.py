"""Keeps a hold in its place, as an operator would: by asking for a few steps back when it has drifted.

Balancing on two feet takes small steps, and those add up. This only changes the command, within what the
policy was trained to follow, so training does not need it. The setting `task.drift_from` picks the class.
"""

import torch
from torch import Tensor, nn

from bcamp.kinematics import Legs
from bcamp_training.policy.observations import Measurements
from bcamp_training.settings import CONTROL_DT

SLACK = 0.08  # m that the robot may drift, or rad that it may turn, before it steps back
TURN_BACK_FACTOR = 2.0  # rad/s of turning back, where it would walk back at 1 m/s


def _is_due(drift: Tensor, return_velocity: Tensor) -> Tensor:
    """Once it has set off, the robot goes all the way back."""
    return (drift.abs() > SLACK) | (drift * return_velocity < 0)


class LegStation(nn.Module):
    """Measures the drift, forward and leftward, with the leg that stands still.

    Summing the estimated velocity would be off by half a metre a minute, as a gyro's bias gets into it. So
    the estimate only picks the foot. With `keeps_heading` the IMU's orientation measures the turn, and the
    gyro helps to pick the foot.
    """

    RETURN_SPEED, RETURN_RATE = 0.05, 0.8  # m/s, and more of it for each m of drift
    ALIKE = 0.003  # m in a step; feet that seem this nearly as still as each other both count
    # The velocity that undoes the drift, and the drift. Then, from the last step: the feet in the plane, the
    # trunk's y axis, the feet in the trunk frame, and the gyro.
    STATE_WIDTHS = (3, 3, 8, 2, 12, 3)

    def __init__(self, legs: Legs, keeps_heading: bool) -> None:
        super().__init__()
        self.legs, self.keeps_heading = legs, keeps_heading
        self.mounts = nn.Buffer(torch.tensor(legs.mounts).float(), persistent=False)
        to_command = torch.zeros(sum(self.STATE_WIDTHS), 4)
        to_command[:3, :3] = torch.diag(torch.tensor([1.0, 1, TURN_BACK_FACTOR * keeps_heading]))
        self.to_command = nn.Buffer(to_command, persistent=False)

    def steer(self, command: Tensor, state: Tensor) -> Tensor:
        return torch.addmm(command, state, self.to_command)

    def track(
        self,
        state: Tensor,
        watching: Tensor,
        supports: Tensor,
        measured: Measurements,
        quat_wxyz: Tensor,
        velocity_trunk: Tensor,
    ) -> Tensor:
        """The next state. Where it is not `watching`, the drift is forgotten."""
        return_velocity, drift, last_feet, last_side, last_feet_trunk, last_gyro = state.split(
            list(self.STATE_WIDTHS), 1
        )
        down = measured.gravity
        forward = torch.cat([-down[:, 2:], 0 * down[:, :1], down[:, :1]], 1)
        forward = forward / (forward.norm(dim=1, keepdim=True) + 1e-6)
        to_heading = torch.stack([forward, torch.linalg.cross(forward, down)], 2)
        side = _side(quat_wxyz)
        if self.keeps_heading:
            turn = (last_side[:, :1] * side[:, 1:] - last_side[:, 1:] * side[:, :1])[:, None]
        else:
            turn = -(measured.gyro * down).sum(1)[:, None, None] * CONTROL_DT

        def turned(points: Tensor) -> Tensor:
            return points + turn * torch.cat([points[..., 1:], -points[..., :1]], 2)

        legs = Legs(self.mounts, self.legs.thigh_length, self.legs.calf_length)
        feet_trunk = legs.feet(measured.joint_pos, torch)
        feet = feet_trunk @ to_heading
        travel_by_foot = turned(last_feet.view(-1, 4, 2)) - feet
        if self.keeps_heading:
            mean_gyro = (measured.gyro + last_gyro) / 2
            moved = _foot_motion(last_feet_trunk.view(-1, 4, 3), feet_trunk, mean_gyro, velocity_trunk)
            travel = (-(moved + 1 - supports) / self.ALIKE**2).softmax(1)[:, None] @ travel_by_foot
        else:
            moved = (travel_by_foot - velocity_trunk[:, None] @ to_heading * CONTROL_DT).square().sum(2)
            stillest = (moved + 1 - supports).argmin(1)
            travel = travel_by_foot.gather(1, stillest[:, None, None].expand(-1, 1, 2))
        place, heading = drift[:, None].split([2, 1], 2)
        drift = torch.cat([turned(place) + travel, heading + turn], 2)[:, 0]

        returning = _is_due(drift, return_velocity) & watching
        return_velocity = -(self.RETURN_SPEED * drift.sign() + self.RETURN_RATE * drift) * returning
        remembered = [feet.flatten(1), side, feet_trunk.flatten(1), measured.gyro]
        return torch.cat([return_velocity, drift * watching, *remembered], 1)


def _foot_motion(last_feet: Tensor, feet: Tensor, gyro: Tensor, velocity: Tensor) -> Tensor:
    """The square of how far each foot seems to have moved over the ground, from vectors in the trunk frame.

    It goes by the gyro, because over one step the orientation's noise would hide a shuffle.
    """
    swept = torch.linalg.cross(gyro[:, None].expand(-1, 4, -1), (last_feet + feet) / 2)
    return (feet - last_feet + (swept + velocity[:, None]) * CONTROL_DT).square().sum(2)


def _side(quat_wxyz: Tensor) -> Tensor:
    """The direction of the trunk's y axis in the plane of the ground, which holds through any pitch."""
    w, x, y, z = quat_wxyz.split(1, 1)
    side = torch.cat([x * y - w * z, 0.5 - x * x - z * z], 1)
    return side / (side.norm(dim=1, keepdim=True) + 1e-6)


class EstimateStation(nn.Module):
    """Sums the estimated forward velocity. It is for a policy that cannot sidestep in a hold."""

    RETURN_SPEED = 0.15  # m/s
    STATE_WIDTHS = (1, 1)  # the speed that undoes the drift, and the drift

    def steer(self, command: Tensor, state: Tensor) -> Tensor:
        return command + nn.functional.pad(state[:, :1], (0, 3))

    def track(
        self,
        state: Tensor,
        watching: Tensor,
        supports: Tensor,
        measured: Measurements,
        quat_wxyz: Tensor,
        velocity_trunk: Tensor,
    ) -> Tensor:
        return_speed, drift = state.split(list(self.STATE_WIDTHS), 1)
        down = measured.gravity
        forward_speed = down[:, :1] * velocity_trunk[:, 2:] - down[:, 2:] * velocity_trunk[:, :1]
        drift = drift + forward_speed * CONTROL_DT
        return_speed = -self.RETURN_SPEED * drift.sign() * _is_due(drift, return_speed)
        return torch.cat([return_speed, drift], 1) * watching
