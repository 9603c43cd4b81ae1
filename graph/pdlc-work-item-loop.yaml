# The work-item loop of the Python the-loop 20: a testing plan, and a file of evidence for each review.
version: 1
name: pdlc-work-item-loop
skippable: true
start: phase-selection

nodes:
  - {id: phase-selection, phase: phase-selection, actor: human, optional: true, skippable: false}
  - {id: import-handoff, requiresHandoff: true, exit: [import-handoff]}
  - id: brainstorming
    phase: brainstorming
    optional: true
    produces: [brainstorm.md]
    exit: [{hook: validate-artifacts, with: {sections: [Problem / opportunity, Open questions]}}, lint]
  - {id: brainstorm-approval, actor: human, whenPresent: brainstorm.md}
  - id: requirements-definition
    phase: requirements-definition
    produces: [&requirements "requirements.md|bugfix.md"]
    exit:
      - {hook: validate-artifacts, with: {sections: [Requirements, Security considerations], alwaysApply: Requirements}}
      - lint
  - {id: requirements-approval, actor: human}
  - id: design
    phase: design
    produces: [design.md]
    exit:
      - hook: validate-artifacts
        with: {sections: [Architecture, Security design, Testing strategy], alwaysApply: [Architecture, Testing strategy]}
      - hook: enforces-boundaries-from
        with: {upstream: *requirements, markers: [trust boundary, abuse case], lastWordIn: Security design, unlessDenied: true}
      - lint
  - id: design-critic-review
    optIn: true
    exit: [{hook: validate-artifacts, with: {validates: evidence/design-critic-review.md, sections: [Design critic review]}}]
  - id: test-planning
    phase: test-planning
    produces: [testing-plan.md]
    exit:
      - {hook: validate-artifacts, with: {sections: [Test matrix, Verification environment, Evidence plan]}}
      - {hook: validate-artifacts, with: {reserved: [Verification results]}}
      - lint
  - {id: design-approval, actor: human}
  - id: spec-explainer
    exit:
      - {hook: validate-artifacts, with: {validates: evidence/spec-explainer.md, sections: [Spec explainer]}}
      - explainer-postdates-spec
  - {id: spec-quiz, actor: human}
  - id: tasks-breakdown
    phase: tasks-breakdown
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {sections: [Task list]}}
      - lint
      - hook: traces
        severity: warning
        with: {upstream: *requirements, definedAs: [requirement-heading, id-line, trailing-id, clause-line, common-id],
               kinds: [R, AC], optionalKinds: [NFR], criteria: true, citedAs: [label, brackets], prefixes: [R, AC]}
  - id: implementation
    phase: implementation
    produces: [tasks.md]
    exit: [{hook: validate-artifacts, with: {checkmarks: complete}}, board, ticked-paths-exist, await-inner-loops]
  - id: verification
    phase: verification
    produces: [testing-plan.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: ticked, sections: [Verification results]}}
      - hook: validate-artifacts
        with: {onlyWhenSkipped: testing-plan.md, validates: evidence/verification.md, sections: [Verification results]}
  - id: self-review
    phase: needs-review
    exit: [{hook: validate-artifacts, with: {validates: evidence/self-review.md, sections: [Review cycles]}}]
  - id: critic-review
    exit: [{hook: validate-artifacts, with: {validates: evidence/critic-review.md, sections: [Review cycles]}}]
  - id: security-review
    exit: [{hook: validate-artifacts, with: {validates: evidence/security-review.md, sections: [Security review (gate)]}}]
  - id: code-explainer
    exit: [{hook: validate-artifacts, with: {validates: evidence/explainer.md, sections: [Explainer]}}]
  - id: evidence
    exit:
      - {hook: validate-artifacts, with: {validates: evidence/final-validation.md, sections: &evidence [Final validation evidence], alwaysApply: *evidence}}
      - {hook: evidence-paths-exist, with: {under: *evidence}}
  - id: capability-docs
    exit: [{hook: validate-artifacts, with: {validates: evidence/documentation.md, sections: [Capability docs, Documentation]}}]
  - id: reviewer-briefing
    exit: [{hook: validate-artifacts, with: {validates: evidence/pull-requests.md, sections: [Pull requests]}}]
  - {id: code-quiz, actor: human}
  - {id: human-approval, actor: human}
  - {id: complete, phase: complete, terminal: true}

edges: [
  {from: phase-selection, to: import-handoff, on: approved}, {from: import-handoff, to: brainstorming},
  {from: brainstorming, to: brainstorm-approval},
  {from: brainstorm-approval, to: requirements-definition, on: approved},
  {from: brainstorm-approval, to: brainstorming, on: changes-requested},
  {from: requirements-definition, to: requirements-approval}, {from: requirements-approval, to: design, on: approved},
  {from: requirements-approval, to: requirements-definition, on: changes-requested},
  {from: design, to: design-critic-review}, {from: design-critic-review, to: test-planning},
  {from: test-planning, to: design-approval}, {from: design-approval, to: spec-explainer, on: approved},
  {from: design-approval, to: design, on: changes-requested}, {from: spec-explainer, to: spec-quiz},
  {from: spec-quiz, to: tasks-breakdown, on: approved}, {from: tasks-breakdown, to: implementation},
  {from: implementation, to: verification}, {from: verification, to: self-review},
  {from: self-review, to: critic-review}, {from: critic-review, to: security-review},
  {from: security-review, to: code-explainer}, {from: code-explainer, to: evidence},
  {from: evidence, to: capability-docs}, {from: capability-docs, to: reviewer-briefing},
  {from: reviewer-briefing, to: code-quiz}, {from: code-quiz, to: human-approval, on: approved},
  {from: human-approval, to: complete, on: approved},
  {from: human-approval, to: implementation, on: changes-requested},
  ]
