"""The commands that open a viewer, as processes, seen through the overlay's websocket."""

import contextlib
import json
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from websockets.sync.client import connect

from bcamp.cli import main

PATIENCE_S = 120
BAG = str(Path(__file__).parents[2] / "released/bag")


@contextlib.contextmanager
def viewing(*words):
    """Gives a function that waits for a state of the overlay that has some text, and returns it."""
    command = [sys.executable, "-m", "bcamp", *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={"PATH": ""})
    give_up = threading.Timer(PATIENCE_S, process.kill)  # the simulator outlives a viewer that fails
    give_up.start()
    try:
        port = next(
            found[1] for line in process.stdout if (found := re.search(r"http://127.0.0.1:(\d+)", line))
        )
        assert f"ssh -N -L {port}:127.0.0.1:{port} " in process.stdout.readline()
        with connect(
            f"ws://127.0.0.1:{port}/overlay", proxy=None, ping_interval=None, close_timeout=0
        ) as page:
            yield lambda text: json.loads(next(state for state in page if text in state))
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=PATIENCE_S)  # ends only when a companion has gone too
    finally:
        give_up.cancel()
        process.kill()


def test_play_alone_shows_a_walking_robot():
    with viewing("play", "--port", 0) as state:
        assert state("walk  0.5 m/s")["sticks"]


def test_play_replays_a_bag():
    with viewing("play", BAG, "--port", 0) as state:
        assert state("timeline")["timeline"]["duration_s"] == pytest.approx(4.3, abs=0.1)


def test_the_simulator_can_only_be_watched():
    with viewing("sim", "--port", 0, "--viewer-port", 0, "--scene", "ledge") as state:
        assert set(state("limp")) == {"status"}


def test_motions_shows_its_clips():
    pytest.importorskip("pinocchio")
    with viewing("motions", "shipped", "--only", "jump*", "--view", "--port", 0) as state:
        assert state("jump")["timeline"]["playing"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["play", BAG, "a.onnx"], "alone"),
        (["play", "a.onnx", "b.onnx", "c.onnx"], "up to 2"),
        (["play", "--port", "70000"], "65535"),
        (["play", "--script", "a.yaml"], "--output"),
        (["play", "missing.mcap", "--port", "0"], "missing.mcap"),
        (["eval", "--scene", "stairs", "--suite", "full"], "leave --suite and --behavior out"),
    ],
)
def test_mistakes_are_named(capsys, words, message):
    assert main(words) == 2
    assert message in capsys.readouterr().err
