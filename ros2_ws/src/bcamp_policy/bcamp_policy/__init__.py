"""The policy, the bridge and the simulated robot as ROS 2 nodes."""
