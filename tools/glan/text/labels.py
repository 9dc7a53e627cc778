"""How a subject or subtopic is looked up in a user's map."""

import unicodedata

DOMAINS = (
    "STEM",
    "health",
    "business",
    "education",
    "humanities",
    "social sciences",
    "law",
    "arts",
    "other",
)
UNMAPPED = "other"
"""The domain of a subject that the map lacks."""


def label_key(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).casefold().split())
