//! Writes results to standard output, and everything else to standard error.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};

use anstream::AutoStream;
use anstream::stream::RawStream;
use clap::ColorChoice;

use crate::base::diagnostic::{Error, Result, Warnings};
use crate::cli::output::{json, sanitize_line, table};

#[derive(Clone)]
pub(crate) struct Console {
    color: ColorChoice,
    /// The warnings that the command collects while it runs. They are printed before any other output.
    warnings: Warnings,
    has_printed: Cell<bool>,
}

impl Console {
    pub(crate) fn new(color: ColorChoice, warnings: Warnings) -> Self {
        Self { color, warnings, has_printed: Cell::new(false) }
    }

    pub(crate) fn should_show_excerpts(&self) -> bool {
        io::stdout().is_terminal()
    }

    /// Writes `text`, which must already be sanitized, to standard output. A broken pipe is not an error, and does not
    /// change the exit status.
    pub(crate) fn print_text(&self, text: &str) -> Result<()> {
        self.flush_warnings();
        self.has_printed.set(true);
        match self.write_to_stream(io::stdout(), text) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::new(format!("the result could not be written: {error}"), "check where standard output goes"))
            }
            _ => Ok(()),
        }
    }

    /// Sanitizes `lines`, which may contain untrusted text, and writes them to standard output.
    pub(crate) fn print_lines(&self, lines: impl IntoIterator<Item = String>) -> Result<()> {
        self.print_text(&lines.into_iter().map(|line| sanitize_line(&line) + "\n").collect::<String>())
    }

    /// Prints the pending warnings, and returns them.
    pub(crate) fn flush_warnings(&self) -> Vec<String> {
        let warnings = self.warnings.take();
        for warning in &warnings {
            self.print_warning(warning);
        }
        warnings
    }

    pub(crate) fn print_warning(&self, message: &str) {
        // If standard error is closed, the write failure cannot be reported.
        let _ = self.write_to_stream(io::stderr(), &table::render_warning(message));
    }

    /// Sanitizes `text` and writes it to standard error.
    pub(crate) fn print_to_stderr(&self, text: &str) {
        let _ = self
            .write_to_stream(io::stderr(), &text.lines().map(|line| sanitize_line(line) + "\n").collect::<String>());
    }

    pub(crate) fn print_error(&self, error: &Error) {
        let _ = self.write_to_stream(io::stderr(), &table::render_error(error, io::stderr().is_terminal()));
    }

    /// Prints the `error` that terminates a command. If `as_json` is true and no result was printed, also writes it to
    /// standard output as JSON.
    pub(crate) fn print_fatal_error(&self, error: &Error, as_json: bool) {
        if as_json && !self.has_printed.get() {
            // The error is written to standard error even if this write fails.
            let _ = json::render_error(error).and_then(|text| self.print_text(&text));
        }
        self.print_error(error);
    }

    fn write_to_stream<S: RawStream + anstream::stream::AsLockedWrite>(
        &self,
        mut stream: S,
        text: &str,
    ) -> io::Result<()> {
        let is_coloured = match self.color {
            ColorChoice::Auto => AutoStream::choice(&stream) != anstream::ColorChoice::Never,
            choice => choice == ColorChoice::Always,
        };
        if is_coloured {
            let mut stream = AutoStream::always(stream);
            return stream.write_all(text.as_bytes()).and_then(|()| stream.flush());
        }
        // Strip the escape codes first, because a stripping stream would make a system call for every line.
        stream.write_all(anstream::adapter::strip_str(text).to_string().as_bytes()).and_then(|()| stream.flush())
    }
}
