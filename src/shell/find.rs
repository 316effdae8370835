//! `find`: what it selects, written as a glob, and what it does to that.

use super::parser::Parsed;
use super::walk::{Stream, Walker};
use super::{UNKNOWN, Word};
use crate::base::text::among;

/// The same place, but only some of what is in it.
pub(super) fn narrowed(word: &Word) -> Word {
    match word.strip_suffix('*').filter(|head| head.is_empty() || head.ends_with('/')) {
        Some(head) => word.with_text(&format!("{}{UNKNOWN}", if head.is_empty() { "./" } else { head })),
        None => word.clone(),
    }
}

impl Walker<'_> {
    pub fn find(&mut self, words: &[Word]) -> Parsed<Stream> {
        let words =
            &words[words.iter().take_while(|word| matches!(&***word, "-H" | "-L" | "-P" | "-E" | "-x")).count()..];
        let (roots, mut rest) =
            words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
        let roots = if roots.is_empty() { &[Word::plain(".")] } else { roots };
        let (mut names, mut filtered, mut negated) = (Vec::<&str>::new(), false, false);
        let found = |walker: &mut Self, names: &[&str], filtered: bool| {
            let mut found = Vec::new();
            for (root, name) in roots
                .iter()
                .flat_map(|root| if names.is_empty() { &["*"] } else { names }.iter().map(move |name| (root, name)))
            {
                walker.budget.spend(root.len() + name.len() + 64)?;
                let word = Word { text: format!("{}/**/{name}", &**root).into(), glob: true, deep: true };
                found.push(if filtered { narrowed(&word) } else { word });
            }
            Ok(found)
        };
        while let [word, tail @ ..] = rest {
            rest = tail;
            let value = rest.first().map_or("", |value| value);
            match &**word {
                "!" | "-not" => {
                    negated = true;
                    continue;
                }
                // Leaving some files out still selects nearly all of them.
                "-name" | "-iname" | "-path" | "-ipath" if negated => {}
                "-name" | "-iname" => names.push(value),
                "-prune" if rest.iter().find(|next| &***next != ")").is_some_and(|next| among("-o -or", next)) => {
                    (names, filtered) = (Vec::new(), false)
                }
                "-type" => filtered |= !matches!(value, "f" | "d"),
                "-delete" => {
                    let removal = [vec![Word::plain("rm"), Word::plain("-r")], found(self, &names, filtered)?].concat();
                    let index = self.commands.len();
                    self.call(&removal, Vec::new(), Stream::Unknown)?;
                    self.commands[index].implied = true;
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let (template, tail) =
                        rest.split_at(rest.iter().take_while(|word| !matches!(&***word, ";" | "+")).count());
                    let items = found(self, &names, filtered)?;
                    self.for_each(template, "{}", &items)?;
                    rest = tail;
                }
                "-maxdepth" | "-mindepth" | "-depth" | "-xdev" | "-mount" | "-follow" | "-print" | "-print0" | "-o"
                | "-a" => {}
                test => filtered |= test.starts_with('-') && test[1..].starts_with(char::is_alphabetic),
            }
            negated = false;
        }
        found(self, &names, filtered).map(Stream::Paths)
    }
}
