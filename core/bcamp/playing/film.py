"""Pictures of a run, encoded by ffmpeg as a video, an animation or a contact sheet."""

import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import numpy as np

from bcamp.errors import UserError
from bcamp.files import write_atomically

SHEET_COLUMNS = 6


class Format(NamedTuple):
    size: tuple[int, int]
    fps: float
    options: str  # ffmpeg's


_PALETTE = "split[a][b];[a]palettegen=max_colors=48[p];[b][p]paletteuse=dither=none"
FORMATS = {
    ".mp4": Format((960, 540), 25, "-pix_fmt yuv420p -crf 20 -movflags +faststart"),
    ".gif": Format((480, 300), 100 / 6, f"-filter_complex {_PALETTE}"),  # a GIF's delays are in hundredths
    ".png": Format((320, 280), 1, f"-vf tile={SHEET_COLUMNS}x{{rows}}:padding=2 -frames:v 1"),
}


def write_film(
    path: Path, pictures: Iterable[np.ndarray], count: int, size: tuple[int, int], fps: float
) -> None:
    options = FORMATS[path.suffix.lower()].options.format(rows=-(-count // SHEET_COLUMNS))
    source = f"-v error -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {fps} -i -"
    with tempfile.TemporaryDirectory() as folder:
        encoded = Path(folder) / f"film{path.suffix.lower()}"
        command = [imageio_ffmpeg.get_ffmpeg_exe(), *source.split(), *options.split(), encoded]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdin
            ffmpeg.stdin.writelines(picture.tobytes() for picture in pictures)
        if ffmpeg.returncode:
            raise UserError(f"{path}: ffmpeg could not encode it; is {tempfile.gettempdir()} full?")
        write_atomically(path, encoded.read_bytes())
