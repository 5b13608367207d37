# A play bow with wagging hips: the chest goes down, and the trunk swings from side to side.
#   bcamp learn examples/skills/wag.yaml
behavior: wag
written_for: a1
motions:  # it gets up the way that it went down
  - name: wag_down
    phases: [{duration: 0.6, contact: all}]
    poses:
      - {time: 0, height: 0.30, pitch: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
      - {time: 0.6, height: 0.25, pitch: 0.4}

  - name: wag
    cyclic: true
    phases: [{duration: 0.72, contact: all}]
    poses:
      - {time: 0, height: 0.25, pitch: 0.4, yaw: 0, roll: 0}
      - {time: 0.18, height: 0.25, pitch: 0.4, yaw: 0.2, roll: 0.15}
      - {time: 0.54, height: 0.25, pitch: 0.4, yaw: -0.2, roll: -0.15}
