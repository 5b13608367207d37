# Follows `polish`: what a robot could still get away with costs more, such as a scrape or a peak of power.
steps: 87000000
envs: 2048
validate_every: 1000000000
task:
  mix: {
    walk: 0.25, jump: 0.17, biped: 0.08, pace: 0.05, bound: 0.13, handstand: 0.035, shake: 0.015, backflip: 0.09,
    jump_turn: 0.07, leap: 0.15,
  }
  recover_share: 0.07
  obstacles:
    share: 0.32
    mix: {kerb: 0.24, ledge: 0.04, stairs_up: 0.44, stairs_down: 0.08, blocks: 0.1, wall: 0.1}
    sizes: {wall: [0.52, 0.8]}
  variation: {kick: 5}
  rewards: {
    mean_velocity: 14, yaw_rate: 2, mean_yaw_rate: 5, height: 7, swing: 2, footfalls: 16, apex: 30,
    clip_height: 14, clip_ending: 65,
  }
  penalties: {peak_power: 15, slip: 0.45, trunk_contact: 0.5, scraped: 0.8, stalled: 1, leaning: 1.5}
  parameters:
    peak_power: {in_gait: 0.06}
    joint_stops: {getting_up: 6}
    righting: {for_trying: 5}
    footfalls: {clear_lift: 0.012}
learner:
  pace: [0.95, 0.12]
  min_std: [0.17, 0.07]
