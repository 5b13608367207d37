"""Writing a checkpoint's policy as one ONNX graph, made from the very modules that were trained."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor

from bcamp.behaviors import Behavior
from bcamp.errors import UserError
from bcamp.files import write_atomically
from bcamp.robots import JOINT_NAMES
from bcamp.runtime.policy_info import FORMAT, METADATA_KEY, PolicyInfo, SelfCheck
from bcamp_training.branching import skip_unused_branches
from bcamp_training.checkpoint import Checkpoint
from bcamp_training.policy.graph import INPUTS, PolicyGraph
from bcamp_training.policy.table import Table
from bcamp_training.settings import CONTROL_DT
from bcamp_training.shortcut import with_shortcut
from bcamp_training.terms import Term
from bcamp_training.tracks import with_paths

TOLERANCE = 1e-3
OPSET, IR_VERSION = 18, 8  # the second is what the first needs, and what older runtimes read
STEPS_PER_BEHAVIOR = 70  # of the trial; enough to leave one hold and get into another
ERRORS_ONLY = 3  # onnxruntime's level of logging
SELF_CHECK_STEP = 10  # by then the history is full


class Call(NamedTuple):
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]


@torch.no_grad()
def export(checkpoint: Checkpoint, path: Path, own_terms: Sequence[Term] = ()) -> float:
    """Writes the policy file. Returns the largest difference between its outputs and torch's."""
    task = checkpoint.settings.task
    graph = PolicyGraph(
        checkpoint.settings, checkpoint.learner["networks"]["actor"], own_terms, checkpoint.tracks
    ).eval()
    calls = _trial(graph, task.trained_behaviors())
    model = _to_onnx(graph, calls[SELF_CHECK_STEP])
    difference = _largest_difference(model, calls)
    if not difference < TOLERANCE:
        raise UserError(
            f"the ONNX graph differs from the trained networks by {difference:.2g}; {path} was not written"
        )
    inputs, outputs = (
        {name: tensor.flatten().tolist() for name, tensor in side.items()} for side in calls[SELF_CHECK_STEP]
    )
    info = PolicyInfo(
        format=FORMAT,
        robot=task.model,
        robot_files=task.model_files,
        joint_names=JOINT_NAMES,
        kp=task.kp,
        kd=task.kd,
        control_dt=CONTROL_DT,
        behaviors=with_paths(task.trained_behaviors(), graph.observer.sequencer.timeline),
        training=checkpoint.provenance() | {"earlier": checkpoint.earlier},
        check=SelfCheck(inputs=inputs, outputs=outputs),
    )
    onnx.helper.set_model_props(model, {METADATA_KEY: info.model_dump_json()})
    write_atomically(path, model.SerializeToString())
    return difference


def _trial(graph: PolicyGraph, behaviors: Sequence[Behavior]) -> list[Call]:
    """Noisy inputs and torch's outputs, along a sequence that passes through every behavior."""
    generator = torch.Generator().manual_seed(0)

    def around(centre: Tensor | Sequence[float], spread: float) -> Tensor:
        return torch.as_tensor(centre) + spread * torch.randn(1, len(centre), generator=generator)

    calls, state = [], torch.zeros(1, graph.state_size)
    for behavior in (*behaviors, behaviors[0]):
        for _ in range(STEPS_PER_BEHAVIOR):
            inputs = {
                "orientation": torch.nn.functional.normalize(around([1.0, 0, 0, 0], 0.1)),
                "gyro": around(torch.zeros(3), 1),
                "joint_pos": around(graph.observer.stand_pose, 0.2),
                "joint_vel": around(torch.zeros(12), 1),
                "command": around(behavior.command_default, 0.2),
                "behavior": torch.tensor([behavior.id]),
                "state": state,
            }
            calls.append(Call(inputs, dict(zip(graph.outputs, graph(**inputs), strict=True))))
            state = calls[-1].outputs["next_state"]
    return calls


def _to_onnx(graph: PolicyGraph, example: Call) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            graph,
            tuple(example.inputs[name] for name in INPUTS),
            input_names=INPUTS,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.ir_version = IR_VERSION
    _drop_stack_traces(model.graph)
    skip_unused_branches(model.graph)
    first_rows = {
        f"{name}.values": [column.numpy() for column in table(torch.zeros(1, dtype=torch.long))]
        for name, table in graph.named_modules()
        if isinstance(table, Table)
    }
    return with_shortcut(model, graph.outputs, first_rows, int(graph.ids[0]), graph.stage_column)


def _drop_stack_traces(graph: onnx.GraphProto) -> None:
    """They hold the exporting machine's paths."""
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
        part.ClearField("metadata_props")


def _largest_difference(model: onnx.ModelProto, calls: list[Call]) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, ERRORS_ONLY
    session, differences = onnxruntime.InferenceSession(model.SerializeToString(), options), []
    for inputs, outputs in calls:
        results = session.run(list(outputs), {name: tensor.numpy() for name, tensor in inputs.items()})
        pairs = zip(results, outputs.values(), strict=True)
        differences += [np.abs(result - wanted.numpy()).max() for result, wanted in pairs]
    return float(np.max(differences))
