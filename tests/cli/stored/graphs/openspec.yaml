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
      - hook: each-section
        with:
          heading: &delta '^(?i-u:(?:ADDED|MODIFIED|REMOVED|RENAMED) +Requirements)'
          requiredIn: "specs/**/spec.md"
          wants: "a delta section: ADDED, MODIFIED, REMOVED or RENAMED Requirements"
      - hook: each-section
        with:
          heading: '^(?i-u:Requirement:|(?:REMOVED|RENAMED) +Requirements)'
          requiredIn: "specs/**/spec.md"
          wants: 'a "### Requirement: NAME" heading'
      - hook: each-section
        with:
          heading: &requirement '^(?i-u:Requirement) ?[:：]'
          exceptUnder: &going '^(?i-u:(?:REMOVED|RENAMED) +Requirements)(?:$|:| (?-u:[^a-z]))'
          # Or its translation: a label that is not all ASCII, and a colon.
          child: '^(?:(?i-u:Scenario|Escenario|Szenario)|[^:：]*[^\x00-\x7f\u2000-\u2bff][^:：]*[:：])'
          childText: '^(?i-u:GIVEN|WHEN|THEN)(?-u:\b)'
          wants: 'a "#### Scenario:"'
      - hook: each-section
        severity: warning
        with: {heading: *requirement, exceptUnder: *going, text: '(?-u:\b(?:SHALL|MUST)\b)', wants: SHALL or MUST}
      - hook: each-section
        severity: warning
        with: {heading: '^(?:ADDED|MODIFIED) +Requirements', child: *requirement, wants: 'a "### Requirement: NAME"'}
      # OpenSpec's archive drops a requirement that stands anywhere else.
      - hook: each-section
        severity: warning
        with: {heading: *requirement, parent: *delta, wants: a delta section}
      - *lint

  - id: design
    phase: design
    optional: true
    produces: [design.md]
    exit: [*lint]

  - id: tasks
    phase: tasks
    produces: [tasks.md]
    exit:
      - *written
      # An unclosed fence here would hide open tasks.
      - {hook: lint, with: {diagrams: false}}
      - hook: lint
        severity: warning
        with: {forbid: '^ ?(?:- )?\[ \]', help: a box outside a list item is not counted as a task; make it one}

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
