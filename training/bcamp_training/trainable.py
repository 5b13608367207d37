"""What training asks of a set of behaviors, beyond what each one's file has to satisfy."""

from collections.abc import Mapping, Sequence

from bcamp.behaviors import Behavior
from bcamp.behaviors.stride import OTHER_SIDE

LARGEST_ID = 2**24  # the graph reports ids as float32


def check_trainable(by_name: Mapping[str, Behavior], by_slot: Sequence[Behavior]) -> None:
    """Raises a ValueError that names the cause. `by_slot` also has the mirror images."""
    kinds = [behavior.kind for behavior in by_slot]
    if kinds[:1] != ["gait"] or kinds.count("recover") != 1:
        raise ValueError("the first behavior has to be a gait, and one has to be of the kind `recover`")
    for name, behavior in by_name.items():
        if name != behavior.name:
            raise ValueError(f"the behavior under the key {name} is named {behavior.name}; use one name")
    names_by_id: dict[int, str] = {}
    for behavior in by_slot:
        name = behavior.name
        if name in names_by_id.values():
            raise ValueError(f"there are two behaviors named {name}, of which one is a mirror image")
        if (owner := names_by_id.setdefault(behavior.id, name)) != name:
            raise ValueError(f"{owner} and {name} both have the id {behavior.id}; each needs its own")
        if behavior.id >= LARGEST_ID:
            raise ValueError(f"the id of {name} has to be below {LARGEST_ID}")
        _check_stride(behavior, is_first=behavior is by_slot[0])


def _check_stride(behavior: Behavior, is_first: bool) -> None:
    """The policy is mirror-symmetric.

    In the first gait and in a hold, the mirror image is half a stride on.
    """
    name, hold = behavior.name, behavior.hold
    if hold and not behavior.tracked and any(OTHER_SIDE[foot] not in hold.feet for foot in hold.feet):
        raise ValueError(f"{name} is not `tracked`, so its feet must come in left and right pairs")
    if behavior.stride is None:
        travels = any(behavior.command_min[:3]) or any(behavior.command_max[:3])
        if behavior.kind == "gait" or (hold and (hold.march or travels)):
            raise ValueError(f"{name} takes steps, so it needs a `stride`")
        return
    touchdown = behavior.stride.touchdown
    for foot, share in touchdown.items() if is_first or hold else ():
        other = touchdown.get(OTHER_SIDE[foot])
        if other is None or abs(abs(share - other) - 0.5) > 1e-6:
            raise ValueError(
                f"in the stride of {name}, each left foot has to land half a stride after the right one, "
                "as the policy is symmetric"
            )
