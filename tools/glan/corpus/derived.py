"""Rows without the `question` and `answer` that `raw` derived from their other columns.

For a row with an `instruction` and a `history`, `raw` adds a `question` of all the user's turns.
Taken at its word, the new column would be asked after the history, and so change the conversation.
A cell that is just what the other columns give says nothing more, so it is set aside. That also
holds for a `raw` which comes without its release, as a lone file or a Dataset.
"""

import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.prompts import CHOICES, LETTERS
from glan.corpus.roles import CONVERSATIONS, RoleColumns, Roles, TurnsRead, find_roles
from glan.kernels.arrays import Bools, to_arrow, to_numpy
from glan.tables.records import Records, as_text
from glan.text.texts import TEXT


def without_derived(records: Records, named: RoleColumns) -> tuple[Records, Roles]:
    """The rows as their source had them, and their roles."""
    turns_read: TurnsRead = {}
    suspects = _may_be_derived(records, named)
    own = {name: column for name, column in records.columns.items() if name not in suspects}
    roles = None
    for name in suspects:
        if roles is None or any(map(records.names, (*CHOICES, *LETTERS[:1]))):
            roles = find_roles(Records(records.rows, own), named, turns_read)
        cells = as_text(records.columns[name])
        is_own = _differs(cells, getattr(roles, name))
        if is_own.all():
            own[name] = records.columns[name]
        elif is_own.any():
            own[name] = as_text(pc.if_else(to_arrow(is_own), cells, pa.nulls(1, TEXT)[0]))
    source = Records(records.rows, {name: own[name] for name in records.columns if name in own})
    if roles is None or not own.keys().isdisjoint(suspects):
        roles = find_roles(source, named, turns_read)
    return source, roles


def _may_be_derived(records: Records, named: RoleColumns) -> list[str]:
    """`raw` has both columns, spelt just so. Either is derived only if another could give it.

    The answer comes first, since it decides how a question's choices are marked.
    """
    given = {"answer": named.answer, "question": named.question}
    if not all(given[role] or role in records.columns for role in given):
        return []
    keys = {"question": named.questions, "answer": named.answers}
    return [
        role
        for role in given
        if not given[role]
        and not isinstance(records.columns[role], list)
        and any(records.names(key) for key in (*keys[role], *CONVERSATIONS) if key != role)
    ]


def _differs(cells: pa.Array, derived: pa.Array) -> Bools:
    return to_numpy(cells.is_valid()) & ~to_numpy(pc.equal(cells, derived))
