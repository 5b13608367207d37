# Wider networks, harder conditions and far more steps, for a GPU.
steps: 600000000
envs: 16384
curriculum_steps: 50000000
validate_every: 200000000
task:
  behaviors: {biped: {hold: {march: false}}}
  obstacles: {share: 0.36}
  recover_share: 0.1
  run_share: 0.35
  command_s: [1, 6]
  variation: {kick: 3.6, rough_share: 0.08}
  rewards: {sprint: 8, contact: 1.2, march: 0, planted: 4, apex: 8, hurdle: 10}
  penalties: {hop: 3, crossing: 15, joint_stops: 5, joint_speed: 0.05}
learner:
  actor: [512, 256, 128]
  critic: [512, 256, 128]
  estimator: [256, 128]
  horizon: 12
  epochs: 3
  critic_epochs: 2
  discount: 0.975
  gae_lambda: 0.9
  target_kl: 0.035
  pace: [1, 0.15]
  min_std: [0.19, 0.045]
  prior: {layers: [256, 128], batch: 4096}
