//! The moments at which a hook can run.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Event {
    SessionStart,
    CompactSession,
    SessionEnd,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    AfterSave,
    BeforeFinish,
    Stop,
    SubagentStop,
    PreCompact,
    Notification,
    PreCommit,
    CommitMsg,
    PrePush,
}

/// Each event in declaration order, with its name and the other spellings that a registry may use.
const NAMES: [(Event, &str, &[&str]); 15] = [
    (Event::SessionStart, "session_start", &["SessionStart"]),
    (Event::CompactSession, "compact_session", &["PostCompact"]),
    (Event::SessionEnd, "session_end", &["SessionEnd"]),
    (Event::UserPromptSubmit, "user_prompt_submit", &["UserPromptSubmit"]),
    (Event::PreToolUse, "pre_tool_use", &["PreToolUse", "pre_tool_execution"]),
    (Event::PostToolUse, "post_tool_use", &["PostToolUse", "post_tool_execution"]),
    (Event::AfterSave, "after_save", &[]),
    (Event::BeforeFinish, "before_finish", &[]),
    (Event::Stop, "stop", &["Stop"]),
    (Event::SubagentStop, "subagent_stop", &["SubagentStop"]),
    (Event::PreCompact, "pre_compact", &["PreCompact"]),
    (Event::Notification, "notification", &["Notification"]),
    (Event::PreCommit, "pre_commit", &[]),
    (Event::CommitMsg, "commit_msg", &[]),
    (Event::PrePush, "pre_push", &[]),
];

impl Event {
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn aliases(self) -> &'static [&'static str] {
        NAMES[self as usize].2
    }

    pub fn parse(name: &str) -> Option<Self> {
        NAMES.iter().find(|(_, canonical, aliases)| *canonical == name || aliases.contains(&name)).map(|row| row.0)
    }

    /// The event of which this one is a special case, or itself.
    pub fn general(self) -> Self {
        match self {
            Self::CompactSession => Self::SessionStart,
            Self::AfterSave => Self::PostToolUse,
            Self::BeforeFinish => Self::Stop,
            other => other,
        }
    }

    /// The `hook_event_name` that a hook reads.
    pub fn claude_name(self) -> &'static str {
        self.general().aliases().first().copied().unwrap_or(self.name())
    }

    pub fn is_git(self) -> bool {
        matches!(self, Self::PreCommit | Self::CommitMsg | Self::PrePush)
    }

    pub fn has_tool(self) -> bool {
        matches!(self.general(), Self::PreToolUse | Self::PostToolUse)
    }

    pub fn is_stop(self) -> bool {
        matches!(self.general(), Self::Stop | Self::SubagentStop)
    }

    /// Whether the action has yet to happen and may do harm, so that a failure has to refuse it.
    pub fn fails_closed(self) -> bool {
        self == Self::PreToolUse || self.is_git()
    }

    /// What a refusal means at this event, if anything.
    pub fn refusal(self) -> Option<&'static str> {
        match self.general() {
            Self::UserPromptSubmit => Some("drops the prompt"),
            Self::PreToolUse => Some("stops the call"),
            Self::PostToolUse => Some("gives the model feedback"),
            Self::Stop | Self::SubagentStop => Some("keeps the agent working"),
            Self::PreCommit | Self::CommitMsg => Some("stops the commit"),
            Self::PrePush => Some("stops the push"),
            _ => None,
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl std::str::FromStr for Event {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::parse(name).ok_or_else(|| {
            format!("unknown event `{name}`; {}", crate::base::text::suggest(name, Self::all().map(Self::name)))
        })
    }
}

impl Serialize for Event {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Event {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Event".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let aliases = Self::all().flat_map(|event| event.aliases().iter().copied());
        schemars::json_schema!({ "type": "string", "enum": Self::all().map(Self::name).chain(aliases).collect::<Vec<_>>() })
    }
}
