description: Built and checked, with no plan and no review
stages:
  implementing: { kind: implement }
  checking: { kind: check }
