//! Programs that run another command, or a string of shell code.

use std::rc::Rc;

use super::parser::Parsed;
use super::syntax::is_name;
use super::walk::{Stream, Walker};
use super::{Args, Word, resolve};
use crate::base::text::join;

const SHELLS: [&str; 7] = ["sh", "bash", "zsh", "dash", "ksh", "ash", "mksh"];

#[derive(Clone, Copy, PartialEq)]
enum Runs {
    /// Its remaining operands, as a command.
    Here,
    /// The same, in a container.
    Contained,
    /// Its remaining operands joined, as shell code.
    Code,
    /// The same, on another machine.
    RemoteCode,
    /// What follows `--`, as a command.
    AfterDashes,
}

/// The words that name wrappers, how many operands each takes for itself, and what it does with the rest.
/// Their options are in `options`.
const WRAPPERS: &[(&str, usize, Runs)] = &[
    ("sudo|doas|env|command|builtin|exec|nohup|nice|ionice|time|stdbuf|setsid|busybox|caffeinate", 0, Runs::Here),
    ("cross-env|npx|bunx|uvx|npm exec|pnpm exec|pnpm dlx|yarn exec|yarn dlx|sshpass|unbuffer", 0, Runs::Here),
    ("bundle exec|poetry run|pipenv run|uv run|conda run|git bisect run", 0, Runs::Here),
    ("timeout|flock|direnv exec", 1, Runs::Here),
    ("aws-vault|doppler|op|infisical|chamber|dotenv|dotenvx|mise", 0, Runs::AfterDashes),
    ("watch|git submodule foreach", 0, Runs::Code),
    ("ssh", 1, Runs::RemoteCode),
    ("chroot|docker exec|podman exec|docker compose exec|docker-compose exec|kubectl exec", 1, Runs::Contained),
];

fn as_code(words: &[Word]) -> String {
    join(words.iter().map(|word| &**word), " ")
}

impl Walker<'_> {
    /// Follows what the command at `index` runs, if it runs anything.
    pub fn unwrap(&mut self, index: usize, stdin: Stream) -> Parsed<Stream> {
        let command = &self.commands[index];
        let program = Rc::clone(&command.program);
        let wrapper = WRAPPERS.iter().filter(|(names, ..)| names.contains(&*program)).find_map(|(name, own, runs)| {
            let rest = name.split('|').find_map(|name| command.args.after(&program, name))?;
            let own = if *runs == Runs::AfterDashes { command.args.dashes? } else { *own };
            Some((rest.get(own..).unwrap_or_default().to_vec(), *runs))
        });
        let given =
            command.args.value("command").or(command.args.value("exec").filter(|_| &*program == "git")).cloned();
        let special = SHELLS.contains(&&*program)
            || (&*program == "git" && given.is_some())
            || matches!(&*program, "eval" | "source" | "." | "trap" | "su" | "xargs" | "parallel" | "find");
        if wrapper.is_none() && !special {
            return Ok(Stream::Unknown);
        }
        let (args, words) = (command.args.clone(), command.words.clone());
        if let Some(code) = given {
            return self.apart(|walker| walker.code(&code, stdin));
        }
        match (&*program, wrapper) {
            ("command", _) if args.has("v") || args.has("V") => Ok(Stream::Unknown),
            // These two run in the same shell, so `builtin cd` moves it.
            ("command" | "builtin", Some((rest, _))) => self.call(&rest, Vec::new(), stdin),
            (_, Some((rest, runs))) => self.apart(|walker| walker.wrapped(&args, &rest, runs, stdin)),
            ("eval", _) => self.code(&as_code(&words), stdin),
            ("trap", _) => self.apart(|walker| walker.code(args.operands.first().map_or("", |code| code), stdin)),
            ("source" | ".", _) => self.script(args.operands.first(), stdin),
            ("xargs" | "parallel", _) => self.xargs(&args, &stdin),
            ("find", _) => self.find(&words),
            ("su", _) => Ok(Stream::Unknown),
            _ => self.apart(|walker| walker.shell_program(&args, stdin)),
        }
    }

    fn wrapped(&mut self, args: &Args, mut rest: &[Word], runs: Runs, stdin: Stream) -> Parsed<Stream> {
        if matches!(runs, Runs::Contained | Runs::RemoteCode) {
            (self.shell.cwd, self.shell.remote) = (None, true);
        } else if let Some(dir) = args.value("chdir") {
            self.shell.cwd = resolve(self.shell.cwd.as_deref(), dir).map(Into::into);
        }
        if let Some(line) = args.value("split-string") {
            return self.code(&format!("{} {}", &**line, as_code(rest)), stdin);
        }
        if matches!(runs, Runs::Code | Runs::RemoteCode) {
            let typed = stdin.text().filter(|_| rest.is_empty());
            return self.code(&typed.map_or_else(|| as_code(rest), |text| text.to_string()), stdin);
        }
        while let Some(word) = rest.first() {
            match word.split_once('=').filter(|(name, _)| is_name(name)) {
                Some((name, value)) => self.export(name, word.with_text(value))?,
                None if matches!(&**word, "-" | "--") => {}
                None => break,
            }
            rest = &rest[1..];
        }
        match rest {
            [flag, code, ..] if &**flag == "-c" => self.code(code, stdin),
            [] if args.has("shell") || args.has("login") => self.script(None, stdin),
            _ => self.call(rest, Vec::new(), stdin),
        }
    }

    fn shell_program(&mut self, args: &Args, stdin: Stream) -> Parsed<Stream> {
        match args.operands.as_slice() {
            _ if args.has("n") => Ok(Stream::Unknown),
            [code, arguments @ ..] if args.has("c") => {
                self.shell.arguments = Some(arguments.into());
                self.code(code, stdin)
            }
            operands => self.script(operands.first().filter(|_| !args.has("s")), stdin),
        }
    }

    /// Code from standard input, or from a file that this same line wrote.
    fn script(&mut self, file: Option<&Word>, stdin: Stream) -> Parsed<Stream> {
        let code = match file.filter(|file| !matches!(&***file, "-" | "/dev/stdin")) {
            Some(file) => resolve(self.shell.cwd.as_deref(), file).and_then(|path| self.written.remove(&path)),
            None => stdin.text(),
        };
        code.map_or(Ok(Stream::Unknown), |code| self.code(&code, Stream::Unknown))
    }

    fn xargs(&mut self, args: &Args, stdin: &Stream) -> Parsed<Stream> {
        let mut parts = args.operands.split(|word| &**word == ":::");
        let template = parts.next().unwrap_or_default();
        let items = parts.next().map_or_else(|| stdin.items(), <[Word]>::to_vec);
        let braces = template.iter().any(|word| word.contains("{}")).then_some("{}");
        match args.value("replace").map(|marker| &**marker).filter(|marker| !marker.is_empty()).or(braces) {
            Some(marker) => self.for_each(template, marker, &items)?,
            None if template.is_empty() => return Ok(stdin.clone()),
            None => drop(self.apart(|walker| walker.call(&[template, &items].concat(), Vec::new(), Stream::Unknown))?),
        }
        Ok(Stream::Unknown)
    }

    /// Runs `template` once for each item, which takes the place of `marker`.
    pub fn for_each(&mut self, template: &[Word], marker: &str, items: &[Word]) -> Parsed<()> {
        for item in items {
            let mut argv = Vec::with_capacity(template.len());
            for word in template {
                let uses = word.matches(marker).count();
                self.budget.spend(word.len() + uses * item.len())?;
                argv.push(if uses == 0 { word.clone() } else { item.with_text(&word.replace(marker, item)) });
            }
            self.apart(|walker| walker.call(&argv, Vec::new(), Stream::Unknown))?;
        }
        Ok(())
    }
}
