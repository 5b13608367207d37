# A handstand on the front feet. docs/behaviors.md explains each key. Legs are [hip, thigh, calf].
format: 2
behavior: handstand
id: 6
kind: hold
written_for: a1

motions:  # it comes down the way that it went up
  - name: handstand_up
    weight: 0.5
    friction: 0.4
    phases:
      - {duration: 0.3, contact: all}
      - {duration: 0.6, contact: front}
    poses:
      - {time: 0, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
      - {time: 0.9, height: 0.49, pitch: 1.4, front: [0, -0.5, -1.47], rear: [0, 0.8, -1.8]}

  - name: handstand_hold
    weight: 0.5
    cyclic: true
    phases: [{duration: 0.3, contact: front}]
    poses: [{height: 0.49, pitch: 1.4, front: [0, -0.5, -1.47], rear: [0, 0.8, -1.8]}]
