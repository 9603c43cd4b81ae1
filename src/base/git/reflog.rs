//! The reflog of HEAD, which distinguishes commits created in a checkout from fetched commits.

use super::{Git, GitError, ObjectId};

#[derive(Debug, Clone)]
pub struct ReflogEntry {
    /// HEAD after the operation.
    pub commit: ObjectId,
    pub first_parent: Option<ObjectId>,
    /// The commit, and the time of the operation in seconds.
    pub key: String,
    /// The author, author date and subject of `commit`, which a rebase preserves.
    pub authorship: String,
    pub action: ReflogAction,
    /// The argument of `git merge`, if that was the operation.
    pub merged_name: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReflogAction {
    /// A commit, cherry-pick, revert or applied patch.
    Create,
    /// An amend, or a rebase step that replaces the previous HEAD.
    Amend,
    /// A rebase step that copies a commit.
    Replay,
    /// A checkout, reset, fast-forward or merge.
    Move,
}

impl Git {
    /// The latest `max_count` entries, newest first. Empty where reflogs are disabled; an error on an unborn branch.
    pub fn read_reflog(&self, max_count: usize) -> Result<Vec<ReflogEntry>, GitError> {
        let arguments = [
            "log",
            "--walk-reflogs",
            &format!("--max-count={max_count}"),
            "--no-show-signature",
            "--date=unix",
            "--format=%H%n%P%n%gd%n%ae %at %s%n%gs",
            "-z",
            "HEAD",
            "--",
        ];
        let parse = |record| {
            ReflogEntry::parse(record)
                .ok_or_else(|| GitError::from_output(&arguments, &format!("unknown entry {record:?}")))
        };
        self.run(&arguments)?.split_terminator('\0').map(parse).collect()
    }

    /// The id of the tree that has no entries.
    pub fn get_empty_tree(&self) -> Result<ObjectId, GitError> {
        self.run_for_object_id(&["hash-object", "-w", "-t", "tree", "--stdin"])
    }
}

impl ReflogEntry {
    fn parse(record: &str) -> Option<Self> {
        let [commit, parents, time, authorship, message] = *record.splitn(5, '\n').collect::<Vec<_>>() else {
            return None;
        };
        Some(Self {
            commit: ObjectId::parse(commit)?,
            first_parent: parents.split(' ').next().and_then(ObjectId::parse),
            key: format!("{commit} {time}"),
            authorship: authorship.to_owned(),
            action: ReflogAction::from_message(message),
            merged_name: message.strip_prefix("merge ").and_then(|rest| Some(rest.split_once(": ")?.0.to_owned())),
        })
    }
}

impl ReflogAction {
    /// `message` is `COMMAND [ARGUMENTS] [(STEP)]: DETAILS`. Git does not translate it.
    fn from_message(message: &str) -> Self {
        let operation = message.split_once(": ").map_or(message, |(operation, _)| operation);
        let command = operation.split(' ').next().unwrap_or_default();
        let step = operation.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).map(|(_, step)| step);
        match (command, step) {
            (_, Some("merge")) => Self::Move,
            _ if message.ends_with(": fast-forward") && command != "commit" => Self::Move,
            (_, Some("amend" | "fixup" | "squash")) => Self::Amend,
            ("commit" | "cherry-pick" | "revert" | "am", _) => Self::Create,
            (_, Some("pick" | "edit" | "reword" | "continue")) => Self::Replay,
            _ => Self::Move,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ReflogAction::{self, Amend, Create, Move, Replay};

    #[test]
    fn reflog_messages_are_classified() {
        for (message, expected) in [
            ("commit: Fix (merge): typo", Create),
            ("commit: fast-forward", Create),
            ("commit (initial): Start", Create),
            ("commit (cherry-pick): Fix", Create),
            ("cherry-pick: Fix", Create),
            ("revert: Revert \"Fix\"", Create),
            ("commit (amend): Fix", Amend),
            ("rebase (fixup): Fix", Amend),
            ("rebase (pick): Fix", Replay),
            ("pull --rebase origin main (pick): Fix", Replay),
            ("rebase (continue): Fix", Replay),
            ("cherry-pick: fast-forward", Move),
            ("commit (merge): Merge branch 'main'", Move),
            ("pull: Fast-forward", Move),
            ("rebase (start): checkout main", Move),
            ("checkout: moving from main to fix", Move),
            ("", Move),
        ] {
            assert_eq!(ReflogAction::from_message(message), expected, "{message}");
        }
    }
}
