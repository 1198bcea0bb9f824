//! The parcels in which a project moves between stores.
//!
//! A service lists a project Scope by Scope, and each Scope section by section. A parcel ends where its content
//! makes it full, and a cursor holds only keys that a copy keeps. So two stores that hold the same give the same
//! parcel at the same cursor, and comparing digests both checks a copy and finds where to go on after a cut.

use base64::{Engine, prelude::BASE64_STANDARD};
use powercontext_proto::{ExportParcelRequest, MoveState, OutsideReference, Parcel, ProjectMove};
use prost::Message;

use crate::{Code, Error, Result, digest};

/// A service reads this many rows of a section at a time.
pub const BATCH: i64 = 500;
/// A parcel is full at this weight: its bytes, and an allowance for the statements that each run and item costs.
const FULL: usize = 1 << 20;
const RUN_WEIGHT: usize = 1024;
const ITEM_WEIGHT: usize = 256;

/// An item's place in its section. A section uses the fields that it needs, and sorts by them in this order.
#[derive(Clone, PartialEq, Message)]
pub struct Key {
    #[prost(string, tag = "1")]
    pub group: String,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(int64, tag = "3")]
    pub major: i64,
    #[prost(int64, tag = "4")]
    pub minor: i64,
}

impl Key {
    pub fn numbers(major: i64, minor: i64) -> Self {
        Self {
            major,
            minor,
            ..Default::default()
        }
    }

    fn before_all() -> Self {
        Self::numbers(i64::MIN, 0)
    }
}

/// The items of one section of one Scope that follow a key. With no items it is a cursor.
#[derive(Clone, PartialEq, Message)]
pub struct Run {
    #[prost(string, tag = "1")]
    pub scope_id: String,
    #[prost(uint32, tag = "2")]
    pub section: u32,
    #[prost(message, required, tag = "3")]
    pub after: Key,
    #[prost(bytes = "vec", repeated, tag = "4")]
    items: Vec<Vec<u8>>,
}

impl Run {
    fn start(scope_id: &str, section: u32) -> Self {
        Self {
            scope_id: scope_id.into(),
            section,
            after: Key::before_all(),
            items: Vec::new(),
        }
    }

    pub fn items<M: Message + Default>(&self) -> Result<Vec<M>> {
        let items = self.items.iter().map(|item| M::decode(&item[..]));
        items.collect::<Result<_, _>>().map_err(|_| malformed())
    }
}

#[derive(Clone, PartialEq, Message)]
struct Runs {
    #[prost(message, repeated, tag = "1")]
    runs: Vec<Run>,
}

/// Fills one parcel. Ask [`Self::wanted`] what to read, [`Self::add`] it, and repeat until nothing is wanted.
pub struct Packer<'a> {
    scope_ids: &'a [String],
    sections: u32,
    /// Where to read on, or `None` after the project's last section.
    cursor: Option<Run>,
    /// Whether the cursor's run is the last of `runs`.
    is_in_run: bool,
    runs: Vec<Run>,
    weight: usize,
    pub outside_references: Vec<OutsideReference>,
}

impl<'a> Packer<'a> {
    pub fn new(project: &'a ProjectMove, sections: u32, cursor: Option<&str>) -> Result<Self> {
        let cursor = match cursor {
            None => project.scope_ids.first().map(|first| Run::start(first, 0)),
            Some(text) => match decode::<Run>(text) {
                Ok(run) if holds(project, &run.scope_id) && run.section < sections => Some(run),
                _ => return Err(Error::invalid("cursor", "is not one of this project's")),
            },
        };
        Ok(Self {
            scope_ids: &project.scope_ids,
            sections,
            cursor,
            is_in_run: false,
            runs: Vec::new(),
            weight: 0,
            outside_references: Vec::new(),
        })
    }

    pub fn wanted(&self) -> Option<Run> {
        if self.weight < FULL { self.cursor.clone() } else { None }
    }

    /// Takes the wanted section's next items, in order. Fewer than [`BATCH`] say that the section has ended.
    pub fn add(&mut self, items: Vec<(Key, impl Message)>) {
        let Some(mut cursor) = self.cursor.take() else { return };
        let mut run = self.runs.pop_if(|_| self.is_in_run).unwrap_or_else(|| {
            self.weight += RUN_WEIGHT;
            cursor.clone()
        });
        self.is_in_run = items.len() as i64 >= BATCH;
        for (key, item) in items {
            if self.weight >= FULL {
                break;
            }
            self.weight += item.encoded_len() + ITEM_WEIGHT;
            run.items.push(item.encode_to_vec());
            cursor.after = key;
        }
        self.runs.push(run);
        self.cursor = if self.is_in_run || self.weight >= FULL {
            Some(cursor)
        } else {
            self.section_after(&cursor)
        };
    }

    fn section_after(&self, run: &Run) -> Option<Run> {
        if run.section + 1 < self.sections {
            return Some(Run::start(&run.scope_id, run.section + 1));
        }
        let next = self.scope_ids.partition_point(|id| *id <= run.scope_id);
        Some(Run::start(self.scope_ids.get(next)?, 0))
    }

    pub fn finish(self, request: &ExportParcelRequest) -> Parcel {
        Parcel {
            next_cursor: self.cursor.as_ref().map(encode),
            outside_references: self.outside_references,
            ..wrap(&Runs { runs: self.runs }, request)
        }
    }
}

pub fn wrap(content: &impl Message, request: &ExportParcelRequest) -> Parcel {
    let content = encode(content);
    Parcel {
        digest: digest::of_canonical(content.as_bytes()),
        content: (!request.digest_only).then_some(content),
        ..Default::default()
    }
}

/// A parcel's runs, if the project is arriving and they are all its own.
pub fn unpack(project: &ProjectMove, content: &str) -> Result<Vec<Run>> {
    if project.state() != MoveState::Arriving {
        return Err(Code::ImportConflict.at("scope_id", "names no project that is being moved here"));
    }
    let Runs { runs } = decode(content)?;
    if runs.iter().any(|run| !holds(project, &run.scope_id)) {
        return Err(Error::invalid("content", "names a Scope outside the project"));
    }
    Ok(runs)
}

pub fn holds(project: &ProjectMove, scope_id: &str) -> bool {
    project
        .scope_ids
        .binary_search_by(|id| id.as_str().cmp(scope_id))
        .is_ok()
}

fn encode(message: &impl Message) -> String {
    BASE64_STANDARD.encode(message.encode_to_vec())
}

pub fn decode<M: Message + Default>(content: &str) -> Result<M> {
    let bytes = BASE64_STANDARD.decode(content).map_err(|_| malformed())?;
    M::decode(&bytes[..]).map_err(|_| malformed())
}

/// Refuses what could be stored and then not be shown, such as a time beyond the calendar.
pub fn check_showable(value: &impl serde::Serialize) -> Result<()> {
    serde_json::to_writer(std::io::sink(), value).map_err(|_| malformed())
}

pub fn malformed() -> Error {
    Error::invalid("content", "is not a parcel that this release can read")
}

/// The refusal of a write to a project that has left.
pub fn moved(url: &str) -> Error {
    let message = format!(
        "This project has moved to {url}, and this copy is closed to writes. \
         Run `powercontext move {url}` in its checkout to finish the move or to follow it."
    );
    Code::ProjectMoved
        .error(message)
        .with(serde_json::json!({"moved_to": url}))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The parcel at a cursor, of a store in which each section holds the numbers from 1 to `count`.
    fn export(project: &ProjectMove, count: i64, cursor: Option<&str>) -> Parcel {
        let mut packer = Packer::new(project, 2, cursor).unwrap();
        while let Some(run) = packer.wanted() {
            let numbers = (run.after.major.max(0) + 1..=count).take(BATCH as usize);
            packer.add(numbers.map(|n| (Key::numbers(n, 0), n)).collect());
        }
        packer.finish(&ExportParcelRequest::default())
    }

    #[test]
    fn parcels_hold_every_item_once_and_do_not_depend_on_what_follows() {
        let project = ProjectMove {
            state: Some(MoveState::Arriving.into()),
            scope_ids: vec!["a".into(), "b".into()],
            ..Default::default()
        };
        for count in [0, 1, BATCH, 4050, 9000] {
            let (mut cursor, mut found) = (None, Vec::new());
            loop {
                let parcel = export(&project, count, cursor.as_deref());
                for run in unpack(&project, parcel.content()).unwrap() {
                    found.extend(run.items::<i64>().unwrap());
                }
                cursor = parcel.next_cursor;
                if cursor.is_none() {
                    break;
                }
            }
            assert_eq!(found, Vec::from_iter(1..=count).repeat(4));
        }
        assert_eq!(export(&project, 9000, None), export(&project, 4200, None));
    }
}
