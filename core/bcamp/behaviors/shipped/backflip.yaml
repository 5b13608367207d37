# A backflip from a stand, which leaves from the rear feet. docs/behaviors.md explains each key.
format: 2
behavior: backflip
id: 8
kind: move
written_for: a1

motions:
  - name: backflip
    strength: 0.8
    friction: 0.45
    phases:
      - {duration: 0.33, contact: all}
      - {duration: 0.15, contact: rear}
      - {duration: 0.51, contact: none}
      - {duration: 0.51, contact: all}
    poses:  # the loose ones show the solver the way round
      - {time: 0, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
      - {time: 0.2, height: 0.22, pitch: 0, loose: true}
      - {time: 0.48, height: 0.45, pitch: -1.1, loose: true}
      - {time: 0.72, height: 0.65, pitch: -3.5, front: [0, 1.2, -2.4], rear: [0, 1.2, -2.4], loose: true}
      - {time: 0.99, height: 0.32, pitch: -6.2, front: [0, 0.7, -1.4], rear: [0, 0.7, -1.4], loose: true}
      - {time: 1.5, height: 0.30, pitch: -6.283, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
