# Wider networks and far more steps, for a GPU. This recipe made the shipped policy.
steps: 270000000
envs: 16384
curriculum_steps: 60000000
validate_every: 90000000
learner:
  actor: [512, 256, 128]
  critic: [512, 256, 128]
  estimator: [256, 128]
  horizon: 12
  discount: 0.98
  gae_lambda: 0.95
  target_kl: 0.03
  min_std: [0.2, 0.05]
  prior: {layers: [256, 128], batch: 4096}
