# A pace: the two legs of each side step together. docs/behaviors.md explains each key.
format: 2
behavior: pace
id: 4
kind: gait
written_for: a1

motions:
  - name: pace
    each: {forward: [0.3, 0.6, 1, 1.5, -0.3], velocity: [[0.6, 0, 0.8]]}
    height: 0.30
    lift: 0.05
    gait: {frequency: 2.8, duty: 0.58, touchdown: {FR: 0, RR: 0, FL: 0.5, RL: 0.5}}
