# Every shipped behavior, on every kind of ground. docs/model-card.md gives the command that makes a1.onnx with it.
steps: 40000000
envs: 1024
curriculum_steps: 1000000
validate_every: 100000000
task:
  behaviors: {
    walk: walk, jump: jump, pace: pace, bound: bound, handstand: handstand, shake: shake, backflip: backflip,
    jump_turn: jump_turn, leap: leap,
  }
  mix: {
    walk: 0.13, jump: 0.15, biped: 0.11, pace: 0.05, bound: 0.07, handstand: 0.18, shake: 0.03, backflip: 0.13,
    jump_turn: 0.1, leap: 0.12,
  }
  shoves: {biped: 1.3, pace: 0.8, bound: 0.8, handstand: 0.6, shake: 0.4}
  keeps_heading: true
  recovery_margin: 0.15
  recover_share: 0.04
  run_share: 0.4
  command_s: [1.5, 6]
  obstacles: {share: 0.42, mix: {wall: 0.06}, eased: {limb_contact: 0.04, power: 0.25}}
  variation: {kick: 3.6, rough_share: 0.06, slope: 0.6}
  rewards: {contact: 1.8, march: 1, sprint: 16}
  penalties: {power: 0.006, limb_contact: 0.5, trunk_contact: 0.4, low_swing: 0.2, peak_power: 1.0}
  parameters: {joint_stops: {getting_up: 3}, crossing: {getting_up: 2}}
learner:
  horizon: 24
  epochs: 2
  critic_epochs: 1
  discount: 0.98
  gae_lambda: 0.88
  target_kl: 0.05
  pace: [1.3, 1.0]
  initial_std: 0.25
  min_std: [0.27, 0.18]
  noise_factors: {walk: 0.6, jump: 0.6, biped: 0.7, shake: 0.5, shake_left: 0.5, backflip: 0.8, leap: 0.8, jump_turn: 0.7, jump_turn_right: 0.7}
  prior: {batch: 1024}
