# GitHub's Spec Kit: specify, plan, tasks, implement.
version: 1
name: spec-kit
items: specs/*
beside: .specify
signs: [spec.md, plan.md, tasks.md, research.md, data-model.md]
currentIn: {file: .specify/feature.json, key: feature_directory}
templates: .specify/templates
companions: ["**/*.md", "docs/**", "specs/**", ".specify/**", ".the-loop/**"]
start: spec

nodes:
  - id: spec
    phase: specify
    produces: [spec.md]
    exit:
      - hook: validate-artifacts
        with:
          translatable: true
          sections:
            - User Scenarios & Testing | User Scenarios and Testing | User Scenarios | User Stories | Scenarios
            - Requirements | Functional Requirements
            # The first template had no Success Criteria. A spec made from it has its two closing sections.
            - Success Criteria | Measurable Outcomes | Review & Acceptance Checklist | Execution Status
      - &lint {hook: lint, with: {diagrams: false}}
      - open-questions
      - &doubts {hook: lint, with: {strayBoxes: true}, severity: warning}
  - id: plan
    phase: plan
    produces: [plan.md]
    exit: [&written {hook: validate-artifacts, with: {written: true}}, *lint, open-questions, *doubts,
           {hook: checks-pass, with: {section: Constitution Check}}]
  - id: tasks
    phase: tasks
    produces: [tasks.md]
    exit:
      - *written
      - *lint
      - open-questions
      - *doubts
      - hook: traces
        severity: warning
        with:
          upstream: spec.md
          definedAs: [story-heading, id-heading, id-line, common-id]
          kinds: [FR-, NFR-, SC-]
          citedAs: [tag, mention]
          prefixes: [US]
          testedKinds: [FR, REQ, R]
          optionalKinds: [FR, NFR, SC, REQ, R] # Tasks cite stories. They may cite these too.
  - id: implementation
    produces: [tasks.md]
    exit: [{hook: validate-artifacts, with: {checkmarks: complete}}, ticked-paths-exist]
  - id: checklists # Written along with the spec, so they must not start the plan.
    phase: checklist
    optional: true
    produces: ["checklists/*.md"]
    exit: [{hook: validate-artifacts, with: {checkmarks: complete}, severity: warning}, {hook: lint, severity: warning}]
  - {id: complete, terminal: true}

edges: [{from: spec, to: plan}, {from: plan, to: tasks}, {from: tasks, to: implementation},
        {from: implementation, to: complete}, {from: spec, to: checklists}, {from: checklists, to: complete}]
