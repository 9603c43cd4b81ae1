# Kiro's specs, and cc-sdd's: requirements, design, tasks.
version: 1
name: kiro
items: .kiro/specs/*
signs: [requirements.md, bugfix.md, design.md, tasks.md, spec.json, .config.kiro]
templates: .kiro/settings/templates/specs
companions: ["**/*.md", "docs/**", ".kiro/**", ".the-loop/**"]
start: requirements

nodes:
  - id: requirements
    phase: requirements
    produces: ["requirements.md|bugfix.md"]
    exit: &prose
      - {hook: validate-artifacts, with: {written: true}}
      - {hook: lint, severity: warning}
  - {id: design, phase: design, produces: [design.md], exit: *prose}
  - id: tasks
    phase: tasks
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {written: true}}
      - {hook: lint, with: {diagrams: false}} # An unclosed fence here would hide open tasks.
      - {hook: lint, with: {strayBoxes: true}, severity: warning}
      - hook: traces
        with:
          upstream: "requirements.md|bugfix.md"
          definedAs: [requirement-heading, id-heading, clause-line, common-id]
          kinds: [FR, NFR, AC, US]
          criteria: true
          citedAs: [label, phrase]
          prefixes: ["", R, AC]
          optionalSections: [Current Behavior, Current Behaviour, Defect, Out of scope]
  - id: implementation
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: complete, allowOptional: true}}
      - ticked-paths-exist
  - {id: complete, terminal: true}

edges:
  - {from: requirements, to: design}
  - {from: design, to: tasks}
  - {from: tasks, to: implementation}
  - {from: implementation, to: complete}
