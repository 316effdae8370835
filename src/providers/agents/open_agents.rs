//! `.agents/hook.json`, a format that no agent is known to read. Its payloads may be empty.

use super::*;

pub(super) static PROVIDER: Provider = Provider {
    target: Target::OpenAgents,
    id: "open-agents",
    name: "Open Agents",
    evidence: Evidence::Unread,
    config: Config {
        project: &[File::wrapped(".agents/hook.json")],
        handler: Handler { timeout: None, ..Handler::TYPED },
        matcher: Matcher::Unsupported,
        ..Config::BASE
    },
    events: &[
        Native { refuse: EXIT_2, ..Native::new(PreToolUse, "pre_tool_execution") },
        Native { refuse: EXIT_2, ..Native::new(PostToolUse, "post_tool_execution") },
        Native::new(AfterSave, "after_save"),
        Native { refuse: EXIT_2, ..Native::new(BeforeFinish, "before_finish") },
    ],
    ..BASE
};
