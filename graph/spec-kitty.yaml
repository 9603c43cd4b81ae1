# Spec Kitty's missions: spec, plan, tasks, and a board of work packages.
version: 1
name: spec-kitty
items: kitty-specs/*
templates: .kittify/overrides/templates
companions: ["**/*.md", "docs/**", "kitty-specs/**", "kitty-ops/**", ".kittify/**", ".the-loop/**"]
start: specify

nodes:
  - id: specify
    phase: specify
    produces: [spec.md]
    exit: &prose
      - {hook: validate-artifacts, with: {written: true}}
      - {hook: lint, severity: warning}
  - id: plan
    phase: plan
    produces: [plan.md]
    exit: *prose
  - id: tasks
    phase: tasks
    produces: [tasks.md]
    optionalIf: &other-types {file: meta.json, key: [mission_type, mission], isNot: [software-dev, ""]}
    exit: *prose
  - id: work-packages
    phase: work-packages
    produces: ["tasks/WP*.md"]
    optionalIf: *other-types
    exit:
      - {hook: validate-artifacts, with: {written: true}}
      - board
      - hook: traces
        severity: warning
        with:
          upstream: spec.md
          definedAs: [id-heading, id-line, common-id]
          kinds: [FR-, NFR-, C-, SC-]
          citesKey: requirement_refs
          optionalKinds: [NFR, C, SC]
  - id: implement
    produces: [tasks.md]
    optionalIf: *other-types
    exit:
      - {hook: validate-artifacts, with: {checkmarks: complete}}
      - board
  - {id: complete, terminal: true}

edges:
  - {from: specify, to: plan}
  - {from: plan, to: tasks}
  - {from: tasks, to: work-packages}
  - {from: work-packages, to: implement}
  - {from: implement, to: complete}
