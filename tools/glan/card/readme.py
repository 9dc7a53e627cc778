"""Our part of a README, merged with whatever else the file holds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from glan.card.header import ConfigFiles, parse_header, rewritten, with_configs
from glan.digests import digest_of
from glan.errors import require
from glan.tables.layout import HEADER

_BEGIN = re.compile(r"^<!-- glan:begin(.*?) -->\r?\n", re.M)
_END = re.compile(r"^<!-- glan:end -->(\r?\n|\Z)", re.M)
_TEXT = "glan_text"


def _digest(value: object) -> str:
    return digest_of(value)[:6]


@dataclass(frozen=True)
class Readme:
    label: str
    header: str
    before: str
    generated: str
    after: str
    written: dict[str, str]
    """A digest of each header value that we wrote, and of our text. An edit is the user's."""

    @classmethod
    def parse(cls, label: str, text: str) -> "Readme":
        header = HEADER.match(text)
        front, body = (header[1], text[header.end() :]) if header else ("", text)
        begins, ends = list(_BEGIN.finditer(body)), list(_END.finditer(body))
        if not begins and not ends:
            gap = "\n" * (2 - len(body) + len(body.rstrip("\n")))
            return cls(label, front, body + gap if body.strip() else "", "", "", {})
        require(
            len(begins) == len(ends) == 1 and begins[0].end() <= ends[0].start(),
            f"{label} needs one `<!-- glan:begin -->` line, then one `<!-- glan:end -->` line.",
        )
        (begin,), (end,) = begins, ends
        parts = (body[: begin.start()], body[begin.end() : end.start()], body[end.end() :])
        return cls(label, front, *parts, dict(re.findall(r"(\w+)=(\w+)", begin[1])))

    @property
    def text(self) -> str:
        front = f"---\n{self.header}---\n" if self.header else ""
        marks = "".join(f" {key}={digest}" for key, digest in self.written.items())
        ours = f"<!-- glan:begin{marks} -->\n{self.generated}<!-- glan:end -->\n"
        return f"{front}{self.before}{ours}{self.after}"

    @property
    def is_edited(self) -> bool:
        """Whether someone changed the words between our markers."""
        return self.written.get(_TEXT) not in (None, _digest(self.generated.split()))

    def keys(self) -> dict[str, Any]:
        return parse_header(self.label, self.header)

    def merged(
        self,
        generated: str,
        ours: Mapping[str, Any] | None = None,
        configs: ConfigFiles | None = None,
    ) -> "Readme":
        """With a new generated part. Without `ours`, the header is left alone."""
        marks = {_TEXT: _digest(generated.split())}
        if ours is None:
            return replace(self, generated=generated, written=marks)
        old = self.keys()
        owned = {key for key in old if self.written.get(key) == _digest(old[key])} | (
            ours.keys() - old.keys()
        )
        new = {key: value for key, value in old.items() if key not in owned - ours.keys()}
        new |= {key: value for key, value in ours.items() if key in owned}
        written = {
            key: _digest(new[key]) for key in ours if key in owned and str(key).isidentifier()
        }
        header = rewritten(self.header, old, with_configs(self.label, new, configs or {}))
        return replace(self, header=header, generated=generated, written=written | marks)
