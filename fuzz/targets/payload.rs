//! Any JSON, from any agent at any of its events, is translated or refused.
#![no_main]

mod guards;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(payload) = serde_json::from_slice::<serde_json::Value>(bytes) else { return };
    for provider in tama::providers::agents() {
        provider.events.iter().for_each(|native| guards::judge(provider, native.event, payload.clone()));
    }
});
