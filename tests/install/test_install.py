"""bcamp as pip installs it outside the checkout, with no torch and no ROS."""

import http.client
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from websockets.sync.client import connect

ROOT = Path(__file__).parents[2]
PIP = ("-m", "pip", "--quiet", "--disable-pip-version-check")


def run(*command, cwd, check=True):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert not (check and result.returncode), result.stderr
    return result


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with an empty environment, and a repository of the working tree as it is now."""
    home = tmp_path_factory.mktemp("user")
    run(sys.executable, "-m", "venv", "venv", cwd=home)
    packages = ("core", "experiments", "trajopt", "training")
    for name in packages:
        shutil.copytree(ROOT / name, home / "source" / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, home / "source")
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    commit = (*author, "commit", "--no-gpg-sign", "-m", "Test")
    for words in (("init",), ("add", "."), commit):
        run("git", *words, cwd=home / "source")
    return home


@pytest.fixture(scope="module", params=["wheel", "git"])
def bcamp(request, home):
    python, source = home / "venv/bin/python", f"git+{(home / 'source').as_uri()}"
    if request.param == "wheel":
        run(python, *PIP, "wheel", "--no-deps", "./source", cwd=home)
        (source,) = home.glob("bcamp-*.whl")
    # The wheel brings the dependencies, and for that uv is much the faster.
    fast = request.param == "wheel" and (ROOT / ".venv-tools/.made").exists()
    installer = (ROOT / "scripts/install", python) if fast else (python, *PIP, "install", "--no-compile")
    run(*installer, "-c", ROOT / "requirements/lock.txt", source, cwd=home)
    yield lambda *words, check=True: run(home / "venv/bin/bcamp", *words, cwd=home, check=check)
    run(python, *PIP, "uninstall", "--yes", "bcamp", cwd=home)


def test_eval_runs_the_shipped_policy_with_no_torch_or_ros(bcamp, home):
    present = "import importlib.util as u; print([n for n in ('torch', 'rclpy', 'casadi') if u.find_spec(n)])"
    assert run(home / "venv/bin/python", "-c", present, cwd=home).stdout == "[]\n"
    (report,) = json.loads(bcamp("eval", "--only", "tracking", "--json").stdout)["policies"]
    assert Path(report["path"]).is_relative_to(home / "venv")
    assert report["figures"]["speed_error"]["met"]


def test_play_serves_a_walking_robot(bcamp, home):
    command = [home / "venv/bin/bcamp", "play", "--port", "0", "--headless"]
    with subprocess.Popen(command, cwd=home, env={}, stdout=subprocess.PIPE, text=True) as play:
        try:
            address = play.stdout.readline().split("http://")[1].strip()
            connection = http.client.HTTPConnection(address)
            connection.request("GET", "/")
            assert b'id="sticks"' in connection.getresponse().read()
            with connect(f"ws://{address}/overlay", proxy=None, close_timeout=0) as page:
                assert any("walk  0.5 m/s" in state for state in page)
        finally:
            play.kill()


def test_doctor_passes_and_says_what_is_absent(bcamp):
    results = json.loads(bcamp("doctor", "--json").stdout)
    assert [results[name]["result"] for name in ("install", "policy", "ros")] == ["ok", "ok", "absent"]


@pytest.mark.parametrize(
    ("words", "cure"),
    [(["train"], "[training]"), (["motions"], "[trajopt]"), (["bench", "runtime"], "clone")],
)
def test_what_is_missing_is_one_line(bcamp, words, cure):
    result = bcamp(*words, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and cure in result.stderr
