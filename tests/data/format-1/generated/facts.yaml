producer: model
date: '2027-01-02'
synthetic: true
made:
  en: '`glan generate` made these rows by the GLAN protocol (Li et al., arXiv 2402.13064),
    with no seed instructions. Nobody checked the answers.'
  ko: '`glan generate`가 시드 지시문 없이 GLAN 절차(Li 외, arXiv 2402.13064)로 만든 행입니다. 답변은 검수하지
    않았습니다.'
settings:
  language: Korean
  temperature: 0.8
  max_tokens: 4096
  seed: 0
prompts:
  subjects: 'You plan a university''s courses in {{ discipline }}.


    List {{ count }} different subjects that it should teach, from first-year to doctoral
    study.

    For each give:

    - "subject": its title, in English

    - "level": its course level, one of {{ levels | join(", ") }}

    - "subtopics": three to six topics that it covers, in English


    Reply with one JSON object, whose key "subjects" holds the list.

    '
  syllabus: 'You teach "{{ subject }}" ({{ discipline }}) at course level {{ level
    }}. It covers {{ subtopics }}.


    Write its syllabus as 8 to 12 class sessions. For each give:

    - "name": what the session is about

    - "concepts": four to six key concepts that a student must master in it


    Reply with one JSON object, whose key "sessions" holds the list.

    '
  question: 'You teach "{{ subject }}". Your students have just had these class sessions:
    {{ sessions | join("; ") }}.


    Set one homework question that can be answered only by using all of these concepts:
    {{ concepts | join("; ") }}.


    Pitch it at course level {{ level }}, where 100 is first-year study and 900 is
    doctoral study.

    It must stand alone: give any data that it needs, and do not mention the class.

    Write it in {{ language }}. Reply with the question and nothing else.

    '
  answer: 'Answer this question in {{ language }}, correctly and completely, and show
    your reasoning.

    If you do not know the answer, reply only: DO NOT KNOW


    {{ question }}

    '
