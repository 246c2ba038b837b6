//! The registry's rows as a snapshot describes them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::declare::{Flags, Source, Term};
use crate::registry::{self, FAMILIES, LISTED, Row};
use crate::snapshot::{Catalog, GroupMeta, Location, Meta, Operands};
use crate::sync::Lock;

static CACHE: Lock<Option<(u64, Arc<Catalog>)>> = Lock::new(None);

/// Has every row that was registered before the call.
pub(super) fn current() -> Arc<Catalog> {
    let version = registry::version();
    let cached = CACHE.lock().clone();
    if let Some((_, catalog)) = cached.filter(|(of, _)| *of == version) {
        return catalog;
    }
    let groups = groups();
    let catalog = Arc::new(Catalog::new(LISTED.iter().map(meta).collect(), groups));
    // Freed after the lock is released.
    let _old = CACHE.lock().replace((version, Arc::clone(&catalog)));
    catalog
}

/// Enums that spell out the same prefix are one group.
fn groups() -> Vec<GroupMeta> {
    let mut groups: Vec<GroupMeta> = Vec::new();
    let mut positions = HashMap::new();
    for family in FAMILIES.iter() {
        let at = *positions
            .entry((family.kind, family.path))
            .or_insert_with(|| {
                groups.push(GroupMeta {
                    kind: family.kind,
                    name: family.name.to_owned(),
                    path: family.path.to_owned(),
                    rows: Vec::new(),
                });
                groups.len() - 1
            });
        let rows = &mut groups[at].rows;
        rows.extend(family.rows.iter().filter_map(|row| row.id()));
        rows.sort();
        rows.dedup();
    }
    groups
}

fn meta(row: &'static Row) -> Meta {
    let about = &row.about;
    let peak_of = row.whole.get().filter(|_| row.role.is_none());
    Meta {
        path: about.path.to_owned(),
        help: about.help.to_owned(),
        unit: about.unit.to_owned(),
        role: row.role,
        detail: row.has(Flags::DETAIL),
        peak: peak_of.is_some(),
        enabled: peak_of.unwrap_or(row).ever_on.load(Relaxed),
        always: row.has(Flags::ALWAYS),
        location: (!about.file.is_empty()).then(|| Location {
            file: about.file.to_owned(),
            line: about.line,
        }),
        ratio: match about.source {
            Source::Ratio { of, to } => Some(Operands {
                of: of.iter().map(operand).collect(),
                to: to.iter().map(operand).collect(),
            }),
            _ => None,
        },
        ..Meta::new(about.kind, about.name)
    }
}

fn operand(term: &Term) -> String {
    match *term {
        Term::Counter(id) => id().0.about.path.to_owned(),
        Term::Total(group) => format!("total({})", registry::family(group()).path),
        Term::Name(name) => name.to_owned(),
    }
}
