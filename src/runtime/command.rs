//! Command hooks: how one is started, and what its exit status and output mean under Claude Code's contract.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use serde_json::Value;

use super::outcome::Outcome;
use super::{Hooks, Programs};
use crate::base::process::{self, End, Finished, Job};
use crate::base::{Env, limits, sys, text};
use crate::call::{Call, View};
use crate::config::grammar::{ONLY_HOOK_VAR, PROVIDER_VAR};
use crate::providers::Provider;
use crate::registry::{Event, Hook};
use crate::shell;
use crate::store::log::Verdict;

/// The hook's shell line. Its folder travels in a variable, so that nothing in the folder's name can become code.
pub(super) fn line(hook: &Hook) -> String {
    shell::fill_hook_dir(hook.command.as_deref().unwrap_or_default(), "\"$TAMA_HOOK_DIR\"")
}

/// Where and for whom a hook runs.
pub(super) struct Setting<'a> {
    pub env: &'a Env,
    pub hooks: &'a Hooks,
    pub provider: &'a Provider,
    pub event: Event,
    pub started_in: &'a Path,
}

impl Setting<'_> {
    /// A project's hooks run from its top, even if the agent was started further down.
    fn project(&self) -> &Path {
        if self.hooks.registry.scope.is_user() { self.started_in } else { &self.hooks.root }
    }

    fn directory(&self, hook: &Hook) -> std::io::Result<PathBuf> {
        let project = self.project();
        let Some(inner) = &hook.working_directory else {
            return Ok(if project.is_dir() { project } else { &self.env.cwd }.to_owned());
        };
        let dir = fs_err::canonicalize(project.join(inner))?;
        let inside = dir.starts_with(fs_err::canonicalize(project)?);
        if inside { Ok(dir) } else { Err(std::io::Error::other("its working_directory leads out of the project")) }
    }

    pub fn command(&self, hook: &Hook) -> std::io::Result<Command> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &line(hook), &hook.id]).current_dir(self.directory(hook)?).env_remove(ONLY_HOOK_VAR);
        command
            .env(PROVIDER_VAR, self.provider.id)
            .env("TAMA_EVENT", self.event.name())
            .env("TAMA_HOOK_DIR", self.hooks.dir(self.env, hook));
        command.env("TAMA_PROJECT_DIR", self.project()).env("CLAUDE_PROJECT_DIR", self.project());
        Ok(command)
    }

    /// The outcome of a run that did not end in a verdict of the hook's own.
    pub fn failure(&self, hook: &Hook, finished: &Finished) -> Outcome {
        let what = match &finished.end {
            End::Exited(status) => status
                .code()
                .map_or_else(|| format!("was killed ({status})"), |code| format!("failed with exit status {code}")),
            End::TimedOut => format!("timed out after {}", text::count(finished.duration.as_secs() as usize, "second")),
            End::Interrupted => "was interrupted".to_owned(),
            End::NotStarted(error) => format!("could not be started: {error}"),
        };
        Outcome::failed(hook, self.event, &what, finished.said())
    }
}

pub(super) fn run_all(hooks: &Hooks, call: &Call, mut native_payload: Vec<u8>, runs: &[(&Hook, View)]) -> Vec<Outcome> {
    if runs.is_empty() {
        return Vec::new();
    }
    let setting =
        Setting { env: call.env, hooks, provider: call.provider, event: call.event(), started_in: &call.project };
    let native =
        sys::SharedBytes::new(native_payload.strip_prefix(text::BOM.as_bytes()).unwrap_or(&native_payload)).ok();
    let mut payloads = foldhash::HashMap::<_, Rc<Vec<u8>>>::default();
    let jobs = runs.iter().map(|(hook, view)| {
        let key = view.tool.map(|(name, tool)| (name, std::ptr::from_ref(tool)));
        let stdin = payloads.entry(key).or_insert_with(|| {
            // Fresh memory costs more than writing a large payload out does.
            let mut json = std::mem::take(&mut native_payload);
            json.clear();
            serde_json::to_writer(&mut json, &call.payload(*view)).expect("a payload is plain JSON");
            json.push(b'\n');
            json.into()
        });
        let mut command = setting.command(hook);
        if let (Ok(command), Some(native)) = (&mut command, &native) {
            command.env("TAMA_NATIVE_PAYLOAD", &native.path);
        }
        // A hook that rewrites the input prints about as much as it read.
        Job {
            command,
            keep: Some(limits::HOOK_OUTPUT_BYTES + 2 * stdin.len()),
            stdin: Rc::clone(stdin),
            timeout: hook.timeout(),
        }
    });
    let finished = process::run(jobs);
    let outcome = |((hook, _), run): (&(&Hook, View), &Finished)| Outcome {
        duration: Some(run.duration),
        ..interpret(&setting, hook, run)
    };
    runs.iter().zip(&finished).map(outcome).collect()
}

/// The JSON object that the output ends with. Agents give up at a stray line before it, and let the call run.
fn reply_in(stdout: &str) -> Option<Value> {
    let starts = std::iter::once(0).chain(stdout.rmatch_indices("\n{").take(8).map(|(at, _)| at + 1));
    let read = |at| {
        serde::Deserialize::deserialize(&mut serde_json::Deserializer::from_str(text::strip_bom(&stdout[at..]))).ok()
    };
    let is_reply = |value: &Value| {
        ["hookSpecificOutput", "decision", "permissionDecision", "continue", "systemMessage", "additionalContext"]
            .iter()
            .any(|key| value.get(key).is_some())
    };
    starts.filter_map(read).find(is_reply)
}

fn interpret(setting: &Setting, hook: &Hook, finished: &Finished) -> Outcome {
    let End::Exited(status) = &finished.end else { return setting.failure(hook, finished) };
    let (event, stdout) = (setting.event, finished.stdout.trim());
    let reply = reply_in(stdout).unwrap_or_default();
    let specific =
        |key: &str| Some(&reply["hookSpecificOutput"][key]).filter(|value| !value.is_null()).unwrap_or(&reply[key]);
    let text_of = |key: &str| specific(key).as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned);
    let word = text_of("permissionDecision")
        .filter(|word| word != "allow")
        .or_else(|| text_of("decision"))
        .unwrap_or_default();
    let verdict = match word.to_lowercase().as_str() {
        "deny" | "block" => Verdict::Deny,
        _ if status.code() == Some(2) => Verdict::Deny,
        _ if reply["continue"] == false && !event.is_stop() => Verdict::Deny,
        "ask" if event == Event::PreToolUse => Verdict::Ask,
        _ => Verdict::Pass,
    };
    // `sh` and Python also exit with 2 when their script is missing, which is a failure and not a verdict.
    let is_missing = || {
        status.code() == Some(2)
            && !Programs::default()
                .missing(hook, &setting.hooks.dir(setting.env, hook), setting.env, Some(setting.project()))
                .is_empty()
    };
    if (verdict != Verdict::Deny && !status.success())
        || (reply.is_null()
            && ["open", "No such file", "not found"].iter().any(|sign| finished.stderr.contains(sign))
            && is_missing())
    {
        return setting.failure(hook, finished);
    }
    let prints_context = matches!(event.general(), Event::SessionStart | Event::UserPromptSubmit);
    if verdict == Verdict::Pass && reply.is_null() && !prints_context {
        if finished.overflowed && event.fails_closed() {
            return Outcome::failed(hook, event, "printed more than can be read as a reply", "");
        } else if stdout.starts_with('{')
            && serde_json::Deserializer::from_str(stdout)
                .into_iter::<serde::de::IgnoredAny>()
                .next()
                .is_some_and(|first| first.is_err())
        {
            return Outcome::failed(hook, event, "printed a reply that is not valid JSON", "");
        }
    } else if verdict == Verdict::Pass
        && !["", "allow", "approve", "ask", "defer"].contains(&word.to_lowercase().as_str())
    {
        return Outcome::failed(hook, event, "gave a decision that is none of deny, ask and allow", &word);
    }
    let given = ["permissionDecisionReason", "reason", "stopReason"].into_iter().find_map(text_of);
    let said =
        Some(if reply.is_null() { finished.said() } else { finished.stderr.trim() }).filter(|said| !said.is_empty());
    let reason = given.or(said.map(str::to_owned)).unwrap_or_else(|| "the hook objected, and gave no reason".into());
    let plain = Some(stdout.to_owned())
        .filter(|text| prints_context && reply.is_null() && status.success() && !text.is_empty() && text != "{}");
    Outcome {
        context: text_of("additionalContext").or(plain),
        notice: text_of("systemMessage"),
        rewrite: specific("updatedInput")
            .as_object()
            .filter(|_| event == Event::PreToolUse && verdict != Verdict::Deny)
            .cloned(),
        ..Outcome::new(Some(hook), verdict, (verdict != Verdict::Pass).then_some(reason))
    }
}
