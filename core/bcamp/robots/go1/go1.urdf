<?xml version="1.0"?>
<!-- The Unitree Go1, without meshes. Dimensions, masses and inertias are Unitree's published figures (go1_description,
     13.1 kg). Each rotor's 0.089 kg is part of the link that houses it. Joint ranges lie within both that
     description's and those of the SDK's go1_const.h.
     Collision shapes are Unitree's, with three changes: a head that reaches its front camera, a housing for each
     hip, and feet of mujoco_menagerie's radius. -->
<robot name="go1">
  <material name="shell"><color rgba="0.55 0.57 0.6 1"/></material>
  <material name="dark"><color rgba="0.15 0.16 0.18 1"/></material>
  <material name="accent"><color rgba="0.95 0.45 0.1 1"/></material>

  <link name="trunk">
    <inertial>
      <origin xyz="0.020872 0.001872 -0.000468"/> <mass value="5.56"/>
      <inertia ixx="0.0180397" ixy="-0.000244538" ixz="-0.000290814" iyy="0.0678916" iyz="-4.154e-05" izz="0.077316"/>
    </inertial>
    <visual name="visual_0"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><box size="0.3762 0.0935 0.114"/></geometry> <material name="dark"/></visual>
    <collision name="trunk"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><box size="0.3762 0.0935 0.114"/></geometry></collision>
    <visual name="visual_1"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><box size="0.25 0.18 0.116"/></geometry> <material name="shell"/></visual>
    <visual name="visual_2"><origin xyz="0.2333 0 0" rpy="0 0 0"/> <geometry><box size="0.0904 0.09 0.09"/></geometry> <material name="shell"/></visual>
    <collision name="head"><origin xyz="0.2333 0 0" rpy="0 0 0"/> <geometry><box size="0.0904 0.09 0.09"/></geometry></collision>
    <visual name="visual_3"><origin xyz="0.2785 0 0.015" rpy="0 0 0"/> <geometry><box size="0.004 0.06 0.03"/></geometry> <material name="accent"/></visual>
  </link>

  <joint name="FR_hip_joint" type="revolute">
    <parent link="trunk"/> <child link="FR_hip"/> <origin xyz="0.1881 -0.04675 0"/> <axis xyz="1 0 0"/>
    <limit lower="-0.863" upper="0.863" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FR_hip">
    <inertial>
      <origin xyz="-0.004917 0.007626 -8.9e-05"/> <mass value="0.68"/>
      <inertia ixx="0.00039938" ixy="1.459e-05" ixz="1.246e-06" iyy="0.000733419" iyz="-1.575e-06" izz="0.000468422"/>
    </inertial>
    <visual name="visual_4"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="FR_hip"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry></collision>
    <visual name="visual_5"><origin xyz="0 -0.04 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.04" length="0.06"/></geometry> <material name="dark"/></visual>
  </link>
  <joint name="FR_thigh_joint" type="revolute">
    <parent link="FR_hip"/> <child link="FR_thigh"/> <origin xyz="0 -0.08 0"/> <axis xyz="0 1 0"/>
    <limit lower="-0.663" upper="2.966" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FR_thigh">
    <inertial>
      <origin xyz="-0.003047 0.019315 -0.0305"/> <mass value="1.009"/>
      <inertia ixx="0.0045988" ixy="-6.1374e-05" ixz="-0.000227529" iyy="0.00468922" iyz="-0.000610808" izz="0.000817448"/>
    </inertial>
    <visual name="visual_6"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry> <material name="shell"/></visual>
    <collision name="FR_shoulder"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry></collision>
    <visual name="visual_7"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry> <material name="shell"/></visual>
    <collision name="FR_thigh"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry></collision>
  </link>
  <joint name="FR_calf_joint" type="revolute">
    <parent link="FR_thigh"/> <child link="FR_calf"/> <origin xyz="0 0 -0.213"/> <axis xyz="0 1 0"/>
    <limit lower="-2.721" upper="-0.888" effort="35.55" velocity="20.06"/>
  </joint>
  <link name="FR_calf">
    <inertial>
      <origin xyz="0.006197 0.001408 -0.116695"/> <mass value="0.135862"/>
      <inertia ixx="0.00108879" ixy="-2.56e-07" ixz="7.118e-06" iyy="0.00110043" iyz="2.077e-06" izz="2.4787e-05"/>
    </inertial>
    <visual name="visual_8"><origin xyz="0 0 -0.0975" rpy="0 0 0"/> <geometry><box size="0.016 0.016 0.195"/></geometry> <material name="dark"/></visual>
    <collision name="FR_calf"><origin xyz="0 0 -0.0975" rpy="0 0 0"/> <geometry><box size="0.016 0.016 0.195"/></geometry></collision>
  </link>
  <joint name="FR_foot_joint" type="fixed">
    <parent link="FR_calf"/> <child link="FR_foot"/> <origin xyz="0 0 -0.213"/>
  </joint>
  <link name="FR_foot">
    <inertial>
      <origin xyz="0 0 0"/> <mass value="0.06"/>
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06"/>
    </inertial>
    <visual name="visual_9"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.023"/></geometry> <material name="accent"/></visual>
    <collision name="FR_foot"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.023"/></geometry></collision>
  </link>

  <joint name="FL_hip_joint" type="revolute">
    <parent link="trunk"/> <child link="FL_hip"/> <origin xyz="0.1881 0.04675 0"/> <axis xyz="1 0 0"/>
    <limit lower="-0.863" upper="0.863" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FL_hip">
    <inertial>
      <origin xyz="-0.004917 -0.007626 -8.9e-05"/> <mass value="0.68"/>
      <inertia ixx="0.00039938" ixy="-1.459e-05" ixz="1.246e-06" iyy="0.000733419" iyz="1.575e-06" izz="0.000468422"/>
    </inertial>
    <visual name="visual_10"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="FL_hip"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry></collision>
    <visual name="visual_11"><origin xyz="0 0.04 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.04" length="0.06"/></geometry> <material name="dark"/></visual>
  </link>
  <joint name="FL_thigh_joint" type="revolute">
    <parent link="FL_hip"/> <child link="FL_thigh"/> <origin xyz="0 0.08 0"/> <axis xyz="0 1 0"/>
    <limit lower="-0.663" upper="2.966" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FL_thigh">
    <inertial>
      <origin xyz="-0.003047 -0.019315 -0.0305"/> <mass value="1.009"/>
      <inertia ixx="0.0045988" ixy="6.1374e-05" ixz="-0.000227529" iyy="0.00468922" iyz="0.000610808" izz="0.000817448"/>
    </inertial>
    <visual name="visual_12"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry> <material name="shell"/></visual>
    <collision name="FL_shoulder"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry></collision>
    <visual name="visual_13"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry> <material name="shell"/></visual>
    <collision name="FL_thigh"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry></collision>
  </link>
  <joint name="FL_calf_joint" type="revolute">
    <parent link="FL_thigh"/> <child link="FL_calf"/> <origin xyz="0 0 -0.213"/> <axis xyz="0 1 0"/>
    <limit lower="-2.721" upper="-0.888" effort="35.55" velocity="20.06"/>
  </joint>
  <link name="FL_calf">
    <inertial>
      <origin xyz="0.006197 0.001408 -0.116695"/> <mass value="0.135862"/>
      <inertia ixx="0.00108879" ixy="-2.56e-07" ixz="7.118e-06" iyy="0.00110043" iyz="2.077e-06" izz="2.4787e-05"/>
    </inertial>
    <visual name="visual_14"><origin xyz="0 0 -0.0975" rpy="0 0 0"/> <geometry><box size="0.016 0.016 0.195"/></geometry> <material name="dark"/></visual>
    <collision name="FL_calf"><origin xyz="0 0 -0.0975" rpy="0 0 0"/> <geometry><box size="0.016 0.016 0.195"/></geometry></collision>
  </link>
  <joint name="FL_foot_joint" type="fixed">
    <parent link="FL_calf"/> <child link="FL_foot"/> <origin xyz="0 0 -0.213"/>
  </joint>
  <link name="FL_foot">
    <inertial>
      <origin xyz="0 0 0"/> <mass value="0.06"/>
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06"/>
    </inertial>
    <visual name="visual_15"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.023"/></geometry> <material name="accent"/></visual>
    <collision name="FL_foot"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.023"/></geometry></collision>
  </link>

  <joint name="RR_hip_joint" type="revolute">
    <parent link="trunk"/> <child link="RR_hip"/> <origin xyz="-0.1881 -0.04675 0"/> <axis xyz="1 0 0"/>
    <limit lower="-0.863" upper="0.863" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RR_hip">
    <inertial>
      <origin xyz="0.004917 0.007626 -8.9e-05"/> <mass value="0.68"/>
      <inertia ixx="0.00039938" ixy="-1.459e-05" ixz="-1.246e-06" iyy="0.000733419" iyz="-1.575e-06" izz="0.000468422"/>
    </inertial>
    <visual name="visual_16"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="RR_hip"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry></collision>
    <visual name="visual_17"><origin xyz="0 -0.04 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.04" length="0.06"/></geometry> <material name="dark"/></visual>
  </link>
  <joint name="RR_thigh_joint" type="revolute">
    <parent link="RR_hip"/> <child link="RR_thigh"/> <origin xyz="0 -0.08 0"/> <axis xyz="0 1 0"/>
    <limit lower="-0.663" upper="2.966" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RR_thigh">
    <inertial>
      <origin xyz="-0.003047 0.019315 -0.0305"/> <mass value="1.009"/>
      <inertia ixx="0.0045988" ixy="-6.1374e-05" ixz="-0.000227529" iyy="0.00468922" iyz="-0.000610808" izz="0.000817448"/>
    </inertial>
    <visual name="visual_18"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry> <material name="shell"/></visual>
    <collision name="RR_shoulder"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry></collision>
    <visual name="visual_19"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry> <material name="shell"/></visual>
    <collision name="RR_thigh"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry></collision>
  </link>
  <joint name="RR_calf_joint" type="revolute">
    <parent link="RR_thigh"/> <child link="RR_calf"/> <origin xyz="0 0 -0.213"/> <axis xyz="0 1 0"/>
    <limit lower="-2.721" upper="-0.888" effort="35.55" velocity="20.06"/>
  </joint>
  <link name="RR_calf">
    <inertial>
      <origin xyz="0.006197 0.001408 -0.116695"/> <mass value="0.135862"/>
      <inertia ixx="0.00108879" ixy="-2.56e-07" ixz="7.118e-06" iyy="0.00110043" iyz="2.077e-06" izz="2.4787e-05"/>
    </inertial>
    <visual name="visual_20"><origin xyz="0 0 -0.0975" rpy="0 0 0"/> <geometry><box size="0.016 0.016 0.195"/></geometry> <material name="dark"/></visual>
    <collision name="RR_calf"><origin xyz="0 0 -0.0975" rpy="0 0 0"/> <geometry><box size="0.016 0.016 0.195"/></geometry></collision>
  </link>
  <joint name="RR_foot_joint" type="fixed">
    <parent link="RR_calf"/> <child link="RR_foot"/> <origin xyz="0 0 -0.213"/>
  </joint>
  <link name="RR_foot">
    <inertial>
      <origin xyz="0 0 0"/> <mass value="0.06"/>
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06"/>
    </inertial>
    <visual name="visual_21"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.023"/></geometry> <material name="accent"/></visual>
    <collision name="RR_foot"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.023"/></geometry></collision>
  </link>

  <joint name="RL_hip_joint" type="revolute">
    <parent link="trunk"/> <child link="RL_hip"/> <origin xyz="-0.1881 0.04675 0"/> <axis xyz="1 0 0"/>
    <limit lower="-0.863" upper="0.863" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RL_hip">
    <inertial>
      <origin xyz="0.004917 -0.007626 -8.9e-05"/> <mass value="0.68"/>
      <inertia ixx="0.00039938" ixy="1.459e-05" ixz="-1.246e-06" iyy="0.000733419" iyz="1.575e-06" izz="0.000468422"/>
    </inertial>
    <visual name="visual_22"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry> <material name="dark"/></visual>
    <collision name="RL_hip"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.044" length="0.03"/></geometry></collision>
    <visual name="visual_23"><origin xyz="0 0.04 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.04" length="0.06"/></geometry> <material name="dark"/></visual>
  </link>
  <joint name="RL_thigh_joint" type="revolute">
    <parent link="RL_hip"/> <child link="RL_thigh"/> <origin xyz="0 0.08 0"/> <axis xyz="0 1 0"/>
    <limit lower="-0.663" upper="2.966" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RL_thigh">
    <inertial>
      <origin xyz="-0.003047 -0.019315 -0.0305"/> <mass value="1.009"/>
      <inertia ixx="0.0045988" ixy="6.1374e-05" ixz="-0.000227529" iyy="0.00468922" iyz="0.000610808" izz="0.000817448"/>
    </inertial>
    <visual name="visual_24"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry> <material name="shell"/></visual>
    <collision name="RL_shoulder"><origin xyz="0 0 0" rpy="1.5708 0 0"/> <geometry><cylinder radius="0.046" length="0.04"/></geometry></collision>
    <visual name="visual_25"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry> <material name="shell"/></visual>
    <collision name="RL_thigh"><origin xyz="0 0 -0.1065" rpy="0 0 0"/> <geometry><box size="0.034 0.0245 0.213"/></geometry></collision>
  </link>
  <joint name="RL_calf_joint" type="revolute">
    <parent link="RL_thigh"/> <child link="RL_calf"/> <origin xyz="0 0 -0.213"/> <axis xyz="0 1 0"/>
    <limit lower="-2.721" upper="-0.888" effort="35.55" velocity="20.06"/>
  </joint>
  <link name="RL_calf">
    <inertial>
      <origin xyz="0.006197 0.001408 -0.116695"/> <mass value="0.135862"/>
      <inertia ixx="0.00108879" ixy="-2.56e-07" ixz="7.118e-06" iyy="0.00110043" iyz="2.077e-06" izz="2.4787e-05"/>
    </inertial>
    <visual name="visual_26"><origin xyz="0 0 -0.0975" rpy="0 0 0"/> <geometry><box size="0.016 0.016 0.195"/></geometry> <material name="dark"/></visual>
    <collision name="RL_calf"><origin xyz="0 0 -0.0975" rpy="0 0 0"/> <geometry><box size="0.016 0.016 0.195"/></geometry></collision>
  </link>
  <joint name="RL_foot_joint" type="fixed">
    <parent link="RL_calf"/> <child link="RL_foot"/> <origin xyz="0 0 -0.213"/>
  </joint>
  <link name="RL_foot">
    <inertial>
      <origin xyz="0 0 0"/> <mass value="0.06"/>
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06"/>
    </inertial>
    <visual name="visual_27"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.023"/></geometry> <material name="accent"/></visual>
    <collision name="RL_foot"><origin xyz="0 0 0" rpy="0 0 0"/> <geometry><sphere radius="0.023"/></geometry></collision>
  </link>
</robot>
