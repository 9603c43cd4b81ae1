//! A work item's append-only event log: one JSON object per line, shared with Spec Kitty.

mod append;
mod decision;
mod event;
mod event_writer;
mod lane;
mod package_id;

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read};

pub(crate) use append::{EventLogWriter, ItemLock};
pub use decision::DecisionKind;
pub(crate) use decision::{ArtifactDigests, CodeDigest, CodeDigests, Decision, DecisionPayload};
pub(crate) use event::{BoardEvent, CommitRange, EventKind, Review, ReviewVerdict, Transition};
pub(crate) use event_writer::{
    Annotation, AnnotationEvent, AnnotationKind, ExecutionMode, FromLane, NewEvent, ReviewEvidence, TransitionEvent,
    TransitionMetadata,
};
use jiff::Timestamp;
pub use lane::Lane;
pub(crate) use package_id::PackageId;

use self::event::RawEvent;
use crate::base::diagnostic::{Finding, MIB, ReadError, Rule, SourceText, Span};
use crate::base::util::line_endings;
use crate::base::util::path::RepoPath;
use crate::base::util::text::truncate_for_message;
use crate::model::item::Item;

pub(crate) const FILE_NAME: &str = "status.events.jsonl";
/// The snapshot that Spec Kitty derives from the log and stores in the same directory.
pub(crate) const SNAPSHOT_FILE: &str = "status.json";
/// Spec Kitty's log of one mission's queries, in the same directory as the event log.
pub(crate) const QUERY_LOG: &str = "mission-events.jsonl";
/// Spec Kitty's log of all missions' steps, relative to the repository root.
pub(crate) const LIFECYCLE_LOG: &str = "kitty-ops/lifecycle.jsonl";
pub(crate) const MAX_BYTES: u64 = 1024 * MIB;
pub(crate) const MAX_EVENT_BYTES: u64 = 8 * MIB;
/// One corrupt event already blocks, so further findings add no information.
const MAX_FINDING_COUNT: usize = 20;

#[derive(Debug, Default)]
pub struct EventLog {
    pub decisions: Vec<DecisionEntry>,
    /// The board events, in file order.
    pub board_events: Vec<BoardEvent>,
    /// The number of events that move a work package to another lane.
    pub transition_count: usize,
    /// Errors for corrupt lines, and a warning for a truncated last line.
    pub findings: Vec<Finding>,
    /// Findings for valid JSON that is neither a board event nor any other known kind of event.
    pub board_findings: Vec<Finding>,
    path: RepoPath,
}

#[derive(Debug)]
pub struct DecisionEntry {
    pub decision: Decision,
    span: Span,
}

impl EventLog {
    pub fn get_path(item_directory: &RepoPath) -> RepoPath {
        item_directory.join(FILE_NAME)
    }

    pub fn read(item: &Item<'_>) -> Self {
        let path = Self::get_path(&item.directory);
        let open_result = item.tree.open_file(&path, MAX_BYTES);
        Self::from_reader(path, open_result)
    }

    /// Parses the log one line at a time, so that memory usage does not grow with line length.
    pub fn from_reader(path: RepoPath, open_result: Result<impl Read, ReadError>) -> Self {
        let mut log = Self { path, ..Self::default() };
        match open_result.and_then(|reader| log.parse_stream(reader)) {
            Ok(()) | Err(ReadError::NotFound) => {}
            Err(error) => log.findings.push(
                Finding::new(Rule::LogUnreadable, &log.path, format!("event log could not be read: {error}"))
                    .help("make the log a readable, regular UTF-8 file; git has its rows up to the last commit"),
            ),
        }
        log
    }

    pub fn is_corrupt(&self) -> bool {
        self.findings.iter().any(|finding| finding.rule == Rule::LogUnreadable)
    }

    /// Creates a finding located at the line of `entry`.
    pub fn create_decision_finding(&self, entry: &DecisionEntry, rule: Rule, message: String) -> Finding {
        Finding::new(rule, &self.path, message)
            .with_span(Some(entry.span.clone()))
            .with_subject(&entry.decision.statement.event_id)
    }

    fn parse_stream(&mut self, reader: impl Read) -> Result<(), ReadError> {
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        let mut decoded = BufReader::with_capacity(64 * 1024, decoded);
        let (mut line, mut line_number) = (Vec::new(), 0);
        while self.findings.len() < MAX_FINDING_COUNT
            && (&mut decoded).take(MAX_EVENT_BYTES).read_until(b'\n', &mut line)? > 0
        {
            if line.len() as u64 == MAX_EVENT_BYTES {
                return Err(ReadError::Other(format!(
                    "line {} is longer than {} MiB",
                    line_number + 1,
                    MAX_EVENT_BYTES / MIB
                )));
            }
            // A crash can leave a file's last block as zeros.
            let unpadded_line = trim_end(&line, b"\0");
            let content = trim_end(unpadded_line, b"\r\n");
            let mut records = content.split(|&byte| byte == b'\r').peekable();
            while let Some(record) = records.next() {
                line_number += 1;
                self.decode_line(record, line_number, records.peek().is_none() && content.len() == unpadded_line.len());
            }
            line.clear();
        }
        Ok(())
    }

    fn decode_line(&mut self, bytes: &[u8], line_number: usize, is_unterminated: bool) {
        match str::from_utf8(bytes) {
            Ok(text) => self.parse_line(text, line_number, is_unterminated),
            // A crash can truncate the last line inside a character.
            Err(error) if is_unterminated && error.error_len().is_none() => {
                self.parse_line(&String::from_utf8_lossy(bytes), line_number, is_unterminated)
            }
            Err(_) => {
                let cause = format!("invalid UTF-8 at line {line_number}; save the file as UTF-8");
                self.findings.push(self.create_corruption_finding(
                    &String::from_utf8_lossy(bytes),
                    line_number,
                    &cause,
                ));
            }
        }
    }

    fn parse_line(&mut self, text: &str, line_number: usize, is_unterminated: bool) {
        if text.trim().is_empty() {
            return;
        }
        let Err(error) = self.parse_event(text.trim(), line_number) else { return };
        self.findings.push(if error.is_eof() && is_unterminated {
            let finding = Finding::new(Rule::LogTorn, &self.path, "event log ends in a truncated row");
            finding
                .with_span(Some(create_line_span(text, line_number)))
                .help("rerun the interrupted command, which backs up the truncated row, or delete the line")
        } else {
            self.create_corruption_finding(
                text,
                line_number,
                error.to_string().split(" at line ").next().unwrap_or_default(),
            )
        });
    }

    fn parse_event(&mut self, text: &str, line_number: usize) -> serde_json::Result<()> {
        if !text.starts_with('{') {
            return Err(serde::de::Error::custom("line is not a JSON object"));
        }
        let raw_event: RawEvent = serde_json::from_str(text)?;
        if raw_event.event_type.as_ref().is_some_and(|kind| kind == decision::EVENT_TYPE) {
            self.decisions.push(DecisionEntry {
                decision: serde_json::from_str(text)?,
                span: create_line_span(text, line_number),
            });
        }
        self.transition_count += usize::from(raw_event.event_type.is_none() && raw_event.to_lane.is_some());
        match raw_event.into_board_event() {
            Ok(event) => self.board_events.extend(event),
            Err(cause) if self.board_findings.len() < MAX_FINDING_COUNT => {
                self.board_findings.push(self.create_corruption_finding(text, line_number, &cause))
            }
            Err(_) => {}
        }
        Ok(())
    }

    fn create_corruption_finding(&self, text: &str, line_number: usize, cause: &str) -> Finding {
        let finding = Finding::new(
            Rule::LogUnreadable,
            &self.path,
            format!("event log has a corrupt row: {}", truncate_for_message(cause)),
        );
        finding.with_span(Some(create_line_span(text, line_number)))
            .help("each line is one JSON object: restore this one from git, and after a merge conflict keep the rows of both sides")
    }
}

/// `bytes` without any trailing bytes that are in `trimmed`.
fn trim_end<'a>(bytes: &'a [u8], trimmed: &[u8]) -> &'a [u8] {
    &bytes[..bytes.iter().rposition(|byte| !trimmed.contains(byte)).map_or(0, |index| index + 1)]
}

fn create_line_span(text: &str, line_number: usize) -> Span {
    let mut span = SourceText::from_named_text("", text).resolve_span(0..text.len());
    (span.start.line, span.end.line) = (line_number, line_number);
    span
}

/// Whether `path` is an append-only log, so that two versions of it can be merged with [`merge_logs`].
pub(crate) fn is_log_file(path: &RepoPath) -> bool {
    [FILE_NAME, QUERY_LOG].contains(&path.name()) || std::path::Path::new(path.as_str()).ends_with(LIFECYCLE_LOG)
}

/// Returns the events of `ours`, followed by the events of `theirs` that `ours` lacks.
pub fn merge_logs(ours: &str, theirs: &str) -> String {
    let get_event_key = |line: &str| {
        let id = serde_json::from_str::<RawEvent>(line).ok().and_then(|raw_event| raw_event.event_id);
        id.map_or_else(|| line.trim().to_owned(), |id| id.to_string())
    };
    let mut seen_keys: HashSet<_> = ours.lines().map(get_event_key).collect();
    let mut merged = ours.to_owned();
    for line in line_endings::normalize_text(theirs)
        .lines()
        .filter(|line| !line.trim().is_empty() && seen_keys.insert(get_event_key(line)))
    {
        if !merged.is_empty() && !merged.ends_with('\n') {
            merged.push('\n');
        }
        merged.extend([line, "\n"]);
    }
    merged
}

/// Formats `timestamp` with microseconds and `+00:00`, because Spec Kitty sorts timestamps as text.
pub(crate) fn format_timestamp(timestamp: Timestamp) -> String {
    format!("{:.6}", timestamp.display_with_offset(jiff::tz::Offset::UTC))
}

pub(crate) fn generate_event_id() -> String {
    ulid::Ulid::generate().to_string()
}
