"""Typesets a step's formula."""

import re
from functools import lru_cache

# Slow to load, and only lessons need it.
lazy from ziamath.config import config
lazy from ziamath.tex import tex2mml
lazy from ziamath.zmath import Latex

from visualizer.common.i18n import tr
from visualizer.storage.validation import ValidatedValue

FONT_SIZE = 20  # in SVG units
MAX_FORMULA_LENGTH = 300
DELIMITERS = re.compile(r"(?<!\\)(\$|\\[][()])")  # $…$, \(…\) and \[…\]: all input is math mode
CJK_CHARACTER = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
LATEX_COMMAND = re.compile(r"\\[A-Za-z]+")
LATEX_IN_TEXT = re.compile(rf"{LATEX_COMMAND.pattern}|\$[^$\s\d][^$]*\$|\w[_^]\{{[^}}]*\}}")


@lru_cache(maxsize=64)
def render_formula_svg(latex: str, color: str = "black") -> bytes:
    """Return the formula `latex` as an SVG document."""
    config.svg2 = False  # Qt draws only SVG 1
    svg = str(Latex(latex, size=FONT_SIZE, color=color).svg())
    svg = svg.replace('fill="black"', f'fill="{color}"')  # \overline ignores the color
    # In a PDF, Qt would otherwise outline every letter.
    return svg.replace("<svg ", '<svg stroke-width="0" ', 1).encode()


def read_formula(field: ValidatedValue) -> str:
    """Return the LaTeX in `field` without math delimiters. Raise `InputError` if it is invalid."""
    latex = field.read_text()
    if len(latex) > MAX_FORMULA_LENGTH:
        raise field.create_error(tr("keep it within {limit} characters.", limit=MAX_FORMULA_LENGTH))
    latex = DELIMITERS.sub("", latex)
    try:
        render_formula_svg(latex)
    except Exception as error:  # the library's exceptions have no common base class
        raise field.create_error(tr("this LaTeX cannot be typeset.")) from error
    return latex


def get_formula_warning(latex: str) -> str:
    """Return why the valid formula `latex` would not be typeset as intended, or ""."""
    if character := CJK_CHARACTER.search(latex):
        return tr(
            "A formula cannot show Chinese, such as “{character}”. Put it in the text.",
            character=character[0],
        )
    # The converter copies an unknown command to its output as text.
    if command := LATEX_COMMAND.search(tex2mml(latex)):
        return tr("The formula has an unknown command, {command}.", command=command[0])
    return ""


def get_plain_text_warning(text: str) -> str:
    """Return a warning if `text`, which is never typeset, contains LaTeX, or ""."""
    if latex := LATEX_IN_TEXT.search(text):
        return tr(
            "Text is not typeset, so {latex} appears as typed. Put it in the formula.",
            latex=latex[0],
        )
    return ""
