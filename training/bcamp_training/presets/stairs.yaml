# Kerbs, stairs, ledges, loose blocks and walls, for a policy that was trained on level ground alone:
#   bcamp train --start-from CHECKPOINT --preset stairs
steps: 24000000
curriculum_steps: 500000 # so that every obstacle begins at its lowest
validate_every: 8000000
task:
  obstacles: {share: 0.5}
  variation: {rough_share: 0.1, slope: 0.6}
  penalties: {limb_contact: 0.5, trunk_contact: 0.4, low_swing: 0.4, low_belly: 1.0}
learner:
  horizon: 24
  discount: 0.98
  min_std: [0.3, 0.12]
