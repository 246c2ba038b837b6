//! Spells out a group: a name for each of its slots.

use std::ops::Range;

use super::function_name;
use super::row::About;
use crate::declare::{Entry, Flags, Group, Origin, Slot, Source};
use crate::memory::{SysVec, Text, sys_vec};

/// One slot, and what was declared about it.
pub(super) struct Item {
    pub(super) group: &'static Group,
    pub(super) slot: &'static Slot,
    /// Its path may not be unique yet.
    pub(super) about: About,
    /// The program spelled the whole name, so it shares a row with whatever has that name.
    pub(super) literal: bool,
}

/// The items of a group or of a nested variant.
pub(super) struct Section {
    pub(super) group: &'static Group,
    pub(super) name: &'static str,
    pub(super) path: &'static str,
    pub(super) items: Range<usize>,
    pub(super) nested: bool,
}

pub(super) struct Flattened {
    pub(super) items: SysVec<Item>,
    pub(super) sections: SysVec<Section>,
}

/// Where a nested enum stands in the group that owns the slots.
#[derive(Clone, Copy)]
struct Place {
    owner: &'static Group,
    first_item: usize,
    prefix: &'static str,
    /// The outermost nested variant, whose options hold for all rows under it.
    variant: Option<&'static Entry>,
}

impl Flattened {
    pub(super) fn of(groups: &[&'static Group]) -> Self {
        let mut flattened = Self {
            items: sys_vec(),
            sections: sys_vec(),
        };
        for &owner in groups {
            let prefix = match owner.origin {
                Origin::Enum(prefix) | Origin::Prefixed(prefix) => prefix,
                Origin::Literal | Origin::Function(_) => "",
            };
            let place = Place {
                owner,
                first_item: flattened.items.len(),
                prefix,
                variant: None,
            };
            flattened.add_section(owner.entries, place);
        }
        flattened
    }

    fn add_section(&mut self, entries: &'static [Entry], place: Place) {
        let (section, start) = (self.sections.len(), self.items.len());
        let shared = matches!(place.owner.origin, Origin::Prefixed(name) if !name.is_empty());
        self.sections.push(Section {
            group: place.owner,
            name: place.prefix,
            path: place.path(place.prefix, shared && place.variant.is_none()),
            items: start..start,
            nested: place.variant.is_some(),
        });
        for entry in entries {
            if let Source::Nested(payload) = entry.source {
                let inner = Place {
                    prefix: place.name(entry),
                    variant: place.variant.or(Some(entry)),
                    ..place
                };
                self.add_section(payload().entries, inner);
            } else if let Some(slot) = place.owner.slots.get(self.items.len() - place.first_item) {
                self.items.push(place.item(entry, slot));
            }
        }
        self.sections[section].items.end = self.items.len();
    }
}

impl Place {
    fn item(self, entry: &'static Entry, slot: &'static Slot) -> Item {
        let options = self.variant.unwrap_or(entry);
        let literal = match self.owner.origin {
            Origin::Literal => true,
            Origin::Prefixed(_) => self.variant.is_none() && entry.flags.has(Flags::RENAMED),
            Origin::Enum(_) | Origin::Function(_) => false,
        };
        let (name, path) = if let Origin::Function(item) = self.owner.origin {
            let path = function_name::path(item()).leak();
            (function_name::name(path).leak(), path)
        } else {
            let name = self.name(entry);
            (name, self.path(name, literal))
        };
        let about = About {
            kind: self.owner.kind,
            name,
            path,
            help: entry.help,
            unit: options.unit,
            file: self.owner.file,
            line: options.line,
            flags: options.flags,
            source: entry.source,
        };
        Item {
            group: self.owner,
            slot,
            about,
            literal,
        }
    }

    fn name(self, entry: &Entry) -> &'static str {
        match self.prefix {
            "" => entry.name,
            prefix => Text::of(format_args!("{prefix}.{}", entry.name)).leak(),
        }
    }

    fn path(self, name: &'static str, literal: bool) -> &'static str {
        match (literal, name) {
            (true, _) => name,
            (false, "") => self.owner.module,
            (false, _) => Text::of(format_args!("{}::{name}", self.owner.module)).leak(),
        }
    }
}
