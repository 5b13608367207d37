# Wider networks and far more steps, for a GPU. This recipe made the shipped policy.
steps: 540000000
envs: 16384
curriculum_steps: 80000000
validate_every: 100000000
learner:
  actor: [512, 256, 128]
  critic: [512, 256, 128]
  estimator: [256, 128]
  horizon: 12
  epochs: 4
  minibatches: 8
  discount: 0.98
  gae_lambda: 0.95
  clip: 0.25
  target_kl: 0.03
  pace: [1.0, 0.2]
  min_std: [0.22, 0.07]
  prior: {layers: [256, 128], batch: 4096}
