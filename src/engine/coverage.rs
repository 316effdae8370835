//! Which hooks each agent's config really reaches.

use std::path::PathBuf;

use foldhash::HashMap;
use serde::Serialize;

use super::Engine;
use super::inspect::{Inspected, Installation};
use crate::base::Result;
use crate::config::Entry;
use crate::config::grammar::Wired;
use crate::config::wiring::{self, Mapping, Via};
use crate::providers;
use crate::registry::Target;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage<'a> {
    pub provider: Target,
    pub config_path: PathBuf,
    pub mapping_count: usize,
    /// None if the file could not be inspected.
    pub installed_mapping_count: Option<usize>,
    pub note: Option<String>,
    pub mappings: Vec<Covered<'a>>,
}

#[derive(Debug, Serialize)]
pub struct Covered<'a> {
    #[serde(flatten)]
    pub mapping: Mapping<'a>,
    pub installed: bool,
}

impl Engine<'_> {
    /// One row for each agent, installed or not.
    pub fn coverage<'a>(&self, installation: &'a Installation) -> Result<Vec<Coverage<'a>>> {
        let (registry, scope) = (&installation.registry, installation.history.scope());
        let row = |provider: &'static providers::Provider| {
            let unseated;
            let seat = match installation.seats.iter().find(|seat| seat.provider.target == provider.target) {
                Some(seat) => seat,
                None => {
                    unseated = self.inspect_unseated(&installation.history, provider.target);
                    &unseated
                }
            };
            let mappings = if provider.has_scope(scope) {
                wiring::mappings(provider, registry, self.route(registry))?
            } else {
                Vec::new()
            };
            let mappings = cover(seat, mappings);
            let failure = seat.sightings.as_ref().err().or(seat.unloadable.as_ref());
            Ok(Coverage {
                provider: provider.target,
                config_path: seat.path.clone(),
                mapping_count: mappings.len(),
                installed_mapping_count: failure
                    .is_none()
                    .then(|| mappings.iter().filter(|covered| covered.installed).count()),
                note: failure.map(ToString::to_string),
                mappings,
            })
        };
        providers::agents().map(row).collect()
    }
}

/// The tool names in a matcher that is no more than a list of them.
fn names(matcher: &str) -> impl Iterator<Item = &str> {
    matcher.trim_matches(['^', '$', '(', ')']).split('|')
}

/// An entry covers a mapping if it is under the same native event, calls the dispatcher for that event, is for that
/// hook or for all, and has no matcher that leaves out one of the hook's tools.
fn cover<'a>(seat: &Inspected, mappings: Vec<Mapping<'a>>) -> Vec<Covered<'a>> {
    let live = || seat.sightings.iter().flatten().filter(|sighting| !sighting.hidden && seat.unloadable.is_none());
    let mut wired = HashMap::<_, Vec<(&Entry, Wired)>>::default();
    for entry in live().filter(|sighting| sighting.owned).map(|sighting| &sighting.found.entry) {
        if let Some(command) = entry.command().and_then(Wired::parse) {
            wired.entry((entry.event.as_str(), command.only)).or_default().push((entry, command));
        }
    }
    let is_covered = |mapping: &Mapping| match &mapping.via {
        Via::Fragment(entry) => live().any(|sighting| sighting.found.entry == *entry),
        Via::Dispatcher(native) => {
            [None, Some(mapping.hook_id)].iter().filter_map(|only| wired.get(&(native.name, *only))).flatten().any(
                |(entry, command)| {
                    let takes = |wanted: &str| {
                        entry.matcher().is_some_and(|given| {
                            names(wanted).all(|name| names(given).any(|other| other.eq_ignore_ascii_case(name)))
                        })
                    };
                    (command.event == native.event || Some(command.event) == mapping.event)
                        && (entry.matcher().is_none() || mapping.matcher.as_deref().is_some_and(takes))
                },
            )
        }
    };
    let installed: Vec<_> = mappings.iter().map(is_covered).collect();
    mappings.into_iter().zip(installed).map(|(mapping, installed)| Covered { mapping, installed }).collect()
}
