"""A behavior file that leaves its keys out gets them from its clips."""

from dataclasses import replace

import numpy as np
import pytest

from bcamp import behaviors, robots
from bcamp.errors import UserError
from bcamp_training import settings
from bcamp_training.describe import describe

A1 = robots.load()
OTHERS = settings.TaskSettings().by_slot


@pytest.fixture
def described(clips, tmp_path):
    """Describes a file with nothing but `keys`, from the shipped clips of the given names."""

    def from_clips(*names, keys="", change=lambda clip: clip):
        (tmp_path / "mine.yaml").write_text(f"behavior: mine\n{keys}")
        chosen = [change(clip) for clip in clips if clip.label.name in names]
        mine = [replace(clip, label=clip.label.model_copy(update={"behavior": "mine"})) for clip in chosen]
        return describe(behaviors.read(tmp_path / "mine.yaml", A1), mine, OTHERS)

    return from_clips


def test_one_clip_is_a_tracked_move_with_its_clock(described):
    flip = described("backflip")
    assert (flip.kind, flip.id, flip.tracked, flip.mirror, flip.tilt_limit) == ("move", 16, True, None, 3.15)
    assert (flip.move.duration_s, flip.move.take_off_s) == (1.5, 0.48)
    assert flip.needs.power > A1.datasheet.power.guard_w


def test_a_flight_without_torques_is_taken_to_pass_the_power_guard(described):
    turn = described("jump_turn", change=lambda clip: replace(clip, torque=0 * clip.torque))
    assert turn.needs.power > A1.datasheet.power.guard_w


def test_a_lopsided_skill_gets_a_mirror_image_with_an_id_of_its_own(described):
    shake = described("shake_up", "shake_hold", keys="id: 17")
    assert (shake.kind, shake.hold.feet, shake.stride) == ("hold", ("FL", "RR", "RL"), None)
    mirror = shake.mirrored()
    assert (mirror.name, mirror.id, set(mirror.hold.feet)) == ("mine_mirrored", 16, {"FR", "RR", "RL"})
    assert described("jump_turn").mirror.id == 17


def test_a_pose_on_one_end_steps_to_keep_its_balance(described):
    stand = described("handstand_up", "handstand_hold")
    assert (stand.hold.march, stand.stride.touchdown, stand.mirror) == (True, {"FR": 0, "FL": 0.5}, None)
    assert (stand.hold.pitch, stand.command_default[3]) == pytest.approx((1.4, 0.49), abs=0.02)


def test_a_gait_takes_its_stride_and_its_range_from_its_clips(described):
    trot = described("trot_x0.5", "trot_x1", "trot_x2")
    assert (trot.kind, trot.stride.touchdown, trot.mirror) == (
        "gait",
        {"FR": 0, "FL": 0.5, "RR": 0.5, "RL": 0},
        None,
    )
    assert trot.stride.frequency_at(1.5) == pytest.approx(1.9 + 0.42 * 1.5, abs=0.01)
    assert trot.stride.duty_at(1.5) == pytest.approx(0.6 - 0.07 * 1.5, abs=0.04)
    assert (trot.command_min[0], trot.command_max[0]) == (-0.3, 2)


def test_a_gallop_has_two_leads(described):
    def left_lead(clip):
        contact = clip.contact.copy()
        contact[:-1, 1::2] = np.roll(contact[:-1, 1::2], 5, axis=0)
        return replace(clip, contact=contact)

    assert described("bound_x1.5").mirror is None
    assert described("bound_x1.5", change=left_lead).mirror


def test_the_files_own_keys_go_first(described):
    assert described("leap", keys="tilt_limit: 0.9").tilt_limit == 0.9


@pytest.mark.parametrize(
    ("names", "keys", "cause"),
    [
        ((), "", "no clips of mine"),
        (("leap", "backflip"), "", "a move follows one clip"),
        (("shake_hold",), "", "a hold needs a motion from a stand"),
        (("leap",), "move: {duration_s: 1}", "lasts 1.56 s"),
        (("rear_up",), "", "ends at 0.0 m/s and 78 degrees"),
        (("jump_h0.5_x1.5",), "", "begins at 1.5 m/s"),
        (("stand_h0.3",), "kind: gait", "give its `stride`"),
    ],
)
def test_clips_that_do_not_make_a_behavior_are_explained(described, names, keys, cause):
    with pytest.raises(UserError, match=cause):
        described(*names, keys=keys)
