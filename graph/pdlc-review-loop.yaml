# The review loop of the Python the-loop 20. The review is posted on a pull request, so it asks for no file.
version: 1
name: pdlc-review-loop
start: review-brief

nodes:
  - {id: review-brief, actor: human, required: true}
  - {id: review, exit: [{hook: not-checked, with: {what: the review on the pull request}}]}
  - {id: follow-up, actor: human}
  - {id: complete, phase: complete, terminal: true}

edges: [
  {from: review-brief, to: review, on: approved}, {from: review, to: follow-up},
  {from: follow-up, to: complete, on: approved}, {from: follow-up, to: review, on: changes-requested},
  ]
