# A benchmark has one table row per set. A set maps columns to an item's parts, and takes every
# subset of the repo unless it names one. `subsets` is the least that a complete copy has.
# `paper` is the sample of arXiv 2607.20443: its size, and the subsets that it was drawn from.
kmmlu:
  repo: HAERAE-HUB/KMMLU
  split: test
  subsets: 45
  sets:
    kmmlu:
      stem: [question]
      options: [a, b, c, d]
      answer: answer
      paper:
        items: 500
        subsets: [math, computer-science, biology, chemistry, economics, korean-history, law, psychology]

kobest:
  repo: skt/kobest_v1
  split: test
  sets:
    kobest-boolq:
      subset: boolq
      stem: [question]
      passage: paragraph
      answer: label
      paper: {items: 300, prompt: passage}
    kobest-copa:  # `question` is only 원인 or 결과
      subset: copa
      stem: [premise]
      options: [alternative_1, alternative_2]
      answer: label
      paper: {items: 300}
    kobest-wic:  # `word` is too short to match
      subset: wic
      stem: [context_1, context_2]
      answer: label
      paper: {items: 300}
    kobest-hellaswag:
      subset: hellaswag
      stem: [context]
      options: [ending_1, ending_2, ending_3, ending_4]
      answer: label
      paper: {items: 300}
    kobest-sentineg:
      subset: sentineg
      stem: [sentence]
      answer: label
      paper: {items: 300}

haerae:
  repo: HAERAE-HUB/HAE_RAE_BENCH_1.1
  split: test
  subsets: 7
  sets:
    haerae:
      stem: [query]
      options: [options]
      answer: answer
      # `query` is a prompt. What precedes its first `### heading:` is an instruction, and dropped.
      # A heading that is not listed here belongs to the stem.
      headings: {지문: passage, 선택지: drop, 정답: drop}
      paper:
        items: 500
        subsets: [general-knowledge, history, loan-words, standard-nomenclature, rare-words,
                  date-understanding, reading-comprehension]

click:
  repo: EunsuKim/CLIcK
  split: train
  sets:
    click:
      stem: [question]
      passage: paragraph
      options: [choices]
      answer: answer
      paper: {items: 500}
