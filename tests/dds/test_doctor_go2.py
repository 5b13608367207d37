"""`bcamp doctor` against the simulated Go2, which advances whenever the doctor waits."""

import json
from types import SimpleNamespace

import pytest

from bcamp import robots
from bcamp.cli import main
from bcamp.commands import doctor
from bcamp.sim.server import Server
from bcamp.sim.simulated_robot import SimulatedRobot
from bcamp.simulated.client import Faults
from bcamp.wire.transport import DdsLink


@pytest.fixture
def sim(monkeypatch, cleanup):
    sim = SimulatedRobot(robots.load("go2"), built_in=True)
    server = Server(sim, 0, dds=DdsLink("lo", 2))
    cleanup.callback(server.close)
    clock = SimpleNamespace(monotonic=lambda: sim.engine.time, sleep=lambda _: server.step())
    monkeypatch.setattr(doctor, "time", clock)
    monkeypatch.setattr(doctor, "PROBE_COMMANDS", 101)
    monkeypatch.setattr(doctor, "DISCOVERY_S", 0.1)
    for check in ("_ros", "_gamepad", "_policy"):
        monkeypatch.setattr(doctor, check, lambda *_: "not tried")
    return sim


def link_result(capsys):
    main(["doctor", "--json", "--model=go2", "--interface=lo", "--domain=2"])
    return "{result}: {detail}".format(**json.loads(capsys.readouterr().out)["link"])


def test_a_go2_is_only_listened_to(sim, capsys):
    result = link_result(capsys)
    assert result.startswith("ok: DDS domain 2 on lo") and "200 ms by its own clock" in result
    assert "battery 90%" in result
    assert sim.built_in.mode and sim.commands == 0


def test_states_that_cannot_be_read_are_not_taken_for_silence(sim, capsys, monkeypatch):
    sim.faults = Faults(states_cut=True)
    assert "does not answer" in link_result(capsys)
    sim.faults = Faults()
    monkeypatch.setattr("bcamp.wire.go2.codec.decode_state", lambda packet: None)
    assert "not in the go2's protocol" in link_result(capsys)
