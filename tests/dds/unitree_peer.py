"""Unitree's C++ SDK, as far-unitree-sdk wraps it, stands a Go2 up on loopback. It knows nothing of bcamp.

It prints the joint angles that it reads, once they are those of a stand. It also serves its own motion
switcher.
"""

import json
import os
import time

from unitree_interface import MessageType, RobotType, UnitreeInterface

STAND = [0.0, 0.8, -1.6] * 4

robot = UnitreeInterface("lo", RobotType.GO2, MessageType.GO2)
robot.enable_motion_switcher_responder()
while not any(start := robot.read_low_state().motor.q):
    time.sleep(0.01)
command, share = robot.create_zero_command(), 0.0
command.kp, command.kd = [60.0] * 12, [3.0] * 12
while share < 1 or max(robot.read_low_state().motor.q[2::3]) < -1.75:
    share = min(share + 0.01, 1.0)
    command.q_target = [first + share * (last - first) for first, last in zip(start, STAND, strict=True)]
    robot.write_low_command(command)
    time.sleep(0.01)
print(json.dumps(robot.read_low_state().motor.q), flush=True)
os._exit(0)  # its threads cannot be stopped
