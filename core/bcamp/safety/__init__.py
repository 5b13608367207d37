"""Everything between a controller and the motors. None of it needs ROS; docs/safety.md describes it."""
