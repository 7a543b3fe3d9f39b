description: Built three times at once, and the best one checked and reviewed
stages:
  implementing: { kind: implement, candidates: 3 }
  selecting: { kind: select }
  checking: { kind: check }
  reviewing: { kind: review }
