//! Where data goes: stdout, or a file that appears whole or not at all.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// A destination for data. Call `finish` when all is written.
pub struct Output {
    writer: BufWriter<Box<dyn Write>>,
    name: PathBuf,
    /// The file being written, which takes `name` when it is whole.
    draft: Option<tempfile::TempPath>,
}

impl Output {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        path.map(refuse_run_files).transpose()?;
        let (writer, name, draft): (Box<dyn Write>, _, _) = match path.filter(|&path| path != "-") {
            None => (Box::new(std::io::stdout()), Path::new("standard output"), None),
            // A device, a pipe or a link cannot be replaced by renaming.
            Some(path) if path.symlink_metadata().is_ok_and(|found| !found.is_file()) => {
                (Box::new(File::create(path).map_err(Error::io("write", path))?), path, None)
            }
            Some(path) => {
                let folder = path.parent().unwrap_or(Path::new("."));
                let draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft));
                let (file, draft) = draft.map_err(Error::io("write", path))?.into_parts();
                (Box::new(file), path, Some(draft))
            }
        };
        Ok(Self { writer: BufWriter::with_capacity(1 << 16, writer), name: name.to_owned(), draft })
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.writer.write_all(bytes.as_ref()).map_err(Error::io("write", &self.name))
    }

    pub fn finish(mut self) -> Result<()> {
        self.writer.flush().map_err(Error::io("write", &self.name))?;
        let Some(draft) = self.draft else { return Ok(()) };
        draft.persist(&self.name).map_err(|failed| Error::io("write", &self.name)(failed.error))
    }
}

/// Prints text, and a newline, on stdout.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    let mut output = Output::open(None)?;
    output.write(format!("{text}\n"))?;
    output.finish()
}

/// Whether the reader of our output has had enough, as `head` does.
pub fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Io { source, .. } if source.kind() == ErrorKind::BrokenPipe)
}

fn refuse_run_files(path: &Path) -> Result<()> {
    if crate::store::is_committed(path) {
        return Err(Error::Usage(format!("{} is part of a run: choose another output file", path.display())));
    }
    Ok(())
}
