//! Git commands that discard work or rewrite a remote.

use std::path::{Path, PathBuf};

use super::super::{Rule, among, rule};
use crate::shell::{Command, Word};

pub static RESET: Rule = rule("git-reset-hard", "this discards uncommitted work", "git stash");
pub static CLEAN: Rule = rule("git-clean", "this deletes untracked files for good", "git clean -nd");
pub static DISCARD: Rule = rule("git-discard", "this discards uncommitted edits", "git stash");
pub static FORCE_PUSH: Rule =
    rule("git-force-push", "this overwrites history on the remote", "git push --force-with-lease origin my-branch");
pub static DELETE_REMOTE: Rule = rule("git-delete-remote", "this deletes a main branch on the remote", "git branch -r");
pub static STASH: Rule = rule("git-stash-drop", "this deletes stashed work", "git stash list");
pub static BRANCH: Rule =
    rule("git-branch-delete", "this deletes a branch even if it is not merged", "git branch -d my-branch");
pub static PURGE: Rule = rule("git-purge", "this rewrites history, or removes the means to recover it", "git gc");

fn is_shared(refspec: &str) -> bool {
    let target = refspec.rsplit(':').next().unwrap_or(refspec);
    among("main master trunk develop production", target.trim_start_matches("refs/heads/"))
}

/// The folder that `git clone` or `git worktree add` makes. There is no work in it to lose.
pub(super) fn checks_out(command: &Command) -> Option<PathBuf> {
    let after = |name| command.args.after(&command.program, name);
    command.resolve(after("git clone").and_then(|rest| rest.get(1)).or_else(|| after("git worktree add")?.first())?)
}

/// Whether all that `rule` would cost is in the work tree at `fresh`.
pub(super) fn stays_in(command: &Command, rule: &Rule, fresh: &Path) -> bool {
    let dir = command.resolve(command.args.value("C").map_or(".", |dir| dir));
    [RESET.id, CLEAN.id, DISCARD.id].contains(&rule.id) && dir.is_some_and(|dir| dir.starts_with(fresh))
}

pub(super) fn examine(command: &Command) -> Option<&'static Rule> {
    let args = &command.args;
    let (subcommand, rest) = args.operands.split_first().filter(|_| &*command.program == "git")?;
    if args.has_any(&["dry-run", "h"]) {
        return None;
    }
    let first = rest.first().map_or("", |word| word);
    let is_now = |name| args.value(name).is_some_and(|when| among("now all", when));
    let (rule, applies) = match &**subcommand {
        "reset" => (&RESET, args.has("hard")),
        "read-tree" => (&RESET, args.has("reset") && args.has("u")),
        "clean" => (&CLEAN, args.has("force") && !args.has("interactive")),
        "checkout" => (&DISCARD, args.has("force") || checkout_discards(command, rest)),
        "restore" => {
            (&DISCARD, (args.has("worktree") || !args.has("staged")) && overwrites(command, args.value("source"), rest))
        }
        "checkout-index" => (&DISCARD, args.has("force") && !args.has_any(&["prefix", "temp", "stage"])),
        "switch" => (&DISCARD, args.has("discard-changes")),
        "rm" => (&DISCARD, args.has("force") && !args.has("cached") && rest.iter().any(is_everything)),
        "worktree" => (&DISCARD, first == "remove" && args.has("force")),
        "push" if args.has("delete") || rest.iter().any(|word| word.starts_with(':')) => (
            &DELETE_REMOTE,
            rest.iter().skip(1).any(|word| (args.has("delete") || word.starts_with(':')) && is_shared(word)),
        ),
        "push" => {
            let leased = args.has("force-with-lease") && rest.iter().skip(1).any(|word| is_shared(word));
            (&FORCE_PUSH, args.has_any(&["force", "mirror"]) || leased || rest.iter().any(|word| word.starts_with('+')))
        }
        "stash" => (&STASH, among("clear drop", first)),
        "branch" => (&BRANCH, (args.has("D") || (args.has("delete") && args.has("force"))) && !args.has("remotes")),
        "update-ref" => (&BRANCH, args.has("d") && (first == "HEAD" || first.starts_with("refs/heads/"))),
        "reflog" => (&PURGE, first == "expire" && (is_now("expire") || is_now("expire-unreachable"))),
        "gc" => (&PURGE, is_now("prune")),
        "filter-branch" | "filter-repo" => (&PURGE, !args.has("analyze")),
        _ => return None,
    };
    applies.then_some(rule)
}

fn is_everything(path: &Word) -> bool {
    among(". ./ .. * :/ :/*", path)
}

/// Taking one file from another commit is ordinary work. Going back to what is committed, or taking all, is not.
fn overwrites(command: &Command, source: Option<&Word>, paths: &[Word]) -> bool {
    let chosen = command.args.has_any(&["patch", "ours", "theirs"]);
    !chosen
        && !paths.is_empty()
        && (source.is_none_or(|source| among("HEAD @", source)) || paths.iter().any(is_everything))
}

fn checkout_discards(command: &Command, rest: &[Word]) -> bool {
    let is_path = |word: &Word| {
        is_everything(word) || word.starts_with("./") || command.resolve(word).is_some_and(|path| path.is_file())
    };
    let revisions = match command.args.dashes {
        Some(before) => before.saturating_sub(1),
        None if command.args.has_any(&["b", "B", "orphan"]) => return false,
        None => usize::from(rest.first().is_some_and(|word| !is_path(word))),
    };
    rest.split_at_checked(revisions).is_some_and(|(source, paths)| overwrites(command, source.first(), paths))
}
