use super::assert_findings;
use crate::support::Repo;

const CHANGE_DIRECTORY: &str = "openspec/changes/add-fines";
const DELTA: &str = "openspec/changes/add-fines/specs/fines/spec.md";
const TASKS: &str = "openspec/changes/add-fines/tasks.md";
const SETTINGS: &str = "openspec/changes/add-fines/.openspec.yaml";
const MAIN_SPEC: &str = "openspec/specs/fines/spec.md";
const PURPOSE: &str =
    "## Purpose\n\nMembers pay for each day that they keep a tool past its date.\n\n## Requirements\n\n";
const SKIP_SPECS_SETTINGS: &str = "schema: spec-driven\nskip_specs: true\n";
const ARCHIVED_DIRECTORY: &str = "openspec/changes/archive/2026-03-01-add-fines";

pub fn write_item(repo: &Repo) {
    repo.write(
        &format!("{CHANGE_DIRECTORY}/proposal.md"),
        "## Why\n\nTools come back late.\n\n## What Changes\n\nFines.\n",
    )
    .write(
        DELTA,
        "## ADDED Requirements\n\n### Requirement: Fine\n\nIt SHALL fine.\n\n#### Scenario: Late\n\n- A day costs 1.\n",
    )
    .write(TASKS, "- [x] 1.1 Count the days\n")
    .write("openspec/changes/archive/2025-01-01-old/tasks.md", "- [ ] Never done\n");
}

fn format_requirement(name: &str, scenarios: &[&str]) -> String {
    let scenarios: String =
        scenarios.iter().map(|name| format!("#### Scenario: {name}\n\n- A day costs 1.\n\n")).collect();
    format!("### Requirement: {name}\n\nIt SHALL fine.\n\n{scenarios}")
}

/// Creates a repository with a main spec that defines the requirements Fine (two scenarios) and Cap.
fn create_repo_with_main_spec() -> Repo {
    let repo = create_repo();
    repo.write(
        MAIN_SPEC,
        format!("{PURPOSE}{}{}", format_requirement("Fine", &["Late", "Lost"]), format_requirement("Cap", &["High"])),
    );
    repo
}

fn create_repo() -> Repo {
    let repo = Repo::empty();
    write_item(&repo);
    repo
}

#[test]
fn requirement_needs_text_and_scenario_with_body() {
    assert_findings(
        create_repo().replace_text(DELTA, "#### Scenario: Late", "Late:"),
        &["error section-shape spec.md:3"],
    );
    assert_findings(
        create_repo().replace_text(DELTA, "#### Scenario", "##### Scenario"),
        &["error section-shape spec.md:3"],
    );
    assert_findings(create_repo().replace_text(DELTA, "It SHALL fine.", ""), &["error section-shape spec.md:3"]);
    assert_findings(
        create_repo().replace_text(DELTA, "- A day costs 1.", ""),
        &["error section-shape spec.md:3", "warning section-shape spec.md:7"],
    );
    assert_findings(
        create_repo().replace_text(DELTA, "- A day costs 1.", "<!-- later -->"),
        &["warning section-shape spec.md:7"],
    );
    assert_findings(create_repo().replace_text(DELTA, "Scenario: Late", "Happy path"), &[]);
    assert_findings(
        create_repo().append(DELTA, "\n## REMOVED Requirements\n\n### Requirement: Nag\n\n**Reason**: rude.\n"),
        &[],
    );
}

#[test]
fn delta_is_validated_internally_and_against_main_spec() {
    let (with_both_scenarios, with_late_scenario) =
        (format_requirement("Fine", &["Lost", "Late"]), format_requirement("Fine", &["Late"]));
    let format_renamed = |from: &str, to: &str| {
        format!("## RENAMED Requirements\n- FROM: `### Requirement: {from}`\n- TO: `### Requirement: {to}`\n")
    };
    let format_removed = |name: &str| format!("## REMOVED Requirements\n### Requirement: {name}\n");
    for (delta, expected_rules) in [
        (format!("## MODIFIED Requirements\n{with_both_scenarios}"), ""),
        (format!("## MODIFIED Requirements\n{with_late_scenario}"), "error scenario-dropped"),
        (
            format!(
                "{}## MODIFIED Requirements\n{}",
                format_renamed("Fine", "Fee"),
                format_requirement("Fee", &["Late"])
            ),
            "error scenario-dropped",
        ),
        (format!("## MODIFIED Requirements\n{with_both_scenarios}{with_both_scenarios}"), "error delta-conflict"),
        (
            format!("## MODIFIED Requirements\n{with_both_scenarios}{}", format_removed("Fine")),
            "error delta-conflict, warning delta-refused",
        ),
        (format!("{}{}", format_renamed("Cap", "Limit"), format_removed("CAP")), "error delta-conflict"),
        (format!("## MODIFIED Requirements\n{}", format_requirement("Fines", &["Late"])), "warning delta-refused"),
        (format!("## ADDED Requirements\n{with_late_scenario}"), "warning delta-refused"),
        (format!("## ADDED Requirements\n{}", format_requirement("Cap", &["High"])), ""),
        (format_renamed("Cap", "fine"), "warning delta-refused"),
        (format_renamed("Gone", "Cap"), ""),
        (format_removed("cap"), "warning delta-refused"),
        (format_removed("Cap") + &format_removed("Fine"), "warning delta-refused"),
        (format!("{}- FROM: `### Requirement: Fine`\n", format_renamed("Cap", "Limit")), "error section-shape"),
    ] {
        let (_, actual) = super::collect_findings(create_repo_with_main_spec().write(DELTA, &delta));
        let actual: Vec<_> = actual.iter().map(|finding| finding.rsplit_once(' ').unwrap().0).collect();
        assert_eq!(actual.join(", "), expected_rules, "{delta}");
    }
}

#[test]
fn delta_at_wrong_path_is_error() {
    for path in ["specs/spec.md", "specs/fines.md", "specs/fines/delta.md"] {
        create_repo()
            .rename(DELTA, &format!("{CHANGE_DIRECTORY}/{path}"))
            .run("check add-fines")
            .assert_exit_code(1)
            .assert_stdout_contains("is never read");
    }
}

#[test]
fn two_open_changes_replacing_same_requirement_warn() {
    let repo = create_repo_with_main_spec();
    repo.write(DELTA, "## REMOVED Requirements\n### Requirement: Cap\n")
        .run("check add-fines --strict")
        .assert_exit_code(0);
    repo.write(
        "openspec/changes/other/specs/fines/spec.md",
        format!("## MODIFIED Requirements\n{}", format_requirement("Cap", &["High"])),
    );
    repo.run("check add-fines").assert_exit_code(0).assert_stdout_contains("\"Cap\" is also replaced by other");
}

#[test]
fn main_specs_are_evaluated_but_do_not_satisfy_require_item() {
    for (from, to, expected_error) in [
        ("## Purpose", "## Aim", "missing: Purpose"),
        ("## Requirements", "## ADDED Requirements", "is a delta section"),
        ("Requirement: Cap", "Requirement: Fine", "the name of an earlier requirement"),
        ("### Requirement: Cap", "## Later\n### Requirement: Cap", "is outside"),
        ("#### Scenario: High", "High:", "lacks a scenario"),
    ] {
        let repo = create_repo_with_main_spec();
        repo.remove("openspec/changes")
            .run("check --all --strict")
            .assert_exit_code(0)
            .assert_stdout_contains("openspec/specs/fines: MET");
        repo.replace_text(MAIN_SPEC, from, to)
            .run("check fines --graph openspec")
            .assert_exit_code(1)
            .assert_stdout_contains(expected_error);
    }
    let repo = create_repo().init_git_and_branch();
    repo.write("openspec/specs/caps/spec.md", format!("{PURPOSE}{}", format_requirement("Cap", &["High"])))
        .write_code();
    repo.run_gate("--strict").assert_exit_code(0);
    repo.run_gate("--require-item src").assert_exit_code(1);
}

#[test]
fn main_spec_edit_warns_about_invalidated_open_changes() {
    let repo = create_repo_with_main_spec();
    repo.write(DELTA, format!("## MODIFIED Requirements\n{}", format_requirement("Cap", &["High"])));
    let repo = repo.init_git_and_branch();
    repo.replace_text(MAIN_SPEC, "past its date", "after its date")
        .run_gate("")
        .assert_exit_code(0)
        .assert_output_excludes("add-fines");
    repo.append(MAIN_SPEC, "#### Scenario: Low\n\n- It is free.\n")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("after this change, in add-fines");
}

const SCHEMA: &str = "openspec/schemas/lean/schema.yaml";
const LEAN_SCHEMA: &str = "name: lean\nversion: 1\nartifacts:\n  - {id: idea, generates: idea.md}\n  - {id: notes, generates: notes.md}\n  - {id: steps, generates: steps.md, requires: [idea, notes]}\napply: {requires: [steps], tracks: steps.md}\n";

#[test]
fn custom_schema_is_evaluated_as_graph() {
    let repo = Repo::empty();
    repo.write(SCHEMA, LEAN_SCHEMA)
        .write("openspec/config.yaml", "schema: lean\n")
        .write(SETTINGS, "schema: lean\nskip_specs: true\n");
    repo.write("openspec/schemas/lean/templates/idea.md", "Say here what the idea is, and for whom.\n")
        .run("new add-fines")
        .assert_exit_code(0);
    repo.run("check add-fines").assert_exit_code(1).assert_stdout_contains("still only its template");
    repo.write(&format!("{CHANGE_DIRECTORY}/idea.md"), "Fines.\n")
        .run("check add-fines")
        .assert_exit_code(1)
        .assert_stdout_contains("UNMET (at notes)");
    repo.write(&format!("{CHANGE_DIRECTORY}/notes.md"), "Small ones.\n")
        .write(&format!("{CHANGE_DIRECTORY}/steps.md"), "- [ ] Count\n");
    repo.run("check add-fines").assert_exit_code(1).assert_stdout_contains("UNMET (at implementation)");
    repo.replace_text(&format!("{CHANGE_DIRECTORY}/steps.md"), "[ ]", "[x]").run("check add-fines").assert_exit_code(0);
    repo.remove(SETTINGS)
        .run("check add-fines")
        .assert_exit_code(1)
        .assert_stdout_contains("UNMET (at specs)")
        .assert_output_excludes("proposal.md");
    for (schema, expected_error) in
        [("artifacts: [", "schema.yaml:1"), ("artifacts: [{id: a}]", "\"generates\" is missing")]
    {
        repo.write(SCHEMA, schema).run("check add-fines").assert_exit_code(1).assert_stdout_contains(expected_error);
    }
    repo.remove(SCHEMA)
        .run("check add-fines")
        .assert_exit_code(1)
        .assert_stdout_contains("\"lean\", is not known")
        .assert_stdout_contains("config.yaml:1");
}

#[test]
fn apply_with_a_value_of_the_wrong_type_is_an_invalid_schema() {
    let repo = Repo::empty();
    repo.write(SETTINGS, "schema: lean\nskip_specs: true\n");
    for file in ["idea.md", "notes.md", "steps.md"] {
        repo.write(&format!("{CHANGE_DIRECTORY}/{file}"), "- [ ] Count the fines\n");
    }
    repo.write(SCHEMA, LEAN_SCHEMA.replace("tracks: steps.md", "tracks: [steps.md]"));
    repo.run("check add-fines").assert_exit_code(1).assert_stdout_contains("tracks: expected one file name");
    repo.write(SCHEMA, LEAN_SCHEMA.replace("{requires: [steps], tracks: steps.md}", "steps.md"));
    repo.run("check add-fines").assert_exit_code(1).assert_stdout_contains("apply: expected a mapping");
}

#[test]
fn gate_uses_schema_and_schema_selection_from_base() {
    let minimal_schema = "artifacts: [{id: proposal, generates: proposal.md}]\n";
    let repo = create_repo();
    repo.write(SCHEMA, minimal_schema).write(SETTINGS, "schema: spec-driven\n");
    let repo = repo.init_git_and_branch();
    repo.write(SETTINGS, "schema: lean\n")
        .remove(TASKS)
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("tasks.md");
    repo.git(&["checkout", "main", "--", "."]).write("openspec/schemas/spec-driven/schema.yaml", minimal_schema);
    repo.remove(TASKS).run_gate("").assert_exit_code(1).assert_stdout_contains("tasks.md");
}

#[test]
fn requirement_outside_delta_section_warns() {
    let misplaced_requirement = "\n## Notes\n\n### Requirement: Cap\n\nIt MUST stop at 20.\n";
    assert_findings(create_repo().append(DELTA, misplaced_requirement), &["warning section-shape spec.md:13"]);
}

#[test]
fn shall_is_detected_after_line_wrap_or_metadata() {
    for body in ["When a tool is late, it\nSHALL fine.", "**ID**: F-1\n**Owner**: desk\n\nIt **MUST** fine."] {
        assert_findings(create_repo().replace_text(DELTA, "It SHALL fine.", body), &[]);
    }
    assert_findings(
        create_repo().replace_text(DELTA, "SHALL", "may").replace_text(DELTA, "costs", "SHALL cost"),
        &["warning section-shape spec.md:3"],
    );
}

#[test]
fn change_requires_delta_unless_skip_specs_is_set() {
    let repo = create_repo();
    assert_findings(repo.write(&format!("{CHANGE_DIRECTORY}/specs/README.md"), "Notes.\n"), &[]);
    assert_findings(repo.write(DELTA, "## ADDED Requirements\n"), &["error section-shape spec.md:1"]);
    assert_findings(
        repo.write(DELTA, "## REMOVED Requirements\n\n<!-- none -->\n"),
        &["error section-shape spec.md:1"],
    );
    repo.write(SETTINGS, "schema: spec-driven\nretire_capabilities: true\n");
    assert_findings(repo.write(DELTA, "## REMOVED Requirements\n\n### Requirement: Nag\n"), &[]);
    assert_findings(repo.write(DELTA, "## REMOVED Requirements\n\n- `### Requirement: Nag`\n"), &[]);
    repo.remove(DELTA).run("check add-fines").assert_exit_code(1).assert_stdout_contains("lacks a delta section");
    assert_findings(repo.remove(&format!("{CHANGE_DIRECTORY}/specs")), &["error artifact-missing *.md"]);
    assert_findings(repo.write(SETTINGS, "skip_specs: false\n"), &["error artifact-missing *.md"]);
    assert_findings(repo.write(SETTINGS, "\u{feff}schema: spec-driven\r\nskip_specs: True\r\n"), &[]);
    assert_findings(repo.write(SETTINGS, "skip_specs: true\n"), &["error waiver-invalid .openspec.yaml:1"]);
    assert_findings(
        repo.write(SETTINGS, SKIP_SPECS_SETTINGS).write(&format!("{CHANGE_DIRECTORY}/specs/a.txt"), "Notes."),
        &["error waiver-invalid .openspec.yaml:2"],
    );
    repo.write(SETTINGS, "skip_specs: [true\n")
        .run("check add-fines")
        .assert_exit_code(1)
        .assert_stdout_contains("could not be read from this file");
}

#[test]
fn proposal_with_missing_section_warns() {
    assert_findings(
        create_repo().replace_text(&format!("{CHANGE_DIRECTORY}/proposal.md"), "## Why", "## Motive"),
        &["warning section-missing proposal.md"],
    );
}

#[test]
fn archiving_incomplete_change_fails_gate() {
    let repo = create_repo().init_git_and_branch();
    repo.rename(CHANGE_DIRECTORY, ARCHIVED_DIRECTORY)
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("moved from")
        .assert_stdout_contains("does not have that change");
    repo.write(MAIN_SPEC, format!("{PURPOSE}{}", format_requirement("Fine", &["Late"])))
        .run_gate("--strict")
        .assert_exit_code(0);
    repo.run_shell("THE_LOOP_WORK_ITEM=add-fines the-loop stop-hook </dev/null").assert_exit_code(0);
    repo.append(&format!("{ARCHIVED_DIRECTORY}/tasks.md"), "- [ ] 1.2 Bill\n")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("1 task(s) still unticked");
}

#[test]
fn change_added_and_archived_in_one_changeset_is_evaluated() {
    let repo = Repo::empty();
    repo.write("openspec/changes/archive/.gitkeep", "");
    let repo = repo.init_git_and_branch();
    write_item(&repo);
    repo.remove("openspec/changes/archive/2025-01-01-old").rename(CHANGE_DIRECTORY, ARCHIVED_DIRECTORY).write_code();
    repo.run_gate("--require-item src")
        .assert_exit_code(0)
        .assert_stdout_contains("1 work item(s) evaluated, 0 failed");
    repo.append(&format!("{ARCHIVED_DIRECTORY}/tasks.md"), "- [ ] 1.2 Bill\n").run_gate("").assert_exit_code(1);
}

#[test]
fn renamed_archived_change_is_not_reevaluated() {
    let repo = create_repo().init_git_and_branch();
    repo.rename("openspec/changes/archive/2025-01-01-old", "openspec/changes/archive/2025-01-02-older");
    repo.run_gate("").assert_exit_code(0);
    repo.write_code().run_gate("--require-item src").assert_exit_code(1);
}

#[test]
fn archiving_change_without_checkboxes_fails_gate() {
    let repo = create_repo();
    repo.write(TASKS, "1. Count the days\n");
    let repo = repo.init_git_and_branch();
    repo.rename(CHANGE_DIRECTORY, ARCHIVED_DIRECTORY)
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("no tasks found");
    repo.remove(&format!("{ARCHIVED_DIRECTORY}/tasks.md")).run_gate("").assert_exit_code(1);
}

#[test]
fn deleting_deltas_under_new_waiver_fails_gate_with_code() {
    let repo = create_repo().init_git_and_branch();
    repo.remove(&format!("{CHANGE_DIRECTORY}/specs")).write(SETTINGS, SKIP_SPECS_SETTINGS);
    repo.run_gate("").assert_exit_code(0).assert_stdout_contains("declared optional");
    repo.write_code().run_gate("").assert_exit_code(1).assert_stdout_contains("declared optional");
}
