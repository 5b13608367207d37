"""The terms that a task has by default, and their weights."""

# The weights of the terms in task/rewards.py and task/paper_rewards.py. `style` is the motion prior's reward.
REWARDS = {
    "style": 1.2,
    "velocity": 3.0,
    "mean_velocity": 4.0,
    "sprint": 10.0,
    "yaw_rate": 1.0,
    "mean_yaw_rate": 1.3,
    "posture": 0.9,
    "height": 0.9,
    "contact": 1.5,
    "swing": 1.0,
    "march": 1.5,
    "stance": 0.7,
    "planted": 0.0,
    "apex": 6.5,
    "tuck": 2.5,
    "hurdle": 6.0,
    "rise": 3.5,
    "catch": 0.0,
    "righting": 8.0,
}
# Those of task/clip_rewards.py. They join a task along with its first tracked behavior.
CLIP_REWARDS = {
    "clip_joints": 3.0,
    "clip_attitude": 5.0,
    "clip_height": 8.0,
    "clip_velocity": 2.0,
    "clip_place": 5.0,
    "clip_ending": 25.0,
    "clip_feet": 2.0,
}
GAIT_REWARDS = {"footfalls": 10.0}  # it joins a task along with its second gait
# Those of task/penalties.py. A step's reward is multiplied by exp(-their weighted sum).
PENALTIES = {
    "power": 0.0035,
    "torque": 2e-4,
    "chatter": 0.08,
    "joint_stops": 3.0,
    "joint_speed": 0.04,
    "overreach": 0.1,
    "splay": 0.4,
    "flail": 0.7,
    "wobble": 0.01,
    "slip": 0.25,
    "hop": 1.0,
    "impact": 0.04,
    "knees": 0.4,
    "crossing": 10.0,
    "limb_contact": 0.5,
    "trunk_contact": 0.4,
    "pushing": 0.0,
    "scraped": 0.0,
    "stalled": 0.0,
    "leaning": 0.0,
    "low_swing": 0.4,
    "low_belly": 1.0,
    "peak_power": 0.25,
}
# Those of task/terminations.py.
TERMINATIONS = ("body_on_ground", "tipped_over", "kneeling", "sagged", "rose_too_low", "past_tilt_limit")
OBSTACLE_INPUTS = ("way_heights", "heights_ahead_of_feet", "at_wall")  # of the critic
# Near an edge the rules of a level trot cannot be kept. These rewards and penalties keep this much of
# their say.
EASED = {
    "style": 0.5, "swing": 0.0, "stance": 0.0, "contact": 0.35, "posture": 0.35, "height": 0.1,
    "power": 0.25, "torque": 0.4, "chatter": 0.4, "splay": 0.4, "wobble": 0.4, "slip": 0.4, "impact": 0.4,
    "knees": 0.0, "pushing": 0.25, "limb_contact": 0.04,
}  # fmt: skip
