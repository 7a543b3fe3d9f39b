description: Planned, built, checked, and reviewed by three at once
roles:
  security:
    access: read
    prompt: >-
      Others review whether the change does its job. Judge only its security: injection, unchecked input, missing
      authorization, leaked secrets, and unsafe use of files, processes or the network. Ask for a change only where
      you can say how this diff could be abused.
  coverage:
    access: read
    prompt: >-
      Others review whether the change does its job. Judge only its tests: whether one would fail if the new behaviour
      broke, whether the likely edge cases are among them, and whether any was weakened. Ask for none where the
      project has no tests, or where the change has no behaviour.
stages:
  planning: { kind: plan }
  implementing: { kind: implement }
  checking: { kind: check }
  reviewing: { kind: review, roles: [reviewer, security, coverage] }
