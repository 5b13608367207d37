# A hop of 0.4 m to the left. docs/new-skill.md goes through it.
#   bcamp learn examples/skills/side_hop.yaml
behavior: side_hop
written_for: a1
motions:
  - name: side_hop
    strength: 0.8  # it leaves the motors something to correct with
    friction: 0.4
    power: 700  # W
    phases:
      - {duration: 0.45, contact: all}
      - {duration: 0.36, contact: none}
      - {duration: 0.48, contact: all}
    poses:
      - {time: 0, height: 0.30, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
      - {time: 0.3, height: 0.23, loose: true}
      - {time: 1.29, y: 0.4, height: 0.30, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
