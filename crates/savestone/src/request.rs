//! What to save or load, where, and how.

use std::{
    fmt,
    sync::atomic::{AtomicU64, Ordering},
};

use savestone_format::{Bytes, PlaythroughId, SaveKind};
use savestone_runtime::{Engine, NoWorld, Selection, Tolerance};
use savestone_store::Overwrite;

use crate::ThumbnailSource;

/// The slot of [`SaveRequest::quick`] and [`LoadRequest::quick`].
pub const QUICK_SLOT: &str = "quick";

/// Names a request. Each one that is made ends in exactly one [`Event::Saved`](crate::Event::Saved),
/// [`Event::Loaded`](crate::Event::Loaded) or [`Event::Erased`](crate::Event::Erased).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(u64);

impl RequestId {
    /// A request may be built far from its `Saves`, as in an engine's command queue.
    fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Destination {
    Slot(String),
    Rotation,
    Data(String),
    Bytes,
    Checkpoint(String),
}

/// A save with its options. A slot's name converts into one.
///
/// ```
/// use savestone::{SaveRequest, Saves, Slots};
///
/// let mut saves = Saves::new(Slots::in_memory());
/// let report = saves.save(SaveRequest::slot("mill").with_title("The old mill"))?;
/// assert_eq!(report.slot.as_deref(), Some("mill"));
/// # Ok::<(), savestone::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct SaveRequest<E: Engine = NoWorld> {
    id: RequestId,
    pub(crate) destination: Destination,
    pub(crate) kind: SaveKind,
    pub(crate) part: Option<Selection<E>>,
    pub(crate) title: Option<String>,
    pub(crate) thumbnail: Option<ThumbnailSource>,
    pub(crate) force: bool,
    pub(crate) overwrite: Overwrite,
    pub(crate) tolerance: Tolerance,
}

impl<E: Engine> SaveRequest<E> {
    /// To the slot with this name.
    pub fn slot(name: impl Into<String>) -> Self {
        Self::to(Destination::Slot(name.into()))
    }

    /// To the quick slot.
    pub fn quick() -> Self {
        Self::slot(QUICK_SLOT).with_kind(SaveKind::Quick)
    }

    /// To one of this playthrough's autosave slots: an unused one, else a damaged one, else the oldest.
    pub fn autosave() -> Self {
        Self::to(Destination::Rotation).with_kind(SaveKind::Auto)
    }

    /// To [`SaveReport::bytes`](crate::SaveReport::bytes), for a console's storage or a database.
    pub fn bytes() -> Self {
        Self::to(Destination::Bytes)
    }

    /// To memory, for [`LoadRequest::checkpoint`] to roll back to.
    pub fn checkpoint(name: impl Into<String>) -> Self {
        Self::to(Destination::Checkpoint(name.into()))
    }

    /// Only some models, such as one character's, to a data file outside the slots. It never goes
    /// to a slot, where it would replace a whole game.
    pub fn part(file: impl Into<String>, models: Selection<E>) -> Self {
        Self {
            part: Some(models),
            ..Self::to(Destination::Data(file.into()))
        }
    }

    fn to(destination: Destination) -> Self {
        Self {
            id: RequestId::new(),
            destination,
            kind: SaveKind::Manual,
            part: None,
            title: None,
            thumbnail: None,
            force: false,
            overwrite: Overwrite::Any,
            tolerance: Tolerance::Strict,
        }
    }

    /// The id that its events will carry.
    pub fn id(&self) -> RequestId {
        self.id
    }

    /// Sets the kind that menus show. A save of the kind `Auto` waits while autosaves are held off or
    /// a contributor is not ready, where any other fails.
    pub fn with_kind(self, kind: SaveKind) -> Self {
        Self { kind, ..self }
    }

    /// Gives it a title in place of [`GameInfo::title`](crate::GameInfo::title).
    pub fn with_title(self, title: impl Into<String>) -> Self {
        Self {
            title: Some(title.into()),
            ..self
        }
    }

    /// Gives it a picture for menus. If that fails, the save is written without it.
    pub fn with_thumbnail(self, thumbnail: impl Into<ThumbnailSource>) -> Self {
        Self {
            thumbnail: Some(thumbnail.into()),
            ..self
        }
    }

    /// Replaces the slot even if it is too new, or is [protected](crate::Error::Protected).
    pub fn force(self) -> Self {
        Self {
            force: true,
            ..self
        }
    }

    /// Fails with [`StoreError::Exists`](crate::StoreError::Exists) if the slot is taken, as suits the
    /// first save of a new game.
    pub fn never_replace(self) -> Self {
        Self {
            overwrite: Overwrite::Never,
            ..self
        }
    }

    /// Fails with [`StoreError::Conflict`](crate::StoreError::Conflict) unless the slot is free, or
    /// holds what this game last loaded from it or wrote to it, or a save that this game came from.
    /// So the player can be asked before another tab's or device's progress is displaced.
    pub fn replace_only_known(self) -> Self {
        Self {
            overwrite: Overwrite::Known(None),
            ..self
        }
    }

    /// Writes the save even if some objects cannot be saved, and lists those in the report. A model,
    /// a resource or a contributor keeps its previous record, and anything else is left out.
    pub fn best_effort(self) -> Self {
        Self {
            tolerance: Tolerance::BestEffort,
            ..self
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Slot(String),
    Latest,
    Data(String),
    Bytes(File),
    Checkpoint(String),
    NewGame,
}

/// It may hold sensitive payloads, so `Debug` only gives its size.
#[derive(Clone)]
pub(crate) struct File(pub(crate) Bytes);

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

/// What a load may use in place of a damaged file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rescue {
    pub(crate) fall_back: bool,
    pub(crate) salvage: bool,
}

/// A load with its options. A slot's name converts into one.
///
/// ```
/// use savestone::{LoadRequest, Saves, Slots};
///
/// let mut saves = Saves::new(Slots::in_memory());
/// match saves.load(LoadRequest::latest().fall_back()) {
///     Err(error) if error.is_missing() => saves.load(LoadRequest::new_game())?,
///     loaded => loaded?,
/// };
/// # Ok::<(), savestone::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct LoadRequest<E: Engine = NoWorld> {
    id: RequestId,
    pub(crate) source: Source,
    pub(crate) part: Option<Selection<E>>,
    pub(crate) dry_run: bool,
    pub(crate) rescue: Rescue,
    pub(crate) tolerance: Tolerance,
}

impl<E: Engine> LoadRequest<E> {
    /// From the slot with this name.
    pub fn slot(name: impl Into<String>) -> Self {
        Self::of(Source::Slot(name.into()))
    }

    /// From the quick slot.
    pub fn quick() -> Self {
        Self::slot(QUICK_SLOT)
    }

    /// "Continue": from the save that the player made or chose last, whatever the clocks said. If
    /// that does not verify, it is a warning in the report, and the one before it is taken.
    pub fn latest() -> Self {
        Self::of(Source::Latest)
    }

    /// From the bytes of a save file.
    pub fn bytes(file: impl Into<Bytes>) -> Self {
        Self::of(Source::Bytes(File(file.into())))
    }

    /// Back to a checkpoint, which stays.
    pub fn checkpoint(name: impl Into<String>) -> Self {
        Self::of(Source::Checkpoint(name.into()))
    }

    /// From a data file that [`SaveRequest::part`] wrote.
    pub fn part(file: impl Into<String>, models: Selection<E>) -> Self {
        Self::of(Source::Data(file.into())).only(models)
    }

    /// A new playthrough: every actor is removed, every record dropped, every model and contributor
    /// reset, and the global region built.
    pub fn new_game() -> Self {
        Self::of(Source::NewGame)
    }

    /// The id that its events will carry.
    pub fn id(&self) -> RequestId {
        self.id
    }

    pub(crate) fn replaces_game(&self) -> bool {
        self.part.is_none() && !self.dry_run
    }

    fn of(source: Source) -> Self {
        Self {
            id: RequestId::new(),
            source,
            part: None,
            dry_run: false,
            rescue: Rescue::default(),
            tolerance: Tolerance::Strict,
        }
    }

    /// Applies only the records of these models, and leaves the rest of the game alone.
    pub fn only(self, models: Selection<E>) -> Self {
        Self {
            part: Some(models),
            ..self
        }
    }

    /// Decodes everything, unloaded regions too, and touches nothing. It fails as the load would,
    /// and its report says what the load would lose. It always covers the whole save, even with
    /// [`only`](Self::only).
    pub fn dry_run(self) -> Self {
        Self {
            dry_run: true,
            ..self
        }
    }

    /// Loads the newest good backup if the slot is damaged. The report says so.
    pub fn fall_back(mut self) -> Self {
        self.rescue.fall_back = true;
        self
    }

    /// Loads the sections that still verify if the file is damaged, and lists the others in
    /// [`LoadReport::lost`](crate::LoadReport::lost). It implies [`best_effort`](Self::best_effort).
    /// With [`fall_back`](Self::fall_back) too, a good backup is preferred.
    pub fn salvage(mut self) -> Self {
        self.rescue.salvage = true;
        self.best_effort()
    }

    /// Loads what can be loaded of a save that would be refused, and lists the rest in the report.
    pub fn best_effort(self) -> Self {
        Self {
            tolerance: Tolerance::BestEffort,
            ..self
        }
    }
}

/// The end of a playthrough, for good. Its id converts into one.
#[derive(Debug)]
#[must_use]
pub struct EraseRequest {
    id: RequestId,
    pub(crate) playthrough: PlaythroughId,
}

impl EraseRequest {
    /// The id that its event will carry.
    pub fn id(&self) -> RequestId {
        self.id
    }
}

impl From<PlaythroughId> for EraseRequest {
    fn from(playthrough: PlaythroughId) -> Self {
        Self {
            id: RequestId::new(),
            playthrough,
        }
    }
}

macro_rules! from_slot_name {
    ($($name:ty),*) => {$(
        impl<E: Engine> From<$name> for SaveRequest<E> {
            fn from(slot: $name) -> Self {
                Self::slot(slot)
            }
        }

        impl<E: Engine> From<$name> for LoadRequest<E> {
            fn from(slot: $name) -> Self {
                Self::slot(slot)
            }
        }
    )*};
}

from_slot_name!(&str, &String, String);
