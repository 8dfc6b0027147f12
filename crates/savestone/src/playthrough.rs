//! What the header of a save says about the running game.

use std::time::Duration;

use savestone_format::{Content, Header, PlaythroughId, Timestamp};
use savestone_serial::{Code, ImportReport, Migrations};

/// What the game tells menus and guards about itself. It goes into the header of every save.
///
/// ```
/// use savestone::{Content, Saves, Slots};
///
/// let mut saves: Saves = Saves::new(Slots::in_memory());
/// saves.info_mut().game_version = "1.2".into();
/// saves.info_mut().content.push(Content::new("bees", "0.3"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameInfo {
    /// The build's version, as text for people.
    pub game_version: String,
    /// A number to raise whenever older builds must not load or overwrite this build's saves.
    pub data_version: u32,
    /// The mods and DLC that are active. A load warns about those of the save that are not.
    pub content: Vec<Content>,
    /// The title of a save that is given none. A load sets it.
    pub title: String,
    /// The level that the player is in. A load sets it.
    pub level: String,
}

pub(crate) struct Playthrough {
    pub(crate) id: PlaythroughId,
    /// The play time when the clock showed `since`.
    play_time: Duration,
    since: Option<Duration>,
    /// The time of the newest save that this game has written or loaded.
    last_saved_at: Timestamp,
    pub(crate) wall_clock: Box<dyn Fn() -> Timestamp + Send>,
    /// What play time follows, in place of the manager's clock.
    play_clock: Option<Box<dyn Fn() -> Duration + Send>>,
    /// Content whose data is carried, although it is not active.
    pub(crate) absent_content: Vec<Content>,
}

impl Playthrough {
    pub(crate) fn new() -> Self {
        Self {
            id: PlaythroughId::random(),
            play_time: Duration::ZERO,
            since: None,
            last_saved_at: Timestamp::default(),
            wall_clock: Box::new(Timestamp::now),
            play_clock: None,
            absent_content: Vec::new(),
        }
    }

    /// `now` is the time on the manager's clock, here and below.
    fn clock(&self, now: Duration) -> Duration {
        self.play_clock.as_ref().map_or(now, |clock| clock())
    }

    pub(crate) fn play_time(&self, now: Duration) -> Duration {
        // Without `since`, the game has run since the clock started.
        let since = self.since.unwrap_or_default();
        (self.play_time).saturating_add(self.clock(now).saturating_sub(since))
    }

    pub(crate) fn set_play_time(&mut self, play_time: Duration, now: Duration) {
        (self.play_time, self.since) = (play_time, Some(self.clock(now)));
    }

    pub(crate) fn set_play_clock(
        &mut self,
        clock: Box<dyn Fn() -> Duration + Send>,
        now: Duration,
    ) {
        let so_far = self.since.map(|_| self.play_time(now));
        self.play_clock = Some(clock);
        if let Some(so_far) = so_far {
            self.set_play_time(so_far, now);
        }
    }

    /// Fills in the header of a save that is captured now.
    pub(crate) fn stamp(&mut self, info: &GameInfo, now: Duration) -> Header {
        // Earlier releases continue by this time, so it rises even if the system's clock is set back.
        let next = Timestamp::from_unix_millis(self.last_saved_at.unix_millis().saturating_add(1));
        self.last_saved_at = (self.wall_clock)().max(next);
        let absent = self
            .absent_content
            .iter()
            .filter(|absent| !is_active(&absent.id, info));
        let mut header = Header::default();
        header.title = info.title.clone();
        header.saved_at = self.last_saved_at;
        header.play_time = self.play_time(now);
        header.level = info.level.clone();
        header.content = info.content.iter().chain(absent).cloned().collect();
        header.playthrough = self.id;
        header.game_version = info.game_version.clone();
        header.versions.data = info.data_version;
        header
    }

    /// Goes on from a save that has been loaded.
    pub(crate) fn resume(
        &mut self,
        header: &Header,
        info: &mut GameInfo,
        migrations: &Migrations,
        now: Duration,
    ) {
        self.id = header.playthrough;
        self.set_play_time(header.play_time, now);
        self.last_saved_at = self.last_saved_at.max(header.saved_at);
        self.absent_content = absent_content(header, info, migrations).collect();
        info.title.clone_from(&header.title);
        info.level.clone_from(&header.level);
    }
}

fn is_active(id: &str, info: &GameInfo) -> bool {
    info.content.iter().any(|active| active.id == id)
}

fn absent_content(
    header: &Header,
    info: &GameInfo,
    migrations: &Migrations,
) -> impl Iterator<Item = Content> {
    let renamed = header
        .content
        .iter()
        .map(|stored| Content::new(migrations.content(&stored.id), &stored.version));
    renamed.filter(|content| !is_active(&content.id, info))
}

pub(crate) fn warn_of_absent_content(
    header: &Header,
    info: &GameInfo,
    migrations: &Migrations,
    notes: &mut ImportReport,
) {
    for Content { id, version, .. } in absent_content(header, info, migrations) {
        let version = match version.as_str() {
            "" => String::new(),
            version => format!(" (version {version:?})"),
        };
        let text = format!(
            "was active when the game was saved{version}, and is not now; its data is kept"
        );
        notes.add_warning(Code::MISSING_CONTENT, id, text);
    }
}
