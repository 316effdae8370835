//! Puts a decision into the caller's protocol. Nothing that a hook printed is ever forwarded as it is.

use std::io::Write;

use serde_json::Value;

use super::outcome::Decision;
use crate::base::text;
use crate::call::Call;
use crate::providers::Provider;
use crate::providers::protocol::{Fill, Native, Reply};
use crate::store::log::Verdict;

#[derive(Debug, Default)]
pub struct Response {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

struct Composer<'a> {
    native: &'a Native,
    /// The tool's output, for an agent that can only replace it.
    output: &'a str,
    json: Value,
    response: Response,
}

/// Agents show these texts on terminals.
fn tame(message: &str) -> String {
    text::join(message.lines().map(text::printable), "\n")
}

impl Composer<'_> {
    fn object(&self, mut into: Value, fields: &[(&str, Fill)], content: &Value) -> Value {
        for (pointer, fill) in fields {
            *pointer.split('/').skip(1).fold(&mut into, |at, key| &mut at[key]) = match *fill {
                Fill::Content => content.clone(),
                Fill::Word(word) => word.into(),
                Fill::Flag(flag) => flag.into(),
                Fill::EventName => self.native.name.into(),
                Fill::AfterOutput(_) => {
                    let cut =
                        if self.is_cut(fields) { "\n[The rest of the output was not passed to the hook.]" } else { "" };
                    format!("{}{cut}\n\n{}", self.output, content.as_str().unwrap_or_default()).into()
                }
            };
        }
        into
    }

    fn is_cut(&self, fields: &[(&str, Fill)]) -> bool {
        fields
            .iter()
            .any(|(_, fill)| matches!(fill, Fill::AfterOutput(most) if self.output.encode_utf16().count() >= *most))
    }

    fn say(&mut self, reply: Reply, content: impl Into<Value>) {
        let content = content.into();
        let text = content.as_str().unwrap_or_default().to_owned();
        if let Reply::Json(fields) | Reply::JsonAndExit2(fields) = reply {
            let so_far = self.json.take();
            self.json = self.object(so_far, fields, &content);
        }
        match reply {
            Reply::Json(_) => {}
            Reply::Plain => self.response.stdout = text,
            Reply::Exit2 | Reply::JsonAndExit2(_) => (self.response.stderr, self.response.status) = (text, 2),
            Reply::Exit2Json(fields) => {
                (self.response.stderr, self.response.status) =
                    (self.object(Value::Null, fields, &content).to_string(), 2)
            }
        }
    }
}

impl Response {
    pub fn compose(provider: &Provider, native: &Native, decision: &Decision, call: Option<&Call>) -> Self {
        let tool = call.and_then(|call| call.tool.as_ref());
        let output = tool.and_then(|tool| tool.output.as_deref()).unwrap_or_default();
        let mut composer = Composer { native, output, json: Value::Null, response: Self::default() };
        let mut notice = tame(&decision.notice);
        match (decision.verdict, native.refuse) {
            (Verdict::Deny, Some(reply)) => {
                // After a tool, feedback and context are both for the model, and may share one field.
                let context = Some(decision.context.as_str())
                    .filter(|text| !text.is_empty() && !native.event.fails_closed() && native.event.has_tool());
                composer.say(reply, text::join([tame(&decision.reason).as_str()].into_iter().chain(context), "\n\n"));
            }
            (verdict, _) => {
                composer.json = native.pass.and_then(|pass| serde_json::from_str(pass).ok()).unwrap_or_default();
                if let (Verdict::Ask, Some(reply)) = (verdict, native.ask) {
                    composer.say(reply, tame(&decision.reason));
                    notice.clear();
                } else if verdict == Verdict::Deny {
                    notice = tame(&decision.reason);
                }
                if let (true, Some(reply), Some(tool)) = (decision.rewritten, native.rewrite, tool) {
                    composer.say(reply, tool.native_input());
                }
                let loses_output = |reply: &Reply| matches!(reply, Reply::Json(fields) if composer.is_cut(fields));
                if let Some(reply) = native.context.filter(|reply| !decision.context.is_empty() && !loses_output(reply))
                {
                    composer.say(reply, decision.context.as_str());
                }
            }
        }
        match provider.notice {
            _ if notice.is_empty() || (composer.response.status != 0 && !provider.is_git()) => {}
            Some(reply) => composer.say(reply, notice),
            None => {
                composer.response.stderr = [notice.as_str(), &composer.response.stderr].join("\n").trim_end().to_owned()
            }
        }
        let Composer { json, mut response, .. } = composer;
        if !json.is_null() {
            response.stdout = json.to_string();
        }
        response
    }

    /// Writes both streams, and returns the exit status.
    pub fn print(self) -> u8 {
        let send = |stream: &mut dyn Write, text: String| {
            text.is_empty() || stream.write_all((text + "\n").as_bytes()).is_ok()
        };
        send(&mut std::io::stderr(), self.stderr);
        send(&mut std::io::stdout(), self.stdout);
        self.status
    }
}
