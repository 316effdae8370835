//! One error type: a list of problems, each with a place, a cause and a way out.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub provider: Option<&'static str>,
    pub path: Option<PathBuf>,
    pub line: Option<usize>,
    pub field: Option<String>,
    pub cause: String,
    pub hint: Option<String>,
}

/// Everything that stood in the way, so that one run reports all of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(pub Vec<Problem>);

impl Error {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self(vec![Problem { cause: cause.to_string(), ..Problem::default() }])
    }

    /// Fails if there is any problem in `errors`.
    pub fn gather(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        let problems: Vec<_> = errors.into_iter().flat_map(|error| error.0).collect();
        if problems.is_empty() { Ok(()) } else { Err(Self(problems)) }
    }

    /// Sets a detail on each problem that lacks it, so the innermost caller's word stands.
    fn fill<T: Clone>(mut self, slot: fn(&mut Problem) -> &mut Option<T>, value: T) -> Self {
        for problem in &mut self.0 {
            slot(problem).get_or_insert_with(|| value.clone());
        }
        self
    }

    pub fn provider(self, id: &'static str) -> Self {
        self.fill(|problem| &mut problem.provider, id)
    }

    pub fn path(self, path: impl AsRef<Path>) -> Self {
        self.fill(|problem| &mut problem.path, path.as_ref().to_owned())
    }

    pub fn line(self, line: usize) -> Self {
        self.fill(|problem| &mut problem.line, line)
    }

    pub fn field(self, field: impl Into<String>) -> Self {
        self.fill(|problem| &mut problem.field, field.into())
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        self.fill(|problem| &mut problem.hint, hint.into())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(provider) = self.provider {
            write!(f, "{provider}: ")?;
        }
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}: line {line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        if let Some(field) = &self.field {
            write!(f, "{field}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::text::join(&self.0, "; "))
    }
}

/// An error that is passed on comes from `fs_err`, and so already names its path.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}
