//! `hooks disable` and `enable`. Each switch is an empty file, so setting one needs no lock and no readable release.

use super::Store;
use crate::base::{Result, files, sys};
use crate::registry::check_id;

/// No id starts with an underscore.
const ALL: &str = "_all";

#[derive(Debug, Default)]
pub struct Disabled(Vec<String>);

impl Disabled {
    pub fn read(store: &Store) -> Result<Self> {
        files::names(&store.state().join("disabled")).map(Self)
    }

    pub fn all(&self) -> bool {
        self.0.iter().any(|name| name == ALL)
    }

    pub fn contains(&self, id: &str) -> bool {
        self.0.iter().any(|name| name == ALL || name.eq_ignore_ascii_case(id))
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|name| *name != ALL)
    }
}

/// Switches one hook off or, without an id, all of them.
pub fn disable(store: &Store, id: Option<&str>) -> Result<()> {
    id.map_or(Ok(()), check_id)?;
    let path = store.state().join("disabled").join(id.unwrap_or(ALL).to_ascii_lowercase());
    Ok(Store::with_folder(&path, sys::append_private).map(drop)?)
}

/// Switches one hook back on or, without an id, all of them.
pub fn enable(store: &Store, id: Option<&str>) -> Result<()> {
    for name in Disabled::read(store)?.0.iter().filter(|name| id.is_none_or(|id| name.eq_ignore_ascii_case(id))) {
        files::optional(fs_err::remove_file(store.state().join("disabled").join(name)))?;
    }
    Ok(())
}
