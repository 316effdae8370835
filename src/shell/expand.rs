//! Turns parsed words into their values, as far as the line itself tells them.

use super::parser::Parsed;
use super::syntax::{Part, RawWord};
use super::walk::{Stream, Walker};
use super::{UNKNOWN, Word};

/// Unquoted braces and commas become these until braces are expanded, so that quoted ones stay text.
const OPEN: char = '\u{e001}';
const COMMA: char = '\u{e002}';
const CLOSE: char = '\u{e003}';

pub(super) fn unknown() -> Word {
    Word::plain(UNKNOWN.encode_utf8(&mut [0; 4]))
}

#[derive(Default)]
struct Field {
    text: String,
    glob: bool,
    deep: bool,
    /// It has a quoted part, so it counts even when empty.
    solid: bool,
}

impl Walker<'_> {
    /// The arguments that these words become.
    pub fn fields(&mut self, words: &[RawWord]) -> Parsed<Vec<Word>> {
        let mut done = Vec::with_capacity(words.len());
        for word in words {
            for field in self.expand(word, true)?.into_iter().filter(|field| field.solid || !field.text.is_empty()) {
                let mut pending = vec![field.text];
                while let Some(text) = pending.pop() {
                    self.budget.word()?;
                    self.budget.spend(text.len())?;
                    match first_alternatives(&text) {
                        Some((head, choices, tail)) => {
                            for choice in choices.rsplit(COMMA) {
                                self.budget.spend(head.len() + tail.len() + 16)?;
                                pending.push(format!("{head}{choice}{tail}"));
                            }
                        }
                        None => done.push(Word { text: unmark(text).into(), glob: field.glob, deep: field.deep }),
                    }
                }
            }
        }
        Ok(done)
    }

    /// The value of a word that is not split: an assignment's, or a here-document's.
    pub fn value(&mut self, word: &RawWord) -> Parsed<Word> {
        let fields = self.expand(word, false)?;
        let text = fields.iter().map(|field| field.text.as_str()).collect::<Vec<_>>().join(" ");
        self.budget.spend(text.len())?;
        Ok(Word { text: text.into(), glob: fields[0].glob, deep: fields[0].deep })
    }

    fn expand(&mut self, word: &RawWord, split: bool) -> Parsed<Vec<Field>> {
        self.budget.descend()?;
        let mut fields = vec![Field::default()];
        for (index, part) in word.iter().enumerate() {
            let (values, quoted) = match part {
                Part::Text { text, quoted } => {
                    let field = fields.last_mut().expect("there is always a field");
                    if *quoted {
                        field.text.push_str(text);
                        field.solid = true;
                    } else {
                        self.push_unquoted(field, text, index == 0, split);
                    }
                    continue;
                }
                Part::Parameter { name, operator, argument, quoted } => {
                    (self.parameter(name, operator, argument)?, *quoted)
                }
                Part::Substitution { body, quoted } => match self.subshell(body, Stream::Unknown)? {
                    Stream::Text(text) => (vec![Word::plain(text.trim_end_matches('\n'))], *quoted),
                    Stream::Paths(paths) => (paths, true),
                    Stream::Unknown => (vec![unknown()], true),
                },
                Part::Process(body) => (self.subshell(body, Stream::Unknown).map(|_| vec![unknown()])?, true),
                Part::Opaque(inner) => (self.value(inner).map(|_| vec![unknown()])?, true),
                Part::Array(elements) => (self.fields(elements).map(|_| vec![unknown()])?, true),
            };
            for (position, value) in values.iter().enumerate() {
                self.budget.spend(value.len() + 8)?;
                let pieces: Vec<_> =
                    if split && !quoted { value.split([' ', '\t', '\n']).collect() } else { vec![value] };
                for (number, piece) in pieces.into_iter().enumerate() {
                    if position + number > 0 {
                        self.budget.word()?;
                        fields.push(Field::default());
                    }
                    let field = fields.last_mut().expect("there is always a field");
                    field.text.push_str(piece);
                    field.glob |= value.glob || (split && !quoted && is_pattern(piece));
                    field.deep |= value.deep;
                }
            }
        }
        self.budget.ascend();
        Ok(fields)
    }

    fn push_unquoted(&self, field: &mut Field, mut text: &str, starts_word: bool, split: bool) {
        // Bash also expands a tilde after the `=` of an argument such as `of=~/file`.
        if let Some(at) = text.find('~').filter(|at| starts_word && (*at == 0 || text[..*at].ends_with('='))) {
            let (user, _) = text[at + 1..].split_once('/').unwrap_or((&text[at + 1..], ""));
            if user.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)) {
                field.text.push_str(&text[..at]);
                let home =
                    if user.is_empty() { self.variable("HOME").remove(0).to_string() } else { format!("/home/{user}") };
                field.text.push_str(&home);
                text = &text[at + 1 + user.len()..];
            }
        }
        field.glob |= split && is_pattern(text);
        field.text.extend(text.chars().map(|c| match c {
            '{' if split => OPEN,
            ',' if split => COMMA,
            '}' if split => CLOSE,
            other => other,
        }));
    }

    fn parameter(&mut self, name: &str, operator: &str, argument: &RawWord) -> Parsed<Vec<Word>> {
        let given = self.value(argument)?;
        let mut values = self.variable(name);
        if !matches!(operator, "[@]" | "[*]") && !matches!(name, "@" | "*") {
            values.truncate(1);
        }
        let first = values.first().cloned().unwrap_or_default();
        let literal = !given.contains(['*', '?', '[', UNKNOWN]);
        Ok(match operator {
            "" | "[@]" | "[*]" if argument.is_empty() => values,
            ":?" | "?" => values,
            // What the line does not set is most likely not set at all.
            ":-" | ":=" | "-" | "=" if first.is_empty() || first == unknown() => {
                vec![if given.is_empty() { first } else { given }]
            }
            ":-" | ":=" | "-" | "=" => values,
            "%" | "%%" if literal => vec![first.with_text(first.strip_suffix(&*given).unwrap_or(&first))],
            "#" | "##" if literal => vec![first.with_text(first.strip_prefix(&*given).unwrap_or(&first))],
            _ => vec![unknown()],
        })
    }
}

fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '[']) || text.starts_with("!(")
}

/// The first innermost `{a,b}`, with the text around it.
fn first_alternatives(text: &str) -> Option<(&str, &str, &str)> {
    let mut open = None;
    for (at, mark) in text.match_indices([OPEN, CLOSE]) {
        if mark.starts_with(OPEN) {
            open = Some(at);
        } else if let Some(start) = open.take().filter(|start| text[*start..at].contains(COMMA)) {
            return Some((&text[..start], &text[start + OPEN.len_utf8()..at], &text[at + CLOSE.len_utf8()..]));
        }
    }
    None
}

fn unmark(text: String) -> String {
    if text.is_ascii() { text } else { text.replace(OPEN, "{").replace(COMMA, ",").replace(CLOSE, "}") }
}
