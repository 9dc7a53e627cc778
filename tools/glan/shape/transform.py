"""The form that a config gives to its rows."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.batch import Batch
from glan.kernels.arrays import I64, marks_of, starts_of_runs, to_arrow
from glan.shape.columns import in_type, other_columns
from glan.shape.options import BUCKETS
from glan.shape.select import Plan
from glan.shape.turns import RICH, Chat, Trait, as_dicts, chat_of, plain_columns, split_dicts
from glan.tables.json_lines import json_lines
from glan.tables.records import python_values, taken
from glan.text.labels import DOMAINS
from glan.text.texts import strings


def _answers(plan: Plan, batch: Batch, first_row: int, ids: I64) -> pa.Array:
    """Every row's answer, with those among `ids` clipped."""
    if plan.shaper.recipe.name == "raw" and not plan.cuts:
        return batch.roles.answer
    texts, clipped = batch.trimmed_answer[0], np.unique(ids[plan.clipped[ids]])
    if not len(clipped):
        return texts.to_arrow()
    cut = strings(plan.cuts[row].apply(texts.string(row - first_row)) for row in clipped.tolist())
    return pc.replace_with_mask(
        texts.to_arrow(), to_arrow(marks_of(clipped - first_row, batch.rows)), cut
    )


def _stated(batch: Batch, role: str, derived: pa.Array) -> pa.Array:
    """The source's own cell where it has one, since the role's other parts have their columns."""
    own = batch.roles.stated.get(role, derived)
    return pc.coalesce(own, derived) if own.null_count else own


def _chat(plan: Plan, batch: Batch, first_row: int, ids: I64) -> Chat:
    answers = _answers(plan, batch, first_row, ids)
    return chat_of(batch, ids - first_row, answers, plan.shaper.system_texts(batch))


def shaped(plan: Plan, batch: Batch, first_row: int, ids: I64) -> pa.Table:
    """These ascending rows of a batch, in the config's schema. An id may come several times."""
    if len(distinct := ids[starts_of_runs(ids)]) < len(ids):
        return shaped(plan, batch, first_row, distinct).take(
            to_arrow(np.searchsorted(distinct, ids))
        )
    recipe, rows, schema = plan.shaper.recipe, ids - first_row, plan.schema

    def chosen(column: Any) -> Any:
        return column if len(rows) == batch.rows else taken(column, rows)

    columns = {
        "id": to_arrow(ids),
        "clipped": to_arrow(plan.clipped[ids]),
        "length_bucket": strings(BUCKETS).take(to_arrow(plan.buckets[ids])),
        "domain": strings(DOMAINS).take(to_arrow(plan.domains[ids])),
        "tools": chosen(batch.roles.tools),
    }
    if recipe.format and plan.traits & RICH:
        every = as_dicts(
            _chat(plan, batch, first_row, ids), False, Trait.IMAGE_PARTS in plan.traits
        )
        records = [split_dicts(turns, recipe.format) for turns in every]
        columns |= {n: pa.array([r[n] for r in records], schema.field(n).type) for n in records[0]}
    elif recipe.format:
        columns |= plain_columns(_chat(plan, batch, first_row, ids), recipe.format)
    else:
        answers = _answers(plan, batch, first_row, ids)
        flat = dict(zip(("subject", "subtopics"), plan.shaper.tags(batch), strict=True)) | {
            "question": _stated(batch, "question", batch.roles.question),
            "level": batch.roles.level,
            "answer": _stated(batch, "answer", answers) if recipe.is_raw else answers,
        }
        columns |= {name: chosen(column) for name, column in flat.items() if name in schema.names}
    others = other_columns(batch)
    for name, origin in plan.origins.items():
        column = chosen(others[origin]) if origin in others else pa.nulls(len(rows))
        columns[name] = in_type(column, schema.field(name).type)
    return pa.Table.from_arrays([columns[f.name].cast(f.type) for f in schema], schema=schema)


def shaped_as_json(plan: Plan, batch: Batch, first_row: int, ids: I64) -> pa.Array:
    """A line of JSON for each of these rows. Calls, tools and parts stay as the source had them."""
    format = plan.shaper.recipe.format
    assert format
    if not plan.traits & RICH:
        return json_lines(shaped(plan, batch, first_row, ids).drop_columns("id"))
    distinct, others = np.unique(ids), other_columns(batch)
    rows = distinct - first_row
    beside = {
        n: python_values(taken(others[o], rows)) for n, o in plan.origins.items() if o in others
    }
    beside["tools"] = [
        json.loads(t or "null") for t in python_values(taken(batch.roles.tools, rows))
    ]
    records = (
        split_dicts(turns, format)
        | {name: column[row] for name, column in beside.items() if column[row]}
        for row, turns in enumerate(as_dicts(_chat(plan, batch, first_row, distinct), as_json=True))
    )
    lines = strings(
        json.dumps(record, ensure_ascii=False, default=str) + "\n" for record in records
    )
    return lines.take(to_arrow(np.searchsorted(distinct, ids)))
