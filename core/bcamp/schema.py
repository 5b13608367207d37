"""Typed records, and the reading of the YAML files in which users write them."""

import difflib
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import yaml

from bcamp.errors import UserError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16


class Record(pydantic.BaseModel):
    """Immutable and finite. An unknown key is an error that suggests the nearest known one."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _name_misspelt_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", str(key), list(cls.model_fields)))
        return data


R = TypeVar("R", bound=pydantic.BaseModel)


def unknown(kind: str, name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    return f"unknown {kind} {name!r}; {hint}"


def validate(record: type[R], data: Any, source: object) -> R:
    """`data` as a `record`, or a one-line error that starts with `source`."""
    try:
        return record.model_validate(data)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        reason = first["msg"].removeprefix("Value error, ")
        if isinstance(first["input"], str | int | float):
            reason += f", not {str(first['input'])[:40]!r}"
        raise UserError(f"{source}: {where + ': ' if where else ''}{reason}") from None


class _Loader(yaml.SafeLoader):
    """Refuses what would be silently wrong or slow: repeated keys, aliases, tags and deep nesting."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        if isinstance(event, yaml.AliasEvent) or event.tag or self.depth > MAX_DEPTH:
            problem = f"aliases, tags and nesting deeper than {MAX_DEPTH} are not supported"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse_yaml(text: bytes | str, source: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UserError(f"{source}: {line}{error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{source}: not readable as YAML in UTF-8: {error}") from None


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file. An empty file is an empty mapping."""
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise UserError(f"{path}: larger than the limit of {MAX_BYTES // 1024} KiB")
    data = parse_yaml(text, path)
    if data is not None and not isinstance(data, dict):
        raise UserError(f"{path}: expected `key: value` lines")
    return data or {}
