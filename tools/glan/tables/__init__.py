"""Files, folders and Hub repos as Arrow tables. Knows no corpus."""
