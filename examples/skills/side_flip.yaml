# A full roll to the right, in the air. The right legs give the last push.
#   bcamp learn examples/skills/side_flip.yaml
behavior: side_flip
written_for: a1
motions:
  - name: side_flip
    phases:
      - {duration: 0.39, contact: all}
      - {duration: 0.06, contact: [FR, RR]}
      - {duration: 0.48, contact: none}
      - {duration: 0.48, contact: all}
    poses:
      - {time: 0, height: 0.30, roll: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
      - {time: 0.27, height: 0.22, roll: 0, loose: true}
      - {time: 0.45, height: 0.38, roll: 0.7, loose: true}
      - {time: 0.69, height: 0.62, roll: 3.3, front: [0, 1.2, -2.4], rear: [0, 1.2, -2.4], loose: true}
      - {time: 0.93, height: 0.32, roll: 6.1, loose: true}
      - {time: 1.41, height: 0.30, roll: 6.283, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
