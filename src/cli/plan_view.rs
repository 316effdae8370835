//! A plan for people: a short summary, then the diffs, then what to do next.

use anstyle::Style;

use super::out::{BAD, BOLD, DIM, GOOD, Out, PLAIN, WARN, cell};
use crate::base::text::{count, join, shorten};
use crate::engine::Report;
use crate::providers::support::Level;
use crate::release::diff::{Change, FileDiff};

fn mark(change: Change) -> (Style, &'static str) {
    match change {
        Change::Added => (GOOD, "+"),
        Change::Changed => (WARN, "~"),
        Change::Removed => (BAD, "-"),
    }
}

pub fn file_diffs<'a>(out: &mut Out, files: impl IntoIterator<Item = &'a FileDiff>) {
    for file in files {
        out.heading(format_args!("--- {}", if file.change == Change::Added { "/dev/null" } else { &file.path }));
        out.line(BOLD, format_args!("+++ {}", if file.change == Change::Removed { "/dev/null" } else { &file.path }))
            .diff(&file.diff);
    }
}

pub fn render(mut out: Out, report: &Report) -> Out {
    summary(&mut out, report);
    if !report.hooks.is_empty() {
        let row = |hook: &crate::release::diff::HookDiff| {
            vec![cell(mark(hook.change).0, format!("  {} {}", mark(hook.change).1, hook.id)), cell(PLAIN, &hook.runs)]
        };
        out.heading("Hooks").table(&[], report.hooks.iter().map(row));
    }
    if !report.files.is_empty() || !report.source_edits.is_empty() {
        let configs = report.files.iter().map(|file| (file.change, file.provider.to_string(), &file.path));
        let all = configs.chain(report.source_edits.iter().map(|(path, change)| (*change, "source".into(), path)));
        out.heading("Files").table(
            &[],
            all.map(|(change, owner, path)| {
                vec![cell(mark(change).0, format!("  {} {owner}", mark(change).1)), cell(PLAIN, path.display())]
            }),
        );
    }
    list(&mut out, "Repairs", report.repairs.iter().cloned());
    file_diffs(
        &mut out,
        report
            .hooks
            .iter()
            .filter(|hook| hook.change != Change::Removed)
            .flat_map(|hook| &hook.files)
            .chain(&report.shared_files),
    );
    for file in &report.files {
        out.heading(format_args!("{} (tama's entries only)", file.path.display())).diff(&file.diff);
    }
    let gaps = report.gaps.iter().filter(|_| report.changed || !report.obstacles.is_empty()).map(|gap| {
        let how = if gap.level == Level::Partial { "partial" } else { "missing" };
        format!("{} {}: {how}, {} ({})", gap.provider, gap.event, gap.caveat, shorten(&gap.hooks.join(", "), 120))
    });
    list(&mut out, "Gaps", gaps);
    list(&mut out, "Notes", report.notes.iter().cloned());
    list(&mut out, "Next", report.next_steps.iter().cloned());
    out
}

fn list(out: &mut Out, title: &str, lines: impl Iterator<Item = String>) {
    for (index, line) in lines.enumerate() {
        if index == 0 {
            out.heading(title);
        }
        out.put(DIM, "  - ").line(PLAIN, line);
    }
}

fn summary(out: &mut Out, report: &Report) {
    let hooks = |change| report.hooks.iter().filter(|hook| hook.change == change).count();
    let files = count(report.files.len() + report.source_edits.len(), "file");
    match (report.changed, report.obstacles.len()) {
        (false, 0) => out.heading("Nothing to change."),
        (_, 0) => out.heading(format_args!(
            "Plan: {}. {} to add, {} to change, {} to remove; {files} to write.",
            report.action,
            count(hooks(Change::Added), "hook"),
            hooks(Change::Changed),
            hooks(Change::Removed)
        )),
        (_, obstacles) => {
            out.heading(format_args!("Plan: {}, but {} in the way.", report.action, count(obstacles, "obstacle")))
        }
    };
    if report.providers.is_empty() && report.source_edits.is_empty() {
        out.field("scope", report.scope.name());
    } else {
        out.field("source", format_args!("{} ({} scope)", report.source, report.scope.name()));
        let was = report
            .installed_release
            .filter(|old| *old != report.release)
            .map(|old| format!(", replacing {}", old.short()));
        out.field("release", format_args!("{}{}", report.release.short(), was.unwrap_or_default()));
        out.field("providers", join(&report.providers, ", "));
    }
    report.runtime.iter().for_each(|runtime| _ = out.field("runtime", runtime));
    if let Some(old) = report.installed_runtime.as_ref().filter(|old| Some(*old) != report.runtime.as_ref()) {
        out.field("replacing", format_args!("{old}, another build"));
    }
}
