"""The other forms in which an item can leak. Each is looked for as an item of its own.

item       Complete this. def is_odd(n): '''Tell whether n is odd.'''   solution: return n % 2
bare       def is_odd(n): '''Tell whether n is odd.'''
docstring  Tell whether n is odd.
solution   return n % 2, if it were long enough to be the item's own
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum

from glan.audit.benchmarks.items import Item
from glan.audit.lexical.thresholds import LIMITS
from glan.audit.lexical.wrapping import Wrapping, wrappings_of

_BETWEEN_STEMS = "\x1f"
_FEWEST_IN_SUBJECT = 20
"""A smaller subject's items may open alike by chance."""
_DOCSTRING = re.compile(r"""(\"\"\"|''')((?:(?!\1).)+)\1[\s`]*\Z""", re.DOTALL)
_COMMENT = re.compile(r"/\*+((?:(?!/\*).)+)\*/\s*[^\n]+\{[\s`]*\Z", re.DOTALL)
_LINE_COMMENTS = re.compile(r"(?:^[ \t]*//.*\n)+(?=[^\n]+\{[\s`]*\Z)", re.MULTILINE)
_CALLED = re.compile(r"(?:\bdef\s+|^[^\n(/*]*?\b)(\w+)\s*\([^\n]*[:{,(]\s*$", re.MULTILINE)
_EXAMPLES = r">>>|\b(?:[Ff]or )?[Ee]xamples?\b\W*$|^\W*(?:[Ff]or )?[Ee]xample|\b{name}\("
_CALCULATIONS = re.compile(r"<<[^<>\n]*>>|\n#### [^\n]*\Z")
"""GSM8K's notes for a calculator and its last line, which most copies leave out."""


class Form(IntEnum):
    ITEM = 0
    BARE = 1
    """Without the instruction that its benchmark puts around every problem."""
    DOCSTRING = 2
    """What a code task asks, which a port to another language keeps."""
    SOLUTION = 3
    PASSAGE = 4


def wrappings_by_item(items: Sequence[Item]) -> dict[int, list[Wrapping]]:
    """An instruction may be the whole benchmark's, or one subject's."""
    stems = [_BETWEEN_STEMS.join(item.stems) for item in items]
    by_subject = defaultdict(set)
    for item, stem in zip(items, stems, strict=True):
        by_subject[item.subject].add(stem)
    found = wrappings_of(set(stems))
    for own in by_subject.values() if len(by_subject) > 1 else ():
        if len(own) >= _FEWEST_IN_SUBJECT:
            found |= wrappings_of(own)
    return {at: found[stem] for at, stem in enumerate(stems) if stem in found}


def other_forms(item: Item, wrappings: Sequence[Wrapping]) -> Iterator[tuple[Form, Item]]:
    docstrings = _docstrings(item.stems[-1])
    for wrapping in wrappings:
        inside = wrapping.inside(_BETWEEN_STEMS.join(item.stems)).split(_BETWEEN_STEMS)
        bare = item._replace(stems=tuple(filter(str.strip, inside)))
        docstrings = docstrings or _docstrings(bare.stems[-1])
        yield Form.BARE, bare
    for docstring in docstrings:
        yield Form.DOCSTRING, Item((docstring,))
    solution = item.solution or ("" if item.options else item.answer)
    if len(solution) >= LIMITS.shortest_solution:
        for spelling in dict.fromkeys((solution, _CALCULATIONS.sub("", solution))):
            yield Form.SOLUTION, Item((spelling,))


def _docstrings(stem: str) -> list[str]:
    """Of a stem that ends with a function to complete: its description, or all its docstring."""
    if not stem.rstrip(" \n`").endswith(('"""', "'''", "{")):
        return []
    if found := _DOCSTRING.search(stem):
        text, code = found[2], stem[: found.start()]
    elif found := _COMMENT.search(stem) or _LINE_COMMENTS.search(stem):
        text, code = found[found.lastindex or 0], stem.rstrip(" \n`").rpartition("\n")[2]
    else:
        return []
    if not (names := _CALLED.findall(code)):
        return []
    examples = re.compile(_EXAMPLES.format(name=names[-1]), re.MULTILINE)
    description = examples.split(text, 1)[0].strip() or text
    is_telling = len(" ".join(description.split())) >= LIMITS.shortest_description
    return [description if is_telling else text]
