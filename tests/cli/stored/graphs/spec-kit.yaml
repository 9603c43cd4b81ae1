# GitHub's Spec Kit: specify, plan, tasks, implement.
version: 1
name: spec-kit
items: specs/*
beside: .specify
signs: [spec.md, plan.md, tasks.md, research.md, data-model.md]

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
            - "User Scenarios & Testing | User Scenarios and Testing | User Scenarios | User Stories | Scenarios |
              ユーザーシナリオとテスト | 用户场景与测试 | 使用者情境與測試 | 사용자 시나리오 및 테스트 |
              Escenarios de Usuario y Pruebas | Cenários de Usuário e Testes | Scénarios utilisateur et tests |
              Пользовательские сценарии и тестирование |
              Nutzerszenarien & Tests | Nutzungsszenarien & Tests | Benutzerszenarien & Tests"
            - "Requirements | Functional Requirements |
              要件 | 需求 | 요구사항 | Requisitos | Exigences | Требования | Anforderungen"
            # The first template had no Success Criteria. A spec made from it has its two closing sections.
            - "Success Criteria | Measurable Outcomes | Review & Acceptance Checklist | Execution Status |
              成功基準 | 成功标准 | 成功標準 | 성공 기준 | Criterios de Éxito | Critérios de Sucesso | Critères de succès |
              Critères de réussite | Критерии успеха | Erfolgskriterien"
      - &settled
        hook: lint
        with:
          diagrams: false
          forbid:
            - '\[(?:(?i-u:NEEDS +CLARIFICATION)|要明確化|需要澄清|명확화 필요|NECESITA ACLARACIÓN|ТРЕБУЕТ УТОЧНЕНИЯ)[ \xA0:：(][^\]]*\]?'
            - '\[(?:FEATURE NAME|###-feature-name|Brief Title|Entity [12]|initial state|expected outcome|boundary condition|error scenario)\]'
            - '(?:Plan|Specification): \[FEATURE\]|(?:Created|Date): \[DATE\]|^\[FEATURE\]$'
            - '\[(?:Describe (?:this user journey|how this can)|Explain the value and|Extract from feature spec|(?:specific capability|key interaction|data requirement|behavior|[A-Za-z ]+ metric), e\.g\.,)[^\]]*\]'
            - '\[(?:e\.g\.|domain-specific), [^\]]* or NEEDS CLARIFICATION\]'
          allow: 'NEEDS CLARIFICATION(?:: (?:specific question|\.\.\.|…)\]| markers?\]|[^\]]*\] markers?)'
          help: answer each open question and fill each slot of the template, then remove the brackets
      # With no question in it, the marker may only be mentioned.
      - &doubts
        hook: lint
        severity: warning
        with:
          forbid: '\[NEEDS CLARIFICATION\]|: NEEDS CLARIFICATION|^ ?(?:- )?\[ \]'
          allow: '(?i-u:marker|resolved|remain|^(?:no|all|zero|any|mark) )'
          help: settle what is marked as unclear; make a box a list item, or it is not counted as a task

  - id: plan
    phase: plan
    produces: [plan.md]
    exit:
      - &written {hook: validate-artifacts, with: {written: true}}
      - *settled
      - *doubts

  - id: tasks
    phase: tasks
    produces: [tasks.md]
    exit:
      - *written
      - *settled
      - *doubts
      - hook: traces
        severity: warning
        with:
          upstream: spec.md
          headings:
            - '^[^0-9A-Za-z]*(?:(?i-u:User Story|Story|US)|ユーザーストーリー|用户故事|使用者故事|사용자 (?:스토리|시나리오)|Hist[oó]ria(?: de [Uu]su[aá]rio)?|(?:Récit|Histoire)(?: utilisateur)?|Пользовательская история|Benutzer-Story|Szenario)[ \xA0#:-]*(?<id>[0-9０-９]+[a-z]?)'
            - &requirement '^(?<kind>FR|NFR|SC|RF|EF|FA)-(?<id>[0-9]+[a-z]?(?:\.[0-9]+)*)'
          lines: *requirement
          cites:
            - '\[(?<ids>US[ -]?[0-9][^\]]*)\]'
            - '(?-u:\b)(?<ids>(?:FR|NFR|SC|RF|EF|FA)-[0-9]+[a-z]?(?:(?:[./–-](?:[A-Z]+-)?| – [A-Z]+-)[0-9]+[a-z]?)*)(?-u:\b)'
          prefixes: [US]
          # Tasks cite stories. They may cite these too.
          optionalKinds: [FR, NFR, SC, RF, EF, FA]

  - id: implementation
    produces: [tasks.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: complete}}
      - ticked-paths-exist

  # Written along with the spec, so they must not start the plan.
  - id: checklists
    phase: checklist
    optional: true
    produces: ["checklists/*.md"]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: complete}, severity: warning}
      - {hook: lint, severity: warning}

  - {id: complete, terminal: true}

edges:
  - {from: spec, to: plan}
  - {from: plan, to: tasks}
  - {from: tasks, to: implementation}
  - {from: implementation, to: complete}
  - {from: spec, to: checklists}
  - {from: checklists, to: complete}
