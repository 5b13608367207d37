# A trot that follows the velocity command, from a stand to a run. docs/behaviors.md explains each key.
format: 2
behavior: walk
id: 0
kind: gait
written_for: a1

# Forward m/s, leftward m/s, yaw rad/s, and the trunk's height in m.
command_min: [-1.5, -0.8, -2.0, 0.20]
command_max: [4.3, 0.8, 2.0, 0.33]
command_default: [0, 0, 0, 0.30]
tilt_limit: 1.25  # a high kerb or ledge pitches it by up to 1.15 rad

needs: # of a policy that spends power freely; `bcamp needs` measures a policy's own
  power_by_speed: [[0, 20], [0.86, 160], [1.72, 280], [2.58, 490], [3.44, 740], [4.3, 1170]]

stride:
  touchdown: {FR: 0, RL: 0, FL: 0.5, RR: 0.5}
  frequency: 1.9
  frequency_per_speed: 0.42
  duty: 0.6
  duty_per_speed: -0.07
  least_duty: 0.32
  lift: 0.06

# docs/motions.md explains these. Sidesteps and turns go one way only, because training mirrors every clip.
motions:
  - name: trot
    height: 0.30
    lift: 0.06
    each:
      forward: [-1.5, -1, -0.6, -0.3, 0.15, 0.3, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 3.5, 4]
      velocity: [
        [0, 0.2, 0], [0, 0.4, 0], [0, 0.8, 0], [0, 0, 0.5], [0, 0, 1], [0, 0, 2],
        [0.5, 0.4, 0], [1, 0.6, 0], [-0.5, 0.4, 0], [0.5, 0, 1], [1, 0, 1.5],
        [2, 0, 1], [3, 0, 0.5], [-0.6, 0, 1], [0.8, 0.3, -0.8], [0.3, 0.4, 1],
      ]
  - name: trot
    lift: 0.045  # a crouched calf is near its stop
    each: {height: [0.20], forward: [0.4, 1], velocity: [[-0.4, 0, 0.8]]}
  - name: trot
    lift: 0.06
    each: {height: [0.25, 0.33], forward: [0.4, 1], velocity: [[-0.4, 0, 0.8]]}

  # Together the stands have 15% of the weight.
  - {name: stand_h0.2, height: 0.20, weight: 1.085294, cyclic: true, dt: 0.03, phases: [{duration: 0.3, contact: all}]}
  - {name: stand_h0.25, height: 0.25, weight: 1.085294, cyclic: true, dt: 0.03, phases: [{duration: 0.3, contact: all}]}
  - {name: stand_h0.3, height: 0.30, weight: 3.979412, cyclic: true, dt: 0.03, phases: [{duration: 0.3, contact: all}]}
  - {name: stand_h0.33, height: 0.33, weight: 1.085294, cyclic: true, dt: 0.03, phases: [{duration: 0.3, contact: all}]}
