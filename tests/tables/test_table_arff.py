"""ARFF comments, quoting and instance weights."""

import pytest

from visualizer.common.errors import InputError
from visualizer.tables import extract_points, parse_table, select_columns

HEADER = "@relation r\n@attribute u real % cm\n@attribute v real\n@attribute kind string\n@data\n"


def import_text(text):
    table = parse_table(text)
    return extract_points(table, select_columns(table))


@pytest.mark.parametrize(
    ("cell", "expected_name"),
    [
        ("fir % checked, twice", "fir"),
        ("fir%it's {2}", "fir"),
        ("'fir'% checked", "fir"),
        ("'50% fir' % checked", "50% fir"),
        (r"'50\% fir'", "50% fir"),
        (r"'Fraser\'s fir'", "Fraser's fir"),
        (r'"fir \"B\", old"', 'fir "B", old'),
        (r"'fir\tB\u00e9'", "fir Bé"),
        ("'fir {2}'", "fir {2}"),
        ("fir, {1.0} % default weight", "fir"),
    ],
)
def test_comments_and_escapes_do_not_change_a_class(cell, expected_name):
    header = HEADER.replace("@data", "@data % rows")
    imported = import_text(f"{header}1.5,2,{cell}\n%1,2,old\n3.5,4,yew\n")
    assert imported.columns == ("u", "v", "kind")
    assert imported.dataset.class_names == [expected_name, "yew"]
    assert (len(imported.dataset), imported.warning) == (2, "")


@pytest.mark.parametrize(
    ("declaration", "expected_name"),
    [(r"'tree\'s age'", "tree's age"), (r'"size \"A\""', 'size "A"')],
)
def test_an_attribute_name_may_contain_escaped_quotes(declaration, expected_name):
    imported = import_text(HEADER.replace(" v ", f" {declaration} ") + "1.5,2,fir\n3.5,4,yew\n")
    assert imported.columns == ("u", expected_name, "kind")


@pytest.mark.parametrize("suffix", [",{0.5}", ", { 0.5 } % unsure", " {0.5}"])
def test_instance_weights_are_rejected(suffix):
    with pytest.raises(InputError, match=r"Line 7 has the instance weight 0\.5"):
        import_text(f"{HEADER}1.5,2,fir\n3.5,4,yew{suffix}\n")
