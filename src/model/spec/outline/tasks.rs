//! Builds outline entries from tasks, with their nested notes, and from a board's work packages.

use std::rc::Rc;

use super::{EntryState, OutlineEntry};
use crate::model::board::Board;
use crate::model::event_log::Lane;
use crate::model::item::{Artifact, Item};
use crate::model::spec::package_lookup::PackageLookup;
use crate::model::spec::{Task, Tasks};
use crate::model::templates::Boilerplate;

/// Returns an entry for each checkbox task in `artifact`, except open tasks that are unchanged template examples.
pub(crate) fn parse_task_entries(
    artifact: &Rc<Artifact>,
    board: Option<&Board>,
    boilerplate: &Boilerplate,
    is_optional: impl Fn(Task<'_>) -> bool,
) -> Vec<OutlineEntry> {
    let (document, package_lookup) = (&artifact.document, PackageLookup::from_board(board));
    let tasks = Tasks::from_document(document);
    let build_entry = |task: Task<'_>| {
        let state = match task.waiver_reason() {
            // A task that is struck through with a reason stays waived even if its checkbox is checked.
            _ if task.is_done() && task.strikethrough_reason().is_some() => EntryState::WaivedTask,
            _ if package_lookup.is_task_done(document, task) => EntryState::DoneTask,
            Some(_) => EntryState::WaivedTask,
            None if is_optional(task) => EntryState::OptionalTask,
            None => EntryState::OpenTask,
        };
        let id = task.number().map(|number| number.to_string());
        let text = strip_task_number(task.text(), id.as_deref()).to_owned();
        OutlineEntry { id, ..OutlineEntry::new(state, text, artifact, task.span()) }
    };
    let mut entries: Vec<_> = tasks.iter_with_checkbox().map(build_entry).collect();
    for block in document.blocks() {
        let Some(index) = document.find_enclosing_checkbox(block.span().start) else { continue };
        let task_block = document.get_entry_block(&document.checkboxes()[index]);
        entries[index].link_targets.extend(document.get_link_targets(block, 0..document.get_block_text(block).len()));
        if task_block.is_some_and(|task_block| task_block.span().start < block.span().start) {
            entries[index].add_paragraph(document.get_block_text(block));
        }
    }
    let is_template_example = |task: Task<'_>| {
        !task.is_done() && task.block().is_some_and(|block| boilerplate.contains_block(document, block))
    };
    let authored_entries =
        entries.into_iter().zip(tasks.iter_with_checkbox()).filter(|(_, task)| !is_template_example(*task));
    authored_entries.map(|(entry, _)| entry).collect()
}

/// Returns an entry for each package of `board` that has a file, with the package title as its text.
pub(crate) fn build_package_entries(item: &Item<'_>, board: &Board) -> Vec<OutlineEntry> {
    let mut entries = Vec::new();
    for package in &board.packages {
        let Some(artifact) = package.file.path.as_ref().and_then(|path| item.read_artifact(path).ok()) else {
            continue;
        };
        let state = match package.lane() {
            Lane::Canceled => EntryState::WaivedTask,
            lane if lane.is_accepted() => EntryState::DoneTask,
            _ => EntryState::OpenTask,
        };
        let entry = OutlineEntry::new(state, package.file.title.clone(), &artifact, 0..0);
        entries.push(OutlineEntry { id: Some(package.id.to_string()), ..entry });
    }
    entries
}

fn strip_task_number<'a>(text: &'a str, number: Option<&str>) -> &'a str {
    let text = text.trim_start_matches(['*', ' ']);
    number
        .and_then(|number| text.strip_prefix(number))
        .map_or(text, |rest| rest.trim_start_matches(['.', ':', ')', '*', ' ']))
}
