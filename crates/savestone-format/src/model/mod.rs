//! A save game as plain data.

mod game;
mod header;
mod history;
mod ids;
mod lineage;
mod records;
mod section;
mod stamps;
mod world;

pub(crate) use game::overlapping;
pub use game::{SaveGame, UnknownSection};
pub use header::{Content, Header, SaveKind, Thumbnail, Versions};
pub(crate) use history::HistoryRun;
pub use history::{Branch, History};
pub use ids::{IdList, Ids};
pub(crate) use lineage::Run;
pub use lineage::{Lineage, LineageOrder};
pub use records::{ContributorRecord, Encoding, ObjectRecord, Objects, Record};
pub use section::{Section, SectionContent};
pub use stamps::{ParseError, PlaythroughId, Timestamp};
pub use world::{Block, Directory, PlacedActor, Region, RegionName};
