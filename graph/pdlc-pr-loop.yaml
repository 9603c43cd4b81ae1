# The loop that the Python the-loop 20 runs for each pull request of a work item.
version: 1
name: pdlc-pr-loop
start: implementation

nodes:
  - {id: implementation, phase: implementation, exit: [verify-tests]}
  - {id: verification, phase: verification, exit: [verify-tests]}
  - id: self-review
    phase: needs-review
    exit: [{hook: validate-artifacts, with: {validates: evidence/self-review.md, sections: [Review cycles]}}]
  - id: critic-review
    exit: [{hook: validate-artifacts, with: {validates: evidence/critic-review.md, sections: [Review cycles]}}]
  - id: security-review
    required: true
    exit: [{hook: validate-artifacts, with: {validates: evidence/security-review.md, sections: [Security review (gate)]}}]
  - id: reviewer-briefing
    exit: [{hook: validate-artifacts, with: {validates: evidence/pull-requests.md, sections: [Pull requests]}}]
  - {id: pr-approval, actor: human, required: true}
  - {id: complete, phase: complete, terminal: true}

edges: [
  {from: implementation, to: verification}, {from: verification, to: self-review},
  {from: self-review, to: critic-review}, {from: critic-review, to: security-review},
  {from: security-review, to: reviewer-briefing}, {from: reviewer-briefing, to: pr-approval},
  {from: pr-approval, to: complete, on: approved}, {from: pr-approval, to: implementation, on: changes-requested},
  ]
