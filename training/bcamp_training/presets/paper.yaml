# The paper's Tables 2 and 3, on a true A1. docs/training.md says how each gap in them is read.
steps: 196608000  # 4,000 iterations
envs: 2048
curriculum_steps: 0
task:
  kp: 80
  action_scale: 0.75
  sequencer: false
  labelled_prior: false
  mix: {walk: 1, jump: 1, biped: 1}
  behaviors: {biped: {command_min: [-0.35, 0, -0.6, 0.49], command_max: [0.35, 0, 0.6, 0.49]}}
  obstacles: {share: 0}
  terminations: [body_on_ground, tipped_over, kneeling, sagged, rose_too_low]
  run_share: 0.3
  recover_share: 0
  clip_starts: 0
  fallen_starts: 0.15
  episode_s: 10
  command_s: [2, 2]
  variation:
    friction: [0.25, 1.75]
    payload: [-1, 1]
    com_offset: 0
    strength: [1, 1]
    no_load_speed: [21, 21]
    back_emf: [3.4, 3.4]
    delay: [0, 0]
    armature: [0.01, 0.01]
    damping: [0, 0]
    joint_friction: [0, 0]
    contact_time: [0.015, 0.015]
    joint_offset: 0
    attitude_bias: 0
    attitude_drift: 0
    gyro_bias: 0
    sensor_noise: 0
    kick: 0
    nudge: 0
    rough_share: 0
    ledge: 0
  rewards:  # the task's weights are Table 2's, times its 0.65
    style: 0.35
    paper_velocity: 0.975
    paper_yaw_rate: 0.65
    paper_air_time: 0.65
    paper_height: 1.3
    paper_posture: 1.3
    velocity: 0
    mean_velocity: 0
    sprint: 0
    yaw_rate: 0
    mean_yaw_rate: 0
    posture: 0
    height: 0
    contact: 0
    swing: 0
    march: 0
    stance: 0
    planted: 0
    apex: 0
    tuck: 0
    hurdle: 0
    rise: 0
    righting: 0
  penalties:
    {power: 0, torque: 0, chatter: 0, joint_stops: 0, joint_speed: 0, overreach: 0,
     splay: 0, flail: 0, wobble: 0, slip: 0, hop: 0, impact: 0, knees: 0, crossing: 0,
     limb_contact: 0, trunk_contact: 0, low_swing: 0, low_belly: 0, peak_power: 0}
learner:
  actor: [512, 256, 128]
  critic: [512, 256, 128]
  symmetric: false
  horizon: 24
  optimiser: adam
  epochs: 5
  minibatches: 4
  discount: 0.998
  gae_lambda: 0.95
  clip: 0.2
  entropy: 0.01
  learning_rate: 0.0005
  target_kl: 0
  initial_std: 1
  min_std: [0.01, 0.01]
  noise_factors: {walk: 1, jump: 1}
  pace: [1, 1]
  cloning_updates: 0
  normalise_per_group: false
  prior: {layers: [1024, 512], updates: 20, batch: 12288, head_penalty: 0.5, noise: 0}
