//! Runs processes side by side from one thread, with bounded time and bounded memory.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{limits, sys};

const AT_ONCE: usize = 48;
/// For all jobs together, however many have to wait their turn.
const DEADLINE: Duration = Duration::from_secs(limits::HOOK_TIMEOUT + 2);

pub struct Job {
    pub command: io::Result<Command>,
    pub stdin: Rc<Vec<u8>>,
    pub timeout: Duration,
    /// How much of each output stream to keep. None leaves the streams to this process's own.
    pub keep: Option<usize>,
}

#[derive(Debug)]
pub enum End {
    Exited(ExitStatus),
    TimedOut,
    Interrupted,
    NotStarted(io::Error),
}

#[derive(Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
    /// Some of its standard output was thrown away.
    pub overflowed: bool,
    pub duration: Duration,
    /// Its process group, in which what it started may live on.
    pub group: Option<u32>,
}

impl Finished {
    fn unstarted(end: End) -> Self {
        Self {
            end,
            stdout: String::new(),
            stderr: String::new(),
            overflowed: false,
            duration: Duration::ZERO,
            group: None,
        }
    }

    pub fn code(&self) -> Option<i32> {
        if let End::Exited(status) = self.end { status.code() } else { None }
    }

    /// Its standard error or, failing that, its standard output.
    pub fn said(&self) -> &str {
        Some(self.stderr.trim()).filter(|text| !text.is_empty()).unwrap_or(self.stdout.trim())
    }
}

#[derive(Default)]
struct Output {
    pipe: Option<std::fs::File>,
    bytes: Vec<u8>,
    keep: usize,
    overflowed: bool,
}

impl Output {
    fn new(pipe: Option<impl Into<OwnedFd>>, keep: usize) -> io::Result<Self> {
        let pipe = pipe.map(|pipe| std::fs::File::from(pipe.into()));
        pipe.iter().try_for_each(sys::set_nonblocking)?;
        Ok(Self { pipe, keep, ..Self::default() })
    }

    /// Takes what is waiting, but no more than a pipe can hold, so that a flood cannot starve the clock.
    fn drain(&mut self) {
        let Some(pipe) = &self.pipe else { return };
        let read = pipe.take(limits::MIB as u64).read_to_end(&mut self.bytes);
        self.overflowed |= self.bytes.len() > self.keep;
        self.bytes.truncate(self.keep);
        if read.map_or_else(|error| error.kind() != ErrorKind::WouldBlock, |count| count < limits::MIB) {
            self.pipe = None;
        }
    }
}

struct Running {
    index: usize,
    child: Child,
    exit: Option<OwnedFd>,
    stdin: Rc<Vec<u8>>,
    fed: usize,
    outputs: [Output; 2],
    started: Instant,
    deadline: Instant,
}

impl Running {
    fn start(index: usize, job: Job, latest: Instant) -> io::Result<Self> {
        let stream = || if job.keep.is_some() { Stdio::piped() } else { Stdio::inherit() };
        let started = Instant::now();
        let mut child =
            job.command?.stdin(Stdio::piped()).stdout(stream()).stderr(stream()).process_group(0).spawn()?;
        child.stdin.iter().try_for_each(sys::set_nonblocking)?;
        let keep = job.keep.unwrap_or_default();
        let outputs = [
            Output::new(child.stdout.take(), keep)?,
            Output::new(child.stderr.take(), keep.min(limits::HOOK_OUTPUT_BYTES))?,
        ];
        let (exit, deadline) = (sys::exit_signal(&child), latest.min(started + job.timeout));
        Ok(Self { index, child, exit, stdin: job.stdin, fed: 0, outputs, started, deadline })
    }

    /// Moves what data it can, and says how the process ended if it has. It does not wait for the pipes to close,
    /// which something that the hook left in the background may hold open.
    fn advance(&mut self) -> Option<End> {
        match self.child.stdin.as_mut().map(|pipe| pipe.write(&self.stdin[self.fed..])) {
            Some(Ok(count)) if self.fed + count < self.stdin.len() => self.fed += count,
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.child.stdin = None,
        }
        let status = self.child.try_wait().ok().flatten();
        self.outputs.iter_mut().for_each(Output::drain);
        if status.is_none() && (sys::interrupted() || Instant::now() >= self.deadline) {
            sys::kill_group(&mut self.child);
            return Some(if sys::interrupted() { End::Interrupted } else { End::TimedOut });
        }
        status.map(End::Exited)
    }

    fn finish(&mut self, end: End) -> Finished {
        let [stdout, stderr] =
            self.outputs.each_ref().map(|output| String::from_utf8_lossy(&output.bytes).into_owned());
        Finished {
            end,
            stdout,
            stderr,
            overflowed: self.outputs[0].overflowed,
            duration: self.started.elapsed(),
            group: Some(self.child.id()),
        }
    }
}

pub fn run_one(job: Job) -> Finished {
    run([job].into_iter()).remove(0)
}

/// Runs every job, and returns their results in the same order.
pub fn run(jobs: impl Iterator<Item = Job>) -> Vec<Finished> {
    sys::defer_interrupts();
    let latest = Instant::now() + DEADLINE;
    let (mut waiting, mut running, mut done) = (jobs.enumerate(), Vec::new(), Vec::new());
    loop {
        while running.len() < AT_ONCE
            && let Some((index, job)) = waiting.next()
        {
            match () {
                () if sys::interrupted() => done.push((index, Finished::unstarted(End::Interrupted))),
                () if Instant::now() >= latest => done.push((index, Finished::unstarted(End::TimedOut))),
                () => match Running::start(index, job, latest) {
                    Ok(process) => running.push(process),
                    Err(error) => done.push((index, Finished::unstarted(End::NotStarted(error)))),
                },
            }
        }
        let Some(next) = running.iter().map(|process| process.deadline).min() else { break };
        let readable: Vec<_> = running
            .iter()
            .flat_map(|process| {
                process
                    .outputs
                    .iter()
                    .flat_map(|output| &output.pipe)
                    .map(AsFd::as_fd)
                    .chain(process.exit.as_ref().map(AsFd::as_fd))
            })
            .collect();
        let writable: Vec<_> = running.iter().flat_map(|process| &process.child.stdin).map(AsFd::as_fd).collect();
        let tick = Duration::from_millis(if running.iter().all(|process| process.exit.is_some()) { 250 } else { 1 });
        sys::wait_ready(&readable, &writable, next.saturating_duration_since(Instant::now()).min(tick));
        running.retain_mut(|process| {
            process.advance().map(|end| done.push((process.index, process.finish(end)))).is_none()
        });
    }
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, finished)| finished).collect()
}
