//! Plans Git's dispatcher scripts and, for the user, the `core.hooksPath` that connects them.

use std::path::{Path, PathBuf};

use super::plan::Planner;
use super::report::ConfigDiff;
use super::state::{Owned, Seat};
use crate::base::{Error, Result, files, git, limits, paths, sys};
use crate::config::Scaffold;
use crate::config::grammar::{NOT_INSTALLED, PROJECT_DISPATCHER, PROVIDER_VAR, RUNTIME_FIRST};
use crate::providers::protocol::Native;
use crate::providers::{self, Provider};
use crate::registry::{self, Event, Target};
use crate::release::diff;

/// Every hook that Git looks for. A global hooks path hides all of a repository's own, so each needs a relay.
const NAMES: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg \
    post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update \
    reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate post-index-change p4-changelist \
    p4-prepare-changelist p4-post-changelist p4-pre-submit";
const HEADER: &str = "#!/bin/sh\n# Written by tama; `tama hooks uninstall` removes it.\n";

fn call(dispatcher: &str, event: Event) -> String {
    format!("{PROVIDER_VAR}=git {dispatcher} {event} \"$@\" || exit")
}

/// One line for a project's hook, which lets a teammate without tama work on.
fn project_call(event: Event) -> String {
    format!(
        "{RUNTIME_FIRST}; if command -v tama >/dev/null; then {}; else echo '{NOT_INSTALLED}' >&2; fi",
        call(PROJECT_DISPATCHER, event)
    )
}

fn project_script(native: &Native) -> String {
    // Worktrees share their hooks, and one of them may be on a branch that has no registry.
    format!("{HEADER}test -f {} || exit 0\n{}\n", registry::FILE, project_call(native.event))
}

fn user_script(name: &str, dispatcher: &str, event: Option<Event>) -> String {
    let (read, feed) = if event == Some(Event::PrePush) {
        ("input=$(cat; echo .)\n", "printf %s \"${input%.}\" | ")
    } else {
        ("", "")
    };
    let ours = event.map(|event| format!("{read}{feed}{}\n", call(dispatcher, event))).unwrap_or_default();
    // Git does this itself when there is no such hook, and leaves it to the hook when there is one.
    let otherwise = match name {
        "push-to-checkout" => {
            "{ cd .. && unset GIT_DIR && git update-index -q --refresh && git diff-index --quiet HEAD -- && git read-tree -u -m \"$1\"; exit; }"
        }
        _ => "exit 0",
    };
    format!(
        "{HEADER}{ours}own=\"$(git rev-parse --git-common-dir 2>/dev/null)/hooks/{name}\"\ntest -x \"$own\" || {otherwise}\n{feed}exec \"$own\" \"$@\"\n"
    )
}

impl Planner<'_> {
    pub(super) fn plan_git(&mut self, provider: &'static Provider, dir: &Path, wanted: bool) -> Result<Seat> {
        let hooks = &self.goal.release.registry.hooks;
        let in_use = |native: &&Native| {
            wanted && hooks.iter().any(|hook| hook.runs_on(Target::Git) && hook.events().contains(&native.event))
        };
        let used: Vec<_> = provider.events.iter().filter(in_use).collect();
        let files =
            if self.history.project.is_some() { self.project_git(dir, &used)? } else { self.user_git(dir, &used)? };
        Ok(Seat { provider: Target::Git, dir: self.engine.env.relative(dir), files })
    }

    fn set_script(&mut self, path: &Path, script: Option<String>, shown: bool) -> Result<()> {
        let slot = self.workspace.open(path, 0o755, limits::DOCUMENT_BYTES)?;
        let before = slot.text()?;
        if before.is_none() && self.goal.session_control_only {
            return Ok(());
        }
        (slot.after, slot.executable) = (script.clone().map(String::into_bytes), Some(true));
        if slot.is_changed() && (shown || before.is_some() == script.is_some()) {
            let (change, diff) = (
                diff::Change::between(before.is_some(), script.is_some()),
                diff::unified(&before.unwrap_or_default(), &script.unwrap_or_default()),
            );
            self.report.files.push(ConfigDiff { provider: Target::Git, path: path.to_owned(), change, diff });
        }
        Ok(())
    }

    /// Refuses another tool's hook, unless the user has added the line that calls tama from it.
    fn by_hand(path: &Path, owner: &str, dispatcher: &str, native: &Native) -> Option<Error> {
        let line =
            if dispatcher == PROJECT_DISPATCHER { project_call(native.event) } else { call(dispatcher, native.event) };
        // Husky writes its `_` folder anew, and runs the scripts beside it through a shell.
        let husky = Some(paths::parent(path)).filter(|dir| dir.ends_with(".husky/_")).map(paths::parent);
        let path = &husky.map_or(path.to_owned(), |dir| dir.join(native.name));
        let calls = |line: &str| {
            line.split_once(&format!("{dispatcher} {}", native.event)).is_some_and(|(before, _)| !before.contains('#'))
        };
        let has_it = files::read_text(path).is_ok_and(|text| text.is_some_and(|text| text.lines().any(calls)));
        if has_it && husky.is_none() && !sys::is_program(path) {
            return Some(
                Error::new("Git passes over a hook that is not executable").path(path).hint("run `chmod +x` on it"),
            );
        }
        (!has_it).then(|| {
            Error::new(format!("{owner}, so tama will not take it over"))
                .path(path)
                .hint(format!("add this line to it, then run the command again:\n{line}"))
        })
    }

    fn project_git(&mut self, root: &Path, used: &[&Native]) -> Result<Vec<Owned>> {
        let env = self.engine.env;
        let located = git::output(git::command(env, root).args([
            "rev-parse",
            "--show-prefix",
            "--git-common-dir",
            "--git-path",
            "hooks",
        ]));
        let located = match located {
            Err(_) if used.is_empty() => return Ok(Vec::new()),
            other => other.map_err(|error| error.path(root).hint("Git hooks need a repository: run `git init`"))?,
        };
        let ["", common, in_force] = located.split('\n').collect::<Vec<_>>()[..] else {
            return Err(Error::new("Git hooks need the source at the top of the repository").path(root));
        };
        let (own, in_force) = (paths::resolve(root, common).join("hooks"), paths::resolve(root, in_force));
        let is_diverted = in_force != own && in_force != self.engine.store.git_hooks();
        let mut errors = Vec::new();
        for native in providers::get(Target::Git).events {
            let (path, script, is_used) =
                (own.join(native.name), project_script(native), used.iter().any(|used| used.name == native.name));
            let is_foreign = files::read(&path, limits::PAYLOAD_BYTES)?.is_some_and(|bytes| bytes != script.as_bytes());
            if is_used && is_diverted {
                errors.extend(Self::by_hand(
                    &in_force.join(native.name),
                    "core.hooksPath gives this folder to another tool",
                    PROJECT_DISPATCHER,
                    native,
                ));
            } else if is_used && is_foreign {
                errors.extend(Self::by_hand(&path, "this hook belongs to another tool", PROJECT_DISPATCHER, native));
            } else if !is_foreign {
                self.set_script(&path, is_used.then_some(script), true)?;
            }
        }
        Error::gather(errors).map(|()| Vec::new())
    }

    fn user_git(&mut self, dir: &Path, used: &[&Native]) -> Result<Vec<Owned>> {
        let (env, dispatcher) = (self.engine.env, self.engine.dispatcher.as_str());
        let value = if dir == env.home.join(".tama/git-hooks") {
            "~/.tama/git-hooks".to_owned()
        } else {
            dir.to_string_lossy().into_owned()
        };
        let mut setting = String::new();
        if !used.is_empty() {
            setting = git::output(git::command(env, Path::new("/")).env_remove("GIT_DIR").args([
                "config",
                "--default",
                "",
                "--get",
                "core.hooksPath",
            ]))?;
        }
        if !setting.is_empty() && env.expand(&env.home, &setting) != dir {
            let theirs = env.expand(&env.home, &setting);
            let refusals = used.iter().filter_map(|native| {
                Self::by_hand(
                    &theirs.join(native.name),
                    "core.hooksPath gives this folder to another tool",
                    dispatcher,
                    native,
                )
            });
            return Error::gather(refusals).map(|()| Vec::new());
        }
        for name in NAMES.split_ascii_whitespace() {
            let event = used.iter().find(|native| native.name == name).map(|native| native.event);
            self.set_script(
                &dir.join(name),
                (!used.is_empty()).then(|| user_script(name, dispatcher, event)),
                event.is_some(),
            )?;
        }
        let recorded = self
            .history
            .latest
            .iter()
            .flat_map(|latest| &latest.seats)
            .filter(|seat| seat.provider == Target::Git)
            .flat_map(|seat| &seat.files)
            .next()
            .cloned();
        match (used.is_empty(), setting.is_empty()) {
            (true, _) => self.connect(recorded, &value, false).map(|_| Vec::new()),
            (false, true) if !self.goal.session_control_only => {
                self.connect(None, &value, true).map(|owned| vec![owned])
            }
            _ => Ok(recorded.into_iter().collect()),
        }
    }

    fn global_config(&self) -> PathBuf {
        let env = self.engine.env;
        let (usual, xdg) = (env.home.join(".gitconfig"), env.config_home().join("git/config"));
        env.dir_var("GIT_CONFIG_GLOBAL").unwrap_or(if !usual.exists() && xdg.exists() { xdg } else { usual })
    }

    /// Appends the setting to the user's Git config, or takes exactly that out again.
    fn connect(&mut self, recorded: Option<Owned>, value: &str, on: bool) -> Result<Owned> {
        let env = self.engine.env;
        let path = recorded.as_ref().map_or_else(|| self.global_config(), |owned| env.home.join(&owned.path));
        let line =
            format!("\thooksPath = \"{}\"\n", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
        let section = format!("[core]\n{line}");
        let slot = self.workspace.open(&path, 0o644, limits::DOCUMENT_BYTES)?;
        let before = slot.text()?;
        let old = before.clone().unwrap_or_default();
        let mut scaffold = recorded.map(|owned| owned.scaffold).unwrap_or_default();
        let new = match old.split_once(&section) {
            _ if on => {
                scaffold = Scaffold {
                    created: before.is_none(),
                    unterminated: !old.is_empty() && !old.ends_with('\n'),
                    ..Scaffold::default()
                };
                format!("{old}{}{section}", if scaffold.unterminated { "\n" } else { "" })
            }
            Some((head, "")) => head.strip_suffix('\n').filter(|_| scaffold.unterminated).unwrap_or(head).to_owned(),
            Some((head, tail)) if tail.trim_start().starts_with('[') => format!("{head}{tail}"),
            // Git has put other keys into the section, or rewritten the line.
            _ => {
                let is_ours = |given: &str| {
                    given.split_once('=').is_some_and(|(key, set)| {
                        key.trim().eq_ignore_ascii_case("hookspath") && (given == line || set.trim() == value)
                    })
                };
                old.split_inclusive('\n').filter(|given| !is_ours(given)).collect()
            }
        };
        if new != old {
            slot.after = Some(new.into_bytes()).filter(|bytes| !bytes.is_empty() || !scaffold.created);
            slot.by_hand = Some(format!(
                "{} this by hand, then run the command again:\n{section}",
                if on { "add" } else { "remove" }
            ));
            let diff = if on { diff::unified("", &section) } else { diff::unified(&section, "") };
            let change = diff::Change::between(before.is_some(), slot.after.is_some());
            self.report.files.push(ConfigDiff { provider: Target::Git, path: path.clone(), change, diff });
            self.report.notes.extend(on.then(|| "Git will run every repository's own hooks through tama's relays; tools that refuse to install under a core.hooksPath, such as pre-commit, need GIT_CONFIG_GLOBAL=/dev/null for that one command".to_owned()));
        }
        Ok(Owned { path: env.relative(&path), entries: Vec::new(), scaffold })
    }
}
