//! Disks, databases, clouds and containers: the plain forms of what cannot be undone.

use super::super::{Rule, among, rule};
use crate::shell::Command;

pub static DISK: Rule = rule("disk-write", "this overwrites a disk", "lsblk");
pub static DATABASE: Rule =
    rule("database-drop", "this deletes a database, a table or all of its rows", "pg_dump -f backup.sql app");
pub static INFRASTRUCTURE: Rule =
    rule("infrastructure-destroy", "this destroys deployed infrastructure", "terraform plan -destroy");
pub static CLUSTER: Rule = rule(
    "cluster-delete",
    "this deletes a namespace, storage or everything of a kind",
    "kubectl delete namespace staging --dry-run=client",
);
pub static CLOUD: Rule =
    rule("cloud-delete", "this deletes a bucket, a machine, a database or a whole project", "aws s3 ls");
pub static VOLUMES: Rule =
    rule("volume-delete", "this deletes container volumes and the data in them", "docker volume ls");

/// Programs, the subcommands that destroy, and the options of which one must be present, if any.
const COMMANDS: &[(&str, &[&str], &[&str], &Rule)] = &[
    ("dropdb", &[""], &[], &DATABASE),
    ("mysqladmin mariadb-admin", &["drop"], &[], &DATABASE),
    ("prisma", &["migrate reset"], &[], &DATABASE),
    ("heroku", &["pg:reset", "apps:destroy"], &[], &CLOUD),
    ("terraform tofu terragrunt", &["destroy", "run-all destroy"], &[], &INFRASTRUCTURE),
    ("terraform tofu terragrunt", &["apply"], &["destroy"], &INFRASTRUCTURE),
    ("pulumi cdk", &["destroy", "down"], &[], &INFRASTRUCTURE),
    ("kubectl oc", &["delete"], &["all", "all-namespaces"], &CLUSTER),
    ("eksctl", &["delete cluster"], &[], &CLUSTER),
    (
        "aws",
        &[
            "s3 rb",
            "s3api delete-bucket",
            "ec2 terminate-instances",
            "ec2 delete-volume",
            "cloudformation delete-stack",
        ],
        &[],
        &CLOUD,
    ),
    (
        "aws",
        &["rds delete-db-instance", "rds delete-db-cluster", "dynamodb delete-table", "eks delete-cluster"],
        &[],
        &CLOUD,
    ),
    ("aws gsutil", &["s3 rm", "rm"], &["recursive"], &CLOUD),
    ("gsutil", &["rb"], &[], &CLOUD),
    ("gcloud", &["storage rm"], &["recursive"], &CLOUD),
    (
        "gcloud",
        &["projects delete", "storage buckets delete", "sql instances delete", "sql databases delete"],
        &[],
        &CLOUD,
    ),
    ("gcloud", &["container clusters delete", "compute instances delete", "compute disks delete"], &[], &CLOUD),
    (
        "az",
        &[
            "group delete",
            "storage account delete",
            "storage container delete",
            "vm delete",
            "aks delete",
            "sql db delete",
        ],
        &[],
        &CLOUD,
    ),
    ("aws", &["ecr delete-repository", "efs delete-file-system", "redshift delete-cluster"], &[], &CLOUD),
    ("az", &["postgres flexible-server delete", "sql server delete", "cosmosdb delete", "disk delete"], &[], &CLOUD),
    ("gcloud", &["spanner instances delete", "spanner databases delete", "firestore databases delete"], &[], &CLOUD),
    ("bq", &["rm"], &["recursive"], &CLOUD),
    ("mc s3cmd", &["rb"], &[], &CLOUD),
    ("fly flyctl", &["apps destroy", "volumes destroy"], &[], &CLOUD),
    ("doctl", &["compute droplet delete", "databases delete", "kubernetes cluster delete"], &[], &CLOUD),
    ("serverless sls sam", &["remove", "delete"], &[], &INFRASTRUCTURE),
    ("rails rake", &["db:drop", "db:drop:all"], &[], &DATABASE),
    ("gh", &["repo delete"], &[], &CLOUD),
    ("rclone", &["purge"], &[], &CLOUD),
    ("docker podman", &["volume prune", "volume rm", "volume remove", "system reset"], &[], &VOLUMES),
    ("docker podman docker-compose", &["system prune", "compose down", "down"], &["volumes"], &VOLUMES),
    ("zfs zpool", &["destroy"], &[], &DISK),
    ("lvremove vgremove", &[""], &[], &DISK),
    ("cryptsetup", &["luksFormat", "erase", "luksErase"], &[], &DISK),
    ("diskutil", &["eraseDisk", "eraseVolume", "zeroDisk", "secureErase", "partitionDisk", "reformat"], &[], &DISK),
];

pub(super) fn examine(command: &Command) -> Option<&'static Rule> {
    let (program, args) = (&*command.program, &command.args);
    if writes_disk(command) {
        return Some(&DISK);
    }
    let rehearsed = args.flags.iter().any(|flag| {
        among("dry-run dryrun preview-only", &flag.name) && !matches!(flag.value.as_deref(), Some("none" | "false"))
    });
    if rehearsed || args.operands.last().is_some_and(|last| &**last == "help") {
        return None;
    }
    let listed = COMMANDS.iter().find(|(programs, subcommands, options, _)| {
        let is_given = |subcommand: &&str| args.after(program, format!("{program} {subcommand}").trim_end()).is_some();
        among(programs, program) && subcommands.iter().any(is_given) && (options.is_empty() || args.has_any(options))
    });
    let kinds = || args.operands.get(1).into_iter().flat_map(|kinds| kinds.split([',', '/']));
    let lasting = "ns namespace namespaces pv pvc persistentvolume persistentvolumes persistentvolumeclaim persistentvolumeclaims crd project";
    match program {
        _ if listed.is_some() => listed.map(|row| row.3),
        "kubectl" | "oc" => (args.after(program, &format!("{program} delete")).is_some()
            && kinds().any(|kind| among(lasting, kind)))
        .then_some(&CLUSTER),
        _ => drops_data(command).then_some(&DATABASE),
    }
}

fn is_disk(path: &str) -> bool {
    let names = ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "md", "dm-"];
    path.strip_prefix("/dev/").is_some_and(|device| names.iter().any(|name| device.starts_with(name)))
}

fn writes_disk(command: &Command) -> bool {
    let args = &command.args;
    if !command
        .words
        .iter()
        .chain(command.redirects.iter().map(|access| &access.word))
        .any(|word| word.contains("/dev/"))
    {
        return false;
    }
    let formats = match &*command.program {
        "wipefs" => args.has_any(&["all", "offset"]) && !args.has("no-act"),
        "sgdisk" => args.has_any(&["Z", "zap-all", "z", "zap", "o", "clear", "d", "delete"]),
        "parted" => args.operands.iter().any(|word| among("mklabel mktable rm", word)),
        "sfdisk" | "fdisk" => args.has("delete") || (command.stdin.is_some() && !args.has("l")),
        "shred" => true,
        program => {
            program.starts_with("mkfs")
                || program.starts_with("newfs")
                || among("mke2fs mkswap mkdosfs blkdiscard", program)
        }
    };
    let overwritten = |access: &crate::shell::Access| {
        matches!(access.kind, crate::shell::Use::Overwrite | crate::shell::Use::Modify) && is_disk(&access.word)
    };
    (formats && args.operands.iter().any(|word| is_disk(word))) || command.accesses().iter().any(overwritten)
}

fn drops_data(command: &Command) -> bool {
    let args = &command.args;
    let mut given =
        args.values("sql").chain(args.values("command")).map(|word| &**word).chain(command.stdin.as_deref());
    let operands = || args.operands.iter().map(|word| &**word);
    match &*command.program {
        "psql" | "mysql" | "mariadb" | "clickhouse-client" | "cqlsh" | "sqlcmd" | "cockroach" | "snowsql" => {
            given.any(is_destructive_sql)
        }
        "sqlite3" | "duckdb" => {
            let is_kept = operands().next().is_some_and(|file| file != ":memory:" && !file.starts_with("/tmp/"));
            is_kept && given.chain(operands().skip(1)).any(is_destructive_sql)
        }
        "mongo" | "mongosh" => {
            given.any(|code| [".dropDatabase(", ".drop()", ".deleteMany({})"].iter().any(|call| code.contains(call)))
        }
        "redis-cli" | "valkey-cli" => given.flat_map(str::lines).chain(operands().take(1)).any(|line| {
            line.trim().to_lowercase().starts_with("flushall") || line.trim().to_lowercase().starts_with("flushdb")
        }),
        _ => false,
    }
}

/// Looks at how each statement starts; strings and comments are only text.
fn is_destructive_sql(sql: &str) -> bool {
    let (mut code, mut rest) = (String::with_capacity(sql.len()), sql);
    while let Some(at) = rest.find(['\'', '"', '-', '/']) {
        code.push_str(&rest[..at]);
        let from = &rest[at..];
        let closer = [("'", "'"), ("\"", "\""), ("--", "\n"), ("/*", "*/")]
            .into_iter()
            .find(|(opener, _)| from.starts_with(opener));
        rest = closer.map_or(&from[1..], |(opener, closer)| {
            from[opener.len()..].split_once(closer).map_or("", |(_, after)| after)
        });
        code.push(' ');
    }
    code.push_str(rest);
    code.to_lowercase().split(';').any(|statement| match statement.split_whitespace().collect::<Vec<_>>().as_slice() {
        ["drop", kind, ..] => among("database schema table keyspace", kind),
        ["truncate", ..] => true,
        ["delete", "from", rest @ ..] => !rest.contains(&"where") && !rest.contains(&"limit"),
        _ => false,
    })
}
