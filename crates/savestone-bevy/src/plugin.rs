use bevy_app::{
    App, AppExit, First, FixedPostUpdate, FixedPreUpdate, FixedUpdate, Last, MainScheduleOrder,
    Plugin, PostUpdate, PreUpdate, RunFixedMainLoop, Update,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, schedule::ScheduleLabel};
use savestone::{SavedType, Slots};

use crate::{
    Class, InRegion, LoadFinished, Placed, PlaythroughErased, RecordsArrived, RegionEntered,
    RegionLeft, RequestProgress, Restored, Restores, SaveAppExt, SaveFinished, SavesListed,
    attachment, driver, engine::attachments::saved_attachments, levels, outbox::Outbox, placed,
    relation::Hierarchy, resource::PluginState, world_is_whole,
};

/// Saves and loads the entities that are [`Saved`](crate::Saved), with their hierarchy and whether
/// they are disabled. [`SaveAppExt`] adds the game's own types.
///
/// ```no_run
/// # use savestone_bevy::prelude::*;
/// bevy_app::App::new().add_plugins(SavestonePlugin::new("my-game"));
/// ```
#[derive(Debug)]
pub struct SavestonePlugin {
    slots: Slots,
}

impl SavestonePlugin {
    /// Saves in the platform's data folder, or a browser's IndexedDB, under the name of the `game`.
    /// If there is no such place, each save and load fails with that cause.
    #[cfg(any(feature = "indexeddb", not(target_arch = "wasm32")))]
    pub fn new(game: &str) -> Self {
        Self::with_slots(crate::unavailable::open_or_fail_later(game))
    }

    /// Saves in `folder`, which the first save makes.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn in_dir(folder: impl AsRef<std::path::Path>) -> Self {
        Self::with_slots(Slots::in_dir(folder))
    }

    /// Saves in any slots: those of a profile, in memory, in a browser, in the cloud, or encrypted.
    pub fn with_slots(slots: Slots) -> Self {
        Self { slots }
    }

    /// Keeps unloaded regions in [packs](Slots::with_packs), for a world that is too large to hold in
    /// memory or to write whole at each save.
    #[must_use]
    pub fn with_packs(self) -> Self {
        Self::with_slots(self.slots.with_packs())
    }
}

/// The plugin's system sets.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SavestoneSystems {
    /// In `PreUpdate`: carries out the commands, captures or restores the world, and sends the events.
    Work,
    /// For the game's systems. It is paused while the world is half restored, in `PreUpdate` (after
    /// [`Work`](Self::Work)), `Update`, `PostUpdate` and their fixed counterparts.
    Gameplay,
}

/// It follows `Last`, where the game may still ask for a save or for the exit.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct EndOfFrame;

/// It follows each group of schedules that may have spawned placed actors.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct ApplyRecords;

impl Plugin for SavestonePlugin {
    fn build(&self, app: &mut App) {
        let world = app.world_mut();
        PluginState::of(world).has_plugin = true;
        // A query that names an unknown component cannot be made from a shared world.
        world.register_bundle::<(Placed, InRegion, Class)>();

        app.configure_saves(|saves| {
            saves.set_slots(self.slots.clone());
            let registry = saves.register();
            registry.relation("bevy.child_of", Hierarchy::default())?;
            registry.component(saved_attachments())?;
            Ok(())
        })
        .save_component(SavedType::stand_in(
            "bevy.disabled",
            |_: &Disabled, _| (),
            |(), _| Some(Disabled),
        ))
        .init_resource::<Restores>()
        .init_resource::<Outbox>()
        .add_message::<RequestProgress>()
        .add_message::<SavesListed>()
        .add_message::<SaveFinished>()
        .add_message::<LoadFinished>()
        .add_message::<PlaythroughErased>()
        .add_message::<RegionEntered>()
        .add_message::<RegionLeft>()
        .add_message::<Restored>()
        .add_message::<RecordsArrived>()
        .add_systems(PreUpdate, driver::tick.in_set(SavestoneSystems::Work))
        .configure_sets(
            PreUpdate,
            SavestoneSystems::Gameplay.after(SavestoneSystems::Work),
        );
        for schedule in [
            PreUpdate.intern(),
            Update.intern(),
            PostUpdate.intern(),
            FixedPreUpdate.intern(),
            FixedUpdate.intern(),
            FixedPostUpdate.intern(),
        ] {
            app.configure_sets(schedule, SavestoneSystems::Gameplay.run_if(world_is_whole));
        }

        #[cfg(feature = "debug")]
        crate::unsaved::install(app.world_mut());
        placed::install(app);
        levels::install(app);
        #[cfg(feature = "asset")]
        crate::asset::install(app, SavestoneSystems::Work);
        #[cfg(feature = "state")]
        crate::state::install(app);

        let is_exit = on_message::<AppExit>;
        #[cfg(feature = "window")]
        let is_exit = {
            app.add_message::<bevy_window::AppLifecycle>();
            is_exit.or_eager(is_suspended)
        };
        app.add_systems(
            EndOfFrame,
            (driver::exit.run_if(is_exit), driver::start_saves).chain(),
        );
        let attach = attachment::attach.run_if(attachment::may_have_parent);
        app.add_systems(ApplyRecords, (driver::apply_records, attach).chain());
        if let Some(mut order) = app.world_mut().get_resource_mut::<MainScheduleOrder>() {
            order.insert_before(First, ApplyRecords);
            order.insert_before(RunFixedMainLoop, ApplyRecords);
            order.insert_before(PostUpdate, ApplyRecords);
            order.insert_after(Last, EndOfFrame);
        }
    }

    #[cfg(feature = "reflect")]
    fn finish(&self, app: &mut App) {
        crate::reflect::register_opted_in(app.world_mut());
    }
}

/// A phone may end a suspended app without another frame.
#[cfg(feature = "window")]
fn is_suspended(mut changes: MessageReader<'_, '_, bevy_window::AppLifecycle>) -> bool {
    use bevy_window::AppLifecycle::{Suspended, WillSuspend};
    changes
        .read()
        .filter(|change| matches!(change, WillSuspend | Suspended))
        .count()
        > 0
}
