"""The Unitree A1 without ROS, torch or a solver: description, policy runtime, safety, evaluation."""
