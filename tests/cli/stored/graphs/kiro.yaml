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

  - id: design
    phase: design
    produces: [design.md]
    exit: *prose

  - id: tasks
    phase: tasks
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {written: true}}
      # An unclosed fence here would hide open tasks.
      - {hook: lint, with: {diagrams: false}}
      - hook: lint
        severity: warning
        with: {forbid: '^ ?(?:- )?\[ \]', help: a box outside a list item is not counted as a task; make it one}
      - hook: traces
        with:
          upstream: "requirements.md|bugfix.md"
          headings:
            - '^[^0-9A-Za-z]*(?:[0-9.]+ )?(?:(?i-u:Requirement|Req|Requisito|Requerimiento|Exigence|Anforderung)|R|Требование|要件|要求|需求|요구 ?사항)[ \xA0#:-]*(?<id>[0-9０-９]+[a-z]?(?:\.[0-9]+)*)'
            - '^(?<kind>N?FR|RN?F|AC|US)-?(?<id>[0-9]+(?:\.[0-9]+)*)'
          # A bugfix numbers its clauses by hand.
          lines: '^(?:AC[ -]?)?(?<id>[0-9]+\.[0-9]+)[.:]? '
          criteria: true
          criteriaUnder: '^(?:(?i-u:Acceptance Criteria)|Crit[eéè]r(?:ios|i|es) |Akzeptanzkriterien|Критерии|受け?入れ?基準|验收标准|(?:수용|인수) 기준)'
          optionalUnder: '(?i-u:Current Behaviou?r|Defect|Out of scope)'
          cites:
            - '(?:[Rr]equirements?|^(?i-u:requirements?|reqs?)|Requisit(?:os?|i)|Requerimientos?|Exigences?|Anforderung(?:en)?|Gereksinimler|Yêu cầu|Требовани[яе]|要件|要求|需求|요구 ?사항)[ \xA0]?[:：]'
            - '(?:^|\(|[:：—] )(?<ids>(?:(?:Requirements?|Req|Requisitos?|Exigences?|需求|요구사항) |R[0-9]+\.)[0-9][^()]*)'
          prefixes: ["", Requirement, Requirements, Req, R, AC, Requisito, Requisitos, Exigence, Exigences, 要件, 需求, 요구사항]

  - id: implementation
    produces: [tasks.md]
    exit:
      - hook: validate-artifacts
        with: {checkmarks: complete, optionalTasks: '^(?:\\?\*(?:[ \t0-9]|(?-u:[^*])*$)|[ \t]+[0-9.]*\\?\*[ \t]|[ \t]+[0-9.]*[ \t]*\((?i-u:optional))'}
      - ticked-paths-exist

  - {id: complete, terminal: true}

edges:
  - {from: requirements, to: design}
  - {from: design, to: tasks}
  - {from: tasks, to: implementation}
  - {from: implementation, to: complete}
