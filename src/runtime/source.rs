//! Which hooks a call runs: those of the installed release, or those of the project's checkout.

use std::path::{Path, PathBuf};

use super::Request;
use crate::base::{Env, Error, Result, files};
use crate::call::Call;
use crate::config::Document;
use crate::providers::protocol::Native;
use crate::registry::{self, Hook, Registry, Scope};
use crate::shell::Command;
use crate::store::Store;

pub struct Hooks {
    pub registry: Registry,
    /// The folder that holds `shared-hooks/`.
    pub root: PathBuf,
    /// It is a release, which has its own copy of every hook's files.
    pub sealed: bool,
}

impl Hooks {
    pub(super) fn load(request: &Request, env: &Env, store: &Store, release: Option<PathBuf>) -> Result<Self> {
        let root = match request.scope {
            // The link is followed once, so that an install in the meantime cannot mix two releases.
            Scope::User => {
                release.unwrap_or_else(|| store.current().canonicalize().unwrap_or_else(|_| store.current()))
            }
            Scope::Project => project_root(request, env),
        };
        let path = root.join(registry::FILE);
        // `hooks gc` may have taken the release that this process was started from.
        let is_collected =
            || request.scope.is_user() && store.current().canonicalize().is_ok_and(|current| current != root);
        let remedy = if request.scope.is_user() { "run `tama hooks install-release`" } else { "repair that file" };
        let registry = match Registry::read(&root) {
            Ok(None) if is_collected() => return Self::load(request, env, store, None),
            read => read.and_then(|registry| registry.ok_or_else(|| Error::new("there is no registry"))),
        };
        let registry = registry.map_err(|error| error.path(&path).hint(remedy))?;
        if registry.scope != request.scope {
            return Err(Error::new(format!("must be \"{}\" for this wiring", request.scope.name()))
                .field("scope")
                .path(path));
        }
        Ok(Self { registry, root, sealed: request.scope.is_user() })
    }

    pub fn dir(&self, env: &Env, hook: &Hook) -> PathBuf {
        env.expand(&self.root, &if self.sealed { hook.sealed_folder() } else { hook.folder() })
    }
}

/// The project that the agent was started in. The payload has no say, since its directory follows `cd`.
fn project_root(request: &Request, env: &Env) -> PathBuf {
    let start = request
        .provider
        .payload
        .project_var
        .and_then(Env::var)
        .map_or(env.cwd.clone(), |dir| env.expand(&env.cwd, &dir));
    let is_root = |dir: &&Path| dir.join(registry::FILE).exists() || dir.join(".git").exists();
    start.ancestors().find(is_root).unwrap_or(&start).to_owned()
}

/// Whether the caller's own config sends it here for this event too. The files are asked, not the recorded state,
/// so that wiring which has gone missing cannot silence both copies.
pub(super) fn is_wired(request: &Request, env: &Env, native: &Native) -> bool {
    let project = (request.scope == Scope::Project).then(|| project_root(request, env));
    request.provider.config.locate(env, project.as_deref()).into_iter().any(|(path, file)| {
        let text = files::read_text(&path).ok().flatten().unwrap_or_default();
        let document = Document::parse(request.provider, file.bare, &text)
            .ok()
            .filter(|document| document.check_loadable().is_ok());
        document
            .is_some_and(|document| document.wired(request.scope).any(|(found, _)| found.entry.event == native.name))
    })
}

/// Whether the call only reads or mends the project registry that `error` is about.
pub(super) fn is_repair(call: &Call, error: &Error) -> bool {
    let Some(registry) = error.0.first().and_then(|problem| problem.path.as_deref()) else { return false };
    let is_project = registry
        .ancestors()
        .nth(2)
        .is_some_and(|root| call.project.starts_with(root) || call.env.cwd.starts_with(root));
    let stays = |command: &Command| {
        let names_it =
            || command.args.operands.last().and_then(|word| command.resolve(word)).is_some_and(|path| path == registry);
        let is = |name| command.args.after(&command.program, name).is_some();
        let accesses = command.accesses();
        let only_it = accesses.iter().all(|access| command.resolve(&access.word).is_some_and(|path| path == registry));
        only_it
            && (["git status", "git diff", "tama hooks validate", "cd", "echo", "printf"].into_iter().any(is)
                || (["git checkout", "git restore", "git add"].into_iter().any(is) && names_it())
                || (["cat", "head", "tail", "nl", "grep", "rg", "sed", "jq", "tee"].into_iter().any(is)
                    && !accesses.is_empty()))
    };
    let touches = call.tool.as_ref().map(|tool| tool.touches(&call.cwd)).unwrap_or_default();
    is_project
        && match call.script() {
            Some(script) => script.is_ok_and(|script| script.commands.iter().all(stays)),
            None => !touches.is_empty() && touches.iter().all(|touch| touch.path == registry),
        }
}
