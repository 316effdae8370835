//! The throwaway home and project in which an agent is tried.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Check, Trial};
use crate::base::process::{self, Finished, Job};
use crate::base::{Env, Error, Result, files, limits, paths, sys, text};
use crate::registry::{self, Registry};
use crate::release::{Digests, Program};
use crate::store::PROGRAM;

const QUIET: [&str; 4] = ["DO_NOT_TRACK", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"];

pub(super) struct Scratch {
    _dir: tempfile::TempDir,
    home: PathBuf,
    pub project: PathBuf,
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> std::io::Result<()> {
    fs_err::create_dir_all(paths::parent(path))?;
    fs_err::write(path, contents)
}

impl Scratch {
    pub fn new(trial: &Trial) -> Result<Self> {
        let dir = tempfile::Builder::new().prefix(&format!("tama-live-{}-", trial.provider.id)).tempdir()?;
        let home = fs_err::canonicalize(dir.path())?;
        fs_err::create_dir(home.join("project"))?;
        Ok(Self { _dir: dir, project: home.join("project"), home })
    }

    /// Runs a program with nothing of the user's environment but `PATH`, and kills whatever it leaves behind.
    pub fn run(&self, program: &Path, args: &[String], vars: &[(&str, String)], timeout: Duration) -> Finished {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&self.project)
            .env_clear()
            .env("HOME", &self.home)
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
            .envs([("SHELL", "/bin/bash"), ("LANG", "C.UTF-8"), ("TERM", "dumb")])
            .envs(QUIET.map(|var| (var, "1")))
            .envs(vars.iter().cloned());
        let finished = process::run(
            [Job { command: Ok(command), stdin: Default::default(), timeout, keep: Some(limits::MIB) }].into_iter(),
        )
        .remove(0);
        sys::kill_strays(finished.group, &self.home);
        finished
    }

    fn tama(&self, trial: &Trial, args: &[&str]) -> Result<()> {
        let finished =
            self.run(trial.tama, &args.iter().map(ToString::to_string).collect::<Vec<_>>(), &[], trial.timeout);
        if finished.code() == Some(0) {
            Ok(())
        } else {
            Err(Error::new(format!("could not wire the scratch home: {}", finished.said())))
        }
    }

    /// Writes the agent's settings and the canary source, and installs that as a user would.
    pub fn prepare(&self, trial: &Trial, checks: &[Check], fill: &dyn Fn(&str) -> String) -> Result<()> {
        let provider = trial.provider;
        let env = Env { home: self.home.clone(), cwd: self.project.clone(), isolated: true };
        for (name, contents) in provider.launch.iter().flat_map(|launch| launch.files) {
            write(&provider.config.dir(&env).join(name), fill(contents))?;
        }
        // Some agents look for a repository; those that do not are none the worse if git is missing.
        self.run("git".as_ref(), &["init".into(), "--quiet".into()], &[], trial.timeout);
        let root = if trial.scope.is_user() { self.home.join("source") } else { self.project.clone() };
        let hooks = checks.iter().filter_map(|check| check.hook()).collect();
        write(
            &root.join(registry::FILE),
            files::to_json(&Registry {
                providers: Some(vec![provider.target]),
                hooks,
                ..Registry::empty(trial.scope)
            })?,
        )?;
        let root = root.to_string_lossy();
        self.tama(trial, &["hooks", "install-release", "--yes", "--root", &root])?;
        if !trial.wired {
            self.tama(trial, &["hooks", "uninstall", "--yes", "--root", &root])?;
        }
        let current = self.home.join(".tama/current");
        let runtime =
            if trial.scope.is_user() { fs_err::canonicalize(current.join(PROGRAM))? } else { trial.tama.to_owned() };
        let runtime = text::quote(&runtime.to_string_lossy());
        let stand_in = match &trial.keep {
            Some(keep) => recorder(&runtime, &paths::resolve(&std::env::current_dir()?, keep).join("calls"))?,
            None if trial.scope.is_user() => return Ok(()),
            None => format!("#!/bin/sh\nexec {runtime} \"$@\"\n"),
        };
        files::optional(fs_err::remove_file(&current))?;
        write(&current.join(PROGRAM), stand_in)?;
        Ok(fs_err::set_permissions(current.join(PROGRAM), std::fs::Permissions::from_mode(0o755))?)
    }

    pub fn describe(&self, trial: &Trial, agent: &Path, args: &[String], vars: &[(&str, String)]) -> Result<Value> {
        let digests = Digests::default();
        Ok(json!({
            "tama": Program::at(trial.tama, &digests)?.build,
            "agent": { "path": agent, "blake3": digests.stamp(agent)?.blake3 },
            "arguments": args,
            "environment": vars.iter().cloned().collect::<std::collections::BTreeMap<_, _>>(),
        }))
    }
}

/// A script that stands where the runtime does, and keeps each call's arguments, payload, reply and status.
fn recorder(runtime: &str, calls: &Path) -> Result<String> {
    files::optional(fs_err::remove_dir_all(calls))?;
    fs_err::create_dir_all(calls)?;
    Ok(format!(
        r#"#!/bin/sh
n=1
until mkdir {calls}/$n 2>/dev/null || [ $n -gt 999 ]; do n=$((n + 1)); done
call={calls}/$n
echo "$@" >"$call/arguments"
cat >"$call/payload.json"
{runtime} "$@" <"$call/payload.json" >"$call/stdout" 2>"$call/stderr"
status=$?
echo $status >"$call/status"
cat "$call/stdout"
cat "$call/stderr" >&2
exit $status
"#,
        calls = text::quote(&calls.to_string_lossy())
    ))
}
