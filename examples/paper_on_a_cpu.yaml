# Changes with which the paper's method trots, runs, jumps and stands upright.
# docs/experiments.md tells what each bought.
#   bcamp train --preset paper --settings examples/paper_on_a_cpu.yaml
steps: 30000000
curriculum_steps: 10000000
envs: 1024
validate_every: 1000000000
task:
  rewards: {paper_air_time: 2, righting: 2}
  parameters: {paper_height: {sigma: 0.02}, paper_posture: {bonus: 1}}
  clip_starts: 0.5
  kp: 40
  action_scale: 0.5
  command_s: [2, 5]
  fallen_starts: 0
  recover_share: 0.1
  # With no sequencer it rises at once. The pilot cancels a hold that does not keep to its description.
  behaviors: {biped: {hold: {way_in_s: 0.3}}}
learner:
  actor: [128, 64, 64]
  critic: [128, 64, 64]
  estimator: [64, 32]
  symmetric: true
  optimiser: muon
  target_kl: 0.03
  epochs: 2
  minibatches: 8
  initial_std: 0.35
  min_std: [0.3, 0.1]
  entropy: 0.001
  discount: 0.97
  gae_lambda: 0.9
  normalise_per_group: true
  prior: {layers: [128, 64], updates: 2, batch: 512, noise: 0.4, head_penalty: 0.05}
