//! Reads trees and blobs through one `git cat-file` process. Only object ids are sent, so no file name needs escaping.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use serde::{Deserialize, Serialize};

use super::{Git, GitError};
use crate::base::util::text::encode_hex;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ObjectId(String);

impl TryFrom<String> for ObjectId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("value is not a commit id")
    }
}

impl ObjectId {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        (matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| Self(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn abbreviated(&self) -> &str {
        self.0.get(..7).unwrap_or(&self.0)
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

pub struct TreeEntry {
    pub name: String,
    pub mode: u32,
    pub id: ObjectId,
}

#[derive(Debug)]
pub struct CatFileProcess {
    child: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
}

impl CatFileProcess {
    pub fn spawn(git: &Git) -> Result<Self, GitError> {
        let mut child = git
            .build_command(&["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).ok_or_else(|| io::Error::other("no pipe to git"))?;
        Ok(Self { child, stdin, stdout: BufReader::new(stdout) })
    }

    /// Returns the content of blob `id`, or `None` if it is longer than `max_bytes`.
    pub fn read_blob(&mut self, id: &ObjectId, max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
        self.read_object(id.as_str(), max_bytes)
    }

    /// Returns the entries of `id`, which is a tree or a commit.
    pub fn read_tree(&mut self, id: &ObjectId) -> io::Result<Vec<TreeEntry>> {
        let bytes = self.read_object(&format!("{id}^{{tree}}"), u64::MAX)?.unwrap_or_default();
        let mut entries = Vec::new();
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            let (entry, after) = parse_tree_entry(rest, id.0.len() / 2)
                .ok_or_else(|| io::Error::other(format!("tree {id} is corrupt")))?;
            entries.push(entry);
            rest = after;
        }
        Ok(entries)
    }

    fn read_object(&mut self, name: &str, max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
        self.stdin.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        self.stdout.read_line(&mut header)?;
        let size: u64 = header
            .split_whitespace()
            .nth(2)
            .and_then(|size| size.parse().ok())
            .ok_or_else(|| io::Error::other(format!("git does not have object {name}")))?;
        let mut content = (&mut self.stdout).take(size);
        let mut bytes = Vec::new();
        if size > max_bytes {
            io::copy(&mut content, &mut io::sink())?;
        } else {
            content.read_to_end(&mut bytes)?;
        }
        self.stdout.read_exact(&mut [0])?;
        Ok((size <= max_bytes).then_some(bytes))
    }
}

impl Drop for CatFileProcess {
    fn drop(&mut self) {
        // The process only reads, so errors from `kill` and `wait` can be ignored.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Parses `<octal mode> <name>\0<raw id>` and returns the entry with the remaining bytes.
fn parse_tree_entry(bytes: &[u8], id_length: usize) -> Option<(TreeEntry, &[u8])> {
    let (header, rest) = bytes.split_at_checked(memchr::memchr(0, bytes)?)?;
    let header = String::from_utf8_lossy(header);
    let (mode, name) = header.split_once(' ')?;
    let (id, rest) = rest.get(1..)?.split_at_checked(id_length)?;
    Some((
        TreeEntry { name: name.to_owned(), mode: u32::from_str_radix(mode, 8).ok()?, id: ObjectId(encode_hex(id)) },
        rest,
    ))
}
