//! The source's own layout: modules form layers, and a crate links only what its job needs.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use serde_json::Value;

/// A path from a crate's root, such as `["commands", "resume"]`.
type ItemPath = Vec<String>;

/// What one crate's modules name of each other.
#[derive(Default)]
struct Imports {
    modules: BTreeSet<ItemPath>,
    /// A module, and a path that its code names.
    named: BTreeSet<(ItemPath, ItemPath)>,
}

impl Imports {
    fn of_crate(root: &Path) -> Self {
        let mut imports = Self::default();
        imports.read_file(root, root.parent().unwrap(), &[]);
        imports
    }

    fn read_file(&mut self, file: &Path, folder: &Path, module: &[String]) {
        let source = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        self.read(source.parse().unwrap(), folder, module);
    }

    /// Reads tokens rather than syntax, so that a path inside a macro counts too. `folder` holds the module's children.
    fn read(&mut self, code: TokenStream, folder: &Path, module: &[String]) {
        self.modules.insert(module.to_vec());
        let tokens: Vec<_> = code.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Ident(keyword), [TokenTree::Ident(name), body, after @ ..]) if keyword == "mod" => {
                    if name != "tests" {
                        self.read_child(&name.to_string(), body, folder, module);
                    }
                    after
                }
                (TokenTree::Ident(_), _) => {
                    let (paths, after) = take_paths(rest, &[]);
                    for path in paths.iter().filter(|path| path.len() > 1) {
                        self.named.insert((module.to_vec(), absolute(module, path)));
                    }
                    after
                }
                (TokenTree::Group(group), _) => {
                    self.read(group.stream(), folder, module);
                    after
                }
                _ => after,
            };
        }
    }

    fn read_child(&mut self, name: &str, body: &TokenTree, folder: &Path, parent: &[String]) {
        let module = [parent, &[name.to_owned()]].concat();
        let folder = folder.join(name);
        let beside = folder.with_extension("rs");
        match body {
            TokenTree::Group(inline) => self.read(inline.stream(), &folder, &module),
            _ if beside.exists() => self.read_file(&beside, &folder, &module),
            _ => self.read_file(&folder.join("mod.rs"), &folder, &module),
        }
    }

    /// The module that defines an item. A parent that only passes a child's item on is looked through.
    fn home(&self, path: &[String]) -> ItemPath {
        let depth = (0..=path.len())
            .rfind(|depth| self.modules.contains(&path[..*depth]))
            .unwrap();
        let (module, item) = path.split_at(depth);
        let passed_on = self.named.iter().find(|(user, named)| {
            let (last, holder) = named.split_last().unwrap();
            let is_in_child = holder.len() > depth && holder.starts_with(module) && self.modules.contains(holder);
            user == module && item.first() == Some(last) && is_in_child
        });
        match passed_on {
            Some((_, named)) => self.home(named),
            None => module.to_vec(),
        }
    }

    /// For each module, the siblings that it or anything inside it imports.
    fn sibling_graph(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut graph = BTreeMap::<_, BTreeSet<_>>::new();
        for (user, named) in &self.named {
            let used = self.home(named);
            if let Some(depth) = user.iter().zip(&used).position(|(ours, theirs)| ours != theirs) {
                graph
                    .entry(user[..=depth].join("::"))
                    .or_default()
                    .insert(used[..=depth].join("::"));
            }
        }
        graph
    }

    /// The imports that are part of a cycle, as `a -> b`.
    fn cycles(&self) -> Vec<String> {
        let graph = self.sibling_graph();
        let mut found = Vec::new();
        for (user, siblings) in &graph {
            for sibling in siblings {
                let mut reached = BTreeSet::new();
                let mut pending = vec![sibling];
                while let Some(next) = pending.pop() {
                    if reached.insert(next) {
                        pending.extend(graph.get(next).into_iter().flatten());
                    }
                }
                if reached.contains(user) {
                    found.push(format!("{user} -> {sibling}"));
                }
            }
        }
        found
    }
}

/// Takes `a::b`, or `a::{b, c::d}` as two paths, from the front of the tokens.
fn take_paths<'a>(tokens: &'a [TokenTree], prefix: &[String]) -> (Vec<ItemPath>, &'a [TokenTree]) {
    match tokens {
        [TokenTree::Ident(name), after @ ..] => {
            let path = [prefix, &[name.to_string()]].concat();
            match after {
                [TokenTree::Punct(one), TokenTree::Punct(two), after @ ..]
                    if [one.as_char(), two.as_char()] == [':'; 2] =>
                {
                    take_paths(after, &path)
                }
                _ => (vec![path], after),
            }
        }
        [TokenTree::Group(group), after @ ..] if group.delimiter() == Delimiter::Brace => {
            let inner: Vec<_> = group.stream().into_iter().collect();
            let members = inner.split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','));
            (members.flat_map(|member| take_paths(member, prefix).0).collect(), after)
        }
        _ => (vec![prefix.to_vec()], tokens),
    }
}

fn absolute(module: &[String], path: &[String]) -> ItemPath {
    let mut absolute = module.to_vec();
    for segment in path {
        match segment.as_str() {
            "crate" => absolute.clear(),
            "super" => drop(absolute.pop()),
            "self" => {}
            _ => absolute.push(segment.clone()),
        }
    }
    // A path to the root itself, as in `use crate::*`, names everything there.
    if absolute.is_empty() {
        absolute.push("*".into());
    }
    absolute
}

fn cargo(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO"))
        .args(arguments)
        .arg("--offline")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The name and the root file of each library and binary in the workspace.
fn crates() -> Vec<(String, PathBuf)> {
    let metadata: Value = serde_json::from_str(&cargo(&["metadata", "--no-deps", "--format-version=1"])).unwrap();
    let mut crates = Vec::new();
    for package in metadata["packages"].as_array().unwrap() {
        for target in package["targets"].as_array().unwrap() {
            if matches!(target["kind"][0].as_str(), Some("lib" | "bin")) {
                let (name, root) = (package["name"].as_str().unwrap(), target["src_path"].as_str().unwrap());
                crates.push((name.into(), root.into()));
            }
        }
    }
    crates
}

/// The names of all the packages that one links, however indirectly.
fn linked_by(package: &str) -> BTreeSet<String> {
    let tree = cargo(&["tree", "--package", package, "--edges=normal", "--prefix=none"]);
    tree.lines()
        .filter_map(|line| line.split(' ').next())
        .map(String::from)
        .collect()
}

#[test]
fn no_sibling_modules_import_each_other() {
    let mut cycles = Vec::new();
    for (name, root) in crates() {
        cycles.extend(
            Imports::of_crate(&root)
                .cycles()
                .iter()
                .map(|import| format!("{name}: {import}")),
        );
    }
    assert!(cycles.is_empty(), "these imports form a cycle:\n{}", cycles.join("\n"));
}

#[test]
fn a_cycle_is_found_through_a_child_a_macro_and_a_re_export() {
    let source = "
        pub use c::Thing;
        mod a { mod inner { use crate::{b::{self, B}, d}; } }
        mod b { fn f() { println!(\"{}\", super::Thing::NAME); } }
        mod c { use super::a::A; }
        mod d { mod tests { use crate::a; } }";
    let mut imports = Imports::default();
    imports.read(source.parse().unwrap(), Path::new(""), &[]);
    assert_eq!(imports.cycles(), ["a -> b", "b -> c", "c -> a"]);
}

#[test]
fn the_client_lies_beneath_the_commands() {
    let (_, root) = crates().into_iter().find(|(name, _)| name == "powercontext").unwrap();
    let graph = Imports::of_crate(&root).sibling_graph();
    assert!(graph["commands"].contains("session"));
    for module in ["hosting", "workspace", "session"] {
        for above in ["agents", "args", "commands", "demo", "import", "server"] {
            assert!(
                !graph.get(module).is_some_and(|used| used.contains(above)),
                "{module} imports {above}"
            );
        }
    }
}

#[test]
fn a_service_links_no_gateway_and_no_other_service() {
    let is_service = |root: &Path| {
        root.ancestors()
            .nth(3)
            .is_some_and(|folder| folder.ends_with("services"))
    };
    let services: Vec<_> = crates()
        .into_iter()
        .filter(|(_, root)| is_service(root))
        .map(|(name, _)| name)
        .collect();
    assert_eq!(services.len(), 5);
    for service in &services {
        let linked = linked_by(service);
        assert!(!linked.contains("powercontext-gateway"), "{service} links the gateway");
        assert!(
            services.iter().all(|other| other == service || !linked.contains(other)),
            "{service} links another service"
        );
        assert_eq!(
            linked.contains("sqlx"),
            service != "powercontext-report-assembler",
            "whether {service} links sqlx"
        );
    }
}
