//! Makes a hook's own words fit for the log. A script may quote anything that it was given.

use memchr::memmem;

use crate::base::text;

const LENGTH: usize = 300;
const HIDDEN: &str = "[…]";

/// The first line of `reason`, without what it repeats from the `private` texts or the environment, and without
/// anything shaped like a credential.
pub fn scrub(reason: &str, private: &[&str]) -> String {
    let mut line = reason.trim().lines().next().unwrap_or_default().chars().take(4 * LENGTH).collect::<String>();
    let environment: Vec<_> = std::env::vars_os().filter_map(|(_, value)| value.into_string().ok()).collect();
    let whole = private
        .iter()
        .flat_map(|text| text.lines().take(100))
        .map(str::trim)
        .chain(environment.iter().map(String::as_str));
    for secret in whole.filter(|secret| (8..=4 * LENGTH).contains(&secret.len()) && !secret.starts_with('/')) {
        line = line.replace(secret, HIDDEN);
    }
    let line = text::shorten(&line, LENGTH);
    let words: Vec<_> = line.split(' ').collect();
    let is_private =
        |phrase: &str| private.iter().any(|text| memmem::find(text.as_bytes(), phrase.as_bytes()).is_some());
    let is_telling = |token: &str| {
        let has_digit = token.contains(|c: char| c.is_ascii_digit());
        (token.len() >= 20 && has_digit)
            || ((token.len() >= 12 || (token.len() >= 6 && has_digit)) && is_private(token))
    };
    let names_secret =
        |name: &str| ["key", "token", "secret", "pass"].iter().any(|kind| name.to_lowercase().contains(kind));
    let assigns_secret = |word: &str| {
        word.split_once('=').is_some_and(|(name, _)| names_secret(name)) || (word.contains("://") && word.contains('@'))
    };
    let tokens = |word: &&str| {
        assigns_secret(word) || word.split(|c: char| !c.is_alphanumeric() && !"-_+".contains(c)).any(is_telling)
    };
    let mut hidden: Vec<_> = words.iter().map(tokens).collect();
    for (before, word) in words.iter().enumerate().take(words.len() - 1) {
        hidden[before + 1] |=
            word.eq_ignore_ascii_case("bearer") || word.strip_suffix([':', '=']).is_some_and(names_secret);
    }
    for (start, run) in words.windows(4).enumerate() {
        if is_private(run.join(" ").trim_matches(|c: char| !c.is_alphanumeric())) {
            hidden[start..start + 4].fill(true);
        }
    }
    let mut kept: Vec<_> = words.iter().zip(hidden).map(|(word, hidden)| if hidden { HIDDEN } else { word }).collect();
    kept.dedup_by(|a, b| *a == HIDDEN && *b == HIDDEN);
    kept.join(" ")
}
