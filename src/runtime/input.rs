//! Reads one JSON value from standard input, without relying on the agent to close it.

use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::base::{files, limits, sys, text};

/// How long an unfinished payload may stall, and how long all of it may take.
const IDLE: Duration = Duration::from_secs(5);
const TOTAL: Duration = Duration::from_secs(30);
const CHUNK: usize = 64 * 1024;

#[derive(Default)]
pub struct Input {
    pub bytes: Vec<u8>,
    pub value: Value,
}

pub fn read() -> Result<Input, String> {
    let (stdin, started) = (std::io::stdin(), Instant::now());
    let (mut bytes, mut tried) = (Vec::with_capacity(CHUNK), 0);
    let value = loop {
        // A large payload is parsed when the input pauses, not after each piece of it.
        let patience = if bytes.len() == tried {
            IDLE
        } else {
            Duration::from_nanos(if bytes.len() < CHUNK / 4 { 0 } else { 10_000_000 + bytes.len() as u64 })
        };
        let is_ready =
            !patience.is_zero() && started.elapsed() < TOTAL && sys::wait_ready(&[stdin.as_fd()], &[], patience);
        if !is_ready && bytes.len() == tried {
            return Err(format!("no complete payload arrived on standard input within {} seconds", IDLE.as_secs()));
        } else if !is_ready {
            tried = bytes.len();
            match parse(&bytes) {
                Err(error) if error.is_eof() => continue,
                parsed => break parsed,
            }
        }
        bytes.reserve(CHUNK);
        match rustix::io::read(&stdin, rustix::buffer::spare_capacity(&mut bytes)) {
            Ok(0) => break parse(&bytes),
            Ok(_)
                if bytes.trim_ascii_end().len() > limits::PAYLOAD_BYTES
                    || bytes.len() > limits::PAYLOAD_BYTES + CHUNK =>
            {
                return Err(format!("the payload is {}", files::too_large(limits::PAYLOAD_BYTES)));
            }
            Ok(_) | Err(rustix::io::Errno::INTR | rustix::io::Errno::AGAIN) => {}
            Err(error) => return Err(format!("standard input cannot be read: {error}")),
        }
    };
    match value {
        Ok(value) => Ok(Input { bytes, value }),
        Err(_) if bytes.trim_ascii().is_empty() => {
            Err("the payload must be a JSON object; standard input was empty".into())
        }
        Err(error) if error.to_string().starts_with("recursion limit") => {
            Err(format!("the payload's nesting reaches the limit of {}", limits::NESTING))
        }
        Err(error) => Err(format!("the payload must be a JSON object; it is not valid JSON: {error}")),
    }
}

fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    let first =
        |text: &str| serde::Deserialize::deserialize(&mut serde_json::Deserializer::from_str(text::strip_bom(text)));
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    first(&text).or_else(
        |error: serde_json::Error| if error.is_eof() { Err(error) } else { first(&without_lone_surrogates(&text)) },
    )
}

/// JavaScript agents cut text by UTF-16 units, which can leave half of a pair. Rust's strings cannot hold one.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let (escape, follows) = (&rest[at..], rest.get(at + 6..).and_then(unit));
        let (length, whole) = match (unit(escape), follows) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, true),
            (Some(0xd800..=0xdfff), _) => (6, false),
            _ => (1 + usize::from(escape.starts_with("\\\\")), true),
        };
        mended.extend([&rest[..at], if whole { &escape[..length] } else { "\\ufffd" }]);
        rest = &escape[length..];
    }
    mended + rest
}
