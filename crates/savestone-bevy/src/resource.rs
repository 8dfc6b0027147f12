//! The resource that holds the saves, and the requests that wait for them.

use std::{
    collections::{HashSet, VecDeque},
    fmt,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bevy_ecs::prelude::*;
use savestone::{
    EraseRequest, Error, LoadRequest, Pending, RegionName, RequestId, SaveRequest, Saves, Session,
    SlotInfo, Slots,
};

use crate::{
    Bevy,
    moments::{Issued, Moments},
};

pub(crate) type Call = Box<dyn FnOnce(&mut Session<'_, Bevy>) + Send>;
pub(crate) type Delivery = Box<dyn FnOnce(&mut World) + Send>;

/// What a command asks for.
pub(crate) enum Order {
    Save(SaveRequest<Bevy>, Issued),
    Load(LoadRequest<Bevy>, Issued),
    Erase(EraseRequest, Issued),
    Cancel(RequestId),
    List,
    Enter(RegionName),
    Leave(RegionName),
    Call(Call),
}

pub(crate) struct Desk {
    /// `None` while they work on the world.
    pub(crate) saves: Option<Box<Saves<Bevy>>>,
    pub(crate) orders: VecDeque<Order>,
    pub(crate) moments: Moments,
    /// The loads that the saves have taken on from commands.
    pub(crate) loads: HashSet<RequestId>,
    pub(crate) listings: VecDeque<Pending<Result<Vec<SlotInfo>, Error>>>,
    /// Events wait until the saves are back, so that observers can use them.
    pub(crate) outbox: VecDeque<Delivery>,
    /// Types may be registered before the plugin is added.
    pub(crate) has_plugin: bool,
}

impl Desk {
    /// The saves, for code that may change what the waiting commands belong to.
    pub(crate) fn access(&mut self) -> Option<&mut Saves<Bevy>> {
        let saves = self.saves.as_deref_mut()?;
        self.moments.note(saves.moment());
        Some(saves)
    }
}

/// The game's [`Saves`], for menus, settings, static models and contributors.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use savestone_bevy::prelude::*;
/// fn name_the_saves(mut savestone: ResMut<Savestone>) {
///     if let Some(saves) = savestone.saves() {
///         saves.info_mut().title = "The old mill".to_owned();
///     }
/// }
/// # bevy_ecs::system::assert_is_system(name_the_saves);
/// ```
#[derive(Resource)]
pub struct Savestone(
    // The game's callbacks need not be `Sync`.
    Mutex<Desk>,
);

impl Savestone {
    /// The saves. It is `None` only for code that a save or a load itself runs, such as a hook on a
    /// restored component, which can use [commands](crate::SaveCommandsExt) instead.
    pub fn saves(&mut self) -> Option<&mut Saves<Bevy>> {
        self.desk().access()
    }

    /// Whether a command or an autosave has yet to end.
    pub fn is_busy(&self) -> bool {
        let desk = self.lock();
        !desk.orders.is_empty()
            || !desk.listings.is_empty()
            || desk.saves.as_ref().is_none_or(|saves| saves.is_busy())
    }

    /// The regions that are loaded, apart from the global one. It is empty where [`Self::saves`] is
    /// `None`.
    pub fn live_regions(&self) -> Vec<RegionName> {
        let desk = self.lock();
        let saves = desk.saves.iter();
        saves
            .flat_map(|saves| saves.manager().live_regions().cloned())
            .collect()
    }

    pub(crate) fn desk_in(world: &mut World) -> &mut Desk {
        let savestone = world.get_resource_or_insert_with(|| {
            Self(Mutex::new(Desk {
                saves: Some(Box::new(Saves::new(Slots::in_memory()))),
                orders: VecDeque::new(),
                moments: Moments::default(),
                loads: HashSet::new(),
                listings: VecDeque::new(),
                outbox: VecDeque::new(),
                has_plugin: false,
            }))
        });
        savestone.into_inner().desk()
    }

    fn desk(&mut self) -> &mut Desk {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock(&self) -> MutexGuard<'_, Desk> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Savestone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Savestone")
            .field(&self.lock().saves)
            .finish()
    }
}
