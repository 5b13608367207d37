# Shaking hands with the right paw. docs/behaviors.md explains each key. Legs are [hip, thigh, calf].
format: 2
behavior: shake
id: 7
kind: hold
mirror: {name: shake_left, id: 11}
written_for: a1

motions:
  - name: shake_up
    weight: 0.3
    phases:
      - {duration: 0.45, contact: all}  # the weight moves over the other three feet
      - {duration: 0.45, contact: [FL, RR, RL]}
    poses:
      - {time: 0, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
      - {time: 0.9, height: 0.27, roll: 0.08, pitch: -0.35, FR: [0, -0.6, -1.2],
         FL: [-0.15, 0.8, -1.3], RR: [-0.15, 1.1, -2.1], RL: [-0.15, 1.1, -2.1]}

  - name: shake_hold
    weight: 0.5
    cyclic: true
    phases: [{duration: 0.6, contact: [FL, RR, RL]}]
    poses:
      - {time: 0, height: 0.27, roll: 0.08, pitch: -0.35, FR: [0, -0.6, -1.2],
         FL: [-0.15, 0.8, -1.3], RR: [-0.15, 1.1, -2.1], RL: [-0.15, 1.1, -2.1]}
      - {time: 0.3, height: 0.27, roll: 0.08, pitch: -0.35, FR: [0, -0.2, -1.3],
         FL: [-0.15, 0.8, -1.3], RR: [-0.15, 1.1, -2.1], RL: [-0.15, 1.1, -2.1]}

  - name: shake_down
    weight: 0.2
    phases:
      - {duration: 0.45, contact: [FL, RR, RL]}
      - {duration: 0.45, contact: all}
    poses:
      - {time: 0, height: 0.27, roll: 0.08, pitch: -0.35, FR: [0, -0.6, -1.2],
         FL: [-0.15, 0.8, -1.3], RR: [-0.15, 1.1, -2.1], RL: [-0.15, 1.1, -2.1]}
      - {time: 0.9, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
