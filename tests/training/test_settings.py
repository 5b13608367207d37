from pathlib import Path

import pytest
import yaml

from bcamp.cli import main
from bcamp_training import overrides, settings


def shown(capsys, *words):
    assert main(["train", "--show", *map(str, words)]) == 0
    return capsys.readouterr().out


def test_the_command_line_overrides_a_file_which_overrides_the_preset(tmp_path, capsys):
    file = tmp_path / "mine.yaml"
    file.write_bytes(b"\xef\xbb\xbfseed: 3\r\nlearner:\r\n  epochs: 7\r\n  learning_rate: 3e-4\r\n")
    values = yaml.safe_load(
        shown(capsys, "--preset", "paper", "--settings", file, "--set", "learner.epochs=9")
    )
    assert values["seed"] == 3
    assert [values["learner"][key] for key in ("epochs", "learning_rate", "discount")] == [9, 3e-4, 0.998]


@pytest.mark.parametrize("preset", ["default", "paper", "large"])
def test_shown_settings_read_back_the_same(preset, tmp_path, capsys):
    (tmp_path / "all.yaml").write_text(shown(capsys, "--preset", preset))
    assert overrides.change(settings.Settings(), tmp_path / "all.yaml") == overrides.preset(preset)


def test_the_example_for_a_cpu_keeps_the_papers_method():
    example = Path(__file__).parents[2] / "examples/paper_on_a_cpu.yaml"
    task = overrides.change(overrides.preset("paper"), example).task
    assert task.u_cmd and not (task.sequencer or task.labelled_prior or any(task.penalties.values()))
    others = {name for name, weight in task.rewards.items() if weight and not name.startswith("paper_")}
    assert others == {"style", "righting"}


def test_a_robot_file_centres_only_what_it_gives(tmp_path, capsys):
    (tmp_path / "robot.yaml").write_text("payload: 4\ndelay: 0.012\n")
    variation = yaml.safe_load(shown(capsys, "--robot", tmp_path / "robot.yaml"))["task"]["variation"]
    assert variation["payload"] + variation["delay"] == pytest.approx([3.3, 4.7, 0.007, 0.017])
    assert tuple(variation["friction"]) == settings.Variation().friction


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--set learner.epocs=3", "did you mean 'epochs'"),
        ("--set learner.discount=2", "learner.discount"),
        ("--set task.kp=.nan", "task.kp"),
        ("--set task.variation.friction=[1,0.5]", "[low, high]"),
        ("--set task.mix.jupm=1", "did you mean 'jump'"),
        ("--set task.mix={walk:0}", "mix"),
        ("--set task.skills=[{name:x}]", "task.skills"),
        ("--set epochs", "NAME=VALUE"),
        ("--envs 16 --set learner.minibatches=999", "minibatches"),
        ("--steps many", "steps"),
        ("--preset papre", "did you mean 'paper'"),
        ("--settings absent.yaml", "absent.yaml"),
        ("--resume absent", "last.pt"),
    ],
)
def test_a_bad_setting_gives_one_line(words, cause, capsys):
    assert main(["train", "--show", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
