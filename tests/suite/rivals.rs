//! Real processes at the same moment: tama commands, an agent that saves its settings, and the dispatcher.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::*;

/// Runs `work` while `rival` is called over and over, and returns how often that was.
fn beside(rival: impl Fn(usize) + Sync, work: impl FnOnce()) -> usize {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let rounds =
            scope.spawn(|| (0..).take_while(|_| !done.load(Ordering::Relaxed)).inspect(|round| rival(*round)).count());
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        done.store(true, Ordering::Relaxed);
        outcome.unwrap();
        rounds.join().unwrap()
    })
}

#[test]
fn thirty_two_commands_at_once_all_land() {
    let home = Home::new();
    home.write(CLAUDE, json!({ "hooks": { "Stop": [group("notify")] } }).to_string());
    let children: Vec<_> = (0..32).map(|n| home.tama(&format!("create hook h{n} -a claude -y")).spawn()).collect();
    children.into_iter().map(Ran::of).for_each(|ran| assert_eq!(ran.status, 0, "{ran:?}"));
    let installed = home.json(".shared-hooks/registry.json");
    assert_eq!(installed["hooks"].as_array().unwrap().len(), 4 + 32);
    assert_eq!(home.commands_in(CLAUDE, "Stop"), ["notify"]);
    assert_eq!(home.commands_in(CLAUDE, "PreToolUse").len(), 1);
    home.tama("hooks status --check").ok();
}

#[test]
fn a_second_command_says_what_it_waits_for() {
    let home = Home::new();
    home.install("claude");
    let lock = std::fs::File::open(home.at(".tama/state/lock")).unwrap();
    lock.lock().unwrap();
    let waiting = home.sh("\"$TAMA\" hooks uninstall -y 2>~/said").env("TAMA", program()).spawn();
    eventually("the note", || home.has("said") && home.read("said").contains("waiting for another tama command"));
    home.bash("git reset --hard").denied("git-reset-hard");
    lock.unlock().unwrap();
    assert_eq!(Ran::of(waiting).status, 0);
    assert!(!home.has(CLAUDE));
}

#[test]
fn the_dispatcher_always_finds_a_whole_release() {
    let home = Home::new();
    let install = |n: usize| {
        home.hooks(json!([script("say", &["pre_tool_use"], &format!("sh {{{{hook_dir}}}}/run.sh {n}"))]));
        home.write(".config/tama/shared-hooks/say/run.sh", format!("test $1 = {n} && echo whole >&2; exit 2\n"))
            .install("claude");
    };
    install(0);
    let command = home.commands_in(CLAUDE, "PreToolUse").remove(0);
    let calls = beside(
        |_| _ = home.sh(&command).stdin(bash("ls").to_string()).done().denied("[tama:say] whole"),
        || (1..25).for_each(install),
    );
    assert!(calls > 0);
}

#[test]
fn an_agent_that_keeps_saving_loses_no_write() {
    let home = Home::new();
    home.write(CLAUDE, "{}\n").write(config_of("codebuddy"), "{}\n");
    // It appends comments, so that each write stands alone and no stale copy hides a lost one.
    let save = |round: usize| {
        let mut file = std::fs::OpenOptions::new().append(true).open(home.at(config_of("codebuddy"))).unwrap();
        std::io::Write::write_all(&mut file, format!("// write {round}\n").as_bytes()).unwrap();
        drop(file);
        std::thread::sleep(std::time::Duration::from_millis(20));
    };
    let rounds = beside(save, || {
        for line in ["hooks install-release -a claude,codebuddy -y", "hooks uninstall -y"].repeat(6) {
            let ran = home.tama(line).done();
            assert!(ran.status == 0 || ran.stderr.contains("the file changed while"), "{ran:?}");
        }
    });
    let kept: String = home.snapshot().into_values().map(|(_, bytes)| String::from_utf8(bytes).unwrap()).collect();
    assert!((0..rounds).all(|round| kept.contains(&format!("// write {round}\n"))));
}
