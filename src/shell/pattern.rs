//! The `commands` filter: a program, its subcommand, and flags in any position.

use super::{Args, Command, Script, Word};

/// Whether the script runs the command that `pattern` describes.
pub fn matches(pattern: &str, script: &Script) -> bool {
    let written = pattern.split_ascii_whitespace().next().unwrap_or_default();
    let program = written.rsplit('/').next().unwrap_or(written);
    let is_named = |command: &&Command| !command.implied && like(program, &command.program);
    // Most rules are about other programs, or other subcommands, and cost no more than this.
    let plain =
        pattern.split_ascii_whitespace().nth(1).filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    let may_match = |command: &&Command| plain.is_none_or(|word| command.words.iter().any(|given| &**given == word));
    let mut candidates = script.commands.iter().filter(is_named).filter(may_match).peekable();
    if candidates.peek().is_none() {
        return false;
    }
    let words: Vec<_> =
        shlex::split(pattern).unwrap_or_default().iter().skip(1).map(|word| Word::plain(word)).collect();
    let wanted = Args::parse(program, &words);
    candidates.any(|command| has_flags(&command.args, &wanted) && has_operands(&command.args, &wanted))
}

fn like(pattern: &str, text: &str) -> bool {
    pattern == text
        || (pattern.contains('*') && fast_glob::glob_match(pattern.replace('/', "\0"), text.replace('/', "\0")))
}

fn has_flags(given: &Args, wanted: &Args) -> bool {
    wanted.flags.iter().all(|wanted| {
        let fits = |value: Option<&Word>| {
            wanted.value.as_ref().is_none_or(|w| w.is_empty() || value.is_some_and(|v| like(w, v)))
        };
        given.flags.iter().any(|flag| flag.name == wanted.name && fits(flag.value.as_ref()))
    })
}

/// The wanted operands come first, in order. Where the program's options are unknown, a word that directly follows
/// an option may be that option's value, and can be passed over.
fn has_operands(given: &Args, wanted: &Args) -> bool {
    let mut remaining = wanted.operands.iter().peekable();
    for (position, operand) in given.operands.iter().enumerate() {
        let may_be_value = || {
            let after_option = given.flags.iter().any(|flag| flag.position == position && flag.value.is_none());
            (after_option && !given.exact) || operand.starts_with('+')
        };
        if remaining.next_if(|wanted| like(wanted, operand)).is_none()
            && (remaining.peek().is_none() || !may_be_value())
        {
            break;
        }
    }
    remaining.peek().is_none()
}
