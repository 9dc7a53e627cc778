# What an encoder expects before each text, where its own config does not say. The first entry whose
# pattern occurs in its name, or in the name of the model that it was tuned from, applies.
#   prefix: for both items and corpus text. E5's authors use `query: ` on both sides of a symmetric
#     task.
#   paper_prefixes: for items, then for corpus text, under --protocol paper.
- pattern: (?i)e5-.*instruct
  prefix: "Instruct: Retrieve semantically similar text.\nQuery: "
- pattern: (?i)(^|[/_-]|ko|m)e5($|[/_-])
  prefix: "query: "
  paper_prefixes: ["query: ", "passage: "]
