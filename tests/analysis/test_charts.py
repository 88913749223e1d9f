import re
from xml.etree import ElementTree

import pytest

from analysis.charts import Series, bar_chart, dot_chart, heatmap, line_chart, svg

NS = "{http://www.w3.org/2000/svg}"
HOSTILE = '<script>"&\x0b</script>'


def charts(name, value):
    return [
        line_chart(name, [Series(name, [(1, value), (2, None)], [(value, value)])], x_label=name, y_label=name),
        bar_chart(name, [name], {name: [value], "b": [None]}, x_label=name),
        dot_chart(name, [name], {name: [(value, None, None)]}, x_label=name),
        heatmap(name, [name], [name], [[value]], row_label=name),
    ]


@pytest.mark.parametrize("value", [None, 0, -0.25, 1e6])
def test_charts_are_valid_svg_with_names_as_text_and_no_inline_style(value):
    for chart in charts(HOSTILE, value):
        root = ElementTree.fromstring(chart)
        assert root.find(f"{NS}title").text == '<script>"&</script>'
        assert not [node for node in root.iter() if "style" in node.attrib or node.tag.endswith(("script", "style"))]
        assert not re.search(r"\b(nan|inf)\b", chart)


def test_bars_are_as_long_as_their_values():
    root = ElementTree.fromstring(bar_chart("t", ["a", "b"], {"": [10, 40]}, x_label="n"))
    short, long = [float(bar.get("width")) for bar in root.findall(f"{NS}rect")[1:]]
    assert long / short == pytest.approx(4, rel=0.01)


def test_a_line_breaks_at_an_undefined_point():
    assert re.search(r'd="M[^LM"]+L[^LM"]+M[^LM"]+"', svg.path(0, [(1, 1), (2, 2), None, (4, 4)]))


def test_lines_differ_without_colour():
    without_colour = {re.sub("#[0-9a-f]{6}", "", svg.line_key(index)) for index in range(22)}
    assert len(without_colour) == 22


@pytest.mark.parametrize("values", [[0, 1], [-0.03, 0.81], [5, 5], [1, 339], [1e-5, 3e-5], []])
def test_ticks_enclose_the_values(values):
    ticks = svg.ticks(values)
    assert 2 <= len(ticks) <= 9
    assert all(ticks[0] <= value <= ticks[-1] for value in values)
