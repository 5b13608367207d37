# A walk and nothing else, in under a minute on two cores. It is for trying out a reward or a robot.
steps: 1600000
validate_every: 2000000
curriculum_steps: 600000
task:
  mix: {walk: 1, jump: 0, biped: 0}
  obstacles: {share: 0}
  run_share: 0
  recover_share: 0
  behaviors: {walk: {command_max: [1.5, 0.8, 2.0, 0.33]}}
learner: {discount: 0.965, min_std: [0.25, 0.09], noise_factors: {walk: 1}}
