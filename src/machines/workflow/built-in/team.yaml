description: Planned, built, checked and reviewed
stages:
  planning: { kind: plan }
  implementing: { kind: implement }
  checking: { kind: check }
  reviewing: { kind: review }
