//! The options that select a report's formats and destinations.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use same_file::Handle;
use serde::Serialize;

use super::console::Console;
use super::environment;
use crate::base::diagnostic::{Error, Result};
use crate::base::util::atomic;
use crate::cli::output::{CommandOutput, Report, ReportFormat, json};
use crate::commands::ExitStatus;

#[derive(Args)]
pub(crate) struct ReportArgs {
    /// Output format
    #[arg(long, value_enum, default_value = "table")]
    format: ReportFormat,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Also write a report to a file, such as sarif=out.sarif; repeat for more
    #[arg(long, value_name = "FORMAT=FILE", value_parser = parse_report_destination)]
    report: Vec<(ReportFormat, PathBuf)>,
}

fn parse_report_destination(text: &str) -> Result<(ReportFormat, PathBuf), String> {
    let (format, file) = text
        .split_once('=')
        .filter(|(_, file)| !file.is_empty())
        .ok_or("expected FORMAT=FILE, such as sarif=out.sarif")?;
    Ok((ReportFormat::from_str(format, true)?, file.into()))
}

/// Returns handles for stdout and stderr. If they are redirected to files, those files are excluded from the changeset.
pub(crate) fn open_standard_streams() -> Vec<Handle> {
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().collect()
}

impl ReportArgs {
    pub(crate) fn is_json(&self) -> bool {
        self.effective_format() == ReportFormat::Json
    }

    /// Returns handles for the files that this run writes to and that already exist.
    pub(crate) fn open_output_files(&self) -> Vec<Handle> {
        // Opening a named pipe for reading would block.
        let reports = self.report.iter().filter(|(_, file)| file.is_file()).map(|(_, file)| Handle::from_path(file));
        reports.flatten().chain(open_standard_streams()).collect()
    }

    pub(crate) fn write_reports(&self, output: CommandOutput<'_>, console: &Console) -> Result<ExitStatus> {
        let report = Report::new(output);
        console.print_text(&report.render(self.effective_format(), console.should_show_excerpts())?)?;
        let build_write_error = |file: &Path, error| {
            Error::new(format!("{} could not be written: {error}", file.display()), "name a file that you can write")
        };
        for (format, file) in &self.report {
            let text = anstream::adapter::strip_str(&report.render(*format, false)?).to_string();
            atomic::replace_file(file, text.as_bytes()).map_err(|error| build_write_error(file, error))?;
        }
        if let Some(file) = environment::read_job_summary_path().filter(|_| self.format == ReportFormat::Github) {
            let summary = report.render(ReportFormat::Markdown, false)? + "\n";
            atomic::append_to_file(&file, summary.as_bytes()).map_err(|error| build_write_error(&file, error))?;
        }
        Ok(output.exit_status())
    }

    fn effective_format(&self) -> ReportFormat {
        if self.json { ReportFormat::Json } else { self.format }
    }
}

// The format options of a command that does not output findings.
#[derive(Args, Default)]
pub(crate) struct FormatArgs {
    /// Output format
    #[arg(long, value_enum, default_value = "table")]
    format: OutputFormat,
    /// Short for --format json
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum OutputFormat {
    #[default]
    Table,
    Json,
}

impl FormatArgs {
    pub(crate) fn is_json(&self) -> bool {
        self.json || self.format == OutputFormat::Json
    }

    /// Prints `fields` if JSON was requested, and otherwise `lines`.
    pub(crate) fn print_output(&self, fields: &impl Serialize, lines: Vec<String>, console: &Console) -> Result<()> {
        if self.is_json() {
            console.print_text(&json::render_json_document(fields)?)
        } else {
            console.print_lines(lines)
        }
    }
}
