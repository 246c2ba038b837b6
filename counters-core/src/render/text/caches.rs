//! The inline-cache sites that missed most, and the layouts that made them miss.

use super::{Limit, remark_on_rest, sum};
use crate::render::units::{counted, grouped, share, share_cells};
use crate::render::{Column, Table};
use crate::snapshot::{LayoutInfo, MissStats, SiteInfo, SiteStats, Snapshot};

pub(super) fn table(snapshot: &Snapshot, limit: Limit) -> Table {
    let columns = [
        Column::right("misses"),
        Column::right("accesses"),
        Column::right("missed"),
        Column::BAR,
    ];
    let mut table = Table::new("Inline caches", &columns);
    let caches = snapshot.caches();
    if caches.is_empty() {
        return table;
    }
    let all = format!("total of {}", counted(caches.sites().len() as u64, "site"));
    let accesses = caches.hits().saturating_add(caches.misses());
    table.row(0, &all, cells(caches.misses(), accesses));

    let ranked = caches.ranked();
    let top = limit.top(&ranked, 10);
    for stats in top {
        table.gap();
        table.row(
            0,
            &site_name(&stats.site),
            cells(stats.misses, stats.accesses()),
        );
        list_pairs(&mut table, stats, limit);
    }
    if top.len() < ranked.len() {
        table.gap();
    }
    let cover = share(sum(top.iter().map(|stats| stats.misses)), caches.misses());
    remark_on_rest(&mut table, 0, top.len(), ranked.len(), cover);
    table
}

fn cells(misses: u64, accesses: u64) -> Vec<String> {
    [
        [grouped(misses), grouped(accesses)],
        share_cells(share(misses, accesses)),
    ]
    .concat()
}

/// What a cache site is shown as: `a.lox:3:9 .x in area`, or with no position `area+12 .x`.
pub fn site_name(site: &SiteInfo) -> String {
    let after = |lead: &str, text: &str| match text {
        "" => String::new(),
        _ => [lead, text].concat(),
    };
    let property = after(" .", &site.property);
    match &site.position {
        Some(position) => format!("{position}{property}{}", after(" in ", &site.function)),
        None => format!("{}+{}{property}", site.function, site.offset),
    }
}

/// The two layouts of a pair stand one above the other, where their difference is easy to see.
fn list_pairs(table: &mut Table, stats: &SiteStats, limit: Limit) {
    let top = limit.top(&stats.pairs, 5);
    for pair in top {
        let mut object = format!("object {}", excerpt(&pair.object, pair, limit));
        if *pair.property != stats.site.property {
            object = format!("{object} .{}", pair.property);
        }
        let count = [grouped(pair.count)];
        if let Some(cached) = &pair.cached {
            table.row(1, &object, count);
            table.row(1, &format!("cached {}", excerpt(cached, pair, limit)), []);
        } else {
            table.row(1, &format!("{object}, cold cache"), count);
        }
    }
    let cover = share(sum(top.iter().map(|pair| pair.count)), stats.misses);
    remark_on_rest(table, 1, top.len(), stats.pairs.len(), cover);
    if stats.unlisted_misses() > 0 {
        let unlisted = grouped(stats.unlisted_misses());
        table.remark(
            1,
            format!("… {unlisted} more with layouts past the profiler's limit"),
        );
    }
}

/// A long layout is cut down to the fields around the first one in which its pair differs.
fn excerpt(layout: &LayoutInfo, pair: &MissStats, limit: Limit) -> LayoutInfo {
    const SHOWN: usize = 8;
    const BEFORE: usize = 2;
    let cached = pair
        .cached
        .as_ref()
        .map_or(&[][..], |cached| &cached.fields);
    if limit == Limit::NONE || pair.object.fields.len().max(cached.len()) <= SHOWN {
        return layout.clone();
    }
    let both = pair.object.fields.iter().zip(cached);
    let start = both
        .take_while(|(a, b)| a == b)
        .count()
        .saturating_sub(BEFORE);
    let end = layout.fields.len().min(start + SHOWN);
    let gap = |hidden: usize| (hidden > 0).then(|| format!("… {} more", grouped(hidden as u64)));
    let shown = layout.fields[start..end].iter().cloned();
    let rest = gap(layout.fields.len() - end);
    LayoutInfo {
        name: layout.name.clone(),
        fields: gap(start).into_iter().chain(shown).chain(rest).collect(),
        dictionary: layout.dictionary,
    }
}
