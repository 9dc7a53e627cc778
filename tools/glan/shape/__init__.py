"""The builder's options: which rows a config holds, and in what form."""
