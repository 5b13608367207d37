# The Unitree Go2: what its URDF cannot say. docs/robots.md explains each key.
format: 1

# The slope is that of unitree_rl_lab's model, which falls from 20.2 N m at 13.5 rad/s to nothing at 30. That model
# drives with at most 20.2 N m, 85% of the URDF's peak, which is within the strengths that training draws.
# Rotor inertias are go2_description's 1.118e-4 kg m^2 through a gear of 6.33, which is an estimate.
# The knee has a further reduction of 1.917, which multiplies both by 3.67.
motors:
  hip: {back_emf: 1.224, rotor_inertia: 0.0045}
  thigh: {back_emf: 1.224, rotor_inertia: 0.0045}
  calf: {back_emf: 4.5, rotor_inertia: 0.0165, sustained_torque: 25} # 1.917 times `heat.sustained_torque`

# Each pose is the hip, thigh and calf angle of a left leg, in rad. They are our own choice.
poses:
  stand: [0, 0.8, -1.6] # the feet are under the shoulders
  fold: [0, 1.32, -2.64] # the same, with the calves just short of their limits
  rest: [0.35, 1.26, -2.8] # switched off, with the calves near their stops

knee_stop: -2.81 # what an owner's robot reads when it lies down; the URDF's limit is -2.7227

# Unitree's SDK has no power guard for the Go2. These are estimates: the A1's guard, scaled to this robot's size.
power:
  guard_w: 1300
  guard_s: 0.012

heat:
  shutdown_c: 80 # an estimate, as for the Go1. Owners have read 62 on a hip that still worked.
  sustained_torque: 13 # N m RMS; an estimate, at about the same share of the peak as the A1's

protocol: go2
