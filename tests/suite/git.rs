//! Git as a target, with real repositories.

use serde_json::json;

use crate::support::*;

const OWN_HOOK: &str = "#!/bin/sh\n{ echo \"${0##*/} $#\"; cat; } >>~/own.log\n";

fn logging(event: &str) -> serde_json::Value {
    script(event, &[event], &format!("{{ echo \"{event} $#\"; cat; }} >>~/tama.log; test ! -e ~/refuse-{event}"))
}

fn repository(home: &Home) {
    home.sh("git init -q -b main . && git init -q --bare ~/remote && git remote add origin ~/remote && git commit -q --allow-empty -m first").ok();
}

#[test]
fn the_users_dispatchers_run_every_repositorys_own_hooks_too() {
    let home = Home::new();
    repository(&home);
    for name in ["pre-commit", "commit-msg", "pre-push", "post-checkout"] {
        home.script(&format!("project/.git/hooks/{name}"), OWN_HOOK);
    }
    home.hooks(json!([logging("pre_commit"), logging("commit_msg"), logging("pre_push")]))
        .write(".gitconfig", "[user]\n\tname = me");
    home.tama("hooks install-release --all -y").ok().says("Git is wired only with --provider git");
    assert_eq!(home.read(".gitconfig"), "[user]\n\tname = me");
    home.tama("hooks uninstall -y").ok();

    home.install("git");
    home.sh("git commit -q --allow-empty -m second && git push -q origin main").ok();
    let head = home.sh("git rev-parse HEAD").ok().stdout;
    let refs = format!("refs/heads/main {} refs/heads/main {}\n", head.trim(), "0".repeat(40));
    assert_eq!(home.read("tama.log"), format!("pre_commit 0\ncommit_msg 1\npre_push 2\n{refs}"));
    assert_eq!(home.read("own.log"), format!("pre-commit 0\ncommit-msg 1\npre-push 2\n{refs}"));

    home.write("own.log", "")
        .sh("git worktree add -q ~/tree && cd ~/tree && git commit -q --allow-empty -m third")
        .ok();
    assert_eq!(home.read("own.log"), "post-checkout 3\npre-commit 0\ncommit-msg 1\n");
    home.write("refuse-pre_commit", "").sh("git commit --allow-empty -m fourth").fails().says("[tama:pre_commit]");
    assert_eq!(home.tama("log --verdict deny --json").ok().json()[0]["provider"], "git");
    home.tama("hooks disable pre_commit").ok();
    home.script("project/.git/hooks/pre-commit", "#!/bin/sh\necho own refusal >&2; exit 1\n");
    home.sh("git commit --allow-empty -m fourth").fails().says("own refusal");

    home.tama("hooks uninstall -y").ok();
    assert_eq!(home.read(".gitconfig"), "[user]\n\tname = me");
    assert!(!home.has(".tama/git-hooks/pre-commit"));
}

#[test]
fn a_setting_that_git_has_rewritten_is_still_removed() {
    let home = Home::new();
    home.hooks(json!([logging("pre_commit")])).install("git");
    home.sh("git config --global core.editor vi && git config --global user.name me").ok();
    home.tama("hooks status --check").ok();
    home.tama("hooks uninstall -y").ok();
    assert_eq!(home.sh("git config --global --list").ok().stdout, "core.editor=vi\nuser.name=me\n");
}

#[test]
fn another_tools_hooks_path_is_never_taken_over() {
    let home = Home::new();
    repository(&home);
    home.hooks(json!([logging("pre_commit")]))
        .write(".gitconfig", "[core]\n\thooksPath = ~/theirs\n")
        .script("theirs/pre-commit", "#!/bin/sh\n");
    let line = "TAMA_PROVIDER=git ~/.tama/current/bin/tama run-hook pre_commit \"$@\" || exit";
    home.refuses("hooks install-release -a git -y", &["theirs/pre-commit", "will not take it over", line]);
    home.script("theirs/pre-commit", &format!("#!/bin/sh\n{line}\n")).install("git");
    home.sh("git commit -q --allow-empty -m second").ok();
    assert_eq!(
        (home.read("tama.log"), home.read(".gitconfig")),
        ("pre_commit 0\n".into(), "[core]\n\thooksPath = ~/theirs\n".into())
    );
}

#[test]
fn session_control_only_rewrites_what_is_tamas_and_connects_nothing() {
    let home = Home::new();
    home.write(
        REGISTRY,
        json!({ "version": 1, "providers": ["claude", "git"], "hooks": [rule("a"), logging("pre_commit")] })
            .to_string(),
    );
    home.tama("hooks install-release --session-control-only -y").ok();
    assert!(home.has(CLAUDE) && !home.has(".gitconfig") && !home.has(".tama/git-hooks"));
    home.tama("hooks install-release -y").ok();
    let (script, setting) = (home.read(".tama/git-hooks/pre-commit"), home.read(".gitconfig"));
    home.write(".tama/git-hooks/pre-commit", "#!/bin/sh\n").tama("hooks status --check").fails().says("pre-commit");
    home.tama("hooks install-release --session-control-only -y").ok();
    assert_eq!((home.read(".tama/git-hooks/pre-commit"), home.read(".gitconfig")), (script, setting));
}

#[test]
fn a_projects_hooks_go_in_its_repository_and_follow_the_checkout() {
    let home = Home::new();
    repository(&home);
    let keys = json!({ "id": "no-keys", "events": ["pre_commit", "pre_push"], "paths": ["*.pem"], "deny": "No keys." });
    home.project_hooks(&["git"], json!([keys, logging("commit_msg")])).script("project/.git/hooks/pre-push", OWN_HOOK);
    home.refuses(
        "hooks install-release -y",
        &["pre-push", "belongs to another tool", "tama run-hook --project pre_push"],
    );
    home.sh("rm .git/hooks/pre-push").ok();
    home.tama("hooks install-release -y").ok();
    let git = |line: &str| home.sh(line).env("PATH", home.path_with_tama());
    git("git add -A && git commit -q -m hooks && git push -q origin main").ok();
    git("touch a.pem && git add a.pem && git commit -m key").fails().says("No keys.");
    git("git commit -q -n -m key && git push origin main").fails().says("No keys.");
    git("git worktree add -q ~/new && cd ~/new && touch b.pem && git add b.pem && git commit -m key")
        .fails()
        .says("No keys.");
    git("git worktree add -q -b old ~/old main~2 && cd ~/old && touch b.pem && git add b.pem && git commit -m key")
        .ok();
    home.sh("git commit --allow-empty -m teammate").ok().says("install tama");
    assert!(!home.has(".gitconfig"));

    git("git clone -q . ~/clone && cd ~/clone && tama hooks status --check").ok();
    git("cd ~/clone && tama doctor").fails().says("this clone has not installed them");
    home.tama("hooks uninstall -y").ok();
    assert!(!home.has("project/.git/hooks/pre-commit"));
    home.sh("git config core.hooksPath .husky").ok();
    home.refuses("hooks install-release -y", &[".husky/pre-commit", "another tool"]);
}

#[test]
fn a_line_added_by_hand_counts_only_where_git_would_run_it() {
    let home = Home::new();
    repository(&home);
    home.project_hooks(
        &["git"],
        json!([{ "id": "keys", "events": ["pre_commit"], "paths": ["*.pem"], "deny": "No keys." }]),
    );
    let hook = "project/.git/hooks/pre-commit";
    let said = home.script(hook, "#!/bin/sh\n").tama("hooks install-release -y").fails().stderr;
    let line = said.lines().last().unwrap().trim();
    home.script(hook, &format!("#!/bin/sh\n# {line}\n")).refuses("hooks install-release -y", &["add this line"]);
    home.script(hook, &format!("#!/bin/sh\n{line}\n"))
        .chmod(hook, 0o644)
        .refuses("hooks install-release -y", &["not executable"]);
    home.chmod(hook, 0o755).tama("hooks install-release -y").ok();

    home.sh("touch a.pem && git add -A && git commit -qm key").ok().says("not running");
    home.sh("git rm -q a.pem && git commit -qm removed").env("PATH", home.path_with_tama()).ok();
    home.sh("touch b.pem && git add -A && git commit -qm key")
        .env("PATH", home.path_with_tama())
        .fails()
        .says("No keys.");
    home.sh("git config core.hooksPath .husky/_").ok();
    home.refuses("hooks install-release -y", &[".husky/pre-commit"]);
}
