//! Hand-written entries that tama holds in trust: how they are noticed, and how they go back.

use std::path::Path;

use super::configs::Ownership;
use super::plan::Planner;
use super::state::Import;
use crate::base::{Digest, Result};
use crate::config::grammar::PROVIDER_VAR;
use crate::config::wiring::{self, Via};
use crate::config::{self, Document, Entry, Scaffold};
use crate::providers::Provider;
use crate::providers::files::File;
use crate::registry;

impl Planner<'_> {
    /// Keeps a record for each of the user's own entries that equals a wanted fragment's, so that it outlasts that.
    pub(super) fn revise_twins(
        &mut self,
        provider: &'static Provider,
        file: &File,
        path: &Path,
        text: &str,
        wanted: &[Entry],
        known: &[Entry],
    ) -> Result<()> {
        let is_here = |import: &Import| import.is_from(provider.target, path);
        self.imports
            .retain(|import| !(import.twin && is_here(import)) || import.taken().all(|entry| wanted.contains(entry)));
        let is_anyones = |entry: &Entry| {
            !entry.command().is_some_and(|command| command.contains(PROVIDER_VAR) || command.contains(registry::DIR))
        };
        if !wanted.iter().any(is_anyones) {
            return Ok(());
        }
        let (document, registry) = (Document::parse(provider, file.bare, text)?, &self.goal.release.registry);
        let taken = self.imports.iter().filter(|import| is_here(import)).flat_map(Import::taken);
        let explained = Ownership::new(provider.target, registry.scope, known.iter().chain(taken));
        let present = Ownership::new(provider.target, registry.scope, document.entries());
        let twin = |mapping: wiring::Mapping| match mapping.via {
            Via::Fragment(entry) if is_anyones(&entry) && present.owns(&entry) && !explained.owns(&entry) => {
                let entries = vec![(mapping.hook_id.to_owned(), entry)];
                Some(Import {
                    twin: true,
                    ..Import::new(self.history.next_number(), provider.target, path.to_owned(), entries)
                })
            }
            _ => None,
        };
        let twins: Vec<_> =
            wiring::mappings(provider, registry, self.engine.route(registry))?.into_iter().filter_map(twin).collect();
        self.imports.extend(twins);
        Ok(())
    }
}

/// Takes imported entries out of `text`. `unwired` is that text as an uninstall would leave it.
pub(super) fn take(
    provider: &'static Provider,
    file: &File,
    text: &str,
    unwired: Option<&str>,
    import: &mut Import,
) -> Result<String> {
    let entries: Vec<_> = import.taken().cloned().collect();
    let without = |text| -> Result<_> {
        let edited = Document::parse(provider, file.bare, text)?.edit(
            &|entry| entries.contains(entry),
            &[],
            Scaffold::default(),
        )?;
        let text = edited.text.unwrap_or_default();
        Ok(((Digest::of(&text), edited.undo), text))
    };
    let (exact, taken) = without(text)?;
    (import.exact, import.exact_unwired) = (Some(exact), unwired.map(without).transpose()?.map(|(exact, _)| exact));
    Ok(taken)
}

/// Puts imported entries back: to the byte if the file is as the import left it, and otherwise at the end.
pub(super) fn give_back(provider: &'static Provider, file: &File, text: &str, import: &Import) -> Result<String> {
    let exact = import.exact.iter().chain(&import.exact_unwired).find(|(digest, _)| *digest == Digest::of(text));
    if let Some((restored, _)) = exact.and_then(|(_, splices)| config::apply(text, splices.clone())) {
        return Ok(restored);
    }
    let entries: Vec<_> = import.taken().cloned().collect();
    Ok(Document::parse(provider, file.bare, text)?
        .edit(&|entry| entries.contains(entry), &entries, Scaffold::default())?
        .text
        .unwrap_or_default())
}
