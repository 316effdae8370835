//! Faults in the real program.

use super::*;

/// The system calls that change a file, under each name that they have on some processor.
const CHANGING: &str = "openat write fsync mkdir mkdirat symlink symlinkat link linkat rename renameat renameat2 \
                        chmod fchmod fchmodat unlink unlinkat rmdir";

fn really(home: &Home, change: Change) {
    home.tama(change.line()).ok();
}

fn real_ends(change: Change) -> Ends {
    let home = change.prepare(&really);
    let old = state(&home);
    really(&home, change);
    Ends::new(old, state(&home))
}

/// Runs tama with a fault at the nth call of this name. None if there is no such call.
fn strace(home: &Home, line: &str, call: &str, fault: &str, nth: usize) -> Option<Ran> {
    let (trace, program) = (home.path.with_file_name("trace"), program());
    let (traced, injected) = (format!("trace=?{call}"), format!("inject=?{call}:{fault}:when={nth}"));
    let mut args = vec!["-o", trace.to_str().unwrap(), "-e", &traced, "-e", &injected, program.to_str().unwrap()];
    args.extend(line.split(' '));
    let ran = home.run("strace", &args).done();
    let calls = std::fs::read_to_string(&trace).unwrap().lines().filter(|line| line.starts_with(call)).count();
    (calls >= nth).then_some(ran)
}

/// Faults each call of `line` in a home that `start` gives, and has `judge` look at the result.
fn sweep(
    start: &dyn Fn() -> Home,
    line: &str,
    fault: &str,
    judge: &dyn Fn(&Home, &Ran) -> Result<(), String>,
) -> usize {
    let attempt = |call: &str, nth: usize| {
        let home = start();
        let ran = strace(&home, line, call, fault, nth)?;
        assert_eq!(judge(&home, &ran), Ok(()), "`{line}` with {fault} at {call} {nth}: {ran:?}");
        Some(())
    };
    CHANGING.split_whitespace().map(|call| (1..).map_while(|nth| attempt(call, nth)).count()).sum()
}

fn every_call(fault: &str, judge: impl Fn(&Ends, &Home, &Ran) -> Result<(), String>) {
    let one = |change: Change| {
        let ends = real_ends(change);
        let survived = sweep(&|| change.prepare(&really), change.line(), fault, &|home, ran| judge(&ends, home, ran));
        assert!(survived > 30, "strace injects nothing here");
        survived
    };
    println!("system calls with {fault}: {}", CHANGES.into_iter().map(one).sum::<usize>());
}

fn recovered(ends: &Ends, home: &Home) -> Result<bool, String> {
    ends.is_safe_meanwhile(home)?;
    home.tama("hooks recover").ok();
    ends.reached(home)
}

fn as_reported(ends: &Ends, home: &Home, ran: &Ran) -> Result<(), String> {
    let is_right = recovered(ends, home)? == (ran.status == 0) && ran.status <= 1;
    is_right.then_some(()).ok_or_else(|| "the exit status does not say what happened".into())
}

#[test]
#[ignore = "needs strace"]
fn a_kill_at_any_system_call() {
    every_call("signal=KILL", |ends, home, _| recovered(ends, home).map(drop));
}

#[test]
#[ignore = "needs strace"]
fn an_io_error_at_any_system_call() {
    every_call("error=EIO", as_reported);
}

#[test]
#[ignore = "needs strace"]
fn a_full_disk_at_any_system_call() {
    every_call("error=ENOSPC", as_reported);
}

#[test]
#[ignore = "needs strace"]
fn ctrl_c_at_any_system_call_needs_no_recovery() {
    every_call("signal=INT", |ends, home, _| ends.reached(home).map(drop));
}

#[test]
#[ignore = "needs strace"]
fn a_kill_at_any_system_call_of_a_recovery() {
    let mut survived = 0;
    // The last rename is the commit, and the first removal follows it.
    for (change, call) in CHANGES.into_iter().flat_map(|change| [(change, "rename"), (change, "unlink")]) {
        let ends = real_ends(change);
        let killed = |nth| {
            let home = change.prepare(&really);
            strace(&home, change.line(), call, "signal=KILL", nth).map(|_| home)
        };
        let nth = if call == "rename" { (1..).map_while(killed).count() } else { 1 };
        let judge = |home: &Home, _: &Ran| recovered(&ends, home).map(|is_new| assert_eq!(is_new, call == "unlink"));
        survived += sweep(&|| killed(nth).unwrap(), "hooks recover", "signal=KILL", &judge);
    }
    println!("system calls of a recovery with signal=KILL: {survived}");
}

/// A limit on the size of files kills the program in the middle of a write or, with the signal ignored, fails it.
#[test]
fn a_write_that_is_cut_short() {
    let ends = real_ends(Change::Install);
    for (trap, blocks) in [("", 1), ("", 100), ("trap '' XFSZ;", 1), ("trap '' XFSZ;", 100)] {
        let home = Change::Install.prepare(&really);
        let line = format!("{trap} ulimit -c 0; ulimit -f {blocks}; exec \"$TAMA\" {}", Change::Install.line());
        let ran = home.sh(&line).env("TAMA", program()).done();
        assert_eq!(ran.status, if trap.is_empty() { -1 } else { 1 }, "{ran:?}");
        assert_eq!(recovered(&ends, &home), Ok(false));
        really(&home, Change::Install);
        assert_eq!(ends.reached(&home), Ok(true));
    }
}
