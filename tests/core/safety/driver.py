"""A bridge and a policy node in one process without ROS: driver.py LINK POLICY BEHAVIOR.

LINK is the link's fields as JSON. It prints its processes and each status as JSON lines.
"""

import json
import os
import queue
import sys
from contextlib import suppress

from bcamp.motor_loop.motors import Motors
from bcamp.policy import Policy
from bcamp.runtime.pilot import Pilot
from bcamp.safety.messages import Mode, PolicySummary, Request
from bcamp.signals import StopSignals
from bcamp.wire.protocols import protocol_of

link_fields, path, behavior = sys.argv[1:]
stop, pilot, samples = StopSignals(), Pilot(Policy(path)), queue.SimpleQueue()
link = protocol_of(pilot.policy.robot).link_type(**json.loads(link_fields))


def tell(**fields):
    os.write(1, f"{json.dumps(fields)}\n".encode())  # in one piece, as two threads call this


def on_status(status):
    tell(**vars(status) | {"mode": status.mode.name})


with Motors(pilot.policy.robot, link, on_sample=samples.put, on_status=on_status, simulated=True) as motors:
    motors.configure(PolicySummary.of(pilot.policy.info))
    tell(loop=motors.pid, watchdog=motors.watchdog_pid)
    while not motors.finished:
        with suppress(queue.Empty):
            if targets := pilot.step(samples.get(timeout=0.05)):
                motors.submit(targets)
        if stop.received:
            pilot.shutdown()
        elif motors.status.mode is Mode.POLICY:
            pilot.select(behavior)
        elif motors.status.mode in (Mode.PASSIVE, Mode.STANDING) and not motors.status.not_ready:
            motors.request(Request.POLICY if motors.status.mode is Mode.STANDING else Request.STAND_UP)
tell(farewell=motors.farewell)
