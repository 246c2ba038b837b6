//! What the page's scripts are given.

use counters_core::render::escape;
use counters_core::render::units::grouped;
use serde::Serialize;

use super::cell::Cell;
use super::charts::Chart;
use crate::Limit;

/// Words to show. Control characters in them are spelled out.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Text(String);

impl<S: AsRef<str>> From<S> for Text {
    fn from(text: S) -> Self {
        Self(escape(text.as_ref()).into_owned())
    }
}

impl Text {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Serialize)]
pub(super) struct Page {
    /// Pairs of a label and a headline figure.
    pub(super) figures: Vec<(&'static str, Text)>,
    pub(super) notes: Vec<Text>,
    /// The whole, and then each thread name if there are several.
    pub(super) views: Vec<View>,
    /// Each thread's view shows its own lanes of this.
    pub(super) timeline: Option<Chart>,
}

#[derive(Serialize)]
pub(super) struct View {
    pub(super) thread: Option<Text>,
    pub(super) flame: Option<Chart>,
    pub(super) tables: Vec<Table>,
}

#[derive(Serialize)]
pub(super) struct Table {
    pub(super) title: &'static str,
    /// The heading of the names, and then of each cell.
    headings: &'static [&'static str],
    rows: Rows,
}

impl Table {
    /// `None` if there are no rows.
    pub(super) fn new(
        title: &'static str,
        headings: &'static [&'static str],
        rows: Rows,
    ) -> Option<Self> {
        (!rows.is_empty()).then_some(Self {
            title,
            headings,
            rows,
        })
    }
}

/// Sibling rows, in the order that they first show in.
#[derive(Default, Serialize)]
pub(super) struct Rows {
    list: Vec<Row>,
    /// What the list leaves out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    remarks: Vec<Text>,
}

impl Rows {
    /// As many of `ranked` as `limit` allows.
    pub(super) fn top(mut ranked: Vec<Row>, limit: Limit) -> Self {
        let (shown, all) = (limit.top(&ranked, usize::MAX).len(), ranked.len());
        ranked.truncate(shown);
        let remark = || format!("--limit left out {} more.", grouped((all - shown) as u64));
        Self {
            list: ranked,
            remarks: Vec::from_iter((shown < all).then(|| remark().into())),
        }
    }

    pub(super) fn remarking(mut self, remark: Option<String>) -> Self {
        self.remarks.extend(remark.map(Text::from));
        self
    }

    fn is_empty(&self) -> bool {
        self.list.is_empty() && self.remarks.is_empty()
    }
}

#[derive(Default, Serialize)]
pub(super) struct Row {
    pub(super) name: Text,
    /// A word or two beside the name, such as `12 keys`.
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub(super) tag: Text,
    /// A second line of the name, to be compared with it letter by letter.
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub(super) versus: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub(super) help: Text,
    /// Where it was declared.
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub(super) source: Text,
    pub(super) cells: Vec<Cell>,
    #[serde(skip_serializing_if = "Rows::is_empty")]
    pub(super) children: Rows,
    /// Whether it only heads its children. A sort then ranks those against all other rows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) group: bool,
}

impl Row {
    pub(super) fn new(name: impl Into<Text>, cells: impl Into<Vec<Cell>>) -> Self {
        Self {
            name: name.into(),
            cells: cells.into(),
            ..Self::default()
        }
    }

    /// The row of a declared entry.
    pub(super) fn of<V>(
        entry: &counters_core::snapshot::Row<'_, V>,
        cells: impl Into<Vec<Cell>>,
    ) -> Self {
        let meta = entry.meta;
        let name = [entry.name, if entry.process_wide { " *" } else { "" }].concat();
        let source = meta.location.as_ref().map(|at| at.to_string().into());
        Self {
            help: Vec::from_iter(meta.help.lines()).join(" ").into(),
            source: source.unwrap_or_default(),
            ..Self::new(name, cells)
        }
    }
}
