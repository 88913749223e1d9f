"""Charts as SVG text that is safe to put in a page or to save as a file.

They use presentation attributes only, which the content security policy allows, and stay readable
without colour.
"""

from analysis.charts.bars import bar_chart, dot_chart
from analysis.charts.heatmap import heatmap
from analysis.charts.lines import Series, line_chart

__all__ = ["Series", "bar_chart", "dot_chart", "heatmap", "line_chart"]
