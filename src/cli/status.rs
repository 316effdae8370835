//! `hooks status`, `history` and `coverage`.

use serde_json::json;

use super::args::Agents;
use super::context::Context;
use super::out::{BAD, DIM, GOOD, Out, PLAIN, WARN, cell};
use super::{Passed, doctor, log};
use crate::base::{Result, text};
use crate::engine::coverage::Coverage;
use crate::providers::support::Level;
use crate::providers::{self, Provider};
use crate::registry::{Hook, Target};

pub fn status(context: &Context, check: bool) -> Passed {
    context.settle();
    let mut source = context.source();
    let history = context.engine.history(
        source.as_ref().map_or_else(|_| context.project(), |source| source.project().map(Into::into)).as_deref(),
    )?;
    if history.project.is_some() {
        source.as_ref().map_err(Clone::clone)?;
    } else if context.searched_root().is_some() && history.installed().is_some() {
        // A source that merely lies here is not the one that was installed.
        source = context.user_source();
    }
    let installation = context.engine.installation(history, source.as_ref().ok())?;
    let status = context.engine.status(&installation, source.as_ref())?;
    let passed = !check || status.is_clean();
    if context.global.json {
        return Out::json(&status).map(|_| passed);
    }
    let mut out = Out::new();
    match status.generation.filter(|_| status.installed) {
        Some(number) => out.heading(format_args!(
            "Generation {number}: {} in {} scope.",
            text::count(status.hooks, "hook"),
            status.scope.name()
        )),
        None if status.installed => {
            out.heading(format_args!("{} in project scope.", text::count(status.hooks, "hook")))
        }
        None => out.heading(format_args!("Nothing is installed in {} scope.", status.scope.name())),
    };
    status.source.iter().for_each(|source| _ = out.field("source", source));
    status.release.iter().for_each(|release| _ = out.field("release", release));
    if !status.providers.is_empty() {
        out.field("providers", text::join(&status.providers, ", "));
    }
    if let Some(runtime) = &status.runtime {
        out.field("runtime", runtime).field(
            "program",
            if status.same_build == Some(true) {
                "the same build as the runtime"
            } else {
                "another build than the runtime"
            },
        );
    }
    if status.all_disabled || !status.disabled.is_empty() {
        out.field("disabled", if status.all_disabled { "all hooks".into() } else { status.disabled.join(", ") });
    }
    if !status.drift.is_empty() {
        out.heading("Drift");
        status.drift.iter().for_each(|drift| {
            _ = out.put(BAD, "  ! ").line(PLAIN, format_args!("{}: {}", drift.path.display(), drift.cause))
        });
    }
    if !status.source_edits.is_empty() {
        out.heading("Source edits that are not installed");
        status.source_edits.iter().for_each(|edit| _ = out.put(WARN, "  ~ ").line(PLAIN, edit));
    }
    match () {
        () if status.recovery_needed => out.line(PLAIN, "").line(BAD, "Recovery is needed: run `tama hooks recover`."),
        () if status.is_clean() => out.line(PLAIN, "").line(GOOD, "No drift."),
        () => out.line(PLAIN, "").line(PLAIN, "`tama hooks plan` shows what `tama hooks install-release` would do."),
    };
    out.print().map(|_| passed)
}

pub fn history(context: &Context) -> Passed {
    context.settle();
    let history = context.history()?;
    let generations = history.numbers.iter().map(|number| history.get(*number)).collect::<Result<Vec<_>>>()?;
    let is_current = |number| history.numbers.last() == Some(&number);
    if context.global.json {
        let row = |g: &crate::engine::state::Generation| {
            json!({ "generation": g.number, "current": is_current(g.number), "time": g.time, "action": g.action, "release": g.release,
                    "source": g.source.map(|path| context.env.home.join(path)), "providers": g.providers(), "rollsBackTo": g.lineage.parent })
        };
        return Out::json(&generations.iter().map(row).collect::<Vec<_>>());
    } else if generations.is_empty() {
        return Out::new()
            .line(PLAIN, format_args!("Nothing has been installed in {} scope.", history.scope().name()))
            .print();
    }
    let rows = generations.iter().map(|generation| {
        let (style, mark) = if is_current(generation.number) { (GOOD, "*") } else { (PLAIN, " ") };
        let number = cell(style, format!("{mark} {}", generation.number));
        vec![
            number,
            cell(DIM, log::time(generation.time)),
            cell(PLAIN, &generation.action),
            cell(DIM, generation.release.short()),
            cell(PLAIN, text::join(generation.providers(), ", ")),
        ]
    });
    Out::new().table(&["  #", "TIME", "ACTION", "RELEASE", "PROVIDERS"], rows).print()
}

pub fn coverage(context: &Context, agents: &Agents, json: bool) -> Passed {
    let installation = context.installation()?;
    let mut rows = context.engine.coverage(&installation)?;
    rows.retain(|row| agents.admits(row.provider));
    if json {
        return Out::json(&rows);
    }
    let mut table = vec![vec![cell(PLAIN, ""); rows.len() + 1]; installation.registry.hooks.len()];
    for (column, row) in rows.iter().enumerate() {
        let mut by_hook = row.mappings.chunk_by(|a, b| a.mapping.hook_id == b.mapping.hook_id).peekable();
        for (line, hook) in table.iter_mut().zip(&installation.registry.hooks) {
            let installed = by_hook
                .next_if(|own| own[0].mapping.hook_id == hook.id)
                .map(|own| own.iter().all(|covered| covered.installed));
            (line[0], line[column + 1]) =
                (cell(PLAIN, &hook.id), verdict(providers::get(row.provider), hook, row, installed));
        }
    }
    let last = |target| {
        cell(DIM, crate::store::log::last_seen(&context.engine.store, target).map_or("never".into(), log::age))
    };
    table.push(std::iter::once(cell(DIM, "last called")).chain(rows.iter().map(|row| last(row.provider))).collect());
    let mut head: Vec<_> =
        std::iter::once("HOOK").chain(rows.iter().map(|row| providers::get(row.provider).id)).collect();
    let (git, hooks) = (providers::get(Target::Git), &installation.registry.hooks);
    if agents.admits(git.target) && hooks.iter().any(|hook| git.runs(hook)) {
        let is_wired = installation.history.wires_git() && context.engine.git_drift(&installation).is_empty();
        let wired = if is_wired { cell(GOOD, "yes") } else { cell(DIM, "no") };
        let column = hooks.iter().map(|hook| if git.runs(hook) { wired.clone() } else { cell(DIM, "-") });
        table.iter_mut().zip(column.chain([last(git.target)])).for_each(|(line, cell)| line.push(cell));
        head.push(git.id);
    }
    let mut out = Out::new();
    out.table(&head, table).line(
        DIM,
        "yes: wired; partial: wired, with a caveat; no: not wired; -: cannot run there; ?: config unreadable",
    );
    rows.iter().filter_map(|row| row.note.as_ref()).for_each(|note| _ = out.line(WARN, note));
    let mut findings = crate::doctor::examine(&context.engine, &installation, false)?;
    findings.retain(|finding| finding.provider.is_none_or(|target| agents.admits(target)));
    doctor::findings(&mut out, &findings);
    out.print()
}

fn verdict(provider: &Provider, hook: &Hook, row: &Coverage, installed: Option<bool>) -> super::out::Cell {
    let is_whole = || {
        hook.events()
            .iter()
            .all(|event| !provider.concerns(*event) || provider.hook_support(hook, *event).level == Level::Full)
    };
    match installed {
        None => cell(DIM, "-"),
        Some(_) if row.installed_mapping_count.is_none() => cell(BAD, "?"),
        Some(false) => cell(DIM, "no"),
        Some(true) if is_whole() => cell(GOOD, "yes"),
        Some(true) => cell(WARN, "partial"),
    }
}
