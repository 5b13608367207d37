"""Driving from the page, in a real browser."""

import shutil

import numpy as np
import pytest

from bcamp.evaluation.trace import States
from bcamp.metrics import jumps
from bcamp.policy import Policy
from bcamp.runtime.policy_info import SHIPPED_POLICY
from bcamp.sim import Conditions, scenes
from bcamp.viewer.driving import Driving

STEP_S = 0.03
MARKUP = "<img src=x onerror=window.hacked=1>{window.hacked=1}**b**"


def pass_time(view, seconds):
    """The first robot's state after each step."""
    frames = []
    for _ in range(round(seconds / STEP_S)):
        view.advance(STEP_S)
        frames.append(view.controls[0].player.engine.frame.copy())
    return States(np.array(frames), view.controls[0].player.engine.robot)


def test_keys_drive_up_the_stairs_and_a_button_fires_a_jump(viewer, show, browser):
    view = Driving(viewer, [Policy()], scenes.load("stairs:0.17"), Conditions())
    page, (controls,) = show(view), view.controls
    browser.press("w", "W", "w")
    page.until(lambda: controls.velocity[0] == 0.75)
    while pass_time(view, STEP_S)[-1].x < 3.5:
        assert controls.player.time_s < 10
    page.shows("walk  0.75 m/s")
    browser.press("x")
    page.until(lambda: not controls.velocity.any())
    top = pass_time(view, 1)[-1]
    assert top.feet[:, 2] == pytest.approx([6 * 0.17] * 4, abs=0.005) and top.level
    page.shows(f"{top.height:.2f}", ".readout")

    for _ in range(2):
        browser.click("jump")
        page.until(lambda: controls.player.loop.pilot.behavior.name == "jump")
        states = pass_time(view, 2.4)
        assert len(jumps(STEP_S * np.arange(80), states.height, states.airborne)) == 1
    assert controls.player.events == []

    asked = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    own = f"http://127.0.0.1:{viewer.port}/"
    assert own in asked and all(url.startswith((own, "data:", "blob:")) for url in asked)
    assert not [entry for entry in browser.seen("Log.entryAdded") if entry["entry"]["level"] == "error"]


def test_two_policies_take_the_sticks_and_the_panel_on_a_phone(viewer, show, browser, tmp_path):
    browser.resize(390, 800)
    other = Policy(shutil.copy(SHIPPED_POLICY, tmp_path / f"{MARKUP}.onnx"))
    view = Driving(viewer, [Policy(), other], scenes.load("flat"), Conditions(), stroll=True)
    page = show(view)
    assert pass_time(view, 1.5).x[-1] > 0.4
    page.shows(f"{MARKUP}.onnx: walk  0.5 m/s")
    page.shows(MARKUP, ".readout:nth-child(2)")
    assert browser.run("window.hacked ?? document.querySelector('img[src=x]')") is None
    assert browser.run("document.documentElement.scrollWidth") == 390

    browser.click("flat")
    browser.click("kerbs")
    page.shows("scene kerbs")
    engines = [controls.player.engine for controls in view.controls]
    assert [engine.terrain.name for engine in engines] == ["kerbs"] * 2

    mass = engines[0].model.body_mass.sum()
    browser.run("[...document.querySelectorAll('input[type=text]')].find((e) => e.value === '0').focus()")
    browser.run("document.activeElement.select()")
    browser.call("Input.insertText", text="3")
    page.until(lambda: engines[1].conditions.payload == 3)
    assert engines[1].model.body_mass.sum() == pytest.approx(mass + 3)

    browser.click("left")
    page.until(lambda: all(engine.qvel[1] > 1.3 for engine in engines))

    browser.mouse("mousePressed", "#move", 0.5, 0.25)
    page.until(lambda: view.controls[1].velocity.any())
    assert view.controls[0].velocity == pytest.approx([0.75, 0, 0], abs=0.03)
    browser.open("about:blank")  # with the stick still held
    page.until(lambda: not view.controls[0].velocity.any())
