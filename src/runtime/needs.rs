//! What a command hook needs in order to start.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::text::among;
use crate::base::{Env, paths, sys, text};
use crate::registry::Hook;
use crate::shell::{self, Command, UNKNOWN};

const BUILTINS: &str = ": . [ alias break cd command continue declare echo eval exec exit export false kill local printf \
    pwd read return set shift source test trap true type ulimit umask unset wait";
/// These find the program that they are given in places of their own.
const RUNNERS: &str = "npx bunx uvx npm pnpm yarn bundle poetry pipenv uv conda direnv mise";
const INTERPRETERS: &str = "sh bash dash zsh python python3 node ruby perl php . source";

/// Programs that have been looked for on `PATH`.
#[derive(Default)]
pub struct Programs(foldhash::HashMap<String, bool>);

impl Programs {
    fn lacks(&mut self, name: &str) -> Option<String> {
        let is_there =
            name.contains(UNKNOWN) || *self.0.entry(name.to_owned()).or_insert_with(|| Env::which(name).is_some());
        (!is_there).then(|| format!("{name} is not on PATH"))
    }

    /// The programs and scripts that a hook's command is sure to need and that are not there. Without `project`,
    /// paths relative to it cannot be checked.
    pub fn missing(&mut self, hook: &Hook, dir: &Path, env: &Env, project: Option<&Path>) -> Vec<String> {
        let mut line = super::command::line(hook);
        if line.contains("TAMA_HOOK_DIR") {
            line = format!("TAMA_HOOK_DIR={}; {line}", text::quote_if_needed(&dir.to_string_lossy()));
        }
        let project = project.map_or_else(|| format!("/{UNKNOWN}").into(), Path::to_owned);
        let cwd = paths::resolve(&project, hook.working_directory.as_deref().unwrap_or_default());
        let script =
            shell::analyse(&line, shell::Start { cwd: &cwd, home: &env.home, project: &project }).unwrap_or_default();
        // What follows a test may never run, and what follows a new `PATH` is looked for elsewhere.
        let is_sure =
            |command: &&Command| !among("[ test command which type", &command.program) && command.var("PATH").is_none();
        let mut absent = Vec::new();
        for command in
            script.commands.iter().take_while(is_sure).filter(|command| !command.remote && !command.program.is_empty())
        {
            let known = |word: &str| command.resolve(word).filter(|path| !path.to_string_lossy().contains(UNKNOWN));
            if command.invoked.contains('/') {
                absent.extend(known(&command.invoked).and_then(|path| self.flaw_of_program(path)));
            } else if !among(BUILTINS, &command.program) && !line.contains(&format!("{}()", command.program)) {
                absent.extend(self.lacks(&command.program));
            }
            if among(RUNNERS, &command.program) {
                break;
            }
            let runs_file = among(INTERPRETERS, &command.program) && !command.args.has_any(&["c", "code", "m", "s"]);
            let file =
                command.args.operands.first().filter(|word| runs_file && &***word != "-").and_then(|word| known(word));
            absent.extend(file.filter(|path| !path.exists()).map(|path| format!("{} does not exist", path.display())));
        }
        absent
    }

    fn flaw_of_program(&mut self, path: PathBuf) -> Option<String> {
        if !sys::is_program(&path) {
            return Some(format!(
                "{} {}",
                path.display(),
                if path.exists() { "is not executable" } else { "does not exist" }
            ));
        }
        let mut head = Vec::new();
        sys::open_without_waiting(&path).ok()?.take(256).read_to_end(&mut head).ok()?;
        let first = str::from_utf8(head.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?).ok()?;
        let interpreter =
            first.split(' ').find(|word| !word.is_empty() && !word.ends_with("/env") && !word.starts_with('-'))?;
        self.lacks(interpreter)
            .map(|_| format!("{} needs the interpreter {interpreter}, which is not there", path.display()))
    }
}
