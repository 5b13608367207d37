# Standing and walking on the rear legs. docs/behaviors.md explains each key.
format: 2
behavior: biped
id: 2
kind: hold
written_for: a1

# Forward m/s, leftward m/s, yaw rad/s, and the trunk's height in m.
command_min: [-0.35, -0.12, -0.6, 0.49]
command_max: [0.35, 0.12, 0.6, 0.49]
command_default: [0, 0, 0, 0.49]
tilt_limit: 1.98

needs:
  speed: 0.5
  slope: 0.14
  torque: 16.8
  power: 250

hold: {pitch: -1.38, feet: [RR, RL], way_in_s: 0.9, way_out_s: 0.9, march: true}
tracked: false  # it follows its command, and takes only its style from the clips

stride:
  touchdown: {RL: 0, RR: 0.5}
  frequency: 2.5
  duty: 0.6
  duty_per_speed: -0.07
  lift: 0.04

# docs/motions.md explains these. Legs are [hip, thigh, calf].
motions:
  - name: rear_up
    weight: 0.28
    phases: [{duration: 0.3, contact: all}, {duration: 0.6, contact: rear}]
    poses:
      - {time: 0, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
      - {time: 0.9, height: 0.49, pitch: -1.4, front: [0, 1.0, -1.8], rear: [0, 2.03, -1.5]}

  - name: biped_stand
    weight: 0.35
    cyclic: true
    dt: 0.03
    phases: [{duration: 0.3, contact: rear}]
    poses: [{height: 0.49, pitch: -1.4, front: [0, 1.0, -1.8], rear: [0, 2.03, -1.5]}]

  - name: come_down
    weight: 0.16
    phases: [{duration: 0.6, contact: rear}, {duration: 0.3, contact: all}]
    poses:
      - {time: 0, height: 0.49, pitch: -1.4, front: [0, 1.0, -1.8], rear: [0, 2.03, -1.5]}
      - {time: 0.9, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}

  - name: biped_step
    weight: 0.07
    dt: 0.015
    gait: {duty: 0.62}
    each: {forward: [0.3, -0.3], velocity: [[0, 0, 0.6]]}
    poses: [{height: 0.49, pitch: -1.4, front: [0, 1.0, -1.8], rear: [0, 2.03, -1.5]}]
