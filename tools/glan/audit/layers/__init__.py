"""The ways to find an item in a row. Each follows the protocol in `layer.py`."""
