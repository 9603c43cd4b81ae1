//! Checks that tasks exist and are done, according to their checkboxes or, on a board, the lanes of the work packages.

use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::{join_truncated, truncate_for_message};
use crate::model::board::Board;
use crate::model::hooks::{HookInput, TaskCounter, truncate_findings};
use crate::model::spec::{Task, TaskState, Tasks};
use crate::model::templates::Boilerplate;
use crate::parse::markdown::{Block, BlockKind, Document};

pub(crate) fn check_tasks(input: &HookInput<'_>, task_counter: &TaskCounter) -> Vec<Finding> {
    if let Some(board) = input.board {
        return board
            .log_errors
            .iter()
            .filter(|finding| finding.is_blocking())
            .cloned()
            .chain(check_for_open_packages(board))
            .collect();
    }
    let mut findings: Vec<_> =
        input.documents().filter_map(|document| check_for_open_tasks(document, task_counter)).collect();
    for document in input.documents() {
        let tasks = Tasks::from_document(document);
        findings.extend(truncate_findings(
            tasks.iter_with_checkbox().filter_map(|task| check_for_waived_task(document, task)),
            document,
        ));
        findings.extend(truncate_findings(find_duplicate_task_numbers(document, &tasks), document));
        findings.extend(truncate_findings(
            tasks.iter_without_checkbox().filter_map(|task| check_for_missing_checkbox(document, task)),
            document,
        ));
    }
    if !input.documents().any(|document| has_task(document, input.boilerplate)) {
        findings.extend(input.documents().next().map(create_no_tasks_finding));
    }
    findings
}

fn check_for_open_tasks(document: &Document, task_counter: &TaskCounter) -> Option<Finding> {
    let mut open_tasks = task_counter.list_counted_tasks(document).filter(|task| task.state() == TaskState::Open);
    let first_open = open_tasks.next()?;
    let message = format!("{} task(s) still unticked", 1 + open_tasks.count());
    let finding = document.source.create_finding_at(Rule::TasksOpen, first_open.span(), message);
    Some(
        finding.help(
            "finish each task and mark it [x], or waive one that is no longer planned: `- [ ] ~~the task~~ (why)`",
        ),
    )
}

fn check_for_open_packages(board: &Board) -> Option<Finding> {
    let open_packages: Vec<_> = board.filter_by_lane(|lane| !lane.is_accepted_or_canceled()).collect();
    let names = join_truncated(open_packages.iter().map(|package| format!("{} ({})", package.id, package.lane())), 10);
    let message = format!("{} work package(s) not approved: {names}", open_packages.len());
    Some(
        open_packages
            .first()?
            .create_finding(board, Rule::TasksOpen, message)
            .with_subject("")
            .help("`the-loop next` says what to do now"),
    )
}

/// Whether `document` has an open task, or a done task with content. Waived tasks, and checked tasks that are empty or
/// template text, do not count.
fn has_task(document: &Document, boilerplate: &Boilerplate) -> bool {
    let has_content =
        |block: &Block| block.kind == BlockKind::Heading || boilerplate.has_authored_content(document, block);
    Tasks::from_document(document).iter_with_checkbox().any(|task| match task.state() {
        TaskState::Open => true,
        TaskState::Waived => false,
        TaskState::Done => task.block().is_some_and(has_content),
    })
}

fn find_duplicate_task_numbers<'a>(
    document: &'a Document,
    tasks: &Tasks<'a>,
) -> impl Iterator<Item = Finding> + use<'a> {
    tasks.find_duplicate_numbers().map(|(number, task, first_task)| {
        let line_number = document.source.get_line_number(first_task.span().start);
        let message = format!("task {number} is defined twice: first at line {line_number}");
        let finding = document.source.create_finding_at(Rule::IdRepeated, task.span(), message);
        finding.help("give each task a number of its own").with_subject(number.to_string())
    })
}

fn check_for_waived_task(document: &Document, task: Task<'_>) -> Option<Finding> {
    task.own_waiver_reason()?;
    let finding = document.source.create_finding_at(
        Rule::TaskWaived,
        task.span(),
        format!("task is waived: {}", truncate_for_message(&task.raw_text())),
    );
    Some(finding.help("nothing to do, if that is agreed").with_subject(task.text()).downgrade_to_note())
}

fn check_for_missing_checkbox(document: &Document, task: Task<'_>) -> Option<Finding> {
    let number = task.number()?;
    let message = format!("task {number} has no checkbox, so nothing shows whether it is done");
    let finding = document.source.create_finding_at(Rule::TaskUnboxed, task.span(), message);
    Some(finding.help("put `[ ]` before it, or `[x]` if it is done").with_subject(number.to_string()))
}

fn create_no_tasks_finding(document: &Document) -> Finding {
    document
        .source
        .create_finding(Rule::TasksNone, "no tasks found, so nothing shows that the work is done")
        .help("list the work as checkboxes, in your own words: `- [ ] the task`")
}
