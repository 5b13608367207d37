"""The shipped library, in the language of a user's motion file. Its timing is what the policy follows."""

import numpy as np

from bcamp import robot
from bcamp_trajopt.language import Gait, Motion, Phase, Pose

ALL, REAR, DIAGONAL, OTHER_DIAGONAL = robot.LEGS, ("RR", "RL"), ("FR", "RL"), ("FL", "RR")
HEIGHT = 0.30
STAND = dict(height=HEIGHT, pitch=0, front=(0, 0.8, -1.6), rear=(0, 0.8, -1.6))
UPRIGHT = dict(height=0.49, pitch=-1.4, front=(0, 1.0, -1.8), rear=(0, 2.03, -1.5))


def _name(kind, **values):
    return "_".join([kind, *(f"{key}{value:g}" for key, value in values.items() if value)])


def trot(vx=0, vy=0, yaw=0, height=HEIGHT):
    speed = np.hypot(vx, vy) + 0.25 * abs(yaw)
    gait = Gait(
        frequency=1.9 + 0.42 * speed,
        duty=np.clip(0.60 - 0.07 * speed, 0.32, 0.6),
        touchdown={"FR": 0, "RL": 0, "FL": 0.5, "RR": 0.5},
    )
    return Motion(
        name=_name("trot", x=vx, y=vy, yaw=yaw, h=height != HEIGHT and height),
        cyclic=True,
        velocity=(vx, vy, yaw),
        height=height,
        gait=gait,
        lift=0.06 if height > 0.21 else 0.045,
        poses=[Pose(height=height)],
        dt=1 / gait.frequency / 28,
    )


def hold(name, weight, feet, **pose):
    return Motion(
        name=name,
        weight=weight,
        cyclic=True,
        height=pose["height"],
        phases=[Phase(duration=0.3, contact=feet)],
        poses=[Pose(**pose, exact=False)],
        dt=0.03,
    )


def jump(apex, vx):
    flight = min(0.03 * round(2 * np.sqrt(2 * (apex - 0.335) / robot.GRAVITY) / 0.03), 0.525)
    rest = 0.6 - flight
    before, after = [(0.39, ALL)], [(rest, ALL)]
    if abs(vx) > 1:
        before = [(0.015, ALL), (0.105, OTHER_DIAGONAL), (0.045, ()), (0.075, DIAGONAL), (0.15, ALL)]
    elif vx:
        before = [(0.015, ALL), (0.105, OTHER_DIAGONAL), (0.105, DIAGONAL), (0.165, ALL)]
    if rest * abs(vx) > 0.3:
        after = (
            [(0.12, ALL), (0.09, DIAGONAL), (rest - 0.21, OTHER_DIAGONAL)]
            if rest > 0.22
            else [(0.15, ALL), (rest - 0.15, DIAGONAL)]
        )
    tuck = np.interp(apex, [0.45, 0.55], [0.95, 1.25])

    def legs(time, thigh, **more):
        return Pose(time=time, front=(0, thigh, -2 * thigh), rear=(0, thigh, -2 * thigh), **more)

    poses = [
        Pose(height=HEIGHT, pitch=0, exact=True, steady=True),
        legs(0.01, 0.8),
        legs(0.24, 1.0, height=0.24),
        legs(0.39, 0.6, height=0.35),
        legs(0.39 + 0.35 * flight, tuck),
        Pose(time=0.39 + flight / 2, height=apex),
        legs(0.39 + 0.6 * flight, tuck),
        legs(0.39 + flight, 0.6, height=0.35),
        *([legs(0.39 + flight + 0.12, 0.95, height=0.25)] if rest > 0.2 else []),
        legs(0.99, 0.8, height=HEIGHT if rest > 0.2 else 0.25, steady=True),
    ]
    phases = [
        *(Phase(duration=d, contact=c) for d, c in before),
        Phase(duration=flight, contact=(), apex=apex),
        *(Phase(duration=d, contact=c) for d, c in after),
    ]
    return Motion(
        name=_name("jump", h=apex, x=vx),
        velocity=(vx, 0, 0),
        height=apex,
        phases=phases,
        poses=poses,
        lift=0.03,
    )


def library():
    trots = [trot(vx) for vx in (-1.5, -1, -0.6, -0.3, 0.15, 0.3, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 3.5, 4)]
    trots += [trot(vy=vy) for vy in (0.2, 0.4, 0.8)] + [trot(yaw=yaw) for yaw in (0.5, 1, 2)]
    trots += [
        trot(*mix)
        for mix in [
            (0.5, 0.4, 0),
            (1, 0.6, 0),
            (-0.5, 0.4, 0),
            (0.5, 0, 1),
            (1, 0, 1.5),
            (2, 0, 1),
            (3, 0, 0.5),
            (-0.6, 0, 1),
            (0.8, 0.3, -0.8),
            (0.3, 0.4, 1),
        ]
    ]
    trots += [
        trot(vx, 0, yaw, height)
        for height in (0.20, 0.25, 0.33)
        for vx, yaw in [(0.4, 0), (1, 0), (-0.4, 0.8)]
    ]
    stands = [
        hold(f"stand_h{h:g}", share * len(trots) * 0.15 / 0.85, ALL, height=h)
        for h, share in [(0.2, 0.15), (0.25, 0.15), (0.3, 0.55), (0.33, 0.15)]
    ]
    jumps = [jump(apex, vx) for apex in (0.45, 0.5, 0.6, 0.7) for vx in (0, 0.75, 1.5, -0.5)]

    def change(name, weight, start, end, phases):
        return Motion(
            name=name,
            weight=weight,
            height=0.49,
            phases=[Phase(duration=d, contact=c) for d, c in phases],
            poses=[Pose(**start, exact=True, steady=True), Pose(time=0.9, **end, exact=True, steady=True)],
        )

    steps = [
        Motion(
            name=_name("biped_step", x=vx, yaw=yaw),
            weight=0.07,
            cyclic=True,
            velocity=(vx, 0, yaw),
            height=0.49,
            gait=Gait(frequency=2.5, duty=0.62, touchdown={"RL": 0, "RR": 0.5}),
            lift=0.04,
            poses=[Pose(**UPRIGHT)],
        )
        for vx, yaw in [(0.3, 0), (-0.3, 0), (0, 0.6)]
    ]
    biped = [
        change("rear_up", 0.28, STAND, UPRIGHT, [(0.3, ALL), (0.6, REAR)]),
        hold("biped_stand", 0.35, REAR, **UPRIGHT),
        change("come_down", 0.16, UPRIGHT, STAND, [(0.6, REAR), (0.3, ALL)]),
        *steps,
    ]
    return {"walk": trots + stands, "jump": jumps, "biped": biped}
