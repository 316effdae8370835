//! What a plan tells its reader. It holds tama's own entries and hooks, and nothing else from any config.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::{Digest, Problem};
use crate::providers::support::Level;
use crate::providers::{self, Provider};
use crate::registry::{Event, Registry, Scope, Target};
use crate::release::diff::{Change, FileDiff, HookDiff};
use crate::release::{Build, Origin};

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub action: String,
    /// Applying it would change something.
    pub changed: bool,
    pub scope: Scope,
    pub source: Origin,
    pub generation: u64,
    pub release: Digest,
    pub installed_release: Option<Digest>,
    pub runtime: Option<Build>,
    pub installed_runtime: Option<Build>,
    pub providers: Vec<Target>,
    pub hooks: Vec<HookDiff>,
    /// Changed files of the source that belong to no hook.
    pub shared_files: Vec<FileDiff>,
    pub files: Vec<ConfigDiff>,
    /// Files that the plan writes in the source itself.
    pub source_edits: Vec<(PathBuf, Change)>,
    /// Installed files that are damaged and will be written again.
    pub repairs: Vec<String>,
    pub gaps: Vec<Gap>,
    pub notes: Vec<String>,
    pub next_steps: Vec<String>,
    pub obstacles: Vec<Problem>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ConfigDiff {
    pub provider: Target,
    pub path: PathBuf,
    pub change: Change,
    /// Unified hunks over tama's entries alone.
    pub diff: String,
}

/// Hooks that a provider runs partly, or not at all.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Gap {
    pub provider: Target,
    pub event: Event,
    pub level: Level,
    pub caveat: String,
    pub hooks: Vec<String>,
}

impl Report {
    pub(super) fn activate(&mut self, provider: &Provider) {
        let step = provider.activation.map(|what| format!("{}: {what}", provider.name));
        self.next_steps.extend(step.filter(|step| !self.next_steps.contains(step)));
    }

    pub(super) fn find_gaps(&mut self, registry: &Registry) {
        for hook in registry.hooks.iter().filter(|hook| hook.is_enabled() && !self.providers.is_empty()) {
            let runs = self.providers.iter().any(|target| providers::get(*target).runs(hook));
            for provider in
                self.providers.iter().filter(|target| hook.runs_on(**target)).map(|target| providers::get(*target))
            {
                for &event in hook.events().iter().filter(|event| provider.concerns(**event)) {
                    let support = provider.hook_support(hook, event);
                    let Some(caveat) = support.caveat else { continue };
                    match self
                        .gaps
                        .iter_mut()
                        .find(|gap| (gap.provider, gap.event, &gap.caveat) == (provider.target, event, &caveat))
                    {
                        Some(gap) => gap.hooks.push(hook.id.clone()),
                        None => self.gaps.push(Gap {
                            provider: provider.target,
                            event,
                            level: support.level,
                            caveat,
                            hooks: vec![hook.id.clone()],
                        }),
                    }
                }
            }
            if !runs && self.notes.len() < 20 {
                let for_git = if hook.events().iter().any(|event| event.is_git()) {
                    "; Git is wired only with --provider git"
                } else {
                    ""
                };
                self.notes.push(format!("hook {} will run on none of these providers{for_git}", hook.id));
            }
        }
    }
}
