//! The stated limits. Input past one of them is refused before it is read further.

pub const MIB: usize = 1024 * 1024;

/// An agent's config file, a registry, or any other document that tama parses whole.
pub const DOCUMENT_BYTES: usize = 16 * MIB;
/// Containers within containers in a config, and constructs within constructs in a shell line.
pub const NESTING: usize = 128;
pub const HOOKS: usize = 10_000;
/// One payload from an agent; also one file of a hook, and all files of a source together four times this.
pub const PAYLOAD_BYTES: usize = 64 * MIB;
pub const SOURCE_BYTES: usize = 4 * PAYLOAD_BYTES;
pub const SHELL_BYTES: usize = 8 * MIB;
/// Words in a shell line, after loops and braces are expanded.
pub const SHELL_WORDS: usize = 200_000;
/// What is kept of each output stream of a hook.
pub const HOOK_OUTPUT_BYTES: usize = MIB;
/// The timeout written into every entry, in seconds. A hook's own timeout stays below it.
pub const ENTRY_TIMEOUT: u64 = 600;
pub const HOOK_TIMEOUT: u64 = 590;
