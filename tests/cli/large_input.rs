//! Input size does not affect the verdict.

use pretty_assertions::assert_eq;

use crate::support::*;

#[test]
fn tasks_citing_large_range_are_counted_and_task_list_is_truncated() {
    let requirements: String = (1..=300).map(|number| format!("### Requirement {number}\n\nDo it.\n\n")).collect();
    let tasks = "- [x] Do it\n  - _Requirements: 1-300_\n".repeat(200) + "- [ ] Finish\n  - _Requirements: 100-200_\n";
    let repo = Repo::empty();
    repo.write(".kiro/specs/a/requirements.md", requirements).write(".kiro/specs/a/tasks.md", tasks);
    repo.run("trace a").assert_stdout_contains("199 done, 101 open").assert_stdout_contains("and 189 more");
    let requirement = &repo.run("trace a --json").json()["requirements"][149];
    assert_eq!(
        (requirement["tasks"].as_array().unwrap().len(), &requirement["moreTasks"], &requirement["status"]),
        (50, &151.into(), &"open".into())
    );
}
