# A bound: the front legs step together, and then the rear legs. docs/behaviors.md explains each key.
format: 2
behavior: bound
id: 5
kind: gait
written_for: a1

stride:
  touchdown: {FR: 0, FL: 0, RR: 0.5, RL: 0.5}
  frequency: 3.0
  frequency_per_speed: 0.15
  duty: 0.5
  duty_per_speed: -0.07
  least_duty: 0.3
  lift: 0.06

motions:
  - name: bound
    each: {forward: [0.3, 0.8, 1.5, 2.2, 3], velocity: [[1, 0, 0.8]]}
    height: 0.30
    power: 900  # W; the maker's guard trips at 1,000
