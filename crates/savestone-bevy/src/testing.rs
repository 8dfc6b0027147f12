use bevy_app::App;
use savestone::{Error, Session, testing::Testable};

use crate::{Bevy, driver};

/// The checks of [`savestone::testing`] take an app that has the plugin. They run no schedule, so a
/// set-up that needs `Startup` calls `update` itself.
impl Testable<Bevy> for App {
    fn with_session<R>(
        &mut self,
        work: impl FnOnce(&mut Session<'_, Bevy>) -> R,
    ) -> Result<R, Error> {
        // What the game has asked for by command comes first.
        driver::finish(self.world_mut());
        driver::with_session(self.world_mut(), work)
    }
}
