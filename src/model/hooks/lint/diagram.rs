//! Finds diagrams that Mermaid would reject, using a port of Mermaid's parsers.

use std::sync::LazyLock;

use merman_core::{Error, SemanticParser};
use merman_model::config::MermaidConfig;

use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::text::truncate_for_message;
use crate::parse::markdown::{CodeFence, Document};

/// Mermaid's `maxTextSize`, in UTF-16 units. A diagram cannot raise it.
const MAX_TEXT_SIZE: usize = 50_000;

/// Each diagram takes a fraction of a millisecond to parse, and a file within the size limit could contain 250,000.
const MAX_DIAGRAM_COUNT: usize = 1000;

static PARSER: LazyLock<SemanticParser> = LazyLock::new(|| {
    // These settings affect only speed: any `look` but `neo` copies the configuration on each parse, and HTML labels
    // are sanitised twice.
    let appearance = serde_json::json!({"theme": "redux-color", "look": "neo", "htmlLabels": false});
    SemanticParser::new().with_site_config(MermaidConfig::from_value(appearance))
});

struct DiagramError {
    cause: String,
    /// The byte offset of the error in the diagram text, if known.
    offset: Option<usize>,
}

pub(crate) fn find_invalid_diagrams(document: &Document) -> Vec<Finding> {
    let mut diagrams = document.fences().iter().filter(|fence| fence.language.eq_ignore_ascii_case("mermaid"));
    let check_fence = |fence| {
        parse_diagram(document.get_fence_code(fence))
            .err()
            .map(|error| create_diagram_error_finding(document, fence, error))
    };
    let mut findings: Vec<_> = diagrams.by_ref().take(MAX_DIAGRAM_COUNT).filter_map(check_fence).collect();
    findings.extend(diagrams.next().map(|fence| {
        let message = format!("diagrams from here on were not checked: the limit is {MAX_DIAGRAM_COUNT} in a file");
        let unchecked_text = document.source.slice(fence.span.start..document.source.text().len());
        document
            .source
            .create_finding_at(Rule::Diagram, fence.span.clone(), message)
            .help("split the file")
            .with_subject(unchecked_text)
    }));
    findings
}

fn parse_diagram(diagram: &str) -> Result<(), DiagramError> {
    let create_error = |cause: String| DiagramError { cause, offset: None };
    if diagram.len() > MAX_TEXT_SIZE && diagram.encode_utf16().count() > MAX_TEXT_SIZE {
        return Err(create_error(format!("diagram is longer than Mermaid's limit of {MAX_TEXT_SIZE} characters")));
    }
    let Ok(parsed) = std::panic::catch_unwind(|| PARSER.parse_diagram_sync(diagram).map(drop)) else {
        return Err(create_error("the diagram parser panicked".to_owned()));
    };
    parsed.map_err(|error| match error {
        Error::DiagramParse { diagnostic, .. } => {
            DiagramError { cause: diagnostic.message().to_owned(), offset: diagnostic.span().map(|span| span.start) }
        }
        Error::DetectType(_) => create_error(
            "the text does not begin with a known kind of diagram, such as flowchart or sequenceDiagram".to_owned(),
        ),
        other => create_error(other.to_string()),
    })
}

fn create_diagram_error_finding(document: &Document, fence: &CodeFence, error: DiagramError) -> Finding {
    let diagram = document.get_fence_code(fence);
    let line_index =
        error.offset.and_then(|offset| diagram.trim_end().get(..offset)).map(|prefix| prefix.matches('\n').count());
    let location =
        line_index.map(|index| format!(" at line {}", document.source.get_line_number(fence.span.start) + 1 + index));
    let message =
        format!("Mermaid refuses this diagram{}: {}", location.unwrap_or_default(), truncate_for_message(&error.cause));
    document
        .source
        .create_finding_at(Rule::Diagram, fence.span.clone(), message)
        .help("fix its syntax; a label with brackets needs \"quotes\", and a semicolon in a message is written #59;")
        .with_subject(diagram)
}
