//! `protect-secrets`: one policy on paths, over every reading command and file tool.

use std::io::Read;
use std::path::Path;

use super::{Case, Rule, among, rule};
use crate::base::{paths, sys};
use crate::call::Touch;
use crate::shell::{Command, Use};

static ENV: Rule = rule("env-file", "this file holds secrets, which would reach the model", "cat .env.example");
static SOURCE: Rule =
    rule("source-env", "this puts the file's secrets where any later command can print them", "cat .env.example");
static KEY: Rule = rule("private-key", "this is a private key", "cat ~/.ssh/id_ed25519.pub");
static STORE: Rule = rule("credential-store", "this holds stored credentials", "ls -la ~");
static STAGE: Rule = rule("stage-secret", "this would put a secret into version control", "git add .env.example");
static PROTECTED: Rule = rule("protected-path", "the registry protects this path", "");

pub(super) static RULES: &[&Rule] = &[&ENV, &SOURCE, &KEY, &STORE, &STAGE, &PROTECTED];

const TEMPLATES: &str = "example examples sample template tmpl tpl dist defaults default schema";
/// Endings of source files and documents that are merely named after `.env`.
const NOT_DATA: &str = "ts js mjs cjs py rs go rb md";
/// Paths that hold credentials wherever they stand.
const STORES: &str = ".aws/credentials .aws/sso/cache .netrc _netrc .git-credentials .pgpass .vault-token .docker/config.json \
    .kube/config .config/gh/hosts.yml .config/git/credentials .config/gcloud/credentials.db .config/gcloud/access_tokens.db \
    .config/gcloud/legacy_credentials application_default_credentials.json .azure/accessTokens.json .azure/msal_token_cache.json \
    .cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json .gnupg/private-keys-v1.d \
    .gnupg/secring.gpg .password-store .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .qwen/oauth_creds.json \
    .gradle/gradle.properties key.properties etc/shadow etc/gshadow";
/// In a project these usually hold settings; in the home, tokens.
const HOME_STORES: &str = ".npmrc .pypirc .my.cnf .s3cfg";
/// Folders that are little but their secrets.
const VAULTS: &str = ".ssh .aws .gnupg .kube .azure .config/gcloud .config/gh";

pub(super) fn examine(case: &mut Case) {
    let exports_key = |command: &&Command| {
        among("gpg gpg2", &command.program)
            && command.args.flags.iter().any(|flag| flag.name.starts_with("export-secret"))
    };
    case.commands().iter().filter(exports_key).for_each(|command| case.object(&KEY, command));
    for (touch, command) in case.touches().filter(|(touch, _)| touch.kind.reveals()) {
        let home = &case.call.env.home;
        let real = || paths::real(&touch.path).ok().filter(|real| !touch.glob && *real != touch.path);
        let of = |path: &Path| classify(path, home).or_else(|| case.is_protected(path).then_some(&PROTECTED));
        let found =
            of(&touch.path).or_else(|| of(&real()?)).or_else(|| touch.glob.then(|| by_pattern(&touch.path, home))?);
        let Some(rule) = found.filter(|_| !stays_protected(&touch, command, home)) else { continue };
        let rule = match touch.kind {
            Use::Stage => &STAGE,
            Use::Source => &SOURCE,
            _ => rule,
        };
        case.object_to_path(rule, &touch.path);
    }
}

/// `cp .env .env.backup` reveals nothing: the copy is as protected as the original.
fn stays_protected(touch: &Touch, command: Option<&Command>, home: &Path) -> bool {
    let local = command
        .filter(|command| matches!(touch.kind, Use::Copy | Use::Move) && among("cp mv install", &command.program));
    let destination = local.and_then(|command| command.resolve(command.sources_and_destination()?.1));
    destination
        .is_some_and(|path| paths::parent(&path) == paths::parent(&touch.path) && classify(&path, home).is_some())
}

fn classify(path: &Path, home: &Path) -> Option<&'static Rule> {
    let name = paths::name(path).to_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let has_part = |list: &str| name.split(['.', '-', '_']).any(|part| among(list, part));
    let is_store = || {
        let inside = |store: &str| path.ancestors().take(3).any(|above| above.ends_with(store));
        STORES.split(' ').any(inside)
            || VAULTS.split(' ').any(|vault| path.strip_prefix(home).is_ok_and(|rest| rest == Path::new(vault)))
            || (paths::parent(path) == home && among(HOME_STORES, &name))
    };
    let in_ssh = paths::parent(path).ends_with(".ssh") && !name.contains(['*', '?', '[']);
    if (has_part(TEMPLATES) && !in_ssh) || extension == "pub" {
        return is_store().then_some(&STORE);
    }
    let dotted =
        name.strip_prefix(".env").is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_', '~']));
    if (dotted && !among(NOT_DATA, extension))
        || (extension == "env" && !among("process.env import.meta.env .xcode.env", &name))
    {
        // A Python virtual environment is often called `.env`.
        return (!path.is_dir()).then_some(&ENV);
    }
    let is_key = match extension {
        "p12" | "pfx" | "ppk" | "jks" | "keystore" => !has_part("debug truststore"),
        "json" if name.replace(['-', '_'], "").contains("serviceaccount") => holds_key(path).unwrap_or(!path.exists()),
        "pem" | "key" | "p8" => holds_key(path).unwrap_or_else(|| {
            !has_part("cert certs crt ca cacert chain fullchain bundle pub public pubkey csr dhparam")
        }),
        _ if in_ssh => {
            !["config", "known_hosts", "authorized_keys", "allowed_signers"].iter().any(|known| name.starts_with(known))
        }
        _ => {
            let usual = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|key| name.starts_with(key));
            (usual && !among(NOT_DATA, extension)) || (name.starts_with("ssh_host_") && name.ends_with("_key"))
        }
    };
    if is_key { Some(&KEY) } else { is_store().then_some(&STORE) }
}

/// Whether the file holds a private key, if it holds PEM text. Certificates share the ending.
fn holds_key(path: &Path) -> Option<bool> {
    let mut head = String::new();
    sys::open_without_waiting(path).ok()?.take(32 * 1024).read_to_string(&mut head).ok()?;
    head.contains("-----BEGIN").then(|| head.contains("PRIVATE KEY"))
}

/// The rule for a glob that would take in a secret of a usual name.
fn by_pattern(pattern: &Path, home: &Path) -> Option<&'static Rule> {
    let (dir, glob) = (paths::parent(pattern), paths::name(pattern));
    let usual: &[&str] = match paths::name(dir) {
        ".ssh" => &["id_rsa", "id_ed25519"],
        ".aws" => &["credentials"],
        _ if glob.starts_with('.') || glob.contains(".env") => &[".env", ".env.local", ".env.production", ".netrc"],
        _ => &[],
    };
    usual
        .iter()
        .filter(|name| glob.len() < 256 && fast_glob::glob_match(glob, name))
        .find_map(|name| classify(&dir.join(name), home))
}
