# For one more behavior, which `task.focus` names. `bcamp learn` uses it.
steps: 3000000
validate_every: 3000000
task:
  recover_share: 0.03
  command_s: [1.5, 5]
  obstacles: {share: 0.1}
  variation: {rough_share: 0.02}
learner:
  horizon: 16
  epochs: 2
  critic_epochs: 1
  discount: 0.975
  gae_lambda: 0.88
  target_kl: 0.04
  pace: [1, 0.25]
  initial_std: 0.2
  min_std: [0.2, 0.08]
