//! A scripted model on loopback. Each request that offers tools gets the next call; after the last, a final answer.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response, header};
use serde_json::Value;

use super::dialects::{self, Call};
use crate::base::{Result, limits};

struct Script {
    calls: VecDeque<Call>,
    turns: Vec<Turn>,
}

/// A request of the agent's own loop.
pub struct Turn {
    pub arrived: Instant,
    pub request: Value,
}

/// It serves until it is dropped.
pub(super) struct Model {
    pub url: String,
    script: Arc<Mutex<Script>>,
    _stop: tokio::sync::oneshot::Sender<()>,
}

impl Model {
    pub fn serve(calls: VecDeque<Call>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let listener = runtime.block_on(tokio::net::TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, 0)))?;
        let url = format!("http://{}", listener.local_addr()?);
        let script = Arc::new(Mutex::new(Script { calls, turns: Vec::new() }));
        let (shared, (stop, stopped)) = (Arc::clone(&script), tokio::sync::oneshot::channel());
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let script = Arc::clone(&shared);
                let service = hyper::service::service_fn(move |request| answer(Arc::clone(&script), request));
                tokio::spawn(
                    hyper::server::conn::http1::Builder::new()
                        .serve_connection(hyper_util::rt::TokioIo::new(stream), service),
                );
            }
        });
        std::thread::spawn(move || _ = runtime.block_on(stopped));
        Ok(Self { url, script, _stop: stop })
    }

    pub fn turns(&self) -> (Vec<Turn>, bool) {
        let mut script = self.script.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let is_whole = script.calls.is_empty() && !script.turns.is_empty();
        (std::mem::take(&mut script.turns), is_whole)
    }
}

async fn answer(script: Arc<Mutex<Script>>, request: Request<Incoming>) -> hyper::http::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let bytes =
        Limited::new(body, limits::PAYLOAD_BYTES).collect().await.map(|body| body.to_bytes()).unwrap_or_default();
    let is_zipped = head.headers.get(header::CONTENT_ENCODING).is_some_and(|encoding| encoding == "gzip");
    let unzipped =
        || serde_json::from_reader(flate2::read::GzDecoder::new(&bytes[..]).take(limits::PAYLOAD_BYTES as u64));
    let body: Value = if is_zipped { unzipped() } else { serde_json::from_slice(&bytes) }.unwrap_or_default();
    let Some(dialect) = dialects::of(head.uri.path()) else { return Response::builder().status(404).body("{}".into()) };
    let mut script = script.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let mut call = None;
    if dialects::is_turn(head.uri.path(), &body) {
        script.turns.push(Turn { arrived: Instant::now(), request: body.clone() });
        call = script.calls.pop_front();
    }
    let (kind, text) = dialect(&body, call.as_ref(), script.turns.len()).encode();
    Response::builder().header(header::CONTENT_TYPE, kind).body(text.into())
}
