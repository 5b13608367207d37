# A jump on the spot with half a turn to the left. docs/behaviors.md explains each key.
format: 2
behavior: jump_turn
id: 9
kind: move
mirror: {name: jump_turn_right, id: 12}
written_for: a1

motions:
  - name: jump_turn
    strength: 0.8
    friction: 0.4
    power: 700  # W; the maker's guard trips at 1,000
    phases:
      - {duration: 0.45, contact: all}
      - {duration: 0.45, contact: none, apex: 0.58}
      - {duration: 0.45, contact: all}
    poses:
      - {time: 0, height: 0.30, yaw: 0, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
      - {time: 0.3, height: 0.22, yaw: 0, loose: true}
      - {time: 0.675, front: [0, 1.1, -2.2], rear: [0, 1.1, -2.2], loose: true}
      - {time: 1.05, yaw: 3.142, loose: true}
      - {time: 1.35, x: 0, y: 0, height: 0.30, yaw: 3.142, front: [0, 0.8, -1.6], rear: [0, 0.8, -1.6]}
