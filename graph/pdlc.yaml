# The product development life cycle: spec, design, tasks, code, reviews.
version: 1
name: pdlc
items: docs/specs/*
templates: .the-loop/templates
companions: ["**/*.md", "docs/**", "specs/**", ".the-loop/**"]
start: brainstorming

nodes:
  - id: brainstorming
    phase: brainstorming
    optional: true
    produces: [brainstorm.md]
    exit: [{hook: validate-artifacts, with: {locked: true, sections: [Problem / opportunity, Open questions]}}, lint]
  - id: requirements-definition
    phase: requirements-definition
    produces: [&requirements "requirements.md|bugfix.md"]
    exit:
      - {hook: validate-artifacts, with: {locked: true, sections: [Requirements, Security considerations], alwaysApply: Requirements}}
      - lint
  - {id: requirements-approval, actor: human}
  - id: design
    phase: design
    produces: [design.md]
    exit:
      - hook: validate-artifacts
        with: {locked: true, sections: [Architecture, Security design, Testing strategy], alwaysApply: [Architecture, Testing strategy]}
      - hook: enforces-boundaries-from
        with: {upstream: *requirements, markers: [trust boundary, abuse case], lastWordIn: Security design, unlessDenied: true}
      - lint
  - {id: design-approval, actor: human}
  - id: tasks-breakdown
    phase: tasks-breakdown
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {locked: true, sections: [Task list]}}
      - lint
      - hook: traces
        severity: warning
        with: {upstream: *requirements, definedAs: [requirement-heading, id-line, trailing-id, clause-line, common-id],
               kinds: [R, AC], optionalKinds: [NFR], criteria: true, citedAs: [label, brackets], prefixes: [R, AC]}
  - id: implementation
    phase: implementation
    produces: [tasks.md]
    exit: [{hook: validate-artifacts, with: {checkmarks: complete}}, board, ticked-paths-exist]
  - id: self-review
    phase: needs-review
    exit: &reviewed [{hook: validate-artifacts, with: {validates: execution-log.md, sections: [Review cycles]}}]
  - {id: critic-review, exit: *reviewed}
  - id: security-review
    required: true
    exit: [{hook: validate-artifacts, with: {validates: execution-log.md, sections: [Security review (gate)]}}]
  - id: evidence
    exit:
      - {hook: validate-artifacts, with: {validates: execution-log.md, sections: &evidence [Final validation evidence], alwaysApply: *evidence}}
      - {hook: evidence-paths-exist, with: {under: *evidence}}
  - id: capability-docs
    exit: [{hook: validate-artifacts, with: {validates: execution-log.md, sections: [Capability docs]}}]
  - id: reviewer-briefing
    exit: [{hook: validate-artifacts, with: {validates: execution-log.md, sections: [Pull requests]}}]
  - {id: human-approval, actor: human, required: true}
  - {id: complete, phase: complete, terminal: true}

edges: [
  {from: brainstorming, to: requirements-definition}, {from: requirements-definition, to: requirements-approval},
  {from: requirements-approval, to: design, on: approved},
  {from: requirements-approval, to: requirements-definition, on: changes-requested},
  {from: design, to: design-approval}, {from: design-approval, to: tasks-breakdown, on: approved},
  {from: design-approval, to: design, on: changes-requested},
  {from: tasks-breakdown, to: implementation}, {from: implementation, to: self-review},
  {from: self-review, to: critic-review}, {from: critic-review, to: security-review},
  {from: security-review, to: evidence}, {from: evidence, to: capability-docs},
  {from: capability-docs, to: reviewer-briefing}, {from: reviewer-briefing, to: human-approval},
  {from: human-approval, to: complete, on: approved}, {from: human-approval, to: implementation, on: changes-requested},
  ]
