//! Which files a command reads, changes or removes. Merely naming or listing a file is none of those.

use super::{Command, Word};
use crate::base::text::among;

#[derive(Debug, Clone)]
pub struct Access {
    pub word: Word,
    pub kind: Use,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Prints, searches, packs or sends its contents.
    Read,
    /// Runs it in the current shell.
    Source,
    /// Puts its contents under another name.
    Copy,
    /// Like `Copy`, and the old name is gone.
    Move,
    /// Stages it in Git.
    Stage,
    Overwrite,
    /// Appends to it or edits it in place.
    Modify,
    /// Changes its mode or owner.
    Permit,
    Remove,
}

impl Use {
    pub fn reveals(self) -> bool {
        matches!(self, Self::Read | Self::Source | Self::Copy | Self::Move | Self::Stage)
    }

    pub fn changes(self) -> bool {
        matches!(self, Self::Move | Self::Overwrite | Self::Modify | Self::Permit | Self::Remove)
    }
}

/// Programs that read every operand.
const READERS: &str = "cat tac head tail less more most nl od xxd hexdump hd strings base64 base32 basenc bat batcat \
    cut sort uniq diff sdiff colordiff delta comm paste join rev fold fmt pr column expand iconv zcat zless gzip bzip2 \
    xz zstd view look shuf split pv xclip xsel lolcat pygmentize gpg age";
const EDITORS: &str = "vi vim nvim nano emacs ed ex";
/// Programs whose first operand is a pattern or a script, unless an option gave one.
const SEARCHERS: &str = "grep egrep fgrep zgrep rg ag ack sed gsed awk gawk mawk jq yq";

impl Command {
    pub fn accesses(&self) -> Vec<Access> {
        let mut found = self.redirects.clone();
        let mut add =
            |kind, words: &mut dyn Iterator<Item = Word>| found.extend(words.map(|word| Access { word, kind }));
        let (args, operands) = (&self.args, self.args.operands.as_slice());
        let from = |start: usize| operands.iter().skip(start).cloned();
        let option = |name| args.values(name).cloned();
        let first = operands.first().map_or("", |word| word);
        match &*self.program {
            "rm" | "unlink" | "shred" | "trash" | "rimraf" => add(Use::Remove, &mut from(0)),
            "truncate" | "sponge" => add(Use::Overwrite, &mut from(0)),
            "tee" => add(if args.has("append") { Use::Modify } else { Use::Overwrite }, &mut from(0)),
            "touch" | "patch" => add(Use::Modify, &mut from(0)),
            "chmod" | "chown" | "chgrp" => add(Use::Permit, &mut self.permission_targets().iter().cloned()),
            "source" | "." => add(Use::Source, &mut from(0).take(1)),
            "cp" | "mv" | "ln" | "install" | "scp" | "rsync" => self.transfer(&mut found),
            "dd" => {
                let operand =
                    |key| operands.iter().filter_map(move |word| Some(word.with_text(word.strip_prefix(key)?)));
                add(Use::Read, &mut operand("if="));
                add(Use::Overwrite, &mut operand("of="));
            }
            "tar" if args.has_any(&["c", "create", "r", "append"]) => add(Use::Read, &mut from(0)),
            "tar" if args.flags.iter().all(|flag| flag.name.len() > 1) && first.contains('c') => {
                add(Use::Read, &mut from(2))
            }
            "zip" => {
                let excluded_from = args
                    .flags
                    .iter()
                    .find(|flag| flag.name == "exclude" && flag.position > 1)
                    .map(|flag| flag.position);
                add(Use::Read, &mut from(0).take(excluded_from.unwrap_or(usize::MAX)).skip(1))
            }
            "7z" | "7za" if first == "a" => add(Use::Read, &mut from(2)),
            "curl" | "wget" | "http" | "https" => {
                let attached =
                    option("upload").chain(from(0).filter(|word| !word.contains("://"))).filter_map(|word| {
                        let (field, file) = word.split_once(['@', '<'])?;
                        let is_file = field.is_empty() || field.ends_with('=') || !field.contains(['=', ' ', '"']);
                        is_file.then(|| word.with_text(file.split(';').next().unwrap_or(file)))
                    });
                let local = from(0).filter_map(|word| Some(word.with_text(word.strip_prefix("file://")?)));
                add(Use::Read, &mut attached.chain(local).chain(option("upload-file")));
                add(Use::Overwrite, &mut option("output"));
            }
            "openssl" if !args.has_any(&["pubout", "noout", "out"]) || args.has("text") => {
                add(Use::Read, &mut option("in"))
            }
            "gh" if first == "gist" => add(Use::Read, &mut from(2)),
            "aws" | "gsutil" | "gcloud" | "rclone" | "docker" | "kubectl" => {
                let verb = operands.iter().take(2).position(|word| matches!(&**word, "cp" | "sync" | "copy" | "mv"));
                add(Use::Read, &mut verb.and_then(|at| operands.get(at + 1)).cloned().into_iter());
            }
            "git" => self.git_accesses(first, &mut found),
            "perl" | "ruby" if args.has("in-place") => add(Use::Modify, &mut from(0)),
            "perl" | "ruby" if args.has_any(&["n", "p"]) => add(Use::Read, &mut from(0)),
            "python" | "python3" if args.value("m").is_some_and(|module| among("json json.tool base64", module)) => {
                add(Use::Read, &mut from(0).take(1))
            }
            _ if let Some(code) = self.inline_code() => add(Use::Read, &mut opened_by(code)),
            program if among(READERS, program) => add(Use::Read, &mut from(0)),
            program if among(EDITORS, program) => {
                [Use::Read, Use::Modify].into_iter().for_each(|kind| add(kind, &mut from(0)))
            }
            program if among(SEARCHERS, program) && !args.has("files") => {
                let given = args.has_any(&["regexp", "expression", "file"]);
                // `jq --arg name value` leaves each value among the operands.
                let scripts = usize::from(!given) + args.values("arg").count() + args.values("argjson").count();
                add(if args.has("in-place") { Use::Modify } else { Use::Read }, &mut from(scripts));
                let selected = option("include").chain(option("glob")).filter(|glob| !glob.starts_with('!'));
                add(Use::Read, &mut selected.map(|word| Word { glob: true, ..word }).chain(option("file")));
            }
            _ => {}
        }
        found
    }

    /// The program of an interpreter, where the line itself holds it.
    pub fn inline_code(&self) -> Option<&str> {
        let typed = || self.stdin.as_deref().filter(|_| self.args.operands.first().is_none_or(|word| &**word == "-"));
        let is_interpreter = among("python python3 node bun deno perl ruby php", &self.program);
        is_interpreter.then(|| self.args.value("code").map(|code| &**code).or_else(typed))?
    }

    /// The operands of `chmod` and `chown` that are files. A mode such as `-x` has already been taken for an option.
    pub fn permission_targets(&self) -> &[Word] {
        let mode_as_flag = &*self.program == "chmod" && self.args.has_any(&["x", "w", "r"]);
        self.args.operands.get(usize::from(!mode_as_flag && !self.args.has("reference"))..).unwrap_or_default()
    }

    /// The sources and the destination of `cp` and its kin.
    pub fn sources_and_destination(&self) -> Option<(&[Word], &Word)> {
        match self.args.value("target-directory") {
            Some(directory) => Some((&self.args.operands, directory)),
            None => {
                self.args.operands.split_last().map(|(last, rest)| (rest, last)).filter(|(rest, _)| !rest.is_empty())
            }
        }
    }

    fn transfer(&self, found: &mut Vec<Access>) {
        let Some((sources, destination)) = self.sources_and_destination() else { return };
        let into_directory = sources.len() > 1
            || destination.ends_with(['/', '.'])
            || self.args.has("target-directory")
            || (!self.args.has_any(&["n", "T"]) && self.resolve(destination).is_some_and(|path| path.is_dir()));
        for source in sources {
            let kind = if &*self.program == "mv" { Use::Move } else { Use::Copy };
            found.extend((&*self.program != "ln").then(|| Access { word: source.clone(), kind }));
            let name = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let word = if into_directory {
                source.with_text(&format!("{}/{name}", &**destination))
            } else {
                destination.clone()
            };
            found.push(Access { word, kind: Use::Overwrite });
        }
    }

    fn git_accesses(&self, subcommand: &str, found: &mut Vec<Access>) {
        let args = &self.args;
        let names_only = args.has_any(&["stat", "name-only", "name-status", "no-patch", "quiet", "numstat"]);
        let (kind, skip) = match subcommand {
            "add" | "stage" if !args.has("dry-run") => (Use::Stage, 1),
            "show" | "diff" | "blame" | "cat-file" if !names_only => (Use::Read, 1),
            "log" if args.has("patch") => (Use::Read, 1),
            "grep" => (Use::Read, if args.has("regexp") { 1 } else { 2 }),
            "rm" if !args.has_any(&["cached", "dry-run"]) => (Use::Remove, 1),
            _ => return,
        };
        // `:!path` leaves a file out; `HEAD:path` names one.
        for word in args
            .operands
            .iter()
            .skip(skip)
            .filter(|word| !word.starts_with(":!") && !word.starts_with(":^") && !word.starts_with(":("))
        {
            let path = word.split_once(':').map_or(&**word, |(_, path)| path);
            let path = args
                .value("C")
                .filter(|_| !path.starts_with('/'))
                .map_or(path.to_owned(), |dir| format!("{}/{path}", &**dir));
            found.push(Access { word: word.with_text(&path), kind });
        }
    }
}

/// The literal names that a snippet of Python, JavaScript, Ruby or PHP hands to a function that reads a file.
fn opened_by(code: &str) -> impl Iterator<Item = Word> {
    ["open(", "readFileSync(", "readFile(", "File.read(", "file_get_contents(", "expanduser(", "Path("]
        .into_iter()
        .flat_map(move |call| {
            code.match_indices(call).filter_map(move |(at, _)| {
                let (name, after) = code[at + call.len()..].strip_prefix(['\'', '"'])?.split_once(['\'', '"'])?;
                let writes = after.trim_start_matches([',', ' ', '\'', '"']).starts_with(['w', 'a', 'x']);
                (!writes && (call != "Path(" || after.starts_with(").read_"))).then(|| Word::plain(name))
            })
        })
}
