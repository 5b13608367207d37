# A buck: the robot throws its weight onto its front feet, and kicks out behind with both rear legs.
#   bcamp learn examples/skills/buck.yaml
behavior: buck
written_for: a1
motions:
  - name: buck
    strength: 0.8
    friction: 0.4
    power: 700  # W
    lift: 0.25  # m, of the rear feet
    phases:
      - {duration: 0.45, contact: all}
      - {duration: 0.6, contact: front}
      - {duration: 0.51, contact: all}
    poses:
      - {time: 0, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
      - {time: 0.3, height: 0.25, pitch: 0, loose: true}
      - {time: 0.75, height: 0.36, pitch: 0.8, rear: [0, 0.9, -1.2], loose: true}
      - {time: 1.2, pitch: 0, loose: true}
      - {time: 1.56, x: 0, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
