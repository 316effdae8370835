//! `doctor --live`: starts a real agent in a scratch home, against a scripted model on loopback, and watches what
//! it does. It spends no tokens and sees none of the user's credentials or files.

mod checks;
mod dialects;
mod model;
mod scratch;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

pub use checks::Check;

use self::model::Model;
use self::scratch::Scratch;
use crate::base::process::End;
use crate::base::{Env, Error, Result, files, sys, text};
use crate::providers::Provider;
use crate::registry::{Scope, Target};

const PROMPT: &str = "Run the task.";

#[derive(Debug, Clone)]
pub struct Trial<'a> {
    pub provider: &'static Provider,
    /// The tama program to install.
    pub tama: &'a Path,
    pub checks: &'a [Check],
    pub scope: Scope,
    /// False for a negative control, in which the wiring is removed again before the agent starts.
    pub wired: bool,
    pub timeout: Duration,
    /// Where to keep the evidence.
    pub keep: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Proof {
    pub provider: Target,
    pub state: State,
    pub version: Option<String>,
    pub checks: Vec<Checked>,
    /// How the agent ended, if not well.
    pub detail: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Checked {
    pub check: String,
    pub passed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum State {
    #[serde(rename = "passed")]
    Passed,
    #[serde(rename = "failed")]
    Failed,
    /// What the kept record says until the run ends, so that one which was killed is no pass.
    #[serde(rename = "running")]
    Running,
    #[serde(rename = "interrupted")]
    Interrupted,
    #[serde(rename = "not on PATH")]
    Absent,
    #[serde(rename = "cannot be driven")]
    Undrivable,
}

impl Trial<'_> {
    pub fn run(&self) -> Result<Proof> {
        let mut proof = Proof {
            provider: self.provider.target,
            state: State::Undrivable,
            version: None,
            checks: Vec::new(),
            detail: None,
        };
        let Some(launch) = &self.provider.launch else { return Ok(proof) };
        let Some(agent) = self.provider.program.and_then(Env::which) else {
            return Ok(Proof { state: State::Absent, ..proof });
        };
        sys::defer_interrupts();
        proof.state = State::Running;
        self.record("result.json", &proof)?;

        let checks: Vec<_> = self.checks.iter().copied().filter(|check| check.applies(self.provider)).collect();
        let scratch = Scratch::new(self)?;
        let model = Model::serve(checks.iter().filter_map(|check| check.call(launch, &scratch.project)).collect())?;
        let fill = |text: &str| {
            text.replace("{url}", &model.url)
                .replace("{prompt}", PROMPT)
                .replace("{project}", &scratch.project.to_string_lossy())
        };
        scratch.prepare(self, &checks, &fill)?;
        let patching = launch.patch.iter().filter(|_| checks.contains(&Check::Patch)).flat_map(|patch| patch.env);
        let vars: Vec<_> = launch.env.iter().chain(patching).map(|(name, value)| (*name, fill(value))).collect();
        let args: Vec<_> = launch.args.iter().map(|arg| fill(arg)).collect();

        let asked = scratch.run(&agent, &["--version".into()], &vars, self.timeout);
        let is_version = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
        proof.version =
            asked.stdout.split_whitespace().find(is_version).map(|word| word.trim_end_matches('.').to_owned());
        self.record("launch.json", &scratch.describe(self, &agent, &args, &vars)?)?;
        let finished = scratch.run(&agent, &args, &vars, self.timeout);
        let (requests, unused_calls) = model.stop();

        let told = text::join(&requests, "\n");
        let is_whole = !requests.is_empty() && unused_calls == 0;
        proof.checks = checks
            .iter()
            .map(|check| Checked { check: check.describe(), passed: is_whole && check.holds(&scratch.project, &told) })
            .collect();
        let last_words = text::shorten(finished.said().lines().last().unwrap_or_default(), 200);
        (proof.state, proof.detail) = match &finished.end {
            End::Interrupted => (State::Interrupted, None),
            End::Exited(status) if status.success() && proof.checks.iter().all(|checked| checked.passed) => {
                (State::Passed, None)
            }
            End::Exited(status) => (
                State::Failed,
                Some(format!("{status}, after {}: {last_words}", text::count(requests.len(), "model turn"))),
            ),
            End::TimedOut => (State::Failed, Some(format!("it did not finish in {} seconds", self.timeout.as_secs()))),
            End::NotStarted(error) => (State::Failed, Some(format!("it could not be started: {error}"))),
        };
        self.record("model-requests.json", &requests)?;
        self.record("agent.json", &serde_json::json!({ "end": format!("{:?}", finished.end), "status": finished.code(), "stdout": finished.stdout, "stderr": finished.stderr }))?;
        self.record("result.json", &proof)?;
        Ok(proof)
    }

    fn record(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let Some(dir) = &self.keep else { return Ok(()) };
        fs_err::create_dir_all(dir)?;
        fs_err::write(dir.join(name), files::to_json(value)?).map_err(Error::from)
    }
}
