"""Serve a simulated robot on 127.0.0.1, in real time and on the robot's own protocol.

It starts lying down, and holds its last command when no more arrive. After Ctrl-C it stays until its
controller has laid it down. The viewer shows it in a browser. A Go2 speaks DDS, on the interface lo, and
starts under a controller of its own.

example: bcamp sim --port 8007 --scene stairs
"""

import argparse
import contextlib
import gc
from pathlib import Path

from bcamp import robots
from bcamp.errors import UserError
from bcamp.policy import Policy
from bcamp.schema import read_yaml, validate
from bcamp.signals import StopSignals
from bcamp.sim import Conditions, scenes
from bcamp.sim.server import Server
from bcamp.sim.simulated_robot import NOMINAL, SimulatedRobot
from bcamp.simulated.client import HOST
from bcamp.viewer import address, companion
from bcamp.wire.protocols import protocol_of
from bcamp.wire.transport import LOOPBACK_INTERFACE, ROBOT_PORT, SIMULATED_DOMAIN, DdsLink


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, default=ROBOT_PORT, help="0 picks a free one (default: %(default)s)"
    )
    parser.add_argument("--domain", type=int, help=f"a Go2's DDS domain (default: {SIMULATED_DOMAIN})")
    robots.add_model_option(parser, f"that of --policy, or {robots.DEFAULT}")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="simulate the robot that it was made for")
    parser.add_argument("--headless", action="store_true", help="no viewer")
    address.add_port_option(parser, "--viewer-port")
    scenes.add_scene_option(parser, "the ground")
    parser.set_defaults(scene="flat")
    parser.add_argument(
        "--robot", type=Path, metavar="FILE", help="a robot file, as `bcamp calibrate` writes"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the sensors' noise (default: %(default)s)")
    parser.add_argument(
        "--lockstep", action="store_true", help="wait for a controller that a busy computer holds up"
    )


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.port < 2**16 or args.seed < 0:
        raise UserError("--port goes from 0 to 65535, and --seed from 0 up")
    stop = StopSignals()
    model = robots.chosen_model(args)
    robot = Policy(args.policy, model).robot if args.policy else model or robots.load()
    given = read_yaml(args.robot) if args.robot else {}
    conditions = validate(Conditions, dict(NOMINAL) | given, args.robot)
    if not args.headless:
        address.check_port(args.viewer_port)
    dds = _dds_link(robot, args.domain)
    ground = scenes.load(args.scene)
    simulated = SimulatedRobot(robot, ground, args.seed, conditions=conditions, built_in=bool(dds))
    server = Server(simulated, args.port, args.lockstep, dds)
    print(
        f"simulated {robot.name.upper()} {f'in {dds}, and ' if dds else ''}on {HOST}:{server.port}",
        flush=True,
    )
    where = address.Address(args.viewer_port)
    viewer = companion.beside("bcamp.viewer.simulator:watch", where, robot, args.scene, server.port)
    with contextlib.nullcontext() if args.headless else viewer:
        gc.freeze()
        server.run(lambda: stop.received)


def _dds_link(robot: robots.Robot, domain: int | None) -> DdsLink | None:
    if protocol_of(robot).link_type is DdsLink:
        return DdsLink.on(LOOPBACK_INTERFACE, domain)
    if domain is not None:
        raise UserError(f"the robot {robot.name} speaks UDP; leave --domain out")
    return None
