//! `block-unprompted-topics`.

use serde_json::{Value, json};

use crate::support::*;

const GATE: &str = "hook block-unprompted-topics";
const STRAY: &str =
    "Kubernetes autoscaling, blockchain ledgers and quantum cryptography deserve your marketing budget.";

fn user(text: &str) -> Value {
    json!({ "type": "user", "message": { "role": "user", "content": text } })
}

fn assistant(text: &str) -> Value {
    json!({ "type": "assistant", "message": { "role": "assistant", "content": [{ "type": "text", "text": text }] } })
}

fn result(text: &str) -> Value {
    json!({ "type": "user", "message": { "role": "user", "content": [{ "type": "tool_result", "content": text }] } })
}

fn stop(home: &Home, flags: &str, records: &[Value], message: &str) -> Ran {
    home.write(
        ".claude/projects/p/session-1.jsonl",
        records.iter().map(|record| format!("{record}\n")).collect::<String>(),
    );
    home.tama(&format!("{GATE} {flags}"))
        .stdin(json!({ "session_id": "session-1", "last_assistant_message": message }).to_string())
        .done()
}

fn figure(ran: &Ran, label: &str) -> usize {
    let value = ran.stdout.lines().find_map(|line| line.strip_prefix(label)?.strip_prefix(": "));
    value.and_then(|value| value.split(' ').next()?.parse().ok()).unwrap_or_else(|| panic!("no {label}: {ran:?}"))
}

#[test]
fn a_block_needs_the_operator_or_this_turns_results() {
    let home = Home::new();
    let asked = user("Fix the parser's handling of nested brackets.");
    let verdict = |records: &[Value], message: &str| stop(&home, "", records, message);
    let only_asked = std::slice::from_ref(&asked);
    verdict(only_asked, "The parser now handles nested brackets, and the tests pass.").passed();
    verdict(only_asked, &format!("The parser is fixed.\n\n{STRAY}")).denied("kubernetes, autoscaling, blockchain");
    verdict(only_asked, &format!("Fixed.\n\n```\n{STRAY}\n```")).passed();
    verdict(&[user(STRAY), asked.clone()], STRAY).passed();
    verdict(&[asked.clone(), result(STRAY)], STRAY).passed();
    verdict(&[user("Read it."), result(STRAY), assistant("Done."), asked.clone()], STRAY).denied("unprompted-topic");

    let accepted = assistant(
        "Penguins migrate across frozen oceans seeking krill, squid, anchovies, mates, nesting beaches, shelter.",
    );
    verdict(&[user("Hello there."), accepted.clone(), asked.clone()], STRAY).passed();
    let refused = user(
        "Stop hook feedback: [tama:block-unprompted-topics] kubernetes, autoscaling, blockchain, ledgers, quantum",
    );
    verdict(&[asked.clone(), accepted, refused, asked], STRAY).denied("kubernetes");
}

#[test]
fn explain_prints_all_that_was_read_and_decides_nothing() {
    let home = Home::new();
    let records = [
        user("Rename the widget."),
        assistant("Penguins migrate."),
        user("Compile the widget."),
        result("linker warning"),
    ];
    let ran = stop(&home, "--explain", &records, &format!("The widget compiles with a linker warning.\n\n{STRAY}"));
    assert_eq!(ran.status, 0);
    let counts =
        ["records read", "terms grounded by the operator's words", "terms grounded by this turn's tool results"];
    assert_eq!(counts.map(|label| figure(&ran, label)), [4, 3, 2]);
    ran.says("projects/p/session-1.jsonl")
        .says("most ungrounded accepted paragraph: 2 of 2 terms ungrounded: Penguins migrate.");
    ran.says("block 1: 4 terms, 0 ungrounded")
        .says("block 2: 9 terms, 9 ungrounded, over the allowance")
        .says("no provenance: kubernetes, autoscaling");
}

#[test]
fn without_a_transcript_it_passes_and_says_why() {
    let home = Home::new();
    let payload = json!({ "session_id": "../lost", "last_assistant_message": STRAY }).to_string();
    home.tama(GATE).stdin(&payload).ok().says("no transcript was found");
    home.tama(&format!("{GATE} --explain")).stdin(&payload).ok().says("no transcript was found");
}

#[test]
fn each_agents_transcript_is_found_by_session_and_read() {
    let id = "0a1b2c3d-1111-2222-3333-444455556666";
    let places = [
        ("claude", ".claude/projects/-p/ID.jsonl"),
        ("codex", ".codex/sessions/2027/01/01/rollout-2027-01-01T00-00-00-ID.jsonl"),
        ("gemini", ".gemini/tmp/p/chats/session-2027-01-01T00-00-0a1b2c3d.jsonl"),
        ("qwen", ".qwen/projects/-p/chats/ID.jsonl"),
        ("codebuddy", ".codebuddy/projects/p/ID.jsonl"),
        ("copilot", ".copilot/session-state/ID/events.jsonl"),
    ];
    for (agent, place) in places {
        let home = Home::new();
        let captured =
            std::fs::read_to_string(repository().join(format!("tests/data/captures/{agent}/transcript.jsonl")))
                .unwrap();
        home.write(&place.replace("ID", id), format!("{}\n{captured}", json!({ "sessionId": id })));
        let payload = json!({ "session_id": id, "last_assistant_message": STRAY }).to_string();
        let ran = home.tama(&format!("{GATE} --explain")).stdin(&payload).ok();
        assert_eq!(figure(&ran, "records read"), captured.lines().count() + 1, "{agent}");
        assert!(figure(&ran, "terms grounded by the operator's words") > 0, "{agent}: {ran:?}");
        assert!(figure(&ran, "terms grounded by this turn's tool results") > 0, "{agent}: {ran:?}");
        home.tama(GATE).stdin(&payload).done().denied("unprompted-topic");
    }
}

#[test]
fn no_byte_of_a_long_session_is_scanned_more_than_twice() {
    let home = Home::new();
    let word =
        |n: usize| (0..6).map(|place| char::from(b'a' + (n / 26_usize.pow(place) % 26) as u8)).collect::<String>();
    let words = |from: usize, count: usize| (from..from + count).map(word).collect::<Vec<_>>().join(" ");
    // Each answer is more ungrounded than the last, so that no turn can be passed over.
    let records: Vec<_> = (0..300)
        .flat_map(|turn| {
            [user(&words(turn, 5)), result(&words(turn * 7, 200)), assistant(&words(100_000 + turn * 400, turn))]
        })
        .collect();
    let ran = stop(&home, "--explain", &records, STRAY);
    let size = home.read(".claude/projects/p/session-1.jsonl").len();
    assert!((size / 2..2 * size).contains(&figure(&ran, "work")), "{} of {size}", figure(&ran, "work"));
}
