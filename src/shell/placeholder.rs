//! Putting a hook's folder into its command.

const PLACEHOLDER: &str = "{{hook_dir}}";

/// Replaces each `{{hook_dir}}` with `word`, a complete shell word. Whatever quotes the author put around the
/// placeholder are closed before the word and opened again after it.
pub fn fill_hook_dir(command: &str, word: &str) -> String {
    let mut filled = String::with_capacity(command.len() + word.len());
    // The quote in force at each level of `$(…)`.
    let mut quotes = vec![""];
    let mut rest = command;
    while let Some(next) = rest.chars().next() {
        let depth = quotes.len();
        let quote = quotes.last_mut().expect("the outermost level stays");
        if let Some(after) = rest.strip_prefix(PLACEHOLDER) {
            filled.extend([*quote, word, *quote]);
            rest = after;
            continue;
        }
        let mut length = next.len_utf8();
        match (next, *quote) {
            ('\'', "'") | ('"', "\"") => *quote = "",
            (_, "'") => {}
            ('\'', "") => *quote = "'",
            ('"', "") => *quote = "\"",
            ('\\', _) => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            ('$', _) if rest.starts_with("$(") => {
                quotes.push("");
                length += 1;
            }
            ('(', "") => quotes.push(""),
            (')', "") if depth > 1 => drop(quotes.pop()),
            _ => {}
        }
        filled.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    filled
}
