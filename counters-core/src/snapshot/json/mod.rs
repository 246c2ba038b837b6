//! The stored form of a snapshot, which `docs/snapshot-format.md` specifies.

mod read;
mod schema;
mod write;

use std::fmt;

use serde::Deserialize;
use serde_json::error::Category;

use super::Snapshot;
use schema::File;

const VERSION: u64 = 1;

impl Snapshot {
    /// The snapshot as JSON. Equal snapshots give the same text.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&File::from(self)).expect("the schema has only string keys")
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this release or an earlier one.
    ///
    /// # Errors
    ///
    /// If the text is not a whole and consistent snapshot, or is of a newer version.
    pub fn from_json(json: &str) -> Result<Self, JsonError> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object")]
        struct Header {
            version: u64,
        }

        let json = json.strip_prefix('\u{feff}').unwrap_or(json);
        if json.trim().is_empty() {
            return Err(JsonError("the snapshot is empty".to_owned()));
        }
        let file = serde_json::from_str::<File>(json);
        // A newer file need not fit our schema, and then its version is the cause to name.
        let version = match &file {
            Ok(file) => file.version,
            Err(_) => serde_json::from_str::<Header>(json)?.version,
        };
        if version != VERSION {
            let advice = if version > VERSION {
                ": upgrade to open it"
            } else {
                ""
            };
            return Err(JsonError(format!(
                "the snapshot has version {version}, and this release of counters reads version \
                 {VERSION}{advice}"
            )));
        }
        file?.try_into()
    }
}

/// Snapshots are equal if they hold the same data, in whatever order it was declared or recorded.
impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        File::from(self) == File::from(other)
    }
}

/// Why a text could not be read as a [`Snapshot`]. Its message names the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JsonError(String);

impl fmt::Display for JsonError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for JsonError {}

impl From<serde_json::Error> for JsonError {
    fn from(error: serde_json::Error) -> Self {
        let (line, column) = (error.line(), error.column());
        Self(match error.classify() {
            Category::Eof => format!("the snapshot is cut short at line {line} column {column}"),
            Category::Syntax | Category::Io => format!("not valid JSON: {error}"),
            Category::Data => format!("not a counters snapshot: {error}"),
        })
    }
}
