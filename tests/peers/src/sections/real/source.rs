//! Copies of published crates, with an attribute on every function.

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use syn::visit::{self, Visit};
use syn::{Block, Signature, Type, Visibility};
use walkdir::WalkDir;

use crate::host;
use crate::project::Project;

pub const CRATES: [&str; 2] = ["regex-lite", "roxmltree"];

/// Each profiler's feature, and the attribute that it switches on.
pub const ATTRIBUTES: [(&str, &str); 5] = [
    ("counters", "counters_core::timed"),
    ("puffin", "profiling::function"),
    ("fastrace", "fastrace::trace"),
    ("hotpath", "hotpath::measure"),
    // By default it would format every argument.
    ("tracing", "tracing::instrument(skip_all)"),
];

/// A function with a body, that is not `const`.
#[derive(PartialEq, Eq, Hash)]
pub struct Function {
    pub name: String,
    /// From the project's folder.
    file: PathBuf,
    lines: RangeInclusive<usize>,
    /// The byte where its attribute goes.
    start: usize,
}

/// The innermost of `functions` around a line.
pub fn function_at<'a>(functions: &'a [Function], file: &str, line: usize) -> Option<&'a Function> {
    let is_around = |function: &&Function| {
        function.lines.contains(&line) && Path::new(file).ends_with(&function.file)
    };
    functions.iter().rfind(is_around)
}

/// Writes the project, and lists the functions of its crates.
pub fn generate(project: &Project) -> Result<Vec<Function>> {
    let metadata = host::metadata()?;
    let mut functions = Vec::new();
    for name in CRATES {
        let package = metadata.packages.iter().find(|found| *found.name == name);
        let manifest = &package.context("Cargo did not fetch it")?.manifest_path;
        let original = manifest.parent().context("a manifest has a folder")?;
        let copy = Path::new(name);
        project.write(
            copy.join("Cargo.toml"),
            copy_manifest(name, &fs::read_to_string(manifest)?),
        )?;
        for entry in WalkDir::new(original.join("src")).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                let file = copy.join(entry.path().strip_prefix(original)?);
                let mut text = fs::read_to_string(entry.path())?;
                functions.extend(annotate(&file, &mut text)?);
                project.write(file, text)?;
            }
        }
    }
    project.manifest("real", &program_manifest())?;
    Ok(functions)
}

/// The copy has a name of its own, because hotpath depends on one of the originals.
fn copy_manifest(name: &str, manifest: &str) -> String {
    let manifest = manifest.replacen(&format!("{name:?}"), &format!("\"{name}-copy\""), 1);
    let features = ATTRIBUTES.map(|(feature, _)| format!("with-{feature} = []\n"));
    let core = host::root().join("counters-core");
    let manifest = manifest.replace(
        "[features]\n",
        &format!("[features]\n{}", features.concat()),
    );
    format!(
        r#"{manifest}
[lints.rust]
warnings = "allow"

[target.'cfg(all())'.dependencies]
counters-core.path = {core:?}
fastrace = "*"
hotpath = {{ version = "*", default-features = false }}
profiling = "*"
tracing = "*"
"#
    )
}

fn program_manifest() -> String {
    let main = host::package().join("programs/real/main.rs");
    let dependencies = Project::dependencies();
    let copies = CRATES.map(|name| {
        format!(
            r#"
[dependencies.{name}]
package = "{name}-copy"
path = "{name}"

[profile.release.package.{name}-copy]
debug = "limited"
"#
        )
    });
    format!(
        r#"exclude = {CRATES:?}

[[bin]]
name = "real"
path = {main:?}

{dependencies}
anyhow = "*"
fastrand = "*"
rustc-hash = "2"

[profile.release.package.real]
debug = "limited"
{copies}"#,
        copies = copies.concat()
    )
}

/// Adds the attributes without adding a line, so that a line means the same in every build.
fn annotate(file: &Path, text: &mut String) -> Result<Vec<Function>> {
    let mut finder = Finder {
        file,
        owner: None,
        found: Vec::new(),
    };
    finder.visit_file(&syn::parse_file(text)?);
    let attributes = ATTRIBUTES
        .map(|(feature, name)| format!("#[cfg_attr(feature = \"with-{feature}\", {name})] "));
    for function in finder.found.iter().rev() {
        text.insert_str(function.start, &attributes.concat());
    }
    // Most peers' macros need `std`.
    *text = text.replace("#![no_std]", "");
    Ok(finder.found)
}

/// Collects functions in the order of their starts.
struct Finder<'a> {
    file: &'a Path,
    /// The type of the `impl` that is being visited.
    owner: Option<String>,
    found: Vec<Function>,
}

impl Finder<'_> {
    fn add(&mut self, visibility: &Visibility, signature: &Signature, body: &Block) {
        if signature.constness.is_some() {
            return;
        }
        let start = match visibility {
            Visibility::Public(token) => token.span,
            Visibility::Restricted(restricted) => restricted.pub_token.span,
            // The crates have no `async`, `unsafe` or `extern` functions.
            Visibility::Inherited => signature.fn_token.span,
        };
        let name = &signature.ident;
        self.found.push(Function {
            name: (self.owner.as_ref())
                .map_or(name.to_string(), |owner| format!("{owner}::{name}")),
            file: self.file.into(),
            lines: start.start().line..=body.brace_token.span.close().end().line,
            start: start.byte_range().start,
        });
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        let owner = match &*item.self_ty {
            Type::Path(named) => named.path.segments.last(),
            _ => None,
        };
        let outer = std::mem::replace(&mut self.owner, owner.map(|last| last.ident.to_string()));
        visit::visit_item_impl(self, item);
        self.owner = outer;
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.add(&item.vis, &item.sig, &item.block);
        visit::visit_item_fn(self, item);
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.add(&item.vis, &item.sig, &item.block);
        visit::visit_impl_item_fn(self, item);
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        if let Some(body) = &item.default {
            self.add(&Visibility::Inherited, &item.sig, body);
        }
        visit::visit_trait_item_fn(self, item);
    }
}
