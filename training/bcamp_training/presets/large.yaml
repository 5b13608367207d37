# Wider networks and far more steps, for a GPU. This recipe made the shipped policy.
steps: 400000000
envs: 8192
curriculum_steps: 60000000
validate_every: 25000000
learner:
  actor: [512, 256, 128]
  critic: [512, 256, 128]
  estimator: [256, 128]
  horizon: 16
  epochs: 3
  minibatches: 6
  discount: 0.98
  gae_lambda: 0.94
  target_kl: 0.02
  pace: [1.0, 0.25]
  min_std: [0.3, 0.08]
  prior: {layers: [256, 128], batch: 4096}
