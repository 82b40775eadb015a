"""Detection of unsupported formats, so that the error message can name the format."""

import re
import zlib
from contextlib import suppress

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr

SNIFF_LENGTH = 4096

_R_DATA_SIGNATURE = rb"RD[ABX][23]\n|[ABX]\n\0\0\0[\2\3]"
_ARCHIVE_SIGNATURES = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d1AY": "bzip2",
    rb"\xfd7zXZ": "xz",
    rb"7z\xbc\xaf": "7z",
    rb"Rar!\x1a": "RAR",
    rb"(?s).{257}ustar[ \0]": "tar",
}
_BINARY_SIGNATURES = {
    rb"%PDF": "PDF",
    rb"\x89PNG": "PNG",
    rb"\xff\xd8\xff": "JPEG",
    rb"GIF8[79]a": "GIF",
    rb"PAR1\x15": "Parquet",
    rb"ARROW1\0|FEA1\0": "Feather",
    rb"\x89HDF": "HDF5",
    rb"SQLite format": "SQLite",
    rb"\x80[\2-\5]": "Pickle",
    rb"\$FL[23]@": "SPSS",
    rb"<stata_dta>": "Stata",
    _R_DATA_SIGNATURE: "R data",
}
_TEXT_SIGNATURES = {
    r"(?i)\A\s*<(!doctype|html|table)": "HTML",
    r"\A\s*<(\?xml|svg)": "XML",
    r"\A\{\\rtf": "RTF",
    r"\A(#.*\n|\s)*+[-+\d.,]+([ \t]+(qid|\d+):[-+\d.eE]+)++[ \t]*([#\r\n]|\d*:?\Z)": "LIBSVM",
}
_OCTAVE_VARIABLE = re.compile(r"# name: \w+\s+# type: ")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")


def check_binary_format(content: bytes) -> None:
    """Raise `InputError` if `content` has the signature of an unsupported binary format."""
    for signature, name in _ARCHIVE_SIGNATURES.items():
        if re.match(signature, content):
            is_r_data = re.match(
                _R_DATA_SIGNATURE, _decompress_prefix(content, name)
            )  # R compresses its files
            raise create_format_error("R data") if is_r_data else create_archive_error(name)
    for signature, name in _BINARY_SIGNATURES.items():
        if re.match(signature, content):
            raise create_format_error(name)


def check_text_format(text: str) -> None:
    """Raise `InputError` if `text` is binary data or an unsupported text format."""
    prefix = text[:SNIFF_LENGTH]
    if len(_CONTROL_CHARACTER.findall(prefix)) > 2 + len(prefix) / 20:
        raise InputError(
            tr("This is binary data, or text in an unknown encoding. Save it as CSV in UTF-8.")
        )
    for pattern, name in _TEXT_SIGNATURES.items():
        if re.match(pattern, prefix):
            raise create_format_error(name)
    # Octave text with a single variable is readable: it is a table preceded by comments.
    if (first := _OCTAVE_VARIABLE.search(prefix)) and _OCTAVE_VARIABLE.search(text, first.end()):
        raise create_mat_format_error("Octave text")


def create_format_error(format_name: str) -> InputError:
    return InputError(
        tr(
            "The {format} format cannot be read. Save the table as CSV or .xlsx.",
            format=format_name,
        )
    )


def create_mat_format_error(format_name: str) -> InputError:
    return InputError(
        tr("The {format} format cannot be read. Save the variables with -v7.", format=format_name)
    )


def create_archive_error(format_name: str) -> InputError:
    return InputError(
        tr("This is a {format} archive. Unpack it, and open the table inside.", format=format_name)
    )


def _decompress_prefix(content: bytes, compression: str) -> bytes:
    """Return the first 8 decompressed bytes of `content`, or none if decompression fails."""
    with suppress(Exception):  # a corrupt archive is still reported as an archive
        if compression == "gzip":
            return zlib.decompressobj(wbits=31).decompress(content[:SNIFF_LENGTH], 8)
        import bz2
        import lzma

        decompressor = bz2.BZ2Decompressor() if compression == "bzip2" else lzma.LZMADecompressor()
        return decompressor.decompress(content[:1_000_000], 8)
    return b""
