# The first entry whose pattern occurs in an encoder's name applies. Any other encoder has no prefix.
#   prefixes: for items, then for corpus text. E5's authors use `query: ` on both sides of a
#     symmetric task.
#   paper_prefixes: the same under --protocol paper.
#   line, paper_line: a published cosine for a leak, under those prefixes. Without one, the line is
#     calibrated on the corpus.
- pattern: (^|/)multilingual-e5-base$
  prefixes: ["query: ", "query: "]
  paper_prefixes: ["query: ", "passage: "]
  paper_line: 0.90  # arXiv 2607.20443
- pattern: (^|[/-])e5-(small|base|large)(-v2)?$
  prefixes: ["query: ", "query: "]
  paper_prefixes: ["query: ", "passage: "]
