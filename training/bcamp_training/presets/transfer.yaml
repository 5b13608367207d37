# Moves a finished policy to another robot:
#   bcamp train --start-from a1 --model go2 --preset transfer
steps: 11000000
envs: 1536
validate_every: 100000000
learner:
  pace: [0.9, 0.12]
  min_std: [0.15, 0.07]
