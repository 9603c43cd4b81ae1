# Which graph evaluates an OpenSpec change: that of the schema which it names, or else its project does.
namedIn: {file: .openspec.yaml, key: schema}
defaultIn: [{file: openspec/config.yaml, key: schema}, {file: openspec/config.yml, key: schema}]
schemas: openspec/schemas
rules:
  - {graph: openspec, named: spec-driven}
