//! Sorts a command's words into options, their values and operands.

use super::Word;
use super::options::{Spec, Takes};

#[derive(Debug, Clone, Default)]
pub struct Args {
    pub flags: Vec<Flag>,
    /// Subcommands and operands, in order.
    pub operands: Vec<Word>,
    /// How many operands came before `--`, if that was given.
    pub dashes: Option<usize>,
    /// The program's options are known, so no operand can be an option's value.
    pub exact: bool,
}

#[derive(Debug, Clone)]
pub struct Flag {
    /// Without dashes. Of a known option's spellings, the last in its table.
    pub name: String,
    pub value: Option<Word>,
    /// How many operands came before it.
    pub position: usize,
}

impl Args {
    pub(super) fn parse(program: &str, words: &[Word]) -> Self {
        let mut spec = Spec::of(program);
        let mut args = Self { exact: spec.is_known(), ..Self::default() };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if &**word == "--" {
                args.dashes = Some(args.operands.len());
                break;
            }
            let Some(body) = word.strip_prefix('-').filter(|body| !body.is_empty()) else {
                args.operands.push(word.clone());
                if spec.after_operand(word) {
                    continue;
                }
                break;
            };
            let position = args.operands.len();
            if let Some(long) = body.strip_prefix('-').or(spec.single_dash().then_some(body)) {
                let (written, attached) =
                    long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
                let (name, takes) = spec.long(written);
                let value = attached.map(|value| word.with_text(value));
                let value = value.or_else(|| if takes == Takes::Value { words.next().cloned() } else { None });
                args.flags.push(Flag { name: name.to_owned(), value, position });
                continue;
            }
            // No real cluster is longer; what is, is text that happens to start with a dash.
            for (at, letter) in body.char_indices().take(64) {
                let (written, attached) = body[at..].split_at(letter.len_utf8());
                let (name, takes) = spec.short(written);
                let value = match takes {
                    Takes::Nothing => None,
                    Takes::Value if attached.is_empty() => words.next().cloned(),
                    _ => Some(word.with_text(attached)),
                };
                args.flags.push(Flag { name: name.to_owned(), value, position });
                if takes != Takes::Nothing {
                    break;
                }
            }
        }
        args.operands.extend(words.cloned());
        args
    }

    pub fn has(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == name && flag.value.as_deref() != Some("false"))
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Word> {
        self.flags.iter().filter(move |flag| flag.name == name).filter_map(|flag| flag.value.as_ref())
    }

    pub fn value(&self, name: &str) -> Option<&Word> {
        self.values(name).last()
    }

    /// If `program` and the first operands spell `name`, such as `git stash clear`, the operands after them.
    pub fn after(&self, program: &str, name: &str) -> Option<&[Word]> {
        let subcommands = name
            .strip_prefix(program)
            .filter(|rest| !program.is_empty() && (rest.is_empty() || rest.starts_with(' ')))?;
        subcommands.split(' ').skip(1).try_fold(self.operands.as_slice(), |rest, expected| match rest {
            [word, rest @ ..] if &**word == expected => Some(rest),
            _ => None,
        })
    }
}
