from pathlib import Path

import pytest

from bcamp import behaviors, robots
from bcamp.behaviors.files import SHIPPED
from bcamp.errors import UserError

A1 = robots.load()
RELEASED = Path(__file__).parents[1] / "released"


def test_the_shipped_behaviors_keep_their_ids():
    shipped = [behaviors.read(name, A1) for name in behaviors.shipped_names()]
    assert {each.name: (each.keys.id, each.keys.kind) for each in shipped} == {
        "walk": (0, "gait"),
        "jump": (1, "move"),
        "biped": (2, "hold"),
        "recover": (3, "recover"),
        "pace": (4, "gait"),
        "bound": (5, "gait"),
        "handstand": (6, "hold"),
        "shake": (7, "hold"),
        "backflip": (8, "move"),
        "jump_turn": (9, "move"),
        "leap": (10, "move"),
    }


def test_a_taller_robot_makes_the_same_motions_larger_and_more_slowly(tall_robot):
    tall, slower = robots.load(tall_robot), 1.15**0.5
    walk, jump = (behaviors.read(name, tall).behavior() for name in ("walk", "jump"))
    assert walk.command_max == pytest.approx((4.3 * slower, 0.8 * slower, 2 / slower, 0.33 * 1.15))
    assert walk.stride.frequency_at(slower) == pytest.approx((1.9 + 0.42) / slower)
    assert walk.stride.duty_at(slower) == pytest.approx(0.53)
    assert jump.move.duration_s == pytest.approx(0.99 * slower)
    usual = behaviors.read("jump", A1).behavior().needs
    assert jump.needs.power_at(0, 0.5 * 1.15) == pytest.approx(usual.power_at(0, 0.5) * tall.scale.power)


def test_a_file_that_names_no_robot_is_taken_as_it_is(tall_robot, tmp_path):
    (tmp_path / "mine.yaml").write_text((SHIPPED / "jump.yaml").read_text().replace("written_for: a1", ""))
    assert behaviors.read(tmp_path / "mine.yaml", robots.load(tall_robot)).behavior().command_max[3] == 0.7


def test_a_released_motion_file_has_motions_alone():
    file = behaviors.read(RELEASED / "handstand_motion.yaml", A1)
    assert (file.name, file.keys.kind, len(file.motions)) == ("handstand", None, 3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("kind: move", "kind: hold", "`kind: hold` and the key `hold` go together"),
        ("kind: move", "", "kind"),
        ("tilt_limit", "tilt_limt", "did you mean 'tilt_limit'"),
        ("take_off_s: 0.39", "take_off_s: 1.39", "before the end"),
        ("[0, 0, 0, 0.50]", "[0, 0, 0, 0.9]", "outside its range"),
        ("written_for: a1", "written_for: a2", "written_for"),
        ("format: 2", "format: 3\nnovelty: 1", "needs a newer bcamp"),
    ],
)
def test_a_mistake_in_a_behavior_file_is_named(old, new, cause, tmp_path):
    (tmp_path / "mine.yaml").write_text((SHIPPED / "jump.yaml").read_text().replace(old, new))
    with pytest.raises(UserError, match=cause):
        behaviors.read(tmp_path / "mine.yaml", A1).behavior()
