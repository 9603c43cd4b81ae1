# The words that specs are written in, a block for each language. Every key is optional.
#
#   requirement, requirements   "Requirement 2" in a heading; "Requirements: 2.1" in a task
#   story                       "User Story 1" in a heading
#   criteria                    how the heading above acceptance criteria begins
#   and                         what joins the ids in a list
#   binding, prohibition        keywords that make a statement mandatory, in any letter case
#   bindingTerms,               the same, but prose uses them too: they make a statement mandatory only in capitals
#     prohibitionTerms
#   lax                         keywords that make a statement optional
#   laxTerms                    the same, but prose uses them too: in lowercase they weaken only as a direct replacement
#   negation                    next to a `binding` keyword, it makes a prohibition
#   permission                  those of `lax` and `laxTerms` that a negation turns into a prohibition
#   detachedNegation            those of `permission` whose negation may come later in the sentence
#   restriction, capability     "only" and "able": "can only" is mandatory, and "MUST be able to" equals "can"
#   fillers                     words that may change together with a keyword, such as articles
#   compounds                   ordinary words that contain a keyword, in a script with no spaces
#   otherSections               words in the heading of a section whose ids are not requirements of this spec
#   commentary                  words in a heading or label above text that explains requirements, and states none
#   common                      words of four letters or more that do not identify a requirement's subject (stop words)
#   outOfScope                  how the heading above what is not asked for begins
#   unclear                     the marker of an open question, in square brackets
#   kinds                       other letters for a kind of id; a hyphen after them must be there
#   sections                    other names for a section, where a graph calls it `translatable`
#   slots, slotsAlone           template placeholders; `*` is any text, and the latter fill a whole block

english:
  requirement: [Requirement, Req]
  requirements: [Requirements, Reqs]
  story: [User Story, Story, US]
  criteria: Acceptance Criteria
  and: and
  binding: [MUST, SHALL]
  lax: [SHOULD, MAY]
  prohibition: ["mustn't", "shan't"]
  bindingTerms: [REQUIRED, MANDATORY, has to, have to, needs to, need to, not optional]
  prohibitionTerms: [FORBIDDEN, PROHIBITED, CANNOT, "can't"]
  laxTerms: [CAN, COULD, MIGHT, OPTIONAL, OPTIONALLY, RECOMMENDED, ALLOWED, PERMITTED, NEED NOT, "needn't", "shouldn't",
             ought to, "doesn't have to", "don't have to", "doesn't need to", "don't need to",
             no longer needs to, no longer has to, MUST optionally, SHALL optionally,
             MUST NOT be required, SHALL NOT be required, MUST NOT need to, SHALL NOT need to]
  negation: [NOT, NEVER, NEITHER]
  permission: [MAY, CAN, ALLOWED, PERMITTED]
  restriction: only
  capability: [able, capable]
  fillers: [a, an, the, any, is, are, be, to, do, does, always, also, ever]
  otherSections: [Risk, Dependencies, References, Related, Question, Clarification, Decision, Assumption, Traceability]
  commentary: [Note, Edge Case, Scenario, Stor, Entit, Overview, Summary, Background, Context, Introduction, Glossary,
               Success, Problem, Example, Input, Rationale, Cause, Review, Histor, Test]
  common: [system, given, when, then, while, where, with, that, this, from, able]
  outOfScope: [Out of scope, Non-goal]
  unclear: NEEDS CLARIFICATION
  slots:
    ["[FEATURE NAME]", "[###-feature-name]", "Plan: [FEATURE]", "Specification: [FEATURE]", "Created: [DATE]", "Date: [DATE]",
     "[Brief Title]", "[Entity 1]", "[Entity 2]", "[initial state]", "[expected outcome]", "[boundary condition]",
     "[error scenario]", "[Describe this user journey*]", "[Describe how this can*]", "[Explain the value and*]",
     "[Extract from feature spec*]", "[specific capability, e.g.,*]", "[key interaction, e.g.,*]",
     "[data requirement, e.g.,*]", "[behavior, e.g.,*]", "[* metric, e.g.,*]", "[e.g., * or NEEDS CLARIFICATION]",
     "[domain-specific, * or NEEDS CLARIFICATION]"]
  slotsAlone: "[FEATURE]"

chinese:
  requirement: [需求, 要求]
  story: [用户故事, 使用者故事]
  criteria: 验收标准
  bindingTerms: [需要, 须, 須]
  binding: [必须, 必須, 应当, 應當, 应, 應, 务必, 務必]
  prohibition: [不得, 禁止, 严禁, 嚴禁, 不允许, 不允許, 不准]
  prohibitionTerms: 不能
  lax: [应该, 應該, 可以]
  laxTerms: [可, 可能, 宜, 建议, 建議, 可选, 可選, 允许, 允許, 不必, 不必须, 不必須, 非必须, 非必須, 无需, 無需, 无须, 無須, 不需要]
  negation: 不
  permission: [可以, 可]
  restriction: [只, 仅, 僅]
  capability: [能够, 能夠, 能]
  compounds: [应用, 應用, 响应, 響應, 回应, 回應, 对应, 對應, 相应, 相應, 适应, 適應, 供应, 供應, 反应, 反應, 效应, 效應, 感应, 感應,
              应答, 應答, 应急, 應急, 因應, 不得不, 须知, 須知, 功能, 性能]
  otherSections: [风险, 風險]
  unclear: 需要澄清
  sections:
    User Scenarios & Testing: [用户场景与测试, 使用者情境與測試]
    Requirements: 需求
    Success Criteria: [成功标准, 成功標準]

french:
  requirement: Exigence
  requirements: Exigences
  story: [Récit utilisateur, Récit, Histoire utilisateur, Histoire]
  criteria: ["Critères ", "Criteres "]
  and: et
  binding: [DOIT, DOIVENT, DEVRA, DEVRONT]
  bindingTerms: [OBLIGATOIRE, REQUIS]
  prohibitionTerms: [INTERDIT, INTERDITE]
  lax: [DEVRAIT, DEVRAIENT, PEUT, PEUVENT]
  laxTerms: [POURRA, POURRAIT, FACULTATIF, FACULTATIVE, OPTIONNEL, RECOMMANDÉ, AUTORISÉ]
  negation: [NE, PAS, JAMAIS, AUCUN, AUCUNE, EN AUCUN CAS]
  permission: [PEUT, PEUVENT, POURRA, AUTORISÉ]
  restriction: [seulement, uniquement]
  capability: pouvoir
  fillers: [le, la, les, de, des, du, un, une, toujours, plus, aussi]
  otherSections: Risque
  kinds: {FR: EF-}
  sections:
    User Scenarios & Testing: Scénarios utilisateur et tests
    Requirements: Exigences
    Success Criteria: [Critères de succès, Critères de réussite]

german:
  requirement: Anforderung
  requirements: Anforderungen
  story: [Benutzer-Story, Szenario]
  criteria: Akzeptanzkriterien
  and: und
  binding: [MUSS, MÜSSEN]
  lax: [SOLLTE, SOLLTEN, KANN, KÖNNEN]
  bindingTerms: [ERFORDERLICH, VERPFLICHTEND]
  prohibitionTerms: VERBOTEN
  laxTerms: [DARF, DÜRFEN, SOLL, SOLLEN, KÖNNTE, EMPFOHLEN, ERLAUBT]
  negation: [NICHT, NIE, NIEMALS, KEIN, KEINE, KEINEN, KEINEM, KEINER, KEINESFALLS]
  permission: [SOLL, SOLLEN, DARF, DÜRFEN, KANN, KÖNNEN, ERLAUBT]
  detachedNegation: [DARF, DÜRFEN, SOLL, SOLLEN]
  restriction: nur
  fillers: [ein, eine, einen, einem, einer, immer, auch]
  otherSections: Risiken
  kinds: {FR: FA-}
  sections:
    User Scenarios & Testing: [Nutzerszenarien & Tests, Nutzungsszenarien & Tests, Benutzerszenarien & Tests]
    Requirements: Anforderungen
    Success Criteria: Erfolgskriterien

italian:
  requirement: Requisito
  requirements: Requisiti
  criteria: "Criteri "
  binding: [DEVE, DEVONO]
  bindingTerms: OBBLIGATORIO
  prohibitionTerms: VIETATO
  lax: [DOVREBBE, DOVREBBERO, PUÒ, POSSONO]
  laxTerms: [FACOLTATIVO, OPZIONALE]
  negation: [NON, MAI]
  permission: [PUÒ, POSSONO]
  and: e

japanese:
  requirement: [要件, 要求]
  story: ユーザーストーリー
  criteria: [受け入れ基準, 受入れ基準, 受け入基準, 受入基準]
  binding: [なければならない, なければなりません, なくてはならない, なければいけない, ねばならない, ものとする]
  bindingTerms: [必要がある, 必ず, すること, できること]
  prohibition: [てはならない, ではならない, てはなりません, てはいけない, ではいけない, てはいけません]
  prohibitionTerms: [できない, ないこと]
  lax: [てもよい, ても良い, でもよい, でも良い, てよい, なくてもよい, なくても良い, ても構わない, 望ましい, べき]
  laxTerms: [することができる, ことができる, できる, 場合がある, 任意, 推奨, 必要はない, 必須ではない]
  negation: [ない, ません]
  restriction: のみ
  capability: でき
  otherSections: リスク
  unclear: 要明確化
  sections:
    User Scenarios & Testing: ユーザーシナリオとテスト
    Requirements: 要件
    Success Criteria: 成功基準

korean:
  requirement: [요구사항, 요구 사항]
  story: [사용자 스토리, 사용자 시나리오]
  criteria: [수용 기준, 인수 기준]
  binding: [야 한다, 야 합니다, 야 함, 야 하며, 야 하고, 야 된다, 야만 한다, 반드시]
  bindingTerms: 필수
  prohibition: [서는 안 된다, 서는 안 됩니다, 서는 안 됨, 서는 안 되며, 면 안 된다, 면 안 됩니다, 지 않아야 한다, 지 않아야 합니다,
                지 말아야 한다, 금지]
  prohibitionTerms: [수 없다, 수 없습니다]
  lax: [도 된다, 도 됩니다, 지 않아도 된다, 것이 좋다]
  laxTerms: [수 있다, 수 있습니다, 수 있음, 권장, 선택 사항, 선택이다, 선택입니다, 필요는 없다, 필요가 없다]
  negation: [않, 없]
  capability: 수 있어
  fillers: [하, 해, 할, 되, 될, 어, 여]
  unclear: 명확화 필요
  sections:
    User Scenarios & Testing: 사용자 시나리오 및 테스트
    Requirements: 요구사항
    Success Criteria: 성공 기준

portuguese:
  requirement: Requisito
  requirements: Requisitos
  story: [História de Usuário, História de Usuario, Historia de Usuário, História]
  criteria: Critérios
  binding: [DEVE, DEVEM, DEVERÁ, DEVERÃO]
  bindingTerms: [OBRIGATÓRIO, OBRIGATÓRIA]
  prohibitionTerms: PROIBIDO
  lax: [DEVERIA, PODE, PODEM]
  laxTerms: [PODERÁ, PODERIA, NÃO PRECISA]
  negation: [NÃO, NUNCA]
  permission: [PODE, PODEM, PODERÁ]
  restriction: [apenas, somente]
  fillers: [o, os, um, uma, nenhum, nenhuma, sempre]
  otherSections: Riscos
  and: e
  kinds: {FR: RF, NFR: RNF}
  sections:
    User Scenarios & Testing: Cenários de Usuário e Testes
    Requirements: Requisitos
    Success Criteria: Critérios de Sucesso

russian:
  requirement: Требование
  requirements: Требования
  story: Пользовательская история
  criteria: Критерии
  and: и
  binding: [ДОЛЖЕН, ДОЛЖНА, ДОЛЖНО, ДОЛЖНЫ, ОБЯЗАН, ОБЯЗАНА, ОБЯЗАНЫ]
  bindingTerms: ОБЯЗАТЕЛЬНО
  prohibition: [ЗАПРЕЩЕНО, ЗАПРЕЩАЕТСЯ]
  prohibitionTerms: НЕЛЬЗЯ
  lax: [МОЖЕТ, МОГУТ]
  laxTerms: [СЛЕДУЕТ, МОЖНО, РАЗРЕШЕНО, РЕКОМЕНДУЕТСЯ, НЕОБЯЗАТЕЛЬНО, НЕ ОБЯЗАН, НЕ ОБЯЗАНА, НЕ ОБЯЗАНЫ]
  negation: [НЕ, НИКОГДА]
  permission: [МОЖЕТ, МОГУТ]
  restriction: только
  unclear: ТРЕБУЕТ УТОЧНЕНИЯ
  sections:
    User Scenarios & Testing: Пользовательские сценарии и тестирование
    Requirements: Требования
    Success Criteria: Критерии успеха

spanish:
  requirement: [Requisito, Requerimiento]
  requirements: [Requisitos, Requerimientos]
  story: [Historia de Usuario, Historia]
  criteria: Criterios
  and: y
  binding: [DEBE, DEBEN, DEBERÁ, DEBERÁN]
  bindingTerms: [OBLIGATORIO, OBLIGATORIA]
  prohibitionTerms: PROHIBIDO
  lax: [DEBERÍA, PUEDE, PUEDEN]
  laxTerms: [PODRÁ, PODRÍA, OPCIONAL, RECOMENDADO, PERMITIDO]
  negation: ["NO", NUNCA, JAMÁS]
  permission: [PUEDE, PUEDEN, PODRÁ, PERMITIDO]
  restriction: [solo, sólo]
  capability: poder
  fillers: [el, los, las, una, ningún, ninguna, siempre]
  otherSections: Riesgos
  unclear: NECESITA ACLARACIÓN
  kinds: {FR: RF, NFR: RNF}
  sections:
    User Scenarios & Testing: Escenarios de Usuario y Pruebas
    Requirements: Requisitos
    Success Criteria: Criterios de Éxito

turkish:
  requirements: Gereksinimler

vietnamese:
  requirements: Yêu cầu
  bindingTerms: [PHẢI, BẮT BUỘC]
  prohibitionTerms: KHÔNG ĐƯỢC
  laxTerms: [NÊN, CÓ THỂ, ĐƯỢC, ĐƯỢC PHÉP, KHÔNG CẦN]
