//! Checks the workspace's dependencies against what each crate must never know.

mod rules;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use self::rules::{NEVER_LINKS, NEVER_USES, covers};
use crate::cargo;

/// Each of our packages and its normal dependencies. Tests and build scripts may use anything.
type Graph = BTreeMap<String, Vec<String>>;

pub(crate) fn check() -> Result<()> {
    let output = cargo::command(&["metadata", "--format-version=1", "--no-deps"])
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start `cargo metadata`")?;
    ensure!(output.status.success(), "`cargo metadata` failed ({})", output.status);
    let faults = faults(&graph(&output.stdout)?).join("\n  ");
    ensure!(faults.is_empty(), "the layering (xtask/src/layering/rules.rs) is broken:\n  {faults}");
    Ok(())
}

fn graph(metadata: &[u8]) -> Result<Graph> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Package>,
    }
    #[derive(Deserialize)]
    struct Package {
        name: String,
        dependencies: Vec<Dependency>,
    }
    #[derive(Deserialize)]
    struct Dependency {
        name: String,
        kind: Option<String>,
    }

    let Metadata { packages } =
        serde_json::from_slice(metadata).context("cannot read `cargo metadata`'s output")?;
    let entries = packages.into_iter().map(|Package { name, dependencies }| {
        (name, dependencies.into_iter().filter(|it| it.kind.is_none()).map(|it| it.name).collect())
    });
    Ok(entries.collect())
}

fn faults(graph: &Graph) -> Vec<String> {
    let mut faults = Vec::new();
    for (package, dependencies) in graph {
        let is_ours = |name| package.strip_prefix("shorthop-") == Some(name);
        match NEVER_USES.iter().find(|(name, _)| is_ours(*name)) {
            Some((_, never)) => faults.extend(
                (dependencies.iter().filter(|used| covers(never, used)))
                    .map(|used| format!("{package} must not depend on {used}")),
            ),
            None => faults.push(format!("{package} has no rule")),
        }
        if let Some((_, never)) = NEVER_LINKS.iter().find(|(name, _)| is_ours(*name)) {
            faults.extend(
                (linked(graph, package).into_iter().filter(|(used, _)| covers(never, used)))
                    .map(|(used, route)| format!("{package} must not link {used}: {route}")),
            );
        }
    }
    faults
}

/// Everything that `start` links through our packages, each with its shortest route.
fn linked<'a>(graph: &'a Graph, start: &'a str) -> Vec<(&'a str, String)> {
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    let mut queue = VecDeque::from([(start, start.to_owned())]);
    while let Some((package, route)) = queue.pop_front() {
        let unseen = graph.get(package).into_iter().flatten().filter(|&next| seen.insert(next));
        queue.extend(unseen.map(|next| (next.as_str(), format!("{route} -> {next}"))));
        found.push((package, route));
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn faults_of(edges: &[(&str, &str)]) -> Vec<String> {
        let entry = |&(name, used): &(&str, &str)| (format!("shorthop-{name}"), vec![used.into()]);
        faults(&edges.iter().map(entry).collect())
    }

    #[test]
    fn a_forbidden_dependency_is_named() {
        for (name, used) in [
            ("domain", "tokio"),
            ("domain", "http"),
            ("domain", "diesel-async"),
            ("storage", "hyper-util"),
            ("ratelimit", "shorthop-domain"),
            ("expander", "shorthop-storage"),
            ("blocklist", "shorthop-storage"),
            ("http", "shorthop-domain"),
            ("service", "shorthop-http"),
            ("status", "shorthop-mcp"),
            ("api", "shorthop-storage"),
            ("mcp", "diesel"),
            ("site", "shorthop-api"),
            ("redirect", "shorthop-ratelimit"),
        ] {
            let fault = format!("shorthop-{name} must not depend on {used}");
            assert_eq!(faults_of(&[(name, used)]), [fault]);
        }
    }

    #[test]
    fn allowed_dependencies_and_look_alike_names_pass() {
        let edges = [
            ("api", "shorthop-service"),
            ("service", "shorthop-storage"),
            ("redirect", "shorthop-storage"),
            ("status", "shorthop-storage"),
            ("storage", "diesel"),
            ("domain", "hyperloglog"),
        ];
        assert_eq!(faults_of(&edges), [""; 0]);
    }

    #[test]
    fn an_indirect_link_is_shown_with_its_route() {
        let edges = [("redirect-server", "shorthop-transfer"), ("transfer", "shorthop-service")];
        let fault = "shorthop-redirect-server must not link shorthop-service: \
                     shorthop-redirect-server -> shorthop-transfer -> shorthop-service";
        assert_eq!(faults_of(&edges), [fault]);
    }

    #[test]
    fn a_new_crate_needs_a_rule() {
        assert_eq!(faults_of(&[("billing", "serde")]), ["shorthop-billing has no rule"]);
    }

    #[test]
    fn only_normal_dependencies_count_and_under_their_real_names() {
        let metadata = json!({"packages": [{"name": "shorthop-domain", "dependencies": [
            {"name": "tokio", "kind": "dev"},
            {"name": "diesel", "kind": "build"},
            {"name": "hyper", "kind": null, "rename": "harmless"},
        ]}]});
        let graph = graph(metadata.to_string().as_bytes()).unwrap();
        assert_eq!(faults(&graph), ["shorthop-domain must not depend on hyper"]);
    }

    #[test]
    fn this_workspace_passes() {
        check().unwrap();
    }
}
