# A leap from rest to rest. It aims past one metre, so that a laden robot still gets there.
# docs/behaviors.md explains each key.
format: 2
behavior: leap
id: 10
kind: move
written_for: a1

motions:
  - name: leap
    strength: 0.8
    friction: 0.42
    power: 1400  # W
    phases:
      - {duration: 0.45, contact: all}
      - {duration: 0.09, contact: rear}
      - {duration: 0.42, contact: none}
      - {duration: 0.6, contact: all}
    poses:
      - {time: 0, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
      - {time: 0.3, x: 0, height: 0.22, loose: true}
      - {time: 0.75, front: [0, 1.0, -2.2], rear: [0, 1.0, -2.2], loose: true}
      - {time: 1.56, x: 1.18, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
