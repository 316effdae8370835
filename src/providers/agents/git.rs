//! Git. It has scripts in place of a config file; `engine::git` writes them.

use super::*;

pub(super) static PROVIDER: Provider = Provider {
    target: Target::Git,
    id: "git",
    name: "Git",
    events: &[
        Native { refuse: EXIT_2, ..Native::new(PreCommit, "pre-commit") },
        Native { refuse: EXIT_2, ..Native::new(CommitMsg, "commit-msg") },
        Native { refuse: EXIT_2, ..Native::new(PrePush, "pre-push") },
    ],
    ..BASE
};
