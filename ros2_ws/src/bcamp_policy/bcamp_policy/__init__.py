"""The policy, the bridge and the simulated A1 as ROS 2 nodes."""
