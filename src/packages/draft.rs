//! A source with edits that have not been written yet.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::registry_text;
use crate::base::{Env, Error, Result};
use crate::engine::state::History;
use crate::engine::{Choice, Engine, Goal, SourceChange};
use crate::providers;
use crate::registry::{self, Hook, Registry, Target};
use crate::release::lock::{Lock, Snapshot, Upstream};
use crate::release::{Blob, LOCK, Origin, Release, Source, Tree, diff};

pub struct Draft<'a> {
    pub(super) env: &'a Env,
    /// The source as it was found.
    pub(super) source: Source,
    /// Where it is written. A source that has no folder yet gets one with its first edit.
    pub(super) root: PathBuf,
    /// The registry as edited; its text is brought into line when the draft is finished.
    pub(super) registry: Registry,
    pub(super) files: Tree,
    /// Files that are on disk already and join the source as they are.
    pub(super) adopted: Tree,
    tracked: BTreeMap<String, (Option<Upstream>, Snapshot)>,
    removed: Vec<String>,
    is_edited: bool,
}

impl<'a> Draft<'a> {
    pub fn new(env: &'a Env, source: Source) -> Self {
        let root = source.origin.dir().map_or_else(|| env.config_home().join("tama"), PathBuf::from);
        let (registry, files) = (source.registry.clone(), source.files.clone());
        Self {
            env,
            source,
            root,
            registry,
            files,
            adopted: Tree::new(),
            tracked: BTreeMap::new(),
            removed: Vec::new(),
            is_edited: false,
        }
    }

    /// A source that does not exist yet, with the default guards.
    pub fn start(env: &'a Env, root: PathBuf, project_providers: Option<Vec<Target>>) -> Result<Self> {
        if Source::exists_at(&root) {
            return Err(Error::new("there is a source here already")
                .path(root.join(registry::FILE))
                .hint("`tama hooks plan` shows what it would install"));
        }
        let mut draft = Self { root, is_edited: true, ..Self::new(env, Source::embedded()?) };
        if project_providers.is_some() {
            (draft.registry.scope, draft.registry.providers) = (registry::Scope::Project, project_providers);
        }
        Ok(draft)
    }

    pub fn project(&self) -> Option<&std::path::Path> {
        (!self.registry.scope.is_user()).then_some(&self.root)
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub(super) fn lock(&self) -> Result<Lock> {
        Lock::of(&self.source)
    }

    pub(super) fn insert(&mut self, hook: Hook, files: &Tree) -> Result<()> {
        registry::check_id(&hook.id)?;
        if let Some(existing) = self.registry.hook(&hook.id) {
            let hint = format!("`tama update {0}` takes a newer version; `tama remove {0}` takes it out", existing.id);
            return Err(Error::new(format!("there is already a hook `{}`", existing.id)).hint(hint));
        } else if hook.dir.is_none() && self.holds_files(&hook.id) {
            let error = Error::new("this folder already holds files").path(self.root.join(hook.folder()));
            return Err(error.hint("move them away, or choose another id"));
        }
        self.registry.hooks.push(hook.clone());
        self.put_files(&hook, files);
        Ok(())
    }

    pub(super) fn holds_files(&self, id: &str) -> bool {
        crate::release::under(&self.files, &format!("{}/{id}", registry::DIR)).next().is_some()
    }

    /// Makes `files` the whole contents of the hook's folder.
    pub(super) fn put_files(&mut self, hook: &Hook, files: &Tree) {
        let folder = hook.folder();
        let old: Vec<_> =
            crate::release::under(&self.files, &folder).map(|(path, _)| format!("{folder}/{path}")).collect();
        old.iter().for_each(|path| _ = self.files.remove(path));
        self.files.extend(files.iter().map(|(path, blob)| (format!("{folder}/{path}"), blob.clone())));
        self.is_edited = true;
    }

    /// Records in the lock file where a hook came from, and what it was then.
    pub(super) fn track(&mut self, id: &str, origin: Option<Upstream>, baseline: Snapshot) {
        self.tracked.insert(id.to_owned(), (origin, baseline));
        self.is_edited = true;
    }

    /// Takes a hook out, with its folder. Files that were adopted in place stay where they are.
    pub fn remove(&mut self, id: &str) -> Result<()> {
        let hook = self.registry.require(id)?.clone();
        self.registry.hooks.retain(|other| other.id != hook.id);
        if hook.dir.is_none() {
            self.put_files(&hook, &Tree::new());
        }
        self.removed.push(hook.id);
        self.is_edited = true;
        Ok(())
    }

    /// The goal that takes providers out of a project's registry, and unwires them. None if no other would be left.
    /// Git is only unwired: its hooks are each clone's own affair.
    pub fn without(mut self, engine: &Engine, history: &History, gone: &[Target]) -> Result<Option<Goal>> {
        let Some(listed) =
            self.registry.providers.as_mut().filter(|listed| listed.iter().any(|target| !gone.contains(target)))
        else {
            return Ok(None);
        };
        listed.retain(|target| *target == Target::Git || !gone.contains(target));
        let mut goal =
            self.into_goal(engine, history, "uninstall", &Choice { session_control_only: true, ..Choice::default() })?;
        let is_wired =
            |target| target == Target::Git || engine.inspect_unseated(history, target).owned().next().is_some();
        goal.seats.retain(|(target, _)| !gone.contains(target) && is_wired(*target));
        goal.declined.extend(gone.iter().filter(|target| **target == Target::Git).take(1));
        goal.declined.dedup();
        Ok(Some(goal))
    }

    /// The goal that writes the edited source and installs it.
    pub fn into_goal(mut self, engine: &Engine, history: &History, action: &str, choice: &Choice) -> Result<Goal> {
        let lock = if self.project().is_some() || self.is_edited { self.lock()? } else { Lock::default() };
        if self.project().is_some() {
            let listed = self.registry.providers.get_or_insert_default();
            listed.extend(choice.providers.iter().filter(|target| !listed.contains(target)).collect::<Vec<_>>());
        } else if let Some(target) =
            choice.providers.iter().find(|target| !providers::get(**target).has_scope(self.registry.scope))
        {
            return Err(
                Error::new(format!("{target} has no user scope")).hint("start a project source with `tama init`")
            );
        }
        let keeps_lock =
            self.project().is_some() || (self.is_edited && (!self.tracked.is_empty() || self.files.contains_key(LOCK)));
        let checkout = self.source.project().map(|_| self.source.clone());
        let (mut source, mut changes) = (self.source, Vec::new());
        if self.is_edited || self.registry != source.registry || keeps_lock {
            let is_on_disk = source.origin.dir() == Some(&self.root);
            let mut before = if is_on_disk { std::mem::take(&mut source.files) } else { Tree::new() };
            before.extend(self.adopted);
            if self.registry == source.registry {
                source = Source { origin: Origin::Directory(self.root.clone()), files: self.files, ..source };
            } else {
                let text = registry_text::edit(&self.files[registry::FILE], &source.registry, &self.registry)?;
                self.files.insert(registry::FILE.into(), Blob::text(text));
                source = Source::from_files(Origin::Directory(self.root.clone()), self.files)?;
            }
            let mut fresh = lock.refreshed(&source);
            for locked in &mut fresh.hooks {
                if let Some((origin, baseline)) = self.tracked.remove(&locked.id) {
                    (locked.origin, locked.baseline) = (origin, Some(baseline));
                }
            }
            if keeps_lock && (fresh != lock || !source.files.contains_key(LOCK)) {
                source.files.insert(LOCK.into(), fresh.to_blob()?);
            }
            let change = |path: &String| SourceChange {
                path: self.env.expand(&self.root, path),
                before: before.get(path).cloned(),
                after: source.files.get(path).cloned(),
                private: false,
            };
            changes = diff::changed_keys(&before, &source.files).map(change).collect();
        }
        let release = Release::seal(&source, engine.program(source.project())?)?;
        let mut goal =
            Goal { action: action.into(), changes, ..engine.install(history, release, source.origin, choice) };
        // An imported entry goes back when tama leaves its file, unless the user has removed its hook by name.
        for import in goal.imports.iter_mut().filter(|import| !import.twin) {
            let count = import.entries.len();
            import.entries.retain(|(id, _)| !self.removed.contains(id));
            if import.entries.len() < count {
                (import.exact, import.exact_unwired) = (None, None);
            }
        }
        checkout.iter().try_for_each(|checkout| engine.start_from(history, checkout, &lock, &mut goal))?;
        Ok(goal)
    }
}
