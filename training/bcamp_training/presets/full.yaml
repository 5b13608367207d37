# Every shipped behavior, on every kind of ground. docs/model-card.md gives the command that makes a1.onnx with it.
steps: 44000000
envs: 1024
curriculum_steps: 1000000
validate_every: 100000000
task:
  behaviors: {
    walk: walk, jump: jump, pace: pace, bound: bound, handstand: handstand, shake: shake, backflip: backflip,
    jump_turn: jump_turn, leap: leap,
  }
  mix: {
    walk: 0.1, jump: 0.19, biped: 0.13, pace: 0.08, bound: 0.12, handstand: 0.13, shake: 0.02, backflip: 0.09,
    jump_turn: 0.09, leap: 0.11,
  }
  shoves: {biped: 1.3, pace: 0.8, bound: 0.8, handstand: 0.6, shake: 0.4}
  keeps_heading: true
  recovery_margin: 0.1
  recover_share: 0.06
  run_share: 0.5
  command_s: [1.5, 6]
  obstacles:  # walls come in `polish`, once the robot has found out how to climb
    share: 0.4
    mix: {kerb: 0.28, ledge: 0.04, stairs_up: 0.38, stairs_down: 0.12, blocks: 0.14, wall: 0}
    eased: {limb_contact: 0.04, power: 0.25, height: 0.1}
  variation: {kick: 3.6, rough_share: 0.04, slope: 0.6}
  rewards: {contact: 1.8, march: 1, sprint: 16, apex: 14, tuck: 5, hurdle: 18, catch: 15, clip_place: 7}
  penalties: {power: 0.006, limb_contact: 0.5, trunk_contact: 0.3, low_swing: 0.4, low_belly: 1.0, peak_power: 2.2}
  # A penalty is a factor on the reward, so a robot on its back has to earn much before it minds how it gets up.
  parameters: {joint_stops: {getting_up: 3}, crossing: {getting_up: 3}, righting: {for_trying: 3}}
learner:
  horizon: 24
  epochs: 2
  critic_epochs: 1
  discount: 0.98
  gae_lambda: 0.88
  target_kl: 0.05
  pace: [1.3, 1.0]
  initial_std: 0.25
  min_std: [0.26, 0.2]
  noise_factors: {  # precise behaviors explore less than the robots on obstacles do
    walk: 0.55, jump: 0.5, biped: 0.7, recover: 0.7, pace: 0.7, bound: 0.7, handstand: 0.8, shake: 0.5,
    shake_left: 0.5, backflip: 0.8, jump_turn: 0.7, jump_turn_right: 0.7, leap: 0.8,
  }
  prior: {batch: 1024}
