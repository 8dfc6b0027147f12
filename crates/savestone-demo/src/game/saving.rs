//! What is saved, how old saves are brought up to date, and the calls that save, load and stream.

use hecs::World;
use savestone::{
    Key, LoadReport, LoadRequest, ProcessReport, SaveReport, SaveRequest, SavedType, Saves,
    Session, SlotInfo, Slots,
    dialogue::{DialogueContributor, Status},
    hecs::Hecs,
    store::{Backup, SaveOptions},
};

use super::{
    Game,
    components::{Chest, Ferryman, Health, Monster, Name, Player},
    conversation,
    first_release::PlayerV1,
    level::{self, Place},
    weather::{SaveSky, Sky},
};
use crate::Error;

/// This build's data version. It neither loads nor overwrites a save with a higher one.
pub const DATA_VERSION: u32 = 2;

/// How often this world has been saved: a value that belongs to no entity.
pub(super) const SAVE_COUNT: Key<u64> = Key::new("save_count");

/// Whether a death ends this playthrough for good. It is saved, so that no launch can switch it off.
const PERMADEATH: Key<bool> = Key::new("permadeath");

fn register(saves: &mut Saves<Hecs>) -> Result<(), savestone::Error> {
    saves.info_mut().game_version = env!("CARGO_PKG_VERSION").into();
    saves.info_mut().data_version = DATA_VERSION;

    // An entity handle means nothing to another process, so a type says where it keeps them.
    let monster = SavedType::with_entities("monster", |monster: &mut Monster, map| {
        monster.target = monster.target.map(map);
    });
    saves
        .register()
        .component::<Name>("name")?
        .component::<Health>("health")?
        .component::<Chest>("chest")?
        .component::<Ferryman>("ferryman")?
        .component::<Player>(Key::new("player").with_version(2))?
        .component(monster)?
        .value(SAVE_COUNT)?
        .value(PERMADEATH)?
        .on_build_region(level::build);

    // What has changed since the first release.
    saves
        .register()
        .migrations()
        .rename_field("health", "hp", "current")
        .step("player", 1, |old: PlayerV1| Player {
            gold: old.coppers.div_ceil(10),
            place: old.place,
            has_passage: false,
        });

    saves.contributors().add(SaveSky)?;
    // A save holds the conversation but not who is in it, since entities change with each load.
    let dialogue = DialogueContributor::default()
        .with_participants(|_, _, game| conversation::ferryman(game.get().ok()?));
    saves.contributors().add(dialogue)?;
    Ok(())
}

impl Game {
    /// An empty world that saves to `slots`. [`start`](Self::start) or [`load`](Self::load) fills it.
    pub fn new(slots: Slots) -> Result<Self, Error> {
        let mut saves = Saves::new(slots);
        register(&mut saves)?;
        Ok(Self {
            world: World::new(),
            sky: Sky::default(),
            director: conversation::director()?,
            saves,
            wants_permadeath: false,
        })
    }

    /// Lends the whole game to Savestone for one call.
    pub fn session(&mut self) -> Session<'_, Hecs> {
        self.saves
            .with(&mut self.world)
            .lend(&mut self.sky)
            .lend(&mut self.director)
    }

    /// Starts a new playthrough in the village.
    pub fn start(&mut self) -> Result<(), Error> {
        self.session().load(LoadRequest::new_game())?;
        self.session().enter_region(Place::Village.name())?;
        if self.wants_permadeath {
            self.saves.put(PERMADEATH, &true)?;
        }
        Ok(())
    }

    pub(super) fn is_permadeath(&self) -> Result<bool, Error> {
        Ok(self.saves.get_optional(PERMADEATH)?.unwrap_or(false))
    }

    /// Removes every save of this playthrough, and starts another.
    pub(super) fn start_over(&mut self) -> Result<(), Error> {
        let playthrough = self.saves.playthrough();
        let erased = self.session().erase(playthrough);
        // The hero is dead whether or not the disk works.
        self.start()?;
        Ok(erased?)
    }

    /// Saves. The file is durable when this returns.
    pub fn save(&mut self, request: impl Into<SaveRequest<Hecs>>) -> Result<SaveReport, Error> {
        let (_, player, _) = self.player()?;
        self.saves.info_mut().level = player.place.name().into();
        let request = request
            .into()
            .with_title(format!("The {}, turn {}", player.place, self.sky.turn));

        let count = self.save_count()?;
        self.saves.put(SAVE_COUNT, &count.saturating_add(1))?;
        let saved = self.session().save(request);
        if saved.is_err() {
            self.saves.put(SAVE_COUNT, &count)?;
        }
        Ok(saved?)
    }

    /// Replaces the game with a saved one. A save that is refused leaves the game as it was.
    pub fn load(&mut self, request: impl Into<LoadRequest<Hecs>>) -> Result<LoadReport, Error> {
        let loaded = self.session().load(request);
        // An edited save may have a conversation and nobody to hold it with.
        if self.director.status() == Status::NeedsParticipantRebind {
            self.director.stop();
        }
        Ok(loaded?)
    }

    /// How often this world has been saved, autosaves included.
    pub fn save_count(&self) -> Result<u64, Error> {
        Ok(self.saves.get_optional(SAVE_COUNT)?.unwrap_or(0))
    }

    /// What a load menu shows.
    pub(crate) fn list_saves(&mut self) -> Result<Vec<SlotInfo>, Error> {
        Ok(self.saves.list().wait()?)
    }

    /// What a "recover" menu shows.
    pub(crate) fn recoverable(&mut self) -> Result<Vec<Backup>, Error> {
        Ok(self.saves.slots().recoverable().wait()?)
    }

    /// Puts a backup back in its slot. What is there becomes recoverable in turn.
    pub(crate) fn recover(&mut self, backup: &Backup) -> Result<(), Error> {
        let slots = self.saves.slots();
        slots
            .restore(backup, &backup.slot, SaveOptions::default())
            .wait()?;
        Ok(())
    }

    /// Swaps one region for another, and reports on what came back with the new one.
    pub(super) fn stream(&mut self, from: Place, to: Place) -> Result<ProcessReport, Error> {
        let mut session = self.session();
        // Entering goes first: if that region cannot be read, the player still has this one.
        let entered = session.enter_region(to.name())?;
        if let Err(error) = session.leave_region(from.name()) {
            session.leave_region(to.name())?;
            return Err(error.into());
        }
        Ok(entered)
    }
}
