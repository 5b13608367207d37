"""The process in which the motor loop runs. `Motors` starts it, and gives it one end of a `Channel`."""

import contextlib
import gc
import math
import os
import select
import socket
import sys
import time

from bcamp.errors import UserError
from bcamp.motor_loop.channel import Channel, Finished, Setup, Started
from bcamp.motor_loop.lockstep import WATCHDOG_TIMEOUT_S
from bcamp.motor_loop.loop import MotorLoop
from bcamp.motor_loop.watchdog import Watchdog
from bcamp.safety.faults import Cause, Fault
from bcamp.safety.state import DAMPING
from bcamp.safety.supervisor import Supervisor
from bcamp.signals import StopSignals
from bcamp.wire.protocols import protocol_of

PRIORITY = 40  # real-time, where the user may have it; below the kernel's interrupt threads
POLL_S = 0.001  # for a transport that cannot be waited on
WATCHDOG_GONE = Fault(Cause.NO_WATCHDOG, "the watchdog has stopped; restart the bridge")


def describe_load() -> str:
    load, cores = os.getloadavg()[0], len(os.sched_getaffinity(0))
    advice = "; close other programs" if load > cores else ""
    return f" (the computer's load is {load:.1f} on {cores} cores{advice})"


def serve(bridge: Channel) -> None:
    stop = StopSignals()
    select.select([bridge], [], [])
    setup: Setup = bridge.receive(most=1)[0]
    try:
        protocol = protocol_of(setup.robot)
        transport = protocol.open(setup.link)
    except UserError as error:
        bridge.send(error)
        return
    supervisor = Supervisor(
        setup.robot, setup.limits, protocol.gain_steps, setup.simulated, unlock=setup.unlock
    )
    if not setup.simulated:
        supervisor.monitor.describe_load = describe_load
    timeout_s = WATCHDOG_TIMEOUT_S if setup.simulated else setup.limits.watchdog_timeout_s
    watchdog = Watchdog(transport.spare(protocol.encode_command(DAMPING)), timeout_s)
    with contextlib.suppress(OSError):
        _make_real_time(watchdog.process.pid, PRIORITY + 1)
        _make_real_time(os.getpid(), PRIORITY)
    gc.freeze()  # a full collection would otherwise walk every imported module, for many milliseconds
    bridge.send(Started(watchdog.process.pid))

    _run(MotorLoop(transport, supervisor, bridge.send, lockstep=setup.simulated), bridge, watchdog, stop)
    watchdog.dismiss()  # on any other way out, an exception included, the watchdog takes over
    transport.close()
    bridge.send(Finished(transport.handover.farewell))


def _make_real_time(pid: int, priority: int) -> None:
    """With each of its threads, since on DDS a state arrives through one of the library's."""
    for thread in os.listdir(f"/proc/{pid}/task"):
        os.sched_setscheduler(int(thread), os.SCHED_FIFO, os.sched_param(priority))


def _run(loop: MotorLoop, bridge: Channel, watchdog: Watchdog, stop: StopSignals) -> None:
    robot, handover = loop.transport.sockets, loop.transport.handover
    longest_wait_s = math.inf if robot else POLL_S
    while not loop.finished:
        wait_s = min(max(loop.due - time.monotonic(), 0), longest_wait_s)
        ready, _, _ = select.select(robot if bridge.closed else [*robot, bridge], [], [], wait_s)
        if not robot or any(each in ready for each in robot):
            loop.receive()
        if bridge in ready:
            for message in bridge.receive():
                loop.handle(message)
        if (wall_s := time.monotonic()) >= loop.due:
            if stop.received or bridge.closed:
                loop.supervisor.shutdown(loop.now)
            loop.tick()
            if not watchdog.beat(wall_s, handover.commanding):
                loop.supervisor.respond(WATCHDOG_GONE, loop.now)


if __name__ == "__main__":
    serve(Channel(socket.socket(fileno=int(sys.argv[1]))))
