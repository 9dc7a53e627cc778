"""The split that a file's path names."""

import re

from glan.tables.shard import format_suffix

SPLITS = ("train", "validation", "test")
"""In the order that `datasets` gives them."""
_WORDS = {"train": "train", "val": "validation", "valid": "validation", "dev": "validation"}
_WORDS |= {"validation": "validation", "test": "test"}
_WHOLE_NAMES = _WORDS | {"training": "train", "testing": "test"}
"""`Nondestructive-Testing` is a subject, so these two count only when they stand alone."""
_SHARD = re.compile(r"[-_.]?\d+(-of-\d+.*)?$")


def split_and_rest(name: str) -> tuple[str | None, str]:
    """`data/Law-test-00000-of-00002.csv` gives "test" and "data/Law"."""
    suffix = format_suffix(name)
    *folders, stem = (name[: name.lower().rindex(suffix)] if suffix else name).split("/")
    stem = _SHARD.sub("", stem)
    for parts, index in (([*folders, stem], -1), *((folders, i) for i in range(len(folders)))):
        if split := _WHOLE_NAMES.get(parts[index].lower()):
            rest = [*folders, stem]
            del rest[index]
            return split, "/".join(rest)
    for pattern in (r"(?P<rest>.+)[-_. ](?P<word>[a-z]+)", r"(?P<word>[a-z]+)[-_. ](?P<rest>.+)"):
        found = re.fullmatch(pattern, stem, re.I)
        if found and (split := _WORDS.get(found["word"].lower())):
            return split, "/".join([*folders, found["rest"]])
    return None, "/".join([*folders, stem])


def by_split(names: list[str]) -> dict[str, list[str]]:
    """Files by the split that their path names. One that names none is train."""
    splits: dict[str, list[str]] = {split: [] for split in SPLITS}
    for name in names:
        splits[split_and_rest(name)[0] or "train"].append(name)
    return {split: group for split, group in splits.items() if group}


def role_of(split: str) -> str:
    """What a declared split is for: `test_sft` is a test split, and `python` a train split."""
    words = re.split(r"[-_. ]", split.lower())
    return next((_WORDS[word] for word in words if word in _WORDS), "train")
