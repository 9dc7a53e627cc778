"""The layers that compare wording, with their alignment and their verdict."""
