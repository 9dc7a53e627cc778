import json
import random

import pyarrow as pa

from glan.tables.json_lines import json_lines

CHARACTERS = [*map(chr, range(130)), *"한글\u2028😀"]


def test_the_lines_equal_those_of_the_json_module():
    rng = random.Random(0)

    def text():
        return "".join(rng.choices(CHARACTERS, k=rng.randrange(12)))

    def turns():
        return [{"role": text(), "content": text()} for _ in range(rng.randrange(4))]

    rows = [{"plain": text(), "turns": turns()} for _ in range(300)]
    table = pa.Table.from_pylist(rows)
    for start, end in ((0, 300), (17, 120), (5, 5)):
        lines = (json.dumps(r, ensure_ascii=False, separators=(",", ":")) for r in rows[start:end])
        assert json_lines(table[start:end]).to_pylist() == [f"{line}\n" for line in lines]
