# The catalogue. A user's own file has the same format: docs/benchmarks.md lists the keys.
#
# An entry reads every config that has its split, unless `configs` or `skip` says otherwise. Each
# of its `sets` is one row of the audit's tables; without `sets`, the entry is its only set.
# `subsets` is how many a copy without a card must have. `paper` is the sample of arXiv 2607.20443.

kmmlu:
  repo: HAERAE-HUB/KMMLU
  suite: korean
  subsets: 45
  stem: question
  options: [a, b, c, d]
  answer: answer
  answer_from: 1
  paper:
    items: 500
    subsets: [math, computer-science, biology, chemistry, economics, korean-history, law, psychology]

kobest:
  repo: skt/kobest_v1
  suite: korean
  sets:
    kobest-boolq:
      subset: boolq
      stem: question
      passage: paragraph
      answer: label
      paper: {items: 300, prompt: passage}
    kobest-copa:  # `question` is only 원인 or 결과
      subset: copa
      stem: premise
      options: [alternative_1, alternative_2]
      answer: label
      answer_from: 0
      paper: {items: 300}
    kobest-wic:  # `word` is too short to match
      subset: wic
      stem: [context_1, context_2]
      answer: label
      paper: {items: 300}
    kobest-hellaswag:
      subset: hellaswag
      stem: context
      options: [ending_1, ending_2, ending_3, ending_4]
      answer: label
      answer_from: 0
      paper: {items: 300}
    kobest-sentineg:
      subset: sentineg
      stem: sentence
      answer: label
      paper: {items: 300}

haerae:
  repo: HAERAE-HUB/HAE_RAE_BENCH_1.1
  suite: korean
  subsets: 13
  stem: query
  options: options
  answer: answer
  # `query` is a prompt with `### heading:` sections. What precedes the first heading is the stem
  # if no section is, and otherwise an instruction.
  headings:
    {질문: stem, 뜻풀이: stem, 가사: stem, 지문: passage, 참고: passage, 문장: passage,
     선택지: drop, 단어: drop, 정답: drop}
  paper:
    items: 500
    subsets: [general-knowledge, history, loan-words, standard-nomenclature, rare-words,
              date-understanding, reading-comprehension]

click:
  repo: EunsuKim/CLIcK
  suite: korean
  split: train
  stem: question
  passage: paragraph
  options: choices
  answer: answer

kmmlu-redux:
  repo: LGAI-EXAONE/KMMLU-Redux
  gated: true
  stem: question
  options: options
  answer: solution
  answer_from: 1

kmmlu-pro:
  repo: LGAI-EXAONE/KMMLU-Pro
  gated: true
  stem: question
  options: options
  answer: solution
  answer_from: 1

kmmlu-hard:
  repo: HAERAE-HUB/KMMLU-HARD
  suite: korean
  subsets: 45
  stem: question
  options: [a, b, c, d]
  answer: answer
  answer_from: 1

kbl:  # items have two to five options, in the columns A to E
  repo: lbox/kbl
  suite: korean
  sets:
    kbl-bar-exams:
      subset: bar_exam_*_20??
      stem: question
      answer: gt
    kbl-knowledge:
      subset: kbl_knowledge_*
      stem: question
      answer: label
    # In the rest, `question` is an instruction. A court decision alone is public text.
    kbl-case-pairs:
      subset: kbl_reasoning_case_relevance_qa_p
      stem: [query_case_fact, retrieved_case_fact]
      options: [a, b]
      answer: label
    kbl-case-queries:
      subset: kbl_reasoning_case_relevance_qa_q
      stem: query
      passage: retrieved_case_fact
      options: [a, b]
      answer: label
    kbl-causes:
      subset: kbl_reasoning_causal_reasoning_qa
      stem: [cause, effect]
      passage: facts_charged
      options: [a, b]
      answer: label
    kbl-statements:
      subset: kbl_reasoning_statement_consistency_qa
      stem: [statement1, statement2]
      options: [a, b]
      answer: label

hrm8k:
  repo: HAERAE-HUB/HRM8K
  suite: korean
  subsets: 5
  stem: question
  answer: answer

kobalt:  # the options are written in the question
  repo: snunlp/KoBALT-700
  suite: korean
  configs: kobalt_v1
  split: raw
  stem: Question
  answer: Answer

ifeval-ko:
  repo: allganize/IFEval-Ko
  suite: korean
  split: train
  stem: prompt

logickor:
  repo: maywell/LogicKor
  suite: korean
  split: train
  stem: questions

komt-bench:
  repo: LGAI-EXAONE/KoMT-Bench
  suite: korean
  split: train
  stem: turns

csatqa:
  repo: HAERAE-HUB/csatqa
  suite: korean
  skip: [csatqa_eval]  # a file that repeats part of the other
  stem: question
  passage: context
  options: ["option#1", "option#2", "option#3", "option#4", "option#5"]
  answer: gold
  answer_from: 1

kormedmcqa:
  repo: sean0042/KorMedMCQA
  suite: korean
  subsets: 4
  stem: question
  options: [a, b, c, d, e]
  answer: answer
  answer_from: 1

mmmlu-ko:
  repo: openai/MMMLU
  suite: korean
  configs: KO_KR
  stem: Question
  options: [a, b, c, d]
  answer: Answer

belebele-ko:
  repo: facebook/belebele
  suite: korean
  configs: kor_Hang
  stem: question
  passage: flores_passage
  options: [mc_answer1, mc_answer2, mc_answer3, mc_answer4]
  answer: correct_answer_num
  answer_from: 1

mmlu:
  repo: cais/mmlu
  suite: english
  subsets: 57
  stem: question
  options: choices
  answer: answer
  answer_from: 0

mmlu-pro:
  repo: TIGER-Lab/MMLU-Pro
  suite: english
  stem: question
  options: options
  answer: answer

gsm8k:
  repo: openai/gsm8k
  suite: english
  configs: main  # socratic repeats it
  stem: question
  answer: answer

math-500:
  repo: HuggingFaceH4/MATH-500
  suite: english
  stem: problem
  answer: solution

aime-2024:
  repo: Maxwell-Jia/AIME_2024
  suite: english
  split: train
  stem: Problem
  answer: Answer
  solution: Solution

aime-2025:
  repo: math-ai/aime25
  suite: english
  stem: problem
  answer: answer

bbh:  # the options are written in the input
  repo: SaylorTwift/bbh
  suite: english
  subsets: 27
  stem: input
  answer: target

humaneval:
  repo: openai/openai_humaneval
  suite: english
  stem: prompt
  answer: canonical_solution

mbpp:
  repo: google-research-datasets/mbpp
  suite: english
  configs: full
  stem: text
  answer: code

ifeval:
  repo: google/IFEval
  suite: english
  split: train
  stem: prompt

arc:
  repo: allenai/ai2_arc
  suite: english
  subsets: 2
  stem: question
  options: choices
  answer: answerKey
  answer_from: 1

hellaswag:
  repo: Rowan/hellaswag
  suite: english
  split: validation
  stem: ctx
  options: endings
  answer: label
  answer_from: 0

gpqa:
  repo: Idavidrein/gpqa
  gated: true
  configs: gpqa_main
  split: train
  stem: Question
  options: [Correct Answer, Incorrect Answer 1, Incorrect Answer 2, Incorrect Answer 3]
  answer: Correct Answer
