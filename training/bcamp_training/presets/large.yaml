# Wider networks and far more steps, for a GPU.
steps: 238000000
envs: 16384
curriculum_steps: 60000000
validate_every: 90000000
task:
  march: false
  recover_share: 0.13
  rewards: {mean_velocity: 3.5, sprint: 0, contact: 1.2, swing: 1, planted: 4}
learner:
  epochs: 4
  actor: [512, 256, 128]
  critic: [512, 256, 128]
  estimator: [256, 128]
  horizon: 12
  discount: 0.98
  gae_lambda: 0.95
  target_kl: 0.03
  pace: [1, 0.2]
  min_std: [0.2, 0.05]
  prior: {layers: [256, 128], batch: 4096}
