description: Answers a question, and changes nothing
stages:
  answering: { kind: ask }
