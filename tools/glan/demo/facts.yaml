title: glan demo sample
synthetic: true
summary:
  en: A model-written sample that shows what the tools do. It is not GLAN-QnA-KR, and no figure here describes that corpus.
  ko: 도구의 동작을 보여 주려고 모델이 작성한 예시입니다. GLAN-QnA-KR이 아니며, 여기의 어떤 수치도 그 말뭉치의 것이 아닙니다.
made:
  en: A language model wrote these rows and the sample exam. Five exam items were planted in the rows, one as a paraphrase and one as a translation. So were a repeated question, a near repeat, a loop, a refusal and an unfinished answer.
  ko: 이 행들과 예시 시험은 언어 모델이 작성했습니다. 시험 문항 다섯 개를 행에 일부러 넣었고, 그중 하나는 표현을 바꾸고 하나는 번역했습니다. 중복 질문, 유사 질문, 반복 루프, 답변 거부, 끊긴 답변도 하나씩 넣었습니다.
limitations:
  - en: It is far too small to train on.
    ko: 학습에 쓰기에는 너무 작습니다.
