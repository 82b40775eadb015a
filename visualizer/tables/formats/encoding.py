"""Text decoding."""

import codecs
import locale

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr

# Tried in order. GB18030 also decodes most Western text, and Latin-1 decodes any bytes.
FALLBACK_ENCODINGS = ("gb2312", "cp1252", "gb18030", "latin-1")


def normalize_encoding_name(name: str) -> str:
    """Return the canonical codec name for `name`, or raise `InputError` if it is unknown."""
    try:
        "a".encode(name)  # also rejects non-text codecs, such as base64
        return codecs.lookup(name).name
    except (LookupError, ValueError) as error:
        raise InputError(
            tr(
                "There is no encoding “{name}”. Give one such as utf-8, gbk, big5 or cp1252.",
                name=name,
            )
        ) from error


def decode_text(content: bytes, encodings: tuple[str, ...] = ()) -> tuple[str, str]:
    """Decode `content`, trying the user's `encodings` in order.

    Return the text, and the name of the encoding if it was guessed, or else "".
    """
    from bs4.dammit import UnicodeDammit

    if content in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "", ""  # UnicodeDammit would log a warning
    # Not `known_definite_encodings`, which would overrule a byte-order mark.
    decoded = UnicodeDammit(
        content, user_encodings=[*encodings, "utf-8", locale.getencoding(), *FALLBACK_ENCODINGS]
    )
    text = decoded.unicode_markup or ""
    encoding = codecs.lookup(decoded.original_encoding or "utf-8").name
    has_byte_order_mark = decoded.original_encoding == decoded.detector.sniffed_encoding
    if not text or has_byte_order_mark or encoding in encodings:
        return text, ""
    if encodings:
        raise InputError(
            tr("This is not text in {name}. Choose another encoding.", name=encodings[-1].upper())
        )
    return text, "" if encoding == "utf-8" else encoding


def get_encoding_warning(guessed_encoding: str) -> str:
    """Return the notice for `guessed_encoding`, or "" if no encoding was guessed."""
    return guessed_encoding and tr(
        "The text is not Unicode, and was read as {name}. If names look wrong, choose another "
        "encoding with --encoding, or as you open the file in the window.",
        name=guessed_encoding.upper(),
    )
