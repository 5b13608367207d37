"""Reports of recorded runs. docs/bags.md defines each figure."""

from bcamp.report.build import write_report

__all__ = ["write_report"]
