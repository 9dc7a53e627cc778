"""A list or an object that was written into one cell of text."""

import ast
import json
import re
import warnings
from typing import Any

_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_TOKENS = re.compile(
    rf"""(?P<value>{_STRING}|[\]}}])(?P<gap>\s+(?=['"\[{{]))?|array\(|,\s*dtype=[^)]*\)""", re.S
)
_MALFORMED = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def parsed_cell(cell: str) -> Any:
    """The list or dict that the cell spells, or else None.

    pandas writes Python's spelling to CSV, and `datasets` numpy's, which has no commas.
    """
    text = cell.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        return json.loads(text)
    except _MALFORMED:
        pass
    python = _TOKENS.sub(lambda found: (found["value"] or "") + "," * bool(found["gap"]), text)
    try:
        with warnings.catch_warnings(action="ignore"):  # an escape that Python does not know
            value = ast.literal_eval(python)
    except _MALFORMED:
        return None
    return value if isinstance(value, list | dict) else None
