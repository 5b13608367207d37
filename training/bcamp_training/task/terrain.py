"""Slopes, bumps and ledges, as a height function. Each foot meets its tangent plane."""

import math

import torch
from torch import Tensor

from bcamp_training.settings import Variation

WAVELENGTHS = (0.35, 1.0)  # m; a shorter wave would curve away from the plane within one control step
USABLE_GRIP = 0.85  # of the friction; on a steeper slope a robot could only slide


class Terrain:
    def __init__(self, rough: Tensor, variation: Variation, friction: Tensor) -> None:
        def draw(*shape: int) -> Tensor:
            return torch.rand(len(rough), *shape, device=rough.device)

        def directions(count: int) -> Tensor:
            angle = 2 * math.pi * draw(count)
            return torch.stack([angle.cos(), angle.sin()], -1)

        # A third of the rough ground slopes, a third is bumpy, and a third has some of both.
        blend, size = (3 * draw() - 1).clamp(0, 1), rough * draw() ** 0.4
        steepness = (size * blend * math.tan(variation.slope)).minimum(USABLE_GRIP * friction)
        self._slope = steepness[:, None] * directions(1)[:, 0]
        self._amplitude = size * (1 - blend) * variation.bumps / 4
        wavelength = WAVELENGTHS[0] + (WAVELENGTHS[1] - WAVELENGTHS[0]) * draw(2, 1)
        self._waves = 2 * math.pi / wavelength * directions(2)
        self.scale = torch.zeros_like(size)
        self.level = torch.zeros_like(size)

    def restart(self, mask: Tensor, difficulty: Tensor) -> None:
        self.scale = torch.where(mask, difficulty, self.scale)
        self.level = torch.where(mask, 0.0, self.level)

    @property
    def slope(self) -> Tensor:
        return self._slope * self.scale[:, None]

    @property
    def amplitude(self) -> Tensor:
        return self._amplitude * self.scale

    def headroom(self) -> Tensor:
        """How far a robot at the origin must be lifted for all its feet to clear the ground."""
        return 0.23 * self.slope.norm(dim=1) + 2 * self.amplitude

    def at(self, xy: Tensor) -> tuple[Tensor, Tensor]:
        """Height (N x P) and gradient (N x P x 2) under P points for each robot."""
        x, y = xy[..., 0], xy[..., 1]
        slope, amplitude = self.slope[:, None], self.amplitude[:, None]
        height, gradient = self.level[:, None] + x * slope[..., 0] + y * slope[..., 1], slope
        for wave in self._waves[:, None].unbind(2):
            angle = x * wave[..., 0] + y * wave[..., 1]
            height = height + amplitude * angle.sin()
            gradient = gradient + (amplitude * angle.cos())[..., None] * wave
        return height, gradient

    def planes(self, xy: Tensor) -> tuple[Tensor, Tensor]:
        """A point on each tangent plane, and the quaternion that turns z into its normal."""
        height, gradient = self.at(xy)
        gx, gy = gradient.unbind(-1)
        quat = torch.stack([1 + (1 + gx * gx + gy * gy).sqrt(), gy, -gx, torch.zeros_like(gx)], -1)
        return torch.cat([xy, height[..., None]], -1), quat / quat.square().sum(-1, keepdim=True).sqrt()
