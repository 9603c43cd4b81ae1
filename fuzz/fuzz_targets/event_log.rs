//! Reads arbitrary bytes as an event log, reduces them to a board, and selects the next action.

#![no_main]

use the_loop::testing::{Board, EventLog, FileTree, Item, MissionMetadata, RepoPath, merge_logs, select_next_action};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let tree = FileTree::from_disk("no-such-directory".as_ref());
    let item = Item::new(&tree, RepoPath::root().join("item"));
    let board = Board::read(&item, &item, &EventLog::from_reader(RepoPath::root(), Ok(bytes)));
    select_next_action(&board, &MissionMetadata::default(), None);
    board.find_contradicting_reviews().for_each(drop);
    let text = String::from_utf8_lossy(bytes);
    merge_logs(&text, &text);
});
