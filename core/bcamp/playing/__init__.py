"""Driving a policy without ROS: by keyboard in a window, or by a script into a film."""
