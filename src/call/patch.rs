//! Splits an `apply_patch` text into one `Write` or `Edit` for each file.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::ToolCall;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const HEADERS: [&str; 3] = ["*** Add File:", "*** Update File:", "*** Delete File:"];

pub(super) fn is_patch(text: &str) -> bool {
    text.trim_start().starts_with(BEGIN)
}

pub(super) fn split(patch: &str, absolute: impl Fn(&str) -> PathBuf) -> Vec<ToolCall> {
    let mut sections: Vec<Vec<&str>> = Vec::new();
    for line in patch.lines().filter(|line| line.trim() != END) {
        if HEADERS.iter().any(|header| line.trim_start().starts_with(header)) {
            sections.push(Vec::new());
        }
        sections.last_mut().into_iter().for_each(|section| section.push(line));
    }
    let mut calls = Vec::new();
    for section in &sections {
        let (verb, path) = section[0].trim().split_once(':').unwrap_or_default();
        let own =
            if sections.len() == 1 { patch.to_owned() } else { format!("{BEGIN}\n{}\n{END}\n", section.join("\n")) };
        // Unchanged lines stand on both sides, as they do in an `Edit`.
        let side = |marks: &[char]| {
            section[1..]
                .iter()
                .filter_map(|line| line.strip_prefix(marks).or(line.is_empty().then_some("")))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let mut add = |name: &str, path: &str, deletes: bool, fields: &[(&str, String)]| {
            let mut input = Map::from_iter([("file_path".into(), absolute(path.trim()).to_string_lossy().into())]);
            input.extend(fields.iter().map(|(field, text)| ((*field).into(), Value::from(text.as_str()))));
            input.insert("patch".into(), own.as_str().into());
            calls.push(ToolCall { name: name.into(), input, deletes, ..ToolCall::default() });
        };
        let nothing = [("old_string", String::new()), ("new_string", String::new())];
        let moved = section.iter().find_map(|line| line.trim_start().strip_prefix("*** Move to:"));
        if verb.contains("Add") {
            add("Write", path, false, &[("content", side(&['+']) + "\n")]);
            continue;
        }
        if verb.contains("Delete") || moved.is_some() {
            add("Edit", path, true, &nothing);
        }
        if verb.contains("Update") {
            add(
                "Edit",
                moved.unwrap_or(path),
                false,
                &[("old_string", side(&['-', ' '])), ("new_string", side(&['+', ' ']))],
            );
        }
    }
    calls
}
