"""The release folder, its card and its push."""
