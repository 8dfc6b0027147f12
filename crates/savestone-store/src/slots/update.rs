//! Changing what a slot holds now, with no other write in between.

use savestone_format::SaveGame;

use super::folder::TRIES;
use super::write::Incoming;
use crate::{
    Interrupted, LoadOptions, Loaded, Overwrite, Pending, SaveOptions, Slots, StoreError, names,
};

impl Slots {
    /// Loads a slot, and writes what `change` makes of it. That gets `None` if the slot is missing,
    /// and its second result is passed on.
    ///
    /// If another program writes the slot meanwhile, `change` is called again with that save. It
    /// runs in the background, in the order of these slots' work, and so must not wait for them.
    pub fn update<T, E>(
        &self,
        name: &str,
        options: LoadOptions,
        mut change: impl FnMut(Option<Loaded>) -> Result<(SaveGame, T), E> + Send + 'static,
    ) -> Pending<Result<T, E>>
    where
        T: Send + 'static,
        E: From<StoreError> + From<Interrupted> + Send + 'static,
    {
        let (name, folder) = (name.to_owned(), self.folder.clone());
        let folder = folder.with_versions(options.versions);
        self.queue.submit(async move {
            names::check(&name)?;
            for _ in 0..TRIES {
                let loaded = match folder.load(&name, options.fall_back).await {
                    Err(StoreError::Missing { .. }) => None,
                    loaded => Some(loaded?),
                };
                let overwrite = match &loaded {
                    None => Overwrite::Never,
                    Some(Loaded { game, fallback }) => match fallback {
                        None => Overwrite::Only(game.header.lineage.clone()),
                        Some(_) => Overwrite::Known(Some(game.history())),
                    },
                };
                let (game, result) = change(loaded)?;
                let options = SaveOptions::default().with_overwrite(overwrite);
                match folder.write(&name, Incoming::new(game), options).await {
                    Err(StoreError::Conflict { .. } | StoreError::Exists { .. }) => {}
                    written => return Ok(written.map(|_| result)?),
                }
            }
            Err(StoreError::conflict(&name).into())
        })
    }
}
