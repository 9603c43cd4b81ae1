//! Code fences that lack a closing line, so that the text after them is read as code.

use crate::base::diagnostic::{Finding, Rule};
use crate::model::spec::is_requirement_line;
use crate::parse::markdown::{CodeFence, Document, is_unchecked_task_line};

const UNCLOSED_FENCE_HELP: &str =
    "end the code with a line of as many backticks or tildes, indented alike; until then what follows is code";

pub(crate) fn find_unclosed_fences(document: &Document) -> impl Iterator<Item = Finding> {
    document.fences().iter().filter(|fence| !fence.is_closed).map(|fence| {
        let finding =
            document.source.create_finding_at(Rule::UnclosedFence, fence.span.clone(), "code fence is never closed");
        finding.help(UNCLOSED_FENCE_HELP).with_subject(&fence.language)
    })
}

/// Returns a finding for each fence that hides an open task or a requirement, and is closed only by the fence of a
/// later code block.
///
/// Such a fence is detected by an opening line, with a language, inside a fence of at most the same length. Intervening
/// blocks with no language also pair with the wrong lines, so the stray fence can be an earlier one.
pub(crate) fn find_stray_fences(document: &Document) -> impl Iterator<Item = Finding> {
    let mut candidate: Option<(&CodeFence, usize)> = None;
    // Most files have no nested opening line, in which case no code is searched for requirements.
    let has_evidence = document.fences().iter().any(|fence| find_opening_line(document, fence).is_some());
    document.fences().iter().filter(move |fence| has_evidence && fence.is_closed).filter_map(move |fence| {
        let code = document.get_fence_code(fence);
        let opening_index = find_opening_line(document, fence);
        let mut hidden_lines = code.lines().take(opening_index.unwrap_or(usize::MAX));
        if !fence.language.is_empty() {
            candidate = None;
        }
        if candidate.is_none() && (opening_index.is_some() || fence.language.is_empty()) {
            candidate = hidden_lines.position(is_task_or_requirement).map(|line_index| (fence, line_index));
        }
        let opening_index = opening_index?;
        let (stray, hidden_index) = candidate.take()?;
        let get_line_number =
            |fence: &CodeFence, index: usize| document.source.get_line_number(fence.span.start) + 1 + index;
        let message = format!(
            "code fence is closed only by the code block at line {}, so the task or requirement at line {} is not read",
            get_line_number(fence, opening_index),
            get_line_number(stray, hidden_index),
        );
        let finding = document.source.create_finding_at(Rule::UnclosedFence, stray.span.clone(), message);
        let help = "delete this fence or close it; to show one code block inside another, make the outer fence longer";
        Some(finding.help(help).with_subject(document.get_fence_code(stray)))
    })
}

/// Returns the index of the first code line that would close `fence` if it had no language suffix, if there is one.
fn find_opening_line(document: &Document, fence: &CodeFence) -> Option<usize> {
    let source = document.source.slice(fence.span.clone()).trim_start();
    let fence_character = source.chars().next()?;
    let delimiter = source.get(..source.len() - source.trim_start_matches(fence_character).len())?;
    document.get_fence_code(fence).lines().position(|line| {
        let text = line.trim_start_matches(' ');
        let language = text.trim_start_matches(fence_character).trim();
        line.len() - text.len() < 4
            && text.starts_with(delimiter)
            && !language.is_empty()
            && !language.contains(fence_character)
    })
}

fn is_task_or_requirement(line: &str) -> bool {
    is_unchecked_task_line(line) || is_requirement_line(line)
}

#[cfg(test)]
mod tests {
    use super::{Document, find_stray_fences};
    use crate::base::diagnostic::SourceText;

    fn count_stray_fences(text: &str) -> Option<usize> {
        Some(find_stray_fences(&Document::parse(SourceText::from_named_text("tasks.md", text)).ok()?).count())
    }

    #[test]
    fn fence_closed_by_a_later_block_is_reported() {
        for text in [
            "```\n\n- [ ] 1.2 Send\n\n```sh\nmake\n```\n",
            "~~~sh\nmake\n\n- [ ] Send\n\n~~~sh\nmake\n~~~\n",
            "```\n- [ ] Send\n\n```\nbare\n```\n\n```sh\nmake\n```\n",
            "```\n- **FR-002**: Send mail\n\n```json\n{}\n```\n",
            "```\n2. WHEN asked THEN it SHALL send\n\n```json\n{}\n```\n",
        ] {
            assert_eq!(count_stray_fences(text), Some(1), "{text:?}");
        }
    }

    #[test]
    fn fenced_example_is_not_reported() {
        for text in [
            "```\n- [ ] 1.2 Example\n```\n\n```sh\nmake\n```\n",
            "````md\n- [ ] Example\n```sh\nmake\n```\n````\n",
            "~~~\n- [ ] Example\n```sh\nmake\n```\n~~~\n",
            "```md\n- [ ] Example\n    ```sh\n    make\n    ```\n```\n",
            "```\n- [x] Done\n\n```sh\nmake\n```\n",
        ] {
            assert_eq!(count_stray_fences(text), Some(0), "{text:?}");
        }
    }
}
