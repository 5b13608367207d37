# Adds the handstand to the shipped policy. See docs/new-skill.md.
library: handstand.npz  # beside this file
steps: 12000000
envs: 1024
curriculum_steps: 0
validate_every: 4000000
task:
  skills:
    - {name: handstand, id: 16, pitch: 1.4, height: 0.49, feet: [FR, FL], speed: 0.3, sideways: 0.12, turn_rate: 0.5}
  mix: {handstand: 0.8}  # walk, jump and biped add up to 1, and are kept in practice
  command_s: [1, 5]
  rewards: {march: 1.5}
learner:
  horizon: 16
  epochs: 2
  discount: 0.965
  gae_lambda: 0.87
  target_kl: 0.05
  pace: [1, 0.15]
  min_std: [0.18, 0.06]
  prior: {batch: 512}
