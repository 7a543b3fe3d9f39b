description: A failing test first, then the fix, checked and reviewed
stages:
  reproducing: { kind: reproduce }
  implementing: { kind: implement }
  checking: { kind: check }
  reviewing: { kind: review }
