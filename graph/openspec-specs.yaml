# OpenSpec's main specs: what the system does now. Each capability is an item.
version: 1
name: openspec-specs
items: openspec/specs/*
reference: true
companions: ["**/*.md", "docs/**", "openspec/**", ".the-loop/**"]
start: spec

nodes:
  - {id: spec, optional: true, produces: ["**/spec.md"], exit: [main-spec], terminal: true}
