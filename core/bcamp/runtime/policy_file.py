"""Opening, checking and stepping a policy file. The contract is in docs/policy-file.md."""

import hashlib
import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime as ort

from bcamp import robots
from bcamp.behaviors import Behavior, home_of
from bcamp.errors import UserError
from bcamp.robots import JOINT_NAMES, Robot
from bcamp.runtime import migrations
from bcamp.runtime.policy_info import FORMAT, METADATA_KEY, PolicyInfo, shipped_policy
from bcamp.runtime.progress import GraphOutput, Progress, ProgressSource, Timetable
from bcamp.schema import unknown, validate

MAX_BYTES = 256 * 2**20
CHECK_TOLERANCE = 1e-3
# The widths of the inputs that change at every step, in the order of `Policy.step`'s arguments.
MEASURED = {"orientation": 4, "gyro": 3, "accel": 3, "joint_pos": 12, "joint_vel": 12, "command": 4}
OPTIONAL_TENSORS = {"accel", "progress"}
ZIP_SIGNATURE = b"PK\x03\x04"  # with which torch's files and NumPy's archives begin

Vector = np.ndarray | Sequence[float]


class Policy:
    """A checked policy file and its state. Every joint array here is in the order of `robots.JOINT_NAMES`.

    `robot` is the one that it is to drive, if that is already decided; a file made for another is refused.
    Without a path, it is the policy that ships for that robot.
    """

    def __init__(self, path: Path | str | None = None, robot: Robot | None = None) -> None:
        self.path = path = shipped_policy(robot) if path is None else Path(path)
        data = _read_bytes(self.path)
        self.sha256 = hashlib.sha256(data).hexdigest()
        self._session = _open(data, path)
        self.info = _read_info(self._session, path)
        made_for = robots.restore(self.info.robot, self.info.robot_files, path)
        if robot and not robot.is_same_model(made_for):
            raise UserError(_wrong_robot(path, made_for, robot))
        self.robot = robot or made_for
        self.home = home_of(self.info.behaviors)

        names = self.info.joint_names
        self._reordered = names != JOINT_NAMES
        self._to_file = np.array([JOINT_NAMES.index(name) for name in names])
        self._from_file = np.argsort(self._to_file)
        self.kp = np.broadcast_to(self.info.kp, 12)[self._from_file]
        self.kd = np.broadcast_to(self.info.kd, 12)[self._from_file]
        self._behaviors = {key: each for each in self.info.behaviors for key in (each.name, each.id)}
        self._bind()
        self._check()
        self._progress_source = self._find_progress()
        self.reset()

    def reset(self) -> None:
        self._state[:] = 0
        self._progress_source.reset()
        self.progress = Progress(self.home, 0.0)  # as of the last step

    def step(
        self,
        orientation: Vector,
        gyro: Vector,
        accel: Vector,
        joint_pos: Vector,
        joint_vel: Vector,
        command: Vector,
        behavior: int,
    ) -> tuple[np.ndarray, np.ndarray]:
        """New arrays: the joint targets, and the estimate of trunk height and trunk-frame velocity.

        The command is used as given; see `clamp`. A non-finite input gives NaN and leaves the state alone.
        """
        if self._reordered:
            joint_pos, joint_vel = np.take(joint_pos, self._to_file), np.take(joint_vel, self._to_file)
        np.concatenate((orientation, gyro, accel, joint_pos, joint_vel, command), out=self._measured)
        if not math.isfinite(self._measured.dot(self._measured)):
            return np.full(12, np.nan), np.full(4, np.nan)
        self._behavior[0] = behavior
        self._session.run_with_iobinding(self._binding)
        self._state[...] = self._next_state
        self.progress = self._progress_source.after_step(self._behaviors.get(behavior, self.home))
        target = self._target[self._from_file] if self._reordered else self._target
        return target.astype(float), self._estimate.astype(float)

    def has(self, behavior: str | int) -> bool:
        return behavior in self._behaviors

    def behavior(self, name_or_id: str | int) -> Behavior:
        if name_or_id not in self._behaviors:
            names = [each.name for each in self.info.behaviors]
            raise UserError(f"{self.path.name}: {unknown('behavior', str(name_or_id), names)}")
        return self._behaviors[name_or_id]

    def clamp(self, command: Vector, behavior: str | int) -> np.ndarray:
        """`command` within the behavior's range. An entry that is not finite takes its default."""
        limits = self.behavior(behavior)
        finite = np.where(np.isfinite(command), command, limits.command_default)
        return np.minimum(np.maximum(finite, limits.command_min), limits.command_max)

    def _bind(self) -> None:
        """Gives the graph fixed buffers, so that a step neither allocates nor converts tensors."""
        shape = {node.name: node.shape for node in self._session.get_inputs()}.get("state", [])
        if len(shape) != 2 or not isinstance(shape[1], int) or shape[1] > MAX_BYTES // 4:
            raise UserError(f"{self.path}: the graph needs an input `state` of a fixed shape 1xS")
        self._measured = np.zeros(sum(MEASURED.values()), np.float32)
        parts = np.split(self._measured, np.cumsum(list(MEASURED.values()))[:-1])
        self._behavior = np.zeros(1, np.int64)
        self._state, self._next_state = np.zeros((2, shape[1]), np.float32)
        self._target, self._estimate = np.zeros(12, np.float32), np.zeros(4, np.float32)
        self._inputs: dict[str, np.ndarray] = dict(zip(MEASURED, parts, strict=True))
        self._inputs |= {"behavior": self._behavior, "state": self._state}
        outputs = {
            "joint_target": self._target,
            "next_state": self._next_state,
            "estimate": self._estimate,
            "progress": np.zeros(2, np.float32),
        }
        self._binding = self._session.io_binding()
        self._bind_each(self._session.get_inputs(), self._inputs, self._binding.bind_input)
        self._outputs = self._bind_each(self._session.get_outputs(), outputs, self._binding.bind_output)

    def _bind_each(
        self, nodes: list, buffers: dict[str, np.ndarray], bind: Callable
    ) -> dict[str, np.ndarray]:
        """Returns the buffers that the graph has a tensor for."""
        names = {node.name for node in nodes}
        if wrong := (names ^ set(buffers)) - OPTIONAL_TENSORS:
            raise UserError(
                f"{self.path}: tensors missing or unknown: {', '.join(sorted(wrong))}; export it again"
            )
        bound = {name: array for name, array in buffers.items() if name in names}
        for name, array in bound.items():
            shape = [1] if name == "behavior" else [1, array.size]
            bind(name, "cpu", 0, array.dtype.type, shape, array.ctypes.data)
        return bound

    def _check(self) -> None:
        check = self.info.check
        try:
            for name, values in check.inputs.items():
                self._inputs[name][...] = values
            self._session.run_with_iobinding(self._binding)
            errors = [np.abs(output - check.outputs[name]).max() for name, output in self._outputs.items()]
        except Exception as failure:  # onnxruntime's exceptions share no base class
            raise UserError(
                f"{self.path}: its self-check does not run ({str(failure)[:160]}); export it again"
            ) from None
        if not (error := np.max(errors)) <= CHECK_TOLERANCE:
            raise UserError(
                f"{self.path}: fails its self-check by {error:.3g}, so it is damaged; export it again"
            )

    def _find_progress(self) -> ProgressSource:
        if "progress" in self._outputs:
            return GraphOutput(self._outputs["progress"], self._behaviors)
        in_state = migrations.SequencerState.find(self.info.training, self._state, self._behaviors)
        return in_state or Timetable(self.info.control_dt)


def _read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UserError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB for a policy file")
    if data.startswith(ZIP_SIGNATURE):
        raise UserError(
            f"{path}: a checkpoint or an actor's weights, not a policy file; "
            "`bcamp export` converts a checkpoint of bcamp's, and `bcamp import-policy` any other"
        )
    return data


def _open(data: bytes, source: object) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # no pool, so nothing spins
    options.enable_mem_reuse = False  # the tensors are so small that planning their reuse is only a cost
    options.log_severity_level = 4  # failures are reported here, in one line
    try:
        return ort.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        if "IR version" in str(error) or "opset" in str(error).lower().replace("missing opset", ""):
            raise UserError(
                f"{source}: needs a newer onnxruntime than {ort.__version__}; upgrade it"
            ) from None
        raise UserError(f"{source}: truncated, or not an ONNX file; copy or export it again") from None


def _read_info(session: ort.InferenceSession, source: object) -> PolicyInfo:
    text = session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
    if text is None:
        raise UserError(f"{source}: an ONNX file but not a bcamp policy; `bcamp import-policy` converts one")
    try:
        fields = json.loads(text)
        if fields["format"] > FORMAT:
            raise UserError(f"{source}: policy format {fields['format']} needs a newer bcamp; upgrade it")
        if fields["format"] == 1:
            fields = migrations.from_format_1(fields)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise UserError(f"{source}: its metadata is damaged; export it again") from None
    info = validate(PolicyInfo, fields, source)
    if sorted(info.joint_names) != sorted(JOINT_NAMES):
        raise UserError(f"{source}: made for another robot; joint_names must be {', '.join(JOINT_NAMES)}")
    if len({key for each in info.behaviors for key in (each.name, each.id)}) != 2 * len(info.behaviors):
        raise UserError(f"{source}: two behaviors share a name or an id; export it again")
    return info


def _wrong_robot(path: object, made_for: Robot, robot: Robot) -> str:
    difference = f"the robot {made_for.name}, not for {robot.name}"
    if made_for.name == robot.name:
        difference = f"another robot named {robot.name}, whose legs differ"
    return f"{path}: made for {difference}; train one for yours with `bcamp train --model`"
