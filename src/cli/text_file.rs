//! Small text files as editors and spreadsheets save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

/// No job file, edge list or game list comes near this.
const LIMIT: u64 = 1 << 20;
/// A spreadsheet's errors look like comments, and would silently drop the rest of their line.
const CELL_ERRORS: [&str; 7] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];

/// Reads UTF-8, or UTF-16 with a byte order mark, and makes every line end `\n`.
pub fn read(path: &Path) -> Result<String> {
    let refuse = |cause: &dyn std::fmt::Display| Error::Usage(format!("cannot read {}: {cause}", path.display()));
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(LIMIT + 1).read_to_end(&mut bytes)).map_err(|cause| refuse(&cause))?;
    if bytes.len() as u64 > LIMIT {
        return Err(refuse(&"it is larger than 1 MiB"));
    }
    let (mut text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        text = encoding_rs::WINDOWS_1252.decode(&bytes).0;
    }
    if text.contains('\0') {
        return Err(refuse(&"it is not a text file; save it as UTF-8"));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    for (number, line) in (1..).zip(text.lines()) {
        let comment = line.find('#').map_or("", |at| &line[at..]);
        if let Some(error) = CELL_ERRORS.iter().find(|&error| comment.starts_with(error)) {
            return Err(refuse(&format!("line {number} has the spreadsheet error {error}; mend that cell")));
        }
    }
    Ok(text)
}
