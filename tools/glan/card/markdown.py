"""Keeping users' text as text, in Markdown and in commands."""

import re
import shlex

_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
_MARKUP = re.compile(
    r"[\\`*\[\]<>|&~${}#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # within a word it is no emphasis
    r"|:(?=//)|(?<=www)\.|@(?=\w+\.)"  # or it would become a link
    r"|^[-+=]|(?<=^\d)[.)](?= )"
)


class Markdown(str):
    """Text that is meant as Markdown: a template's own, or a facts file's."""


def escaped(value: object) -> str:
    if isinstance(value, Markdown):
        return value
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", _BREAKS.sub(" ", str(value)).strip())


def code(value: object) -> Markdown:
    """A name as code, where nothing in it could close the span. Otherwise as plain text."""
    is_plain = re.fullmatch(r"[\w .#*\[\]-]+", str(value))
    return Markdown(f"`{value}`" if is_plain else escaped(value))


def command(*words: object) -> Markdown:
    """One line for a shell, which cannot close the fence around it."""
    return Markdown(shlex.join(_BREAKS.sub(" ", str(word)).replace("<!--", "<!") for word in words))
