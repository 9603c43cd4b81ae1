# The light loop of the Python the-loop 20: one plan, and a file of evidence for each review.
version: 1
name: pdlc-contribution-loop
skippable: true
start: goal-definition

nodes:
  - {id: goal-definition, actor: human, optional: true, skippable: false}
  - {id: phase-selection, phase: phase-selection, actor: human, optional: true, skippable: false}
  - id: context-intake
    produces: [contribution.md]
    exit: [{hook: validate-artifacts, with: {sections: [Goal, Success criteria, Context]}}, lint]
  - id: scoped-plan
    produces: [contribution.md]
    exit:
      - {hook: validate-artifacts, with: {sections: [Goal, Success criteria, Context, Approach, Verification plan]}}
      - {hook: validate-artifacts, with: {reserved: [Verification results]}}
      - lint
  - {id: plan-approval, actor: human}
  - {id: implementation, phase: implementation, exit: [verify-tests]}
  - id: verification
    phase: verification
    produces: [contribution.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: complete, sections: [Verification results]}}
      - hook: validate-artifacts
        with: {onlyWhenSkipped: contribution.md, validates: evidence/verification.md, sections: [Verification results]}
  - id: self-review
    phase: needs-review
    exit: [{hook: validate-artifacts, with: {validates: evidence/self-review.md, sections: [Review cycles]}}]
  - id: critic-review
    exit: [{hook: validate-artifacts, with: {validates: evidence/critic-review.md, sections: [Review cycles]}}]
  - id: security-review
    exit: [{hook: validate-artifacts, with: {validates: evidence/security-review.md, sections: [Security review (gate)]}}]
  - id: reviewer-briefing
    exit: [{hook: validate-artifacts, with: {validates: evidence/pull-requests.md, sections: [Pull requests]}}]
  - {id: human-approval, actor: human}
  - {id: complete, phase: complete, terminal: true}

edges: [
  {from: goal-definition, to: phase-selection, on: approved},
  {from: phase-selection, to: context-intake, on: approved}, {from: context-intake, to: scoped-plan},
  {from: scoped-plan, to: plan-approval}, {from: plan-approval, to: implementation, on: approved},
  {from: plan-approval, to: scoped-plan, on: changes-requested}, {from: implementation, to: verification},
  {from: verification, to: self-review}, {from: self-review, to: critic-review},
  {from: critic-review, to: security-review}, {from: security-review, to: reviewer-briefing},
  {from: reviewer-briefing, to: human-approval}, {from: human-approval, to: complete, on: approved},
  {from: human-approval, to: implementation, on: changes-requested},
  ]
