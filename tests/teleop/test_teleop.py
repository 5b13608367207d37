import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcamp.behaviors import Behavior, released
from bcamp.keys import KEY_NAMES, KEYS, Action, Shortcuts, key_help
from bcamp.wire.remote import BUTTONS as REMOTE_BUTTONS
from bcamp.wire.remote import decode_remote, encode_remote
from bcamp_teleop.keyboard import ACTIONS, Keyboard
from bcamp_teleop.profile import KEYBOARD, SDL, load_profile, sdl_message
from bcamp_teleop.status_lines import hint_line, state_line
from bcamp_teleop.teleop import Refusal, SetBehavior, SetHeight, SetMode, Teleop

DT = 0.04
BEHAVIORS = [
    Behavior.model_validate(keys)
    for keys in (
        released.WALK,
        released.JUMP,
        released.pose(**released.STAND),
        released.RECOVER,
        released.pose("handstand", 16, 1.4, 0.4, ("FR", "FL")),
        released.pose("bow", 17, 0.3, 0.2, ("FR", "FL", "RR", "RL")),
    )
]


class Desk:
    def __init__(self, mode="policy", profile=SDL, **options):
        self.teleop = Teleop({"joy": profile, "other": SDL}, **options)
        self.teleop.set_behaviors(BEHAVIORS)
        self.teleop.on_status(mode, "walk")
        self.now = 0.0

    def send(self, message, seconds=DT, source="joy"):
        """Repeats a message, or silence for None. Returns the requests made meanwhile."""
        requests = []
        for _ in range(round(seconds / DT)):
            self.now += DT
            requests += self.teleop.on_joy(source, *message, self.now) if message else []
            self.operator = self.teleop.tick(self.now)
        return requests

    def hold(self, seconds=DT, **controls):
        return self.send(sdl_message({"left_shoulder": 1} | controls), seconds)

    def tap(self, button, **controls):
        return self.hold(**controls) + self.hold(1.0, **controls, **{button: 1}) + self.hold(**controls)


@pytest.fixture
def desk():
    desk = Desk()
    desk.send(sdl_message({}))
    return desk


def test_without_the_dead_man_only_stop_and_lie_down_work(desk):
    for button in set(SDL.controls()) - {"left_shoulder"}:
        requests = desk.send(sdl_message({button: 1})) + desk.send(sdl_message({}))
        assert requests == {"b": [SetMode("damp")], "back": [SetMode("lie_down")]}.get(button, [])
    desk.send(sdl_message({"left_y": 1}), 1.0)
    assert not desk.operator.driving and not desk.operator.sticks_neutral
    assert desk.operator.velocity == (0, 0, 0)


def test_a_full_stick_ramps_to_a_gentle_speed(desk):
    desk.hold(0.2, left_y=1)
    assert desk.operator.velocity[0] == pytest.approx(0.4)
    desk.hold(2.0, left_y=1, left_x=-1, right_x=1, right_shoulder=1)
    forward, leftward, yaw_rate = desk.operator.velocity
    assert (math.hypot(forward, leftward), leftward / forward, yaw_rate) == pytest.approx((1, -0.5, 1))


@pytest.mark.parametrize(
    ("name", "controls", "speed"),
    [
        ("walk", {"left_y": 1}, 1.0),
        ("walk", {"left_y": 1, "right_shoulder": 1}, 3.0),
        ("walk", {"left_y": -1, "right_shoulder": 1}, -1.5),
        ("walk", {"left_y": 0.09}, 0.0),
        ("biped", {"left_y": 0.55}, 0.175),
    ],
)
def test_the_stick_spans_the_limit_or_the_behaviors_range(name, controls, speed):
    desk = Desk(max_speed=3.0)
    desk.teleop.on_status("policy", name)
    desk.hold()
    desk.hold(2.0, **controls)
    assert desk.operator.velocity[0] == pytest.approx(speed)


@pytest.mark.parametrize("message", [None, sdl_message({"left_y": 1}), ([0.0, 1.0], [0] * 9 + [1])])
def test_release_unplugging_and_short_arrays_end_on_a_zero_and_then_silence(desk, message):
    desk.hold(1.0, left_y=1)
    sent = []
    for _ in range(20):
        desk.send(message)
        sent += [desk.operator.velocity[0]] * desk.operator.driving
    assert sent == sorted(sent, reverse=True) and sent[-1] == 0 and not desk.operator.driving


def test_losing_the_driving_pad_counts_though_another_is_there(desk):
    desk.hold()
    desk.send(sdl_message({}), 1.0, source="other")
    assert not desk.operator.connected


def test_a_long_press_is_one_jump_to_the_apex_that_was_set(desk):
    assert desk.tap("a") == [SetBehavior("jump")]
    assert desk.tap("dpad_up", right_shoulder=1) == []
    assert desk.tap("dpad_down") == [SetHeight(pytest.approx(0.275))]
    desk.teleop.on_status("policy", "biped")
    assert desk.tap("a") == [SetBehavior("jump", pytest.approx(0.525))]
    desk.teleop.on_status("policy", "walk")
    assert desk.tap("dpad_up") + desk.tap("dpad_up") == [SetHeight(pytest.approx(0.325)), SetHeight(0.33)]


def test_one_press_selects_and_shows_a_skill_and_another_starts_it(desk):
    assert desk.tap("start") == [SetMode("policy")]
    for expected in ("handstand", "bow", "handstand"):
        assert desk.tap("dpad_right") == [] and desk.operator.selected == expected
        assert f"| selected: {expected} |" in state_line(desk.teleop, desk.operator, "", "", "")
        assert hint_line(desk.teleop, "", desk.now).startswith(f"B stops | Start starts {expected} |")
        assert desk.tap("start") == [SetBehavior(expected)]
        desk.teleop.on_status("policy", expected)
    assert desk.tap("a") == [SetBehavior("jump")]
    assert desk.tap("dpad_left") + desk.tap("start") == [SetBehavior("bow")]


@pytest.mark.parametrize("lapse", ["dead-man", "unplugged", "mode"])
def test_a_selection_does_not_lie_in_wait(desk, lapse):
    desk.tap("dpad_left")
    if lapse == "mode":
        desk.teleop.on_status("standing", "walk")
        assert "start the policy" in desk.tap("dpad_right")[0].reason
        desk.teleop.on_status("policy", "walk")
    else:
        desk.send(sdl_message({}) if lapse == "dead-man" else None, 0.4)
    assert desk.tap("start") == [SetMode("policy")] and not desk.operator.selected
    assert desk.tap("dpad_right") + desk.tap("start") == [SetBehavior("bow")]  # where the operator left off


def test_the_menu_has_any_number_of_behaviors_and_whatever_turns_the_robot_over():
    walk, jump, *_ = BEHAVIORS
    flip = jump.model_copy(update={"name": "flip", "tilt_limit": 3.15})
    hops = [jump.model_copy(update={"name": f"hop{number}", "id": number}) for number in range(16, 60)]
    twin = hops[1].model_copy(update={"name": "twin", "id": 99, "mirror_of": "hop17"})
    shortcuts = Shortcuts([twin, walk, flip, *hops])
    assert shortcuts.peek(Action.MOVE) is hops[0]
    assert [shortcuts.select(1) for _ in range(46)] == [flip, hops[1], twin, *hops[2:], flip]


@pytest.mark.parametrize(
    ("mode", "button", "expected"),
    [
        ("passive", "start", ["stand_up"]),
        ("standing", "start", ["policy"]),
        ("damping", "dpad_left", ["clear_fault"]),
        ("damping", "right_stick", ["recover"]),
        ("policy", "right_stick", []),
    ],
)
def test_mode_buttons(mode, button, expected):
    assert [request.mode for request in Desk(mode).tap(button)] == expected


def test_a_pad_that_appears_with_controls_held_does_nothing():
    desk = Desk()
    assert desk.hold(1.0, a=1, left_y=1) == [] and not desk.operator.driving
    assert "centre the sticks" in desk.operator.problem


def test_the_buttons_go_by_kind_and_say_when_the_policy_has_none(desk):
    walk, jump, *_ = BEHAVIORS
    renamed = [jump.model_copy(update={"name": "hop", "id": 20}), walk.model_copy(update={"name": "trot"})]
    desk.teleop.set_behaviors(renamed)
    assert desk.tap("x") + desk.tap("a") == [SetBehavior("trot"), SetBehavior("hop")]
    assert desk.tap("y") == [Refusal("this policy has nothing for the first hold")]


def test_a_stick_that_was_deflected_before_the_dead_man_moves_nothing_until_it_has_rested(desk):
    desk.send(sdl_message({"right_x": 1}))
    desk.hold(2.0, right_x=1, left_y=0.55)
    assert desk.operator.velocity == pytest.approx((0.5, 0, 0)) and "centre" in desk.operator.problem
    for passing_through in (0.0, -1.0, 0.0, 1.0):
        desk.hold(0.2, right_x=passing_through)
        assert desk.operator.velocity.yaw_rate == 0 and desk.operator.driving
    desk.hold(0.4)
    desk.hold(0.4, right_x=1)
    assert desk.operator.velocity.yaw_rate == 1 and not desk.operator.problem


# The controls in the order of each driver's axes and buttons, and the one shipped profile that fits, if any.
LAYOUTS = {
    "Xbox, wired": ("LX LY LT RX RY RT HX HY", "A B X Y LB RB Back Start - L3 R3", "xbox"),
    "Xbox, Bluetooth": ("LX LY RX RY RT LT HX HY", "A B - X Y - LB RB - - Back Start - L3 R3", None),
    "8BitDo, D mode": ("LX LY RX RY RT LT HX HY", "B A - Y X - LB RB - - Back Start - L3 R3", None),
    "F710, D mode": ("LX LY RX RY HX HY", "X A B Y LB RB - - Back Start L3 R3", None),
    "Switch Pro": ("LX LY RX RY HX HY", "A B Y X - LB RB - - Back Start - L3 R3", None),
    "PS3": ("LX LY LT RX RY RT", "A B Y X LB RB - - Back Start - L3 R3 - - - -", None),
    "PS5, Sony's driver": ("LX LY LT RX RY RT HX HY", "A B Y X LB RB - - Back Start - L3 R3", "playstation"),
    "PS5, generic HID": ("LX LY RX LT RT RY HX HY", "X A B Y LB RB - - Back Start L3 R3 - -", None),
    "SDL": ("LX LY RX RY LT RT", "A B X Y Back - Start L3 R3 LB RB" + " -" * 10, "sdl"),
}


@pytest.mark.parametrize("profile", ["xbox", "playstation", "sdl"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_pad_works_as_labelled_or_not_at_all(layout, profile):
    axes, buttons, fitting = LAYOUTS[layout]
    desk = Desk(profile=load_profile(profile))

    def press(**controls):
        controls |= {"LT": 1, "RT": 1}  # triggers rest at full scale
        return desk.send([[controls.get(name, 0) for name in row.split()] for row in (axes, buttons)], 1.2)

    requests = press() + press(LB=1) + press(LB=1, A=1) + press(LB=1, LY=1, RX=1)
    velocity = desk.operator.velocity
    requests += press(Back=1) + press(B=1)[:1]
    if profile == fitting:
        assert requests == [SetBehavior("jump"), SetMode("lie_down"), SetMode("damp")]
        assert velocity == (1, 0, 1) and not desk.operator.problem
    else:
        assert (requests, velocity, desk.operator.connected) == ([], (0, 0, 0), False)
        assert f"{len(buttons.split())} buttons do not fit" in desk.operator.problem
        desk.send(None, 0.4)
        assert not desk.operator.problem  # it has been unplugged


def remote(*pressed):
    return decode_remote(encode_remote(*pressed))


@pytest.mark.parametrize("mode", ["passive", "standing", "policy"])
def test_no_chord_of_the_remotes_firmware_does_anything_but_stop(mode):
    for chord in ("start", "L1 start", "L2 start", "L1 L2 start", "L2 A", "L2 X", "L2 Y", "L2 B"):
        desk = Desk(mode, load_profile("unitree"))
        requests = desk.send(remote()) + desk.send(remote(*chord.split()))
        assert requests == ([SetMode("damp")] if "B" in chord else [])


def test_a_trigger_that_is_pulled_through_its_middle_does_not_pass_for_a_stick():
    desk = Desk()
    for trigger in (1.0, 0.5, 0.0, -1.0, 0.0, 1.0):
        desk.hold(right_x=trigger)
    desk.hold(1.0, right_x=1.0)
    assert desk.operator.velocity == (0, 0, 0)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.lists(st.floats() | st.sampled_from([0.0, 1.0, -1.0]), min_size=5, max_size=6),
            st.lists(st.integers(-1, 2) | st.just(1), min_size=21, max_size=21),
        ),
        max_size=10,
    )
)
def test_no_message_gives_a_command_past_the_limit(messages):
    desk = Desk()
    for message in messages:
        desk.hold(0.4)
        desk.send(message, 0.8)
        assert all(math.isfinite(value) and abs(value) <= 1 for value in desk.operator.velocity)


def type_keys(desk, keyboard, text, seconds):
    keyboard.type(text, desk.now)
    return [request for _ in range(round(seconds / DT)) for request in desk.send(keyboard.read(desk.now))]


def test_a_key_drives_while_it_repeats(desk):
    keyboard = Keyboard()
    type_keys(desk, keyboard, "w", 0.6)
    for _ in range(10):
        assert desk.operator.velocity[0] == 1.0
        type_keys(desk, keyboard, "w", 0.08)
    type_keys(desk, keyboard, "", 0.4)
    assert desk.operator.velocity[0] == 0 and desk.operator.driving
    type_keys(desk, keyboard, "x", 0.1)
    assert not desk.operator.driving


def test_keys_press_buttons_and_arrows_are_not_letters(desk):
    keyboard = Keyboard()
    assert type_keys(desk, keyboard, "\x1b[A\x1b[D\x1bOC\x1b[3~", 0.4) == [] and not desk.operator.driving
    assert type_keys(desk, keyboard, "2", 0.4) == [SetBehavior("jump")]
    assert type_keys(desk, keyboard, "4", 0.4) + type_keys(desk, keyboard, "u", 0.4) == [
        SetBehavior("handstand")
    ]
    assert set(type_keys(desk, keyboard, " w", 0.4)) == {SetMode("damp")}


def test_the_keyboards_help_names_this_policys_behaviors():
    entries = key_help(ACTIONS, Shortcuts(BEHAVIORS[:2]))
    assert {"space: STOP (go limp)", "1: walk", "2: jump"} < set(entries)
    assert not any(entry.startswith(("3", "4", "k")) for entry in entries)
    assert "4, then u: start that skill" in key_help(ACTIONS, Shortcuts(BEHAVIORS))
    assert len(KEY_NAMES) == len(KEYS) and KEYS["x"] is Action.LET_GO


def press_as_hinted(device, desk, chord):
    """Presses the buttons that have these labels on the real device."""
    if device == "keyboard":
        return type_keys(desk, Keyboard(), chord.replace("space", " "), 0.2)
    if device == "unitree":
        assert set(chord.split(" + ")) <= set(REMOTE_BUTTONS)
        return desk.send(remote(*chord.split(" + ")))
    controls = {"LB": "left_shoulder", "left": "dpad_left"}
    return desk.send(sdl_message({controls.get(label, label.lower()): 1 for label in chord.split(" + ")}))


@pytest.mark.parametrize("device", ["sdl", "unitree", "keyboard"])
@pytest.mark.parametrize(
    ("mode", "effect", "expected"),
    [
        ("passive", " stands up", "stand_up"),
        ("standing", " starts the policy", "policy"),
        ("policy", " stops", "damp"),
        ("policy", " lies down", "lie_down"),
        ("lying_down", " stops", "damp"),
        ("damping", " clears the fault", "clear_fault"),
    ],
)
def test_a_hint_is_true_for_the_device_in_use(device, mode, effect, expected):
    desk = Desk(mode, KEYBOARD if device == "keyboard" else load_profile(device))
    desk.send(remote() if device == "unitree" else sdl_message({}))
    hints = hint_line(desk.teleop, "tilted" if mode == "damping" else "", desk.now).split(" | ")
    (chord,) = (hint.removesuffix(effect) for hint in hints if hint.endswith(effect))
    assert set(press_as_hinted(device, desk, chord)) == {SetMode(expected)}


def test_hints_follow_the_device_that_was_touched_last_and_its_labels():
    desk = Desk("standing", KEYBOARD)
    assert hint_line(desk.teleop, "", desk.now).startswith("no gamepad")
    desk.send(sdl_message({}))
    for controls, expected in (
        ({}, "space stops | u starts"),
        ({"x": 1}, "circle stops | L1 + Options starts"),
    ):
        desk.teleop.on_joy("other", *sdl_message(controls), desk.now, "playstation")
        assert hint_line(desk.teleop, "", desk.now).startswith(expected)


@pytest.mark.parametrize(("max_speed", "runs"), [(1.0, ""), (3.0, " | Shift runs")])
def test_running_is_offered_only_where_it_is_faster(max_speed, runs):
    desk = Desk(profile=KEYBOARD, max_speed=max_speed)
    desk.send(sdl_message({}))
    expected = (
        f"space stops | w s a d q e move{runs} | 1 walk | 2 jump | 3 biped | 4 c select a skill | l lies down"
    )
    assert hint_line(desk.teleop, "", desk.now) == expected


def test_faults_and_notices_are_shown(desk):
    assert state_line(desk.teleop, desk.operator, "", "", "jump cancelled") == "policy: walk | jump cancelled"
    assert state_line(desk.teleop, desk.operator, "hot", "", "jump cancelled").endswith("FAULT: hot")
