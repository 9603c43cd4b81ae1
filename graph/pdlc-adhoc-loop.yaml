# The ad-hoc loop of the Python the-loop 20. It asks for no file: a human decides when the work is done.
version: 1
name: pdlc-adhoc-loop
start: work

nodes:
  - {id: work, phase: implementation, exit: [verify-tests]}
  - {id: review, actor: human}
  - {id: complete, phase: complete, terminal: true}

edges: [
  {from: work, to: review}, {from: review, to: complete, on: approved},
  {from: review, to: work, on: changes-requested},
  ]
