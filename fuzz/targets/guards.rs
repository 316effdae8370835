//! Has the default guards judge a payload, as the dispatcher would. Nothing in it is run.

use tama::base::Env;
use tama::call::Call;
use tama::providers::Provider;
use tama::registry::{Builtin, Event};

pub fn judge(provider: &'static Provider, event: Event, payload: serde_json::Value) {
    let env = Env { home: "/home/tama-fuzz".into(), cwd: "/home/tama-fuzz/project".into(), isolated: true };
    let Ok(call) = Call::new(&env, provider, event, payload) else { return };
    for builtin in Builtin::ALL.into_iter().filter(|builtin| builtin.events() == [Event::PreToolUse]) {
        tama::gates::judge(builtin, &builtin.hook(), &call, &env.home.join(".tama"));
    }
    for view in call.views(&Builtin::ProtectSecrets.hook()).unwrap() {
        assert!(serde_json::to_value(call.payload(view)).unwrap()["hook_event_name"].is_string());
    }
    call.tool.iter().for_each(|tool| _ = tool.native_input());
}
