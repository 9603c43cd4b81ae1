//! Renders a finding in rustc's style: the message, the source line with the span underlined, and the help.

use annotate_snippets::renderer::DecorStyle;
use annotate_snippets::{AnnotationKind, Group, Origin, Renderer, Snippet};

use super::{AnnotationLevel, sanitize_inline, sanitize_line};
use crate::base::diagnostic::Finding;

pub(crate) fn render_excerpt(finding: &Finding, message: &str, level: AnnotationLevel, indent: &str) -> String {
    let level = match level {
        AnnotationLevel::Error => annotate_snippets::Level::ERROR,
        AnnotationLevel::Warning => annotate_snippets::Level::WARNING,
        AnnotationLevel::Note => annotate_snippets::Level::NOTE,
    };
    let span = finding.span.as_ref().filter(|span| !span.excerpt.is_empty());
    let message =
        if span.is_some() { message.to_owned() } else { format!("{message} ({})", finding.format_location()) };
    // The excerpt of a long line is truncated, so the column cannot be computed from the excerpt.
    let origin = span.map(|span| {
        Origin::path(sanitize_line(&finding.path.to_string())).line(span.start.line).char_column(span.start.column)
    });
    let snippet = span.map(|span| {
        let sanitize_prefix =
            |end: usize| sanitize_inline(&span.excerpt.get(..end).unwrap_or_default().replace('\t', " "));
        let annotation = AnnotationKind::Primary
            .span(sanitize_prefix(span.highlight.start).len()..sanitize_prefix(span.highlight.end).len());
        Snippet::source(sanitize_prefix(span.excerpt.len())).line_start(span.start.line).annotation(annotation)
    });
    let help = (!finding.help.is_empty()).then(|| annotate_snippets::Level::HELP.message(sanitize_line(&finding.help)));
    let group = Group::with_title(level.primary_title(sanitize_line(&message)))
        .elements(origin)
        .elements(snippet)
        .elements(help);
    let rendered = Renderer::styled().decor_style(DecorStyle::Unicode).render(&[group]);
    let has_content = |line: &&str| !["│", "⸬"].contains(&anstream::adapter::strip_str(line).to_string().trim());
    rendered.lines().filter(has_content).map(|line| format!("{indent}{line}\n")).collect()
}
