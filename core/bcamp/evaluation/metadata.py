"""Changing the needs in a policy file, and nothing else in it."""

import json
from collections.abc import Mapping

import onnxruntime as ort

from bcamp.behaviors import Needs
from bcamp.errors import UserError
from bcamp.policy import Policy
from bcamp.runtime.policy_info import METADATA_KEY

# The numbers of ModelProto.metadata_props in onnx.proto, and of the two fields of each of its entries
METADATA_FIELD, KEY_FIELD, VALUE_FIELD = 14, 1, 2
LENGTH_DELIMITED = 2  # protobuf's wire type


def with_needs(policy: Policy, needs: Mapping[str, Needs]) -> bytes:
    """The policy's file, in which these behaviors have these needs.

    An entry of the metadata is a field at the top of the file, so no length around it has to change.
    """
    data = policy.path.read_bytes()
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL  # it is never run
    options.intra_op_num_threads = 1
    session = ort.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    text = session.get_modelmeta().custom_metadata_map[METADATA_KEY]
    fields = json.loads(text)
    for behavior in fields["behaviors"]:
        if behavior["name"] in needs:
            behavior["needs"] = needs[behavior["name"]].model_dump(mode="json")
    if data.count(old := _entry(text)) != 1:
        raise UserError(f"{policy.path}: its metadata is not stored as bcamp writes it; export it again")
    return data.replace(old, _entry(json.dumps(fields, separators=(",", ":"))))


def _entry(text: str) -> bytes:
    key, value = _field(KEY_FIELD, METADATA_KEY.encode()), _field(VALUE_FIELD, text.encode())
    return _field(METADATA_FIELD, key + value)


def _field(number: int, content: bytes) -> bytes:
    return _varint(number << 3 | LENGTH_DELIMITED) + _varint(len(content)) + content


def _varint(number: int) -> bytes:
    """Seven bits to a byte, the lowest first. The top bit says that more follow."""
    more, low = divmod(number, 128)
    return bytes([low + 128]) + _varint(more) if more else bytes([low])
