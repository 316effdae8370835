//! Power cuts. A disk records every effect with the syncs that it waits for; an image of the home is then made from
//! the effects that were synced and any choice of the others, and recovery is run on that.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use super::*;

/// A file, a directory or a link, whatever its names.
type Node = usize;

#[derive(Clone)]
enum Effect {
    /// Changes to directories that happen together or not at all.
    Names(Vec<(Node, String, Option<Node>)>),
    Contents(Node, Vec<u8>),
    Mode(Node, u32),
    /// What came before, and was only waiting for this node, now lasts. The text says what was synced.
    Sync(Node, String),
}

#[derive(Clone, Default)]
struct Image {
    nodes: Vec<(u32, Vec<u8>)>,
    names: BTreeMap<(Node, String), Node>,
}

#[derive(Default)]
struct Record {
    /// What lasts before the first effect. A file made later is in it, empty and nameless.
    base: Image,
    effects: Vec<Effect>,
    by_inode: BTreeMap<u64, Node>,
}

struct Recorder {
    record: RefCell<Record>,
    exchanges: bool,
    /// The commit fails, so that the record goes on through the undoing.
    fails: bool,
}

impl Record {
    fn add(&mut self, path: &Path, contents: Vec<u8>) -> Node {
        let metadata = path.symlink_metadata().unwrap();
        self.base.nodes.push((metadata.mode(), contents));
        self.by_inode.insert(metadata.ino(), self.base.nodes.len() - 1);
        self.base.nodes.len() - 1
    }

    fn node(&self, path: &Path) -> Option<Node> {
        path.symlink_metadata().ok().map(|metadata| self.by_inode[&metadata.ino()])
    }

    fn name(&self, path: &Path) -> (Node, String, Option<Node>) {
        (
            self.node(path.parent().unwrap()).unwrap(),
            path.file_name().unwrap().to_str().unwrap().into(),
            self.node(path),
        )
    }

    fn of(change: Change, exchanges: bool, fails: bool) -> Self {
        let (home, mut record) = (change.ready(), Self::default());
        record.add(&home.path, Vec::new());
        for (path, (_, contents)) in snapshot(&home.path) {
            let node = record.add(&home.at(&path), contents);
            let (dir, name, _) = record.name(&home.at(&path));
            record.base.names.insert((dir, name), node);
        }
        let recorder = Recorder { record: record.into(), exchanges, fails };
        assert_eq!(change.on(&home, &recorder).is_err(), fails);
        recorder.record.into_inner()
    }

    /// The effects before `cut` that a power cut there could lose.
    fn at_risk(&self, cut: usize) -> Vec<usize> {
        let (mut synced, mut at_risk) = (BTreeSet::new(), Vec::new());
        for (index, effect) in self.effects[..cut].iter().enumerate().rev() {
            match effect {
                Effect::Sync(node, _) => _ = synced.insert(*node),
                Effect::Names(names) if names.iter().all(|(dir, ..)| synced.contains(dir)) => {}
                Effect::Contents(node, _) | Effect::Mode(node, _) if synced.contains(node) => {}
                _ => at_risk.push(index),
            }
        }
        at_risk
    }

    fn image(&self, cut: usize, lost: &[usize]) -> Snapshot {
        let mut image = self.base.clone();
        for (_, effect) in self.effects[..cut].iter().enumerate().filter(|(index, _)| !lost.contains(index)) {
            match effect.clone() {
                Effect::Names(names) => {
                    for (dir, name, node) in names {
                        image.names.remove(&(dir, name.clone()));
                        image.names.extend(node.map(|node| ((dir, name), node)));
                    }
                }
                Effect::Contents(node, bytes) => image.nodes[node].1 = bytes,
                Effect::Mode(node, mode) => image.nodes[node].0 = image.nodes[node].0 & !0o7777 | mode,
                Effect::Sync(..) => {}
            }
        }
        let (mut files, mut dirs) = (Snapshot::new(), vec![(0, String::new())]);
        while let Some((dir, prefix)) = dirs.pop() {
            for ((_, name), node) in image.names.range((dir, String::new())..(dir + 1, String::new())) {
                files.insert(format!("{prefix}{name}"), image.nodes[*node].clone());
                dirs.push((*node, format!("{prefix}{name}/")));
            }
        }
        files
    }

    /// Cuts the power before each sync and at the end. It loses nothing, everything, each effect alone, all but each,
    /// and `random` other choices. Returns how many different images were survived.
    fn survive(&self, ends: &Ends, applied: bool, random: usize) -> Result<usize, String> {
        let (mut seen, mut rng) = (HashSet::new(), fastrand::Rng::with_seed(1));
        let syncs = (0..self.effects.len()).filter(|index| matches!(self.effects[*index], Effect::Sync(..)));
        for cut in [self.effects.len()].into_iter().chain(syncs) {
            let risk = self.at_risk(cut);
            let mut choices = vec![Vec::new(), risk.clone()];
            choices.extend(
                risk.iter().flat_map(|one| [vec![*one], risk.iter().copied().filter(|other| other != one).collect()]),
            );
            choices.extend((0..random).map(|_| risk.iter().copied().filter(|_| rng.bool()).collect()));
            for image in choices.iter().map(|lost| self.image(cut, lost)).filter(|image| seen.insert(image.clone())) {
                let home = restore(&image);
                let outcome = ends
                    .is_safe_meanwhile(&home)
                    .and_then(|()| recover(&home, &Unsynced).map_err(|error| error.to_string()));
                match outcome.and_then(|()| ends.reached(&home)) {
                    Ok(is_new) if cut == self.effects.len() && is_new != applied => {
                        return Err("what was reported did not last".into());
                    }
                    Ok(_) => {}
                    Err(why) => return Err(format!("cut before effect {cut}: {why}")),
                }
            }
        }
        Ok(seen.len())
    }
}

fn restore(image: &Snapshot) -> Home {
    let home = Home::new();
    for (name, (mode, bytes)) in image {
        match rustix::fs::FileType::from_raw_mode(*mode as _) {
            rustix::fs::FileType::Symlink => {
                home.link(name, str::from_utf8(bytes).unwrap());
                continue;
            }
            rustix::fs::FileType::Directory => fs::create_dir_all(home.at(name)).unwrap(),
            _ => fs::write(home.at(name), bytes).unwrap(),
        }
        fs::set_permissions(home.at(name), fs::Permissions::from_mode(*mode)).unwrap();
    }
    home
}

impl Disk for Recorder {
    fn run(&self, op: Op) -> io::Result<()> {
        match op {
            Op::Exchange { .. } if !self.exchanges => return Err(io::ErrorKind::Unsupported.into()),
            Op::Rename { to, .. } if self.fails && to.ends_with("current") => {
                return Err(io::Error::other("the commit fails"));
            }
            _ => Unsynced.run(op)?,
        }
        let mut record = self.record.borrow_mut();
        let effect = match op {
            Op::Write { path, bytes, .. } => {
                let node = record.add(path, Vec::new());
                record.effects.push(Effect::Contents(node, bytes.to_vec()));
                Effect::Names(vec![record.name(path)])
            }
            Op::MakeDir { path, .. } | Op::Symlink { path, .. } => {
                record.add(path, path.read_link().unwrap_or_default().into_os_string().into_encoded_bytes());
                Effect::Names(vec![record.name(path)])
            }
            Op::HardLink { to: path, .. } | Op::Remove { path } | Op::RemoveDir { path } => {
                Effect::Names(vec![record.name(path)])
            }
            Op::Rename { from, to } | Op::RenameNew { from, to } | Op::Exchange { from, to } => {
                Effect::Names(vec![record.name(from), record.name(to)])
            }
            Op::SetMode { path, mode } => Effect::Mode(record.node(path).unwrap(), mode),
            Op::Sync { path } => Effect::Sync(record.node(path).unwrap(), path.display().to_string()),
        };
        record.effects.push(effect);
        Ok(())
    }
}

fn cut_power(changes: &[Change], variants: &[(bool, bool)], random: usize) {
    let mut survived = 0;
    for (change, &(exchanges, fails)) in
        changes.iter().flat_map(|change| variants.iter().map(move |variant| (*change, variant)))
    {
        let outcome = Record::of(change, exchanges, fails).survive(&change.ends(), !fails, random);
        survived += outcome.unwrap_or_else(|why| panic!("{change:?}, exchanges: {exchanges}, fails: {fails}: {why}"));
    }
    println!("power cuts: {survived}");
}

#[test]
fn a_power_cut_at_any_point() {
    cut_power(&CHANGES, &[(true, false)], 0);
}

#[test]
#[ignore = "takes a minute"]
fn a_power_cut_at_any_point_of_an_undoing_or_without_exchange() {
    cut_power(&CHANGES, &[(true, false), (true, true), (false, false), (false, true)], 40);
}

#[test]
fn the_model_notices_a_missing_sync() {
    let ends = Change::Update.ends();
    for needed in ["journal.part", ".settings.json.tama-", "registry.json", "/.claude\0", "/releases\0", "/state\0"] {
        let mut record = Record::of(Change::Update, true, false);
        let all = record.effects.len();
        record
            .effects
            .retain(|effect| !matches!(effect, Effect::Sync(_, path) if format!("{path}\0").contains(needed)));
        assert!(record.effects.len() < all, "{needed:?} is never synced");
        assert!(record.survive(&ends, true, 0).is_err(), "nothing was lost without the sync of {needed:?}");
    }
}
