"""The law of a stride: when each foot lands, and how the rhythm changes with speed."""

from typing import Annotated, Any, Literal

from pydantic import Field

from bcamp.robots import Scale
from bcamp.schema import Record

Leg = Literal["FR", "FL", "RR", "RL"]
OTHER_SIDE: dict[Leg, Leg] = {"FR": "FL", "FL": "FR", "RR": "RL", "RL": "RR"}
TURNING_RADIUS = 0.25  # m, about that of the feet when the default robot turns on the spot


def stepping_speed(forward: Any, leftward: Any, yaw_rate: Any, scale: Scale) -> Any:
    """How fast the feet must go for a command, m/s. It takes numbers, arrays or tensors."""
    return (forward * forward + leftward * leftward) ** 0.5 + TURNING_RADIUS * scale.length * abs(yaw_rate)


class Stride(Record):
    touchdown: dict[Leg, Annotated[float, Field(ge=0, lt=1)]] = Field(min_length=1)  # shares of the stride
    frequency: float = Field(ge=0.1, le=10)  # strides a second, at no speed
    frequency_per_speed: float = Field(default=0, ge=0, le=5)  # more of them for each m/s
    duty: float = Field(gt=0, lt=1)  # the share of a stride that a foot is on the ground, at no speed
    duty_per_speed: float = Field(default=0, ge=-1, le=0)
    least_duty: float = Field(default=0.1, gt=0, lt=1)
    lift: float = Field(default=0.06, ge=0, le=0.3)  # m, of a foot in mid-step

    def frequency_at(self, speed: float) -> float:
        return self.frequency + self.frequency_per_speed * speed

    def duty_at(self, speed: float) -> float:
        return max(self.duty + self.duty_per_speed * speed, self.least_duty)

    def mirrored(self) -> "Stride":
        touchdown = {OTHER_SIDE[foot]: share for foot, share in self.touchdown.items()}
        return self.model_copy(update={"touchdown": touchdown})

    def scaled(self, scale: Scale) -> "Stride":
        changes = {
            "frequency": self.frequency / scale.time,
            "frequency_per_speed": self.frequency_per_speed / scale.length,
            "duty_per_speed": self.duty_per_speed / scale.speed,
            "lift": self.lift * scale.length,
        }
        return self.model_copy(update=changes)
