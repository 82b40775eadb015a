"""Every translatable string in the source has exactly one entry in each language's catalog."""

import ast
import json
import re
from pathlib import Path
from string import Formatter

import pytest

from visualizer.common.i18n import LANGUAGES

ROOT = Path(__file__).parents[1]
TRANSLATION_FUNCTIONS = ("tr", "mark_for_translation")


def iter_translation_calls():
    """Yield the `path:line` location and the AST node of each call in TRANSLATION_FUNCTIONS."""
    for path in sorted((ROOT / "visualizer").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in TRANSLATION_FUNCTIONS:
                yield f"{path.relative_to(ROOT)}:{node.lineno}", node


def get_format_fields(text):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None}


def assert_no_failures(heading, failures):
    if failures:
        pytest.fail("\n  ".join([heading, *failures]), pytrace=False)


CALLS = list(iter_translation_calls())
LITERAL_CALLS = [
    (location, call) for location, call in CALLS if isinstance(call.args[0], ast.Constant)
]
LOCATION_BY_TEXT = {call.args[0].value: location for location, call in LITERAL_CALLS}


@pytest.fixture(params=[code for code in LANGUAGES if code != "en"])
def catalog(request):
    return json.loads((ROOT / "assets" / "translations" / f"{request.param}.json").read_bytes())


def test_no_translation_is_missing(catalog):
    missing = [
        f"{location}: {text!r}"
        for text, location in LOCATION_BY_TEXT.items()
        if not catalog.get(text)
    ]
    assert_no_failures("Not translated:", missing)


def test_no_translation_is_unused(catalog):
    assert_no_failures(
        "Not in the source:", [repr(text) for text in catalog if text not in LOCATION_BY_TEXT]
    )


def test_translation_has_same_format_fields_as_source(catalog):
    mismatches = [
        f"{english!r} → {translation!r}"
        for english, translation in catalog.items()
        if get_format_fields(english) != get_format_fields(translation)
    ]
    assert_no_failures("The {fields} differ:", mismatches)


def test_translation_preserves_mnemonics_and_file_patterns(catalog):
    def find_mnemonics_and_patterns(text):
        return re.findall(r"&\w|\(\*[^)]*\)", text)

    mismatches = [
        f"{english!r} → {translation!r}"
        for english, translation in catalog.items()
        if find_mnemonics_and_patterns(english) != find_mnemonics_and_patterns(translation)
    ]
    assert_no_failures("The mnemonics or file patterns differ:", mismatches)


def test_catalog_is_sorted(catalog):
    assert list(catalog) == sorted(catalog)


def test_language_menu_title_includes_english(catalog):
    assert "Language" in catalog["Language"]


def test_tr_keywords_match_format_fields():
    mismatches = [
        location
        for location, call in LITERAL_CALLS
        if call.func.id == "tr"
        and all(keyword.arg for keyword in call.keywords)  # **values cannot be checked statically
        and {name for name, _ in get_format_fields(call.args[0].value)}
        != {keyword.arg for keyword in call.keywords}
    ]
    assert_no_failures("The arguments do not match the {fields}:", mismatches)


def test_translation_keys_are_not_computed():
    computed_node_types = (ast.JoinedStr, ast.BinOp, ast.IfExp)
    locations = [
        location for location, call in CALLS if isinstance(call.args[0], computed_node_types)
    ]
    assert_no_failures("These strings are computed, so they cannot be catalog keys:", locations)
