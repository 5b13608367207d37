"""A simulated A1 that answers the robot's own UDP protocol, with faults that can be switched on."""
