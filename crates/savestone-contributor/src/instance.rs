use std::sync::{
    Weak,
    atomic::{AtomicUsize, Ordering},
};

use crate::{
    BoxError, Callback, Cause, Context, Contributor, ContributorError, Descriptor, ErrorKind,
    Exposure, Factory, Warning, WarningKind, upgrade::Steps,
};

/// The registration that an instance came from.
pub(crate) struct Origin {
    pub(crate) id: String,
    pub(crate) factory: Weak<dyn Factory>,
}

/// One game's contributor, with what it said about itself when it joined.
pub(crate) struct Instance {
    /// A serial number, unique in the process, so that a plan only reaches the instance that
    /// validated it.
    pub(crate) serial: usize,
    pub(crate) origin: Option<Origin>,
    pub(crate) descriptor: Descriptor,
    pub(crate) steps: Steps,
    pub(crate) contributor: Box<dyn Contributor>,
}

impl Instance {
    /// `label` names the contributor in an error until it has given a usable id.
    pub(crate) fn new(
        label: &str,
        origin: Option<Origin>,
        create: impl FnOnce() -> Box<dyn Contributor>,
    ) -> Result<Self, ContributorError> {
        static NEXT_SERIAL: AtomicUsize = AtomicUsize::new(0);

        let (descriptor, upgrades, contributor) = Callback::Create
            .run(Exposure::Normal, || {
                let contributor = create();
                Ok((contributor.describe(), contributor.upgrades(), contributor))
            })
            .map_err(|kind| ContributorError::new(label, "", kind))?;
        if descriptor.id.trim().is_empty() {
            return Err(ContributorError::new(
                label,
                &descriptor.provider,
                ErrorKind::BlankId,
            ));
        }
        if descriptor.schema == 0 {
            return Err(ContributorError::of(&descriptor, ErrorKind::ZeroSchema));
        }
        let mut steps = Steps::default();
        for step in upgrades {
            steps
                .insert(step)
                .map_err(|kind| ContributorError::of(&descriptor, kind))?;
        }
        let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
        Ok(Self {
            serial,
            origin,
            descriptor,
            steps,
            contributor,
        })
    }

    pub(crate) fn factory_id(&self) -> Option<&str> {
        self.origin.as_ref().map(|origin| origin.id.as_str())
    }

    /// Runs one callback, and keeps its warnings even if it fails.
    pub(crate) fn call<T>(
        &mut self,
        callback: Callback,
        exposure: Exposure,
        mut game: Context<'_>,
        warnings: &mut Vec<Warning>,
        code: impl FnOnce(&mut dyn Contributor, &mut Context<'_>) -> Result<T, BoxError>,
    ) -> Result<T, ContributorError> {
        let result = callback.run(exposure, || code(self.contributor.as_mut(), &mut game));
        let Descriptor { id, provider, .. } = &self.descriptor;
        warnings.extend(game.into_warnings().into_iter().map(|text| {
            Warning::logged(
                id,
                provider,
                WarningKind::Reported(Cause::new(text.into(), exposure)),
            )
        }));
        result.map_err(|kind| ContributorError::new(id, provider, kind))
    }
}
