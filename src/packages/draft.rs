//! A source with edits that have not been written yet.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use crate::base::{Env, Error, Result, text};
use crate::config::wiring;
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
    is_edited: bool,
}

impl<'a> Draft<'a> {
    pub fn new(env: &'a Env, source: Source) -> Self {
        let root = source.origin.dir().map_or_else(|| env.config_home().join("tama"), PathBuf::from);
        let (registry, files) = (source.registry.clone(), source.files.clone());
        Self { env, source, root, registry, files, adopted: Tree::new(), tracked: BTreeMap::new(), is_edited: false }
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
        }
        self.registry.hooks.push(hook.clone());
        self.put_files(&hook, files);
        Ok(())
    }

    /// Makes `files` the whole contents of the hook's folder.
    pub(super) fn put_files(&mut self, hook: &Hook, files: &Tree) {
        let folder = hook.folder();
        let folder = folder.trim_start_matches("./").trim_end_matches('/');
        let old: Vec<_> =
            crate::release::under(&self.files, folder).map(|(path, _)| format!("{folder}/{path}")).collect();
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
        self.is_edited = true;
        Ok(())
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
        let (mut source, mut changes) = (self.source, Vec::new());
        if self.is_edited || self.registry != source.registry || keeps_lock {
            let is_on_disk = source.origin.dir() == Some(&self.root);
            let mut before = if is_on_disk { std::mem::take(&mut source.files) } else { Tree::new() };
            before.extend(self.adopted);
            if self.registry == source.registry {
                source = Source { origin: Origin::Directory(self.root.clone()), files: self.files, ..source };
            } else {
                let text = edit_registry(&self.files[registry::FILE], &source.registry, &self.registry)?;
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
            };
            changes = diff::changed_keys(&before, &source.files).map(change).collect();
        }
        let release = Release::seal(&source, engine.program(source.project())?)?;
        let locked = locked_fragments(engine, &lock, &source.registry);
        Ok(Goal { action: action.into(), changes, locked, ..engine.install(history, release, source.origin, choice) })
    }
}

/// The entries of the native fragments that the lock file lists, which a fresh clone has no other record of.
fn locked_fragments(engine: &Engine, lock: &Lock, registry: &Registry) -> Vec<(Target, crate::config::Entry)> {
    let entries = lock.hooks.iter().filter(|locked| locked.entry.contains("\"native\":"));
    let old = Registry {
        hooks: entries
            .filter_map(|locked| serde_json::from_str::<Hook>(&locked.entry).ok())
            .filter(|hook| hook.native.is_some())
            .collect(),
        ..Registry::empty(registry.scope)
    };
    let of = |provider: &'static providers::Provider| {
        wiring::entries(provider, &old, engine.route(registry))
            .unwrap_or_default()
            .into_iter()
            .map(|entry| (provider.target, entry))
    };
    providers::all().filter(|_| !old.hooks.is_empty()).flat_map(of).collect()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

/// Changes the keys of `object` that differ between two values, and no others.
fn edit_object(object: &CstObject, old: &Value, new: &Value) {
    let keys = |value: &Value| value.as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect::<Vec<_>>();
    for key in keys(new)
        .iter()
        .chain(keys(old).iter().filter(|key| new.get(key).is_none()))
        .filter(|key| old.get(key) != new.get(key))
    {
        match (object.get(key), new.get(key)) {
            (Some(member), Some(value)) => member.set_value(input(value)),
            (Some(member), None) => member.remove(),
            (None, Some(value)) => {
                let before_hooks =
                    object.get("hooks").map_or(object.properties().len(), |hooks| hooks.property_index());
                object.insert(before_hooks, key, input(value));
            }
            (None, None) => {}
        }
    }
}

/// The registry's text with only the differing parts rewritten, so that its author's layout stays.
fn edit_registry(blob: &Blob, old: &Registry, new: &Registry) -> Result<String> {
    let whole = String::from_utf8_lossy(&blob.bytes);
    let body = text::strip_bom(&whole);
    let tree = CstRootNode::parse(body, &Default::default()).map_err(Error::new)?;
    let root = tree.object_value_or_set();
    let json = |hook: &Hook| serde_json::to_value(hook).unwrap_or_default();
    let head = |registry: &Registry| serde_json::json!({ "scope": registry.scope, "providers": registry.providers });
    edit_object(&root, &head(old), &head(new));
    let hooks = root.array_value_or_set("hooks");
    let mut wanted: foldhash::HashMap<_, _> = new.hooks.iter().map(|hook| (&hook.id, hook)).collect();
    for (node, was) in hooks.elements().into_iter().zip(&old.hooks) {
        match (wanted.remove(&was.id), node.as_object()) {
            (Some(hook), Some(object)) if hook != was => edit_object(&object, &json(was), &json(hook)),
            (Some(_), _) => {}
            (None, _) => node.remove(),
        }
    }
    new.hooks.iter().filter(|hook| wanted.contains_key(&hook.id)).for_each(|hook| _ = hooks.append(input(&json(hook))));
    Ok(format!("{}{tree}", &whole[..whole.len() - body.len()]))
}
