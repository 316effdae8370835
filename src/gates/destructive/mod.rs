//! `block-destructive-commands`: what cannot be undone.

mod git;
mod services;
mod trees;

use super::{Case, Rule};

pub(super) static RULES: &[&Rule] = &[
    &trees::SYSTEM,
    &trees::HOME,
    &trees::PROJECT,
    &trees::HISTORY,
    &trees::PROTECTED,
    &trees::PERMISSIONS,
    &git::RESET,
    &git::CLEAN,
    &git::DISCARD,
    &git::FORCE_PUSH,
    &git::DELETE_REMOTE,
    &git::STASH,
    &git::BRANCH,
    &git::PURGE,
    &services::DISK,
    &services::DATABASE,
    &services::INFRASTRUCTURE,
    &services::CLUSTER,
    &services::CLOUD,
    &services::VOLUMES,
];

pub(super) fn examine(case: &mut Case) {
    let mut fresh = None;
    for command in case.commands().iter().filter(|command| !command.args.has_any(&["help", "version"])) {
        trees::examine(case, command);
        fresh = git::checks_out(command).or(fresh);
        let by_git =
            git::examine(command).filter(|rule| !fresh.as_ref().is_some_and(|dir| git::stays_in(command, rule, dir)));
        if let Some(rule) = by_git.or_else(|| services::examine(command)) {
            case.object(rule, command);
        }
    }
    if !case.options.protect_paths.is_empty() {
        for (touch, _) in case.touches().filter(|(touch, _)| touch.kind == crate::shell::Use::Remove) {
            if case.is_protected(&touch.path) {
                case.object_to_path(&trees::PROTECTED, &touch.path);
            }
        }
    }
}
