//! Path arithmetic.

use std::path::{Component, Path, PathBuf};

/// Joins `path` to `base` and folds `.` and `..` away, without asking the file system.
pub fn resolve(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut folded = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::ParentDir => _ = folded.pop(),
            Component::CurDir => {}
            other => folded.push(other),
        }
    }
    folded
}

/// Whether joining `path` to a folder gives a place inside that folder.
pub fn stays_inside(path: &str) -> bool {
    !path.is_empty()
        && !path.contains('\0')
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Where `path` leads once every symbolic link is followed, even if its last parts do not exist yet.
pub fn real(path: &Path) -> std::io::Result<PathBuf> {
    match (fs_err::canonicalize(path), path.parent(), path.file_name()) {
        (Err(error), Some(parent), Some(name)) if error.kind() == std::io::ErrorKind::NotFound => {
            let parent = real(parent)?;
            match std::fs::read_link(parent.join(name)) {
                Ok(target) => real(&resolve(&parent, target)),
                Err(_) => Ok(parent.join(name)),
            }
        }
        (result, ..) => result,
    }
}

/// The directory that holds `path`.
pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The last part of `path`, or nothing.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
