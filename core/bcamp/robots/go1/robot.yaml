# The Unitree Go1: what its URDF cannot say. docs/robots.md explains each key.
format: 1

# No measured torque-speed line is published. The slope is an estimate: that of the Go2's motor, which has the same
# peak torque and no-load speed. Rotor inertias are go1_description's 1.118e-4 kg m^2 through the gear of 6.33.
# The knee has a further reduction of 1.5, which multiplies both by 2.25.
motors:
  hip: {back_emf: 1.224, rotor_inertia: 0.0045}
  thigh: {back_emf: 1.224, rotor_inertia: 0.0045}
  calf: {back_emf: 2.75, rotor_inertia: 0.0101, sustained_torque: 19.5} # 1.5 times `heat.sustained_torque`

# Each pose is the hip, thigh and calf angle of a left leg, in rad. They are our own choice.
poses:
  stand: [0, 0.8, -1.6] # the feet are under the shoulders
  fold: [0, 1.32, -2.64] # the same, with the calves just short of their limits
  rest: [0.35, 1.2, -2.8] # switched off, with the calves near their stops

knee_stop: -2.818 # go1_description's limit, which lies past the SDK's

power:
  guard_w: 1000 # PowerProtect of unitree_legged_sdk 3.8.6, at its highest setting
  guard_s: 0.012 # it trips on the sixth call over the limit, at 500 Hz

heat:
  shutdown_c: 80 # an estimate: the GO-M8010-6 motor's protocol gives 90, and the robot's own limit is unpublished
  sustained_torque: 13 # N m RMS; an estimate, at about the same share of the peak as the A1's

protocol: go1
