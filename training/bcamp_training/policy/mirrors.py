"""How the A1's quantities change when left and right are swapped."""

from bcamp_training.learning.symmetry import Mirror

SCALAR = Mirror.signs([1])
VECTOR = Mirror.signs([1, -1, 1])
ROTATION = Mirror.signs([-1, 1, -1])


def per_leg(mirror: Mirror) -> Mirror:
    """For a quantity given for FR, FL, RR and RL in turn."""
    return Mirror(tuple(leg * len(mirror) + i for leg in (1, 0, 3, 2) for i in mirror.order), mirror.sign * 4)


JOINTS = per_leg(Mirror.signs([-1, 1, 1]))
FEATURES = SCALAR + VECTOR + VECTOR + ROTATION + JOINTS + JOINTS + per_leg(VECTOR)
