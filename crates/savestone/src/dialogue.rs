//! Dialogue graphs and their runner, and the contributor that saves a conversation.

use std::{fmt, sync::Arc};

use savestone_contributor::{
    BoxError, Context, Contributor, Descriptor, Phase, Readiness, Requirement,
};
pub use savestone_dialogue::*;

type FindParticipant = dyn Fn(&str, &str, &Context<'_>) -> Option<Participant> + Send + Sync;

/// Saves the game's [`Director`], which it finds by type among the state that the game lends.
///
/// A save fails while an action is pending, and an autosave waits for it. A load is refused before
/// the game is touched if the conversation no longer fits today's graphs; a best-effort load ends
/// that conversation instead. A save holds no participants: [`with_participants`](Self::with_participants)
/// finds them again.
///
/// ```
/// use savestone::{Saves, Slots, dialogue::{DialogueContributor, Director, Graphs}};
///
/// let mut director = Director::new(Graphs::new([])?);
/// let mut saves = Saves::new(Slots::in_memory());
/// saves.contributors().add(DialogueContributor::default())?;
/// saves.session().lend(&mut director).save("quick")?;
/// saves.session().lend(&mut director).load("quick")?;
/// # Ok::<(), savestone::BoxError>(())
/// ```
#[derive(Clone, Default)]
pub struct DialogueContributor {
    on_mismatch: OnMismatch,
    find_participant: Option<Arc<FindParticipant>>,
}

impl DialogueContributor {
    /// The id of its record.
    pub const ID: &str = "Dialogue.SaveGame";
    /// The schema of its record. The snapshot inside has a version of its own.
    pub const SCHEMA: u32 = 1;

    /// Sets what every load does about a conversation that a patch has broken.
    #[must_use]
    pub fn with_on_mismatch(self, on_mismatch: OnMismatch) -> Self {
        Self {
            on_mismatch,
            ..self
        }
    }

    /// Sets what finds the participants of a restored conversation, once every actor is back.
    ///
    /// `find` gets a role, the conversation's context key, and the game. A role for which it gives
    /// `None` stays [missing](Director::missing_roles), for the game to bind later.
    ///
    /// ```
    /// use savestone::dialogue::{DialogueContributor, Participant};
    ///
    /// struct Guard { id: u64 }
    /// let contributor = DialogueContributor::default().with_participants(|role, _context, game| match role {
    ///     "guard" => Some(Participant(game.get::<Guard>().ok()?.id)),
    ///     _ => None,
    /// });
    /// ```
    #[must_use]
    pub fn with_participants(
        self,
        find: impl Fn(&str, &str, &Context<'_>) -> Option<Participant> + Send + Sync + 'static,
    ) -> Self {
        Self {
            find_participant: Some(Arc::new(find)),
            ..self
        }
    }

    fn bind(&self, game: &mut Context<'_>) -> Result<(), BoxError> {
        let director = game.get::<Director>()?;
        let (Some(find), Some(context)) = (&self.find_participant, director.context()) else {
            return Ok(());
        };
        let found: Vec<_> = director
            .missing_roles()
            .filter_map(|role| Some((role.clone(), find(role.as_str(), context.as_str(), game)?)))
            .collect();
        for (role, participant) in found {
            game.get_mut::<Director>()?
                .bind(role.as_str(), participant)?;
        }
        Ok(())
    }

    fn policy(&self, game: &Context<'_>) -> OnMismatch {
        if game.is_best_effort() {
            OnMismatch::EndConversation
        } else {
            self.on_mismatch
        }
    }
}

// A listing reads only the header, which has the schema. So a new snapshot version needs a new one.
const _: () = assert!(FORMAT_VERSION == DialogueContributor::SCHEMA + 2);

/// The version of the snapshot in `payload`, if a later release wrote it.
pub(crate) fn later_version(payload: &[u8]) -> Option<u32> {
    // Every save asks this of the one that it replaces, which nearly always starts like this.
    let usual = format!(r#"{{"format":"{FORMAT}","version":{FORMAT_VERSION},"#);
    if payload.starts_with(usual.as_bytes()) {
        return None;
    }
    Snapshot::decode(payload).err()?.later_version()
}

impl fmt::Debug for DialogueContributor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DialogueContributor")
            .field("on_mismatch", &self.on_mismatch)
            .finish_non_exhaustive()
    }
}

impl Contributor for DialogueContributor {
    fn describe(&self) -> Descriptor {
        // Optional, so that saves from before the game had dialogue still load.
        Descriptor::new(Self::ID, Self::SCHEMA)
            .with_provider("savestone-dialogue")
            .with_requirement(Requirement::Optional)
            .with_phase(Phase::FinalPostRestore)
    }

    fn readiness(&self, game: &Context<'_>) -> Readiness {
        // A missing director is the capture's error, and no reason to wait.
        let busy = game
            .get::<Director>()
            .ok()
            .filter(|director| !director.can_capture());
        let reason = busy.and_then(|director| director.capture().err());
        reason.map_or(Readiness::Ready, |reason| {
            Readiness::NotReady(reason.to_string())
        })
    }

    fn capture(&mut self, game: &Context<'_>) -> Result<Vec<u8>, BoxError> {
        Ok(game.get::<Director>()?.capture()?.encode()?)
    }

    fn validate(&self, payload: &[u8], game: &Context<'_>) -> Result<(), BoxError> {
        let report = game
            .get::<Director>()?
            .check_restore(&Snapshot::decode(payload)?, self.policy(game))?;
        report
            .warnings
            .iter()
            .for_each(|warning| game.warn(warning.to_string()));
        Ok(())
    }

    fn restore(&mut self, payload: &[u8], game: &mut Context<'_>) -> Result<(), BoxError> {
        let (snapshot, policy) = (Snapshot::decode(payload)?, self.policy(game));
        game.get_mut::<Director>()?.restore(&snapshot, policy)?;
        self.bind(game)
    }

    fn reset(&mut self, game: &mut Context<'_>) -> Result<(), BoxError> {
        game.get_mut::<Director>()?.reset();
        Ok(())
    }
}
