//! A folder's files, in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Stamp;
use crate::base::{Digest, Error, Result, files, limits, paths, sys};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(into = "Stored", try_from = "Stored")]
#[schemars(with = "Stored")]
pub struct Blob {
    pub bytes: Vec<u8>,
    pub executable: bool,
}

/// A file inside a document: as text where it is text, so that it can be read and merged.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Stored {
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    executable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hex: Option<String>,
}

impl From<Blob> for Stored {
    fn from(Blob { bytes, executable }: Blob) -> Self {
        let text = String::from_utf8(bytes);
        Self { executable, hex: text.as_ref().err().map(|error| hex::encode(error.as_bytes())), text: text.ok() }
    }
}

impl TryFrom<Stored> for Blob {
    type Error = hex::FromHexError;

    fn try_from(Stored { executable, text, hex }: Stored) -> Result<Self, Self::Error> {
        Ok(Self {
            executable,
            bytes: text.map_or_else(|| hex::decode(hex.unwrap_or_default()), |text| Ok(text.into_bytes()))?,
        })
    }
}

/// Files by their relative path.
pub type Tree = BTreeMap<String, Blob>;

impl Blob {
    pub fn text(text: impl Into<String>) -> Self {
        Self { bytes: text.into().into_bytes(), executable: false }
    }

    pub fn read(path: &Path, limit: usize) -> Result<Option<Self>> {
        Ok(files::read_with_metadata(path, limit)?
            .map(|(bytes, metadata)| Self { bytes, executable: sys::is_executable(&metadata) }))
    }

    pub fn stamp(&self) -> Stamp {
        Stamp { blake3: Digest::of(&self.bytes), executable: self.executable }
    }

    /// The bytes as they would be in any checkout: Git may have given text other line ends.
    pub fn normalised(&self) -> std::borrow::Cow<'_, [u8]> {
        match str::from_utf8(&self.bytes) {
            Ok(text) if text.contains("\r\n") => text.replace("\r\n", "\n").into_bytes().into(),
            _ => self.bytes.as_slice().into(),
        }
    }

    pub fn mode(&self) -> u32 {
        if self.executable { 0o755 } else { 0o644 }
    }
}

/// The files in `folder`, by their path inside it.
pub fn under<'a>(tree: &'a Tree, folder: &str) -> impl Iterator<Item = (&'a str, &'a Blob)> + use<'a> {
    let prefix = format!("{folder}/");
    tree.range(prefix.clone()..).map_while(move |(path, blob)| Some((path.strip_prefix(&prefix)?, blob)))
}

/// Made by tools, not by authors; Python writes its cache even into an installed release.
const LITTER: [&str; 3] = [".git", "__pycache__", ".DS_Store"];
const MOST_FILES: usize = 20 * limits::HOOKS;

/// A transaction's staged file, or a version that its recovery kept.
fn is_temporary(name: &str) -> bool {
    name.rsplit_once(".tama-").is_some_and(|(_, mark)| {
        let digits = mark.trim_start_matches("conflict-").trim_end_matches(".part");
        digits.len() == 12 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// Reads the files below `root` that `wanted` accepts. A symbolic link counts as what it leads to, which must be
/// inside `root` or, for a source kept by a dotfile manager, beside the real `registry.json`.
pub fn read_tree(root: &Path, wanted: &dyn Fn(&str) -> bool) -> Result<Tree> {
    let (mut tree, mut size, mut seen) = (Tree::new(), 0, 0);
    let mut pending = vec![(PathBuf::from(root), String::new())];
    let is_inside = |real: &Path| -> Result<bool> {
        let beside = paths::real(&root.join("registry.json"))?;
        Ok(real.strip_prefix(paths::real(root)?).is_ok_and(|inner| inner.iter().all(|part| part != ".git"))
            || (paths::name(root) == crate::registry::DIR && real.starts_with(paths::parent(&beside))))
    };
    while let Some((dir, prefix)) = pending.pop() {
        for entry in fs_err::read_dir(&dir)? {
            let entry = entry?;
            let (path, mut kind) = (entry.path(), entry.file_type()?);
            let name = entry
                .file_name()
                .into_string()
                .map_err(|_| Error::new("the name is not UTF-8").path(&path).hint("rename it"))?;
            let relative = format!("{prefix}{name}");
            if LITTER.contains(&name.as_str()) || is_temporary(&name) || !wanted(&relative) {
                continue;
            }
            if kind.is_symlink() {
                let real = fs_err::canonicalize(&path)?;
                if !is_inside(&real)? || paths::real(&dir)?.starts_with(&real) {
                    return Err(Error::new("the symbolic link leads out of its folder")
                        .path(path)
                        .hint("put the file itself there"));
                }
                kind = fs_err::metadata(&real)?.file_type();
            }
            seen += 1;
            if kind.is_dir() {
                pending.push((path, relative + "/"));
            } else if let Some(blob) =
                Blob::read(&path, if name == "registry.json" { limits::DOCUMENT_BYTES } else { limits::PAYLOAD_BYTES })?
            {
                size += blob.bytes.len();
                tree.insert(relative, blob);
            }
            if size > limits::SOURCE_BYTES || seen > MOST_FILES {
                return Err(Error::new(format!(
                    "{}, or of {MOST_FILES} files",
                    files::too_large(limits::SOURCE_BYTES)
                ))
                .path(root));
            }
        }
    }
    Ok(tree)
}
