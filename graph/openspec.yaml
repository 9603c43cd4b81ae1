# OpenSpec's changes: a proposal, spec deltas beside a design, then tasks.
version: 1
name: openspec
items: openspec/changes/*
archive: openspec/changes/archive
templates: openspec/schemas
companions: ["**/*.md", "docs/**", "openspec/**", ".the-loop/**"]
start: proposal

nodes:
  - id: proposal
    phase: proposal
    produces: [proposal.md]
    exit:
      - &written {hook: validate-artifacts, with: {written: true}}
      - {hook: validate-artifacts, with: {sections: [Why, What Changes], translatable: true}, severity: warning}
      - &lint {hook: lint, severity: warning}
  - id: specs
    phase: specs
    produces: ["specs/**/*.md"]
    optionalIf: {file: .openspec.yaml, key: skip_specs}
    exit:
      - {hook: deltas, with: {mainSpecs: openspec/specs}}
      - *lint
  - {id: design, phase: design, optional: true, produces: [design.md], exit: [*lint]}
  - id: tasks
    phase: tasks
    produces: [tasks.md]
    exit:
      - *written
      - {hook: lint, with: {diagrams: false}} # An unclosed fence here would hide open tasks.
      - {hook: lint, with: {strayBoxes: true}, severity: warning}
  - id: implementation
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: complete}}
      - ticked-paths-exist
  - {id: complete, terminal: true}

edges:
  - {from: proposal, to: specs}
  - {from: proposal, to: design}
  - {from: specs, to: tasks}
  - {from: design, to: tasks}
  - {from: tasks, to: implementation}
  - {from: implementation, to: complete}
