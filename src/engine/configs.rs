//! Plans the edits to one provider's config files.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::imports::{give_back, take};
use super::journal::Revert;
use super::plan::Planner;
use super::report::ConfigDiff;
use super::state::{Import, Owned, Seat};
use crate::base::{Error, Result, files, limits};
use crate::config::grammar::{PROVIDER_VAR, Wired};
use crate::config::placement::{self, Candidate};
use crate::config::{Document, Entry, Scaffold, wiring};
use crate::providers::Provider;
use crate::providers::files::File;
use crate::registry::{Scope, Target, Wiring};
use crate::release::diff;

/// An entry is tama's if its whole command is the provider's wiring in this scope, or if it is one of those known.
pub(super) struct Ownership<'a> {
    provider: Target,
    scope: Scope,
    known: HashMap<(&'a str, Option<&'a str>), Vec<&'a Entry>>,
    /// Known commands whose entries are gone as written, so that an entry with that command is one that was edited.
    edited: Vec<&'a Entry>,
}

impl<'a> Ownership<'a> {
    pub fn new(provider: Target, scope: Scope, entries: impl Iterator<Item = &'a Entry>) -> Self {
        let mut known = HashMap::<_, Vec<_>>::default();
        entries.for_each(|entry| known.entry((entry.event.as_str(), entry.command())).or_default().push(entry));
        Self { provider, scope, known, edited: Vec::new() }
    }

    pub fn noting_edits(mut self, recorded: &'a [Entry], document: &Document) -> Self {
        let fragments =
            recorded.iter().filter(|entry| entry.command().is_some_and(|command| !command.contains(PROVIDER_VAR)));
        self.edited = fragments.filter(|entry| !document.entries().any(|found| found == *entry)).collect();
        self
    }

    pub fn owns(&self, entry: &Entry) -> bool {
        self.known.get(&(entry.event.as_str(), entry.command())).is_some_and(|known| known.contains(&entry))
            || self.edited.iter().any(|known| known.event == entry.event && known.command() == entry.command())
            || entry
                .command()
                .and_then(Wired::parse)
                .is_some_and(|wired| wired.provider == self.provider && wired.scope() == self.scope)
    }
}

impl Planner<'_> {
    /// Makes the provider's files in `dir` hold exactly its wiring, or none of it if the seat is not `wanted`.
    pub(super) fn plan_seat(&mut self, provider: &'static Provider, dir: &Path, wanted: bool) -> Result<Seat> {
        let (scope, env) = (self.history.scope(), self.engine.env);
        let registry = &self.goal.release.registry;
        let entries =
            if wanted { wiring::entries(provider, registry, self.engine.route(registry))? } else { Vec::new() };
        let files: Vec<_> = provider.config.files(scope).iter().map(|file| (dir.join(file.path), file)).collect();
        let mut seat = Seat { provider: provider.target, dir: env.relative(dir), files: Vec::new() };
        let mut errors = Vec::new();
        let homes = self.place(provider, &files, &entries)?;
        for (index, (path, file)) in files.iter().enumerate() {
            let own: Vec<_> = entries
                .iter()
                .filter(|entry| homes.get(entry.event.as_str()).unwrap_or(&0) == &index)
                .cloned()
                .collect();
            match self.plan_file(provider, path, file, own, wanted) {
                Ok(owned) => seat.files.extend(owned),
                Err(error) => errors.push(error.path(path)),
            }
        }
        Error::gather(errors).map(|()| seat)
    }

    fn recorded(&self, provider: Target, path: &Path) -> Option<Owned> {
        let seats =
            self.history.latest.iter().flat_map(|latest| &latest.seats).filter(|seat| seat.provider == provider);
        seats.flat_map(|seat| &seat.files).find(|owned| self.engine.env.home.join(&owned.path) == path).cloned()
    }

    fn text_of(&mut self, path: &Path) -> Result<Option<String>> {
        let mode = if self.history.project.is_some() { 0o644 } else { 0o600 };
        self.open(path, mode, limits::DOCUMENT_BYTES)?.text()
    }

    /// For a provider with several files, the one that each event goes to.
    fn place<'e>(
        &mut self,
        provider: &'static Provider,
        files: &[(PathBuf, &'static File)],
        entries: &'e [Entry],
    ) -> Result<HashMap<&'e str, usize>> {
        if files.len() < 2 || entries.is_empty() {
            return Ok(HashMap::default());
        }
        let texts = files.iter().map(|(path, _)| self.text_of(path)).collect::<Result<Vec<_>>>()?;
        let documents = files.iter().zip(&texts).map(|((path, file), text)| {
            Document::parse(provider, file.bare, text.as_deref().unwrap_or_default()).map_err(|error| error.path(path))
        });
        let documents = documents.collect::<Result<Vec<_>>>()?;
        let candidates: Vec<_> = (0..files.len())
            .map(|i| Candidate { file: files[i].1, exists: texts[i].is_some(), document: Some(&documents[i]) })
            .collect();
        let recorded: Vec<_> = files
            .iter()
            .filter_map(|(path, _)| self.recorded(provider.target, path))
            .flat_map(|owned| owned.entries)
            .collect();
        let ownership = Ownership::new(provider.target, self.history.scope(), recorded.iter().chain(entries));
        let events = wiring::by_event(entries).into_iter();
        Ok(events
            .map(|(event, _)| (event, placement::choose(&candidates, event, &|entry| ownership.owns(entry))))
            .collect())
    }

    fn plan_file(
        &mut self,
        provider: &'static Provider,
        path: &Path,
        file: &File,
        wanted: Vec<Entry>,
        is_seat: bool,
    ) -> Result<Option<Owned>> {
        let (scope, relative) = (self.history.scope(), self.engine.env.relative(path));
        let recorded = self.recorded(provider.target, path);
        let is_here = |import: &Import| import.is_from(provider.target, &relative);
        let earlier = self.history.latest.iter().flat_map(|latest| &latest.imports).filter(|import| is_here(import));
        let (held, returned): (Vec<_>, Vec<_>) = earlier.partition(|import| import.held);
        let is_users = |entry: &Entry| returned.iter().flat_map(|import| import.taken()).any(|own| own == entry);
        let locked = self.goal.locked.iter().filter(|(target, entry)| *target == provider.target && !is_users(entry));
        let locked: Vec<_> = locked.map(|(_, entry)| entry.clone()).collect();
        // A file that tama has no part in is not its business, even if it is broken.
        let mentions_tama = || {
            files::read(path, limits::DOCUMENT_BYTES).is_ok_and(|bytes| {
                bytes.is_some_and(|bytes| memchr::memmem::find(&bytes, PROVIDER_VAR.as_bytes()).is_some())
            })
        };
        if wanted.is_empty()
            && recorded.is_none()
            && held.is_empty()
            && locked.is_empty()
            && !self.imports.iter().any(is_here)
            && !mentions_tama()
        {
            return Ok(None);
        }
        let original = self.text_of(path)?;
        let mut text = original.clone();
        let mut moved = Vec::new();
        // A project's record may be of another branch. Its lock file is of this one.
        let known = match &recorded {
            _ if self.goal.in_checkout.is_some() => &locked,
            Some(owned) => &owned.entries,
            None => &[][..],
        };
        if is_seat {
            self.revise_twins(provider, file, &relative, original.as_deref().unwrap_or_default(), &wanted, known)?;
        }
        let registry = &self.goal.release.registry;
        for import in self.imports.iter_mut().filter(|import| is_here(import)) {
            import.held = is_seat;
            if is_seat && !held.iter().any(|old| old.is(import)) {
                // An entry is taken only for a hook that will stand for it.
                import.entries.retain(|(id, _)| registry.hook(id).is_some());
                moved.extend(import.taken().cloned());
                let Some(whole) = &text else { continue };
                let unwire = |owned: &Owned| {
                    let ownership = Ownership::new(provider.target, scope, known.iter());
                    let document = Document::parse(provider, file.bare, whole).ok()?;
                    document.edit(&|entry| ownership.owns(entry), &[], owned.scaffold.clone()).ok()?.text
                };
                text = Some(take(provider, file, whole, recorded.as_ref().and_then(unwire).as_deref(), import)?);
            }
        }

        let whole = text.clone().unwrap_or_default();
        let document = Document::parse(provider, file.bare, &whole)?;
        if !wanted.is_empty() {
            document.check_loadable()?;
        }
        let ownership =
            Ownership::new(provider.target, scope, known.iter().chain(&wanted)).noting_edits(known, &document);
        let mut old: Vec<_> = document.entries().filter(|entry| ownership.owns(entry)).cloned().collect();
        self.found.providers.extend(old.first().map(|_| provider.target));
        if old.iter().filter_map(|entry| Wired::parse(entry.command()?)).any(|wired| wired.only.is_some()) {
            self.found.wiring = Wiring::PerHook;
        }
        let scaffold = match &recorded {
            _ if text.is_none() => Scaffold { created: true, ..Scaffold::default() },
            Some(owned) if !old.is_empty() => owned.scaffold.clone(),
            // Entries that no record explains came with a clone or dotfiles. A file that holds nothing else is tama's.
            _ => {
                let inherited = !old.is_empty() && !path.is_symlink();
                Scaffold { created: inherited, blank: inherited, skeleton: inherited, ..Scaffold::default() }
            }
        };
        let edited = document.edit(&|entry| ownership.owns(entry), &wanted, scaffold)?;
        text = edited.text;

        let mut new = wanted.clone();
        for import in held.into_iter().rev().filter(|old| !self.imports.iter().any(|kept| kept.is(old) && kept.held)) {
            text = Some(give_back(provider, file, text.as_deref().unwrap_or_default(), import)?);
            new.extend(import.taken().cloned());
        }
        if text.as_ref().is_some_and(|text| text.len() > limits::DOCUMENT_BYTES) {
            return Err(Error::new(format!(
                "with tama's entries it would be {}",
                files::too_large(limits::DOCUMENT_BYTES)
            )));
        } else if text != original {
            old.splice(..0, moved);
            let [before, after] = [&old, &new].map(|entries| wiring::render(provider, file.bare, entries));
            let change = diff::Change::between(original.is_some(), text.is_some());
            self.report.files.push(ConfigDiff {
                provider: provider.target,
                path: path.to_owned(),
                change,
                diff: diff::unified(&before, &after),
            });
            if !wanted.is_empty() {
                self.report.activate(provider);
            }
            let slot = self.workspace.open(path, 0, limits::DOCUMENT_BYTES)?;
            if !slot.reverts.is_empty() {
                self.report.notes.push(format!(
                    "{} and {} are one file, so an agent that reads both sets of entries runs each hook twice",
                    slot.name.display(),
                    path.display()
                ));
            }
            slot.after = text.map(String::into_bytes);
            slot.by_hand = Some(if after.is_empty() {
                format!("remove this from it by hand:\n{before}")
            } else {
                format!("add this to it by hand, then run the command again:\n{after}")
            });
            slot.reverts.push(Revert {
                provider: provider.target,
                scope,
                bare: file.bare,
                old,
                new,
                scaffold: edited.scaffold.clone(),
            });
        }
        Ok((!wanted.is_empty()).then(|| Owned { path: relative, entries: wanted, scaffold: edited.scaffold }))
    }
}
