<?xml version="1.0"?>
<package format="3">
  <name>bcamp_teleop</name>
  <version>0.1.0</version>
  <description>Gamepad and keyboard control of the A1</description>
  <maintainer email="bcamp@example.org">The bcamp project</maintainer>
  <license>See the repository</license>

  <exec_depend>bcamp_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
