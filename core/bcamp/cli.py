"""The `bcamp` command. Each subcommand is a module, imported only when it is called.

A command's module has a docstring (its help, with an example), `add_arguments(parser)` and
`run(args) -> int | None`.
"""

import argparse
import importlib
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from bcamp import numerals
from bcamp.errors import UserError

# name: (module, summary)
COMMANDS = {
    "motions": ("bcamp_trajopt.command", "build the motion library by optimal control"),
    "bench motions": ("bcamp_experiments.benchmarks.motions", "time the motion solver beside Crocoddyl"),
    "experiment motions": (
        "bcamp_experiments.papers.motions",
        "4.1: the optimised jump and rear-up",
    ),
    "experiment learning": ("bcamp_experiments.papers.learning", "4.3: the two presets' learning curves"),
    "experiment control": ("bcamp_experiments.papers.control", "4.4: a step, with and without U_cmd"),
    "experiment stand": ("bcamp_experiments.papers.stand", "4.5: the bipedal stand, against plain PPO"),
    "experiment style": ("bcamp_experiments.papers.style", "training with and without the style reward"),
    "experiment energy": ("bcamp_experiments.papers.energy", "power: a gait equation against the policy"),
    "experiment snake": ("bcamp_experiments.papers.snake", "the same on an 8-joint snake"),
    "train": ("bcamp_training.commands.train", "train a policy"),
    "learn": ("bcamp_training.commands.learn", "teach a policy the behavior in a file"),
    "export": ("bcamp_training.commands.export", "turn a checkpoint into a policy file"),
    "bench train": ("bcamp_experiments.benchmarks.training", "time training beside bare physics and rsl_rl"),
    "bench peer": ("bcamp_experiments.benchmarks.peer", "train rsl_rl's PPO on our task for a given time"),
    "eval": ("bcamp.commands.eval", "score policy files on fixed trials"),
    "needs": ("bcamp.commands.needs", "measure what each behavior needs, and write it into the policy"),
    "play": ("bcamp.commands.play", "drive a policy or replay a bag in the browser, or make a film"),
    "sim": ("bcamp.commands.sim", "serve a simulated A1 on the robot's UDP protocol"),
    "report": ("bcamp.commands.report", "turn bags into a page of figures and charts"),
    "bench report": ("bcamp_experiments.benchmarks.report", "time the report of a long bag beside rosbags"),
    "calibrate": ("bcamp.commands.calibrate", "fit a robot file to a recording of your A1"),
    "doctor": ("bcamp.commands.doctor", "check the install, a policy, the gamepad and the link"),
    "bench faults": ("bcamp_experiments.benchmarks.faults", "compare the responses to each fault"),
    "bench runtime": ("bcamp_experiments.benchmarks.runtime", "time a policy step, and the loop through ROS"),
    "import-policy": ("bcamp.commands.import_policy", "import an actor that was trained elsewhere"),
}

# importable module: the extra that installs it
EXTRAS = {
    "casadi": "trajopt",
    "sdl2": "gamepad",
    "pinocchio": "trajopt",
    "matplotlib": "trajopt",
    "scipy": "trajopt",
    "threadpoolctl": "trajopt",
    "mjbatch": "training",
    "numba": "training",
    "onnx": "import",
    "pybullet": "pybullet",
    "rosbags": "bags-bench",
    "imageio_ffmpeg": "video",
    "onnxscript": "training",
    "tensorboard": "training",
    "torch": "training",
    "jax": "mjx",
    "rsl_rl": "bench",
    "tensordict": "bench",
}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return dispatch(list(sys.argv[1:] if argv is None else argv))
    except UserError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except ModuleNotFoundError as error:
        extra = EXTRAS.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        message = f"{error.name} is not installed; in a clone of bcamp, run: pip install '.[{extra}]'"
    except MemoryError:
        message = "out of memory; close other programs, or give this command less to do at once"
    except KeyboardInterrupt:
        return 130
    print("bcamp:", " ".join(message.split()), file=sys.stderr)
    return 2


class _Parser(argparse.ArgumentParser):
    """Raises `UserError`, and reads the options of `type=int` and `type=float` as files' numbers are read."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.register("type", int, _option_type(numerals.read_whole_number))
        self.register("type", float, _option_type(_read_real))

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see `{self.prog} --help`)")


def _read_real(text: str) -> float:
    return math.inf if text == "inf" else float(numerals.read_number(text))


def _option_type(read: Callable[[str], float]) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            return read(text)
        except (ValueError, OverflowError) as error:  # argparse would drop the reason
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def dispatch(words: list[str]) -> int:
    for name, (module_name, _) in COMMANDS.items():
        length = len(name.split())
        if words[:length] == name.split():
            module = importlib.import_module(module_name)
            parser = _Parser(
                f"bcamp {name}",
                description=module.__doc__,
                formatter_class=argparse.RawDescriptionHelpFormatter,
            )
            module.add_arguments(parser)
            return module.run(parser.parse_intermixed_args(words[length:])) or 0
    if words == ["--version"]:
        from importlib import metadata  # slow to import

        print("bcamp", metadata.version("bcamp"))
    elif not words or words[-1] in ("-h", "--help"):
        print("usage: bcamp COMMAND [--help]\n")
        for name, (_, summary) in COMMANDS.items():
            print(f"  {name:19} {summary}")
    else:
        raise UserError(f"no command {words[0]!r}; the commands are {', '.join(COMMANDS)}")
    return 0
