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
    actor: agent
    optional: true
    produces: [brainstorm.md]
    exit:
      - {hook: validate-artifacts, with: {locked: true, sections: [Problem / opportunity, Open questions]}}
      - lint

  - id: requirements-definition
    phase: requirements-definition
    actor: agent
    produces: ["requirements.md|bugfix.md"]
    exit:
      - {hook: validate-artifacts, with: {locked: true, sections: [Requirements, Security considerations]}}
      - lint

  - id: requirements-approval
    actor: human

  - id: design
    phase: design
    actor: agent
    produces: [design.md]
    exit:
      - {hook: validate-artifacts, with: {locked: true, sections: [Architecture, Security design, Testing strategy]}}
      - {hook: enforces-boundaries-from, with: {upstream: "requirements.md|bugfix.md", markers: [trust boundary, abuse case]}}
      - lint

  - id: design-approval
    actor: human

  - id: tasks-breakdown
    phase: tasks-breakdown
    actor: agent
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {locked: true, sections: [Task list]}}
      - lint
      - hook: traces
        severity: warning
        with:
          upstream: "requirements.md|bugfix.md"
          headings: '^(?-u:[^A-Za-z])*(?i-u:Requirement +|R)(?<id>[0-9]+[a-z]?)(?-u:\b)'
          lines: ['^(?<kind>R|AC)(?<id>[0-9]+[a-z]?(?:\.[0-9]+)*)[:.]? ', '\((?<kind>AC)(?<id>[0-9]+)\)$']
          criteria: true
          criteriaUnder: '^(?i-u:Acceptance Criteria)'
          cites: 'Requirements?:|[(;] ?(?<ids>(?:R|AC|[Rr]equirements? )[0-9](?-u:[^()])*)'
          prefixes: [R, Requirement, Requirements, Req, AC]

  - id: implementation
    phase: implementation
    actor: agent
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: complete}}
      - board

  - id: self-review
    phase: needs-review
    actor: agent
    exit:
      - {hook: validate-artifacts, with: {validates: execution-log.md, sections: [Review cycles]}}

  - id: critic-review
    actor: agent
    exit:
      - {hook: validate-artifacts, with: {validates: execution-log.md, sections: [Review cycles]}}

  - id: security-review
    actor: agent
    required: true
    exit:
      - {hook: validate-artifacts, with: {validates: execution-log.md, sections: [Security review (gate)]}}

  - id: evidence
    actor: agent
    exit:
      - {hook: validate-artifacts, with: {validates: execution-log.md, sections: [Final validation evidence]}}

  - id: capability-docs
    actor: agent
    exit:
      - {hook: validate-artifacts, with: {validates: execution-log.md, sections: [Capability docs]}}

  - id: reviewer-briefing
    actor: agent
    exit:
      - {hook: validate-artifacts, with: {validates: execution-log.md, sections: [Pull requests]}}

  - id: human-approval
    actor: human
    required: true

  - id: complete
    phase: complete
    actor: agent
    terminal: true

edges:
  - {from: brainstorming, to: requirements-definition, on: pass}
  - {from: requirements-definition, to: requirements-approval, on: pass}
  - {from: requirements-approval, to: design, on: approved}
  - {from: requirements-approval, to: requirements-definition, on: changes-requested}
  - {from: design, to: design-approval, on: pass}
  - {from: design-approval, to: tasks-breakdown, on: approved}
  - {from: design-approval, to: design, on: changes-requested}
  - {from: tasks-breakdown, to: implementation, on: pass}
  - {from: implementation, to: self-review, on: pass}
  - {from: self-review, to: critic-review, on: pass}
  - {from: critic-review, to: security-review, on: pass}
  - {from: security-review, to: evidence, on: pass}
  - {from: evidence, to: capability-docs, on: pass}
  - {from: capability-docs, to: reviewer-briefing, on: pass}
  - {from: reviewer-briefing, to: human-approval, on: pass}
  - {from: human-approval, to: complete, on: approved}
  - {from: human-approval, to: implementation, on: changes-requested}
