# A jump from a stand or a trot. docs/behaviors.md explains each key.
format: 2
behavior: jump
id: 1
kind: move
written_for: a1

# Forward m/s, leftward m/s, yaw rad/s, and the trunk's apex in m.
command_min: [-0.5, -0.3, -0.5, 0.45]
command_max: [1.5, 0.3, 0.5, 0.70]
command_default: [0, 0, 0, 0.50]
tilt_limit: 1.1

needs: # of a policy that spends power freely; `bcamp needs` measures a policy's own
  slope: 0.209
  torque: 21.8
  power_by_height: [[0.45, 770], [0.5, 1190], [0.55, 1500], [0.6, 1790], [0.65, 2060], [0.7, 2300]]
  power_by_speed: [[0, 770], [0.3, 860], [0.6, 860], [0.9, 980], [1.2, 1130], [1.5, 1340]]

move: {duration_s: 0.99, take_off_s: 0.39}

# docs/motions.md explains these.
motions:
  - name: jump
    power: 1000  # W, where the maker's guard trips
    lift: 0.03  # in the steps before and after a moving jump
    each: {apex: [0.45, 0.5, 0.6, 0.7], forward: [0, 0.75, 1.5, -0.5]}
