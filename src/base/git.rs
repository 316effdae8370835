//! Running the user's own `git`.

use std::path::Path;
use std::process::{Command, Stdio};

use super::{Env, Error, Result};

/// A `git` that reads the configuration of the home that tama acts on.
pub fn command(env: &Env, dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(dir).stdin(Stdio::null()).env("HOME", &env.home);
    if env.isolated {
        git.env_remove("XDG_CONFIG_HOME").env_remove("GIT_CONFIG_GLOBAL");
    }
    git
}

/// What the command printed, without its last newline.
pub fn output(git: &mut Command) -> Result<String> {
    let output = git.output().map_err(|error| Error::new(format!("could not run git: {error}")).hint("install git"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(format!("git failed ({}) {}", output.status, said.trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}
