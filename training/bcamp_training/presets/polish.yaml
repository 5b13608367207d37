# Follows `full`: walls come in, the trunk has to keep clear, and the noise falls.
steps: 63000000
envs: 1536
curriculum_steps: 0
validate_every: 100000000
task:
  mix: {
    walk: 0.15, jump: 0.26, biped: 0.1, pace: 0.05, bound: 0.11, handstand: 0.05, shake: 0.02, backflip: 0.06,
    jump_turn: 0.1, leap: 0.13,
  }
  obstacles:
    share: 0.38
    mix: {kerb: 0.3, ledge: 0.04, stairs_up: 0.3, stairs_down: 0.1, blocks: 0.16, wall: 0.08}
    eased: {power: 0.17}
    sizes: {kerb: [0.24, 0.47], stairs_up: [0.14, 0.29], blocks: [0.1, 0.22], wall: [0.55, 1.2]}
  rewards: {mean_velocity: 7, sprint: 22, posture: 2, tuck: 7, hurdle: 80, clip_feet: 3}
  penalties: {power: 0.009, trunk_contact: 1.0, low_belly: 1.3}
  parameters:
    crossing: {getting_up: 5}
    mean_velocity: {width: 0.05, width_per_speed: 0.04}
    clip_attitude: {width: 0.1}
learner:
  horizon: 16
  pace: [1.1, 0.12]
  min_std: [0.22, 0.07]
