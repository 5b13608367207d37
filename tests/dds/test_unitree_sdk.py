"""Code that is not ours drives the simulated Go2. It has a CycloneDDS of its own, and so a process."""

import json
import subprocess
import sys
import time
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest

from bcamp import robots
from bcamp.sim.engine import DT
from bcamp.sim.server import Server
from bcamp.sim.simulated_robot import SimulatedRobot
from bcamp.wire.go2.handover import Api
from bcamp.wire.transport import DdsLink

LINK = DdsLink("lo", 0)  # the SDK's only domain
PEER = Path(__file__).with_name("unitree_peer.py")


@pytest.mark.skipif(not find_spec("unitree_interface"), reason="far-unitree-sdk has no wheel for this Python")
def test_unitrees_sdk_stands_the_simulated_go2_up_and_answers_our_switcher(cleanup):
    from bcamp.wire.go2.dds import Participant
    from bcamp.wire.go2.transport import MotionSwitcher

    sim = SimulatedRobot(robots.load("go2"), built_in=True)
    sim.built_in.serve(Api.RELEASE, "{}", -1.0)  # which this wrapper leaves to its user
    sim.built_in.hung = True  # so that every answer is the SDK's
    server = Server(sim, 0, dds=LINK)
    cleanup.callback(server.close)
    switcher, answers = MotionSwitcher(cleanup.enter_context(closing(Participant(LINK)))), set()
    peer = cleanup.enter_context(subprocess.Popen([sys.executable, PEER], stdout=subprocess.PIPE, text=True))
    cleanup.callback(peer.kill)
    while peer.poll() is None:
        server.step()
        if sim.engine.steps % 10 == 0:
            switcher.ask(Api.RELEASE if answers else Api.CHECK)
            answers.update(switcher.answers())
        time.sleep(DT)
    assert peer.returncode == 0
    read_by_the_sdk = json.loads(peer.stdout.read().splitlines()[-1])
    assert read_by_the_sdk == pytest.approx(sim.truth().joint_pos, abs=0.25)
    for _ in range(300):
        server.step()
    truth = sim.truth()
    assert truth.position[2] > 0.27 and truth.tilt < 0.1 and all(truth.foot_contact)
    assert {(api, code) for api, code, _ in answers} == {(Api.CHECK, 0), (Api.RELEASE, 0)}
