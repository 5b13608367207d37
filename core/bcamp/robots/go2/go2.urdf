<?xml version="1.0"?>
<!-- The Unitree Go2, without meshes. Dimensions, masses, inertias and limits are Unitree's published figures
     (go2_description, the 16.1 kg revision). Each rotor's 0.089 kg is part of the link that houses it. The front
     thighs have another range than the rear ones.
     Collision shapes are Unitree's, with two changes: a housing for each hip, and each foot on its calf's axis
     rather than 2 mm behind it. -->
<robot name="go2">
  <material name="shell"><color rgba="0.82 0.83 0.85 1"/></material>
  <material name="dark"><color rgba="0.15 0.16 0.18 1"/></material>
  <material name="accent"><color rgba="0.95 0.45 0.1 1"/></material>

  <link name="trunk">
    <inertial>
      <origin xyz="0.020079 0 -0.005103"/> <mass value="7.277"/>
      <inertia ixx="0.0257152" ixy="0.00012166" ixz="0.00152326" iyy="0.102954" iyz="-3.12e-05" izz="0.112645"/>
    </inertial>
    <visual name="visual_0"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><box size="0.3762 0.0935 0.114"/></geometry> <material name="dark"/></visual>
    <collision name="trunk"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><box size="0.3762 0.0935 0.114"/></geometry></collision>
    <visual name="visual_1"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><box size="0.25 0.18 0.116"/></geometry> <material name="shell"/></visual>
    <visual name="visual_2"><origin xyz="0.235 0 0.012" rpy="0 0 0"/> <geometry><box size="0.1 0.08 0.08"/></geometry> <material name="shell"/></visual>
    <visual name="visual_3"><origin xyz="0.285 0 0.01" rpy="0 0 0"/> <geometry><cylinder radius="0.05" length="0.09"/></geometry> <material name="shell"/></visual>
    <collision name="head"><origin xyz="0.285 0 0.01" rpy="0 0 0"/> <geometry><cylinder radius="0.05" length="0.09"/></geometry></collision>
    <visual name="visual_4"><origin xyz="0.293 0 -0.06" rpy="0 0 0"/> <geometry><sphere radius="0.047"/></geometry> <material name="dark"/></visual>
    <collision name="chin"><origin xyz="0.293 0 -0.06" rpy="0 0 0"/> <geometry><sphere radius="0.047"/></geometry></collision>
    <visual name="visual_5"><origin xyz="0.332 0 0.025" rpy="0 0 0"/> <geometry><box size="0.008 0.04 0.03"/></geometry> <material name="accent"/></visual>
  </link>

  <joint name="FR_hip_joint" type="revolute">
    <parent link="trunk"/> <child link="FR_hip"/> <origin xyz="0.1934 -0.0465 0"/> <axis xyz="1 0 0"/>
    <limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FR_hip">
    <inertial>
      <origin xyz="-0.004773 -0.001697 -9.3e-05"/> <mass value="0.767"/>
      <inertia ixx="0.000539992" ixy="2.122e-06" ixz="1.065e-06" iyy="0.000998137" iyz="1.403e-06" izz="0.000658285"/>
    </inertial>
    <visual name="visual_6"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="FR_hip"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry></collision>
    <visual name="visual_7"><origin xyz="0 -0.04 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.04" length="0.06"/></geometry> <material name="dark"/></visual>
  </link>
  <joint name="FR_thigh_joint" type="revolute">
    <parent link="FR_hip"/> <child link="FR_thigh"/> <origin xyz="0 -0.0955 0"/> <axis xyz="0 1 0"/>
    <limit lower="-1.5708" upper="3.4907" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FR_thigh">
    <inertial>
      <origin xyz="-0.003472 0.023021 -0.030355"/> <mass value="1.241"/>
      <inertia ixx="0.00599633" ixy="-9.0305e-05" ixz="-0.000299104" iyy="0.00600134" iyz="-0.000835151" izz="0.00109915"/>
    </inertial>
    <visual name="visual_8"><origin xyz="0 0.0155 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry> <material name="shell"/></visual>
    <collision name="FR_shoulder"><origin xyz="0 0.0155 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry></collision>
    <visual name="visual_9"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry> <material name="shell"/></visual>
    <collision name="FR_thigh"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry></collision>
  </link>
  <joint name="FR_calf_joint" type="revolute">
    <parent link="FR_thigh"/> <child link="FR_calf"/> <origin xyz="0 0 -0.213"/> <axis xyz="0 1 0"/>
    <limit lower="-2.7227" upper="-0.83776" effort="45.43" velocity="15.7"/>
  </joint>
  <link name="FR_calf">
    <inertial>
      <origin xyz="0.00548 0.000975 -0.115"/> <mass value="0.154"/>
      <inertia ixx="0.00108" ixy="-3.4e-07" ixz="1.72e-05" iyy="0.0011" iyz="-8.28e-06" izz="3.29e-05"/>
    </inertial>
    <visual name="visual_10"><origin xyz="0.008 0 -0.06" rpy="0 -0.21 0"/> <geometry><cylinder radius="0.012" length="0.12"/></geometry> <material name="dark"/></visual>
    <collision name="FR_calf"><origin xyz="0.008 0 -0.06" rpy="0 -0.21 0"/> <geometry><cylinder radius="0.012" length="0.12"/></geometry></collision>
    <visual name="visual_11"><origin xyz="0.02 0 -0.148" rpy="0 0.05 0"/> <geometry><cylinder radius="0.011" length="0.065"/></geometry> <material name="dark"/></visual>
    <collision name="FR_shin"><origin xyz="0.02 0 -0.148" rpy="0 0.05 0"/> <geometry><cylinder radius="0.011" length="0.065"/></geometry></collision>
    <visual name="visual_12"><origin xyz="0.008 0 -0.1875" rpy="0 0.53 0"/> <geometry><cylinder radius="0.0155" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="FR_ankle"><origin xyz="0.008 0 -0.1875" rpy="0 0.53 0"/> <geometry><cylinder radius="0.0155" length="0.03"/></geometry></collision>
  </link>
  <joint name="FR_foot_joint" type="fixed">
    <parent link="FR_calf"/> <child link="FR_foot"/> <origin xyz="0 0 -0.213"/>
  </joint>
  <link name="FR_foot">
    <inertial>
      <origin xyz="0 0 0"/> <mass value="0.04"/>
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06"/>
    </inertial>
    <visual name="visual_13"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.022"/></geometry> <material name="accent"/></visual>
    <collision name="FR_foot"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.022"/></geometry></collision>
  </link>

  <joint name="FL_hip_joint" type="revolute">
    <parent link="trunk"/> <child link="FL_hip"/> <origin xyz="0.1934 0.0465 0"/> <axis xyz="1 0 0"/>
    <limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FL_hip">
    <inertial>
      <origin xyz="-0.004773 0.001697 -9.3e-05"/> <mass value="0.767"/>
      <inertia ixx="0.000539992" ixy="-2.122e-06" ixz="1.065e-06" iyy="0.000998137" iyz="-1.403e-06" izz="0.000658285"/>
    </inertial>
    <visual name="visual_14"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="FL_hip"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry></collision>
    <visual name="visual_15"><origin xyz="0 0.04 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.04" length="0.06"/></geometry> <material name="dark"/></visual>
  </link>
  <joint name="FL_thigh_joint" type="revolute">
    <parent link="FL_hip"/> <child link="FL_thigh"/> <origin xyz="0 0.0955 0"/> <axis xyz="0 1 0"/>
    <limit lower="-1.5708" upper="3.4907" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FL_thigh">
    <inertial>
      <origin xyz="-0.003472 -0.023021 -0.030355"/> <mass value="1.241"/>
      <inertia ixx="0.00599633" ixy="9.0305e-05" ixz="-0.000299104" iyy="0.00600134" iyz="0.000835151" izz="0.00109915"/>
    </inertial>
    <visual name="visual_16"><origin xyz="0 -0.0155 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry> <material name="shell"/></visual>
    <collision name="FL_shoulder"><origin xyz="0 -0.0155 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry></collision>
    <visual name="visual_17"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry> <material name="shell"/></visual>
    <collision name="FL_thigh"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry></collision>
  </link>
  <joint name="FL_calf_joint" type="revolute">
    <parent link="FL_thigh"/> <child link="FL_calf"/> <origin xyz="0 0 -0.213"/> <axis xyz="0 1 0"/>
    <limit lower="-2.7227" upper="-0.83776" effort="45.43" velocity="15.7"/>
  </joint>
  <link name="FL_calf">
    <inertial>
      <origin xyz="0.00548 -0.000975 -0.115"/> <mass value="0.154"/>
      <inertia ixx="0.00108" ixy="3.4e-07" ixz="1.72e-05" iyy="0.0011" iyz="8.28e-06" izz="3.29e-05"/>
    </inertial>
    <visual name="visual_18"><origin xyz="0.008 0 -0.06" rpy="0 -0.21 0"/> <geometry><cylinder radius="0.012" length="0.12"/></geometry> <material name="dark"/></visual>
    <collision name="FL_calf"><origin xyz="0.008 0 -0.06" rpy="0 -0.21 0"/> <geometry><cylinder radius="0.012" length="0.12"/></geometry></collision>
    <visual name="visual_19"><origin xyz="0.02 0 -0.148" rpy="0 0.05 0"/> <geometry><cylinder radius="0.011" length="0.065"/></geometry> <material name="dark"/></visual>
    <collision name="FL_shin"><origin xyz="0.02 0 -0.148" rpy="0 0.05 0"/> <geometry><cylinder radius="0.011" length="0.065"/></geometry></collision>
    <visual name="visual_20"><origin xyz="0.008 0 -0.1875" rpy="0 0.53 0"/> <geometry><cylinder radius="0.0155" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="FL_ankle"><origin xyz="0.008 0 -0.1875" rpy="0 0.53 0"/> <geometry><cylinder radius="0.0155" length="0.03"/></geometry></collision>
  </link>
  <joint name="FL_foot_joint" type="fixed">
    <parent link="FL_calf"/> <child link="FL_foot"/> <origin xyz="0 0 -0.213"/>
  </joint>
  <link name="FL_foot">
    <inertial>
      <origin xyz="0 0 0"/> <mass value="0.04"/>
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06"/>
    </inertial>
    <visual name="visual_21"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.022"/></geometry> <material name="accent"/></visual>
    <collision name="FL_foot"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.022"/></geometry></collision>
  </link>

  <joint name="RR_hip_joint" type="revolute">
    <parent link="trunk"/> <child link="RR_hip"/> <origin xyz="-0.1934 -0.0465 0"/> <axis xyz="1 0 0"/>
    <limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RR_hip">
    <inertial>
      <origin xyz="0.004773 -0.001697 -9.3e-05"/> <mass value="0.767"/>
      <inertia ixx="0.000539992" ixy="-2.122e-06" ixz="-1.065e-06" iyy="0.000998137" iyz="1.403e-06" izz="0.000658285"/>
    </inertial>
    <visual name="visual_22"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="RR_hip"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry></collision>
    <visual name="visual_23"><origin xyz="0 -0.04 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.04" length="0.06"/></geometry> <material name="dark"/></visual>
  </link>
  <joint name="RR_thigh_joint" type="revolute">
    <parent link="RR_hip"/> <child link="RR_thigh"/> <origin xyz="0 -0.0955 0"/> <axis xyz="0 1 0"/>
    <limit lower="-0.5236" upper="4.5379" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RR_thigh">
    <inertial>
      <origin xyz="-0.003472 0.023021 -0.030355"/> <mass value="1.241"/>
      <inertia ixx="0.00599633" ixy="-9.0305e-05" ixz="-0.000299104" iyy="0.00600134" iyz="-0.000835151" izz="0.00109915"/>
    </inertial>
    <visual name="visual_24"><origin xyz="0 0.0155 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry> <material name="shell"/></visual>
    <collision name="RR_shoulder"><origin xyz="0 0.0155 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry></collision>
    <visual name="visual_25"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry> <material name="shell"/></visual>
    <collision name="RR_thigh"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry></collision>
  </link>
  <joint name="RR_calf_joint" type="revolute">
    <parent link="RR_thigh"/> <child link="RR_calf"/> <origin xyz="0 0 -0.213"/> <axis xyz="0 1 0"/>
    <limit lower="-2.7227" upper="-0.83776" effort="45.43" velocity="15.7"/>
  </joint>
  <link name="RR_calf">
    <inertial>
      <origin xyz="0.00548 0.000975 -0.115"/> <mass value="0.154"/>
      <inertia ixx="0.00108" ixy="-3.4e-07" ixz="1.72e-05" iyy="0.0011" iyz="-8.28e-06" izz="3.29e-05"/>
    </inertial>
    <visual name="visual_26"><origin xyz="0.008 0 -0.06" rpy="0 -0.21 0"/> <geometry><cylinder radius="0.012" length="0.12"/></geometry> <material name="dark"/></visual>
    <collision name="RR_calf"><origin xyz="0.008 0 -0.06" rpy="0 -0.21 0"/> <geometry><cylinder radius="0.012" length="0.12"/></geometry></collision>
    <visual name="visual_27"><origin xyz="0.02 0 -0.148" rpy="0 0.05 0"/> <geometry><cylinder radius="0.011" length="0.065"/></geometry> <material name="dark"/></visual>
    <collision name="RR_shin"><origin xyz="0.02 0 -0.148" rpy="0 0.05 0"/> <geometry><cylinder radius="0.011" length="0.065"/></geometry></collision>
    <visual name="visual_28"><origin xyz="0.008 0 -0.1875" rpy="0 0.53 0"/> <geometry><cylinder radius="0.0155" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="RR_ankle"><origin xyz="0.008 0 -0.1875" rpy="0 0.53 0"/> <geometry><cylinder radius="0.0155" length="0.03"/></geometry></collision>
  </link>
  <joint name="RR_foot_joint" type="fixed">
    <parent link="RR_calf"/> <child link="RR_foot"/> <origin xyz="0 0 -0.213"/>
  </joint>
  <link name="RR_foot">
    <inertial>
      <origin xyz="0 0 0"/> <mass value="0.04"/>
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06"/>
    </inertial>
    <visual name="visual_29"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.022"/></geometry> <material name="accent"/></visual>
    <collision name="RR_foot"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.022"/></geometry></collision>
  </link>

  <joint name="RL_hip_joint" type="revolute">
    <parent link="trunk"/> <child link="RL_hip"/> <origin xyz="-0.1934 0.0465 0"/> <axis xyz="1 0 0"/>
    <limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RL_hip">
    <inertial>
      <origin xyz="0.004773 0.001697 -9.3e-05"/> <mass value="0.767"/>
      <inertia ixx="0.000539992" ixy="2.122e-06" ixz="-1.065e-06" iyy="0.000998137" iyz="-1.403e-06" izz="0.000658285"/>
    </inertial>
    <visual name="visual_30"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="RL_hip"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry></collision>
    <visual name="visual_31"><origin xyz="0 0.04 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.04" length="0.06"/></geometry> <material name="dark"/></visual>
  </link>
  <joint name="RL_thigh_joint" type="revolute">
    <parent link="RL_hip"/> <child link="RL_thigh"/> <origin xyz="0 0.0955 0"/> <axis xyz="0 1 0"/>
    <limit lower="-0.5236" upper="4.5379" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RL_thigh">
    <inertial>
      <origin xyz="-0.003472 -0.023021 -0.030355"/> <mass value="1.241"/>
      <inertia ixx="0.00599633" ixy="9.0305e-05" ixz="-0.000299104" iyy="0.00600134" iyz="0.000835151" izz="0.00109915"/>
    </inertial>
    <visual name="visual_32"><origin xyz="0 -0.0155 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry> <material name="shell"/></visual>
    <collision name="RL_shoulder"><origin xyz="0 -0.0155 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry></collision>
    <visual name="visual_33"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry> <material name="shell"/></visual>
    <collision name="RL_thigh"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry></collision>
  </link>
  <joint name="RL_calf_joint" type="revolute">
    <parent link="RL_thigh"/> <child link="RL_calf"/> <origin xyz="0 0 -0.213"/> <axis xyz="0 1 0"/>
    <limit lower="-2.7227" upper="-0.83776" effort="45.43" velocity="15.7"/>
  </joint>
  <link name="RL_calf">
    <inertial>
      <origin xyz="0.00548 -0.000975 -0.115"/> <mass value="0.154"/>
      <inertia ixx="0.00108" ixy="3.4e-07" ixz="1.72e-05" iyy="0.0011" iyz="8.28e-06" izz="3.29e-05"/>
    </inertial>
    <visual name="visual_34"><origin xyz="0.008 0 -0.06" rpy="0 -0.21 0"/> <geometry><cylinder radius="0.012" length="0.12"/></geometry> <material name="dark"/></visual>
    <collision name="RL_calf"><origin xyz="0.008 0 -0.06" rpy="0 -0.21 0"/> <geometry><cylinder radius="0.012" length="0.12"/></geometry></collision>
    <visual name="visual_35"><origin xyz="0.02 0 -0.148" rpy="0 0.05 0"/> <geometry><cylinder radius="0.011" length="0.065"/></geometry> <material name="dark"/></visual>
    <collision name="RL_shin"><origin xyz="0.02 0 -0.148" rpy="0 0.05 0"/> <geometry><cylinder radius="0.011" length="0.065"/></geometry></collision>
    <visual name="visual_36"><origin xyz="0.008 0 -0.1875" rpy="0 0.53 0"/> <geometry><cylinder radius="0.0155" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="RL_ankle"><origin xyz="0.008 0 -0.1875" rpy="0 0.53 0"/> <geometry><cylinder radius="0.0155" length="0.03"/></geometry></collision>
  </link>
  <joint name="RL_foot_joint" type="fixed">
    <parent link="RL_calf"/> <child link="RL_foot"/> <origin xyz="0 0 -0.213"/>
  </joint>
  <link name="RL_foot">
    <inertial>
      <origin xyz="0 0 0"/> <mass value="0.04"/>
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06"/>
    </inertial>
    <visual name="visual_37"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.022"/></geometry> <material name="accent"/></visual>
    <collision name="RL_foot"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.022"/></geometry></collision>
  </link>
</robot>
