//! A run directory open for writing: the lock, immutable files, and the commit.
//!
//! A commit syncs the new files, then renames a new manifest over the old, and only then removes what the old one
//! alone named. A stop at any point leaves one manifest or the other with all its files.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::manifest::{Entry, Kind, LOCK, MANIFEST, Manifest, is_ours};
use crate::{Error, Result};

const DRAFT: &str = "manifest.json.new";

/// The right to write in a run directory, held until it is dropped.
pub struct RunDir<K> {
    path: PathBuf,
    /// Files written since the last flush.
    unsynced: Vec<PathBuf>,
    _lock: File,
    _kind: PhantomData<K>,
}

impl<K: Kind> RunDir<K> {
    /// Locks a run directory and reads its last commit. A new or empty directory first gets `fresh` as its state.
    /// Nothing that the directory held is changed before the next commit.
    pub fn open(path: &Path, fresh: K) -> Result<(Self, Manifest<K>)> {
        if path.join(MANIFEST).exists() {
            // Refuse what is not ours before leaving a lock file in it.
            Manifest::<K>::read(path)?;
        } else {
            refuse_other_files::<K>(path)?;
            fs::create_dir_all(path).map_err(Error::io("create", path))?;
        }
        let mut dir = Self { path: path.to_owned(), unsynced: Vec::new(), _lock: lock(path)?, _kind: PhantomData };
        if !path.join(MANIFEST).exists() {
            dir.commit(&Manifest { state: fresh, files: Vec::new() })?;
        }
        Ok((dir, Manifest::read(path)?))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file, which counts once a commit names it. A name must always stand for the same contents.
    pub fn put(&mut self, name: String, range: Range<u64>, bytes: &[u8]) -> Result<Entry> {
        assert!(is_ours::<K>(&name), "{name} is not in a folder of this job kind");
        let entry = Entry { name, range, size: bytes.len() as u64, blake3: blake3::hash(bytes).to_string() };
        let (path, folder) = (entry.path(&self.path), self.path.join(entry.folder()));
        // An intact file may be committed or mapped, so it is never written again.
        if let Err(error) = entry.read(&self.path) {
            if !matches!(error, Error::Damaged { .. }) {
                return Err(error);
            }
            fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
            let _ = fs::remove_file(&path);
            if let Err(error) = File::create(&path).and_then(|mut file| file.write_all(bytes).map(|()| release(&file)))
            {
                let _ = fs::remove_file(&path);
                return Err(Error::io("write", &path)(error));
            }
        }
        self.unsynced.push(path);
        Ok(entry)
    }

    /// Waits until the files written so far are on the disk.
    pub fn flush(&mut self) -> Result<()> {
        self.unsynced.drain(..).try_for_each(|path| sync(&path))
    }

    /// Makes `manifest` the state of the run, and removes the files it does not name.
    pub fn commit(&mut self, manifest: &Manifest<K>) -> Result<()> {
        let folders = K::FOLDERS.iter().map(|(folder, _)| self.path.join(folder)).filter(|folder| folder.exists());
        self.unsynced.extend(folders);
        self.flush()?;
        let draft = self.path.join(DRAFT);
        fs::write(&draft, manifest.to_bytes()).map_err(Error::io("write", &draft))?;
        sync(&draft)?;
        sync(&self.path)?;
        fs::rename(&draft, self.path.join(MANIFEST)).map_err(Error::io("rename", &draft))?;
        sync(&self.path)?;
        self.clear_debris(manifest);
        Ok(())
    }

    /// Removes our files that `manifest`, the last commit, does not name. One that will not go does no harm.
    pub fn clear_debris(&self, manifest: &Manifest<K>) {
        let named: HashSet<_> = manifest.files.iter().map(|entry| entry.name.as_str()).collect();
        for (folder, _) in K::FOLDERS {
            for file in fs::read_dir(self.path.join(folder)).into_iter().flatten().flatten() {
                let name = format!("{folder}/{}", file.file_name().to_string_lossy());
                if is_ours::<K>(&name) && !named.contains(name.as_str()) {
                    let _ = fs::remove_file(file.path());
                }
            }
        }
    }

    /// The bytes that can still be written here, if the file system says.
    pub fn free_space(&self) -> Option<u64> {
        rustix::fs::statvfs(&self.path).ok().map(|space| space.f_bavail.saturating_mul(space.f_frsize))
    }
}

fn sync(path: &Path) -> Result<()> {
    let file = File::open(path).and_then(|file| file.sync_all().map(|()| file)).map_err(Error::io("sync", path))?;
    release(&file);
    Ok(())
}

/// Tells the system that a file will not be read soon. It starts writing what is new, and reuses the memory of the rest.
fn release(#[allow(unused, reason = "only Linux takes the hint")] file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
}

fn refuse_other_files<K: Kind>(path: &Path) -> Result<()> {
    if path.exists() && !path.is_dir() {
        return Err(Error::Usage(format!("{} is a file: give --out a new or empty directory", path.display())));
    }
    let names = fs::read_dir(path).into_iter().flatten().flatten().map(|file| file.file_name());
    let others: Vec<_> = names.filter(|name| name != LOCK && name != DRAFT && name != MANIFEST).collect();
    if others.iter().any(|name| K::FOLDERS.iter().any(|(folder, _)| name == folder)) {
        return Err(Error::damaged(&path.join(MANIFEST), "it is missing"));
    }
    match others.first() {
        Some(name) => Err(Error::Usage(format!(
            "{} is not a run directory and is not empty (it holds {}): give --out a new or empty directory",
            path.display(),
            name.display()
        ))),
        None => Ok(()),
    }
}

/// Takes the lock, which the system releases however the process ends, and records its owner.
fn lock(dir: &Path) -> Result<File> {
    let path = dir.join(LOCK);
    let mut file = File::options().create(true).append(true).open(&path).map_err(Error::io("open", &path))?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            let owner = fs::read_to_string(&path).unwrap_or_default();
            return Err(Error::Failed(format!(
                "{} is in use by another nimsieve ({}): wait for it to end, or choose another directory",
                dir.display(),
                owner.trim()
            )));
        }
        Err(TryLockError::Error(cause)) => {
            crate::note!(
                "warning: cannot lock {} ({cause}), so take care to run one job in it at a time",
                dir.display()
            );
        }
    }
    let job = std::env::var("SLURM_JOB_ID").map(|id| format!(", Slurm job {id}")).unwrap_or_default();
    let owner = format!("process {} on {}{job}\n", std::process::id(), crate::cluster::host_name());
    // The owner's name is a courtesy, and a full disk has a better message coming.
    let _ = file.set_len(0).and_then(|()| file.write_all(owner.as_bytes()));
    Ok(file)
}
