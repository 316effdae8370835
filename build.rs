//! Records where the program was built from, and links it for a quick start.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const INPUTS: [&str; 5] = ["src", "shared-hooks", "build.rs", "Cargo.toml", "Cargo.lock"];

fn main() {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("set by cargo"));
    for input in INPUTS {
        println!("cargo:rerun-if-changed={input}");
    }
    let (revision, dirty) = from_package(&root).or_else(|| from_checkout(&root)).unwrap_or_default();
    println!("cargo:rustc-env=TAMA_BUILD_REVISION={revision}");
    println!("cargo:rustc-env=TAMA_BUILD_DIRTY={dirty}");
    link_statically();
    order_functions(&root);
}

fn output(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// `cargo package` leaves the commit in a file.
fn from_package(root: &Path) -> Option<(String, bool)> {
    let info: serde_json::Value = serde_json::from_slice(&fs::read(root.join(".cargo_vcs_info.json")).ok()?).ok()?;
    Some((info["git"]["sha1"].as_str()?.to_owned(), info["git"]["dirty"] == true))
}

fn from_checkout(root: &Path) -> Option<(String, bool)> {
    let git = |args: &[&str]| output(Command::new("git").arg("--no-optional-locks").args(args).current_dir(root));
    // Sources unpacked inside some other repository must not claim its commit.
    if !git(&["rev-parse", "--show-prefix"])?.is_empty() {
        return None;
    }
    for moving in ["HEAD", "logs/HEAD"] {
        let path = root.join(git(&["rev-parse", "--git-path", moving])?);
        if path.exists() {
            println!("cargo:rerun-if-changed={}", path.display());
        }
    }
    let edited = git(&["status", "--porcelain", "--untracked-files=no"])?;
    let added = git(&[&["ls-files", "--others", "--exclude-standard", "--"], &INPUTS[..]].concat())?;
    Some((git(&["rev-parse", "HEAD"])?, !edited.is_empty() || !added.is_empty()))
}

fn var(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// A short run spends its time mapping pages, so `order.ld` puts the functions that it needs side by side. Not every
/// linker reads such a script, so one that the user has chosen does not get it.
fn order_functions(root: &Path) {
    println!("cargo:rerun-if-changed=order.ld");
    let is_usual_linker = var("RUSTC_LINKER").is_empty() && !var("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if var("TARGET") == "x86_64-unknown-linux-gnu" && var("PROFILE") == "release" && is_usual_linker {
        println!("cargo:rustc-link-arg-bins=-T{}", root.join("order.ld").display());
    }
}

/// The dynamic loader costs more than everything else that the dispatcher does. `crt-static` is the usual cure, but
/// it needs flags that `cargo install` does not read from a package, so the libraries that `std` names are shadowed
/// by linker scripts that pull in their archives. Without the archives, or with `TAMA_DYNAMIC` set, nothing changes.
fn link_statically() {
    println!("cargo:rerun-if-env-changed=TAMA_DYNAMIC");

    let native_glibc = var("TARGET").ends_with("-linux-gnu") && var("TARGET") == var("HOST");
    let custom = ["crt-static", "sanitizer"].iter().any(|flag| var("CARGO_ENCODED_RUSTFLAGS").contains(flag));
    if !native_glibc || custom || env::var_os("TAMA_DYNAMIC").is_some() {
        return;
    }
    let archives = ["libc.a", "libm.a", "libgcc_eh.a", "libgcc.a"].map(|name| {
        output(Command::new("cc").arg(format!("-print-file-name={name}"))).filter(|path| path.starts_with('/'))
    });
    let Some(archives) = archives.into_iter().collect::<Option<Vec<_>>>() else { return };
    let shadow = Path::new(&var("OUT_DIR")).join("static");
    fs::create_dir_all(&shadow).expect("OUT_DIR is writable");
    for name in ["c", "m", "gcc_s"] {
        fs::write(shadow.join(format!("lib{name}.so")), format!("GROUP({})\n", archives.join(" ")))
            .expect("OUT_DIR is writable");
    }
    // `std` finds the last symbol weakly; without it, a child with its own directory costs a full `fork`.
    let search = format!("-L{}", shadow.display());
    for arg in [&search, "-static", "-no-pie", "-Wl,-u,posix_spawn_file_actions_addchdir_np"] {
        println!("cargo:rustc-link-arg-bins={arg}");
    }
}
