//! `tama.lock`: what each hook of a source was when it was last installed, and where it came from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Blob, LOCK, Source, Tree};
use crate::base::{Digest, Error, Result, files, limits, text};
use crate::registry::{Event, Hook, Registry, Target};
use crate::{config, providers};

const HEADER: &str = "# Written by tama; commit it. To settle a conflict, keep both sides' hooks and run `tama hooks install-release`.\n";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    pub version: u32,
    /// Sorted by id.
    #[serde(default, rename = "hook", skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<Locked>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Locked {
    pub id: String,
    /// Its registry entry, in the form of [`canonical`].
    pub entry: String,
    #[serde(default)]
    pub events: Vec<Event>,
    /// The native events that it is wired to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub native: BTreeMap<Target, Vec<String>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Digest>,
    pub origin: Option<Upstream>,
    pub baseline: Option<Snapshot>,
}

/// Where a package was added from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Upstream {
    /// A Git URL, or a folder.
    pub location: String,
    /// The package's name there.
    pub name: Option<String>,
    pub hook_file: Option<String>,
    /// The branch, tag or commit that was asked for.
    pub follows: Option<String>,
    /// The commit that it gave. A folder has none.
    pub revision: Option<String>,
}

/// A hook and its files at one moment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub entry: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: Tree,
}

impl Snapshot {
    pub fn new(hook: &Hook, files: Tree) -> Self {
        Self { entry: canonical(hook), files }
    }

    pub fn of<'a>(hook: &Hook, files: impl Iterator<Item = (&'a str, &'a Blob)>) -> Self {
        Self::new(hook, files.map(|(path, blob)| (path.to_owned(), blob.clone())).collect())
    }

    pub fn hook(&self) -> Result<Hook> {
        serde_json::from_str(&self.entry)
            .map_err(|error| Error::new(format!("a baseline is damaged: {error}")).path(LOCK))
    }
}

/// An entry as one line in which no order means anything, but that of `paths`.
pub fn canonical(hook: &Hook) -> String {
    let mut hook = hook.clone();
    hook.events.sort();
    hook.providers.iter_mut().for_each(|list| list.sort());
    hook.tools.iter_mut().chain(&mut hook.commands).for_each(|list| list.sort());
    hook.native.iter_mut().for_each(|fragment| fragment.hooks.sort_all_objects());
    serde_json::to_string(&hook).expect("a hook is plain JSON")
}

impl Lock {
    pub fn of(source: &Source) -> Result<Self> {
        let Some(blob) = source.files.get(LOCK) else { return Ok(Self { version: files::FORMAT, hooks: Vec::new() }) };
        let read = || {
            #[derive(Deserialize)]
            struct Versioned {
                version: u32,
            }
            let whole = files::decode(blob.normalised().into_owned())?;
            let body = text::strip_bom(&whole);
            let lock = config::parse_toml::<Self>(body);
            files::refuse_newer(
                lock.as_ref()
                    .map(|lock| lock.version)
                    .or_else(|_| config::parse_toml::<Versioned>(body).map(|v| v.version))?,
            )?;
            lock
        };
        let path = source.origin.dir().map_or(LOCK.into(), |root| root.join(LOCK));
        let mut lock = read()
            .map_err(|error| error.path(path).hint("resolve the conflict, or restore the file from version control"))?;
        lock.hooks.sort_by(|a, b| a.id.cmp(&b.id));
        lock.hooks.dedup_by(|a, b| a.id == b.id);
        Ok(lock)
    }

    pub fn get(&self, id: &str) -> Option<&Locked> {
        self.hooks.binary_search_by(|locked| locked.id.as_str().cmp(id)).ok().map(|index| &self.hooks[index])
    }

    /// The lock of `source` as it is now, keeping the origins and baselines of this one.
    pub fn refreshed(&self, source: &Source) -> Self {
        let lock = |hook: &Hook| {
            let targets = source.registry.providers.iter().flatten().filter(|target| hook.runs_on(**target));
            let natives = |target: &Target| {
                let mut names: Vec<_> = hook
                    .events()
                    .iter()
                    .flat_map(|event| providers::get(*target).natives_for(hook, *event))
                    .map(|native| native.name.to_owned())
                    .collect();
                names.extend(
                    hook.native
                        .iter()
                        .filter_map(|fragment| fragment.hooks.as_object())
                        .flat_map(|events| events.keys().cloned()),
                );
                names.sort();
                names.dedup();
                (!names.is_empty()).then_some((*target, names))
            };
            let mut events = hook.events().to_vec();
            events.sort();
            let old = self.get(&hook.id);
            Locked {
                id: hook.id.clone(),
                entry: canonical(hook),
                events,
                native: targets.filter_map(natives).collect(),
                files: digests(source, hook),
                origin: old.and_then(|old| old.origin.clone()),
                baseline: old.and_then(|old| old.baseline.clone()),
            }
        };
        let mut hooks: Vec<_> = source.registry.hooks.iter().map(lock).collect();
        hooks.sort_by(|a, b| a.id.cmp(&b.id));
        Self { version: files::FORMAT, hooks }
    }

    /// How `source` differs from what is locked, a line for each difference.
    pub fn differences(&self, source: &Source) -> Vec<String> {
        let mut lines = Vec::new();
        for hook in &source.registry.hooks {
            let Some(locked) = self.get(&hook.id) else {
                lines.push(format!("hook {} is not in {LOCK}", hook.id));
                continue;
            };
            lines.extend(
                (locked.entry != canonical(hook))
                    .then(|| format!("the registry entry of hook {} differs from {LOCK}", hook.id)),
            );
            let changed = super::diff::changed_keys(&locked.files, &digests(source, hook)).cloned().collect::<Vec<_>>();
            lines.extend(changed.iter().map(|path| format!("{}/{path} differs from {LOCK}", hook.folder())));
        }
        let present: foldhash::HashSet<_> = source.registry.hooks.iter().map(|hook| &hook.id).collect();
        let gone = self.hooks.iter().filter(|locked| !present.contains(&locked.id));
        lines.extend(gone.map(|locked| format!("hook {} is in {LOCK} but not in the registry", locked.id)));
        lines
    }

    /// The hooks as they were locked, in the order of `now`. None if an entry is damaged.
    pub fn registry(&self, now: &Registry) -> Option<Registry> {
        let mut left: BTreeMap<_, _> = self.hooks.iter().map(|locked| (&locked.id, &locked.entry)).collect();
        let parse = |entry: &String| serde_json::from_str(entry).ok().filter(Hook::is_valid);
        let mut hooks = Vec::new();
        for (hook, entry) in now.hooks.iter().filter_map(|hook| Some((hook, left.remove(&hook.id)?))) {
            hooks.push(if *entry == canonical(hook) { hook.clone() } else { parse(entry)? });
        }
        hooks.extend(left.into_values().map(parse).collect::<Option<Vec<_>>>()?);
        Some(Registry { hooks, schema: None, providers: now.providers.clone(), ..*now })
    }

    /// `now` as it was locked. A file that has been edited since is looked for in the `earlier` release, and in the
    /// baseline.
    pub fn source(&self, now: &Source, earlier: &Tree) -> Option<Source> {
        let (registry, mut files) = (self.registry(&now.registry)?, now.files.clone());
        for hook in now.registry.hooks.iter().chain(&registry.hooks) {
            now.hook_files(hook).for_each(|(path, _)| _ = files.remove(&format!("{}/{path}", hook.folder())));
        }
        for (hook, locked) in registry.hooks.iter().filter_map(|hook| Some((hook, self.get(&hook.id)?))) {
            for (path, digest) in &locked.files {
                let (name, sealed) = (format!("{}/{path}", hook.folder()), format!("{}/{path}", hook.sealed_folder()));
                let copies = [
                    now.files.get(&name),
                    earlier.get(&sealed),
                    locked.baseline.as_ref().and_then(|old| old.files.get(path)),
                ];
                let blob = copies.into_iter().flatten().find(|blob| Digest::of(blob.normalised()) == *digest);
                files.extend(blob.map(|blob| (name, blob.clone())));
            }
        }
        Some(Source { origin: now.origin.clone(), registry, files })
    }

    pub fn to_blob(&self) -> Result<Blob> {
        let text = format!("{HEADER}{}", toml_edit::ser::to_string_pretty(self).map_err(Error::new)?);
        if text.len() > limits::PAYLOAD_BYTES {
            let error = Error::new(format!(
                "with each package's baseline it would be {}",
                files::too_large(limits::PAYLOAD_BYTES)
            ));
            return Err(error.path(LOCK).hint("copy so large a hook into the source by hand"));
        }
        Ok(Blob::text(text))
    }
}

fn digests(source: &Source, hook: &Hook) -> BTreeMap<String, Digest> {
    source.hook_files(hook).map(|(path, blob)| (path.to_owned(), Digest::of(blob.normalised()))).collect()
}
